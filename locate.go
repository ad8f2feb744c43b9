package kernfit

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/kernel"
)

// located is the complete rows of a table, as points.
type located struct {
	table  *Table
	points kernel.Points
	index  []int // the row of each point
	Warnings
}

func (l *located) place(i int, cause string) error {
	return l.table.errorAt(l.index[i], "", "%s", cause)
}

// locate encodes the inputs of a table.
func (m *Model) locate(t *Table) (*located, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	inputs, headings, l := m.setup.schema.Inputs, t.Headings(), &located{table: t}
	columns := make([][]float64, len(inputs))
	lacking, strange, far := make([]bool, t.Len()), make([]bool, t.Len()), make([]bool, t.Len())
	for c := range inputs {
		in := &inputs[c]
		if in.Unused {
			continue
		}
		var err error
		if columns[c], err = m.setup.reader.column(t, headings, in, c); err != nil {
			return nil, err
		}
		low, high := in.Min-(in.Max-in.Min)/4, in.Max+(in.Max-in.Min)/4
		if in.Kind == Categorical {
			low, high = 0, maxLevels
		}
		for i, v := range columns[c] {
			switch {
			case v >= low && v <= high:
			case math.IsNaN(v):
				lacking[i] = true
			case in.Kind == Categorical:
				strange[i] = true
			default:
				far[i] = true
			}
		}
	}
	l.index = make([]int, 0, len(lacking))
	for i, lacks := range lacking {
		if lacks {
			l.Incomplete++
			continue
		}
		if l.index = append(l.index, i); strange[i] {
			l.Unseen++
		}
		if far[i] {
			l.Outside++
		}
	}
	if err := m.setup.reader.checkValues(t, columns); err != nil {
		return nil, err
	}
	l.points = gather(m.setup.schema, columns, l.index).Points
	return l, nil
}

// spread gives a prediction at the points a place for every row of the table.
func (l *located) spread(p *Prediction) (*Prediction, error) {
	p.Warnings = l.Warnings
	for _, column := range []*[]float64{&p.Mean, &p.SD, &p.Lower, &p.Upper} {
		if i := slices.IndexFunc(*column, func(v float64) bool { return !finite(v) }); i >= 0 {
			return nil, l.place(i, "the prediction or its interval overflows there")
		}
		if l.Incomplete > 0 && (column == &p.Mean || p.Upper != nil) {
			whole := slices.Repeat([]float64{math.NaN()}, l.table.Len())
			for k, v := range *column {
				whole[l.index[k]] = v
			}
			*column = whole
		}
	}
	return p, nil
}
