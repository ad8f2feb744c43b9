package kernel

import (
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// Polynomial is (offset + p)^degree, with p as for [Linear]. Its last parameter is the offset.
func Polynomial(degree int, center []float64, axes []Axis) Kernel {
	return newComposite(power{degree, 1}, &inner{axes: slices.Clone(axes), center: slices.Clone(center)}, axes)
}

type power struct {
	degree int
	offset float64
}

// derivative sets dst to scale times the k-th derivative.
func (p power) derivative(dst, s []float64, k int, scale float64) {
	for n := range k {
		scale *= float64(p.degree - n)
	}
	fill(dst, scale)
	for range p.degree - k {
		simd.MulQuadratic(dst, dst, s, p.offset, 1, 0)
	}
}

func (p power) Derivatives(dst Matrix, s []float64) {
	for k := range dst.Rows {
		p.derivative(dst.Row(k), s, k, 1)
	}
}

func (p power) shapeDerivatives(dst Matrix, s []float64, _ int) {
	for k := range dst.Rows {
		p.derivative(dst.Row(k), s, k+1, p.offset)
	}
}

func (p power) shapes() []float64 { return []float64{p.offset} }

func (p power) withShapes(values []float64) Profile { return power{p.degree, values[0]} }

func (power) Smoothness() int { return infinitelySmooth }

// inner is the metric s = p.
type inner struct {
	axes            []Axis
	center, lengths []float64
}

func (m *inner) with(lengths, _ []float64) metric { return &inner{m.axes, m.center, lengths} }

func (*inner) extra() []float64 { return nil }

// view has a column for each axis, centered and scaled, then the codes of each
// categorical axis, whose first column is zero. Columns are padded to whole panels.
func (m *inner) view(p Points) (Points, *scratch.Buffer) {
	stride := dense.RoundUp(p.Len, dense.Unit) | 8
	buffer := scratch.Get(2 * len(m.axes) * stride)
	v := Points{Data: buffer.Data, Len: p.Len, Dim: 2 * len(m.axes), Stride: stride}
	for d, axis := range m.axes {
		clear(v.Data[d*stride+p.Len : (d+1)*stride])
		if axis.Categorical {
			clear(v.Column(d))
			copy(v.Column(len(m.axes)+d), p.Column(axis.Column))
		} else {
			simd.Affine(v.Column(d), p.Column(axis.Column), -m.center[d], 1/m.lengths[d])
		}
	}
	return v, buffer
}

func (m *inner) numeric(v Points) dense.Matrix {
	return dense.Matrix{Data: v.Data, Rows: len(m.axes), Cols: v.Len, Stride: v.Stride}
}

// eachMatch visits the pairs of points that share a level on some axis.
func (m *inner) eachMatch(a, b Points, visit func(axis, i, j int, weight float64)) {
	for d, axis := range m.axes {
		if !axis.Categorical {
			continue
		}
		for i, level := range a.Column(len(m.axes) + d) {
			for j, other := range b.Column(len(m.axes) + d) {
				if level == other {
					visit(d, i, j, 1/(m.lengths[d]*m.lengths[d]))
				}
			}
		}
	}
}

func (m *inner) fill(s dense.Matrix, a, b Points) {
	s.Clear()
	m.add(s, a, b)
}

func (m *inner) add(s dense.Matrix, a, b Points) {
	dense.MulAdd(s.Panels(), 1, m.numeric(a).T(), m.numeric(b).Panels())
	m.eachMatch(a, b, func(_, i, j int, weight float64) { s.Row(i)[j] += weight })
}

func (m *inner) pullback(gradient []float64, weights dense.Matrix, a, b Points) {
	sums, buffer := dense.Borrow(a.Len, dense.RoundUp(len(m.axes), simd.TileCols))
	defer buffer.Release()
	right, rightBuffer := dense.BorrowPanels(b.Len, len(m.axes))
	defer rightBuffer.Release()
	right.PackTransposed(m.numeric(b))
	dense.Mul(sums.Panels(), 1, weights.N(), right)
	for d := range m.axes {
		for i, x := range a.Column(d) {
			gradient[d] -= 2 * x * sums.At(i, d)
		}
	}
	m.eachMatch(a, b, func(d, i, j int, weight float64) { gradient[d] -= 2 * weight * weights.At(i, j) })
}

func (m *inner) move(gradient []float64, weights dense.Matrix, a, b Points) {
	left, leftBuffer := m.view(a)
	defer leftBuffer.Release()
	right, rightBuffer := m.view(b)
	defer rightBuffer.Release()
	ofLeft, ofRight, buffer := moments(weights, m.numeric(left), m.numeric(right))
	defer buffer.Release()
	for d, axis := range m.axes {
		gradient[d] -= 2 * simd.Dot(ofLeft.Row(d), left.Column(d))
		simd.Axpy(a.adjoint(axis.Column), 1/m.lengths[d], ofLeft.Row(d))
		simd.Axpy(b.adjoint(axis.Column), 1/m.lengths[d], ofRight.Row(d))
	}
	m.eachMatch(left, right, func(d, i, j int, weight float64) { gradient[d] -= 2 * weight * weights.At(i, j) })
}

func (m *inner) term(dst []float64, f factor, a Points, i int, b Points) {
	inverse := 1 / m.lengths[f.axis]
	switch {
	case f.left > 1 || f.right > 1:
		clear(dst)
	case f.right == 0:
		simd.Affine(dst, b.Column(f.axis), 0, inverse)
	case f.left == 0:
		fill(dst, a.At(i, f.axis)*inverse)
	default:
		fill(dst, inverse*inverse)
	}
}
