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

// Interpolate returns the broken line through some points at x. It is level beyond them, and NaN at NaN.
func Interpolate(xs, ys []float64, x float64) float64 {
	j, _ := slices.BinarySearch(xs, x)
	switch {
	case math.IsNaN(x):
		return x
	case j == 0:
		return ys[0]
	case j == len(xs):
		return ys[j-1]
	}
	return ys[j-1] + (x-xs[j-1])/(xs[j]-xs[j-1])*(ys[j]-ys[j-1])
}

// Distinct returns the different numbers among some, in order and without NaN.
func Distinct(x []float64) []float64 {
	return slices.Compact(Sorted(slices.DeleteFunc(slices.Clone(x), math.IsNaN)))
}

// Knots returns at most count values of x, from the least to the greatest. Their
// spacing follows the values' ranks, but a value that many share takes only one.
func Knots(x []float64, count int) []float64 {
	sorted, distinct := Sorted(slices.DeleteFunc(slices.Clone(x), math.IsNaN)), Distinct(x)
	if len(distinct) <= count {
		return distinct
	}
	knots := distinct[:1:1]
	for left := count - 1; left > 0; left-- {
		above, _ := slices.BinarySearch(sorted, math.Nextafter(knots[len(knots)-1], math.Inf(1)))
		if sorted = sorted[above:]; len(sorted) == 0 {
			break
		}
		knots = append(knots, sorted[(len(sorted)-1)/left])
	}
	return knots
}
