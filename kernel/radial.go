package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// Radial returns the kernel phi(r^2) over one or more axes.
func Radial(profile Profile, axes []Axis) Kernel {
	e := newEuclidean(axes)
	_, e.rounds = profile.(tolerant)
	e.rounds = e.rounds && profile.Smoothness() > 0 && !hasCategory(axes)
	return newComposite(profile, e, axes)
}

func hasCategory(axes []Axis) bool {
	return slices.ContainsFunc(axes, func(a Axis) bool { return a.Categorical })
}

// tolerant marks a profile that can write its values over s and, if smooth, is
// unharmed by an s that is off by a rounding error, even below zero.
type tolerant interface{ tolerant() }

// euclidean is the metric s = r^2.
type euclidean struct {
	axes   []simd.Axis
	rounds bool // s may be computed as a product
}

func newEuclidean(axes []Axis) *euclidean {
	e := &euclidean{axes: make([]simd.Axis, len(axes))}
	for i, axis := range axes {
		e.axes[i] = simd.Axis{Column: axis.Column, Cap: math.MaxFloat64}
		if axis.Categorical {
			e.axes[i].Cap = 1
		}
	}
	return e
}

func (e *euclidean) with(lengths, _ []float64) metric {
	next := &euclidean{slices.Clone(e.axes), e.rounds}
	for i, length := range lengths {
		next.axes[i].Weight = 1 / (length * length)
	}
	return next
}

func (*euclidean) extra() []float64 { return nil }

func (*euclidean) view(p Points) (Points, *scratch.Buffer) { return p, nil }

func (e *euclidean) fill(s dense.Matrix, a, b Points) {
	if e.rounds && len(e.axes) >= 6 && min(a.Len, b.Len) >= 2*dense.Unit && e.fillByProduct(s, a, b) {
		return
	}
	for i := range s.Rows {
		simd.Distances(s.Row(i), e.axes, a.Data[i:], a.Stride, b.Data, b.Stride)
	}
}

// fillByProduct computes s = |a|^2 + |b|^2 - 2 a'b, about the first point of b,
// at a third of the cost of differences. Its error grows with the squared norms,
// so it declines points that spread over many lengths.
func (e *euclidean) fillByProduct(s dense.Matrix, a, b Points) bool {
	const largestNorm = 16
	dim := len(e.axes)
	left, leftBuffer := dense.Borrow(dim+2, a.Len)
	defer leftBuffer.Release()
	right, rightBuffer := dense.Borrow(dim+2, dense.RoundUp(b.Len, dense.Unit)|8)
	defer rightBuffer.Release()
	right.View(0, b.Len, right.Rows, right.Cols-b.Len).Clear()
	right.Cols = b.Len
	simd.Distances(left.Row(dim), e.axes, b.Data, b.Stride, a.Data, a.Stride)
	simd.Distances(right.Row(dim+1), e.axes, b.Data, b.Stride, b.Data, b.Stride)
	if max(floats.Max(left.Row(dim)), floats.Max(right.Row(dim+1))) > largestNorm {
		return false
	}
	fill(left.Row(dim+1), 1)
	fill(right.Row(dim), 1)
	for d, axis := range e.axes {
		center := b.At(0, axis.Column)
		simd.Affine(left.Row(d), a.Column(axis.Column), -center, -2*axis.Weight)
		simd.Affine(right.Row(d), b.Column(axis.Column), -center, 1)
	}
	dense.Mul(s.Panels(), 1, left.T(), right.Panels())
	return true
}

func (e *euclidean) pullback(gradient []float64, weights dense.Matrix, a, b Points) {
	if e.rounds && len(e.axes) >= 12 && min(a.Len, b.Len) >= 2*dense.Unit { // products are then the cheaper way
		e.move(gradient, weights, a, b)
		return
	}
	for i := range weights.Rows {
		row := weights.Row(i)
		for d, axis := range e.axes {
			squares := simd.WeightedSquares(row, b.Column(axis.Column), a.At(i, axis.Column), axis.Cap)
			gradient[d] -= 2 * axis.Weight * squares
		}
	}
}

// move takes ds/dx = 2 weight (x - x') from two products with the weights. As s is
// homogeneous, the derivative by a log length is minus the sum of x ds/dx over both sets.
func (e *euclidean) move(gradient []float64, weights dense.Matrix, a, b Points) {
	dim := len(e.axes)
	centered := func(p Points) (dense.Matrix, *scratch.Buffer) {
		x, buffer := dense.Borrow(dim+1, p.Len)
		for d, axis := range e.axes {
			simd.Affine(x.Row(d), p.Column(axis.Column), -b.At(0, axis.Column), 1)
		}
		simd.Affine(x.Row(dim), x.Row(0), 0, 0)
		simd.Affine(x.Row(dim), x.Row(dim), 1, 1)
		return x, buffer
	}
	left, leftBuffer := centered(a)
	defer leftBuffer.Release()
	right, rightBuffer := centered(b)
	defer rightBuffer.Release()
	ofLeft, ofRight, buffer := moments(weights, left, right)
	defer buffer.Release()
	spare := scratch.Get(max(a.Len, b.Len))
	defer spare.Release()
	for d, axis := range e.axes {
		if axis.Cap == 1 {
			for i := range weights.Rows {
				squares := simd.WeightedSquares(weights.Row(i), b.Column(axis.Column), a.At(i, axis.Column), 1)
				gradient[d] -= 2 * axis.Weight * squares
			}
			continue
		}
		side := func(p Points, x, moments dense.Matrix) {
			pull := moments.Row(d)
			own := spare.Data[:len(pull)]
			simd.Mul(own, x.Row(d), moments.Row(dim))
			simd.Axpy(pull, -1, own)
			gradient[d] += 2 * axis.Weight * simd.Dot(pull, x.Row(d))
			if p.Adjoint != nil {
				simd.Axpy(p.adjoint(axis.Column), -2*axis.Weight, pull)
			}
		}
		side(a, left, ofLeft)
		side(b, right, ofRight)
	}
}

// moments returns, for the points of each side of some weights, the weighted sums
// of the other side's coordinates. Coordinates are rows, in both.
func moments(weights, left, right dense.Matrix) (ofLeft, ofRight dense.Matrix, buffer *scratch.Buffer) {
	dim := left.Rows
	work, buffer := dense.Borrow(dim, 2*left.Cols+right.Cols)
	clear(work.Data[:dim*work.Cols])
	byPoint := dense.Matrix{Data: work.Data, Rows: left.Cols, Cols: dim, Stride: dim}
	ofLeft = dense.Matrix{Data: work.Data[dim*left.Cols:], Rows: dim, Cols: left.Cols, Stride: left.Cols}
	ofRight = dense.Matrix{Data: work.Data[2*dim*left.Cols:], Rows: dim, Cols: right.Cols, Stride: right.Cols}
	dense.AddOuter(byPoint, 1, weights, right)
	dense.Transpose(ofLeft, byPoint)
	dense.AddProduct(ofRight, 1, left.N(), weights)
	return ofLeft, ofRight, buffer
}

func (e *euclidean) term(dst []float64, f factor, a Points, i int, b Points) {
	axis := e.axes[f.axis]
	scale := 2 * axis.Weight * float64(1-2*(f.right%2))
	switch f.left + f.right {
	case 1:
		simd.Affine(dst, b.Column(axis.Column), -a.At(i, axis.Column), -scale)
	case 2:
		fill(dst, scale)
	default:
		clear(dst)
	}
}
