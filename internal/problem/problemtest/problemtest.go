// Package problemtest makes small problems for the tests of the packages that solve them.
package problemtest

import (
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
)

// Uniform returns n points in the unit cube.
func Uniform(seed uint64, n, dim int) kernel.Points {
	rng, points := rand.New(rand.NewPCG(seed, 1)), functional.NewPoints(n, dim)
	for i := range points.Data {
		points.Data[i] = rng.Float64()
	}
	return points
}

// Curve describes noisy measurements of a function, and a Matern prior of variance 1 to fit them by.
type Curve struct {
	Truth      func(x []float64) float64
	NoiseSD    float64
	Smoothness int
	Length     float64
	Prior      problem.Prior
}

// Measure returns the problem with a row at each point.
func (c Curve) Measure(points kernel.Points) *problem.Problem {
	n, rng := points.Len, rand.New(rand.NewPCG(1, 2))
	p := &problem.Problem{Quantities: c.Prior.Quantities(functional.At(points))}
	var axes []kernel.Axis
	for column := range points.Dim {
		axes = append(axes, kernel.Axis{Column: column})
		p.Axes = append(p.Axes, problem.MetricAxis{Axis: axes[column], Parameters: []int{1 + column}})
	}
	lengths := slices.Repeat([]float64{c.Length}, points.Dim)
	p.Kernel = kernel.Matern(c.Smoothness, axes).WithParameters(slices.Concat([]float64{1}, lengths))
	p.Noise = problem.Noise{
		Levels: []float64{problem.Given: 1, problem.RowLevel: c.NoiseSD * c.NoiseSD, problem.GroupLevel: 0},
		Factor: slices.Repeat([]float64{1}, n),
		Class:  slices.Repeat([]int32{problem.RowLevel}, n),
	}
	for i := range n {
		p.Values = append(p.Values, c.Truth(functional.Point(points, i))+c.NoiseSD*rng.NormFloat64())
		p.Source = append(p.Source, problem.Source{Index: int32(i), Kind: problem.Row})
	}
	for i, offset := range p.Offset {
		p.Values[i] -= offset
	}
	return p
}
