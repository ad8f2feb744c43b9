package train

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
)

// tryCounts learns again with Poisson noise, if the target is whole numbers that scatter about as counts do:
// by the root of their mean. Scores scatter by less, and prices or crowds by far more.
func (d *draft) tryCounts(ctx context.Context) error {
	const leastDispersion, mostDispersion = 0.55, 4
	counts, possible := d.proposal.AsCounts()
	if !possible {
		return nil
	}
	m, held, err := d.sampleFit(ctx)
	if err != nil {
		return err
	}
	squares, means := 0.0, 0.0
	for k, residual := range m.Errors(held) {
		mean := max(m.Rows.Targets()[held.Rows[k]]-residual, 0)
		squares, means = squares+residual*residual/(mean+1), means+mean/(mean+1)
	}
	if !(squares >= leastDispersion*means && squares <= mostDispersion*means) {
		return nil
	}
	d.proposal, d.Rows, d.learned = counts, d.Rows.WithSites(nil), training{}
	if d.Setup, err = d.With(counts.Spec); err != nil {
		return err
	}
	if err := d.learn(ctx); err != nil {
		return err
	}
	return d.fitSites(ctx)
}

// sampleFit returns the exact model of the first rows under the draft's spec, and their held-out predictions.
func (d *draft) sampleFit(ctx context.Context) (*model.Model, model.HeldOut, error) {
	parts := d.Parts
	parts.Rows, parts.Checked = d.Rows.Subset(problem.Span(0, min(d.Rows.Len(), plan.SiteRows))), nil
	p, err := d.Problem(parts.Rows, d.Record.Rows)
	if err != nil {
		return nil, model.HeldOut{}, err
	}
	post, residuals, variances, err := posterior.Cavities(progress.Mute(ctx), p, d.options)
	if err != nil {
		return nil, model.HeldOut{}, err
	}
	parts.Posterior = post
	m, err := model.New(parts)
	if err != nil {
		return nil, model.HeldOut{}, err
	}
	index := slices.DeleteFunc(p.Rows(), func(i int) bool { return math.IsInf(variances[i], 0) })
	return m, m.Held(p.RowsOf(index), problem.Pick(residuals, index), problem.Pick(variances, index)), nil
}
