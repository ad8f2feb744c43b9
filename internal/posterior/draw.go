package posterior

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/problem"
)

// Draw adds to each row of dst a joint draw of the quantities' deviations from
// their means. Close points make the covariance singular, so it is factored with pivots.
func Draw(ctx context.Context, post Posterior, q problem.Quantities, dst dense.Matrix, rng *rand.Rand) error {
	covariance, err := post.Covariance(ctx, q)
	if err != nil {
		return err
	}
	n, diagonal := q.Len(), make([]float64, q.Len())
	for i := range diagonal {
		diagonal[i] = covariance.At(i, i)
	}
	rounding := 1e-14 * slices.Max(functional.Variances(post.Data().Kernel, q.Set))
	pivoted := dense.NewPivoted(covariance.Select, diagonal, n, 0)
	if err := pivoted.Grow(ctx, n, max(rounding, 1e-10*slices.Max(diagonal))); err != nil {
		return err
	}
	normal := dense.New(dst.Rows, pivoted.Factor.Cols)
	for i := range normal.Data {
		normal.Data[i] = rng.NormFloat64()
	}
	dense.AddOuter(dst, 1, normal, pivoted.Factor)
	return nil
}
