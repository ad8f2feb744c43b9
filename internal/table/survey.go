package table

import (
	"bytes"
	"context"
	"slices"
	"strings"
)

// reading is what one cell says about its column.
type reading struct {
	kind      Kind
	only      int // the one convention under which it can be read, or unsettled
	ambiguous bool
	grouped   [2]bool // under each convention, it has a thousands separator
}

func classify(cell []byte) reading {
	if countDigits(cell) == len(cell) {
		return reading{kind: Number, only: unsettled}
	}
	if _, fraction, found := bytes.Cut(cell, []byte(".")); found && countDigits(fraction) != 3 && isPlainNumber(cell) {
		return reading{kind: Number, only: point}
	}
	a, groupedA, okA := readNumber(cell, point)
	b, groupedB, okB := readNumber(cell, comma)
	r := reading{kind: Number, only: unsettled, ambiguous: a != b, grouped: [2]bool{groupedA && okA, groupedB && okB}}
	if !okA && !okB {
		s, okS := readTime(cell, dayFirst)
		t, okT := readTime(cell, monthFirst)
		r, okA, okB = reading{kind: Time, only: unsettled, ambiguous: !s.Equal(t)}, okS, okT
	}
	switch {
	case !okA && !okB:
		return reading{kind: Text, only: unsettled}
	case !okA:
		r.only, r.ambiguous = 1, false
	case !okB:
		r.only, r.ambiguous = 0, false
	}
	return r
}

// evidence sums up the readings of a column's numbers, or of its times.
type evidence struct {
	count          int
	votes          [2]int // cells that can be read under one convention only
	grouped        [2]bool
	clearlyGrouped bool   // a cell such as 1,234.5 shows that commas part thousands
	ambiguous      string // the first cell with two meanings
	line           int    // of that cell
}

func (e *evidence) add(r reading, cell []byte, line int) {
	one := evidence{count: 1, grouped: r.grouped, clearlyGrouped: r.only == point && r.grouped[point] && bytes.IndexByte(cell, ',') >= 0}
	if r.only != unsettled {
		one.votes[r.only] = 1
	}
	if r.ambiguous && e.ambiguous == "" {
		one.ambiguous, one.line = string(cell), line
	}
	e.merge(one)
}

func (e *evidence) merge(later evidence) {
	e.count += later.count
	e.clearlyGrouped = e.clearlyGrouped || later.clearlyGrouped
	for i := range e.votes {
		e.votes[i] += later.votes[i]
		e.grouped[i] = e.grouped[i] || later.grouped[i]
	}
	if e.ambiguous == "" {
		e.ambiguous, e.line = later.ambiguous, later.line
	}
}

// winner returns the convention with the most votes, or unsettled if there are none.
func winner(votes [2]int) int {
	switch {
	case votes[1] > votes[0]:
		return 1
	case votes[0] > 0:
		return 0
	}
	return unsettled
}

// tally holds a column's evidence for each of Number, Text and Time.
type tally [Time + 1]evidence

// kind is Text only if most cells are words, so a typo cannot make categories of numbers.
func (t *tally) kind(hinted Kind) Kind {
	switch {
	case hinted != Unknown:
		return hinted
	case t[Text].count > t[Number].count+t[Time].count:
		return Text
	case t[Time].count > t[Number].count:
		return Time
	}
	return Number
}

// rule says how the cells of a column are read.
type rule struct {
	hint       Hint
	kind       Kind
	convention int // unsettled if no surveyed cell depends on it
	format     string
	seen       evidence
	neighbors  [2]bool // the decimal marks that the table's columns clearly use
}

const groupedSuffix = ", grouped"

