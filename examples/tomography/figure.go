package main

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/examples/internal/chart"
)

func (f *findings) draw(path string) error {
	rays := unitSquare(fmt.Sprintf("%d rays", len(f.rays)))
	for _, r := range f.rays {
		x0, y0 := r.at(0)
		x1, y1 := r.at(1)
		rays.Line("", chart.Gray, []float64{x0, x1}, []float64{y0, y1})
	}
	peak := floats.Max(f.truth)
	return chart.Save(path,
		[]chart.Panel{shaded("True field", f.truth, peak), shaded("Recovered", f.recovered.Mean, peak)},
		[]chart.Panel{rays, shaded("Sd of the recovered field", f.recovered.SD, floats.Max(f.recovered.SD))})
}

func shaded(title string, values []float64, high float64) chart.Panel {
	p := unitSquare(fmt.Sprintf("%s (white 0, darkest %.2g)", title, high))
	p.Map(values, 0, high)
	return p
}

func unitSquare(title string) chart.Panel {
	p := chart.New(title, "", "")
	chart.Ticks(&p.X, 0, 0.5, 1)
	chart.Ticks(&p.Y, 0, 0.5, 1)
	return p
}
