package solve

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/simd"
)

// Path solves K + shift I for every shift from one reduction of K.
type Path struct {
	reduction *dense.Reduction
	system    System // in the band's coordinates
}

// NewPath reduces the Signal of a system. A spline's is first restricted to the
// weights that its trend allows.
func NewPath(ctx context.Context, s System) (*Path, error) {
	n, fill, q := s.Len(), s.Signal(nil, nil), s.Trend.Basis
	if s.Conditional {
		// P K P = K - q'b - b'q, with b = q K - (q K q') q/2.
		b := dense.New(q.Rows, n)
		err := parallel.Ranges(ctx, n, dense.Strip, func(from, to int) {
			rows := dense.New(to-from, n)
			fill(rows, from, 0)
			dense.AddOuter(b.View(0, from, q.Rows, to-from), 1, q, rows)
		})
		if err != nil {
			return nil, err
		}
		for k := range q.Rows {
			q.AddRows(b.Row(k), -0.5, q.Apply(b.Row(k)))
		}
		fill = plusProduct(plusProduct(fill, -1, q, b), -1, b, q)
		// Left at 0, the trend's directions would swamp the inverse's diagonal under a small shift. Any
		// eigenvalue there gives the same solution, and this one exceeds all the others.
		fill = plusProduct(fill, s.definiteShift()/4, q, q)
	}
	reduction, err := dense.Reduce(ctx, n, fill)
	if err != nil {
		return nil, err
	}
	_, s.Values = s.Trend.Fit(s.Values)
	s.Trend.Basis = q.Clone()
	reduction.ToBand(dense.Vector(s.Values))
	reduction.ToBand(s.Trend.Basis)
	return &Path{reduction, s}, nil
}

// Eigenvalues returns those of K, the largest first.
func (p *Path) Eigenvalues(ctx context.Context) ([]float64, error) {
	values, err := p.reduction.Eigenvalues(ctx)
	if err != nil || !p.system.Conditional {
		return values, err
	}
	rank := p.system.Trend.Rank()
	return append(values[rank:], make([]float64, rank)...), nil
}

// Step is the solution at one shift, for the observations that were asked for.
type Step struct {
	Fit
	Weights              []float64
	Residuals, Variances []float64 // left out one at a time
}

// At solves for one shift. It reports on one strip of observations in every so
// many, since each costs a banded solve; every = 1 gives them all.
func (p *Path) At(ctx context.Context, shift float64, every int) (Step, error) {
	l, err := p.reduction.Factor(ctx, shift)
	if err != nil {
		return Step{}, err
	}
	defer l.Release()
	basis, err := p.reduction.Basis(ctx)
	if err != nil {
		return Step{}, err
	}
	// Observation i is W e_i after whitening. Its length and its components along
	// the whitened residual and trend are A_ii, c_i and Z_i.
	const width = dense.Unit
	d, n := whitened(p.system, triangular{l}, 0), p.system.Len()
	white := dense.New(dense.RoundUp(d.white.Rows, simd.TileRows), n)
	copy(white.Data, d.white.Data)
	strips := (n + width*every - 1) / (width * every)
	count := min(strips*width, (strips-1)*width+n-(strips-1)*width*every)
	inverse, diagonal := dense.New(white.Rows, count), make([]float64, count)
	err = parallel.Ranges(ctx, count, width, func(from, to int) {
		x, buffer := dense.BorrowPanels(l.Padded(), to-from)
		defer buffer.Release()
		x.Copy(basis.View(0, from*every, x.Rows, x.Cols))
		l.Solve(x)
		x.AddColumnSquares(diagonal[from:to])
		dense.Mul(inverse.View(0, from, white.Rows, to-from).Panels(), 1, white.N(), x)
	})
	step := Step{Fit: d.Fit, Weights: slices.Clone(inverse.Row(0))}
	step.Residuals, step.Variances = leaveOneOut(inverse, diagonal)
	return step, err
}
