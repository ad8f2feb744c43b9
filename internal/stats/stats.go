// Package stats holds small summaries of lists of numbers.
package stats

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/simd"
)

// Finite reports whether v is neither NaN nor infinite.
func Finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// FirstNotFinite returns the position of the first NaN or infinity, or -1.
func FirstNotFinite(x []float64) int {
	return slices.IndexFunc(x, func(v float64) bool { return !Finite(v) })
}

// MeanSquare is 0 for no numbers.
func MeanSquare(x []float64) float64 { return simd.Dot(x, x) / float64(max(len(x), 1)) }

// RMS returns the root mean square.
func RMS(x []float64) float64 { return math.Sqrt(MeanSquare(x)) }

// MeanSD returns the mean and sd of at least one number. Equal numbers have an sd of exactly 0.
func MeanSD(x []float64) (mean, sd float64) {
	for _, v := range x {
		mean += (v - x[0]) / float64(len(x))
	}
	for _, v := range x {
		sd += (v - x[0] - mean) * (v - x[0] - mean) / float64(len(x))
	}
	return x[0] + mean, math.Sqrt(sd)
}

// Sorted returns a sorted copy.
func Sorted(x []float64) []float64 { return slices.Sorted(slices.Values(x)) }

// Median returns the upper median of at least one number.
func Median(x []float64) float64 { return Sorted(x)[len(x)/2] }

// Fences returns the range of the middle nine tenths of sorted values, widened on
// each side by so many times itself. Where that range is a point, it is the whole line.
func Fences(sorted []float64, times float64) (low, high float64) {
	trim := (len(sorted) + 12) / 20
	low, high = sorted[trim], sorted[len(sorted)-1-trim]
	if low == high {
		return math.Inf(-1), math.Inf(1)
	}
	return low - times*(high-low), high + times*(high-low)
}
