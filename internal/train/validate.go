package train

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/holdout"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
)

// validation holds the mean square of held-out errors on the fitted scale: under the
// numbers that were learned on all the rows, and under those learned without the rows.
type validation struct{ plain, relearned float64 }

// optimism is 1 where learning has not been validated.
func (v *validation) optimism() float64 {
	if v == nil || !(v.relearned > v.plain && v.plain > 0) {
		return 1
	}
	return min(math.Sqrt(v.relearned/v.plain), 1e12)
}

// validate cross-validates the learning, where the rows are few, few for the numbers learned, or in few groups.
func (l *learner) validate(ctx context.Context) (err error) {
	small := l.chosen().Problem.Len() <= plan.MostRelearned && l.Rows.Len() >= 4
	if l.best == nil || !small || l.learned.rule != nil || l.Spec.Calibration != nil {
		return nil
	}
	scheme, err := l.scheme(ctx)
	few := max(plan.FewRows, plan.FewRowsPerNumber*len(l.chosen().Free))
	if err != nil || l.chosen().Problem.Len() > few && scheme.Groups() > plan.FewGroups {
		return err
	}
	l.learned.validated, err = l.crossValidate(ctx, scheme)
	return err
}

// scheme is the one that the model will have under the numbers found so far.
func (l *learner) scheme(ctx context.Context) (*holdout.Scheme, error) {
	setup, err := l.With(l.learnedSpec())
	if err != nil {
		return nil, err
	}
	p, err := setup.Problem(l.Rows, l.Record.Rows)
	if err != nil {
		return nil, err
	}
	return holdout.Choose(ctx, setup, l.Rows, p)
}

func (l *learner) crossValidate(ctx context.Context, scheme *holdout.Scheme) (*validation, error) {
	// Each of very few groups is a part of its own. Even so, the model has one group more than any
	// that is tried, and with so few its error falls about as the square of their number.
	parts, gain := 8, 1.0
	if groups := scheme.Groups(); groups <= 2*parts {
		parts, gain = groups, math.Pow(1-1/float64(groups), 2)
	}
	p, partOfRow := l.chosen().Problem, scheme.Partition(parts)
	folds, partOf := scheme.Folds(p, p.Rows()), slices.Repeat([]int{-1}, p.Len())
	for i, source := range p.Source {
		if source.Kind == problem.Row || source.Kind == problem.Slope {
			partOf[i] = partOfRow[source.Index]
		}
	}
	plainly, afresh, err := l.best.CrossValidate(ctx, folds, partOf)
	if err != nil {
		return nil, err
	}
	var plain, relearned posterior.Held
	for f, fold := range folds {
		plain.Add(fold.Test(), plainly[f])
		relearned.Add(fold.Test(), afresh[f])
	}
	return &validation{l.meanSquare(plain), gain * gain * l.meanSquare(relearned)}, nil
}

// meanSquare gives less weight to a row whose site says less than most, as its residual is large by design.
func (l *learner) meanSquare(h posterior.Held) (mean float64) {
	if l.sites == nil || len(h.Index) == 0 {
		return stats.MeanSquare(h.Residuals)
	}
	noise, own := l.best.Problem().Noise, make([]float64, len(h.Index))
	for k, i := range h.Index {
		own[k] = noise.Own(i)
	}
	typical := max(stats.Median(own), stats.Median(h.Variances)/2)
	for k, residual := range h.Residuals {
		mean += residual * residual * typical / max(own[k], typical) / float64(len(own))
	}
	return mean
}
