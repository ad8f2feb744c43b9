package kernel_test

import (
	"math"
	"testing"

	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/kernel/kerneltest"
)

var unevenKnots = [][]float64{{0.1, 0.3, 0.4, 0.8}, {0, 1}, {-0.2, 0.25, 0.5, 0.6, 1.1}}

func TestBlendAndAdditiveKeepTheContract(t *testing.T) {
	mixed := []kernel.Axis{{Column: 0}, {Column: 1, Categorical: true}, {Column: 2}}
	for name, weights := range map[string][]float64{
		"all": {0.5, 0.4, 0.3, 0.2}, "smooth": {0.5, 0.4, 0, 0}, "no bell": {0, 0.4, 0.3, 0},
	} {
		t.Run("blend, "+name, func(t *testing.T) {
			values := append([]float64{0.7, 0.8, 0.9, 1.2}, weights...)
			kerneltest.Run(t, kernel.Blend(axesOf(3)).WithParameters(values), 3)
			kerneltest.Run(t, kernel.Blend(mixed).WithParameters(values), 3, 1)
		})
	}
	t.Run("additive", func(t *testing.T) {
		kerneltest.Run(t, varied(kernel.Additive(unevenKnots, axesOf(3))), 3)
		kerneltest.Run(t, varied(kernel.Additive(unevenKnots, mixed)), 3, 1)
	})
}

func TestBlendAndAdditiveMatchTheirFormulas(t *testing.T) {
	square := 0.3*0.3/(0.8*0.8) + 0.4*0.4/(0.9*0.9)
	r := math.Sqrt(5 * (square + 1e-7))
	want := 0.7 * (math.Exp(-square/2) + (1.1*(1+r+r*r/3)+1.2*(1+r)+1.3)*math.Exp(-r))
	got := between(varied(kernel.Blend(axesOf(2))), []float64{0.3, 0.9}, []float64{0.6, 0.5})
	if !(math.Abs(got-want) < 1e-13) {
		t.Errorf("blend: %v, want %v", got, want)
	}

	// The first point is at the knot where u is 1/3, and the second beyond the one where it is 1.
	want = 0.7 / (0.9 * 0.9)
	for k := 1.0; k <= 3; k++ {
		want += 0.7 * math.Cos(math.Pi*k/3) * math.Cos(math.Pi*k) / (k * k * 0.8 * 0.8)
	}
	additive := varied(kernel.Additive(unevenKnots, []kernel.Axis{{Column: 0}, {Column: 1, Categorical: true}}))
	if got := between(additive, []float64{0.3, 2}, []float64{5, 2}); !(math.Abs(got-want) < 1e-13) {
		t.Errorf("additive: %v, want %v", got, want)
	}
}
