package optimize

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Squares is a sum of squared residuals, over a box.
type Squares struct {
	Residuals func(x []float64) []float64
	// Jacobian returns the derivative of the residuals by each coordinate.
	Jacobian  func(x []float64) [][]float64
	Low, High []float64
}

// Marquardt takes up to so many steps of the Levenberg-Marquardt method. It returns the best point and its sum,
// which is infinite if the start has none. Each coordinate is measured by the greatest norm that its derivative
// has had, so units make no difference.
func (s Squares) Marquardt(ctx context.Context, x []float64, steps int) (best []float64, sum float64) {
	const mostDamping = 1e12
	residuals := s.Residuals(x)
	if sum = floats.Dot(residuals, residuals); !(sum < math.Inf(1)) {
		return x, math.Inf(1)
	}
	scales, damping, before := make([]float64, len(x)), 1e-2, math.Inf(1)
	for step := 0; step < steps && before-sum > 1e-14*sum && ctx.Err() == nil; step++ {
		normal, gradient := s.normalEquations(x, residuals, scales)
		for before = sum; sum == before && damping < mostDamping; damping *= 3 {
			next := s.step(x, scales, normal, gradient, damping)
			if there := s.Residuals(next); floats.Dot(there, there) < sum {
				x, residuals, sum, damping = next, there, floats.Dot(there, there), max(damping/15, 1e-16)
			}
		}
	}
	return x, sum
}

// normalEquations returns J J' and J r in scaled coordinates. One that presses on its bound has zeros.
func (s Squares) normalEquations(x, residuals, scales []float64) (*mat.SymDense, *mat.VecDense) {
	jacobian := s.Jacobian(x)
	normal, gradient := mat.NewSymDense(len(x), nil), mat.NewVecDense(len(x), nil)
	for k, row := range jacobian {
		norm, slope := floats.Norm(row, 2), floats.Dot(row, residuals)
		if !(norm > 1e-150 && norm < 1e150) || slope > 0 && x[k] <= s.Low[k] || slope < 0 && x[k] >= s.High[k] {
			clear(row)
			continue
		}
		scales[k] = max(scales[k], norm)
		floats.Scale(1/scales[k], row)
		gradient.SetVec(k, slope/scales[k])
		for j := range k + 1 {
			normal.SetSym(j, k, floats.Dot(row, jacobian[j]))
		}
	}
	return normal, gradient
}

// step solves the damped equations. It goes nowhere if they are singular.
func (s Squares) step(x, scales []float64, normal *mat.SymDense, gradient *mat.VecDense, damping float64) []float64 {
	var (
		factor mat.Cholesky
		move   mat.VecDense
	)
	damped, next := mat.NewSymDense(len(x), nil), slices.Clone(x)
	damped.CopySym(normal)
	for k := range x {
		damped.SetSym(k, k, normal.At(k, k)+damping)
	}
	if !factor.Factorize(damped) || factor.SolveVecTo(&move, gradient) != nil {
		return next
	}
	for k, scale := range scales {
		if scale > 0 {
			next[k] = min(max(x[k]-move.AtVec(k)/scale, s.Low[k]), s.High[k])
		}
	}
	return next
}
