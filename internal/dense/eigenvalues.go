package dense

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/simd"
)

// Eigenvalues returns those of the reduced matrix, the largest first.
func (r *Reduction) Eigenvalues(ctx context.Context) ([]float64, error) {
	// The rows overlap in memory, so that a band of twice the width can be indexed like a full matrix.
	n := r.band.n
	a := Matrix{make([]float64, n*(2*bandwidth+1)), n, n, 2 * bandwidth}
	for i := range n {
		row := r.band.Row(i)
		row = row[max(0, len(row)-bandwidth-1):]
		copy(a.Data[i*a.Stride+i+1-len(row):], row)
	}
	diagonal, beside := make([]float64, n), make([]float64, n)
	// A core takes a few columns together, and follows the one before it down the band.
	const together, lag = 4, 2
	reached := make([]struct {
		steps atomic.Int64
		_     [56]byte // a cache line each
	}, (n+together-1)/together)
	err := parallel.Ranges(ctx, n, together, func(from, to int) {
		task, work := from/together, make([]float64, 3*bandwidth)
		defer reached[task].steps.Store(math.MaxInt64)
		for wave := 0; wave <= (n-from)/bandwidth+lag*together; wave++ {
			for task > 0 && reached[task-1].steps.Load() < int64(wave+lag*together) {
				runtime.Gosched()
			}
			for j := from; j < to && wave >= lag*(j-from); j++ {
				chase(a, j, wave-lag*(j-from), work)
			}
			reached[task].steps.Store(int64(wave))
		}
	})
	if err != nil {
		return nil, err
	}
	for j := range n {
		if diagonal[j] = a.At(j, j); j > 0 {
			beside[j-1] = a.At(j, j-1)
		}
	}
	if !(gonum.Implementation{}).Dsterf(n, diagonal, beside) {
		return nil, errors.New("the eigenvalues did not converge")
	}
	slices.Reverse(diagonal)
	return diagonal, nil
}

// chase takes one step for column j. Step 0 zeros it below the subdiagonal. That
// raises a bulge below the band, whose first column each later step pushes a block down.
func chase(a Matrix, j, step int, work []float64) {
	top := j + 1 + step*bandwidth
	if top >= a.Rows {
		return
	}
	column := max(j, top-bandwidth)
	size := min(bandwidth, a.Rows-top)
	v, x, w := work[:size], work[bandwidth:][:size], work[2*bandwidth:]
	for i := range x {
		x[i] = a.At(top+i, column)
	}
	tau := householder(v, x, 0)
	for i, value := range x {
		a.Data[(top+i)*a.Stride+column] = value
	}

	beside := a.View(top, column+1, size, top-column-1)
	clear(w)
	beside.AddRows(w, tau, v)
	for i := range size {
		simd.Axpy(beside.Row(i), -v[i], w)
	}

	square := a.View(top, top, size, size)
	clear(x)
	for i := range size {
		row := square.Row(i)
		x[i] += simd.DotAxpy(row[:i], v, x, v[i]) + row[i]*v[i]
	}
	simd.Axpy(x, -tau/2*simd.Dot(x, v), v)
	for i := range size {
		row := square.Row(i)[:i+1]
		simd.Axpy(row, -tau*v[i], x)
		simd.Axpy(row, -tau*x[i], v)
	}

	for i := top + size; i < min(top+size+bandwidth, a.Rows); i++ {
		row := a.Data[i*a.Stride+top:][:size]
		simd.Axpy(row, -tau*simd.Dot(row, v), v)
	}
}
