package shape

import (
	"cmp"
	"slices"

	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
)

// Order lists the pairs of some points between which rules on slopes forbid a function to fall. Every pair into a
// point comes before every pair out of it.
type Order []pair

type pair struct{ low, high int32 }

// NewOrder compares points by some columns. It pairs the neighbors along each rule's input. Among points that differ
// in several such inputs, it pairs all that compare, if they are few.
func NewOrder(points kernel.Points, rules []Rule, columns []int) (order Order) {
	signs := slices.Repeat([]float64{1}, points.Dim)
	var ruled []int
	for _, rule := range rules {
		ruled, signs[rule.Derivative[0]] = append(ruled, rule.Derivative[0]), rule.Sign
	}
	compare := func(by []int, i, j int) int {
		for _, c := range by {
			if sign := cmp.Compare(signs[c]*points.At(i, c), signs[c]*points.At(j, c)); sign != 0 {
				return sign
			}
		}
		return 0
	}
	// groups lists the points that differ only in some columns, each group in order of those.
	groups := func(free []int) (all [][]int) {
		held := slices.DeleteFunc(slices.Clone(columns), func(c int) bool { return slices.Contains(free, c) })
		index, by := problem.Span(0, points.Len), slices.Concat(held, free)
		slices.SortStableFunc(index, func(i, j int) int { return compare(by, i, j) })
		for from, to := 0, 1; to <= len(index); to++ {
			if to == len(index) || compare(held, index[from], index[to]) != 0 {
				all, from = append(all, index[from:to]), to
			}
		}
		return all
	}
	for _, c := range ruled {
		for _, line := range groups([]int{c}) {
			for k := 1; k < len(line); k++ {
				order = append(order, pair{int32(line[k-1]), int32(line[k])})
			}
		}
	}
	rank, sheets := make([]int, points.Len), groups(ruled)
	for k, i := range slices.Concat(sheets...) {
		rank[i] = k
	}
	for _, sheet := range sheets {
		if len(ruled) == 1 || len(sheet)*points.Len > plan.MostOrderedPairwise*plan.MostOrderedPairwise {
			continue
		}
		for k, high := range sheet {
			for _, low := range sheet[:k] {
				falls := func(c int) bool { return signs[c]*(points.At(high, c)-points.At(low, c)) < 0 }
				if !slices.ContainsFunc(ruled, falls) {
					order = append(order, pair{int32(low), int32(high)})
				}
			}
		}
	}
	slices.SortFunc(order, func(a, b pair) int { return rank[a.low] - rank[b.low] })
	return order
}

// Level makes values obey the order, and changes none that does. Each becomes the mean of the greatest value at or
// before it and the least at or after it.
func (o Order) Level(values []float64) {
	greatest := slices.Clone(values)
	for _, p := range o {
		greatest[p.high] = max(greatest[p.high], greatest[p.low])
	}
	for _, p := range slices.Backward(o) {
		values[p.low] = min(values[p.low], values[p.high])
	}
	for i, least := range values {
		values[i] = (least + greatest[i]) / 2
	}
}
