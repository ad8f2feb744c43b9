// Package kernel holds covariance functions. Most programs name a kernel in a
// kernfit.Spec and never import this package; it is for writing a new one.
//
// A kernel of distance needs only a [Profile]: [Radial] adds lengths, categories,
// slopes and gradients. Any other kernel implements [Kernel].
//
// Below, r^2 = sum_i ((x_i - x'_i)/length_i)^2, and every formula is multiplied
// by the variance. A new kernel has a variance and lengths of 1.
package kernel

import "github.com/kernfit/kernfit/internal/dense"

// Kernel is a covariance function k(x, x'). It is immutable and safe for concurrent use.
type Kernel interface {
	// Block sets element (i, j) of dst to k at point i of a and point j of b,
	// differentiated as the two sets ask.
	Block(dst Matrix, a, b Points)

	// Pullback adds to gradient the derivative of sum_ij weights_ij Block_ij by
	// the logarithm of each parameter.
	Pullback(gradient []float64, weights Matrix, a, b Points)

	// Parameters returns the variance, a length for each axis, then any others.
	// A sum or product lists those of its parts in turn.
	Parameters() []float64

	// WithParameters returns the same kernel with other parameters.
	WithParameters(values []float64) Kernel

	// Differentiable reports whether functions drawn from the kernel have the
	// derivative by the listed columns.
	Differentiable(columns []int) bool
}

// Convolution is a kernel k(x - x') with a Fourier transform S. Its squared norm
// of f is (2 pi)^-D times the integral of |f(w)|^2 / S(w), so it penalizes the
// frequencies at which S is small.
type Convolution interface {
	// SpectralDensity returns S at an angular frequency, given by column. It
	// reports false if this kernel has no transform after all.
	SpectralDensity(frequency []float64) (float64, bool)
}

// Axis is a column of the points that a kernel reads. Axes are given in order of column.
type Axis struct {
	Column int
	// A categorical column holds whole-number codes, any two of which are 1 apart.
	Categorical bool
}

// Points is a set of points, stored by column.
type Points struct {
	Data     []float64
	Len, Dim int
	Stride   int // from one column to the next
	// Derivative lists the columns by which to differentiate at every point:
	// none for values, {i} for a slope, {i, j} for a second derivative.
	Derivative []int
	// Adjoint is nil, or laid out as Data is. If both sets of a Pullback have it, and neither
	// has a Derivative, a radial, linear or polynomial kernel adds to it the derivative by each coordinate.
	Adjoint []float64
}

// Column returns one coordinate of all points.
func (p Points) Column(c int) []float64 { return p.Data[c*p.Stride:][:p.Len] }

func (p Points) adjoint(c int) []float64 { return p.Adjoint[c*p.Stride:][:p.Len] }

// At returns coordinate c of point i.
func (p Points) At(i, c int) float64 { return p.Data[c*p.Stride+i] }

// Slice returns the points from index from up to index to.
func (p Points) Slice(from, to int) Points {
	p.Data, p.Len = p.Data[min(from, len(p.Data)):], to-from
	if p.Adjoint != nil {
		p.Adjoint = p.Adjoint[min(from, len(p.Adjoint)):]
	}
	return p
}

// Matrix is a row-major block of numbers.
type Matrix struct {
	Data               []float64
	Rows, Cols, Stride int
}

// Row returns row i, sharing its memory.
func (m Matrix) Row(i int) []float64 { return dense.Matrix(m).Row(i) }

// order counts the listed columns that are among the axes. A category has no slope.
func order(axes []Axis, columns []int) (count int, possible bool) {
	for _, column := range columns {
		if i := axisOf(axes, column); i >= 0 {
			if axes[i].Categorical {
				return 0, false
			}
			count++
		}
	}
	return count, true
}

// axisOf returns the axis that reads a column, or -1.
func axisOf(axes []Axis, column int) int {
	for i, axis := range axes {
		if axis.Column == column {
			return i
		}
	}
	return -1
}
