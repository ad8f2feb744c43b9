package solve

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/scratch"
)

// factor is a matrix W whose W'W is the inverse, or pseudoinverse, of G + S.
type factor interface {
	whitenRows(x dense.Matrix) dense.Matrix // W x for each row, which it may overwrite
	colorRows(x dense.Matrix) dense.Matrix  // W' x, likewise
	// whiten returns W x for packed columns, which it may overwrite, and any borrowed memory.
	whiten(x dense.Panels) (dense.Panels, *scratch.Buffer)
	leaveOneOut(ctx context.Context, d *Direct) (residuals, variances []float64, err error)
	logDet() float64
}

// Direct is a solution by a factor, which also gives variances. It is generalized
// least squares: after W, the errors are independent and the trend is a projection.
type Direct struct {
	Solution
	Fit
	factor factor
	system System
	shift  float64      // the factor is of G + S + shift Basis' Basis
	white  dense.Matrix // the whitened residual, then an orthonormal basis of the whitened trend
	toUnit dense.Matrix // takes the trend's terms to the coordinates of that basis
	// resolution is the share of a prior variance below which a posterior one is not known.
	resolution float64
	// inverse holds c, then rows Z with A = W'W - Z'Z.
	inverse dense.Matrix
}

// sides returns the values and the trend's basis as rows. The least-squares trend
// is taken from the values first, so that a large offset costs no digits.
func (s System) sides() (rows dense.Matrix, coefficients []float64) {
	rows = dense.New(1+s.Trend.Rank(), s.Len())
	coefficients, rest := s.Trend.Fit(s.Values)
	copy(rows.Row(0), rest)
	s.Trend.Basis.Fill(rows.View(1, 0, rows.Rows-1, s.Len()), 0, 0)
	return rows, coefficients
}

// whitened returns a Direct that lacks only its weights.
func whitened(s System, f factor, shift float64) *Direct {
	rows, coefficients := s.sides()
	return regressed(s, f, shift, f.whitenRows(rows), coefficients)
}

// regressed is whitened for sides that have been whitened already.
func regressed(s System, f factor, shift float64, white dense.Matrix, coefficients []float64) *Direct {
	d := &Direct{factor: f, system: s, shift: shift, white: white, resolution: 8 * Eps}
	d.LogDet, d.Freedom = f.logDet(), white.Cols-s.Trend.Rank()
	d.toUnit, d.Coefficients = d.regress(white, s.Trend.Map, coefficients), coefficients
	return d
}

// weighted computes the weights, which completes a Direct.
func (d *Direct) weighted() *Direct {
	d.inverse = d.factor.colorRows(d.white.Clone())
	d.Weights = d.inverse.Row(0)
	return d
}

// Rank is the number of observations that count as independent.
func (d *Direct) Rank() int { return d.Freedom + d.system.Trend.Rank() }

// Explained is what the observations say of a few quantities. With k their
// covariances with the observations, the posterior covariance is the prior's
// - White' White + Trend' Trend - Shift' Shift.
type Explained struct {
	White        dense.Panels // W k
	Trend, Shift dense.Matrix
	resolution   float64
	buffers      [2]*scratch.Buffer
}

// Release gives back the memory of White.
func (e Explained) Release() {
	e.buffers[0].Release()
	e.buffers[1].Release()
}

// gather packs the transpose of some rows of a matrix of n columns.
func gather(fill dense.Filler, first, count, n int) (dense.Panels, *scratch.Buffer) {
	const width = 2 * dense.Strip
	x, memory := dense.BorrowPanels(dense.RoundUp(n, dense.Unit), count)
	block, buffer := dense.Borrow(count, width)
	defer buffer.Release()
	for j := 0; j < n; j += width {
		block.Cols = min(width, n-j)
		fill(block, first, j)
		x.Band(j, min(j+width, x.Rows)).PackTransposed(block)
	}
	return x, memory
}

