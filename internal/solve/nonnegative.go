package solve

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
)

// Nonnegative minimizes x'A x/2 - b'x over x >= 0, for a positive semidefinite A of
// unit diagonal, until x and the slack A x - b are complementary to a tolerance.
// It is Mehrotra's interior-point method, whose number of steps does not depend
// on the condition of A.
func Nonnegative(ctx context.Context, a dense.Matrix, b []float64, tolerance float64) (x, slack []float64, err error) {
	n, size := len(b), max(slices.Max(b), tolerance)
	x, slack = slices.Repeat([]float64{size}, n), slices.Repeat([]float64{size}, n)
	for range 80 {
		residual := a.Apply(x) // b + slack - A x
		worst := 0.0
		for i := range residual {
			residual[i] = b[i] + slack[i] - residual[i]
			worst = max(worst, math.Abs(residual[i]), min(x[i], slack[i]))
		}
		if worst < tolerance {
			break
		}
		l, err := dense.Cholesky(progress.Mute(ctx), n, func(dst dense.Matrix, i, j int) {
			a.Fill(dst, i, j)
			for k := max(i, j); k < min(i+dst.Rows, j+dst.Cols); k++ {
				dst.Row(k - i)[k-j] += slack[k] / x[k]
			}
		})
		if err != nil { // Rounding has made the matrix indefinite, so x is as good as it can get.
			return x, slack, ctx.Err()
		}
		// newton aims each product x slack at a target, and finds how far the step can go.
		newton := func(targets []float64) (dx, ds []float64, length float64) {
			dx, ds, length = make([]float64, n), make([]float64, n), 1
			for i := range dx {
				dx[i] = residual[i] + targets[i]/x[i] - slack[i]
			}
			l.SolveRows(dense.Vector(dx))
			l.SolveRowsTransposed(dense.Vector(dx))
			for i := range ds {
				ds[i] = (targets[i]-slack[i]*dx[i])/x[i] - slack[i]
				length = min(length, 0.995/max(-dx[i]/x[i], -ds[i]/slack[i], 0))
			}
			return dx, ds, length
		}
		targets, gap, reached := make([]float64, n), simd.Dot(x, slack), 0.0
		dx, ds, length := newton(targets)
		for i := range dx {
			reached += (x[i] + length*dx[i]) * (slack[i] + length*ds[i])
		}
		for i := range targets {
			targets[i] = reached*reached*reached/(gap*gap*float64(n)) - length*dx[i]*ds[i]
		}
		dx, ds, length = newton(targets)
		simd.Axpy(x, length, dx)
		simd.Axpy(slack, length, ds)
		l.Release()
	}
	return x, slack, nil
}
