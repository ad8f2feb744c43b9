package kernel

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// Profile is a kernel's shape phi(s), as a function of the squared distance s = r^2.
type Profile interface {
	// Derivatives sets row k of dst to the k-th derivative of phi at each s.
	// One that is infinite at s = 0 is set to 0 there, since all that multiplies
	// it vanishes faster. dst has at most 2 Smoothness + 2 rows, and at most 6.
	Derivatives(dst Matrix, s []float64)

	// Smoothness is how often functions drawn from the kernel can be differentiated.
	Smoothness() int
}

// shaped is a profile with parameters of its own.
type shaped interface {
	shapes() []float64
	withShapes([]float64) Profile
	// shapeDerivatives differentiates each row of Derivatives by the log of one of them.
	shapeDerivatives(dst Matrix, s []float64, which int)
}

// fused is a shaped profile that pulls back a row of values in one pass. It adds the derivatives of
// variance sum(weights phi(s)) by its log shapes to byShape, replaces s by those by s, and returns that sum.
type fused interface {
	pullback(byShape, s, weights []float64, variance float64) float64
}

// movable is a metric that can differentiate by the points themselves.
type movable interface {
	// move is pullback, and also adds to the adjoints of a and b, which are not views.
	move(gradient []float64, weights dense.Matrix, a, b Points)
}

// isotropic is a profile with a Fourier transform, a function of the squared frequency.
type isotropic interface {
	transform(squared float64, dim int) float64
}

// infinitelySmooth is the Smoothness of an analytic profile.
const infinitelySmooth = math.MaxInt32

// metric is s = sum_i s_i(x_i, x'_i)/length_i^2, the argument of a profile.
type metric interface {
	with(lengths, extra []float64) metric
	// extra returns the parameters that follow the lengths.
	extra() []float64
	// view returns points in the form that the methods below read, and any borrowed memory.
	view(p Points) (Points, *scratch.Buffer)
	fill(s dense.Matrix, a, b Points)
	// pullback adds the derivative of sum(weights s) by log lengths, then log extras.
	pullback(gradient []float64, weights dense.Matrix, a, b Points)
	// term sets dst to a derivative of one axis's share of s, between point i of a and all of b.
	term(dst []float64, f factor, a Points, i int, b Points)
}

// factor is the derivative of one axis's share of s, of order left in x and right in x'.
type factor struct {
	axis, left, right int
	byExtra           bool // also differentiated by the log of the axis's extra parameter
}

// composite is variance phi(s), for any profile and metric.
type composite struct {
	profile  Profile
	metric   metric
	axes     []Axis
	variance float64
	lengths  []float64
}

func newComposite(profile Profile, m metric, axes []Axis) Kernel {
	k := &composite{profile, m, slices.Clone(axes), 1, slices.Repeat([]float64{1}, len(axes))}
	return k.WithParameters(k.Parameters())
}

func (k *composite) Parameters() []float64 {
	values := slices.Concat([]float64{k.variance}, k.lengths, k.metric.extra())
	if p, ok := k.profile.(shaped); ok {
		values = append(values, p.shapes()...)
	}
	return values
}

func (k *composite) WithParameters(values []float64) Kernel {
	values = slices.Clone(values)
	next := composite{profile: k.profile, axes: k.axes, variance: values[0], lengths: values[1 : 1+len(k.axes)]}
	next.metric = k.metric.with(next.lengths, values[1+len(k.axes):])
	if p, ok := k.profile.(shaped); ok {
		next.profile = p.withShapes(values[len(values)-len(p.shapes()):])
	}
	return &next
}

func (k *composite) Differentiable(columns []int) bool {
	count, possible := order(k.axes, columns)
	return possible && count <= k.profile.Smoothness()
}

// values is the only partition of no derivatives.
var values = [][]factor{nil}

// partitions lists the terms of Faa di Bruno's formula: a derivative of phi(s)
// is the sum, over the ways to split its variables into n groups, of phi^(n)
// times each group's derivative of s. A group lies within one axis, as s is a sum.
func (k *composite) partitions(a, b Points) [][]factor {
	all := values
	for n := range len(a.Derivative) + len(b.Derivative) {
		var next factor
		if n < len(a.Derivative) {
			next = factor{axis: axisOf(k.axes, a.Derivative[n]), left: 1}
		} else {
			next = factor{axis: axisOf(k.axes, b.Derivative[n-len(a.Derivative)]), right: 1}
		}
		if next.axis < 0 {
			return nil
		}
		var grown [][]factor
		for _, groups := range all {
			grown = append(grown, append(slices.Clone(groups), next))
			for g, group := range groups {
				if group.axis == next.axis {
					joined := slices.Clone(groups)
					joined[g].left, joined[g].right = group.left+next.left, group.right+next.right
					grown = append(grown, joined)
				}
			}
		}
		all = grown
	}
	return all
}

// multiply sets dst to x times the factors, between point i of a and all of b.
func (k *composite) multiply(dst, x, work []float64, factors []factor, a Points, i int, b Points) []float64 {
	for _, f := range factors {
		k.metric.term(work, f, a, i, b)
		simd.Mul(dst, x, work)
		x = dst
	}
	return x
}

