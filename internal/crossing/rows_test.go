package crossing

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/kernfit/kernfit"
)

const (
	rowCount = 14
	floor    = 3.2 // the limit of detection
	ceiling  = 4.0
	slip     = 77.0 // the value of a stray
)

// These end the names of a column's variants.
const (
	slipped = " slipped" // with a stray
	patchy  = " patchy"  // with blanks
	again   = " again"   // with other errors
)

// The repeats are further measurements at the settings of the rows, so that a unit for each row spans them too.
var (
	rows    = withVariants(1, 1, rowCount)
	repeats = withVariants(1, 2, rowCount)
	unseen  = withVariants(3, 3, 2)
	// The points also have the input over which a row of measures ranges.
	points = &kernfit.Table{
		Columns: append(unseen.Columns, kernfit.Column{Name: "depth", Numbers: []float64{0.3, 0.6}}),
	}
)

// withVariants returns a table that has each target's column in every variant.
func withVariants(settingSeed, errorSeed uint64, n int) *kernfit.Table {
	table := measure(settingSeed, errorSeed, n)
	for k, t := range []*kernfit.Table{table, measure(settingSeed, errorSeed+10, n)} {
		for _, c := range t.Columns {
			if !slices.Contains([]string{"y", "count", "passed", "capped", "limited", "bearing"}, c.Name) {
				continue
			}
			stray, blank := changed(c, slipped, 9, slip), changed(c, patchy, 11, math.NaN())
			for _, v := range []kernfit.Column{c, stray, blank, changed(stray, patchy, 11, math.NaN())} {
				if v.Name += strings.Repeat(again, k); !slices.Contains(table.Headings(), v.Name) {
					table.Columns = append(table.Columns, v)
				}
			}
		}
	}
	return table
}

// changed returns a column with a longer name, and another value in one row if it has that many.
func changed(c kernfit.Column, ending string, row int, value float64) kernfit.Column {
	if c.Name, c.Numbers = c.Name+ending, slices.Clone(c.Numbers); row < c.Len() {
		c.Numbers[row] = value
	}
	return c
}

// measure returns a table that has a column for every role. One seed draws its settings, and one its errors.
func measure(settingSeed, errorSeed uint64, n int) *kernfit.Table {
	settings, errors := rand.New(rand.NewPCG(settingSeed, 1)), rand.New(rand.NewPCG(errorSeed, 2))
	table := &kernfit.Table{}
	for i := range n {
		x, z, other := (float64(i)+settings.Float64())/float64(n), settings.Float64(), settings.Float64()
		y, slope := 2.3+2*x+0.4*math.Sin(4*x)+z*z/5+0.1*errors.NormFloat64(), math.NaN()
		if i%5 == 0 {
			slope = 2 + 1.6*math.Cos(4*x) + 0.2*errors.NormFloat64()
		}
		gaps, mark := other, kernfit.Exact
		if i%4 == 2 {
			gaps = math.NaN()
		}
		if y < floor {
			mark = kernfit.Below
		}
		table = joined(table, &kernfit.Table{Columns: []kernfit.Column{
			number("x", x), number("z", z), number("lat", other/100), number("lon", settings.Float64()/100),
			{Name: "kind", Labels: []string{string(rune('a' + i%2))}},
			{Name: "batch", Labels: []string{string(rune('p' + i%3))}},
			{Name: "day", Times: []time.Time{time.Unix(1.7e9+int64(86400*other), 0).UTC()}},
			number("sd", 0.05+0.1*errors.Float64()), number("slope", slope), number("y", y),
			number("wind", math.Mod(359.5+other, 360)), number("gaps", gaps), number("start", other),
			number("count", math.Round(y-2+2*errors.Float64())), number("passed", math.Round(errors.Float64()*0.8+x/4)),
			number("capped", min(y, ceiling)), number("bearing", math.Mod(356+y, 360)), number("die", float64(i%3)),
			number("cheap", y+math.Cos(9*x)/5),
			{Name: "limited", Numbers: []float64{min(max(y, floor), ceiling)}, Marks: []kernfit.Mark{mark}},
		}})
	}
	return table
}

func number(name string, v float64) kernfit.Column {
	return kernfit.Column{Name: name, Numbers: []float64{v}}
}

// joined returns the rows of a, which may be empty, then those of b.
func joined(a, b *kernfit.Table) *kernfit.Table {
	both := &kernfit.Table{Columns: slices.Clone(b.Columns)}
	for c, first := range a.Columns {
		to := &both.Columns[c]
		to.Numbers = slices.Concat(first.Numbers, to.Numbers)
		to.Marks = slices.Concat(first.Marks, to.Marks)
		to.Labels = slices.Concat(first.Labels, to.Labels)
		to.Times = slices.Concat(first.Times, to.Times)
	}
	return both
}

// setting returns the named cells of one of the points.
func setting(names []string, point int) map[string]any {
	cells := map[string]any{}
	for _, c := range points.Columns {
		switch {
		case !slices.Contains(names, c.Name):
		case c.Labels != nil:
			cells[c.Name] = c.Labels[point]
		case c.Times != nil:
			cells[c.Name] = c.Times[point]
		default:
			cells[c.Name] = c.Numbers[point]
		}
	}
	return cells
}
