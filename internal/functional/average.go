package functional

import (
	"math"

	"github.com/kernfit/kernfit/internal/quadrature"
	"github.com/kernfit/kernfit/kernel"
)

// Region is a box in some columns, with the other columns held at a point.
type Region struct {
	Point      []float64
	Columns    []int
	Low, High  []float64
	Derivative []int
	Weight     Function // nil for a plain average
	// Extra holds further columns for the weight to read.
	Extra []float64
	// Line says that the region is only the straight line from Low to High.
	Line bool
}

// Average returns the mean of Weight times f over the region, by a quadrature of
// at most maxNodes nodes. The rule grows until probe's values for two rules in a row
// agree to the tolerance. If probe is the functional's prior variance, the rule
// adapts to both the kernel's lengths and the weight. Average also returns the
// last relative disagreement.
func (r Region) Average(probe func(Set) float64, tolerance float64, maxNodes int) (rule Set, disagreement float64) {
	if len(r.Columns) == 0 {
		return r.rule(nil, []float64{1}), 0
	}
	dim, last, scale := float64(len(r.Columns)), math.NaN(), 0.0
	// In many dimensions a product rule has too few nodes on each side.
	product := math.Pow(4, dim) <= float64(maxNodes)
	side := math.Floor(math.Pow(float64(maxNodes), 1/dim) + 1e-9)
	if !product {
		side = 2
	}
	for n := min(6, side-1); ; n = math.Min(math.Ceil(n*math.Pow(2, 1/dim)), side) {
		if product {
			rule = r.rule(gaussLegendre(int(n), len(r.Columns)))
		} else {
			rule = r.rule(kronecker(maxNodes/4*int(n)*2, len(r.Columns)))
		}
		value := probe(rule)
		scale = max(math.Abs(value), 1e-6*scale, 1e-300) // An oscillating weight can make the value 0.
		disagreement, last = math.Abs(value-last)/scale, value
		if disagreement <= tolerance || n >= side {
			return rule, disagreement
		}
	}
}

// rule maps nodes in the unit cube to the region.
func (r Region) rule(nodes [][]float64, weights []float64) Set {
	r.weigh(weights, nodes)
	part := Part{Points: r.points(nodes, len(weights)), Owner: make([]int, len(weights)), Weight: weights}
	return Set{Len: 1, Parts: []Part{part}}
}

// points returns those at which the function is taken, at some values of the region's parameters.
func (r Region) points(nodes [][]float64, count int) kernel.Points {
	r.Extra = nil
	points := r.place(nodes, count)
	points.Derivative = r.Derivative
	return points
}

// gaussLegendre is the product of n-point rules.
func gaussLegendre(n, dim int) (nodes [][]float64, weights []float64) {
	x, w := quadrature.Legendre(n)
	nodes, weights = make([][]float64, dim), make([]float64, int(math.Round(math.Pow(float64(n), float64(dim)))))
	for i := range weights {
		weights[i] = 1
		for d, rest := 0, i; d < dim; d, rest = d+1, rest/n {
			nodes[d], weights[i] = append(nodes[d], x[rest%n]), weights[i]*w[rest%n]
		}
	}
	return nodes, weights
}

// kronecker spreads n nodes by multiples of irrational steps, in mirrored pairs
// that integrate every odd function exactly. The steps are powers of the root of
// g^(dim+1) = g + 1.
func kronecker(n, dim int) (nodes [][]float64, weights []float64) {
	g := 2.0
	for range 50 {
		g = math.Pow(1+g, 1/float64(dim+1))
	}
	nodes = make([][]float64, dim)
	for i := range n / 2 {
		for d := range nodes {
			_, u := math.Modf(0.5 + float64(i+1)*math.Pow(g, -float64(d+1)))
			nodes[d] = append(nodes[d], u, 1-u)
		}
		weights = append(weights, 1/float64(n), 1/float64(n))
	}
	return nodes, weights
}
