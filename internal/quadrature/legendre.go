// Package quadrature holds rules for numerical integration.
package quadrature

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"
)

// tabulated is the most nodes for which gonum reads its rule from a table. One entry of that table is wrong, at 26
// nodes, so these rules are computed here. Larger ones come from gonum's asymptotic series, which takes linear time.
const tabulated = 100

// Legendre returns the n-point Gauss-Legendre rule on [0, 1], with its nodes in descending order. It integrates
// polynomials of degree below 2n exactly.
func Legendre(n int) (nodes, weights []float64) {
	nodes, weights = make([]float64, n), make([]float64, n)
	if n > tabulated {
		quad.Legendre{}.FixedLocations(nodes, weights, 0, 1)
		return nodes, weights
	}
	for i := range (n + 1) / 2 {
		x, slope := root(n, i)
		weight := 1 / ((1 - x*x) * slope * slope)
		nodes[i], weights[i] = (1+x)/2, weight
		nodes[n-1-i], weights[n-1-i] = (1-x)/2, weight
	}
	return nodes, weights
}

// root returns the i-th greatest root of the Legendre polynomial P_n, and the slope there.
func root(n, i int) (x, slope float64) {
	const newtonSteps = 5 // The first guess has two digits, and each step doubles them.
	x = math.Cos(math.Pi * (float64(i) + 0.75) / (float64(n) + 0.5))
	for range newtonSteps {
		value, slope := polynomial(n, x)
		x -= value / slope
	}
	_, slope = polynomial(n, x)
	return x, slope
}

// polynomial returns P_n(x) and its derivative, for |x| < 1, by (k+1) P_(k+1) = (2k+1) x P_k - k P_(k-1).
func polynomial(n int, x float64) (value, slope float64) {
	previous, value := 0.0, 1.0
	for k := 0.0; k < float64(n); k++ {
		previous, value = value, ((2*k+1)*x*value-k*previous)/(k+1)
	}
	return value, float64(n) * (previous - x*value) / (1 - x*x)
}
