package learn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
)

// mixed has values in batches, slopes and one weighted sum, under a linear trend.
func mixed(k kernel.Kernel) *problem.Problem {
	const rows = 70
	rng, points := rand.New(rand.NewPCG(1, 1)), functional.NewPoints(rows, 2)
	for i := range points.Data {
		points.Data[i] = rng.Float64()
	}
	slopes := points.Slice(0, 9)
	slopes.Derivative = []int{1}
	var sum functional.Builder
	sum.Add(0.5, []float64{0.1, 0.2}, nil)
	sum.Add(-2, []float64{0.4, 0.3}, []int{0})
	sum.End()
	trend := []functional.Function{problem.Constant{}, problem.Linear{Scale: 1}, problem.Linear{Column: 1, Scale: 1}}
	prior := problem.Prior{Trend: trend}
	observed := functional.Concat(functional.At(points), functional.At(slopes), sum.Set())
	p := &problem.Problem{Kernel: k, Quantities: prior.Quantities(observed)}
	p.Noise.Levels = []float64{1, 0.1, 0.2, 0.3}
	for i := range p.Len() {
		class, group := int32(problem.RowLevel), int32(1+i%5)
		if i >= rows {
			class, group = problem.SlopeLevel, 0
		}
		p.Values, p.Source = append(p.Values, rng.NormFloat64()), append(p.Source, problem.Source{Index: int32(i)})
		p.Noise.Factor = append(p.Noise.Factor, 1+rng.Float64())
		p.Noise.Class, p.Noise.Group = append(p.Noise.Class, class), append(p.Noise.Group, group)
	}
	return p
}

func TestTheGradientMatchesFiniteDifferences(t *testing.T) {
	axes := []kernel.Axis{{Column: 0}, {Column: 1}}
	priors := []Prior{{}, {SD: 0.7, Offset: 1}, {SD: 1.5, Group: "tied", GroupSD: 2}}
	product := kernel.Product(kernel.Periodic(axes), kernel.RationalQuadratic(axes))
	for number, k := range []kernel.Kernel{kernel.Sum(kernel.Matern(1, axes), product), kernel.Cubic(axes)} {
		c := &Candidate{Problem: mixed(k), FreeScale: number == 1}
		c.Problem.Conditional = number == 1
		var x []float64
		for i, value := range c.Problem.Parameters() {
			c.Free = append(c.Free, Parameter{Slots: []int{i}, Start: 1, Prior: priors[i%3]})
			x = append(x, math.Log(value)+0.1*float64(i%3))
		}
		f := c.evidence(t.Context(), c.blocks([][]int{problem.Span(0, 80), problem.Span(30, 75)}), func() {})
		at := func(x, gradient []float64) float64 {
			cost, finish, err := f(x)
			if err != nil || finish(gradient) != nil {
				t.Fatal(err)
			}
			return cost
		}
		gradient := make([]float64, len(x))
		at(x, gradient)
		for i, got := range gradient {
			above, below := slices.Clone(x), slices.Clone(x)
			above[i], below[i] = x[i]+1e-4, x[i]-1e-4
			if want := (at(above, nil) - at(below, nil)) / 2e-4; !(math.Abs(got-want) < 1e-5*(1+math.Abs(want))) {
				t.Errorf("kernel %d, parameter %d: %v, want %v", number, i, got, want)
			}
		}
	}
}
