package train

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/stats"
)

// validation is leave-one-out results by row, under numbers that were learned without the row.
type validation struct {
	rows                 []int
	residuals, variances []float64
}

// validate cross-validates the learning, where the rows are few.
func (l *learner) validate(ctx context.Context) (err error) {
	few := l.chosen().Problem.Len() <= plan.FewRows && l.Rows.Len() >= 4
	if l.best == nil || !few || l.learned.rule != nil || l.Spec.Calibration != nil {
		return nil
	}
	if l.learned.validated, err = l.crossValidate(ctx); err != nil {
		return err
	}
	return l.tryLinear(ctx)
}

func (l *learner) crossValidate(ctx context.Context) (*validation, error) {
	residuals, variances, err := l.best.CrossValidate(ctx)
	if err != nil {
		return nil, err
	}
	v, p := &validation{}, l.chosen().Problem
	for _, i := range p.Rows() {
		if !math.IsInf(variances[i], 0) {
			v.rows = append(v.rows, int(p.Source[i].Index))
			v.residuals, v.variances = append(v.residuals, residuals[i]), append(v.variances, variances[i])
		}
	}
	return v, nil
}

// tryLinear has the default yield to its own linear part where that predicts
// better, since with few rows its many lengths can fit chance.
func (l *learner) tryLinear(ctx context.Context) error {
	s, linear := l.Spec, compile.DefaultLinear(l.Dimensions)
	plain := s.Kernel == nil && s.Gamma == nil && s.Noise.Learned() && l.sites == nil && l.chosen().Problem.OnlyRows()
	if !plain || linear == nil || l.Rows.Len() < 15 {
		return nil
	}
	rival := *l
	if err := rival.prepare([]compile.Form{{Kernel: linear[0]}}); err != nil {
		return err
	}
	if err := rival.search(ctx); err != nil {
		return err
	}
	straight, err := rival.crossValidate(ctx)
	if err != nil {
		return err
	}
	// Where a line explains nothing, it would only claim false certainty.
	_, sd := stats.MeanSD(l.observed.Values)
	if stats.MeanSquare(straight.residuals) > min(0.97*stats.MeanSquare(l.learned.validated.residuals), 0.8*sd*sd) {
		return nil
	}
	*l, l.learned.validated = rival, straight
	l.note("the rows show no more than a linear relation, so the model is linear")
	return nil
}
