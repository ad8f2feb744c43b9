package server

import (
	"context"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/view"
)

const mostPaths = 4

// trace is how two targets move together as one input goes from its least to its greatest.
type trace struct {
	Input string `json:"input"`
	X     drawn  `json:"x"`
	Y     drawn  `json:"y"`
}

// tradeOff follows the inputs that matter most to the target that is drawn upward. It passes over one along which that
// swings too fast to draw, or either has no value.
func (q question) tradeOff(ctx context.Context, up, across *view.View) []trace {
	traces := []trace{}
	for _, in := range up.Inputs {
		if !in.Ranges() {
			continue
		}
		curve, err := up.Curve(ctx, q.sweep(up, in, nil))
		if err != nil || curve.Averaged {
			continue
		}
		x, err := q.meansAlong(ctx, across, in.Name, curve.At)
		if err != nil {
			continue
		}
		if traces = append(traces, trace{in.Name, x, curve.Mean}); len(traces) == mostPaths {
			break
		}
	}
	return traces
}

// meansAlong predicts a target along an input, which it need not depend on.
func (q question) meansAlong(ctx context.Context, v *view.View, name string, at []float64) ([]float64, error) {
	varied := view.Varied{}
	if in := v.Input(name); in != nil {
		varied[in] = at
	}
	p, err := v.Predict(ctx, q.setting(v), varied, kernfit.MeanOnly())
	if err != nil {
		return nil, err
	}
	for len(p.Mean) < len(at) {
		p.Mean = append(p.Mean, p.Mean[0])
	}
	return p.Mean, nil
}
