// Package study holds what the examples' simulations share.
package study

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Uniform returns random points in the cube [low, high]^inputs, one a row.
func Uniform(rng *rand.Rand, rows, inputs int, low, high float64) *mat.Dense {
	cells := make([]float64, rows*inputs)
	for i := range cells {
		cells[i] = low + (high-low)*rng.Float64()
	}
	return mat.NewDense(rows, inputs, cells)
}

// Values returns f at each row of x.
func Values(f func(point []float64) float64, x *mat.Dense) []float64 {
	y := make([]float64, x.RawMatrix().Rows)
	for i := range y {
		y[i] = f(x.RawRowView(i))
	}
	return y
}

// Noisy returns a copy of y with independent normal errors.
func Noisy(rng *rand.Rand, y []float64, sd float64) []float64 {
	noisy := make([]float64, len(y))
	for i := range y {
		noisy[i] = y[i] + sd*rng.NormFloat64()
	}
	return noisy
}

// RMSE returns the root mean square of a - b.
func RMSE(a, b []float64) float64 { return floats.Distance(a, b, 2) / math.Sqrt(float64(len(a))) }

// Square returns x^2.
func Square(x float64) float64 { return x * x }
