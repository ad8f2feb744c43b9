package learn

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
)

// Loss is an error on held-out rows among some observations, which stand under a candidate's Values.
type Loss func(ctx context.Context, p *problem.Problem, values []float64) (float64, error)

// BlockLoss holds out whole stretches of some width along a column, every third one
// at a time. Between its neighbors any kernel predicts a row, so only this tests a cycle.
// The squared error is relative to the values' own, since a warp may change their scale.
func BlockLoss(column int, width float64) Loss {
	const folds = 3
	return func(ctx context.Context, p *problem.Problem, _ []float64) (loss float64, err error) {
		x := p.Set.Locations().Column(column)
		low := slices.Min(x)
		for fold := range folds {
			held := slices.DeleteFunc(p.Rows(), func(i int) bool { return int((x[i]-low)/width+0.01)%folds != fold })
			if len(held) == 0 || len(held) > p.Len()-3 {
				continue
			}
			kept, test := p.Subset(problem.Without(p.Len(), held)), p.Subset(held)
			d, err := factor(ctx, kept)
			if errors.Is(err, solve.ErrSingular) {
				return math.Inf(1), nil
			} else if err != nil {
				return 0, err
			}
			means := make([]float64, len(held))
			kept.Cross(test.Quantities).Dot(means, 0, d.Weights)
			test.Trend.AddRows(means, 1, d.Coefficients)
			simd.Axpy(means, -1, test.Values)
			loss += simd.Dot(means, means)
			d.Release()
		}
		_, sd := stats.MeanSD(p.Values)
		return loss / (sd * sd), nil
	}
}

// factor solves some observations with learning's nugget.
func factor(ctx context.Context, p *problem.Problem) (*solve.Direct, error) {
	system := p.System()
	system.Matrix = padded{Problem: p, nugget: Nugget(p.Len())}
	return solve.Cholesky(ctx, system)
}

// LeaveOneOutLoss returns the Loss that score makes of each observation's leave-one-out residual and its variance.
func LeaveOneOutLoss(score func(p *problem.Problem, values, residuals, variances []float64) (float64, error)) Loss {
	return func(ctx context.Context, p *problem.Problem, values []float64) (float64, error) {
		d, err := factor(ctx, p)
		if errors.Is(err, solve.ErrSingular) {
			return math.Inf(1), nil
		} else if err != nil {
			return 0, err
		}
		defer d.Release()
		residuals, variances, err := d.LeaveOneOut(ctx)
		if err != nil {
			return 0, err
		}
		return score(p, values, residuals, variances)
	}
}

// loss returns a Loss of some observations, under the result's numbers.
func (r *Result) loss(ctx context.Context, loss Loss, index []int) (float64, error) {
	p, _ := r.candidate.apply(r.candidate.Problem.Subset(index), r.Values())
	return loss(ctx, p, r.Values())
}