// survey reads until the rest of the file cannot change a rule. For a
// table of decimals that is the first chunk.
func (f *File) survey(ctx context.Context) ([]rule, error) {
	const surveyBytes = 64 << 10
	rules := make([]rule, len(f.layout.headings))
	for i, heading := range f.layout.headings {
		if f.options.Hint != nil {
			rules[i].hint = f.options.Hint(heading)
		}
		if rules[i].hint.Kind == Unknown && i < len(f.source.kinds) {
			rules[i].hint.Kind = f.source.kinds[i]
		}
	}
	tallies := make([]tally, len(rules))
	open := make([]bool, len(rules))
	for i, r := range rules {
		open[i] = r.hint.Kind != Text && r.hint.Kind != Skip
	}
	// The first chunk closes most columns, and only the others are followed to the end.
	for first := true; slices.Contains(open, true); first = false {
		wanted, ended := slices.Clone(open), true
		for i := range tallies {
			if wanted[i] {
				tallies[i] = tally{}
			}
		}
		count := func(c chunk) (census, error) { return f.count(c, wanted) }
		for c, err := range inParallel(ctx, f.chunks(surveyBytes, false), count) {
			if err != nil {
				return nil, err
			}
			for i := range tallies {
				for kind := range tallies[i] {
					tallies[i][kind].merge(c.tallies[i][kind])
				}
				open[i] = wanted[i] && f.isOpen(&tallies[i], rules[i].hint.Kind)
			}
			if first || !slices.Contains(open, true) {
				ended = c.last
				break
			}
		}
		if ended || !first {
			break
		}
	}
	return rules, f.settle(rules, tallies)
}

type census struct {
	tallies []tally
	last    bool
}

func (f *File) count(c chunk, wanted []bool) (census, error) {
	text, err := toUTF8(c.text, c.line)
	if err != nil {
		return census{}, err
	}
	l, tallies := &f.layout, make([]tally, len(wanted))
	s := scanner{text: text, delimiter: l.delimiter}
	var cells [][]byte
	for line := c.line; !s.done(); line += l.linesPassed(&s) {
		cells = s.row(cells[:0], len(l.columns))
		for position, cell := range cells {
			if i := l.columns[position]; i >= 0 && wanted[i] && !isMissing(cell) {
				r := classify(cell)
				tallies[i][r.kind].add(r, cell, line)
			}
		}
	}
	return census{tallies, c.last}, nil
}

// isOpen reports whether later cells could change how a column is read. A stream
// for one pass is held back only while the cells seen so far cannot be read.
func (f *File) isOpen(t *tally, hinted Kind) bool {
	kind, streaming := t.kind(hinted), f.options.Once && f.source.tape != nil
	e, all := &t[kind], t[Number].count+t[Text].count+t[Time].count
	switch {
	case hinted == Unknown && (all == 0 || e.count < all):
		return true
	case kind == Text:
		return !streaming
	case winner(e.votes) != unsettled, f.options.convention(kind) != unsettled:
		return false
	case kind == Number && f.layout.pointsArePlain() && !strings.Contains(e.ambiguous, ","):
		return false
	}
	return e.ambiguous != "" || !streaming && (kind == Number || e.count == 0)
}

func (f *File) settle(rules []rule, tallies []tally) error {
	var neighbors [2]bool
	for i := range rules {
		rules[i].kind = tallies[i].kind(rules[i].hint.Kind)
		if mark := winner(tallies[i][Number].votes); rules[i].kind == Number && mark != unsettled {
			neighbors[mark] = true
		}
	}
	for i := range rules {
		r := &rules[i]
		r.neighbors, r.convention = neighbors, unsettled
		if r.kind != Number && r.kind != Time {
			continue
		}
		e := &tallies[i][r.kind]
		r.seen = *e
		if r.kind == Number && i < len(f.source.kinds) && f.source.kinds[i] == Number {
			r.seen.votes = [2]int{point: 1}
		}
		var err error
		if r.convention, err = f.convention(r, e.ambiguous); err != nil {
			return &fault{e.line, f.layout.headings[i], err}
		}
		switch {
		case r.convention == unsettled:
		case r.kind == Time:
			r.format = dateOrders[r.convention]
		case e.grouped[r.convention]:
			r.format = decimalMarks[r.convention] + groupedSuffix
		default:
			r.format = decimalMarks[r.convention]
		}
	}
	return nil
}
