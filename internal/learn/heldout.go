package learn

import (
	"context"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/problem"
)

// CrossValidate returns leave-one-out residuals and variances, by observation, under
// numbers that were learned without the row. With few rows the plain ones are too
// hopeful, as the lengths have been fitted to those same rows.
func (r *Result) CrossValidate(ctx context.Context) (residuals, variances []float64, err error) {
	const folds = 8
	p := r.candidate.Problem
	rows, whole := p.Rows(), r.candidate.blocks([][]int{problem.Span(0, p.Len())})[0]
	residuals, variances = make([]float64, p.Len()), make([]float64, p.Len())
	err = parallel.Try(ctx, min(folds, len(rows)), func(fold int) error {
		ctx := parallel.Serial(ctx)
		var held []int
		for k := fold; k < len(rows); k += folds {
			held = append(held, rows[k])
		}
		without, err := r.Again(ctx, p.Subset(problem.Without(p.Len(), held)))
		if err != nil {
			return err
		}
		solved, err := r.candidate.solve(ctx, whole, without.Values())
		if err != nil {
			return err
		}
		defer solved.Release()
		missed, claimed, err := solved.LeaveOneOut(ctx)
		for k := 0; err == nil && k < len(held); k++ {
			residuals[held[k]], variances[held[k]] = missed[held[k]], claimed[held[k]]
		}
		return err
	})
	return residuals, variances, err
}
