package kernfit

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Region is a part of the inputs' space. An input is held At a setting, or ranges
// Over two. One that is not named ranges as the training rows do. Settings are as in a [Quantity].
type Region struct {
	At   map[string]any
	Over map[string][2]any
}

// bounds returns the least and greatest point of a region.
func (m *Model) bounds(r Region) (low, high []float64, err error) {
	s := m.setup.schema
	given := make([]bool, len(s.Inputs))
	for _, in := range s.Inputs {
		low, high = append(low, in.Min), append(high, in.Max)
	}
	set := func(name, key string, ends [2]any) error {
		c, err := s.input(name, key)
		if err != nil || s.Inputs[c].Unused {
			return err
		}
		var errLow, errHigh error
		low[c], errLow = s.Inputs[c].Coordinate(ends[0])
		high[c], errHigh = s.Inputs[c].Coordinate(ends[1])
		defer func() { given[c] = true }()
		return cmp.Or(errLow, errHigh, refuse(given[c], "%s is given twice", name),
			refuse(key == "over" && (s.Inputs[c].Kind == Categorical || low[c] >= high[c]), "over needs a range of numbers for %s, from low to high", name))
	}
	for _, name := range sortedKeys(r.At) {
		err = cmp.Or(err, set(name, "at", [2]any{r.At[name], r.At[name]}))
	}
	for _, name := range sortedKeys(r.Over) {
		err = cmp.Or(err, set(name, "over", r.Over[name]))
	}
	return low, high, err
}

// tabulate returns the table of the inputs in use, given a column of coordinates for each input.
func (m *Model) tabulate(column func(c int) []float64) *Table {
	t := &Table{}
	for c, in := range m.setup.schema.Inputs {
		if !in.Unused {
			t.Columns = append(t.Columns, in.Column(column(c)))
		}
	}
	return t
}

// mostGridPoints is the limit on a grid.
const mostGridPoints = 4_000_000

// Grid returns a table to predict at: every combination of so many evenly spaced
// settings of each input that ranges, and of every level of each category that is
// not held. The last input changes fastest. At 0 steps, it has about 10,000 rows.
func (m *Model) Grid(r Region, steps int) (*Table, error) {
	low, high, err := m.bounds(r)
	if err = cmp.Or(err, refuse(steps < 0 || steps == 1, "a grid needs at least 2 points on each input")); err != nil {
		return nil, err
	}
	inputs, sides, total, ranging := m.setup.schema.Inputs, slices.Repeat([]int{1}, len(low)), 1.0, []int{}
	for c, in := range inputs {
		if in.Kind == Categorical {
			sides[c] = int(high[c]-low[c]) + 1
			total *= float64(sides[c])
		} else if !in.Unused && low[c] < high[c] {
			ranging = append(ranging, c)
		}
	}
	steps = cmp.Or(steps, int(min(max(math.Round(math.Pow(1e4/total, 1/float64(len(ranging)))), 2), 200)))
	for _, c := range ranging {
		sides[c], total = steps, total*float64(steps)
	}
	if total > mostGridPoints {
		return nil, fmt.Errorf("the grid would have %.3g points, and the limit is %d; use fewer on each input, or hold some inputs at one setting", total, mostGridPoints)
	}
	return m.tabulate(func(c int) []float64 {
		settings, values, run := []float64{low[c]}, make([]float64, int(total)), 1
		if sides[c] > 1 {
			settings = floats.Span(make([]float64, sides[c]), low[c], high[c])
			settings[sides[c]-1] = high[c]
		}
		for _, side := range sides[c+1:] {
			run *= side
		}
		for i := range values {
			values[i] = settings[i/run%sides[c]]
		}
		return values
	}), nil
}

// Average returns the quantity that is the function's mean over a region, for [Model.Estimate].
func (m *Model) Average(r Region) (Quantity, error) {
	low, high, err := m.bounds(r)
	q := Quantity{At: map[string]any{}, Over: map[string][2]any{}}
	for c, in := range m.setup.schema.Inputs {
		switch {
		case err != nil || in.Unused:
		case low[c] == high[c]:
			q.At[in.Name] = in.setting(low[c])
		case in.Kind == Categorical:
			err = fmt.Errorf("an average needs the category %s held at one level", in.Name)
		default:
			q.Over[in.Name] = [2]any{in.setting(low[c]), in.setting(high[c])}
		}
	}
	return q, err
}

// setting is the inverse of Coordinate.
func (in Input) setting(coordinate float64) any {
	switch c := in.Column([]float64{coordinate}); in.Kind {
	case Categorical:
		return c.Labels[0]
	case Temporal:
		return c.Times[0]
	}
	return coordinate
}
