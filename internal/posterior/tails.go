package posterior

import (
	"context"
	"errors"
	"math"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
)

// Tails finds the maximum under the elliptically contoured prior
// (1 + q/dof)^(-(dof + m)/2), where q = c' G c. It solves c = (G + w S)^-1 v for a
// w = (dof + m)/(dof + q), which is the Gaussian posterior under the kernel K/w.
// Tails returns the problem with the noise w S, and w.
func Tails(ctx context.Context, p *problem.Problem, dof float64, o Options) (*problem.Problem, float64, error) {
	var failure error
	total := dof + float64(p.Len())
	// at returns the w that the solution for some w calls for, and the cost of that solution.
	at := func(w float64) (next, cost float64) {
		post, _, err := Solve(ctx, p.WithNoiseTimes(w), o)
		if err != nil {
			failure = err
			return w, math.Inf(1)
		}
		missed, err := Residuals(ctx, post, p)
		if err != nil {
			failure = err
			return w, math.Inf(1)
		}
		// The residual is w S c, so its cost under S is w c' residual / 2.
		misfit := simd.Dot(missed, post.Network().Weights)
		q := max(post.(*Exact).Quadratic()-misfit, 0)
		return total / (dof + q), (w*misfit + total*math.Log1p(q/dof)) / 2
	}
	// The map from w to the next is increasing, so every stationary point lies
	// between the two that iterating from either end reaches.
	high, low := total/dof, 1e-8
	for { // conjugate gradients may not converge under so little noise
		next, _ := at(low)
		if low >= high || !errors.Is(failure, solve.ErrSlow) && !errors.Is(failure, solve.ErrSingular) {
			low = next
			break
		}
		low, failure = 100*low, nil
	}
	high, _ = at(high)
	for range 5 {
		high, _ = at(high)
		low, _ = at(low)
	}
	cost := func(logW float64) float64 { _, c := at(math.Exp(logW)); return c }
	w := high
	if span := math.Log(high / low); span > 1e-9 {
		step := max(span/16, 1e-3)
		best, err := solve.Scan(parallel.Serial(ctx), cost, math.Log(low), math.Log(high), step)
		if err != nil {
			return nil, 0, err
		}
		w = math.Exp(solve.Minimize(cost, best, math.Log(low), math.Log(high), step, 1e-4))
	}
	// A minimum is flat, so the secant method on the equation finds the last digits.
	before := w
	w, _ = at(before)
	gapBefore := w - before
	for i := 0; i < 8 && failure == nil && math.Abs(w-before) > 1e-11*w; i++ {
		next, _ := at(w)
		gap := next - w
		if gap == gapBefore {
			break
		}
		w, before, gapBefore = min(max(w-gap*(w-before)/(gap-gapBefore), w/2), 2*w), w, gap
	}
	return p.WithNoiseTimes(w), w, failure
}
