// Package diagnose judges a model: on its own rows, on new ones, and as an inverse problem.
package diagnose

import (
	"cmp"
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/result"
)

// Summary judges a model on its own rows.
func Summary(ctx context.Context, m *model.Model) (*result.Summary, error) {
	held, err := m.HeldOut(ctx)
	if err != nil {
		return nil, err
	}
	g, solver := m.Diagnostics(), m.Posterior.Solver()
	s := &result.Summary{
		Target: m.Target(), Rows: m.Record.Rows, Solver: solver, Spec: m.Spec.Clone(),
		Exact:   solver != plan.Sparse && solver != plan.Neighbors,
		NoiseSD: math.Sqrt(m.Noise()), Gamma: m.Gamma(),
		LogEvidence: g.LogEvidence(m.Record.Scale), EmpiricalError: g.Empirical,
		Unit: m.Schema.Target().Unit, Unused: m.Schema.Unused(), Estimates: []string{},
		Notes: append([]string{}, m.Record.Notes...), Choices: append([]string{}, m.Record.Choices...),
	}
	if m.Posterior.Network() != nil {
		s.Norm = new(g.Norm)
	}
	if m.Record.Relearned > 0 {
		s.RelearnedRMSE = new(m.Record.Relearned)
	}
	if g.Estimated {
		s.Estimates = []string{"loo_rmse", "coverage", "log_evidence"}
	}
	if !s.Exact {
		s.Estimates = append(s.Estimates, "empirical_error")
	}
	if s.Rows > min(m.Rows.Len(), plan.MostLinearRows) {
		s.Estimates = append(s.Estimates, "linear_rmse")
	}
	if len(held.Rows) > 0 {
		_, s.TargetSD = stats.MeanSD(m.Rows.Targets())
		s.LooRMSE, s.LinearRMSE, s.Coverage = new(stats.RMS(m.Errors(held))), linearError(m), new(coverage(m, held))
	}
	s.ExpectedRMSE, s.ExpectedFor = cmp.Or(s.RelearnedRMSE, s.LooRMSE), "a new row"
	s.Cautions = cautions(m, s)
	s.Importance, err = importance(progress.Mute(ctx), m)
	return s, err
}

// coverage is the share of some held-out rows that lie in their 95% interval.
func coverage(m *model.Model, held model.HeldOut) (share float64) {
	d := m.Predictive.Measurement()
	lower, upper := d.Quantile(0.025), d.Quantile(0.975)
	for k, l := range held.Latents {
		if y := m.Rows.Targets()[held.Rows[k]]; y >= lower(l) && y <= upper(l) {
			share++
		}
	}
	return share / float64(len(held.Rows))
}
