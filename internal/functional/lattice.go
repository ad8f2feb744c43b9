package functional

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Replicates returns so many independent estimates of the mean over a region, each from a prime number of nodes.
// Their scatter tells the error of their mean.
//
// Each is a rank-1 lattice, shifted at random and folded by u -> |2u - 1|. For a smooth function of many inputs, the
// error then falls nearly as the square of the nodes.
func (r Region) Replicates(count, prime int) (all Set) {
	rng := rand.New(rand.NewPCG(0, 0))
	steps := latticeSteps(rng, prime, r.parameters())
	for range count {
		nodes := make([][]float64, len(steps))
		for d, step := range steps {
			shift := rng.Float64()
			for i := range prime {
				_, u := math.Modf(float64(i*step%prime)/float64(prime) + shift)
				nodes[d] = append(nodes[d], math.Abs(2*u-1))
			}
		}
		all = Concat(all, r.rule(nodes, slices.Repeat([]float64{1 / float64(prime)}, prime)))
	}
	return all
}

// latticeSteps chooses the generator component by component. Each is the best of some tries, by the worst-case error
// sum_i prod_d (1 + 2 pi^2 g B_2({i z_d / n})), where a small g favors interactions of few inputs.
func latticeSteps(rng *rand.Rand, prime, dim int) (steps []int) {
	const tries, g = 150, 0.01
	products := slices.Repeat([]float64{1}, prime)
	factor := func(i, step int) float64 {
		u := float64(i*step%prime) / float64(prime)
		return 1 + 2*math.Pi*math.Pi*g*(u*u-u+1.0/6)
	}
	for range dim {
		best, least := 1, math.Inf(1)
		for range tries {
			step, sum := 1+rng.IntN(prime-1), 0.0
			for i, product := range products {
				sum += product * factor(i, step)
			}
			if sum < least {
				best, least = step, sum
			}
		}
		for i := range products {
			products[i] *= factor(i, best)
		}
		steps = append(steps, best)
	}
	return steps
}
