// Package question answers what is asked of a model as a whole: what happens when its inputs scatter, which of them
// matter, and where the next steps of a series and the cells of a map lie.
package question

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
	"gonum.org/v1/gonum/stat/samplemv"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// scatter makes each input that varies a function of a standard normal variable.
type scatter struct {
	held      []float64 // a coordinate for every input
	columns   []int     // the inputs that vary
	quantiles []func(u float64) float64
}

func newScatter(m *model.Model, v spec.Variation) (*scatter, error) {
	box, err := m.Schema.Box(v.Region)
	if err != nil {
		return nil, err
	}
	given, err := givenQuantiles(m, v.Vary, box.Named)
	if err != nil {
		return nil, err
	}
	s := &scatter{held: box.Low}
	for _, c := range m.Schema.Used() {
		quantile, low, high := given[c], box.Low[c], box.High[c]
		switch {
		case quantile != nil:
		case low == high:
			continue
		case m.Schema.Inputs[c].Kind == frame.Categorical, !box.Named[c] && isFlag(m, c):
			quantile = func(u float64) float64 { return min(math.Floor(uniform(low, high+1)(u)), high) }
		default:
			quantile = uniform(low, high)
		}
		s.columns, s.quantiles = append(s.columns, c), append(s.quantiles, quantile)
	}
	if len(s.columns) > plan.MostScatteredInputs {
		return nil, fault.Argument("%d inputs would vary, and the limit is %d; hold some at one setting",
			len(s.columns), plan.MostScatteredInputs)
	}
	return s, nil
}

// givenQuantiles returns that of each input that has a distribution, by column.
func givenQuantiles(
	m *model.Model, vary map[string]spec.Distribution, named []bool,
) (map[int]func(float64) float64, error) {
	quantiles := map[int]func(float64) float64{}
	for _, name := range slices.Sorted(maps.Keys(vary)) {
		c, err := m.Schema.Input(name, "vary")
		if err != nil {
			return nil, err
		}
		if err := vary[name].Validate(); err != nil {
			return nil, err
		}
		switch in := m.Schema.Inputs[c]; {
		case named[c] || quantiles[c] != nil:
			return nil, fault.Argument("%s is given twice; hold it, give its range, or give its distribution", name)
		case in.Unused:
			return nil, fault.Argument("the model left %s out, so it cannot tell what its scatter does", name)
		case in.Kind != frame.Numeric:
			return nil, fault.Argument("%s is a %s, and only a number takes a distribution", name, in.Kind)
		}
		quantiles[c] = quantileOf(vary[name])
	}
	return quantiles, nil
}

func quantileOf(d spec.Distribution) func(u float64) float64 {
	first, second := d.Parameters[0], d.Parameters[1]
	switch d.Family {
	case "normal":
		return func(u float64) float64 { return first + second*u }
	case "lognormal":
		return func(u float64) float64 { return math.Exp(first + second*u) }
	}
	return uniform(first, second)
}

func uniform(low, high float64) func(u float64) float64 {
	return func(u float64) float64 { return min(low+(high-low)*distuv.UnitNormal.CDF(u), high) }
}

// isFlag reports whether an input has only ever been 0 or 1.
func isFlag(m *model.Model, c int) bool {
	between := func(v float64) bool { return v > 0 && v < 1 }
	in := m.Schema.Inputs[c]
	return in.Min == 0 && in.Max == 1 && m.Rows.Len() > 2 && !slices.ContainsFunc(m.Rows.Inputs.Column(c), between)
}

// points places each row of normal variables among the inputs.
func (s *scatter) points(normals dense.Matrix) kernel.Points {
	points := functional.NewPoints(normals.Rows, len(s.held))
	for c, value := range s.held {
		for i := range points.Len {
			points.Column(c)[i] = value
		}
	}
	for d, c := range s.columns {
		for i := range points.Len {
			points.Column(c)[i] = s.quantiles[d](normals.At(i, d))
		}
	}
	return points
}

// normals returns n rows of standard normal variables that spread evenly: a Halton sequence with scrambled digits.
func normals(n, dim int, rng *rand.Rand) dense.Matrix {
	rows := dense.New(n, dim)
	if dim == 0 {
		return rows
	}
	halton := samplemv.Halton{Kind: samplemv.Owen, Q: distmv.NewUnitUniform(dim, nil), Src: rng}
	halton.Sample(mat.NewDense(n, dim, rows.Data))
	for i, p := range rows.Data {
		rows.Data[i] = distuv.UnitNormal.Quantile(min(max(p, 1e-12), 1-1e-12))
	}
	return rows
}

// reached is the error at a point that the scatter reaches, and the model has no answer at.
func reached(_ int, cause string) error {
	return fault.Argument("the inputs scatter to where the model has no answer: %s", cause)
}
