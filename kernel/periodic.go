package kernel

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// Periodic is exp(-2 sum_i sin^2(pi (x_i - x'_i)/period_i) / length_i^2), on axes
// that are not categorical. A period for each axis follows the lengths.
func Periodic(axes []Axis) Kernel {
	periods := slices.Repeat([]float64{1}, len(axes))
	return newComposite(gaussian{}, &circular{axes: slices.Clone(axes), periods: periods}, axes)
}

// circular is the metric of chords: each axis is wound onto a unit circle, where
// the squared distance is 4 sin^2 = 2 - 2 cos of the angle between two points.
type circular struct {
	axes    []Axis
	periods []float64
	chords  euclidean // over the cosine and sine columns of a view
}

func (c *circular) with(lengths, extra []float64) metric {
	next := &circular{axes: c.axes, periods: extra[:len(lengths)]}
	for i, length := range lengths {
		for part := range 2 {
			axis := simd.Axis{Column: 3*i + 1 + part, Weight: 1 / (length * length), Cap: math.MaxFloat64}
			next.chords.axes = append(next.chords.axes, axis)
		}
	}
	return next
}

func (c *circular) extra() []float64 { return c.periods }

// view has three columns for each axis: x, and the cosine and sine of its angle.
func (c *circular) view(p Points) (Points, *scratch.Buffer) {
	buffer := scratch.Get(3 * len(c.axes) * p.Len)
	v := Points{Data: buffer.Data, Len: p.Len, Dim: 3 * len(c.axes), Stride: p.Len}
	for d, axis := range c.axes {
		x, cos, sin, period := v.Column(3*d), v.Column(3*d+1), v.Column(3*d+2), c.periods[d]
		copy(x, p.Column(axis.Column))
		for j, at := range x {
			// The fused remainder is exact, however far x is from zero.
			sin[j], cos[j] = math.Sincos(2 * math.Pi / period * math.FMA(-math.Round(at/period), period, at))
		}
	}
	return v, buffer
}

func (c *circular) fill(s dense.Matrix, a, b Points) { c.chords.fill(s, a, b) }

func (c *circular) pullback(gradient []float64, weights dense.Matrix, a, b Points) {
	buffer := scratch.Get(len(c.chords.axes) + b.Len)
	defer buffer.Release()
	byPart, term := buffer.Data[:len(c.chords.axes)], buffer.Data[len(c.chords.axes):]
	clear(byPart)
	c.chords.pullback(byPart, weights, a, b)
	for d := range c.axes {
		gradient[d] += byPart[2*d] + byPart[2*d+1]
		for i := range weights.Rows {
			c.term(term, factor{axis: d, byExtra: true}, a, i, b)
			gradient[len(c.axes)+d] += simd.Dot(weights.Row(i), term)
		}
	}
}

// wave sets dst to the n-th derivative by x of -2 cos(w (x - x'))/length^2, times sign.
func (c *circular) wave(dst []float64, axis, n int, sign float64, a Points, i int, b Points) {
	scale, cos, sin := -2*sign*c.chords.axes[2*axis].Weight, a.At(i, 3*axis+1), a.At(i, 3*axis+2)
	for range n {
		scale, cos, sin = scale*2*math.Pi/c.periods[axis], -sin, cos
	}
	simd.Affine(dst, b.Column(3*axis+1), 0, scale*cos)
	simd.Axpy(dst, scale*sin, b.Column(3*axis+2))
}

func (c *circular) term(dst []float64, f factor, a Points, i int, b Points) {
	n, sign := f.left+f.right, float64(1-2*(f.right%2))
	if !f.byExtra {
		c.wave(dst, f.axis, n, sign, a, i, b)
		return
	}
	// By log period, the n-th derivative g_n changes as -(n g_n + (x - x') g_(n+1)).
	work := scratch.Get(len(dst))
	defer work.Release()
	c.wave(dst, f.axis, n+1, sign, a, i, b)
	simd.Affine(work.Data, b.Column(3*f.axis), -a.At(i, 3*f.axis), 1)
	simd.Mul(dst, dst, work.Data)
	c.wave(work.Data, f.axis, n, sign, a, i, b)
	simd.Axpy(dst, -float64(n), work.Data)
}
