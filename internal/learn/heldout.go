package learn

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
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
		_, d, err := r.candidate.factor(ctx, whole, without.parameters())
		if err != nil {
			return err
		}
		defer d.Release()
		missed, claimed, err := d.LeaveOneOut(ctx)
		for k := 0; err == nil && k < len(held); k++ {
			residuals[held[k]], variances[held[k]] = missed[held[k]], claimed[held[k]]
		}
		return err
	})
	return residuals, variances, err
}

// StudentFreedom is the degrees of freedom of Student noise.
const StudentFreedom = 4

// StudentFactor is the factor on a row's noise variance under Student noise, given
// the expected square of its error in units of that variance. Refitting with these
// factors, until they settle, is reweighted least squares.
func StudentFactor(square float64) float64 {
	return math.Min((StudentFreedom+square)/(StudentFreedom+1), 1e30)
}

// Reach estimates the size below which 95% of new scores will fall, from the sizes
// of some held-out ones, which it sorts. A quantile of few is erratic, so there it
// leans on their mean square.
func Reach(sizes []float64) float64 {
	slices.Sort(sizes)
	n := float64(len(sizes))
	byQuantile := sizes[min(int(math.Ceil(0.95*(n+1))), len(sizes))-1]
	bySquares := math.Sqrt(simd.Dot(sizes, sizes)/n) * distuv.StudentsT{Sigma: 1, Nu: n}.Quantile(0.975)
	trust := n / (n + 40)
	return trust*byQuantile + (1-trust)*bySquares
}
