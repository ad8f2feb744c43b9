package optimize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/simd"
)

// curvature is the BFGS estimate of a Hessian, kept as a diagonal plus terms of
// rank one, so that its cost grows only in proportion to the number of coordinates.
type curvature struct {
	diagonal []float64 // 0 where nothing is known
	terms    []term
}

// term is weight v v'. Its vector is never changed, so copies can share it.
type term struct {
	weight float64
	v      []float64
}

// mostTerms is the number past which the estimate starts again.
const mostTerms = 400

func (c *curvature) clone() curvature {
	return curvature{slices.Clone(c.diagonal), slices.Clone(c.terms)}
}

func (c *curvature) scale(factor float64) {
	simd.Scale(c.diagonal, factor)
	for t := range c.terms {
		c.terms[t].weight *= factor
	}
}

// forget drops what is known along some coordinates.
func (c *curvature) forget(coordinates []int) {
	if c.diagonal == nil {
		return
	}
	for t := range c.terms {
		c.terms[t].v = slices.Clone(c.terms[t].v)
		for _, i := range coordinates {
			c.terms[t].v[i] = 0
		}
	}
	for _, i := range coordinates {
		c.diagonal[i] = 0
	}
}

// assume fills in the unknown part of the diagonal, so that a step is at most 1 along each such coordinate.
func (c *curvature) assume(gradient, stiffness []float64) {
	if c.diagonal == nil || len(c.terms) > mostTerms {
		*c = curvature{diagonal: make([]float64, len(gradient))}
	}
	for i, g := range gradient {
		if c.diagonal[i] == 0 {
			c.diagonal[i] = max(math.Abs(g), stiffness[i])
		}
	}
}

func (c *curvature) apply(x []float64) []float64 {
	y := floats.MulTo(make([]float64, len(x)), c.diagonal, x)
	for _, t := range c.terms {
		simd.Axpy(y, t.weight*simd.Dot(t.v, x), t.v)
	}
	return y
}

// update takes in a step s and a change y of the gradient, with Powell's damping to stay positive definite.
func (c *curvature) update(s, y []float64) {
	expected := c.apply(s)
	before, measured := simd.Dot(s, expected), simd.Dot(s, y)
	if !(before > 0) {
		return
	}
	if measured < 0.2*before {
		share := 0.8 * before / (before - measured)
		simd.Scale(y, share)
		simd.Axpy(y, 1-share, expected)
		measured = 0.2 * before
	}
	c.terms = append(c.terms, term{1 / measured, y}, term{-1 / before, expected})
}

// newton returns Newton's step in the coordinates whose mask is 1, by preconditioned conjugate gradients.
func (c *curvature) newton(gradient, mask []float64) []float64 {
	n := len(gradient)
	step, direction, scales := make([]float64, n), make([]float64, n), slices.Clone(c.diagonal)
	for _, t := range c.terms {
		for i, v := range t.v {
			scales[i] += t.weight * v * v
		}
	}
	for i := range scales {
		scales[i] = mask[i] / max(scales[i], 1e-12*c.diagonal[i])
	}
	residual, z := floats.ScaleTo(make([]float64, n), -1, gradient), make([]float64, n)
	for iteration, first, last := 0, 0.0, math.Inf(1); iteration < min(2*n+5, 80); iteration++ {
		energy := simd.Dot(residual, floats.MulTo(z, scales, residual))
		if first = max(first, energy); energy <= 1e-14*first {
			break
		}
		floats.AddScaledTo(direction, z, energy/last, direction)
		image := c.apply(direction)
		length := energy / simd.Dot(direction, image)
		if !(length > 0) || math.IsInf(length, 0) {
			break
		}
		simd.Axpy(step, length, direction)
		simd.Axpy(residual, -length, image)
		last = energy
	}
	return step
}
