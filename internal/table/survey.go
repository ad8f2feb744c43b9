package table

import (
	"context"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/cell"
)

// survey settles how each column is read.
func (f *File) survey(ctx context.Context, hints []Hint) ([]rule, error) {
	tallies, err := f.tally(ctx, hints)
	if err != nil {
		return nil, err
	}
	if f.mayHoldOtherRows(tallies) {
		// A word among numbers may be in a total or a note, which must have no say.
		f.rules, _ = f.settle(hints, tallies, (*tally).majority)
		for _, err := range f.sifted(ctx, &sieve{file: f, lenient: true}, false) {
			if err != nil {
				return nil, err
			}
		}
		if len(f.aside) > 0 {
			if tallies, err = f.tally(ctx, hints); err != nil {
				return nil, err
			}
		}
	}
	rules, err := f.settle(hints, tallies, (*tally).kind)
	if err != nil {
		return nil, err
	}
	return rules, nil
}

// mayHoldOtherRows reports whether some column has cells that could be out of place.
func (f *File) mayHoldOtherRows(tallies []tally) bool {
	const mostOdd = 1000
	for i := range tallies {
		t := &tallies[i]
		if t.isMixed() && (t.count[word] <= mostOdd || t.count[word] < t.values()) {
			return !f.layout.keepsEveryRow()
		}
	}
	return false
}

// tally reads until the rest of the file cannot change a rule. The first piece
// closes most columns, such as those of decimals, and only the others are followed further.
func (f *File) tally(ctx context.Context, hints []Hint) ([]tally, error) {
	tallies, open := make([]tally, len(hints)), make([]bool, len(hints))
	for i, hint := range hints {
		open[i] = hint.Kind != Skip && !f.layout.declare(i, &tallies[i])
	}
	ended, err := f.follow(ctx, hints, tallies, open, true)
	if err == nil && !ended {
		_, err = f.follow(ctx, hints, tallies, open, false)
	}
	return tallies, err
}

// follow tallies the open columns from the start, and closes those that it can. It reports whether the file ended.
func (f *File) follow(ctx context.Context, hints []Hint, tallies []tally, open []bool, firstOnly bool) (bool, error) {
	const surveyBytes = 64 << 10
	type census struct {
		tallies []tally
		last    bool
	}
	wanted := slices.Clone(open)
	if !slices.Contains(wanted, true) {
		return true, nil
	}
	for i := range tallies {
		if wanted[i] {
			tallies[i] = tally{}
		}
	}
	count := func(p piece) (census, error) {
		c := census{make([]tally, len(wanted)), p.isLast()}
		return c, p.visit(wanted, func(column, line int, v *cell.Value) {
			if len(f.aside) == 0 || f.aside[line] == isData {
				c.tallies[column].add(v, line)
			}
		})
	}
	for c, err := range inParallel(ctx, f.grid.pieces(pass{size: surveyBytes, wanted: wanted}), count) {
		if err != nil {
			return false, err
		}
		for i := range tallies {
			if wanted[i] {
				tallies[i].merge(&c.tallies[i])
				open[i] = f.isOpen(&tallies[i], hints[i])
			}
		}
		if firstOnly || !slices.Contains(open, true) {
			return c.last, nil
		}
	}
	return true, nil
}

// declare fills in the tally of a column whose format gives its type, and reports whether it does.
func (l *layout) declare(column int, t *tally) bool {
	if l.declared == nil {
		return false
	}
	switch field := l.declared[column]; {
	case field.Nested, field.Type == cell.Boolean:
		t.count[word] = 1
	case field.Type == cell.Text:
		return false
	default:
		t.addTyped(&cell.Value{Type: field.Type})
	}
	return true
}

// isOpen reports whether later cells could change how a column is read. A stream
// for one pass is held back only while the cells seen so far cannot be read.
func (f *File) isOpen(t *tally, hint Hint) bool {
	kind, streaming := t.majority(hint), f.options.Once && f.stream != nil
	inferred := hint.Kind == Unknown || hint.Target && hint.Kind != Text
	e := &t.numbers
	if kind == Time {
		e = &t.times
	}
	switch {
	case hint.Kind == Text:
		return false
	case inferred && (t.count[word]+t.values() == 0 || t.count[word] > t.count[failed] && t.values() > 0):
		return !hint.Target || !streaming
	case kind == Text:
		return !streaming
	case inferred && !streaming && (t.count[clock] > 0 || !hint.Target && t.mayBePadded()):
		return true
	case winner(e.votes) != cell.Unsettled, f.options.convention(kind) != cell.Unsettled:
		return false
	case kind == Number && f.layout.pointsArePlain() && !strings.Contains(e.ambiguous.text, ","):
		return false
	}
	return e.ambiguous.text != "" || !streaming && (kind == Number || e.count == 0)
}