// Explain takes the quantities from first on, for which terms has a column each.
// cross has a row for each quantity and a column for each observation.
func (d *Direct) Explain(cross dense.Filler, first int, terms dense.Matrix) (e Explained) {
	count, rank := terms.Cols, d.system.Trend.Rank()
	if count <= 2 { // A panel would be nearly all padding.
		rows := dense.New(count, d.system.Len())
		cross(rows, first, 0)
		rows = d.factor.whitenRows(rows)
		e.White, e.buffers[0] = dense.BorrowPanels(rows.Cols, count)
		e.White.PackTransposed(rows)
	} else {
		e.White, e.buffers[0] = gather(cross, first, count, d.system.Len())
		e.White, e.buffers[1] = d.factor.whiten(e.White)
	}
	e.Trend, e.Shift, e.resolution = dense.New(rank, count), dense.New(0, count), d.resolution
	if rank > 0 {
		dense.AddProduct(e.Trend, 1, d.toUnit.N(), terms)
		dense.MulAdd(e.Trend.Panels(), -1, d.white.View(1, 0, rank, d.white.Cols).N(), e.White)
	}
	if rank > 0 && d.shift > 0 {
		e.Shift = dense.New(rank, count)
		dense.AddProduct(e.Shift, math.Sqrt(d.shift), d.system.Trend.Map.N(), terms)
	}
	return e
}

// Condition turns prior variances into posterior ones. The difference is known
// only to the rounding of its terms, and is never reported as less than that.
func (e Explained) Condition(variances []float64) {
	removed := make([]float64, len(variances))
	e.White.AddColumnSquares(removed)
	for j, prior := range variances {
		added := columnSquare(e.Trend, j)
		removed[j] += columnSquare(e.Shift, j)
		variances[j] = max(prior+added-removed[j], e.resolution*removed[j])
	}
}

func columnSquare(m dense.Matrix, j int) (sum float64) {
	for i := range m.Rows {
		sum += m.At(i, j) * m.At(i, j)
	}
	return sum
}

// ConditionWith turns the prior covariance of e's quantities with another's into the posterior one.
func (e Explained) ConditionWith(other Explained, covariance dense.Matrix) {
	dense.MulAdd(covariance.Panels(), -1, e.White.T(), other.White)
	if e.Trend.Rows > 0 {
		dense.AddProduct(covariance, 1, e.Trend.T(), other.Trend)
	}
	if e.Shift.Rows > 0 {
		dense.AddProduct(covariance, -1, e.Shift.T(), other.Shift)
	}
}

// LeaveOneOut returns the residual of each observation when it is predicted from all
// the others, (A v)_i / A_ii, and that prediction's variance, 1/A_ii. An
// observation that alone decides part of the trend has an infinite variance.
func (d *Direct) LeaveOneOut(ctx context.Context) (residuals, variances []float64, err error) {
	return d.factor.leaveOneOut(ctx, d)
}

// leaveOneOut takes the rows c and Z, and the diagonal of W'W.
func leaveOneOut(inverse dense.Matrix, diagonal []float64) (residuals, variances []float64) {
	residuals, variances = slices.Clone(inverse.Row(0)), make([]float64, len(diagonal))
	z := inverse.View(1, 0, inverse.Rows-1, inverse.Cols)
	for i, whole := range diagonal {
		if left := whole - columnSquare(z, i); left > 1e-10*whole {
			residuals[i], variances[i] = residuals[i]/left, 1/left
		} else {
			residuals[i], variances[i] = 0, math.Inf(1)
		}
	}
	return residuals, variances
}

// Toward returns the solution after the posterior covariance with one quantity is
// added to the mean, but for that quantity's own unit. The quantity has the
// covariances k with the observations, and the terms h.
func (d *Direct) Toward(k, h []float64) Solution {
	rank := d.system.Trend.Rank()
	basis, white := d.white.View(1, 0, rank, d.white.Cols), d.factor.whitenRows(dense.Vector(slices.Clone(k)))
	unexplained := d.toUnit.Apply(h)
	floats.Sub(unexplained, basis.Apply(white.Data))
	basis.AddRows(white.Data, 1, unexplained)
	moved := Solution{slices.Clone(d.Weights), slices.Clone(d.Coefficients)}
	floats.Sub(moved.Weights, d.factor.colorRows(white).Data)
	d.toUnit.AddRows(moved.Coefficients, 1, unexplained)
	d.system.Trend.Map.AddRows(moved.Coefficients, -d.shift, d.system.Trend.Map.Apply(h))
	return moved
}
