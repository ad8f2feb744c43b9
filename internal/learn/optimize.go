package learn

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/simd"
)

// objective returns a cost, which is infinite where it cannot be computed, and a
// function that must be called once: with a slice to get the gradient, or nil to do without.
type objective func(x []float64) (cost float64, finish func(gradient []float64) error, err error)

// descent is a quasi-Newton search within bounds. Unlike a library's, it can carry
// its curvature from a cheap objective over to a costly one, which then needs few steps.
type descent struct {
	x, low, high []float64
	cost         float64
	curvature    curvature
}

// longestStep limits the change of any one logarithm.
const longestStep = 2

func (d *descent) clone() *descent {
	return &descent{slices.Clone(d.x), d.low, d.high, d.cost, d.curvature.clone()}
}

// run descends until less than tolerance is left to gain, or until it is plain
// that the cost will not get below rival. stiffness is the least curvature to start from.
func (d *descent) run(ctx context.Context, f objective, stiffness []float64, steps int, tolerance, rival float64) error {
	n := len(d.x)
	cost, finish, err := f(d.x)
	if d.cost = cost; err != nil || math.IsInf(cost, 1) {
		return err
	}
	gradient := make([]float64, n)
	if err := finish(gradient); err != nil || n == 0 {
		return err
	}
	for gained := math.Inf(1); steps > 0; steps-- {
		d.curvature.assume(gradient, stiffness)
		step := d.direction(gradient)
		hoped := -simd.Dot(step, gradient) / 2
		if hoped < tolerance && (gained < 30*tolerance || hoped < tolerance/30) || d.cost-4*hoped-6*gained-1 > rival {
			break
		}
		simd.Scale(step, min(1, longestStep/floats.Norm(step, math.Inf(1))))
		x, cost, finish, err := d.search(f, step, gradient)
		if err != nil || x == nil {
			return err
		}
		floats.SubTo(step, x, d.x)
		gained, d.x, d.cost = d.cost-cost, x, cost
		if gained < 2*tolerance && hoped < 2*tolerance {
			return finish(nil)
		}
		next := make([]float64, n)
		if err := finish(next); err != nil {
			return err
		}
		d.curvature.update(step, floats.SubTo(gradient, next, gradient))
		gradient = next
	}
	return ctx.Err()
}

// direction is Newton's step for the numbers that no bound holds back.
func (d *descent) direction(gradient []float64) []float64 {
	mask, step := slices.Repeat([]float64{1}, len(d.x)), floats.ScaleTo(make([]float64, len(d.x)), -1, gradient)
	for first := true; ; first = false {
		changed := first
		for i, push := range step {
			if d.x[i] <= d.low[i] && push < 0 || d.x[i] >= d.high[i] && push > 0 {
				mask[i], changed = 0, true
			}
		}
		if !changed {
			return step
		}
		step = d.curvature.newton(gradient, mask)
	}
}

// search backs off along a step until the cost falls. It returns a nil point if it never does.
func (d *descent) search(f objective, step, gradient []float64) (x []float64, cost float64, finish func([]float64) error, err error) {
	for try, length := 0, 1.0; try < 8; try++ {
		x = make([]float64, len(step))
		slope := 0.0
		for i := range x {
			x[i] = min(max(d.x[i]+length*step[i], d.low[i]), d.high[i])
			slope += gradient[i] * (x[i] - d.x[i])
		}
		if cost, finish, err = f(x); err != nil || cost < d.cost+1e-4*min(slope, 0) {
			return x, cost, finish, err
		}
		if err := finish(nil); err != nil {
			return nil, 0, nil, err
		}
		// The least of the parabola through both costs and the slope.
		length *= min(max(-slope/(2*(cost-d.cost-slope)+1e-300), 0.1), 0.5)
	}
	return nil, 0, nil, nil
}
