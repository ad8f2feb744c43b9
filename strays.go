package kernfit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/problem"
)

// withoutStrays fits the rows. Under the default kernel and noise, a target that
// is absurd beside all the others, such as a 9999 for "missing", would pass for
// noise everywhere and spoil the whole fit. So a suspect is left out, and stays
// out if the fit without it shows it to be stray.
func (f *fitting) withoutStrays(ctx context.Context, r rows) (*Model, error) {
	spec := &f.given
	if spec.Kernel != nil || spec.Gamma != nil || !spec.noiseIsLearned() || spec.Noise.Distribution != "" || spec.Calibration != nil || f.stream != nil || r.Len < 12 {
		return f.fit(ctx, r)
	}
	values := slices.Clone(r.other(0))
	for i := 0; spec.logged() && i < len(values); i++ {
		values[i] = math.Log(values[i])
	}
	sorted := slices.Sorted(slices.Values(values[:min(r.Len, 10_000)]))
	low, high := fences(sorted, 0)
	bulk := high - low
	extreme := slices.DeleteFunc(problem.Span(0, r.Len), func(i int) bool { return values[i] >= low-4*bulk && values[i] <= high+4*bulk })
	if len(extreme) > 0 && len(extreme) <= 3+r.Len/2000 {
		if m, err := f.confirm(ctx, r, extreme, low, high); m != nil || err != nil {
			return m, err
		}
	}
	m, err := f.fit(ctx, r)
	if err != nil {
		return nil, err
	}
	g := m.diagnostics.Peek()
	squares := floats.MulTo(make([]float64, len(g.Residuals)), g.Residuals, g.Residuals)
	if len(squares) == 0 {
		return m, nil
	}
	worst := floats.MaxIdx(squares)
	if suspect := []int{int(m.posterior.Data().Source[g.Index[worst]])}; squares[worst] > floats.Sum(squares)/4 && squares[worst] > bulk*bulk/16 && !slices.Equal(suspect, extreme) {
		if cleaner, err := f.confirm(ctx, r, suspect, low, high); cleaner != nil || err != nil {
			return cleaner, err
		}
	}
	return m, nil
}

// confirm returns the model without some rows if each is stray, and otherwise nil.
// A stray row is 10 sd from its prediction, and misses by several times more than
// any other row, so that a steep edge is not taken for one. Nor is it the tip of a
// peak that the others show rising beyond the bulk of the targets, from low to high.
func (f *fitting) confirm(ctx context.Context, r rows, suspects []int, low, high float64) (*Model, error) {
	m, err := f.fit(ctx, r.subset(problem.Without(r.Len, suspects)))
	if err != nil {
		return nil, err
	}
	held, err := m.setup.observe(r.subset(suspects))
	if err != nil {
		return nil, err
	}
	means, variances, err := m.posterior.Predict(ctx, held.Quantities, true)
	if err != nil {
		return nil, err
	}
	others := floats.Norm(m.diagnostics.Peek().Residuals, math.Inf(1))
	for i := range suspects {
		missed, sd := math.Abs(held.Values[i]-means[i]), math.Sqrt(m.varianceFactor()*(variances[i]+m.newNoise()))
		target := withOffsets(held)[i]
		predicted := target - held.Values[i] + means[i]
		tip := missed < 3*(high-low) && (predicted > high && target > predicted || predicted < low && target < predicted)
		if missed < 10*sd || missed < (high-low)/4 || missed < 8*others || tip {
			return nil, nil
		}
	}
	m.note("left out %s as stray: %s is far from all that the other rows predict; correct it, or write noise: {distribution: gaussian} to keep it",
		r.lines(f.schema.Unit, suspects), f.schema.target())
	return m, nil
}
