package solve

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
)

func iterate(c curve, rank int, it Iterative, start []float64) (Solution, error) {
	it.System, it.Tolerance = c.system(), 1e-11
	partial := NewPartial(it.System, 1)
	must(0, partial.Grow(context.Background(), rank/2))
	must(0, partial.Grow(context.Background(), rank))
	return it.Solve(context.Background(), partial, start)
}

func TestConjugateGradientsReachTheDirectSolution(t *testing.T) {
	for _, terms := range []int{0, 2} {
		c := newCurve(200, terms, matern)
		want := c.reference()
		for _, start := range [][]float64{nil, c.values} {
			got := must(iterate(c, 6, Iterative{Store: start == nil, Iterations: 300}, start))
			near(t, "the weights", got.Weights, want.Weights, 1e-8)
			near(t, "the coefficients", got.Coefficients, want.Coefficients, 1e-8)
		}
	}
}

func TestSinglePrecisionIsStoredOnlyWhereTheNoiseHidesItsRounding(t *testing.T) {
	for _, test := range []struct {
		noise  float64
		halved bool
	}{{1e-2, true}, {3e-5, true}, {1e-6, false}} {
		c := newCurve(200, 2, matern)
		c.noise = slices.Repeat([]float64{test.noise}, 200)
		if halved := c.system().StoredBytes() < dense.TriangleBytes(200); halved != test.halved {
			t.Errorf("noise %g: single precision is %v", test.noise, halved)
		}
		for _, rank := range []int{40, 200} { // at full rank, one step takes the residual far below the rounding
			partial := NewPartial(c.system(), 1)
			must(0, partial.Grow(t.Context(), rank))
			it := Iterative{System: c.system(), Store: true, Iterations: 500}
			got, want := must(it.Solve(t.Context(), partial, nil)), c.reference()
			near(t, "the means", c.mean(got, c.x, probes), c.mean(want.Solution, c.x, probes), 1e-7)
		}
	}
}

func TestAPreconditionerOfHigherRankNeedsFewerIterations(t *testing.T) {
	c := newCurve(200, 2, matern)
	if _, err := iterate(c, 2, Iterative{Iterations: 6}, nil); !errors.Is(err, ErrSlow) {
		t.Errorf("at rank 2: %v, want ErrSlow", err)
	}
	if _, err := iterate(c, 150, Iterative{Iterations: 6}, nil); err != nil {
		t.Errorf("at rank 150: %v", err)
	}
}

// summed returns the sparse network of a curve, over some units.
func summed(c curve, units []float64, trend Trend) *Sparse {
	ctx := context.Background()
	factor := must(dense.Cholesky(ctx, len(units), c.cross(units, units).Fill))
	s := must((&Sparse{Units: factor, Map: trend.Map, Baseline: slices.Repeat([]float64{1}, c.terms)}).Empty(ctx))
	must(0, s.Add(ctx, c.batch(units)))
	return s
}

func (c curve) batch(units []float64) Batch {
	return Batch{Cross: c.cross(c.x, units).Fill, Terms: c.trend(c.x), Values: c.values, Variances: c.noise}
}

// A sparse network is the exact one for Nystrom's kernel, k(a, U) K(U, U)^-1 k(U, b).
func TestMergedSumsSolveNystromsKernel(t *testing.T) {
	c, units := newCurve(60, 2, matern), floats.Span(make([]float64, 7), 0, 1)
	trend := c.system().Trend
	s := summed(c.slice(0, 25), units, trend)
	s.Merge(summed(c.slice(25, 60), units, trend))
	got := must(s.Solve(t.Context()))

	nystrom := c
	nystrom.kernel = func(a, b float64) float64 {
		weights := solveWithGonum(c.cross(units, units), c.cross(units, []float64{b}).Data)
		return floats.Dot(c.cross(units, []float64{a}).Data, weights)
	}
	want := nystrom.reference()
	near(t, "the means", c.mean(got.Solution, units, probes), nystrom.mean(want.Solution, c.x, probes), 1e-9)
	nearFit(t, got.Fit, want.Fit, 1e-9)
}

func TestRefiningASampleReachesTheFullSums(t *testing.T) {
	c, units := newCurve(3000, 2, matern), floats.Span(make([]float64, 12), 0, 1)
	trend := NewTrend(c.trend(c.x))
	want, s := must(summed(c, units, trend).Solve(t.Context())), summed(c.slice(0, 300), units, trend)
	all := func(visit func(Batch) error) error {
		return errors.Join(visit(c.slice(0, 1000).batch(units)), visit(c.slice(1000, 3000).batch(units)))
	}
	must(0, s.Refine(t.Context(), all, 10, func(float64) {}))
	got := must(s.Solve(t.Context()))
	near(t, "the means", c.mean(got.Solution, units, probes[1:4]), c.mean(want.Solution, units, probes[1:4]), 1e-4)
	near(t, "the misfit", []float64{got.Quadratic}, []float64{want.Quadratic}, 1e-5)
}

func TestVecchiaWithEveryEarlierNeighborIsExact(t *testing.T) {
	const n = 40
	c := newCurve(n, 2, matern)
	s := c.system()
	innovations, baseline := s.sides()
	sides, logDet := innovations.Clone(), 0.0
	for i := range n {
		weights := c.cross(c.x[i:i+1], c.x[:i]).Data
		variance := 1 + c.noise[i] - must(Conditional(i, s.Fill, weights))
		logDet += math.Log(variance)
		for r := range sides.Rows {
			innovations.Row(r)[i] = (sides.At(r, i) - floats.Dot(weights, sides.Row(r)[:i])) / math.Sqrt(variance)
		}
	}
	got, want := NewVecchia(innovations, s.Trend, baseline, logDet, n), c.reference()
	near(t, "the coefficients", got.Coefficients, want.Coefficients, 1e-10)
	nearFit(t, got.Fit, want.Fit, 1e-10)
}
