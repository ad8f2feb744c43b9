package train

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/internal/warp"
)

// fitWithoutStrays fits the rows. Under the default kernel and noise, a target that
// is absurd beside all the others, such as a 9999 for "missing", would pass for
// noise everywhere and spoil the whole fit. So a suspect is left out, and stays
// out if the fit without it shows it to be stray.
func (j *job) fitWithoutStrays(ctx context.Context) (*model.Model, error) {
	s, n := j.given, j.Rows.Len()
	plainNoise := s.Gamma == nil && s.Noise.Learned() && s.Noise.Distribution == ""
	if s.Kernel != nil || !plainNoise || s.Calibration != nil || j.Streamed > 0 || n < 12 {
		return j.fit(ctx, j.Rows)
	}
	values := slices.Clone(j.Rows.Targets())
	if s.Transform == "log" {
		warp.Log.Forward(values, values)
	}
	low, high := stats.Fences(stats.Sorted(values[:min(n, 10_000)]), 0)
	bulk := high - low
	extreme := slices.DeleteFunc(problem.Span(0, n), func(i int) bool {
		return values[i] >= low-4*bulk && values[i] <= high+4*bulk
	})
	if len(extreme) > 0 && len(extreme) <= 3+n/2000 {
		if m, err := j.confirmStrays(ctx, extreme, low, high); m != nil || err != nil {
			return m, err
		}
	}
	m, err := j.fit(ctx, j.Rows)
	if err != nil {
		return nil, err
	}
	held, err := m.HeldOut(ctx)
	if err != nil || len(held.Rows) == 0 {
		return m, err
	}
	squares := floats.MulTo(make([]float64, len(held.Rows)), held.Residuals, held.Residuals)
	worst := floats.MaxIdx(squares)
	suspect := held.Rows[worst : worst+1]
	if squares[worst] <= max(floats.Sum(squares)/4, bulk*bulk/16) || slices.Equal(suspect, extreme) {
		return m, nil
	}
	if cleaner, err := j.confirmStrays(ctx, suspect, low, high); cleaner != nil || err != nil {
		return cleaner, err
	}
	return m, nil
}

// confirmStrays returns the model without some rows if each is stray, and otherwise nil.
// A stray row is 10 sd from its prediction, and misses by several times more than
// any other row, so that a steep edge is not taken for one. Nor is it the tip of a
// peak that the others show rising beyond the bulk of the targets, from low to high.
func (j *job) confirmStrays(ctx context.Context, suspects []int, low, high float64) (*model.Model, error) {
	m, err := j.fit(ctx, j.Rows.Subset(problem.Without(j.Rows.Len(), suspects)))
	if err != nil {
		return nil, err
	}
	rows := j.Rows.Subset(suspects)
	latents, err := m.Latents(ctx, rows.Inputs, nil, model.Request{}, nil)
	if err != nil {
		return nil, err
	}
	others := floats.Norm(m.Diagnostics().Residuals, math.Inf(1))
	for i, l := range latents {
		target := m.FromTarget(rows.Targets()[i])
		residual, sd := math.Abs(target-l.Mean), math.Sqrt(l.Variance+l.Noise)
		tip := residual < 3*(high-low) && (l.Mean > high && target > l.Mean || l.Mean < low && target < l.Mean)
		if !(residual >= max(10*sd, (high-low)/4, 8*others)) || tip {
			return nil, nil
		}
	}
	parts := m.Parts
	parts.Record.Notes = append(parts.Record.Notes, fmt.Sprintf(
		"left out %s as stray: %s is far from all that the other rows predict; "+
			"correct it, or write noise: {distribution: gaussian} to keep it",
		j.Rows.Lines(j.Schema.LineUnit, suspects), m.Target()))
	return model.New(parts)
}
