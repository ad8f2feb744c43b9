package report

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/view"
)

// first returns up to n elements.
func first[T any](all []T, n int) []T { return all[:min(n, len(all))] }

// spaced returns up to n elements, evenly spaced.
func spaced[T any](all []T, n int) []T {
	some := make([]T, min(n, len(all)))
	for i := range some {
		some[i] = all[i*len(all)/len(some)]
	}
	return some
}

// each applies a function to some values.
func each[T, U any](all []T, f func(T) U) []U {
	out := make([]U, len(all))
	for i, v := range all {
		out[i] = f(v)
	}
	return out
}

// pick returns the elements at some indices.
func pick[T any](all []T, at []int) []T { return each(at, func(i int) T { return all[i] }) }

// indices returns 0 to n - 1.
func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// span returns n evenly spaced values that include both ends exactly.
func span(n int, low, high float64) []float64 { return view.Scale{}.Span(n, low, high) }

// extent returns the least and greatest of the values that are finite, or zeros if none is.
func extent(series ...[]float64) (low, high float64) {
	all := view.Known(slices.Concat(series...))
	if len(all) == 0 {
		return 0, 0
	}
	return slices.Min(all), slices.Max(all)
}

// quantile returns the value that a share of the others lie below.
func quantile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)-1))]
}

func positive(v float64) bool { return v > 0 && !math.IsInf(v, 1) }
