package kernel

import (
	"math"

	"github.com/kernfit/kernfit/internal/quadrature"
	"github.com/kernfit/kernfit/internal/simd"
)

// Spherical is 1 - 1.5 r + 0.5 r^3 below r = 1, and 0 beyond. It is a covariance
// on at most three axes.
func Spherical(axes []Axis) Kernel { return Radial(spherical{}, axes) }

type spherical struct{}

func (spherical) Derivatives(dst Matrix, s []float64) {
	r := dst.Row(0)
	simd.Sqrt(r, s, 1)
	for j, v := range r {
		if v > 1 {
			r[j] = 1
		}
	}
	if dst.Rows > 1 {
		slope := dst.Row(1)
		simd.Mul(slope, r, r)
		simd.Affine(slope, slope, -1, 1)
		divide(slope, 0.75, slope, r)
	}
	for j, v := range r {
		r[j] = (1 - v) * (1 - v) * (1 + v/2)
	}
}

func (spherical) Smoothness() int { return 0 }

// transform integrates over shells of radius r.
func (spherical) transform(squared float64, dim int) float64 {
	w := math.Sqrt(squared)
	radii, weights := quadrature.Legendre(20 + int(min(w, 1e5)))
	sum := 0.0
	for i, r := range radii {
		shell := 4 * math.Pi * r * r
		switch {
		case dim == 1:
			shell = 2 * math.Cos(w*r)
		case dim == 2:
			shell = 2 * math.Pi * r * math.J0(w*r)
		case w > 0:
			shell *= math.Sin(w*r) / (w * r)
		}
		sum += weights[i] * shell * (1 - r) * (1 - r) * (1 + r/2)
	}
	return sum
}
