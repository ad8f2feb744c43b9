package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/view"
)

const (
	mostPathRows = 1100
	mostFilters  = 4
)

// regularization draws the spectrum, and the errors over gamma.
func (s *study) regularization(ctx context.Context) ([]*chart, error) {
	if s.Summary.Rows < 3 || !s.varies() {
		return nil, nil
	}
	spectrum, err := s.Model.Path(ctx, nil, s.with(kernfit.MostRows(mostPathRows))...)
	if err != nil || spectrum.Rank == 0 {
		return nil, err
	}
	shift := s.Summary.Gamma * float64(s.Summary.Rows)
	chosen := shift / float64(cmp.Or(spectrum.Sampled, s.Summary.Rows))
	charts := []*chart{spectrumChart(spectrum, shift), s.pathChart(spectrum.Path, chosen)}
	if spectrum.Sampled > 0 {
		charts[0].Caption += fmt.Sprintf(" From a sample of %s.", count(spectrum.Sampled, "row"))
		charts[1].Caption += " From the same sample, with gamma scaled so that γm is kept."
	}
	return charts, nil
}

// logAxisWith spans two positive values, and a third unless that is 0.
func logAxisWith(title string, low, high, also float64) axis {
	return logAxis(title, min(low, cmp.Or(also, low)), max(high, also))
}

func spectrumChart(spectrum *kernfit.Spectrum, shift float64) *chart {
	values := spectrum.Eigenvalues[:spectrum.Rank]
	c := &chart{
		Title:   "Spectrum",
		Caption: fmt.Sprintf("The kernel matrix has rank %d of %d.", spectrum.Rank, len(spectrum.Eigenvalues)),
		X:       logAxis("order, largest first", 1, float64(len(values))),
		Y:       logAxisWith("eigenvalue", values[len(values)-1], values[0], shift),
	}
	order := each(indices(len(values)), func(i int) float64 { return float64(i + 1) })
	c.line("", "eigenvalues", order, values)
	c.dots("solid", "", first(order, 5), first(values, 5))
	if shift > 0 {
		c.across("γm", shift)
		c.Caption += " The fit follows the directions above γm, and damps those below."
	}
	if spectrum.RegularizedCondition != nil {
		c.Caption += fmt.Sprintf(" With γm, the condition number is %s.", figure(*spectrum.RegularizedCondition))
	}
	return c
}

func (s *study) pathChart(path []kernfit.PathPoint, chosen float64) *chart {
	gammas := each(path, func(at kernfit.PathPoint) float64 { return at.Gamma })
	heldOut := each(path, func(at kernfit.PathPoint) float64 { return at.LooRMSE })
	c := &chart{
		Title:   "Regularization path",
		Caption: "Too little gamma fits the noise, and too much flattens the signal.",
		X:       logAxisWith("gamma", gammas[0], gammas[len(gammas)-1], chosen),
	}
	// With too little gamma the error has no bound, so the errors at a large gamma set the scale.
	least, top := slices.Min(heldOut), 1.1*min(slices.Max(heldOut), 2*heldOut[len(heldOut)-1])
	title := "rms error of " + s.fittedTitle()
	if c.Y = linearAxis(title, 0, top); least > 0 && top > 10*least {
		c.Y = logAxis(title, least/2, top)
	}
	c.line("", "held out", gammas, heldOut)
	fitted := each(path, func(at kernfit.PathPoint) float64 { return math.Sqrt(at.EmpiricalError) })
	c.line("series1", "on the rows", gammas, fitted)
	if chosen > 0 {
		c.line("guide", "chosen, "+figure(chosen), []float64{chosen, chosen}, []float64{c.Y.low, c.Y.high})
	} else {
		c.Caption += " This model has none: it takes the rows as exact."
	}
	return c
}

// filter draws the kernel's spectral density along the inputs that matter most, if it has one.
func (s *study) filter() []*chart {
	if !s.hasPatterns() {
		return nil
	}
	c := &chart{
		Title:   "Frequency filter",
		Caption: "The kernel's spectral density. The lower it is, the more the fit resists wiggles that fast.",
		X:       logAxis("cycles across the input's range", 0.01, 1000),
		Y:       axis{Title: "relative power", low: 1e-8, high: 2, scale: view.Scale{Log: true}},
	}
	c.Y.markPowers(-8, 0)
	cycles := floats.LogSpan(make([]float64, 150), c.X.low, c.X.high)
	for _, in := range first(s.ranging(), mostFilters) {
		frequency := make([]float64, len(s.Model.Inputs()))
		var densities []float64
		for _, n := range cycles {
			frequency[in.Index] = 2 * math.Pi * n / (in.Max - in.Min)
			density, err := s.Model.SpectralDensity(frequency)
			if err != nil {
				return nil
			}
			densities = append(densities, density)
		}
		// The density is flat along an input that the kernel does not take.
		if low, high := extent(densities); positive(high) && low < high {
			floats.Scale(1/high, densities)
			c.line(fmt.Sprint("series", len(c.Layers)), inputName(in), cycles, densities)
		}
	}
	if c.Layers == nil {
		return nil
	}
	return []*chart{c}
}
