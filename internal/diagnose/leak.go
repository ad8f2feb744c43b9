package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
)

// conversion is a way in which one unit relates to another, after which the relation is a line.
type conversion struct{ input, target func(float64) float64 }

func same(v float64) float64       { return v }
func reciprocal(v float64) float64 { return 1 / v }

// conversions holds the plain one, then decibels or pH either way, then miles a gallon against liters a mile.
var conversions = []conversion{{same, same}, {math.Log, same}, {same, math.Log}, {reciprocal, same}}

// cautionLeaks names the inputs that are the target in other units.
func (v *verdict) cautionLeaks() {
	const sample = 500
	m := v.model
	index, used := problem.Spaced(problem.Span(0, m.Rows.Len()), sample), m.Schema.Used()
	tried := conversions
	if len(used) == 1 { // a lone input with such a law is the very thing to be fitted
		tried = conversions[:1]
	}
	for _, c := range used {
		column := m.Rows.Inputs.Column(c)
		rows := slices.DeleteFunc(slices.Clone(index), func(i int) bool {
			return math.IsNaN(column[i]) || m.Rows.Mark(i) != frame.Exact
		})
		if m.Schema.Inputs[c].Kind != frame.Numeric || len(rows) < 6 {
			continue
		}
		x, y := problem.Pick(column, rows), problem.Pick(m.Rows.Targets(), rows)
		if slices.ContainsFunc(tried, func(c conversion) bool { return c.holds(x, y) }) {
			v.add("%s is %s in other units, so the model only converts it; if new rows will not have it, leave it out",
				m.Schema.Inputs[c].Name, v.Target)
		}
	}
}

// holds reports whether the converted values lie on a line, to within the digits that they were written with.
func (c conversion) holds(x, y []float64) bool {
	u, w := apply(c.input, x), apply(c.target, y)
	if !(math.Abs(stat.Correlation(u, w, nil)) > 0.999) {
		return false
	}
	offset, slope := stat.LinearRegression(u, w, nil, false)
	stepX, stepY := lastDigit(x), lastDigit(y)
	residuals, rounding := make([]float64, len(x)), make([]float64, len(x))
	for i := range x {
		residuals[i] = w[i] - offset - slope*u[i]
		rounding[i] = math.Hypot(slope*(c.input(x[i]+stepX)-u[i]), c.target(y[i]+stepY)-w[i]) / math.Sqrt(12)
	}
	_, sd := stats.MeanSD(w)
	return stats.RMS(residuals) <= 1.3*stats.RMS(rounding)+1e-5*sd
}

func apply(f func(float64) float64, x []float64) []float64 {
	values := make([]float64, len(x))
	for i, v := range x {
		values[i] = f(v)
	}
	return values
}

// lastDigit returns the greatest power of ten, up to 1, of which all the values are multiples, or 0.
func lastDigit(values []float64) float64 {
	for digits := range 10 {
		scale := math.Pow10(digits)
		if !slices.ContainsFunc(values, func(v float64) bool { return math.Abs(v*scale-math.Round(v*scale)) > 1e-4 }) {
			return 1 / scale
		}
	}
	return 0
}
