package functional

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/simd"
)

// Replicates returns so many independent estimates of the mean over a region, each from a prime number of nodes.
// Their scatter tells the error of their mean.
//
// Each is a rank-1 lattice, shifted at random and folded by u -> |2u - 1|. For a smooth function of many inputs, the
// error then falls nearly as the square of the nodes.
func (r Region) Replicates(count, prime int) (all []Set) {
	rng := rand.New(rand.NewPCG(0, 0))
	steps := latticeSteps(rng, prime, r.parameters())
	for range count {
		nodes := make([][]float64, len(steps))
		for d, step := range steps {
			shift := rng.Float64()
			nodes[d] = make([]float64, prime)
			for i := range prime {
				u := float64(i*step)/float64(prime) + shift
				nodes[d][i] = math.Abs(2*(u-math.Floor(u)) - 1)
			}
		}
		all = append(all, r.rule(nodes, slices.Repeat([]float64{1 / float64(prime)}, prime)))
	}
	return all
}

// latticeSteps chooses the generator component by component. Each is the best of some tries, by the worst-case error
// sum_i prod_d (1 + 2 pi^2 g B_2({i z_d / n})), where a small g favors interactions of few inputs.
func latticeSteps(rng *rand.Rand, prime, dim int) (steps []int) {
	const tries, g = 150, 0.01
	factors := make([]float64, prime)
	for i := range factors {
		u := float64(i) / float64(prime)
		factors[i] = 1 + 2*math.Pi*math.Pi*g*(u*u-u+1.0/6)
	}
	// B_2 is symmetric, and node 0 is the same under every step, so nodes 1 to n/2 decide.
	products, tried := slices.Repeat([]float64{1}, prime/2), make([]float64, prime/2)
	visit := func(step int) []float64 {
		for i, at := 0, step; i < len(tried); i, at = i+1, at+step {
			at -= prime & ((prime - 1 - at) >> 63) // at mod prime, with no branch to mispredict
			tried[i] = factors[at]
		}
		return tried
	}
	for range dim {
		best, least := 1, math.Inf(1)
		for range tries {
			step := 1 + rng.IntN(prime-1)
			if sum := simd.Dot(products, visit(step)); sum < least {
				best, least = step, sum
			}
		}
		simd.Mul(products, products, visit(best))
		steps = append(steps, best)
	}
	return steps
}
