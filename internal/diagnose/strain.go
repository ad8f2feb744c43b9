package diagnose

import (
	"context"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/internal/stats"
)

// cautionShape names the constraints that the data contradict: those that the free
// fit breaks most, where the shaped fit predicts held-out rows clearly worse than it.
func (v *verdict) cautionShape(ctx context.Context) error {
	shaped, ok := v.model.Posterior.(*posterior.Shaped)
	if !ok || v.model.Spec.Shape == nil {
		return nil
	}
	parts := v.model.Parts
	var err error
	if parts.Posterior, err = shaped.Free(ctx); err != nil {
		return err
	}
	parts.Checked = nil
	free, err := model.New(parts)
	if err != nil {
		return err
	}
	held, err := free.HeldOut(ctx)
	if err != nil || stats.RMS(v.singly.Residuals) <= 1.2*stats.RMS(held.Residuals) {
		return err
	}
	titles, breaches, err := breachesOf(ctx, free)
	if err != nil || len(titles) == 0 {
		return err
	}
	var named []string
	for k, breach := range breaches {
		if breach >= slices.Max(breaches)/3 {
			named = append(named, titles[k])
		}
	}
	v.add("the data contradict the rule that %s %s, which raises the error from %.3g to %.3g; "+
		"check the rule, or drop it",
		v.Target, prose.List(named, 4), stats.RMS(free.Errors(held)), *v.LooRMSE)
	return nil
}

// breachesOf measures, on the fitted scale, how far a model breaks each rule of its shape at its rows.
func breachesOf(ctx context.Context, m *model.Model) (titles []string, breaches []float64, err error) {
	shape, points := m.Spec.Shape, m.Fill(m.Rows.Sample(plan.Probes).Inputs)
	measure := func(title string, derivative []int, sign, bound, scale float64) error {
		points.Derivative = derivative
		values, _, err := m.Moments(ctx, functional.At(points), false, nil)
		for i, value := range values {
			if values[i] = 0; sign*(value-bound) < 0 {
				values[i] = scale * (value - bound)
			}
		}
		titles, breaches = append(titles, title), append(breaches, stats.RMS(values))
		return err
	}
	for k, name := range slices.Concat(shape.Increasing, shape.Decreasing) {
		verb, sign := "increases", 1.0
		if k >= len(shape.Increasing) {
			verb, sign = "decreases", -1
		}
		c, err := m.Schema.Input(name, "shape")
		if err != nil {
			return nil, nil, err
		}
		if err := measure(verb+" with "+name, []int{c}, sign, 0, m.Schema.Inputs[c].Scale); err != nil {
			return nil, nil, err
		}
	}
	if shape.Min != nil {
		err = measure(fmt.Sprintf("is at least %g", *shape.Min), nil, 1, m.FromTarget(*shape.Min), 1)
	}
	if shape.Max != nil && err == nil {
		err = measure(fmt.Sprintf("is at most %g", *shape.Max), nil, -1, m.FromTarget(*shape.Max), 1)
	}
	return titles, breaches, err
}
