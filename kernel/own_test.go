package kernel_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/kernel/kerneltest"
)

// multiquadric is the inverse multiquadric kernel, 1/sqrt(1 + r^2).
type multiquadric struct{}

func (multiquadric) Smoothness() int { return 2 }

func (multiquadric) Derivatives(dst kernel.Matrix, s []float64) {
	factor := 1.0
	for k := range dst.Rows {
		power := -0.5 - float64(k)
		for j, v := range s {
			dst.Row(k)[j] = factor * math.Pow(1+v, power)
		}
		factor *= power
	}
}

func newMultiquadric(axes []kernel.Axis) kernel.Kernel { return kernel.Radial(multiquadric{}, axes) }

var errRegistering = kernfit.RegisterKernel("multiquadric", newMultiquadric)

// This file uses only what another module can. CI also runs it from one.
func TestAnOwnKernelIsLearnedDifferentiatedAndSaved(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(errRegistering)
	kerneltest.Run(t, newMultiquadric([]kernel.Axis{{Column: 0}, {Column: 1}}), 2)

	columns := []kernfit.Column{{Name: "x"}, {Name: "slope"}, {Name: "y"}}
	for x := range 7 {
		for c, v := range []float64{float64(x), math.Cos(float64(x)), math.Sin(float64(x))} {
			columns[c].Numbers = append(columns[c].Numbers, v)
		}
	}
	spec := kernfit.Spec{
		Kernel:    &kernfit.Kernel{Family: "multiquadric"},
		Gradients: map[string]kernfit.Gradient{"x": {Column: "slope"}},
	}
	fitted, err := kernfit.Fit(t.Context(), &kernfit.Table{Columns: columns}, spec)
	check(err)
	var file bytes.Buffer
	check(fitted.Save(&file))
	model, err := kernfit.Load(&file)
	check(err)
	point := &kernfit.Table{Columns: []kernfit.Column{{Name: "x", Numbers: []float64{2.5}}}}
	slope, err := model.Slope(t.Context(), point, "x")
	check(err)
	if length := model.Spec().Kernel.Length.By["x"].Value; length < 3 || math.Abs(slope.Mean[0]-math.Cos(2.5)) > 1e-4 {
		t.Errorf("the length is %g, and the slope %g", length, slope.Mean[0])
	}
}
