package table

import (
	"bytes"
	"slices"

	"github.com/kernfit/kernfit/internal/cell"
)

// footer returns a reason for each row from the given one to the end, if all are summaries or notes.
// Empty rows among them have the reason isData.
func (s *sieve) footer(start int) (reasons []reason) {
	b := s.batch
	spacedOut := start > 0 && b.rows[start-1].afterGap // then a gap means nothing
	belowGap, summed, certain := false, false, false
	for row := start; row < len(b.Lines); row++ {
		belowGap = belowGap || b.rows[row].afterGap && !spacedOut
		place := s.standing(row, true)
		place.apart = place.apart || belowGap
		switch {
		case len(b.Columns) == 1 && b.Columns[0].isBlank(row) && len(s.cellsOf(row)) == 0:
			belowGap, reasons = true, append(reasons, isData)
		case s.summarizes(row, place):
			summed, certain, reasons = true, true, append(reasons, isSummary)
		case s.describes(row, place, summed), summed && place.oddLabel && !place.excluded && s.hasValues(row):
			certain, reasons = certain || place.misplaced, append(reasons, isSummary)
		case s.isNote(row, belowGap, slices.Contains(reasons, isNote)), summed && place.misplaced:
			certain, reasons = certain || !slices.Contains(reasons, isSummary), append(reasons, isNote)
		default:
			return nil
		}
	}
	if !certain || s.whole.rows == 0 {
		return nil
	}
	return reasons
}

func (s *sieve) hasValues(row int) bool {
	isValue := func(c Column) bool { return (c.Kind == Number || c.Kind == Time) && !c.isBlank(row) }
	return slices.ContainsFunc(s.batch.Columns, isValue)
}

// isNote reports whether a row at the end of a table is a remark, or a name with its value.
func (s *sieve) isNote(row int, belowGap, belowNote bool) bool {
	b := s.batch
	flaw, flawed := b.flaws[row]
	hasValues := s.hasValues(row)
	hasBlanks := slices.ContainsFunc(b.Columns, func(c Column) bool { return c.isBlank(row) })
	if !flawed && !hasBlanks && !belowGap {
		return false
	}
	cells := s.cellsOf(row)
	first := firstFilled(cells)
	counts := newSampleRow(cells)
	filled := counts.filled
	if flawed && (isRuler(cells) || belowGap && filled == 1 && len(b.Columns) > 1 && isTime(&cells[first])) {
		return true
	}
	if first < 0 || !isWording(&cells[first]) {
		return false
	}
	text, width := cells[first].Text, len(b.Columns)
	isName := text[len(text)-1] == ':'
	isRemark := len(bytes.Fields(text)) > 2 || text[0] == '*' || bytes.HasPrefix(text, []byte("# ")) ||
		bytes.Contains(text, []byte(": "))
	misplaced := flawed && flaw.position == first
	switch {
	case hasValues && misplaced && (isRemark || belowGap && 2*counts.measures < filled):
		return true
	case hasValues:
		return belowGap && filled <= max(2, width/2) && (misplaced || isName || belowNote && filled < width)
	case flawed:
		return belowGap || belowNote || isRemark || isName || filled == 1 && width > 1
	}
	return (belowGap || belowNote || isRemark || isName) && filled <= 2 && filled < width
}

func firstFilled(cells []cell.Value) int {
	return slices.IndexFunc(cells, func(v cell.Value) bool { return !v.IsEmpty() })
}

// isWording reports whether a cell is words, and no number with a slip in it.
func isWording(v *cell.Value) bool {
	if isMeasure(v) || cell.IsPlaceholder(v.Text) || v.Text[0] == '#' && bytes.HasSuffix(v.Text, []byte("!")) {
		return false
	}
	return cell.CountDigits(bytes.TrimLeft(v.Text, "+-.")) == 0 || len(bytes.Fields(v.Text)) > 2
}
