package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// Blend is a weighted sum of four profiles on one distance, so that the smoothness
// is learned with the other parameters:
//
//	w1 exp(-r^2/2) + (w2 (1 + t + t^2/3) + w3 (1 + t) + w4) exp(-t),    t = sqrt(5 (r^2 + 1e-7))
//
// Those are a Gaussian and Matern's of nu 2.5, 1.5 and 0.5, whose cusps are rounded so
// that all slopes exist. Its last parameters are w1 to w4, any of which may be 0.
func Blend(axes []Axis) Kernel { return Radial(blend{1, 1, 1, 1}, axes) }

type blend [4]float64

const (
	blendRate = 5 // t^2 over r^2
	// rounding is added to r^2. A completely monotone profile stays so, and so stays a covariance.
	rounding = 1e-7
)

// polynomial returns the coefficients of 1, t and t^2 in the factor on exp(-t).
func (w blend) polynomial() [3]float64 { return [3]float64{w[1] + w[2] + w[3], w[1] + w[2], w[1] / 3} }

func (w blend) Derivatives(dst Matrix, s []float64) {
	if dst.Rows == 1 {
		w.values(dst.Row(0), s)
		return
	}
	work, buffer := dense.Borrow(5, len(s))
	defer buffer.Release()
	t, decay, bell, inverse, term := work.Row(0), work.Row(1), work.Row(2), work.Row(3), work.Row(4)
	if w[0] != 0 {
		simd.Exp(bell, s, -0.5)
	}
	w.decay(t, decay, s)
	// d/ds takes t^p exp(-t) to (rate/2) (p t^(p-2) - t^(p-1)) exp(-t). Element k is the coefficient of t^(2-k).
	var series [14]float64
	c, bellScale, inverted := w.polynomial(), w[0], false
	series[0], series[1], series[2] = c[2], c[1], c[0]
	for k := range dst.Rows {
		row := dst.Row(k)
		simd.MulQuadratic(row, decay, t, series[2], series[1], series[0])
		if k > 0 && (w[3] != 0 || k > 1) {
			if !inverted {
				simd.Reciprocal(inverse, t)
				inverted = true
			}
			simd.Mul(term, decay, inverse)
			for p := 3; p <= 2*k+1; p++ {
				simd.Axpy(row, series[p], term)
				if p < 2*k+1 {
					simd.Mul(term, term, inverse)
				}
			}
		}
		if bellScale != 0 {
			simd.Axpy(row, bellScale, bell)
		}
		bellScale *= -0.5
		for p := len(series) - 1; p >= 0; p-- {
			series[p] = 0
			if p >= 1 {
				series[p] -= blendRate / 2.0 * series[p-1]
			}
			if p >= 2 {
				series[p] += blendRate / 2.0 * float64(4-p) * series[p-2]
			}
		}
	}
}

func (w blend) values(dst, s []float64) {
	bell, c := scratch.Get(len(s)), w.polynomial()
	simd.Exp(bell.Data, s, -0.5)
	simd.Decay(dst, s, rounding, blendRate, c[0], c[1], c[2])
	simd.Axpy(dst, w[0], bell.Data)
	bell.Release()
}

// decay sets t and exp(-t).
func (blend) decay(t, decay, s []float64) {
	simd.Affine(t, s, rounding, blendRate)
	simd.Sqrt(t, t, 1)
	simd.Exp(decay, t, -1)
}

func (w blend) shapes() []float64 { return w[:] }

func (blend) withShapes(values []float64) Profile { return blend(values) }

func (w blend) shapeDerivatives(dst Matrix, s []float64, which int) {
	var alone blend
	alone[which] = w[which]
	alone.Derivatives(dst, s)
}

// pullback implements fused.
func (w blend) pullback(byShape, s, weights []float64, variance float64) (total float64) {
	work, buffer := dense.Borrow(3, len(s))
	defer buffer.Release()
	t, decay, other := work.Row(0), work.Row(1), work.Row(2)
	w.decay(t, decay, s)
	simd.Mul(decay, decay, weights)
	simd.Mul(other, decay, t)
	plain, first, second := floats.Sum(decay), simd.Dot(decay, t), simd.Dot(other, t)
	sums := [4]float64{0, plain + first + second/3, plain + first, plain}
	if w[0] != 0 {
		simd.Exp(other, s, -0.5)
		sums[0] = simd.Dot(other, weights)
	}
	scale := -variance * blendRate / 2
	simd.MulQuadratic(s, decay, t, scale*(w[1]/3+w[2]), scale*w[1]/3, 0)
	if w[0] != 0 {
		simd.Mul(other, other, weights)
		simd.Axpy(s, -variance*w[0]/2, other)
	}
	if w[3] != 0 {
		simd.Reciprocal(t, t)
		simd.Mul(t, t, decay)
		simd.Axpy(s, scale*w[3], t)
	}
	for k, sum := range sums {
		byShape[k] += variance * w[k] * sum
		total += variance * w[k] * sum
	}
	return total
}

func (blend) Smoothness() int { return 2 }

func (blend) tolerant() {}

// transform leaves out the rounding, which shows only past a thousand radians in a length.
func (w blend) transform(squared float64, dim int) float64 {
	sum := w[0] * gaussian{}.transform(squared, dim)
	for smoothness := range 3 {
		ratio := float64(2*smoothness+1) / blendRate // of the squared length at which it is a plain Matern
		sum += w[3-smoothness] * math.Pow(ratio, float64(dim)/2) * matern{smoothness}.transform(ratio*squared, dim)
	}
	return sum
}
