package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// Additive is the kernel of a sum of functions of one input each. An axis with knots
// t_0 < ... < t_K adds sum_k cos(pi k u) cos(pi k u')/(k length)^2 for k = 1 to K, where
// u rises smoothly through j/K at t_j, and is level beyond the ends. That is a random
// walk in u, seen at K frequencies. A categorical axis, which has no knots, adds
// 1/length^2 where the levels are the same.
func Additive(knots [][]float64, axes []Axis) Kernel {
	k := &additive{axes: slices.Clone(axes), variance: 1, lengths: slices.Repeat([]float64{1}, len(axes))}
	for d, axis := range axes {
		if axis.Categorical {
			k.curves = append(k.curves, nil)
			continue
		}
		k.curves = append(k.curves, newCosineCurve(knots[d]))
		k.features += len(knots[d]) - 1
	}
	return k
}

type additive struct {
	axes     []Axis
	curves   []cosineCurve
	features int
	variance float64
	lengths  []float64
}

func (k *additive) Parameters() []float64 { return slices.Concat([]float64{k.variance}, k.lengths) }

func (k *additive) WithParameters(values []float64) Kernel {
	next := *k
	next.variance, next.lengths = values[0], slices.Clone(values[1:])
	return &next
}

func (k *additive) Differentiable(columns []int) bool {
	_, possible := order(k.axes, columns)
	return possible
}

// expand returns a row for each feature, differentiated as the points ask, and padded to whole panels.
// cos(pi k u) is the Chebyshev polynomial T_k of c = cos(pi u), so the rows follow from its recurrence.
func (k *additive) expand(p Points) (dense.Matrix, *scratch.Buffer) {
	features, buffer := dense.Borrow(k.features+1, dense.RoundUp(p.Len, dense.Unit)|8)
	features.View(0, p.Len, features.Rows, features.Cols-p.Len).Clear()
	features.Cols = p.Len
	first := 0
	for d, curve := range k.curves {
		own, column := features.View(first, 0, curve.frequencies(), p.Len), k.axes[d].Column
		first += own.Rows
		switch {
		case own.Rows == 0:
		case slices.ContainsFunc(p.Derivative, func(c int) bool { return c != column }):
			own.Clear()
		case len(p.Derivative) > 0:
			curve.differentiate(own, features.Row(k.features), p.Column(column), len(p.Derivative), 1/k.lengths[d])
		default:
			curve.expand(own, features.Row(k.features), p.Column(column), 1/k.lengths[d])
		}
	}
	features.Rows = k.features
	return features, buffer
}

// categories returns the metric whose distance is what two points lose of the categories' sum, and that sum.
func (k *additive) categories(a, b Points) (axes []simd.Axis, sum float64) {
	for d, axis := range k.axes {
		if axis.Categorical && len(a.Derivative)+len(b.Derivative) == 0 {
			weight := k.variance / (k.lengths[d] * k.lengths[d])
			axes, sum = append(axes, simd.Axis{Column: axis.Column, Weight: weight, Cap: 1}), sum+weight
		}
	}
	return axes, sum
}

func (k *additive) Block(dst Matrix, a, b Points) {
	dense.Matrix(dst).Clear()
	k.addBlock(dst, a, b)
}

func (k *additive) addBlock(dst Matrix, a, b Points) {
	if axes, sum := k.categories(a, b); axes != nil {
		lost := scratch.Get(dst.Cols)
		defer lost.Release()
		for i := range dst.Rows {
			simd.Distances(lost.Data, axes, a.Data[i:], a.Stride, b.Data, b.Stride)
			simd.Affine(lost.Data, lost.Data, -sum, -1)
			simd.Axpy(dst.Row(i), 1, lost.Data)
		}
	}
	if k = k.along(a.Derivative).along(b.Derivative); k.features == 0 {
		return
	}
	left, leftBuffer := k.expand(a)
	defer leftBuffer.Release()
	right, rightBuffer := k.expand(b)
	defer rightBuffer.Release()
	dense.MulAdd(dense.Matrix(dst).Panels(), k.variance, left.T(), right.Panels())
}

// along returns the terms that a derivative leaves: that of its own input, or none.
func (k *additive) along(derivative []int) *additive {
	if len(derivative) == 0 {
		return k
	}
	d := slices.IndexFunc(k.axes, func(axis Axis) bool { return axis.Column == derivative[0] })
	if d < 0 {
		return &additive{}
	}
	return &additive{k.axes[d : d+1], k.curves[d : d+1], k.curves[d].frequencies(), k.variance, k.lengths[d : d+1]}
}

