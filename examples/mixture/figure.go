package main

import (
	"context"
	"image/color"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/examples/internal/chart"
)

// lengths returns weight^(1/order) for each input: the distance over which it changes the function.
func lengths(m *kernfit.Model) (l []float64) {
	k := m.Spec().Kernel
	for _, in := range m.Inputs() {
		l = append(l, math.Pow(k.Weights.By[in.Name].Value, 1/float64(k.Order)))
	}
	return l
}

func draw(ctx context.Context, path string, given, found *kernfit.Model, test *kernfit.Table) error {
	inputs := len(found.Inputs())
	errors := chart.New("Test runs, with the prior model", "measured ratio", "predicted ratio")
	reach := chart.New("Length of each input: weight^(1/15)", "input", "")
	for _, fit := range []struct {
		name  string
		color color.Color
		model *kernfit.Model
	}{{names[paper], chart.Orange, given}, {names[learned], chart.Blue, found}} {
		p, err := fit.model.Predict(ctx, test, kernfit.MeanOnly())
		if err != nil {
			return err
		}
		const shown = 250
		errors.Dots(fit.name, fit.color, test.Columns[inputs].Numbers[:shown], p.Mean[:shown])
		reach.Dots("", fit.color, floats.Span(make([]float64, inputs), 1, float64(inputs)), lengths(fit.model))
	}
	errors.Legend.Left = true
	chart.Log(&reach.Y, 0.1, 1, 10, 100)
	chart.Ticks(&reach.X, 1, 5, 10, 15, 20)
	return chart.Save(path, []chart.Panel{errors, reach})
}
