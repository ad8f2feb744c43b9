package main

import (
	"image/color"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/examples/internal/chart"
)

func (f *findings) draw(path string) error {
	return chart.Save(path,
		[]chart.Panel{
			f.curves("Pseudoinverse: gamma 0", f.exact, chart.Orange),
			f.curves("Regularized: gamma by leave-one-out", f.regularized, chart.Blue),
		},
		[]chart.Panel{f.eigenvalues(), f.path()})
}

func (f *findings) curves(title string, fitted fits, c color.Color) chart.Panel {
	p := chart.New(title, "x", "f(x)")
	for _, y := range fitted.curves[1:] {
		p.Line("", c, f.grid, y)
	}
	p.Line("fits", c, f.grid, fitted.curves[0])
	p.Dots("one set of data", chart.Black, f.x, f.y)
	p.Y.Min, p.Y.Max = -3, 3
	return p
}

func (f *findings) eigenvalues() chart.Panel {
	p := chart.New("Spectrum: the eigenvalues of K", "index", "")
	rank := f.spectrum.Rank
	p.Dots("", chart.Black, floats.Span(make([]float64, rank), 1, float64(rank)), f.spectrum.Eigenvalues[:rank])
	p.Line("gamma m", chart.Blue, []float64{1, rows}, []float64{f.gamma * rows, f.gamma * rows})
	chart.Log(&p.Y, 1e-12, 1e-9, 1e-6, 1e-3, 1)
	chart.Ticks(&p.X, 1, 5, 10, 15, 20)
	return p
}

func (f *findings) path() chart.Panel {
	var gammas, heldOut, fitted []float64
	for _, point := range f.spectrum.Path {
		gammas = append(gammas, point.Gamma)
		heldOut = append(heldOut, point.LooRMSE)
		fitted = append(fitted, math.Sqrt(point.EmpiricalError))
	}
	p := chart.New("Path: RMSE by gamma", "gamma", "")
	p.Line("left-out rows", chart.Black, gammas, heldOut)
	p.Line("fitted rows", chart.Gray, gammas, fitted)
	p.Line("chosen gamma", chart.Blue, []float64{f.gamma, f.gamma}, []float64{p.Y.Min, p.Y.Max})
	chart.Log(&p.Y, 0.01, 0.1, 1, 10, 100)
	chart.Log(&p.X, 1e-12, 1e-9, 1e-6, 1e-3, 1)
	return p
}
