package problem

import "slices"

// Pick copies the listed elements. Nil stays nil.
func Pick[T any](from []T, index []int) []T {
	if from == nil {
		return nil
	}
	out := make([]T, len(index))
	for i, at := range index {
		out[i] = from[at]
	}
	return out
}

func cut[T any](s []T, from, to int) []T {
	if s == nil {
		return nil
	}
	return s[from:to]
}

// Span returns the indices in [from, to).
func Span(from, to int) []int {
	index := make([]int, to-from)
	for i := range index {
		index[i] = from + i
	}
	return index
}

// Spaced picks at most count evenly spaced elements.
func Spaced(from []int, count int) []int {
	picked := make([]int, min(count, len(from)))
	for i := range picked {
		picked[i] = from[int64(i)*int64(len(from))/int64(len(picked))]
	}
	return picked
}

// Without lists the indices below n that are not in a sorted list.
func Without(n int, sorted []int) []int {
	return slices.DeleteFunc(Span(0, n), func(i int) bool { _, found := slices.BinarySearch(sorted, i); return found })
}
