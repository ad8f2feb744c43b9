package quadrature

import (
	"math"
	"testing"
)

func TestEveryRuleIsExactBelowTwiceItsNodes(t *testing.T) {
	sizes := []int{255, 1000, 4096}
	for n := range tabulated + 30 {
		sizes = append(sizes, n+1)
	}
	for _, n := range sizes {
		nodes, weights := Legendre(n)
		moments := make([]float64, min(2*n, 300))
		for i, x := range nodes {
			term := weights[i]
			for degree := range moments {
				moments[degree] += term
				term *= x
			}
		}
		for degree, got := range moments {
			if want := 1 / float64(degree+1); !(math.Abs(got-want) < 1e-14) {
				t.Fatalf("%d nodes, degree %d: %v, want %v", n, degree, got, want)
			}
		}
	}
}
