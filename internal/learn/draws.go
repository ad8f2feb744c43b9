package learn

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/optimize"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
)

// vaguePriors are those of the parameters that the search leaves without one, since a draw needs some.
// The noise's sd is about e^-2 of the values', give or take e^2.5.
var vaguePriors = map[Role]Prior{Noise: {Offset: -1.7, SD: 5}, Variance: {SD: 3}, Length: {SD: 2}, Other: {SD: 2}}

// doubtedNoise takes its place among three or more inputs, where some lengths can always pass through a few noisy rows.
var doubtedNoise = Prior{SD: 2.5}

// Draw returns the candidate's Values at so many draws from the posterior of its
// kernel's and noise's parameters, and then at their mean. The links' numbers stay as they are.
func (r *Result) Draw(ctx context.Context, count int, seed uint64) ([][]float64, error) {
	const chains = 2
	c, start := r.sampled()
	f := c.evidence(parallel.Serial(ctx), c.blocks([][]int{problem.Span(0, c.Problem.Len())}), func() {})
	points := make([][]float64, count)
	err := parallel.Try(ctx, chains, func(k int) error {
		rng := rand.New(rand.NewPCG(seed, uint64(k)))
		return newChain(f, c.Free, start, rng).run(points[k*count/chains : (k+1)*count/chains])
	})
	if err != nil {
		return nil, err
	}
	mean := make([]float64, len(start))
	for _, x := range points {
		simd.Axpy(mean, 1/float64(count), x)
	}
	var draws [][]float64
	for _, x := range append(points, mean) {
		values := r.Values()
		copy(values, c.valuesAt(x))
		draws = append(draws, values)
	}
	return draws, nil
}

// sampled returns the candidate to draw from, and where to start. Its parameters are in
// order of how far they have moved, which unlike the order of columns is the data's own.
func (r *Result) sampled() (*Candidate, []float64) {
	all := r.candidate
	c, own := &Candidate{Problem: r.Problem(), FreeScale: all.FreeScale}, len(all.Problem.Parameters())
	index := slices.DeleteFunc(problem.Span(0, len(all.Free)), func(i int) bool {
		return all.Free[i].Slots[0] >= own || all.off[all.Free[i].Part]
	})
	departure := func(i int) float64 { return r.search.X[i] - math.Log(all.Free[i].Start) }
	slices.SortStableFunc(index, func(i, j int) int {
		return cmp.Or(cmp.Compare(all.Free[i].Role, all.Free[j].Role), cmp.Compare(departure(i), departure(j)))
	})
	start := problem.Pick(r.search.X, index)
	for k, free := range problem.Pick(all.Free, index) {
		if free.Prior.SD == 0 {
			if free.Prior = vaguePriors[free.Role]; free.Role == Noise && len(c.Problem.Axes) >= 3 {
				free.Prior = doubtedNoise
			}
			start[k] = max(start[k], math.Log(free.Start)+free.Prior.Offset-4*free.Prior.SD)
		}
		c.Free = append(c.Free, free)
	}
	return c, start
}

// chain is Hamiltonian Monte Carlo, with a diagonal mass.
type chain struct {
	f           optimize.Objective
	free        []Parameter
	rng         *rand.Rand
	x, gradient []float64
	cost        float64
	// scales holds how far each coordinate can move, the others being held.
	scales []float64
}

func newChain(f optimize.Objective, free []Parameter, start []float64, rng *rand.Rand) *chain {
	return &chain{f: f, free: free, rng: rng, x: start}
}

func (c *chain) evaluate(x []float64) (cost float64, gradient []float64, err error) {
	gradient = make([]float64, len(x))
	for i, free := range c.free {
		if !(x[i] >= math.Log(free.Min)-1e-9 && x[i] <= math.Log(free.Max)+1e-9) {
			return math.Inf(1), gradient, nil
		}
	}
	cost, finish, err := c.f(x)
	if err != nil {
		return 0, nil, err
	}
	if math.IsInf(cost, 1) {
		return cost, gradient, finish(nil)
	}
	return cost, gradient, finish(gradient)
}

// measure sets the scales from the curvature along each coordinate.
func (c *chain) measure() (err error) {
	if c.cost, c.gradient, err = c.evaluate(c.x); err != nil {
		return err
	}
	for i, free := range c.free {
		x, step := slices.Clone(c.x), 0.3/math.Sqrt(max(free.Stiffness, 1))
		x[i] += step
		_, gradient, err := c.evaluate(x)
		if err != nil {
			return err
		}
		curvature := max((gradient[i]-c.gradient[i])/step, 0) + 1/(free.Prior.SD*free.Prior.SD)
		c.scales = append(c.scales, min(1/math.Sqrt(curvature), 2))
	}
	return nil
}

// run fills a list with draws.
func (c *chain) run(draws [][]float64) error {
	const warmUp = 4
	if err := c.measure(); err != nil {
		return err
	}
	step := 0.4
	for k := -warmUp; k < len(draws); k++ {
		chance, err := c.leap(step)
		if err != nil {
			return err
		}
		step = min(step*math.Exp(0.5*(chance-0.75)), 0.7) // toward taking three leaps in four
		if k >= 0 {
			draws[k] = c.x
		}
	}
	return nil
}

// leap follows one trajectory, and returns the chance with which it was taken.
func (c *chain) leap(step float64) (chance float64, err error) {
	const steps = 8
	x, gradient, cost, momentum := slices.Clone(c.x), c.gradient, c.cost, make([]float64, len(c.x))
	for i := range momentum {
		momentum[i] = c.rng.NormFloat64()
	}
	energy, luck := c.cost+simd.Dot(momentum, momentum)/2, c.rng.Float64()
	for range steps {
		for i, scale := range c.scales {
			momentum[i] -= step / 2 * scale * gradient[i]
			x[i] += step * scale * momentum[i]
		}
		if cost, gradient, err = c.evaluate(x); err != nil || math.IsInf(cost, 1) {
			return 0, err
		}
		for i, scale := range c.scales {
			momentum[i] -= step / 2 * scale * gradient[i]
		}
	}
	if chance = min(math.Exp(energy-cost-simd.Dot(momentum, momentum)/2), 1); luck < chance {
		c.x, c.gradient, c.cost = x, gradient, cost
	}
	if math.IsNaN(chance) {
		return 0, nil
	}
	return chance, nil
}
