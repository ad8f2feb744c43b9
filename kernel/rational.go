package kernel

import (
	"math"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/simd"
)

// RationalQuadratic is (1 + r^2/(2 alpha))^-alpha, a mixture of Gaussians of
// many lengths. Its last parameter is alpha.
func RationalQuadratic(axes []Axis) Kernel { return Radial(rational{1}, axes) }

type rational struct{ alpha float64 }

// logBase sets dst = log(1 + s/(2 alpha)).
func (q rational) logBase(dst, s []float64) {
	simd.Affine(dst, s, 2*q.alpha, 0.5/q.alpha)
	simd.Log(dst, dst)
}

func (q rational) Derivatives(dst Matrix, s []float64) {
	logs, scale := dst.Row(dst.Rows-1), 1.0
	q.logBase(logs, s)
	for k := range dst.Rows {
		power := -q.alpha - float64(k)
		simd.Exp(dst.Row(k), logs, power)
		simd.Scale(dst.Row(k), scale)
		scale *= power / (2 * q.alpha)
	}
}

func (q rational) shapeDerivatives(dst Matrix, s []float64, _ int) {
	q.Derivatives(dst, s)
	work, buffer := dense.Borrow(3, len(s))
	defer buffer.Release()
	logs, inverse, rate := work.Row(0), work.Row(1), work.Row(2)
	q.logBase(logs, s)
	simd.Exp(inverse, logs, -1)
	ofScale := 0.0
	for k := range dst.Rows {
		power := q.alpha + float64(k)
		simd.Affine(rate, inverse, -1, -power)
		simd.Axpy(rate, -q.alpha, logs)
		simd.MulQuadratic(dst.Row(k), dst.Row(k), rate, ofScale, 1, 0)
		ofScale += q.alpha/power - 1
	}
}

func (q rational) shapes() []float64 { return []float64{q.alpha} }

func (rational) withShapes(values []float64) Profile { return rational{values[0]} }

func (rational) Smoothness() int { return infinitelySmooth }

func (rational) tolerant() {}

// transform averages the Gaussian's over precisions p of density Gamma(alpha, alpha),
// by the trapezoid rule in log p.
func (q rational) transform(squared float64, dim int) float64 {
	half := float64(dim) / 2
	if squared == 0 && q.alpha <= half {
		return math.Inf(1)
	}
	logGamma, _ := math.Lgamma(q.alpha)
	step, sum := 0.1/math.Sqrt(1+q.alpha), 0.0
	for u := -200 / (1 + q.alpha/4); u < 20; u += step {
		p := math.Exp(u)
		sum += math.Exp(q.alpha*(math.Log(q.alpha)+u-p) - logGamma + half*(math.Log(2*math.Pi)-u) - squared/(2*p))
	}
	return sum * step
}
