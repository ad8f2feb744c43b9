package kernel

import (
	"math"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/simd"
)

// Matern is p(t) exp(-t) with t = sqrt(2 nu) r and nu = smoothness + 1/2. For a
// smoothness of 0, 1 and 2, p is 1, 1 + t and 1 + t + t^2/3, and the kernel's
// functions can be differentiated that many times. Beyond that,
// p_n = p_(n-1) + t^2 p_(n-2) / ((2n-1)(2n-3)). Matern panics if the smoothness is negative.
func Matern(smoothness int, axes []Axis) Kernel {
	if smoothness < 0 {
		panic("kernel: the smoothness of a Matern kernel is negative")
	}
	return Radial(matern{smoothness}, axes)
}

type matern struct{ smoothness int }

func (m matern) nu() float64 { return float64(m.smoothness) + 0.5 }

// bessel holds the coefficients of the reverse Bessel polynomials q_n, from the constant term up, and p_n is
// q_n/q_n(0). As d/ds is (nu/t) d/dt, it takes q_n exp(-t) to -nu q_(n-1) exp(-t). Below zero the sequence goes on
// as q_(-n-1) = q_n / t^(2n+1).
var bessel = [3][3]float64{{1, 0, 0}, {1, 1, 0}, {3, 3, 1}}

func (m matern) Derivatives(dst Matrix, s []float64) {
	if dst.Rows == 1 && m.smoothness <= 2 {
		q := &bessel[m.smoothness]
		simd.Decay(dst.Row(0), s, 0, 2*m.nu(), 1, q[1]/q[0], q[2]/q[0])
		return
	}
	work, buffer := dense.Borrow(2, len(s))
	t, decay := work.Row(0), work.Row(1)
	simd.Sqrt(t, s, 2*m.nu())
	simd.Exp(decay, t, -1)
	scale := 1 / bessel[min(m.smoothness, 2)][0]
	for k := range dst.Rows {
		n, row := m.smoothness-k, dst.Row(k)
		if n > 2 {
			highOrder(row, n, 3*scale, t, decay)
			scale *= -m.nu() / float64(2*n-1)
			continue
		}
		q := &bessel[max(n, -n-1)]
		simd.MulQuadratic(row, decay, t, scale*q[0], scale*q[1], scale*q[2])
		for range -2*n - 1 {
			divide(row, 1, row, t)
		}
		scale *= -m.nu()
	}
	buffer.Release()
}

// highOrder sets dst to scale p_n(t) decay, by the recurrence.
func highOrder(dst []float64, n int, scale float64, t, decay []float64) {
	for j, t := range t {
		previous, p := decay[j], (1+t)*decay[j]
		for k := 2.0; k <= float64(n); k++ {
			previous, p = p, p+previous*t*t/((2*k-1)*(2*k-3))
		}
		dst[j] = scale * p
	}
}

func (m matern) Smoothness() int { return m.smoothness }

func (matern) tolerant() {}

func (m matern) transform(squared float64, dim int) float64 {
	nu, half := m.nu(), float64(dim)/2
	above, _ := math.Lgamma(nu + half)
	below, _ := math.Lgamma(nu)
	return math.Exp(half*math.Log(2*math.Pi/nu) + above - below - (nu+half)*math.Log1p(squared/(2*nu)))
}
