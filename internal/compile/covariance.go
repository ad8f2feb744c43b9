package compile

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/spec"
)

// CheckCovariance refuses a matrix that cannot be the covariance of so many rows' errors.
func CheckCovariance(ctx context.Context, n spec.Noise, rows int) error {
	c, name := n.Covariance, "the noise covariance"
	if c == nil {
		return nil
	}
	if n.CovarianceFile != "" {
		name += " in " + n.CovarianceFile
	}
	if height, width := c.Dims(); height != rows || width != rows {
		return fault.Spec("%s is %d x %d, and needs a row and a column for each of the %d rows of data",
			name, height, width, rows)
	}
	correlation := dense.New(rows, rows)
	for i := range rows {
		for j := range i + 1 {
			size := cmp.Or(math.Sqrt(math.Abs(c.At(i, i)*c.At(j, j))), 1e-150)
			below, above := c.At(i, j)/size, c.At(j, i)/size
			if !(math.Abs(below-above) <= 1e-8) {
				return fault.Spec("%s is not symmetric, or not finite, at row %d and column %d", name, i+1, j+1)
			}
			correlation.Row(i)[j] = below
		}
	}
	factor, err := dense.Cholesky(ctx, rows, dense.Shifted(correlation.Fill, 1e-9))
	if errors.Is(err, dense.ErrNotPositive) {
		return fault.Spec(
			"%s is not positive semidefinite: it gives some combination of the errors a negative variance", name)
	}
	if err == nil {
		factor.Release()
	}
	return err
}
