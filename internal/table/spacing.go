package table

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/internal/cell"
)

// spacing is how spaces part a table's columns: by runs of them, or by gutters that run down the page.
type spacing struct {
	columns int
	least   int      // spaces in a run that parts two cells
	gutters [][2]int // from and to, in characters; used where least is 0
}

// toTabs puts tabs between the cells. A line that does not split into the table's columns stays one cell.
func (s *spacing) toTabs(text []byte) []byte {
	out := make([]byte, 0, len(text)+len(text)/8)
	var cells [][]byte
	for line := range bytes.Lines(text) {
		line = bytes.TrimRight(line, " \t\r\n")
		if cells = s.split(cells[:0], line); len(cells) != s.columns {
			cells = append(cells[:0], bytes.Join(bytes.Fields(line), []byte(" ")))
		}
		for _, text := range cells {
			if text = bytes.TrimSpace(text); len(text) > 0 && text[0] == '"' && closingQuote(text, 0) < 0 {
				text = appendText(nil, text, '\t')
			}
			out = append(append(out, text...), '\t')
		}
		out[len(out)-1] = '\n'
	}
	return out
}

func (s *spacing) split(cells [][]byte, line []byte) [][]byte {
	if s.least == 0 {
		return s.splitAtGutters(cells, bytes.Runes(line))
	}
	for line = bytes.TrimLeft(line, " \t"); len(line) > 0; line = bytes.TrimLeft(line, " \t") {
		end := 0
		if line[0] == '"' {
			end = max(closingQuote(line, 0), 0)
		}
		for end < len(line) && !s.parts(line[end:]) {
			end++
		}
		cells, line = append(cells, line[:end]), line[end:]
	}
	return cells
}

// parts reports whether text starts with what parts two cells.
func (s *spacing) parts(text []byte) bool {
	return text[0] == '\t' || text[0] == ' ' && (s.least == 1 || len(text) > 1 && text[1] == ' ')
}

func (s *spacing) splitAtGutters(cells [][]byte, line []rune) [][]byte {
	start := 0
	for _, gutter := range s.gutters {
		end := gutter[0]
		for end < len(line) && line[end] != ' ' {
			if end++; end == gutter[1] {
				return nil
			}
		}
		end = min(end, len(line))
		cells, start = append(cells, []byte(string(line[start:end]))), end
	}
	return append(cells, []byte(string(line[start:])))
}

// findSpacing returns the spacing that makes values of the most text, below a row of headings, and its rows.
// It returns nil if none beats the given score. Unless any will do, two spaces must part the columns.
func findSpacing(head []byte, bare, anyWillDo bool, bestScore int) (best *spacing, rows []sampleRow) {
	lines := slices.Collect(bytes.Lines(head[:offsetOfLine(head, min(countLines(head), sampleRows)+1)]))
	candidates := []*spacing{byRuns(lines, 2)}
	if anyWillDo {
		candidates = append(candidates, byRuns(lines, 1), byGutters(lines))
	}
	for _, s := range candidates {
		if s.columns < 2 {
			continue
		}
		if sample := s.sample(lines, bare); measuredBytes(sample) > bestScore {
			best, rows = s, sample
			bestScore = measuredBytes(sample) * 9 / 8 // a looser spacing must do clearly better
		}
	}
	return best, rows
}

// measuredBytes returns how much text is in values, on the first lines that are split.
func measuredBytes(rows []sampleRow) (count int) {
	for _, r := range rows {
		for i := range r.cells {
			if r.split && r.line <= sampleRows && isMeasure(&r.cells[i]) {
				count += len(r.cells[i].Text)
			}
		}
	}
	return count
}

// byRuns takes the number of columns that most lines with a value have.
func byRuns(lines [][]byte, least int) *spacing {
	s, votes := &spacing{least: least}, map[int]int{}
	for _, line := range lines {
		cells := s.split(nil, bytes.TrimSpace(line))
		if slices.ContainsFunc(cells, isValueText) {
			if votes[len(cells)]++; votes[len(cells)] >= votes[s.columns] {
				s.columns = len(cells)
			}
		}
	}
	return s
}

func isValueText(text []byte) bool { return isMeasure(&cell.Value{Text: bytes.Trim(text, `"`)}) }

