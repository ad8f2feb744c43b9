package warp

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/stats"
)

func init() {
	Register("power", Family{
		Numbers: []string{"exponent", "shift", "min", "center", "max"}, Guess: guessPower, New: newPower,
	})
}

// power is Box and Cox's warp of the distance from an origin, which lies shift below min:
//
//	z = center + unit (b^exponent - 1)/exponent,    b = (y - origin)/unit,    unit = center - origin
//
// At exponent 0 it is a logarithm, and at 1 it changes nothing. Its slope at the center is 1, so
// that lengths and sds stay in the column's own units there.
type power struct{ exponent, min, shift, center, unit float64 }

func newPower(n []float64) (Warp, error) {
	exponent, shift, low, center, high := n[0], n[1], n[2], n[3], n[4]
	if !(shift > 0 && low <= center && center <= high && low < high && math.Abs(exponent) <= 10) {
		return nil, errors.New("it needs a shift above 0, an exponent from -10 to 10, and min <= center <= max")
	}
	if exponent == 1 {
		return None, nil
	}
	return newRanged(power{exponent, low, shift, center, center - low + shift}, low, high), nil
}

// nearlyLog is the exponent below which b^exponent - 1 would lose digits.
const nearlyLog = 1e-2

func (p power) Forward(dst, y []float64) {
	simd.Affine(dst, y, -p.min, 1)
	simd.Affine(dst, dst, p.shift, 1/p.unit)
	simd.Log(dst, dst)
	switch {
	case math.Abs(p.exponent) >= nearlyLog:
		simd.Exp(dst, dst, p.exponent)
		simd.Affine(dst, dst, -1, 1/p.exponent)
	case p.exponent != 0:
		for i, v := range dst {
			dst[i] = math.Expm1(p.exponent*v) / p.exponent
		}
	}
	simd.Affine(dst, dst, p.center/p.unit, p.unit)
}

func (p power) Inverse(dst, z []float64) {
	simd.Affine(dst, z, -p.center, 1/p.unit)
	switch {
	case math.Abs(p.exponent) >= nearlyLog:
		simd.Affine(dst, dst, 1/p.exponent, p.exponent)
		simd.Log(dst, dst)
		simd.Scale(dst, 1/p.exponent)
	case p.exponent != 0:
		for i, v := range dst {
			dst[i] = math.Log1p(p.exponent*v) / p.exponent
		}
	}
	simd.Exp(dst, dst, 1)
	simd.Affine(dst, dst, -p.shift/p.unit, p.unit)
	simd.Affine(dst, dst, p.min, 1)
}

func (p power) Derivatives(y float64) (first, second float64) {
	distance := y - p.min + p.shift
	first = math.Exp((p.exponent - 1) * math.Log(distance/p.unit))
	return first, first * (p.exponent - 1) / distance
}

// guessPower puts the origin as far below the least value as the lowest tenth of the
// values reach above it, and takes the exponent from 0 to 1 that best removes skew.
func guessPower(sorted []float64) []Guess {
	distinct := slices.Compact(slices.Clone(sorted))
	low, high, sample := sorted[0], sorted[len(sorted)-1], spaced(sorted, 500)
	center, _ := stats.MeanSD(sample)
	shift := max(distinct[(len(distinct)+8)/10]-low, 1e-12*(high-low))
	exponent, warped := 1.0, make([]float64, len(sample))
	for ; exponent > 0; exponent -= 0.125 {
		power{exponent, low, shift, center, center - low + shift}.Forward(warped, sample)
		if !(stat.Skew(warped, nil) > 0.1) {
			break
		}
	}
	return []Guess{
		{Value: min(exponent, 0.9375), Min: -0.25, Max: 2, SD: 0.4},
		{Value: shift, Min: shift / 30, Max: 10 * (high - low), SD: 1.5, Positive: true},
		{Value: low}, {Value: center}, {Value: high},
	}
}

// spaced returns about count evenly spaced quantiles of sorted values.
func spaced(sorted []float64, count int) []float64 {
	picked := make([]float64, min(count, len(sorted)))
	for i := range picked {
		picked[i] = sorted[(2*i+1)*len(sorted)/(2*len(picked))]
	}
	return picked
}
