package train

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/prose"
)

// fitSites settles the rows' pseudo-observations, in turn with learning. Once they
// are known, the search starts afresh, free of the pull of the first guesses.
func (l *learner) fitSites(ctx context.Context) error {
	if l.sites == nil {
		return nil
	}
	if err := l.iterateSites(ctx); err != nil {
		return err
	}
	if l.best != nil {
		if err := l.search(ctx); err != nil {
			return err
		}
		if err := l.iterateSites(ctx); err != nil {
			return err
		}
	}
	outliers := slices.DeleteFunc(problem.Span(0, len(l.sites)), func(i int) bool {
		return l.sites[i].Factor < likelihood.OutlierFactor
	})
	if len(outliers) > 0 {
		l.note("%s noise gave little weight to %s: %s", l.Spec.Noise.Distribution,
			prose.Plural(len(outliers), "outlier"), l.Rows.Lines(l.Schema.LineUnit, outliers))
	}
	return nil
}

func (l *learner) iterateSites(ctx context.Context) error {
	rounds, tolerance := 300, 1e-10
	if l.best != nil {
		rounds, tolerance = 30, 0.02
	}
	if l.Rows.Len() > plan.CheckedRows {
		rounds, tolerance = 6, 0.05
	}
	report := progress.Stage(ctx, "reweighting")
	for round := range rounds {
		change, err := l.updateSites(progress.Mute(ctx))
		if err == nil && l.best != nil {
			err = l.searchOn(ctx)
		}
		if err != nil || change <= tolerance {
			return err
		}
		report(1 - 1/float64(round+2))
	}
	return nil
}

// updateSites gives each row the site that its cavity calls for, and returns the largest relative change.
func (l *learner) updateSites(ctx context.Context) (change float64, err error) {
	p := l.current()
	residuals, variances, err := posterior.Cavities(ctx, p, l.options)
	if err != nil {
		return 0, err
	}
	observed := p.Observed()
	for _, i := range p.Rows() {
		row, own := int(p.Source[i].Index), p.Noise.Own(i)
		old := l.sites[row]
		noise := p.Noise.Factor[i] * p.Noise.Levels[p.Noise.Class[i]] / old.Factor
		site := l.Likelihood.Site(likelihood.Row{
			Recorded: l.Rows.Targets()[row], Value: observed[i] - old.Shift, Mark: l.Rows.Mark(row), Site: old,
			Cavity: likelihood.Latent{Mean: observed[i] - residuals[i], Variance: max(variances[i]-own, 0), Noise: noise},
		})
		variance := max(site.Factor*noise+site.Extra, 1e-300)
		change = max(change, math.Abs(math.Log(variance/max(own, 1e-300))), math.Abs(site.Shift-old.Shift)/math.Sqrt(variance))
		l.sites[row] = site
	}
	return change, nil
}
