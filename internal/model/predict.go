package model

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/internal/warp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/result"
)

// Distribution returns that which a request asks about.
func (m *Model) Distribution(r Request) likelihood.Predictive {
	if r.WithoutNoise {
		return m.Predictive.Function()
	}
	return m.Predictive.Measurement()
}

// HasMedian reports whether a prediction's median differs from its mean: under a warp, or by rows piled on a bound.
func (m *Model) HasMedian() bool {
	return m.Scale().Warp != warp.None || m.Spec.Bounds != nil && m.Spec.Bounds.Censor
}

// Describe turns latents into a prediction in the target's units.
func (m *Model) Describe(latents []likelihood.Latent, r Request) *result.Prediction {
	d := m.Distribution(r)
	p := &result.Prediction{Mean: make([]float64, len(latents)), SD: make([]float64, len(latents))}
	for i, l := range latents {
		p.Mean[i], p.SD[i] = d.Moments(l)
		p.Mean[i] = m.Clamp(p.Mean[i])
	}
	if r.MeanOnly {
		return &result.Prediction{Mean: p.Mean}
	}
	quantiles := func(chance float64) []float64 {
		values, quantile := make([]float64, len(latents)), d.Quantile(chance)
		for i, l := range latents {
			values[i] = m.Clamp(quantile(l))
		}
		return values
	}
	if p.Lower, p.Upper = quantiles((1-r.Level)/2), quantiles((1+r.Level)/2); m.HasMedian() {
		p.Median = quantiles(0.5)
	}
	return p
}

// Locate returns the rows of a table that can be predicted, and the latents there.
func (m *Model) Locate(ctx context.Context, t *frame.Table, r Request) (*dataset.Located, []likelihood.Latent, error) {
	located, err := m.Encoder.Locate(t)
	if err != nil {
		return nil, nil, err
	}
	sds, err := located.Column(dataset.SD)
	if err != nil {
		return nil, nil, err
	}
	latents, err := m.Latents(ctx, located.Cells, sds, r, located.ErrorAt)
	return located, latents, err
}

// Predict returns the prediction at each row of a table.
func (m *Model) Predict(ctx context.Context, t *frame.Table, r Request) (*result.Prediction, error) {
	located, latents, err := m.Locate(ctx, t, r)
	if err != nil {
		return nil, err
	}
	return checked(located, m.Describe(latents, r))
}

// checked gives a prediction the warnings of its rows, and refuses one that is not finite.
func checked(located *dataset.Located, p *result.Prediction) (*result.Prediction, error) {
	p.Warnings = located.Warnings
	for _, column := range [][]float64{p.Mean, p.SD, p.Lower, p.Upper, p.Median} {
		if i := stats.FirstNotFinite(column); i >= 0 {
			return nil, located.ErrorAt(i, "the prediction or its interval overflows there")
		}
	}
	return p, nil
}

// Mean returns the mean at one point.
func (m *Model) Mean(point []float64) (float64, error) {
	inputs := m.Schema.Inputs
	if len(point) != len(inputs) {
		return 0, fault.Argument("the point has %d coordinates, and the model has %d inputs", len(point), len(inputs))
	}
	for c, v := range point {
		if !(math.Abs(v) <= plan.LargestNumber) && !inputs[c].Unused {
			return 0, fault.Argument("%s is %g, and must be a finite number", inputs[c].Name, v)
		}
	}
	if m.Posterior.Network() != nil && m.Scale().Linear() && !m.boxed {
		if mean := m.networkAt(point); stats.Finite(mean) {
			if m.wraps {
				mean = likelihood.Turned(mean)
			}
			return m.Clamp(mean), nil
		}
	}
	x, r := kernel.Points{Data: slices.Clone(point), Len: 1, Dim: len(point), Stride: 1}, Request{MeanOnly: true}
	place := func(_ int, cause string) error { return fault.Argument("%s", cause) }
	latents, err := m.Latents(context.Background(), x, nil, r, place)
	if err != nil {
		return 0, err
	}
	mean := m.Describe(latents, r).Mean[0]
	if !stats.Finite(mean) {
		return 0, place(0, "the prediction overflows there")
	}
	return mean, nil
}

// ToTarget takes a value of the latent function to the target's units, within any bounds.
func (m *Model) ToTarget(z float64) float64 { return m.Clamp(m.Scale().At(z)) }

// FromTarget takes a value of the target to the fitted scale.
func (m *Model) FromTarget(y float64) float64 { return warp.Forward(m.Scale().Warp, y) }
