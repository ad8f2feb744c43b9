package posterior

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem/problemtest"
)

func TestAutoChoosesOnHeldOutRowsWhenTheyAreMany(t *testing.T) {
	if testing.Short() {
		t.Skip("long")
	}
	ripples := func(x []float64) float64 { return math.Sin(90*x[0]) * math.Cos(80*x[1]) }
	for _, c := range []struct {
		curve       problemtest.Curve
		want, rival string
	}{
		{problemtest.Curve{Truth: ripples, NoiseSD: 0.01, Smoothness: 1, Length: 0.05}, plan.Neighbors, plan.Sparse},
		{problemtest.Curve{Truth: wave.Truth, NoiseSD: 1, Smoothness: 2, Length: 1}, plan.Sparse, plan.Neighbors},
	} {
		c.curve.Prior = wave.Prior
		p := c.curve.Measure(problemtest.Uniform(1, plan.MostInverted+1, 2))
		points := problemtest.Uniform(2, 400, 2)
		trueError := func(post Posterior) float64 {
			means, _, err := post.Predict(t.Context(), wave.Prior.Quantities(functional.At(points)), false)
			for i := range must(means, err) {
				means[i] -= c.curve.Truth(functional.Point(points, i))
			}
			return floats.Norm(means, 2) / math.Sqrt(float64(len(means)))
		}
		auto, rival := options(plan.Auto), options(c.rival)
		auto.Diagnose, rival.Centers = true, 500
		chosen := solved(p, auto)
		got, other := trueError(chosen), trueError(solved(p, rival))
		if chosen.Solver() != c.want || !(got < other/1.5) {
			t.Errorf("want %s; it chose %s with an error of %.3g, and %s has %.3g",
				c.want, chosen.Solver(), got, c.rival, other)
		}
	}
}