func (k *additive) Pullback(gradient []float64, weights Matrix, a, b Points) {
	left, leftBuffer := k.expand(a)
	defer leftBuffer.Release()
	right, rightBuffer := k.expand(b)
	defer rightBuffer.Release()
	moments, buffer := dense.Borrow(k.features, b.Len)
	defer buffer.Release()
	if moments.Clear(); k.features > 0 {
		dense.AddProduct(moments, 1, left.N(), dense.Matrix(weights))
	}
	first, total := 0, 0.0
	if categories, _ := k.categories(a, b); categories != nil {
		for i := range weights.Rows {
			total += floats.Sum(weights.Row(i))
		}
	}
	for d, axis := range k.axes {
		share := 0.0
		for range k.curves[d].frequencies() {
			share += simd.Dot(moments.Row(first), right.Row(first))
			first++
		}
		if axis.Categorical && len(a.Derivative)+len(b.Derivative) == 0 {
			share = total
			for i := range weights.Rows {
				share -= simd.WeightedSquares(weights.Row(i), b.Column(axis.Column), a.At(i, axis.Column), 1)
			}
			share /= k.lengths[d] * k.lengths[d]
		}
		gradient[0] += k.variance * share
		gradient[1+d] -= 2 * k.variance * share
	}
}

// cosineCurve is c(x) = cos(pi u(x)): the monotone cubic through cos(pi j/K) at knot j, level at both ends.
// It is 1 plus a ramp from each knot to the next.
type cosineCurve []simd.Ramp

func newCosineCurve(knots []float64) cosineCurve {
	last := len(knots) - 1
	values, slopes := make([]float64, last+1), make([]float64, last+1)
	for j := range knots {
		values[j] = math.Cos(math.Pi * float64(j) / float64(last))
	}
	for j := 1; j < last; j++ { // the harmonic mean of the secants keeps a cubic monotone
		before, after := (knots[j]-knots[j-1])/(values[j]-values[j-1]), (knots[j+1]-knots[j])/(values[j+1]-values[j])
		slopes[j] = 2 / (before + after)
	}
	curve := make(cosineCurve, last)
	for j := range curve {
		width, rise := knots[j+1]-knots[j], values[j+1]-values[j]
		from, to := width*slopes[j], width*slopes[j+1]
		curve[j] = simd.Ramp{knots[j], 1 / width, from, 3*rise - 2*from - to, from + to - 2*rise}
	}
	return curve
}

func (c cosineCurve) frequencies() int { return len(c) }

// slopes returns the first and second derivative at x.
func (c cosineCurve) slopes(x float64) (first, second float64) {
	for _, p := range c {
		if t := (x - p[0]) * p[1]; t >= 0 && t <= 1 {
			first, second = p[1]*(p[2]+t*(2*p[3]+3*t*p[4])), p[1]*p[1]*(2*p[3]+6*t*p[4])
		}
	}
	return first, second
}

// expand sets row k - 1 of dst to scale T_k(c(x))/k.
func (c cosineCurve) expand(dst dense.Matrix, cosines, x []float64, scale float64) {
	simd.Ramps(cosines, x, 1, c)
	simd.Affine(dst.Row(0), cosines, 0, scale)
	for row := 1; row < dst.Rows; row++ {
		k := float64(row + 1)
		simd.MulQuadratic(dst.Row(row), dst.Row(row-1), cosines, 0, 2*(k-1)/k, 0)
		if row == 1 {
			simd.Affine(dst.Row(row), dst.Row(row), -scale/2, 1)
		} else {
			simd.Axpy(dst.Row(row), -(k-2)/k, dst.Row(row-2))
		}
	}
}

// differentiate is expand for the first or the second derivative.
func (c cosineCurve) differentiate(dst dense.Matrix, cosines, x []float64, order int, scale float64) {
	simd.Ramps(cosines, x, 1, c)
	for i, v := range x {
		first, second := c.slopes(v)
		cosine := [3]float64{cosines[i], first, second}
		before, now := [3]float64{1}, cosine
		for row := range dst.Rows {
			dst.Row(row)[i] = scale * now[order] / float64(row+1)
			before, now = now, [3]float64{
				2*cosine[0]*now[0] - before[0],
				2*(cosine[1]*now[0]+cosine[0]*now[1]) - before[1],
				2*(cosine[2]*now[0]+2*cosine[1]*now[1]+cosine[0]*now[2]) - before[2],
			}
		}
	}
}
