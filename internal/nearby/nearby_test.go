package nearby

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

func TestSearchAndOrderMatchBruteForce(t *testing.T) {
	const n = 700
	rng, points := rand.New(rand.NewPCG(1, 1)), kernel.Points{Data: make([]float64, 3*n), Len: n, Dim: 3, Stride: n}
	for i := range n {
		points.Column(0)[i] = rng.Float64()
		points.Column(1)[i], points.Column(2)[i] = float64(rng.IntN(30)), float64(rng.IntN(5))
	}
	metric := []simd.Axis{
		{Column: 0, Weight: 4, Cap: math.MaxFloat64},
		{Column: 1, Weight: 0.01, Cap: math.MaxFloat64},
		{Column: 2, Weight: 0.3, Cap: 1},
	}
	distances := func(i int, others []int) (sorted []float64) {
		for _, j := range others {
			sum := 0.0
			for _, axis := range metric {
				d := points.At(i, axis.Column) - points.At(j, axis.Column)
				sum += axis.Weight * min(d*d, axis.Cap)
			}
			sorted = append(sorted, sum)
		}
		slices.Sort(sorted)
		return sorted
	}
	tree, err := New(t.Context(), points, metric)
	if err != nil {
		t.Fatal(err)
	}
	var earlier []int
	for i := range n {
		nearest := tree.Searcher().Nearest(nil, points, i, 9, i)
		if got, want := distances(i, nearest), distances(i, earlier)[:min(i, 9)]; !slices.Equal(got, want) {
			t.Fatalf("the neighbors of %d are at %v, want %v", i, got, want)
		}
		earlier = append(earlier, i)
	}
	order, err := tree.MaxMin(t.Context())
	if err != nil || !slices.Equal(slices.Sorted(slices.Values(order)), earlier) ||
		!slices.Equal(slices.Sorted(slices.Values(slices.Concat(tree.Cells(100)...))), earlier) {
		t.Fatal("the order or the cells miss some points", err)
	}
	for k := 1; k < n; k += 37 {
		reach := distances(order[k], order[:k])[0]
		if slices.ContainsFunc(order[k:], func(i int) bool { return distances(i, order[:k])[0] > reach+1e-12 }) {
			t.Fatalf("point %d of the order is not the farthest", k)
		}
	}
}
