package kernel

import (
	"math"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/simd"
)

// ThinPlate is r^2 log r. It is positive definite only beside a linear trend.
func ThinPlate(axes []Axis) Kernel { return Radial(thinPlate{}, axes) }

type thinPlate struct{}

func (thinPlate) Derivatives(dst Matrix, s []float64) {
	value := dst.Row(0)
	simd.Log(value, s)
	if dst.Rows > 1 {
		simd.Affine(dst.Row(1), value, 1, 0.5)
	}
	simd.MulQuadratic(value, value, s, 0, 0.5, 0)
}

func (thinPlate) Smoothness() int { return 0 }

func (thinPlate) transform(squared float64, dim int) float64 {
	half := float64(dim) / 2
	return 2 * math.Pow(4*math.Pi, half) * math.Gamma(half+1) / math.Pow(squared, half+1)
}

// Cubic is r^3. It is positive definite only beside a linear trend.
func Cubic(axes []Axis) Kernel { return Radial(cubic{}, axes) }

type cubic struct{}

func (cubic) Derivatives(dst Matrix, s []float64) {
	work, buffer := dense.Borrow(1, len(s))
	defer buffer.Release()
	r := work.Row(0)
	simd.Sqrt(r, s, 1)
	simd.Mul(dst.Row(0), r, s)
	if dst.Rows > 1 {
		simd.Affine(dst.Row(1), r, 0, 1.5)
	}
	for k := 2; k < dst.Rows; k++ {
		divide(dst.Row(k), 2.5-float64(k), dst.Row(k-1), r)
		divide(dst.Row(k), 1, dst.Row(k), r)
	}
}

func (cubic) Smoothness() int { return 1 }

func (cubic) transform(squared float64, dim int) float64 {
	half := float64(dim) / 2
	return 8 * math.Pow(4*math.Pi, half) * math.Gamma(half+1.5) / math.Gamma(-1.5) / math.Pow(squared, half+1.5)
}
