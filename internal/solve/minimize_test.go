package solve

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestSearchesOnALineFindTheMinimum(t *testing.T) {
	f := func(x float64) float64 { return math.Exp(x) - 3*x }
	want := []float64{math.Log(3)}
	near(t, "the scan", []float64{must(Scan(t.Context(), f, -5, 5, 0.25))}, want, 0.02)
	for _, start := range []float64{-4, 1, 4.5} {
		near(t, "the search", []float64{Minimize(f, start, -5, 5, 1, 1e-6)}, want, 1e-5)
	}
	if x := Minimize(math.Exp, 0, -5, 5, 1, 1e-6); x > -5 || x < -6 {
		t.Errorf("with no minimum it stops at %v, and not within a step of the bound", x)
	}
}

// The program is convex, so x is its minimum if x and A x - b are nonnegative and complementary.
func TestNonnegativeMeetsTheOptimalityConditions(t *testing.T) {
	for seed := range uint64(20) {
		rng, n := rand.New(rand.NewPCG(seed, 8)), 1+3*int(seed)
		c := newCurve(n, 0, matern)
		a, b := c.cross(c.x, c.x), make([]float64, n)
		for i, x := range c.x {
			b[i] = math.Sin(9*x+float64(seed)) + 0.1*rng.NormFloat64()
		}
		x, _, err := Nonnegative(t.Context(), a, b, 1e-8)
		must(0, err)
		for i, product := range a.Apply(x) {
			if slack := product - b[i]; !(math.Abs(min(x[i], slack)) < 1e-7) {
				t.Errorf("seed %d: x is %v where the slack is %v", seed, x[i], slack)
			}
		}
	}
}
