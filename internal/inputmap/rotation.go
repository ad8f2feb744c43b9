package inputmap

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// Rotation adds the coordinates of some columns along turned axes.
type Rotation struct {
	columns []int
	centers []float64
	axes    dense.Matrix // a row for each, in the columns' own units
}

// NewRotation turns the axes of some columns about a center, in the space where each is divided by its
// scale. It takes an angle in radians for each pair, in order, and turns the first of the pair toward the second.
func NewRotation(columns []int, centers, scales, angles []float64) Rotation {
	n := len(columns)
	axes := dense.New(n, n)
	for i := range n {
		axes.Row(i)[i] = 1 / scales[i]
	}
	for i := range n {
		for j := i + 1; j < n; j++ {
			sin, cos := math.Sincos(angles[0])
			angles = angles[1:]
			for c := range n {
				first, second := axes.At(i, c), axes.At(j, c)
				axes.Row(i)[c], axes.Row(j)[c] = cos*first+sin*second, cos*second-sin*first
			}
		}
	}
	for i, scale := range scales {
		simd.Scale(axes.Row(i), scale)
	}
	return Rotation{columns, centers, axes}
}

// Reads implements Map.
func (r Rotation) Reads() []int { return r.columns }

// Width implements Map.
func (r Rotation) Width() int { return len(r.columns) }

// Evaluate implements Map.
func (r Rotation) Evaluate(dst dense.Matrix, p kernel.Points) {
	dst.Clear()
	for k := range dst.Rows {
		row := dst.Row(k)
		switch len(p.Derivative) {
		case 0:
			for c, column := range r.columns {
				for i, x := range p.Column(column) {
					row[i] += r.axes.At(k, c) * (x - r.centers[c])
				}
			}
			simd.Affine(row, row, r.centers[k], 1)
		case 1:
			simd.Affine(row, row, r.axes.At(k, slices.Index(r.columns, p.Derivative[0])), 1)
		}
	}
}
