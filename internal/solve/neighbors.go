package solve

import (
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/simd"
)

// Conditional is one step of Vecchia's approximation: it predicts a quantity from
// n neighbors alone. fill describes their matrix, and k holds their covariances
// with the quantity. It replaces k by the kriging weights, and returns the
// variance that they explain.
func Conditional(n int, fill dense.Filler, k []float64) (explained float64, err error) {
	if n == 0 {
		return 0, nil
	}
	size := dense.RoundUp(n, simd.TileCols)
	l, buffer := dense.Borrow(size, size|8)
	defer buffer.Release()
	l.Cols = size
	l.View(n, 0, size-n, size).Clear()
	for i := n; i < size; i++ {
		l.Row(i)[i] = 1
	}
	for top := 0; top < n; top += dense.Unit {
		end := min(top+dense.Unit, n)
		fill(l.View(top, 0, end-top, end), top, 0)
	}
	if !dense.FactorSquare(l) {
		return 0, ErrSingular
	}
	for i := range n {
		row := l.Row(i)
		k[i] = (k[i] - simd.Dot(row[:i], k)) / row[i]
	}
	explained = simd.Dot(k[:n], k)
	for i := n - 1; i >= 0; i-- {
		row := l.Row(i)
		k[i] /= row[i]
		simd.Axpy(k[:i], -k[i], row)
	}
	return explained, nil
}

// Vecchia is the global trend of a likelihood that is a product of conditionals.
type Vecchia struct {
	Fit
	Coefficients []float64
	// Spread has the covariance of the coefficients as Spread' Spread.
	Spread dense.Matrix
}

// NewVecchia fits the trend by least squares. Each column of innovations belongs
// to an observation, and holds the residual, given its neighbors, of its value and then of
// each direction of the trend, over the conditional sd. logDet sums the log variances.
func NewVecchia(innovations dense.Matrix, trend Trend, baseline []float64, logDet float64, count int) Vecchia {
	rank := trend.Rank()
	v := Vecchia{Fit: Fit{LogDet: logDet, Freedom: count - rank}, Coefficients: slices.Clone(baseline)}
	v.Spread = v.regress(innovations, trend.Map, v.Coefficients)
	return v
}
