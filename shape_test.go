package kernfit_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit"
)

// worstFall is the most that values fall below an earlier one of the same run.
func worstFall(values []float64, run int) (worst float64) {
	for chunk := range slices.Chunk(values, run) {
		top := chunk[0]
		for _, v := range chunk {
			top, worst = max(top, v), max(worst, top-v)
		}
	}
	return worst
}

func TestShapeHoldsAndBeatsTheFreeFit(t *testing.T) {
	long(t)
	rise := func(x []float64) float64 { return 1 / (1 + math.Exp(14*(0.5-x[0]))) }
	free, shaped := 0.0, 0.0
	for seed := range uint64(8) {
		x, y := measure(seeded(seed), 25, 1, 0.15, rise)
		m := reloaded(fit(x, y, "shape: {increasing: [x1], min: 0, max: 1}"))
		grid := must(m.Grid(kernfit.Region{}, 2000))
		p, want := must(m.Predict(background, grid)), make([]float64, 2000)
		for i, v := range grid.Columns[0].Numbers {
			want[i] = rise([]float64{v})
		}
		fall := worstFall(p.Mean, 2000)
		if fall > 1e-4*stat.StdDev(y, nil) || slices.Min(p.Lower) < 0 || slices.Max(p.Upper) > 1 {
			t.Errorf("seed %d: the fit falls by %g, or leaves its bounds", seed, fall)
		}
		shaped, free = shaped+rmse(p.Mean, want), free+rmse(must(fit(x, y, "").Predict(background, grid)).Mean, want)
	}
	if shaped >= 0.95*free {
		t.Errorf("the error is %g with the shape and %g without", shaped/8, free/8)
	}
}

func TestShapeHoldsOverSeveralInputs(t *testing.T) {
	x, y := measure(seeded(1), 60, 3, 0.1, func(x []float64) float64 {
		return math.Sin(3*x[0])*x[1] + math.Max(x[2]-0.6, 0)
	})
	m := fit(x, y, "kernel: {matern: {nu: 2.5, length: 0.7, variance: 1}}\nnoise: {sd: 0.1}\nmean: -x3/4\n"+
		"shape: {increasing: [x3]}")
	fall := worstFall(must(m.Predict(background, must(m.Grid(kernfit.Region{}, 40)), kernfit.MeanOnly())).Mean, 40)
	if fall > 1e-4*stat.StdDev(y, nil) {
		t.Errorf("the fit falls by %g", fall)
	}
}

func TestAShapeThatIsObeyedChangesNothing(t *testing.T) {
	x, y := measure(seeded(2), 40, 2, 0.01, func(x []float64) float64 { return x[0] - math.Exp(x[1]) })
	for _, yaml := range []string{fixed + "trend: linear\n", "kernel: matern\n"} {
		near(t, "the fit", predict(fit(x, y, yaml+"shape: {increasing: [x1], decreasing: [x2], max: 5}"), x).Mean,
			predict(fit(x, y, yaml), x).Mean, 0)
	}
}
