// Package optimize minimizes a smooth function within bounds, by a quasi-Newton method.
//
// Unlike a library's optimizer, it carries its estimate of the Hessian from one run to the next. So a search can
// start on a cheap approximation of the cost, and finish on the true cost in a few steps. Its first steps are of
// about 1 in each coordinate, so give it logarithms or standardized numbers.
package optimize

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/simd"
)

// Objective returns the cost at x, which is +Inf where x is infeasible. Unless it fails, it also returns a Finish.
type Objective func(x []float64) (cost float64, finish Finish, err error)

// Finish ends one evaluation, and is called once. It writes the gradient into a slice that is not nil, so that a
// rejected trial point costs no gradient.
type Finish = func(gradient []float64) error

// Descent is the state of a search. Set X, Low and High, then call Run. Between runs they may be changed.
type Descent struct {
	X         []float64 // the best point so far, within the bounds
	Low, High []float64 // the bounds, which may be infinite
	Cost      float64   // the cost at X, after a run
	// Pace, if not 0, is the gain per step at which a run goes on past its number of steps.
	Pace float64

	curvature curvature
}

// longestStep limits the change of any one coordinate in a step.
const longestStep = 2

const mostExtraSteps = 100

// Clone returns a search that goes on independently. It shares the slices of bounds.
func (d *Descent) Clone() *Descent {
	return &Descent{slices.Clone(d.X), d.Low, d.High, d.Cost, d.Pace, d.curvature.clone()}
}

// ScaleCurvature prepares for an objective whose Hessian is about factor times the last one's.
func (d *Descent) ScaleCurvature(factor float64) { d.curvature.scale(factor) }

// ForgetCurvature drops what is known along some coordinates, as after moving them far.
func (d *Descent) ForgetCurvature(coordinates []int) { d.curvature.forget(coordinates) }

// Run descends for at most so many steps, until less than tolerance is left to gain. It also stops once the cost
// plainly will not get below rival, which is +Inf if there is none. Stiffness holds the least second derivative to
// assume along each coordinate at first, and must be positive. From an infeasible X it returns with Cost +Inf.
func (d *Descent) Run(
	ctx context.Context, f Objective, stiffness []float64, steps int, tolerance, rival float64,
) error {
	n := len(d.X)
	cost, finish, err := f(d.X)
	if err != nil {
		return err
	}
	d.Cost = cost
	if math.IsInf(cost, 1) {
		return finish(nil)
	}
	gradient := make([]float64, n)
	if err := finish(gradient); err != nil || n == 0 {
		return err
	}
	pace := 0.0 // a moving mean of the gains
	for gained := math.Inf(1); steps > 0 || d.Pace > 0 && pace > d.Pace && steps > -mostExtraSteps; steps-- {
		d.curvature.assume(gradient, stiffness)
		step := d.direction(gradient)
		predicted := -simd.Dot(step, gradient) / 2 // the gain under the quadratic model
		converged := predicted < tolerance && (gained < 30*tolerance || predicted < tolerance/30)
		outpaced := d.Cost-4*predicted-6*gained-1 > rival
		if converged || outpaced {
			break
		}
		simd.Scale(step, min(1, longestStep/floats.Norm(step, math.Inf(1))))
		next, err := d.lineSearch(f, step, gradient)
		if err != nil || next == nil {
			return err
		}
		floats.SubTo(step, next.x, d.X)
		gained, d.X, d.Cost = d.Cost-next.cost, next.x, next.cost
		pace += (gained - pace) / 3
		if gained < 2*tolerance && predicted < 2*tolerance {
			return next.finish(nil)
		}
		nextGradient := make([]float64, n)
		if err := next.finish(nextGradient); err != nil {
			return err
		}
		d.curvature.update(step, floats.SubTo(gradient, nextGradient, gradient))
		gradient = nextGradient
	}
	return ctx.Err()
}

// direction returns Newton's step in the free coordinates. A coordinate is held if it is at a bound, and the
// gradient or the step pushes it outward.
func (d *Descent) direction(gradient []float64) []float64 {
	free := slices.Repeat([]float64{1}, len(d.X))
	d.hold(free, floats.ScaleTo(make([]float64, len(d.X)), -1, gradient))
	for {
		step := d.curvature.newton(gradient, free)
		if !d.hold(free, step) {
			return step
		}
	}
}

// hold zeroes free where a step would leave the bounds at once, and reports whether it would anywhere.
func (d *Descent) hold(free, step []float64) (held bool) {
	for i, push := range step {
		if d.X[i] <= d.Low[i] && push < 0 || d.X[i] >= d.High[i] && push > 0 {
			free[i], held = 0, true
		}
	}
	return held
}

// trial is an evaluation that is not finished yet.
type trial struct {
	x      []float64
	cost   float64
	finish Finish
}

// lineSearch backtracks along a step, projected on the bounds, until Armijo's condition holds. It returns nil if
// that never happens.
func (d *Descent) lineSearch(f Objective, step, gradient []float64) (*trial, error) {
	const tries = 8
	length := 1.0
	for range tries {
		x, slope := make([]float64, len(step)), 0.0
		for i := range x {
			x[i] = min(max(d.X[i]+length*step[i], d.Low[i]), d.High[i])
			slope += gradient[i] * (x[i] - d.X[i])
		}
		cost, finish, err := f(x)
		if err != nil {
			return nil, err
		}
		if cost < d.Cost+1e-4*min(slope, 0) {
			return &trial{x, cost, finish}, nil
		}
		if err := finish(nil); err != nil {
			return nil, err
		}
		// The next length minimizes the parabola through both costs and the slope.
		length *= min(max(-slope/(2*(cost-d.Cost-slope)+1e-300), 0.1), 0.5)
	}
	return nil, nil
}
