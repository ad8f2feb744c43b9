package solve

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
)

// operator sets y to a linear function of x.
type operator func(y, x []float64) error

// conjugate runs conjugate gradients on x and its residual r until done says so.
// done sees the iteration and r' M^-1 r, where M is the preconditioner.
func conjugate(
	apply, precondition operator, x, r []float64, done func(iteration int, energy float64) (bool, error),
) error {
	z, direction, image := make([]float64, len(x)), make([]float64, len(x)), make([]float64, len(x))
	for iteration, last := 0, math.Inf(1); ; iteration++ {
		if err := precondition(z, r); err != nil {
			return err
		}
		energy := simd.Dot(r, z)
		if stop, err := done(iteration, energy); stop || err != nil {
			return err
		}
		simd.Scale(direction, energy/last)
		simd.Axpy(direction, 1, z)
		if err := apply(image, direction); err != nil {
			return err
		}
		curvature := simd.Dot(direction, image)
		if !(curvature > 0 && energy > 0) {
			return ErrSingular
		}
		simd.Axpy(x, energy/curvature, direction)
		simd.Axpy(r, -energy/curvature, image)
		last = energy
	}
}

// ErrSlow reports conjugate gradients that did not, or would not, converge in time.
var ErrSlow = errors.New("conjugate gradients did not converge")

// Iterative solves a system by conjugate gradients, on the weights with H c = 0.
type Iterative struct {
	System
	Preconditioner *Preconditioner
	// Store keeps the matrix. Without it, every product makes the matrix anew.
	Store bool

	// Tolerance is the relative residual to reach. Zero asks for the accuracy of
	// a direct solver: a residual within rounding of the matrix times the weights.
	Tolerance  float64
	Iterations int
	// Impatient gives up as soon as the rate of convergence shows that Iterations are too few.
	Impatient bool
}

// product returns the operator of G + S, and a function that gives back its memory.
func (it Iterative) product(ctx context.Context) (multiply operator, release func(), err error) {
	if !it.Store {
		return func(y, x []float64) error { return multiplyAnew(ctx, it.Fill, y, x) }, func() {}, nil
	}
	debug.FreeOSMemory() // The garbage from building the preconditioner would add to the peak memory.
	stored := dense.NewTriangle(it.Len())
	multiply = func(y, x []float64) error { return stored.MulSymmetric(ctx, y, x) }
	return multiply, stored.Release, stored.Set(ctx, it.Fill)
}

// multiplyAnew sets y = A x, making each block of A's lower half once.
func multiplyAnew(ctx context.Context, fill dense.Filler, y, x []float64) error {
	const height, width = dense.Strip, 3 * dense.Strip
	n := len(x)
	strips := (n + height - 1) / height
	return parallel.Sum(ctx, y, strips, func(task int, sum []float64) {
		top := (strips - 1 - task) * height
		block, buffer := dense.Borrow(min(height, n-top), width)
		defer buffer.Release()
		for j := 0; j < top+block.Rows; j += width {
			block.Cols = min(width, top+block.Rows-j)
			fill(block, top, j)
			for r := range block.Rows {
				i, row := top+r, block.Row(r)
				sum[i] += simd.DotAxpy(row[:min(len(row), i-j)], x[j:], sum[j:], x[i])
				if i-j < len(row) {
					sum[i] += row[i-j] * x[i]
				}
			}
		}
	})
}

// Solve returns a solution whose true residual meets the goal. It begins from some weights, or from nil.
func (it Iterative) Solve(ctx context.Context, start []float64) (solution Solution, err error) {
	multiply, release, err := it.product(ctx)
	defer release()
	c, r := make([]float64, it.Len()), []float64(nil)
	solution.Coefficients, r = it.Trend.Fit(it.Values)
	solution.Weights = c
	size := floats.Norm(r, 2)
	if size <= 4*Eps*floats.Norm(it.Values, 2) { // the trend leaves nothing but rounding
		return solution, err
	}
	target := func() float64 {
		if it.Tolerance > 0 {
			return it.Tolerance * size
		}
		return min(4*Eps*it.Preconditioner.trace*floats.Norm(c, 2), 1e-8*size)
	}
	// measure replaces the running residual, which drifts, by the true one.
	measure := func() error {
		err := multiply(r, c)
		solution.Coefficients, r = it.Trend.Fit(floats.SubTo(r, it.Values, r))
		return err
	}
	projected := func(f operator) operator {
		return func(y, x []float64) error {
			defer project(y, it.Trend.Basis)
			return f(y, x)
		}
	}
	precondition := func(z, r []float64) error { return it.Preconditioner.apply(ctx, z, r) }
	if copy(c, start) > 0 && err == nil {
		project(c, it.Trend.Basis)
		err = measure()
	}
	report, used, early := progress.Large(ctx, "iterating", it.Len()), 0, 0.0
	for err == nil && floats.Norm(r, 2) > target() {
		err = conjugate(projected(multiply), projected(precondition), c, r, func(int, float64) (bool, error) {
			left := floats.Norm(r, 2)
			if left <= 0.9*target() {
				return true, nil
			}
			report(max(math.Log(left/size)/math.Log(target()/size), 0))
			if used++; used == 3 {
				early = left
			}
			// The rate of convergence since the third iteration is extrapolated to the last one allowed.
			achieved, needed := math.Log(early/left), math.Log(early/target())
			hopeless := it.Impatient && used >= 8 && achieved*float64(it.Iterations-3) < needed*float64(used-3)
			if used > it.Iterations || hopeless {
				return false, fmt.Errorf("%w: the relative residual is %.1e after %d iterations",
					ErrSlow, left/size, used-1)
			}
			return false, nil
		})
		if err == nil {
			err = measure()
		}
	}
	return solution, err
}
