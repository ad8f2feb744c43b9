package kernel

import (
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// Linear is p = sum_i (x_i - center_i)(x'_i - center_i)/length_i^2. A categorical
// axis adds 1/length^2 where the levels are the same.
func Linear(center []float64, axes []Axis) Kernel {
	return newComposite(identity{}, &inner{axes: slices.Clone(axes), center: slices.Clone(center)}, axes)
}

// Polynomial is (offset + p)^degree, with p as for [Linear]. Its last parameter is the offset.
func Polynomial(degree int, center []float64, axes []Axis) Kernel {
	return newComposite(power{degree, 1}, &inner{axes: slices.Clone(axes), center: slices.Clone(center)}, axes)
}

type identity struct{}

func (identity) Derivatives(dst Matrix, s []float64) {
	copy(dst.Row(0), s)
	for k := 1; k < dst.Rows; k++ {
		simd.Affine(dst.Row(k), s, 0, 0)
	}
	if dst.Rows > 1 {
		simd.Affine(dst.Row(1), dst.Row(1), 1, 1)
	}
}

func (identity) Smoothness() int { return infinitelySmooth }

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
	dense.Mul(s.Panels(), 1, m.numeric(a).T(), m.numeric(b).Panels())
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

// SplitAffine returns the kernel as a sum of two, of which the second has only
// affine functions. Either may be nil. A network needs no units for that part.
func (k *composite) SplitAffine() (curved, affine Kernel) {
	if _, linear := k.profile.(identity); linear && !hasCategory(k.axes) {
		return nil, k
	}
	return k, nil
}

// SplitAffine splits each part.
func (s sum) SplitAffine() (curved, affine Kernel) {
	add := func(total, part Kernel) Kernel {
		if total == nil {
			return part
		} else if part == nil {
			return total
		}
		return Sum(total, part)
	}
	for _, part := range []Kernel{s.first, s.second} {
		var flat Kernel
		if splitter, ok := part.(interface{ SplitAffine() (Kernel, Kernel) }); ok {
			part, flat = splitter.SplitAffine()
		}
		curved, affine = add(curved, part), add(affine, flat)
	}
	return curved, affine
}