// byGutters finds where the longest block of lines with values, and the line above it, all have spaces.
func byGutters(lines [][]byte) *spacing {
	var block [][]byte
	for start, end := 0, 0; end < len(lines); end++ {
		if !slices.ContainsFunc(bytes.Fields(lines[end]), isValueText) {
			start = end
		} else if end-start >= len(block) {
			block = lines[start : end+1]
		}
	}
	var inked []bool
	for _, line := range block {
		for at, r := range bytes.Runes(bytes.TrimRight(line, " \r\n")) {
			if at == len(inked) {
				inked = append(inked, false)
			}
			inked[at] = inked[at] || r != ' '
		}
	}
	s := &spacing{}
	for at := slices.Index(inked, true) + 1; at < len(inked); at++ {
		if !inked[at] && inked[at-1] {
			s.gutters = append(s.gutters, [2]int{at, at + slices.Index(inked[at:], true)})
		}
	}
	if len(block) > 1 {
		s.closeGuttersInCells(block[0], block[1])
	}
	s.columns = len(s.gutters) + 1
	return s
}

// closeGuttersInCells joins each column that has no heading to a neighbor one space away, since
// a space at one place in every cell, as in a date and time, looks like a gutter. Row numbers stay apart.
func (s *spacing) closeGuttersInCells(header, firstRow []byte) {
	headings, cells := s.split(nil, header), s.split(nil, firstRow)
	width := func(gutter int) int {
		if gutter < 0 || gutter >= len(s.gutters) {
			return math.MaxInt
		}
		return s.gutters[gutter][1] - s.gutters[gutter][0]
	}
	var closed []int
	for column := range min(len(headings), len(cells)) {
		text := bytes.TrimSpace(cells[column])
		if len(bytes.TrimSpace(headings[column])) > 0 || column == 0 && cell.CountDigits(text) == len(text) {
			continue
		}
		if width(column) == 1 {
			closed = append(closed, column)
		} else if width(column-1) == 1 {
			closed = append(closed, column-1)
		}
	}
	s.gutters = without(s.gutters, slices.Compact(closed))
}

// sample returns the rows under this spacing, or none if they do not make a table with a heading for each column.
func (s *spacing) sample(lines [][]byte, bare bool) []sampleRow {
	rows := sampleText(s.toTabs(slices.Concat(lines...)), '\t')
	first := slices.IndexFunc(rows, func(r sampleRow) bool { return r.split && 2*r.measures >= r.filled })
	if first < 0 {
		first = slices.IndexFunc(rows, func(r sampleRow) bool { return r.split && r.measures > 0 })
	}
	if first < 0 {
		return nil
	}
	whole := &cell.Value{Text: bytes.TrimSpace(lines[rows[first].line-1])}
	if isTime(whole) || isMeasure(whole) && rows[first].values < 2 {
		return nil // each line is one cell, such as 2025-03-04 10:00 or 50 °C
	}
	if bare {
		return rows
	}
	if first == 0 {
		return nil
	}
	header := &rows[first-1]
	if !header.split || bytes.HasPrefix(header.cells[0].Text, []byte("#")) {
		s.mendHeader(header, lines[header.line-1], rows[first:])
	}
	named := func(r sampleRow) bool {
		return len(r.cells) == s.columns && (r.filled == s.columns || r.filled == s.columns-1 && r.cells[0].IsEmpty())
	}
	if !slices.ContainsFunc(rows[max(first-2, 0):first], named) {
		return nil
	}
	return rows
}

// mendHeader reads headings that follow a #, as NumPy writes them, or that have none above the row names.
func (s *spacing) mendHeader(header *sampleRow, line []byte, body []sampleRow) {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("#")))
	found := (&spacing{least: max(s.least, 1)}).split(nil, line)
	if len(found) == s.columns-1 && hasRowNames(body) {
		found = slices.Insert(found, 0, nil)
	}
	if len(found) != s.columns {
		return
	}
	row := scanner{text: append(bytes.Join(found, []byte("\t")), '\n'), delimiter: '\t'}
	mended := newSampleRow(row.row(nil, widestRow))
	header.cells, header.filled, header.values, header.split = mended.cells, mended.filled, mended.values, true
}

// hasRowNames reports whether the first cells count the rows, or are words that all differ.
func hasRowNames(body []sampleRow) bool {
	seen := map[string]bool{}
	for i, r := range body {
		name := string(r.cells[0].Text)
		counts := name == strconv.Itoa(i) || name == strconv.Itoa(i+1)
		if r.filled > 1 && (seen[name] || !counts && isValue(&r.cells[0])) {
			return false
		}
		seen[name] = true
	}
	return true
}