func (k *composite) Block(dst Matrix, a, b Points) {
	partitions := k.partitions(a, b)
	if partitions == nil {
		dense.Matrix(dst).Clear()
		return
	}
	orders := len(partitions[0]) + 1
	a, aMemory := k.metric.view(a)
	defer aMemory.Release()
	b, bMemory := k.metric.view(b)
	defer bMemory.Release()
	k.metric.fill(dense.Matrix(dst), a, b)

	if _, inPlace := k.profile.(tolerant); inPlace && orders == 1 {
		for i := range dst.Rows {
			row := dst.Row(i)
			if k.profile.Derivatives(Matrix(dense.Vector(row)), row); k.variance != 1 {
				simd.Scale(row, k.variance)
			}
		}
		return
	}
	work, buffer := dense.Borrow(orders+2, dst.Cols)
	defer buffer.Release()
	phi, product, spare := work.View(0, 0, orders, dst.Cols), work.Row(orders), work.Row(orders+1)
	for i := range dst.Rows {
		row := dst.Row(i)
		k.profile.Derivatives(Matrix(phi), row)
		simd.Affine(row, k.multiply(product, phi.Row(orders-1), spare, partitions[0], a, i, b), 0, k.variance)
		for _, factors := range partitions[1:] {
			simd.Axpy(row, k.variance, k.multiply(product, phi.Row(len(factors)), spare, factors, a, i, b))
		}
	}
}

// Pullback follows each parameter through both places where it acts: through s
// inside the profile, and through the factors outside it.
func (k *composite) Pullback(gradient []float64, weights Matrix, a, b Points) {
	partitions := k.partitions(a, b)
	if partitions == nil {
		return
	}
	left, leftMemory := k.metric.view(a)
	defer leftMemory.Release()
	right, rightMemory := k.metric.view(b)
	defer rightMemory.Release()
	through, buffer := dense.Borrow(weights.Rows, weights.Cols) // s, then the weights on s
	defer buffer.Release()
	k.metric.fill(through, left, right)
	if profile, ok := k.profile.(fused); ok && len(partitions[0]) == 0 {
		for i := range weights.Rows {
			gradient[0] += profile.pullback(gradient[1+len(k.axes):], through.Row(i), weights.Row(i), k.variance)
		}
	} else {
		k.pullTerms(gradient, through, weights, partitions, left, right)
	}
	if m, ok := k.metric.(movable); ok && a.Adjoint != nil {
		m.move(gradient[1:], through, a, b)
		return
	}
	k.metric.pullback(gradient[1:], through, left, right)
}

// pullTerms adds what acts outside s to the gradient, and replaces s in through by the weights on it.
func (k *composite) pullTerms(gradient []float64, through dense.Matrix, weights Matrix, terms [][]factor, a, b Points) {
	var shapes []float64
	profile, hasShapes := k.profile.(shaped)
	if hasShapes {
		shapes = profile.shapes()
	}
	orders, cols := len(terms[0])+1, weights.Cols
	work, buffer := dense.Borrow(orders+3+len(shapes)*orders, cols)
	defer buffer.Release()
	phi, product, spare := work.View(0, 0, orders+1, cols), work.Row(orders+1), work.Row(orders+2)
	byShape := func(which int) dense.Matrix { return work.View(orders+3+which*orders, 0, orders, cols) }
	ofShapes, hasExtra := gradient[len(gradient)-len(shapes):], len(k.metric.extra()) > 0
	for i := range weights.Rows {
		row := through.Row(i)
		k.profile.Derivatives(Matrix(phi), row)
		for which := range shapes {
			profile.shapeDerivatives(Matrix(byShape(which)), row, which)
		}
		for n, factors := range terms {
			value, slope := phi.Row(len(factors)), phi.Row(len(factors)+1)
			weighted := k.multiply(product, weights.Row(i), spare, factors, a, i, b)
			total := k.variance * simd.Dot(weighted, value)
			gradient[0] += total
			for which := range shapes {
				ofShapes[which] += k.variance * simd.Dot(weighted, byShape(which).Row(len(factors)))
			}
			if n == 0 {
				simd.MulQuadratic(row, weighted, slope, 0, k.variance, 0)
			} else {
				simd.Mul(spare, weighted, slope)
				simd.Axpy(row, k.variance, spare)
			}
			for g, f := range factors {
				gradient[1+f.axis] -= 2 * total
				if hasExtra {
					factors[g].byExtra = true
					weighted := k.multiply(product, weights.Row(i), spare, factors, a, i, b)
					gradient[1+len(k.axes)+f.axis] += k.variance * simd.Dot(weighted, value)
					factors[g].byExtra = false
				}
			}
		}
	}
}

// Stationary reports that the prior variance is the same at every point.
func (k *composite) Stationary() bool {
	_, grows := k.metric.(*inner)
	return !grows
}

func (k *composite) SpectralDensity(frequency []float64) (float64, bool) {
	profile, ok := k.profile.(isotropic)
	if _, radial := k.metric.(*euclidean); !ok || !radial {
		return 0, false
	}
	squared, volume, dim := 0.0, k.variance, 0
	for i, axis := range k.axes {
		if !axis.Categorical {
			w := frequency[axis.Column] * k.lengths[i]
			squared += w * w
			volume *= k.lengths[i]
			dim++
		}
	}
	return volume * profile.transform(squared, dim), dim > 0
}

// nearZero is the squared distance below which two points are the same.
const nearZero = 1e-60

// divide sets dst = c x/t, or 0 where t is zero.
func divide(dst []float64, c float64, x, t []float64) {
	x, t = x[:len(dst)], t[:len(dst)]
	for j := range dst {
		if t[j]*t[j] > nearZero {
			dst[j] = c * x[j] / t[j]
		} else {
			dst[j] = 0
		}
	}
}

func fill(dst []float64, value float64) {
	for j := range dst {
		dst[j] = value
	}
}
