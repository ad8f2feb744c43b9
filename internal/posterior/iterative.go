package posterior

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
)

const (
	// residualGoal is the relative residual that the cg solver reaches.
	residualGoal  = 1e-8
	maxIterations = 2000
)

// iterate solves to a relative residual. It spends the memory first on the
// preconditioner, then on keeping the matrix.
func iterate(
	ctx context.Context, p *problem.Problem, o Options, tolerance float64, start []float64,
) (solve.Solution, error) {
	n := p.Len()
	if err := o.Fits(plan.Iterative, n); err != nil {
		return solve.Solution{}, err
	}
	// Its cost grows as the square of its rank, and the iterations fall about in proportion.
	rank := int(min(float64(n), max(200, float64(n)/110*-math.Log10(tolerance)+float64(n)/25), 5000))
	for solve.PreconditionerBytes(n, rank) > max(o.Memory*3/4, plan.IterativeBytes(n)) {
		rank = rank * 19 / 20
	}
	it := solve.Iterative{System: p.System(), Tolerance: tolerance, Iterations: maxIterations}
	it.Store = solve.PreconditionerBytes(n, rank)+it.StoredBytes() < o.Memory*4/5
	partial := solve.NewPartial(it.System, o.Seed)
	if err := partial.Grow(ctx, rank); err != nil {
		return solve.Solution{}, err
	}
	solution, err := it.Solve(ctx, partial, start)
	if errors.Is(err, solve.ErrSlow) || errors.Is(err, solve.ErrSingular) {
		err = fmt.Errorf("%w; allow more noise or memory, or use another solver", err)
	}
	return solution, err
}

// solveIterative is the cg solver.
func solveIterative(ctx context.Context, p *problem.Problem, o Options) (e *Exact, held *Diagnostics, err error) {
	var start []float64
	n := p.Len()
	if o.Diagnose && !o.Inverts(n) {
		if held, start, err = holdOut(ctx, p, o, nil); err != nil {
			return nil, nil, err
		}
	}
	goal := residualGoal
	if _, sd := stats.MeanSD(p.Values); o.chosen && held != nil { // a hundredth of the error cannot show
		goal = min(max(0.01*stats.RMS(held.Residuals)/sd, residualGoal), 1e-3)
	}
	solution, err := iterate(ctx, p, o, goal, start)
	if err != nil {
		return nil, nil, err
	}
	e = NewExact(p, solution, plan.Iterative, !o.FactorsForSD(n), o.Memory)
	if held != nil {
		err = e.estimate(ctx, held)
	}
	return e, held, err
}

// holdOut solves roughly without some rows and predicts them. It also returns
// weights for all the observations, which are a good start for the whole problem.
func holdOut(ctx context.Context, p *problem.Problem, o Options, start []float64) (*Diagnostics, []float64, error) {
	rows := p.Rows()
	g := &Diagnostics{Estimated: true}
	g.Index = problem.Spaced(rows, min(plan.CheckedRows/2, len(rows)/20))
	index := problem.Without(p.Len(), g.Index)
	kept, held := p.Subset(index), p.Subset(g.Index)
	solution, err := iterate(ctx, kept, o, 3e-3, problem.Pick(start, index))
	if err != nil {
		return nil, nil, err
	}
	rough := NewExact(kept, solution, plan.Iterative, true, o.Memory)
	missed, err := missedBy(ctx, rough, held)
	if err != nil {
		return nil, nil, err
	}
	g.Residuals, g.Variances = missed.Residuals, missed.Variances
	weights := make([]float64, p.Len())
	for k, i := range index {
		weights[i] = solution.Weights[k]
	}
	return g, weights, nil
}

// estimate completes held-out results with no factor: the determinant is Vecchia's.
func (e *Exact) estimate(ctx context.Context, g *Diagnostics) error {
	near, err := solveNeighbors(ctx, e.data, plan.DefaultNeighbors)
	if err != nil {
		return err
	}
	g.Fit = near.Trend.Fit
	g.Quadratic = e.Quadratic()
	return e.measure(ctx, g)
}

// shortcut tries conjugate gradients in place of Cholesky, to the same accuracy.
// That wins where the spectrum decays fast. A partial factor, which costs a few
// percent of the whole one, tells whether it will; if not, the result is nil.
func shortcut(ctx context.Context, p *problem.Problem, o Options) (*Exact, error) {
	n := p.Len()
	rank := min(n/16, 1500)
	fits := func() bool { return plan.CholeskyBytes(n)+solve.PreconditionerBytes(n, rank) <= o.Memory }
	if n < plan.LeastShortcut || !p.Noisy() || p.Conditional || !fits() {
		return nil, nil
	}
	it := solve.Iterative{System: p.System(), Store: true, Impatient: true}
	// So many passes over the stored matrix take about as long as the factor would.
	budget := int(int64(n) * dense.TriangleBytes(n) / (90 * it.StoredBytes()))
	it.Iterations = budget * 3 / 2
	partial := solve.NewPartial(it.System, o.Seed)
	// share grows the partial factor, and returns the share of the budget that the iterations should take.
	share := func() float64 {
		if partial.Grow(ctx, rank) != nil {
			return math.Inf(1)
		}
		// What the factor misses has eigenvalues up to about 2/rank of its trace.
		return 7 * math.Sqrt(1+2*partial.Missed()/float64(rank)) / float64(budget)
	}
	expected := share()
	if rank *= 2; expected > 0.7 && expected < 1.4 && fits() { // Twice the rank saves about 40% of them.
		expected = share()
	}
	if expected > 0.85 {
		return nil, ctx.Err()
	}
	solution, err := it.Solve(ctx, partial, nil)
	if err != nil {
		return nil, ctx.Err()
	}
	return NewExact(p, solution, plan.Iterative, !o.FactorsForSD(n), o.Memory), nil
}
