package solve

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
)

// preconditioner is the exact solution for the matrix F F' + D, where F is a
// randomly pivoted partial Cholesky factor and D is the noise. Adding what F misses
// to D, on the diagonal or by Vecchia's approximation, only slows convergence.
type preconditioner struct {
	roots   []float64       // D^-1/2
	columns dense.Single    // D^-1/2 [F, the trend's basis]
	core    *dense.Triangle // the factor of columns' columns + diag(I, 0)
}

// PreconditionerBytes is the memory for a preconditioner of some rank.
func PreconditionerBytes(n, rank int) int64 {
	return 8*int64(n)*int64(rank+80) + 2*dense.TriangleBytes(rank) + 8*1024*int64(rank)
}

// Partial is the factor F of a preconditioner, while its rank is open.
type Partial struct {
	pivoted     *dense.Pivoted
	trend       dense.Matrix
	signal, own []float64
}

// NewPartial returns one of rank 0.
func NewPartial(s System, seed uint64) *Partial {
	signal, own := s.Diagonals()
	return &Partial{dense.NewPivoted(s.Signal, slices.Clone(signal), 0, seed), s.Trend.Basis, signal, own}
}

// Grow takes it to at most some rank.
func (f *Partial) Grow(ctx context.Context, rank int) error {
	f.pivoted.Reserve(rank + f.trend.Rows)
	// Once F misses less than the noise in all, more columns gain nothing.
	return f.pivoted.Grow(ctx, rank, max(slices.Min(f.own)/float64(len(f.own)), 1e-12*slices.Max(f.signal)))
}

// noise is element i of D. An exact observation would have an infinite weight, so it takes what F misses.
func (f *Partial) noise(i int) float64 {
	return max(cmp.Or(f.own[i], f.pivoted.Residual[i]), 1e-9*f.signal[i], 1e-300)
}

// Missed is the sum, over the observations, of what F misses in units of their noise.
func (f *Partial) Missed() (sum float64) {
	for i, missed := range f.pivoted.Residual {
		sum += max(missed, 0) / f.noise(i)
	}
	return sum
}

// preconditioner takes over the factor's memory.
func (f *Partial) preconditioner(ctx context.Context) (*preconditioner, error) {
	columns := f.pivoted.Factor
	p, rank := &preconditioner{roots: make([]float64, columns.Rows)}, columns.Cols
	columns.Cols += f.trend.Rows
	for i := range p.roots {
		p.roots[i] = 1 / math.Sqrt(f.noise(i))
	}
	trend := columns.View(0, rank, columns.Rows, f.trend.Rows)
	dense.Transpose(trend, f.trend)
	// The trend's prior is flat, so its scale is free, and is set to one that single precision holds.
	unit := 1 / slices.Max(p.roots)
	err := parallel.Ranges(ctx, columns.Rows, dense.Strip, func(from, to int) {
		for i := from; i < to; i++ {
			simd.Scale(trend.Row(i), unit)
			row := columns.Row(i)
			for j, v := range row { // The core must be that of the columns as they are stored.
				row[j] = float64(float32(v * p.roots[i]))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	gram, err := columns.Gram(ctx)
	if err != nil {
		return nil, err
	}
	defer gram.Release()
	p.columns = columns.Narrow()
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
func (p *preconditioner) apply(ctx context.Context, z, r []float64) error {
	scaled, inner := floats.MulTo(make([]float64, len(r)), r, p.roots), make([]float64, p.columns.Cols)
	if err := p.columns.MulTransposed(ctx, inner, scaled); err != nil {
		return err
	}
	p.core.SolveRows(dense.Vector(inner[:p.core.Size()]))
	p.core.SolveRowsTransposed(dense.Vector(inner[:p.core.Size()]))
	err := p.columns.Mul(ctx, z, inner)
	simd.Mul(z, floats.SubTo(z, scaled, z), p.roots)
	return err
}
