package kernel

import (
	"math"

	"github.com/kernfit/kernfit/internal/simd"
)

// Gaussian is exp(-r^2/2). Its functions are infinitely smooth.
func Gaussian(axes []Axis) Kernel { return Radial(gaussian{}, axes) }

type gaussian struct{}

func (gaussian) Derivatives(dst Matrix, s []float64) {
	simd.Exp(dst.Row(0), s, -0.5)
	for k := 1; k < dst.Rows; k++ {
		simd.Affine(dst.Row(k), dst.Row(k-1), 0, -0.5)
	}
}

func (gaussian) Smoothness() int { return infinitelySmooth }

func (gaussian) tolerant() {}

func (gaussian) transform(squared float64, dim int) float64 {
	return math.Pow(2*math.Pi, float64(dim)/2) * math.Exp(-squared/2)
}
