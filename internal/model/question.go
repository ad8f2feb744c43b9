package model

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/result"
)

// Question holds what a call asks beyond the mean and its error bars.
type Question struct {
	// Above and Below, if not nil, ask for the chances of a value beyond them.
	Above, Below *float64
	// Cell, if not nil, asks about the function's mean over a box around each point, with these sides.
	Cell map[string]float64
}

// Threshold is a value of the target, and the side of it whose chance is wanted.
type Threshold struct {
	Value float64
	// Sign is 1 for above, and -1 for below.
	Sign float64
}

// Thresholds returns that for above and that for below. Each is nil if it was not asked for.
func (q Question) Thresholds() (thresholds [2]*Threshold, err error) {
	for side, value := range []*float64{q.Above, q.Below} {
		if value == nil {
			continue
		}
		if !stats.Finite(*value) {
			return thresholds, fault.Argument("a chance needs a finite threshold, and not %g", *value)
		}
		thresholds[side] = &Threshold{*value, float64(1 - 2*side)}
	}
	return thresholds, nil
}

// Chances returns, for each latent, that of a value strictly beyond a threshold. It is nil for no threshold.
func (m *Model) Chances(latents []likelihood.Latent, r Request, t *Threshold) []float64 {
	if t == nil {
		return nil
	}
	chances, d := make([]float64, len(latents)), m.Distribution(r)
	farthest, nearest := m.Clamp(t.Sign*math.Inf(1)), m.Clamp(-t.Sign*math.Inf(1))
	for i, l := range latents {
		switch below, atMost := d.CDF(l, t.Value); {
		case t.Sign*farthest <= t.Sign*t.Value:
			chances[i] = 0
		case t.Sign*nearest > t.Sign*t.Value:
			chances[i] = 1
		case t.Sign > 0:
			chances[i] = max(1-atMost, 0)
		default:
			chances[i] = below
		}
	}
	return chances
}

// Answer is Predict, with whatever else a question asks.
func (m *Model) Answer(ctx context.Context, t *frame.Table, r Request, q Question) (*result.Prediction, error) {
	thresholds, err := q.Thresholds()
	if err != nil {
		return nil, err
	}
	var (
		located *dataset.Located
		latents []likelihood.Latent
		p       *result.Prediction
	)
	needed := r
	needed.MeanOnly = r.MeanOnly && q.Above == nil && q.Below == nil
	if q.Cell == nil {
		if located, latents, err = m.Locate(ctx, t, needed); err != nil {
			return nil, err
		}
		p = m.Describe(latents, r)
	} else {
		if located, err = m.Encoder.Locate(t); err != nil {
			return nil, err
		}
		means, err := m.cellMeans(ctx, located, q.Cell, needed)
		if err != nil {
			return nil, err
		}
		r.WithoutNoise = true
		p, latents = m.DescribeMeans(means, r)
	}
	p.Above = m.Chances(latents, r, thresholds[0])
	p.Below = m.Chances(latents, r, thresholds[1])
	return checked(located, p)
}
