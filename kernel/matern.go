package kernel

import (
	"math"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/simd"
)

// Matern is p(t) exp(-t) with t = sqrt(2 nu) r and nu = smoothness + 1/2. For a
// smoothness of 0, 1 and 2, p is 1, 1 + t and 1 + t + t^2/3, and the kernel's
// functions can be differentiated that many times. There are no other choices.
func Matern(smoothness int, axes []Axis) Kernel {
	return Radial(matern{min(max(smoothness, 0), 2)}, axes)
}

type matern struct{ smoothness int }

func (m matern) nu() float64 { return float64(m.smoothness) + 0.5 }

// ladder holds the polynomials q_n, from the constant term up. As d/ds is
// (nu/t) d/dt, it takes q_n exp(-t) to -nu q_(n-1) exp(-t). Below zero the
// ladder goes on as q_(-n-1) = q_n / t^(2n+1).
var ladder = [3][3]float64{{1, 0, 0}, {1, 1, 0}, {3, 3, 1}}

func (m matern) Derivatives(dst Matrix, s []float64) {
	work, buffer := dense.Borrow(2, len(s))
	t, decay := work.Row(0), work.Row(1)
	simd.Sqrt(t, s, 2*m.nu())
	simd.Exp(decay, t, -1)
	scale := 1 / ladder[m.smoothness][0]
	for k := range dst.Rows {
		n, row := m.smoothness-k, dst.Row(k)
		q := &ladder[max(n, -n-1)]
		simd.MulQuadratic(row, decay, t, scale*q[0], scale*q[1], scale*q[2])
		for range -2*n - 1 {
			divide(row, 1, row, t)
		}
		scale *= -m.nu()
	}
	buffer.Release()
}

func (m matern) Smoothness() int { return m.smoothness }

func (matern) tolerant() {}

func (m matern) transform(squared float64, dim int) float64 {
	nu, half := m.nu(), float64(dim)/2
	logGamma, _ := math.Lgamma(nu + half)
	return math.Exp(half*math.Log(2*math.Pi/nu)+logGamma-(nu+half)*math.Log1p(squared/(2*nu))) / math.Gamma(nu)
}
