package dataset

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/result"
)

// Located is the rows of a table, as points.
type Located struct {
	// Cells has NaN for each blank number, and Points has those filled in.
	Cells, Points kernel.Points
	// Lacking marks the rows that have a blank input.
	Lacking []bool
	result.Warnings
	table   *frame.Table
	encoder *Encoder
}

// Locate encodes the inputs of a table.
func (e *Encoder) Locate(t *frame.Table) (*Located, error) {
	t, err := e.aligned(t)
	if err != nil {
		return nil, err
	}
	headings, n := t.Headings(), t.Len()
	read := cells{inputs: make([][]float64, len(e.schema.Inputs))}
	lacking, unseen, far := make([]bool, n), make([]bool, n), make([]bool, n)
	for _, c := range e.schema.Used() {
		if read.inputs[c], err = e.column(t, headings, c); err != nil {
			return nil, err
		}
		in, strange := e.schema.Inputs[c], far
		low, high := in.Min-(in.Max-in.Min)/4, in.Max+(in.Max-in.Min)/4
		if in.Kind == frame.Categorical {
			low, high, strange = 0, plan.MostLevels, unseen
		}
		for i, v := range read.inputs[c] {
			if math.IsNaN(v) {
				lacking[i] = true
			} else if v < low || v > high {
				strange[i] = true
			}
		}
	}
	e.markDepartures(t, headings, far)
	l := &Located{Lacking: lacking, table: t, encoder: e}
	for i := range n {
		if lacking[i] {
			l.Incomplete++
		}
		if unseen[i] {
			l.Unseen++
		}
		if far[i] {
			l.Outside++
		}
	}
	e.levelBlanks(read)
	l.Cells = read.gather(e.schema, problem.Span(0, n)).Inputs
	if l.Points = l.Cells; e.Fill != nil {
		l.Points = e.Fill(l.Cells)
	}
	return l, nil
}

// markDepartures marks the rows that give another value to an input which never varied.
// A table need not have such an input, so one that cannot be read is passed over.
func (e *Encoder) markDepartures(t *frame.Table, headings []string, marks []bool) {
	for _, c := range e.schema.Constants() {
		if e.find(t, headings, c) == nil {
			continue
		}
		values, _ := e.column(t, headings, c)
		only := e.schema.Inputs[c].Min
		for i, v := range values {
			marks[i] = marks[i] || math.Abs(v-only) > 1e-9*math.Abs(only)
		}
	}
}

// ErrorAt returns an error about row i.
func (l *Located) ErrorAt(i int, cause string) error {
	return l.table.ErrorAt(i, "", "%s", cause)
}

// Column returns the column that has a role. It is nil if the table or the schema lacks it.
func (l *Located) Column(role Role) ([]float64, error) {
	e, headings := l.encoder, l.table.Headings()
	k := slices.Index(e.schema.Roles(), role)
	if k < 0 || role != Target && e.find(l.table, headings, len(e.schema.Inputs)+k) == nil {
		return nil, nil
	}
	return e.column(l.table, headings, len(e.schema.Inputs)+k)
}

// Marks returns that of each row's target, once Column has found it.
func (l *Located) Marks() []float64 { return l.encoder.marks(l.table, l.table.Headings()) }
