package dataset

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/result"
)

// Located is the rows of a table that can be predicted, as points.
type Located struct {
	Points kernel.Points
	// Index holds the row of each point.
	Index []int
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
	l := &Located{Index: make([]int, 0, n), table: t, encoder: e}
	for i := range n {
		if lacking[i] {
			l.Incomplete++
			continue
		}
		if l.Index = append(l.Index, i); unseen[i] {
			l.Unseen++
		}
		if far[i] {
			l.Outside++
		}
	}
	l.Points = read.gather(e.schema, l.Index).Inputs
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

// ErrorAt returns an error about the row of point i.
func (l *Located) ErrorAt(i int, cause string) error {
	return l.table.ErrorAt(l.Index[i], "", "%s", cause)
}

// Column returns, for each point, the cell of the column that has a role. It is nil if the table or the schema lacks it.
func (l *Located) Column(role Role) ([]float64, error) {
	e, headings := l.encoder, l.table.Headings()
	k := slices.Index(e.schema.Roles(), role)
	if k < 0 || role != Target && e.find(l.table, headings, len(e.schema.Inputs)+k) == nil {
		return nil, nil
	}
	values, err := e.column(l.table, headings, len(e.schema.Inputs)+k)
	if err != nil {
		return nil, err
	}
	return l.pick(values), nil
}

// Marks returns that of each point's target, once Column has found it.
func (l *Located) Marks() []float64 { return l.pick(l.encoder.marks(l.table, l.table.Headings())) }

func (l *Located) pick(values []float64) []float64 {
	picked := make([]float64, len(l.Index))
	for k, i := range l.Index {
		picked[k] = values[i]
	}
	return picked
}

// Scatter returns a result for every row of the table, given one for each point. Nil stays nil.
func (l *Located) Scatter(values []float64) []float64 {
	if values == nil || len(l.Index) == l.table.Len() {
		return values
	}
	whole := slices.Repeat([]float64{math.NaN()}, l.table.Len())
	for k, v := range values {
		whole[l.Index[k]] = v
	}
	return whole
}
