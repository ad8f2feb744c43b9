package table

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/prose"
)

// footerRows is the most rows of totals and notes that are looked for at the end of a table.
const footerRows = 50

// reason says why a row is set aside.
type reason uint8

const (
	isData reason = iota
	isSummary
	isNote
	isRepeat
)

// sieve takes out of each batch in turn the rows that are not data, and refuses any other row with a flaw.
type sieve struct {
	file    *File
	lenient bool // flaws are let through

	// whole sums up the data so far, and section the data since the last summary.
	whole, section summary
	afterSummary   bool // the next row of data starts a section

	// These follow the section row by row, to find cheaply the rows that are worth a look.
	pivot, group int     // a column of numbers and one of labels, or -1
	running      float64 // the pivot's sum
	label        string  // that all rows have, if uniform
	uniform      bool
	numbered     bool // all labels have a digit, as S-12 does

	batch  *Batch
	summed int // the rows of the batch that the summaries have passed
	cells  []cell.Value
}

func (s *sieve) sift(b *Batch) error {
	s.start(b)
	removed, err := s.find(b.piece.isLast())
	if err != nil {
		return err
	}
	b.remove(removed)
	b.flaws = nil
	return nil
}

// find returns the rows of the batch that are not data. If the table ends with the batch, it may have a footer.
func (s *sieve) find(ends bool) (removed []int, err error) {
	b := s.batch
	footer := len(b.Lines)
	if ends {
		footer -= footerRows
	}
	for row := 0; row < len(b.Lines); row++ {
		var reasons []reason
		if !s.file.layout.keepsEveryRow() && (row >= footer || s.isWorthALook(row)) {
			reasons = s.judge(row, row >= footer)
		}
		if reasons == nil {
			if b.flaws != nil && b.flaws[row].err != nil && !s.lenient {
				return nil, b.flaws[row].err
			}
			s.pass(row)
			continue
		}
		for i, why := range reasons {
			s.setAside(row+i, why)
			removed = append(removed, row+i)
		}
		row += len(reasons) - 1
	}
	s.sumUpTo(len(b.Lines))
	return removed, nil
}

func (s *sieve) start(b *Batch) {
	s.batch, s.summed = b, 0
	if s.whole.columns != nil {
		return
	}
	s.whole, s.section = newSummary(len(b.Columns)), newSummary(len(b.Columns))
	s.pivot, s.group, s.afterSummary = -1, -1, true
	for i, c := range b.Columns {
		if c.Kind == Number && (s.pivot < 0 || !s.file.rules[s.pivot].hint.Target) {
			s.pivot = i
		}
		if c.Kind == Text && s.group < 0 {
			s.group = i
		}
	}
}

// isWorthALook reports whether a row above the footer could be anything but data.
func (s *sieve) isWorthALook(row int) bool {
	b := s.batch
	if s.afterSummary || s.endsGroup(row) {
		return true
	}
	if b.flaws != nil && b.flaws[row].err != nil || len(s.file.aside) > 0 && s.file.aside[b.Lines[row]] != isData {
		return true
	}
	return s.pivot >= 0 && math.Abs(b.Columns[s.pivot].Numbers[row]-s.running) < roughly*math.Abs(s.running)
}

// endsGroup reports whether a row's label breaks the pattern of its section.
func (s *sieve) endsGroup(row int) bool {
	if !s.uniform && !s.numbered {
		return false
	}
	label := s.batch.Columns[s.group].Labels[row]
	return s.uniform && label != s.label || s.numbered && !hasDigit(label)
}

func hasDigit[S string | []byte](text S) bool {
	for i := len(text) - 1; i >= 0; i-- {
		if text[i]-'0' <= 9 {
			return true
		}
	}
	return false
}

// pass takes a row as data.
func (s *sieve) pass(row int) {
	if s.afterSummary {
		s.afterSummary, s.running, s.uniform, s.numbered = false, 0, s.group >= 0, s.group >= 0
		if s.section.reset(); s.uniform {
			s.label = s.batch.Columns[s.group].Labels[row]
		}
	}
	if s.endsGroup(row) {
		label := s.batch.Columns[s.group].Labels[row]
		s.uniform, s.numbered = s.uniform && label == s.label, s.numbered && hasDigit(label)
	}
	if s.pivot >= 0 && !math.IsNaN(s.batch.Columns[s.pivot].Numbers[row]) {
		s.running += s.batch.Columns[s.pivot].Numbers[row]
	}
}

func (s *sieve) setAside(row int, why reason) {
	if why != isData {
		s.file.aside[s.batch.Lines[row]] = why
	}
	s.summed, s.afterSummary = row+1, s.afterSummary || why == isSummary
}

func (s *sieve) sumUpTo(row int) {
	for i := range s.batch.Columns {
		if numbers := s.batch.Columns[i].Numbers; numbers != nil {
			m := momentsOf(numbers[s.summed:row], s.section.columns[i])
			s.whole.columns[i].merge(m)
			s.section.columns[i].merge(m)
		}
	}
	s.whole.rows, s.section.rows, s.summed = s.whole.rows+row-s.summed, s.section.rows+row-s.summed, row
}

// judge returns the reasons to set aside a row and perhaps all that follow it, or nil if it is data.
func (s *sieve) judge(row int, nearEnd bool) []reason {
	s.sumUpTo(row)
	if nearEnd {
		if reasons := s.footer(row); reasons != nil {
			return reasons
		}
	}
	if known := s.file.aside[s.batch.Lines[row]]; known != isData {
		return []reason{known}
	}
	if s.batch.flaws[row].err != nil {
		switch cells := s.cellsOf(row); {
		case slices.Contains(s.file.layout.repeats, rowKey(cells)):
			return []reason{isRepeat}
		case isRuler(cells), len(cells) > 0 && bytes.HasPrefix(cells[0].Text, []byte("# ")):
			return []reason{isNote}
		}
	}
	if s.summarizes(row, s.standing(row, false)) {
		return []reason{isSummary}
	}
	return nil
}

func (s *sieve) cellsOf(row int) []cell.Value {
	s.cells = s.batch.piece.cells(s.cells[:0], s.batch.rows[row])
	return s.cells
}

func describeAside(aside map[int]reason) (notes []string) {
	lines := slices.Sorted(maps.Keys(aside))
	for why, what := range [...]string{
		isSummary: "a total, average or the like of other rows", isNote: "notes", isRepeat: "the headings again",
	} {
		listed := slices.DeleteFunc(slices.Clone(lines), func(line int) bool { return aside[line] != reason(why) })
		verb := "hold"
		if len(listed) == 1 {
			verb = "holds"
		}
		if len(listed) > 0 {
			which := prose.Numbered("line", listed, len(listed))
			notes = append(notes, fmt.Sprintf("set aside %s, which %s %s", which, verb, what))
		}
	}
	return notes
}
