package likelihood_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/kernfit/kernfit/internal/likelihood"
)

func TestAStretchedVariableIsStandard(t *testing.T) {
	for _, k := range []float64{-0.8, -0.3, 0.5, 3, 20} {
		s := likelihood.Stretched(k)
		for power, want := range []float64{1, 0, 1} {
			moment := quad.Fixed(func(z float64) float64 {
				return math.Pow(z, float64(power)) * math.Exp(s.LogDensity(z))
			}, -30, 30, 4000, nil, 0)
			if math.Abs(moment-want) > 2e-3 {
				t.Errorf("k = %g: moment %d is %g, want %g", k, power, moment, want)
			}
		}
		for u := -40.0; u < 40; u += 0.37 {
			if back := s.ToNormal(s.FromNormal(u)); math.Abs(back-u) > 1e-11 {
				t.Errorf("k = %g: %g comes back as %g", k, u, back)
			}
		}
		if got := likelihood.TailFor(0.7, 2, s.FromNormal(2)/s.FromNormal(0.7), -1, 30); math.Abs(got-k) > 1e-9 {
			t.Errorf("the ratio of k = %g gives %g", k, got)
		}
	}
}
