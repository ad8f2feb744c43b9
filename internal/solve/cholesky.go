package solve

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// ErrSingular reports a matrix whose Cholesky factor is missing or unsafe.
var ErrSingular = dense.ErrNotPositive

// triangular is the factor W = L^-1.
type triangular struct{ *dense.Triangle }

func (t triangular) whitenRows(x dense.Matrix) dense.Matrix { t.SolveRows(x); return x }

func (t triangular) colorRows(x dense.Matrix) dense.Matrix { t.SolveRowsTransposed(x); return x }

func (t triangular) whiten(x dense.Panels) (dense.Panels, *scratch.Buffer) {
	t.Solve(x)
	return x.Band(0, t.Size()), nil
}

func (t triangular) leaveOneOut(ctx context.Context, d *Direct) (residuals, variances []float64, err error) {
	diagonal, err := t.InverseDiagonal(ctx)
	if err != nil {
		return nil, nil, err
	}
	residuals, variances = leaveOneOut(d.inverse, diagonal)
	return residuals, variances, nil
}

func (t triangular) logDet() float64 { return t.LogDet() }

// Cholesky solves a positive definite system: Theorem 5.1, c = (K + gamma m I)^-1 v.
func Cholesky(ctx context.Context, s System) (*Direct, error) {
	shift := s.definiteShift()
	l, err := dense.Cholesky(ctx, s.Len(), plusProduct(s.Fill, shift, s.Trend.Basis, s.Trend.Basis))
	if err != nil {
		return nil, err
	}
	return whitened(s, triangular{l}, shift).weighted(), nil
}

// definiteShift makes a spline's matrix positive definite. Adding a multiple of
// Basis' Basis changes nothing for weights with H c = 0, and a multiple of the
// order of m max|G| outweighs all that is negative.
func (s System) definiteShift() float64 {
	if !s.Conditional {
		return 0
	}
	row, far := dense.New(1, s.Len()), 0
	for range 2 { // The largest entry of a row leads to a row that has about the largest of all.
		s.Signal(nil, nil)(row, far, 0)
		simd.Mul(row.Data, row.Data, row.Data)
		far = floats.MaxIdx(row.Data)
	}
	return 16 * float64(s.Len()) * max(math.Sqrt(row.Data[far]), 1e-300)
}

// Extend solves a system whose leading observations are those of d, in the time
// that the new rows of the factor take.
func (d *Direct) Extend(ctx context.Context, s System) (*Direct, error) {
	t, ok := d.factor.(triangular)
	if !ok || d.shift > 0 {
		return Cholesky(ctx, s)
	}
	rows, coefficients := s.sides()
	l, err := t.Extend(ctx, s.Len(), s.Fill, rows)
	if err != nil {
		return nil, err
	}
	return regressed(s, triangular{l}, 0, rows, coefficients).weighted(), nil
}

// bulk is the factor W = L^-1, prepared for very many quantities.
type bulk struct {
	triangular
	fast *dense.Bulk
}

func (b bulk) whiten(x dense.Panels) (dense.Panels, *scratch.Buffer) {
	if x.Cols != dense.Wide {
		return b.triangular.whiten(x)
	}
	b.fast.Solve(x)
	return x.Band(0, b.Size()), nil
}

// InBulk returns a solution whose Explain is faster for dense.Wide quantities at a
// time, or d itself. That needs rows of one size, and enough noise that the larger
// rounding errors do not show in a variance.
func (d *Direct) InBulk(ctx context.Context) (*Direct, error) {
	t, ok := d.factor.(triangular)
	signal, own := d.system.Diagonals()
	if !ok || d.shift > 0 || d.system.Mixed || slices.Min(own) < 1e-6*(slices.Max(signal)+slices.Max(own)) {
		return d, nil
	}
	fast, err := t.Bulk(ctx)
	if fast == nil || err != nil {
		return d, err
	}
	faster := *d
	faster.factor = bulk{t, fast}
	return &faster, nil
}

// Safe reports whether a Cholesky solution of exact data is reliable: the smallest
// eigenvalue is well clear of those that Theorem 4.1 counts as zero. With noise
// on every observation it always is.
func (d *Direct) Safe() bool {
	t, ok := d.factor.(triangular)
	n := d.system.Len()
	if !ok || d.system.Noisy {
		return true
	}
	signal, own := d.system.Diagonals()
	if d.system.Mixed || slices.Max(own) > 0 {
		// Units differ, so judge each exact observation by the share of its variance that earlier ones leave.
		for i := range n {
			if own[i] == 0 && t.Diagonal(i)*t.Diagonal(i) < 1e-12*signal[i] {
				return false
			}
		}
		return true
	}
	x, growth := randomRows(1, n), 0.0
	for range 2 { // inverse iteration
		simd.Scale(x.Data, 1/floats.Norm(x.Data, 2))
		growth = floats.Norm(t.colorRows(t.whitenRows(x)).Data, 2)
	}
	largest := floats.Sum(signal) + d.shift
	return 1/growth > 10*float64(n)*Eps*largest
}

func randomRows(rows, cols int) dense.Matrix {
	x, rng := dense.New(rows, cols), rand.New(rand.NewPCG(0, 0))
	for i := range x.Data {
		x.Data[i] = rng.NormFloat64()
	}
	return x
}

// Release gives back the memory of a Cholesky solution that will not be used again.
func (d *Direct) Release() {
	if t, ok := d.factor.(triangular); ok {
		t.Release()
	}
}

// EvidenceGradient differentiates LogEvidence(scale) for a Cholesky solution. That
// is the sum of the entries of d(G + S), weighted by (c c'/scale - A)/2, so
// pullback gets each block of those weights as it is made.
func (d *Direct) EvidenceGradient(
	ctx context.Context, gradient []float64, scale float64,
	pullback func(gradient []float64, weights dense.Matrix, i, j int),
) error {
	if m, ok := d.system.Matrix.(interface{ Coupled() bool }); !ok || !m.Coupled() {
		return d.gradientByBlock(ctx, gradient, scale, pullback)
	}
	// Such a matrix costs the same over all the weights as over one block of them.
	whole := dense.New(d.system.Len(), d.system.Len())
	err := d.gradientByBlock(ctx, gradient, scale, func(_ []float64, block dense.Matrix, i, j int) {
		block.Fill(whole.View(i, j, block.Rows, block.Cols), 0, 0)
	})
	simd.Scale(whole.Data, -1)
	pullback(gradient, whole, 0, 0)
	return err
}

func (d *Direct) gradientByBlock(
	ctx context.Context, gradient []float64, scale float64,
	pullback func(gradient []float64, weights dense.Matrix, i, j int),
) error {
	rows := d.inverse.Clone()
	simd.Scale(rows.Row(0), 1/math.Sqrt(scale))
	err := d.factor.(triangular).SumOverInverse(ctx, gradient, func(sum []float64, block dense.Matrix, i, j int) {
		dense.AddProduct(block, -1, rows.View(0, i, rows.Rows, block.Rows).T(), rows.View(0, j, rows.Rows, block.Cols))
		// What lies left of the diagonal square stands for its mirror image too.
		for r := 0; i-j < block.Cols && r < block.Rows; r++ {
			simd.Scale(block.Row(r)[i-j:], 0.5)
		}
		pullback(sum, block, i, j)
	})
	simd.Scale(gradient, -1)
	return err
}
