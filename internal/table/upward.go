package table

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/problem"
)

// A total may stand above the rows that it sums, as the subtotals of a pivot table do. From the
// bottom up such a table is an ordinary one, so a sieve is run over its first batch in reverse.

// findTotalsAbove records the rows of the first batch that sum up rows below them.
func (f *File) findTotalsAbove(ctx context.Context, first *Batch) error {
	if f.siftedUpward || f.layout.keepsEveryRow() || len(first.Lines) == 0 {
		return nil
	}
	f.siftedUpward = true
	var below summary
	if !first.piece.isLast() {
		// The sums of a long table cost a pass, and a stream has only one.
		if f.streaming() || !first.startsOddly() {
			return nil
		}
		var err error
		if below, err = f.sumBeyondFirstBatch(ctx); err != nil {
			return err
		}
	}
	var rows []int
	aside := f.trial(first, summary{}, false)
	for row, line := range slices.Backward(first.Lines) {
		if aside[line] == isData {
			rows = append(rows, row)
		}
	}
	if f.siftUpward(first, rows, below) {
		maps.Copy(f.aside, aside) // a total at the foot may have counted those above it
		return nil
	}
	// A grand total at the foot would count as data here and spoil the sums, so try without the last row too.
	if len(rows) > 0 && first.holdsGreatest(rows[0]) {
		f.siftUpward(first, rows[1:], below)
	}
	return nil
}

// siftUpward sets aside the summaries among some rows, which run upward, and reports whether there are any.
func (f *File) siftUpward(b *Batch, rows []int, below summary) (found bool) {
	for line, why := range f.trial(b.upward(rows), below, true) {
		if why == isSummary && f.aside[line] == isData {
			f.aside[line], found = isSummary, true
		}
	}
	return found
}

// trial returns what a sieve would set aside, were the batch to follow the rows of a summary.
func (f *File) trial(b *Batch, before summary, ends bool) map[int]reason {
	s := f.trialSieve()
	s.start(b)
	s.whole.add(before)
	_, _ = s.find(ends || b.piece.isLast()) // a lenient sieve has no errors
	return s.file.aside
}

// trialSieve returns a lenient sieve whose findings the file does not keep.
func (f *File) trialSieve() *sieve {
	return &sieve{file: &File{layout: f.layout, rules: f.rules, aside: maps.Clone(f.aside)}, lenient: true}
}

func (f *File) sumBeyondFirstBatch(ctx context.Context) (summary, error) {
	s, isFirst := f.trialSieve(), true
	for b, err := range f.built(ctx, false) {
		if err == nil && !isFirst {
			err = s.sift(b)
		}
		if err != nil {
			return summary{}, err
		}
		isFirst = false
	}
	return s.whole, nil
}

// startsOddly reports whether the first row has a flaw, or a number that dwarfs the rest of its column.
func (b *Batch) startsOddly() bool {
	return b.flaws[0].err != nil || slices.ContainsFunc(b.Columns, func(c Column) bool {
		rivals := func(v float64) bool { return 2*math.Abs(v) >= math.Abs(c.Numbers[0]) }
		return c.Numbers != nil && !math.IsNaN(c.Numbers[0]) && !slices.ContainsFunc(c.Numbers[1:], rivals)
	})
}

// holdsGreatest reports whether a row has the greatest number of some column.
func (b *Batch) holdsGreatest(row int) bool {
	return slices.ContainsFunc(b.Columns, func(c Column) bool {
		return c.Numbers != nil && !slices.ContainsFunc(c.Numbers, func(v float64) bool { return v > c.Numbers[row] })
	})
}

// upward returns a copy of some rows, which are in falling order.
func (b *Batch) upward(rows []int) *Batch {
	up := &Batch{file: b.file, piece: b.piece, Lines: problem.Pick(b.Lines, rows), rows: problem.Pick(b.rows, rows)}
	for _, c := range b.Columns {
		c.Numbers, c.Marks = problem.Pick(c.Numbers, rows), problem.Pick(c.Marks, rows)
		c.Labels, c.Times = problem.Pick(c.Labels, rows), problem.Pick(c.Times, rows)
		up.Columns = append(up.Columns, c)
	}
	up.flaws = make(map[int]flaw, len(b.flaws))
	for i, row := range rows {
		up.rows[i].afterGap = i > 0 && b.rows[rows[i-1]].afterGap
		if flaw, flawed := b.flaws[row]; flawed {
			up.flaws[i] = flaw
		}
	}
	return up
}
