package solve

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
)

// Preconditioner is the exact solution for the matrix F F' + (U'U)^-1. F is a
// randomly pivoted partial Cholesky factor, which takes the long range. The sparse
// U is Vecchia's approximation of what F leaves, which takes the short.
type Preconditioner struct {
	// Row i of U is roots[i] at i, and -roots[i] weights[i] at near[i].
	near    [][]int
	weights [][]float64
	roots   []float64

	columns dense.Matrix    // U [F, the trend's basis]
	core    *dense.Triangle // the factor of columns' columns + diag(I, 0)
	trace   float64         // of the system's matrix
	// Missed is the sum, over the observations, of what F misses in units of their noise.
	Missed float64
}

// PreconditionerBytes is the memory for one of some rank and number of neighbors.
func PreconditionerBytes(n, rank, neighbors int) int64 {
	return 8*int64(n)*int64(rank+2*neighbors+80) + 2*dense.TriangleBytes(rank) + 8*1024*int64(rank)
}

// NewPreconditioner builds one. near lists, for each observation, a few earlier
// ones that are near it, in order. With none, U is diagonal.
func NewPreconditioner(ctx context.Context, s System, rank int, near [][]int, seed uint64) (*Preconditioner, error) {
	n, trend := s.Len(), s.Trend.Basis
	signal, own := s.Diagonals()
	p := &Preconditioner{near: near, weights: make([][]float64, n), roots: make([]float64, n), trace: floats.Sum(signal) + floats.Sum(own)}
	pivoted := dense.NewPivoted(s.Signal, slices.Clone(signal), rank+trend.Rows, seed)
	// Once F misses less than the noise in all, more columns gain nothing.
	if err := pivoted.Grow(ctx, rank, max(slices.Min(own)/float64(n), 1e-12*slices.Max(signal))); err != nil {
		return nil, err
	}
	for i := range own {
		own[i] = max(own[i], 1e-9*signal[i], 1e-300)
		p.Missed += max(pivoted.Residual[i], 0) / own[i]
	}
	if near == nil || p.Missed < float64(rank) {
		p.near = make([][]int, n)
	}
	report := progress.Large(ctx, "preconditioning", n)
	err := parallel.Ranges(ctx, n, dense.Strip, func(from, to int) {
		for i := from; i < to; i++ {
			p.condition(s, pivoted, own, i)
		}
		report(float64(to) / float64(n))
	})
	if err != nil {
		return nil, err
	}
	rank, p.columns = pivoted.Factor.Cols, pivoted.Factor
	p.columns.Cols += trend.Rows
	dense.Transpose(p.columns.View(0, rank, n, trend.Rows), trend)
	// From the last row up, U can be applied in place.
	err = parallel.Ranges(ctx, p.columns.Cols, 128, func(from, to int) {
		part := p.columns.View(0, from, n, to-from)
		for i := n - 1; i >= 0; i-- {
			for k, j := range p.near[i] {
				simd.Axpy(part.Row(i), -p.weights[i][k], part.Row(j))
			}
			simd.Scale(part.Row(i), p.roots[i])
		}
	})
	if err != nil {
		return nil, err
	}
	gram, err := p.columns.Gram(ctx)
	if err != nil {
		return nil, err
	}
	defer gram.Release()
	p.core, err = factorWithPrior(ctx, gram, gram.Size(), rank)
	return p, err
}

// condition finds row i of U.
func (p *Preconditioner) condition(s System, pivoted *dense.Pivoted, own []float64, i int) {
	count, variance := len(p.near[i]), own[i]
	if count > 0 {
		index := append(slices.Clip(p.near[i]), i)
		left, buffer := dense.Borrow(count+1, count+1)
		defer buffer.Release()
		pivoted.Left(left, index)
		for k, j := range index {
			left.Row(k)[k] += own[j]
		}
		p.weights[i] = slices.Clone(left.Row(count)[:count])
		if explained, err := Conditional(count, left.Fill, p.weights[i]); err == nil {
			variance = max(left.At(count, count)-explained, own[i])
		} else {
			p.near[i] = nil
		}
	}
	p.roots[i] = 1 / math.Sqrt(variance)
}

// factorWithPrior factors the corner of some sums plus diag(I, 0): a unit prior
// on the first unknowns, and a flat one on the rest.
func factorWithPrior(ctx context.Context, sums *dense.Triangle, size, first int) (*dense.Triangle, error) {
	// A part of the data may not determine the whole trend, so flat is not quite 0.
	flat := 1e-100
	for k := first; k < size; k++ {
		flat = max(flat, 1e-14*sums.Diagonal(k))
	}
	l, err := dense.Cholesky(progress.Mute(ctx), size, func(dst dense.Matrix, i, j int) {
		sums.Fill(dst, i, j)
		for k := max(i, j); k < min(i+dst.Rows, j+dst.Cols); k++ {
			if k < first {
				dst.Row(k - i)[k-j]++
			} else {
				dst.Row(k - i)[k-j] += flat
			}
		}
	})
	if errors.Is(err, dense.ErrNotPositive) {
		return nil, ErrSingular
	}
	return l, err
}

// apply is Woodbury's identity.
func (p *Preconditioner) apply(ctx context.Context, z, r []float64) error {
	const rows = 1024
	n, inner := len(r), make([]float64, p.columns.Cols)
	white, tasks := make([]float64, n), (n+rows-1)/rows
	err := parallel.Sum(ctx, inner, tasks, func(task int, sum []float64) {
		for i := task * rows; i < min(n, (task+1)*rows); i++ {
			rest := r[i]
			for k, j := range p.near[i] {
				rest -= p.weights[i][k] * r[j]
			}
			white[i] = rest * p.roots[i]
			simd.Axpy(sum, white[i], p.columns.Row(i))
		}
	})
	if err != nil {
		return err
	}
	p.core.SolveRows(dense.Vector(inner))
	p.core.SolveRowsTransposed(dense.Vector(inner))
	err = parallel.Ranges(ctx, n, rows, func(from, to int) {
		for i := from; i < to; i++ {
			z[i] = (white[i] - simd.Dot(p.columns.Row(i), inner)) * p.roots[i]
		}
	})
	for i, v := range z {
		for k, j := range p.near[i] {
			z[j] -= p.weights[i][k] * v
		}
	}
	return err
}
