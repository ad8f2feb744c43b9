package solve

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// pseudoinverse is the factor W = P C^-1 F', where K ~ F F' by pivoted Cholesky,
// C = F'F has the eigenvalues of K, and P drops those that count as zero.
type pseudoinverse struct {
	f       dense.Matrix
	core    *dense.Triangle // the Cholesky factor of C
	dropped dense.Matrix    // orthonormal eigenvectors of C, one a row
	logSum  float64         // of the eigenvalues that are kept
	scales  []float64       // by which the observations were divided
}

// Pseudoinverse is Theorem 4.1, c = K^+ v: the least empirical error and, among
// such fits, the least norm. Eigenvalues below m eps lambda_max count as zero.
func Pseudoinverse(ctx context.Context, s System) (*Direct, error) {
	n := s.Len()
	diagonal, own := s.Diagonals()
	simd.Axpy(diagonal, 1, own)
	// With the trend's directions in the range, least squares covers them too.
	shift := s.definiteShift()
	if shift == 0 && s.Trend.Rank() > 0 {
		shift = max(floats.Sum(diagonal)/float64(n), 1e-300)
	}
	p := &pseudoinverse{scales: slices.Repeat([]float64{1}, n)}
	for i := range n {
		diagonal[i] += shift * columnSquare(s.Trend.Basis, i)
		s.Mixed = s.Mixed || own[i] != own[0]
	}
	for i := range n {
		if s.Mixed && diagonal[i] > 0 {
			p.scales[i], diagonal[i] = math.Sqrt(diagonal[i]), 1
		}
	}
	// What pivoting leaves has a norm below m times its tolerance, so far below the cutoff.
	trace := floats.Sum(diagonal)
	pivoted := dense.NewPivoted(p.selector(s, own, shift), diagonal, n, 0)
	if err := pivoted.Grow(ctx, n, float64(max(n, 64))/4*Eps*floats.Max(diagonal)); err != nil {
		return nil, err
	}
	if len(pivoted.Pivots) == 0 {
		return nil, errors.New("the kernel is zero on all the data")
	}
	p.f = pivoted.Factor
	gram, err := p.f.Gram(ctx)
	if err != nil {
		return nil, err
	}
	defer gram.Release()
	if p.core, err = dense.Cholesky(ctx, gram.Size(), gram.Fill); err != nil {
		return nil, err
	}
	cutoff := float64(n) * Eps * largestEigenvalue(ctx, gram)
	if err := p.dropSmall(ctx, cutoff); err != nil {
		return nil, err
	}
	d := whitened(s, p, shift).weighted()
	d.Freedom -= p.dropped.Rows
	// Dropping eigenvalues adds as much uncertainty as noise of variance cutoff would, at a leverage of rank/m.
	d.resolution = cutoff * float64(d.Rank()) / trace
	return d, nil
}

// selector describes the shifted and scaled matrix.
func (p *pseudoinverse) selector(s System, own []float64, shift float64) dense.Selector {
	all := make([]int, s.Len())
	for i := range all {
		all[i] = i
	}
	return func(rows, cols []int) dense.Filler {
		fill := plusProduct(s.Signal(rows, cols), shift, columnsOf(s.Trend.Basis, rows), columnsOf(s.Trend.Basis, cols))
		if rows == nil {
			rows = all
		}
		return func(dst dense.Matrix, i, j int) {
			fill(dst, i, j)
			for r, row := range rows[i : i+dst.Rows] {
				if own[row] == 0 && !s.Mixed {
					continue
				}
				for c, col := range cols[j : j+dst.Cols] {
					if row == col {
						dst.Row(r)[c] += own[row]
					}
					dst.Row(r)[c] /= p.scales[row] * p.scales[col]
				}
			}
		}
	}
}

func columnsOf(m dense.Matrix, index []int) dense.Matrix {
	if index == nil {
		return m
	}
	out := dense.New(m.Rows, len(index))
	m.Select(nil, index)(out, 0, 0)
	return out
}

// largestEigenvalue is the power method.
func largestEigenvalue(ctx context.Context, a *dense.Triangle) (value float64) {
	x, y := make([]float64, a.Size()), make([]float64, a.Size())
	for i := range x {
		x[i] = a.Diagonal(i)
	}
	for range 20 {
		simd.Scale(x, 1/floats.Norm(x, 2))
		last := value
		if a.MulSymmetric(ctx, y, x) != nil {
			break
		}
		if value, x, y = floats.Norm(y, 2), y, x; value-last < 1e-6*value {
			break
		}
	}
	return value
}

