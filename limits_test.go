package kernfit_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit"
)

// In each case y1 = x1 is to be as large as a limit on y2 allows, and the truth gives y2 a chance of 0.9 at 0.5.
func TestLimitsHoldForEveryKindOfResult(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	passes := func(x float64) float64 {
		return distuv.Bernoulli{P: distuv.UnitNormal.CDF(1.2816 - 8*(x-0.5)), Src: rng}.Rand()
	}
	for name, c := range map[string]struct {
		result   func(x float64) float64
		relation kernfit.Relation
		value    float64
		earliest float64
	}{
		"pass or fail":       {passes, kernfit.AtLeast, 1, 0.42},
		"the chance to pass": {passes, kernfit.AtLeast, 0.9, 0.36},
		"counts": {func(x float64) float64 {
			return distuv.Poisson{Lambda: 0.105 * math.Exp(9*(x-0.5)), Src: rng}.Rand()
		}, kernfit.AtMost, 0, 0.38},
		"noise that grows": {func(x float64) float64 {
			return x + 0.02*math.Exp(6*(x-0.5))*rng.NormFloat64() - 2
		}, kernfit.AtMost, 0.5 + 0.02*1.2816 - 2, 0.46},
	} {
		*rng = *rand.New(rand.NewPCG(1, 1)) // whatever the order of the map
		runs := make([][]float64, 250)
		for i := range runs {
			runs[i] = []float64{float64(i) / 249}
		}
		model := laboratory(func(x []float64) []float64 { return []float64{x[0], c.result(x[0])} }).fit(t, runs)
		s, x := suggestPoints(t, model, kernfit.Goal{
			Aims:   []kernfit.Objective{{Target: "y1", Aim: kernfit.Maximize}},
			Limits: []kernfit.Limit{{Target: "y2", Relation: c.relation, Value: c.value}},
		})
		if s.Missed || math.Abs(s.Chance[0]-0.9) > 0.012 || x[0][0] < c.earliest || x[0][0] > 0.57 {
			t.Errorf("%s: got %v with a chance of %g, and notes %q", name, x[0], s.Chance[0], s.Notes)
		}
	}
}
