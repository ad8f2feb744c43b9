// Package dense is kernfit's linear algebra: the blocked product, Cholesky
// factors, and the reduction of a symmetric matrix to a band.
//
// One rule shapes it. In C = A B the tile reads A where it lies, and wants only
// B in narrow panels. A panel is itself a row-major matrix, so triangular solves
// run in place on panels, and a factor is never repacked.
//
// Destinations come first and do not overlap sources. Functions that take a
// context use all cores; the others use one.
package dense

import (
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// Matrix is a row-major view of memory.
type Matrix struct {
	Data               []float64
	Rows, Cols, Stride int
}

// Filler sets dst to the block of some matrix that starts at row i and column j.
type Filler func(dst Matrix, i, j int)

// New returns a matrix of zeros.
func New(rows, cols int) Matrix {
	return Matrix{scratch.Zeros(rows * cols), rows, cols, cols}
}

// Borrow returns a matrix of arbitrary contents, valid until the buffer is released.
func Borrow(rows, cols int) (Matrix, *scratch.Buffer) {
	b := scratch.Get(rows * cols)
	return Matrix{b.Data, rows, cols, cols}, b
}

// Vector views x as a matrix of one row.
func Vector(x []float64) Matrix { return Matrix{x, 1, len(x), len(x)} }

// Row returns row i, sharing its memory.
func (m Matrix) Row(i int) []float64 { return m.Data[i*m.Stride:][:m.Cols] }

// At returns one element.
func (m Matrix) At(i, j int) float64 { return m.Data[i*m.Stride+j] }

// View returns the block of the given size that starts at row i and column j.
func (m Matrix) View(i, j, rows, cols int) Matrix {
	return Matrix{m.Data[min(i*m.Stride+j, len(m.Data)):], rows, cols, m.Stride}
}

// Clear sets every element to zero.
func (m Matrix) Clear() {
	for i := range m.Rows {
		clear(m.Row(i))
	}
}

// Fill is m's own Filler.
func (m Matrix) Fill(dst Matrix, i, j int) {
	for r := range dst.Rows {
		copy(dst.Row(r), m.Data[(i+r)*m.Stride+j:][:dst.Cols])
	}
}

// Clone returns a compact copy.
func (m Matrix) Clone() Matrix {
	c := New(m.Rows, m.Cols)
	m.Fill(c, 0, 0)
	return c
}

// Transposed returns a copy of m'.
func (m Matrix) Transposed() Matrix {
	t := New(m.Cols, m.Rows)
	Transpose(t, m)
	return t
}

// Transpose sets dst = src'.
func Transpose(dst, src Matrix) {
	rows, cols := src.Rows&^3, src.Cols&^3
	if cols > 0 {
		for i := 0; i < rows; i += 4 {
			simd.Transpose(cols/4, dst.Data[i:], dst.Stride, src.Data[i*src.Stride:], src.Stride)
		}
	}
	for i := range src.Rows {
		from := cols
		if i >= rows {
			from = 0
		}
		for j := from; j < src.Cols; j++ {
			dst.Data[j*dst.Stride+i] = src.Data[i*src.Stride+j]
		}
	}
}

// Apply returns m x.
func (m Matrix) Apply(x []float64) []float64 {
	y := make([]float64, m.Rows)
	for i := range y {
		y[i] = simd.Dot(m.Row(i), x)
	}
	return y
}

// AddRows adds alpha m' x to y.
func (m Matrix) AddRows(y []float64, alpha float64, x []float64) {
	for i, weight := range x[:m.Rows] {
		simd.Axpy(y[:m.Cols], alpha*weight, m.Row(i))
	}
}

// RoundUp returns the least multiple of unit that is at least n.
func RoundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
