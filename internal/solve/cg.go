package solve

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
)

// operator sets y to a linear function of x.
type operator func(y, x []float64) error

// conjugate runs conjugate gradients on x and its residual r until done says so.
// done sees the iteration and r' M^-1 r, where M is the preconditioner. precondition may first correct r:
// each direction is made conjugate to the last explicitly, and each step is the exact minimum along it.
func conjugate(
	apply, precondition operator, x, r []float64, done func(iteration int, energy float64) (bool, error),
) error {
	z, direction, image := make([]float64, len(x)), make([]float64, len(x)), make([]float64, len(x))
	for iteration, curvature := 0, math.Inf(1); ; iteration++ {
		if err := precondition(z, r); err != nil {
			return err
		}
		energy := simd.Dot(r, z)
		if stop, err := done(iteration, energy); stop || err != nil {
			return err
		}
		simd.Scale(direction, -simd.Dot(z, image)/curvature)
		simd.Axpy(direction, 1, z)
		if err := apply(image, direction); err != nil {
			return err
		}
		if curvature = simd.Dot(direction, image); !(curvature > 0 && energy > 0) {
			return ErrSingular
		}
		step := simd.Dot(r, direction) / curvature
		simd.Axpy(x, step, direction)
		simd.Axpy(r, -step, image)
	}
}

// ErrSlow reports conjugate gradients that did not, or would not, converge in time.
var ErrSlow = errors.New("conjugate gradients did not converge")

// Iterative solves a system by conjugate gradients, on the weights with H c = 0.
type Iterative struct {
	System
	// Store keeps the matrix. Without it, every product makes the matrix anew.
	Store bool

	// Tolerance is the relative residual to reach. Zero asks for the accuracy of
	// a direct solver: a residual within rounding of the matrix times the weights.
	Tolerance  float64
	Iterations int
	// Impatient gives up as soon as the rate of convergence shows that Iterations are too few.
	Impatient bool
}

// Solve returns a solution whose true residual meets the goal. It uses up a partial factor of the system,
// and begins from some weights, or from nil.
func (it Iterative) Solve(ctx context.Context, partial *Partial, start []float64) (Solution, error) {
	s := &iteration{Iterative: it, report: progress.Large(ctx, "iterating", it.Len())}
	s.Weights, s.measured = make([]float64, it.Len()), make([]float64, it.Len())
	s.Coefficients, s.residual = it.Trend.Fit(it.Values)
	if s.size = floats.Norm(s.residual, 2); s.size <= 4*Eps*floats.Norm(it.Values, 2) {
		return s.Solution, nil // The trend leaves nothing but rounding.
	}
	signal, own := it.Diagonals()
	s.trace = floats.Sum(signal) + floats.Sum(own)
	preconditioner, err := partial.preconditioner(ctx)
	if err != nil {
		return Solution{}, err
	}
	s.products, err = it.products(ctx)
	defer s.release()
	if copy(s.Weights, start) > 0 && err == nil {
		project(s.Weights, it.Trend.Basis)
		err = s.measure()
	}
	multiply := func(y, x []float64) error {
		defer project(y, it.Trend.Basis)
		return s.quick(y, x)
	}
	precondition := func(z, r []float64) error {
		defer project(z, it.Trend.Basis)
		if err := s.correctDrift(); err != nil {
			return err
		}
		return preconditioner.apply(ctx, z, r)
	}
	for err == nil && floats.Norm(s.residual, 2) > s.target() {
		if err = conjugate(multiply, precondition, s.Weights, s.residual, s.done); err == nil {
			err = s.measure()
		}
	}
	return s.Solution, err
}

// iteration is a solve in progress.
type iteration struct {
	Iterative
	products
	Solution
	residual []float64
	measured []float64 // the weights at which the residual was last true
	// size is the norm of the first residual, and early that of the third.
	size, early, trace float64
	used               int
	report             func(done float64)
}

// target is the norm of the residual to reach.
func (s *iteration) target() float64 {
	if s.Tolerance > 0 {
		return s.Tolerance * s.size
	}
	return min(4*Eps*s.trace*floats.Norm(s.Weights, 2), 1e-8*s.size)
}

// measure replaces the running residual, which drifts, by the true one.
func (s *iteration) measure() error {
	err := s.exact(s.residual, s.Weights)
	coefficients, rest := s.Trend.Fit(floats.SubTo(s.residual, s.Values, s.residual))
	s.Coefficients = coefficients
	copy(s.residual, rest)
	copy(s.measured, s.Weights)
	return err
}

// correctDrift measures the residual while the quick products' error is still a small share of it.
// The search then keeps its direction.
func (s *iteration) correctDrift() error {
	drift := s.rounding * floats.Distance(s.Weights, s.measured, 2)
	if drift < 0.2*s.target() || floats.Norm(s.residual, 2) > 10*drift {
		return nil
	}
	return s.measure()
}

func (s *iteration) done(int, float64) (bool, error) {
	left, target := floats.Norm(s.residual, 2), s.target()
	if left <= 0.9*target {
		return true, nil
	}
	s.report(max(math.Log(left/s.size)/math.Log(target/s.size), 0))
	if s.used++; s.used == 3 {
		s.early = left
	}
	// The rate of convergence since the third iteration is extrapolated to the last one allowed.
	achieved, needed := math.Log(s.early/left), math.Log(s.early/target)
	hopeless := s.Impatient && s.used >= 8 && achieved*float64(s.Iterations-3) < needed*float64(s.used-3)
	if s.used > s.Iterations || hopeless {
		return false, fmt.Errorf("%w: the relative residual is %.1e after %d iterations",
			ErrSlow, left/s.size, s.used-1)
	}
	return false, nil
}
