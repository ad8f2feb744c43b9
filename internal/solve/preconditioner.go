package solve

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
)

// Preconditioner is the exact solution for the matrix F F' + D, where F is a
// randomly pivoted partial Cholesky factor and D is the noise. Adding what F misses
// to D, on the diagonal or by Vecchia's approximation, only slows convergence.
type Preconditioner struct {
	roots   []float64       // D^-1/2
	columns dense.Matrix    // D^-1/2 [F, the trend's basis]
	core    *dense.Triangle // the factor of columns' columns + diag(I, 0)
	trace   float64         // of the system's matrix
	// Missed is the sum, over the observations, of what F misses in units of their noise.
	Missed float64
}

// PreconditionerBytes is the memory for one of some rank.
func PreconditionerBytes(n, rank int) int64 {
	return 8*int64(n)*int64(rank+80) + 2*dense.TriangleBytes(rank) + 8*1024*int64(rank)
}

// NewPreconditioner builds one of at most some rank.
func NewPreconditioner(ctx context.Context, s System, rank int, seed uint64) (*Preconditioner, error) {
	n, trend := s.Len(), s.Trend.Basis
	signal, own := s.Diagonals()
	p := &Preconditioner{roots: make([]float64, n), trace: floats.Sum(signal) + floats.Sum(own)}
	pivoted := dense.NewPivoted(s.Signal, slices.Clone(signal), rank+trend.Rows, seed)
	// Once F misses less than the noise in all, more columns gain nothing.
	if err := pivoted.Grow(ctx, rank, max(slices.Min(own)/float64(n), 1e-12*slices.Max(signal))); err != nil {
		return nil, err
	}
	rank, p.columns = pivoted.Factor.Cols, pivoted.Factor
	p.columns.Cols += trend.Rows
	dense.Transpose(p.columns.View(0, rank, n, trend.Rows), trend)
	for i, noise := range own {
		missed := max(pivoted.Residual[i], 0)
		if noise == 0 { // An exact observation would have an infinite weight.
			noise = missed
		}
		noise = max(noise, 1e-9*signal[i], 1e-300)
		p.Missed, p.roots[i] = p.Missed+missed/noise, 1/math.Sqrt(noise)
		simd.Scale(p.columns.Row(i), p.roots[i])
	}
	gram, err := p.columns.Gram(ctx)
	if err != nil {
		return nil, err
	}
	defer gram.Release()
	p.core, err = factorWithPrior(ctx, gram, gram.Size(), rank)
	return p, err
}

// factorWithPrior factors the corner of some sums plus diag(I, 0): a unit prior
// on the first unknowns, and a flat one on the rest.
func factorWithPrior(ctx context.Context, sums *dense.Triangle, size, first int) (*dense.Triangle, error) {
	// A part of the data may not determine the whole trend, so flat is not quite 0.
	flat := 1e-100
	for k := first; k < size; k++ {
		flat = max(flat, 1e-14*sums.Diagonal(k))
	}
	return dense.Cholesky(progress.Mute(ctx), size, func(dst dense.Matrix, i, j int) {
		sums.Fill(dst, i, j)
		for k := max(i, j); k < min(i+dst.Rows, j+dst.Cols); k++ {
			if k < first {
				dst.Row(k - i)[k-j]++
			} else {
				dst.Row(k - i)[k-j] += flat
			}
		}
	})
}

// apply is Woodbury's identity.
func (p *Preconditioner) apply(ctx context.Context, z, r []float64) error {
	const rows = 512
	n, inner := len(r), make([]float64, p.columns.Cols)
	simd.Mul(z, r, p.roots)
	err := parallel.Sum(ctx, inner, (n+rows-1)/rows, func(task int, sum []float64) {
		p.columns.View(task*rows, 0, min(rows, n-task*rows), len(sum)).AddRows(sum, 1, z[task*rows:])
	})
	if err != nil {
		return err
	}
	p.core.SolveRows(dense.Vector(inner))
	p.core.SolveRowsTransposed(dense.Vector(inner))
	return parallel.Ranges(ctx, n, rows, func(from, to int) {
		for i := from; i < to; i++ {
			z[i] = (z[i] - simd.Dot(p.columns.Row(i), inner)) * p.roots[i]
		}
	})
}
