package seams

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s: %.6g, want %.6g", what, got, want)
	}
}

const prior = "kernel: {gaussian: {length: 0.3, variance: 1}}\n"

// table has evenly spaced values of x in [0, 1], and the targets.
func table(y []float64) *kernfit.Table {
	x := floats.Span(make([]float64, len(y)), 0, 1)
	return &kernfit.Table{Columns: []kernfit.Column{{Name: "x", Numbers: x}, {Name: "y", Numbers: y}}}
}

// fit returns a model that has been through its file.
func fit(y []float64, yaml string) (*kernfit.Model, error) {
	m, err := kernfit.Fit(context.Background(), table(y), must(kernfit.ReadSpec(strings.NewReader(yaml))))
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	must(0, m.Save(&file))
	return kernfit.Load(&file)
}
