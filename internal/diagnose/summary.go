// Package diagnose judges a model: on its own rows, on new ones, and as an inverse problem.
package diagnose

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/internal/warp"
	"github.com/kernfit/kernfit/result"
)

// Summary judges a model on its own rows.
func Summary(ctx context.Context, m *model.Model) (*result.Summary, error) {
	validated, err := m.Validate(ctx)
	if err != nil {
		return nil, err
	}
	singly, err := m.HeldOut(ctx)
	if err != nil {
		return nil, err
	}
	v := &verdict{Summary: describe(m), model: m, apart: validated, singly: singly}
	if len(singly.Rows) > 0 {
		v.measure()
	}
	if v.judge(); !v.Unreliable && m.Spec.Measures == nil {
		if v.Importance, err = importance(progress.Mute(ctx), m); err != nil {
			return nil, err
		}
	}
	if len(singly.Rows) > 0 {
		v.cover()
	}
	if err := v.caution(progress.Mute(ctx)); err != nil {
		return nil, err
	}
	if err := v.addRelatedError(ctx); err != nil {
		return nil, err
	}
	var loose []string
	v.Parameters, loose, err = coefficients(ctx, m)
	v.Cautions = append(v.Cautions, loose...)
	return v.Summary, err
}

// verdict is a summary in the making.
type verdict struct {
	*result.Summary
	model  *model.Model
	apart  *model.Validated
	singly model.HeldOut
	// errors are those of the rows held apart, in the target's units.
	errors []float64
}

// describe fills in all that needs no held-out row.
func describe(m *model.Model) *result.Summary {
	g, solver := m.Diagnostics(), m.Posterior.Solver()
	s := &result.Summary{
		Target: m.Target(), Rows: m.Record.Rows, Inputs: len(m.Schema.Used()), Solver: solver, Spec: m.Spec.Clone(),
		Exact:   solver != plan.Sparse && solver != plan.Neighbors,
		NoiseSD: noiseSD(m), Gamma: m.Gamma(),
		LogEvidence: g.LogEvidence(m.Record.Scale), EmpiricalError: g.Empirical,
		Unit: m.Schema.Target().Unit, Unused: m.Schema.Unused(), Estimates: []string{}, Cautions: []string{},
		Importance: []result.Importance{}, ByRegion: []result.RegionCoverage{},
		Notes: append([]string{}, m.Record.Notes...), Choices: append([]string{}, m.Record.Choices...),
	}
	if m.Posterior.Network() != nil {
		s.Norm = new(g.Norm)
	}
	if g.Estimated {
		s.Estimates = []string{"expected_rmse", "loo_rmse", "coverage", "log_evidence"}
	}
	if !s.Exact {
		s.Estimates = append(s.Estimates, "empirical_error")
	}
	if s.Rows > min(m.Rows.Len(), plan.MostLinearRows) {
		s.Estimates = append(s.Estimates, "linear_rmse")
	}
	return s
}

// noiseSD is relative under a logarithm and for counts. Under another warp it is that at the median target.
func noiseSD(m *model.Model) float64 {
	sd, w := math.Sqrt(m.Noise()), m.Scale().Warp
	if w == warp.None || w == warp.Log || m.Counts() || m.PassFail() || m.Rows.Len() == 0 {
		return sd
	}
	middle := m.FromTarget(stats.Median(m.Rows.Sample(plan.CheckedRows).Targets()))
	return (warp.Inverse(w, middle+sd) - warp.Inverse(w, middle-sd)) / 2
}

// targetSD is the error of guessing the mean, or for an angle the mean direction.
func targetSD(m *model.Model) float64 {
	targets := m.Rows.Targets()
	if m.Spec.IsAngle(m.Target()) {
		direction, _ := likelihood.MeanDirection(targets)
		targets = apply(func(y float64) float64 { return m.Likelihood.Nearest(y, direction) }, targets)
	}
	_, sd := stats.MeanSD(targets)
	return sd
}

// measure finds the errors.
func (v *verdict) measure() {
	m := v.model
	v.TargetSD = targetSD(m)
	v.errors = m.Errors(v.apart.HeldOut)
	v.LooRMSE, v.LinearRMSE = new(stats.RMS(m.Errors(v.singly))), linearError(m)
	v.ExpectedRMSE, v.ExpectedFor = new(stats.RMS(v.errors)), v.apart.For
	if m.Record.Relearned > 0 {
		v.RelearnedRMSE, v.ExpectedRMSE = new(m.Record.Relearned), new(max(m.Record.Relearned, *v.ExpectedRMSE))
	} else if m.Spec.Calibration.Factors().Optimism > 0 && (m.Optimism() > 1 || v.Rows <= plan.FewRows) {
		v.RelearnedRMSE = new(m.Optimism() * *v.LooRMSE)
	}
	if m.Counts() || m.PassFail() {
		score := scoreOf(m, v.apart.HeldOut)
		v.Counts, v.PassFail = score.Counts, score.PassFail
	}
	if ahead := v.apart.Ahead; len(ahead.Rows) > 0 {
		score := scoreOf(m, ahead)
		v.Forecast = &result.Forecast{
			Input: m.Schema.Inputs[v.apart.Time].Name, Steps: v.apart.Steps, RMSE: score.RMSE, Coverage: score.Coverage,
		}
	}
}

func scoreOf(m *model.Model, held model.HeldOut) *result.Score {
	sums, rows := tally{model: m, request: model.Request{Level: 0.95}}, m.Rows.Subset(held.Rows)
	sums.add(held.Latents, rows.Targets(), rows.Columns[dataset.Marks])
	return sums.score()
}