// dropSmall finds the eigenvectors of C below the cutoff, by inverse iteration on
// a subspace. C is graded, so its pivots tell how many there can be, and a
// subspace that reaches well above the cutoff converges in a few steps.
func (p *pseudoinverse) dropSmall(ctx context.Context, cutoff float64) error {
	rank, count := p.core.Size(), 0
	p.logSum, p.dropped = p.core.LogDet(), dense.New(0, rank)
	for i := range rank {
		if d := p.core.Diagonal(i); d*d < 20*cutoff {
			count++
		}
	}
	count = min(rank, count+8)
	space := randomRows(count, rank)
	for range 4 {
		err := parallel.Ranges(ctx, count, dense.Strip, func(from, to int) {
			p.core.SolveRows(space.View(from, 0, to-from, rank))
			p.core.SolveRowsTransposed(space.View(from, 0, to-from, rank))
		})
		if err != nil {
			return err
		}
		orthonormalize(space, 0)
	}
	// Ritz pairs of cutoff C^-1, whose eigenvalues above 1 are the ones to drop.
	half, small := space.Clone(), dense.New(count, count)
	p.core.SolveRows(half)
	dense.AddOuter(small, cutoff, half, half)
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(count, small.Data), true) {
		return errors.New("the eigenvalues did not converge")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	first := 0
	for _, value := range eigen.Values(nil) {
		if value <= 1 {
			first++
		} else {
			p.logSum -= math.Log(cutoff / value)
		}
	}
	raw := vectors.RawMatrix()
	p.dropped = dense.New(count-first, rank)
	ritz := dense.Matrix{Data: raw.Data, Rows: count, Cols: count, Stride: raw.Stride}
	dense.AddProduct(p.dropped, 1, ritz.View(0, first, count, count-first).T(), space)
	return nil
}

// filter replaces each row x by P C^-1 P x. P comes first as well, since C^-1
// would magnify what is to be dropped.
func (p *pseudoinverse) filter(x dense.Matrix) {
	drop := func() {
		if p.dropped.Rows > 0 {
			along := dense.New(x.Rows, p.dropped.Rows)
			dense.AddOuter(along, 1, x, p.dropped)
			dense.AddProduct(x, -1, along.N(), p.dropped)
		}
	}
	drop()
	p.core.SolveRows(x)
	p.core.SolveRowsTransposed(x)
	drop()
}

func (p *pseudoinverse) unscale(x dense.Matrix) {
	for i := range x.Rows {
		floats.Div(x.Row(i), p.scales)
	}
}

func (p *pseudoinverse) whitenRows(x dense.Matrix) dense.Matrix {
	p.unscale(x)
	white := dense.New(x.Rows, p.f.Cols)
	if x.Rows < 8 {
		for i := range x.Rows {
			p.f.AddRows(white.Row(i), 1, x.Row(i))
		}
	} else {
		dense.AddProduct(white, 1, x.N(), p.f)
	}
	p.filter(white)
	return white
}

func (p *pseudoinverse) colorRows(x dense.Matrix) dense.Matrix {
	p.filter(x)
	out := dense.New(x.Rows, p.f.Rows)
	for i := range x.Rows {
		copy(out.Row(i), p.f.Apply(x.Row(i)))
	}
	p.unscale(out)
	return out
}

func (p *pseudoinverse) whiten(x dense.Panels) (dense.Panels, *scratch.Buffer) {
	rows := dense.New(x.Cols, p.f.Rows)
	x.UnpackTransposed(rows)
	white, buffer := dense.BorrowPanels(p.f.Cols, x.Cols)
	white.PackTransposed(p.whitenRows(rows))
	return white, buffer
}

func (p *pseudoinverse) logDet() float64 {
	sum := p.logSum
	for _, scale := range p.scales {
		sum += 2 * math.Log(scale)
	}
	return sum
}

// diagonals returns those of K^+ and of the projection K K^+.
func (p *pseudoinverse) diagonals(ctx context.Context) (inverse, leverage []float64, err error) {
	inverse, leverage = make([]float64, p.f.Rows), make([]float64, p.f.Rows)
	err = parallel.Ranges(ctx, p.f.Rows, dense.Strip, func(from, to int) {
		w := p.f.View(from, 0, to-from, p.f.Cols).Clone()
		p.filter(w)
		for i := from; i < to; i++ {
			row := w.Row(i - from)
			inverse[i], leverage[i] = simd.Dot(row, row)/(p.scales[i]*p.scales[i]), simd.Dot(row, p.f.Row(i))
		}
	})
	return inverse, leverage, err
}

// leaveOneOut corrects the usual formula, which fails for a row that the others
// determine. Such a row has a leverage h below 1. Its leave-one-out residual is its
// residual over 1 - h, as in least squares, and its variance is at the solution's resolution.
func (p *pseudoinverse) leaveOneOut(ctx context.Context, d *Direct) (residuals, variances []float64, err error) {
	inverse, leverage, err := p.diagonals(ctx)
	if err != nil {
		return nil, nil, err
	}
	residuals, variances = leaveOneOut(d.inverse, inverse)
	_, rest := d.system.Trend.Fit(d.system.Values)
	fitted := p.f.Apply(p.whitenRows(dense.Vector(slices.Clone(rest))).Data)
	for i, h := range leverage {
		if 1-h > 1e-6 {
			residuals[i] = (rest[i] - fitted[i]*p.scales[i]) / (1 - h)
			variances[i] = d.resolution * simd.Dot(p.f.Row(i), p.f.Row(i)) * p.scales[i] * p.scales[i]
		}
	}
	return residuals, variances, nil
}
