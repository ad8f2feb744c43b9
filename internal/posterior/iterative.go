package posterior

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
)

const (
	// residualGoal is the relative residual that the cg solver reaches.
	residualGoal  = 1e-8
	maxIterations = 2000
)

// newIterative spends the memory first on the preconditioner, then on keeping the matrix.
func newIterative(ctx context.Context, p *problem.Problem, memory int64, seed uint64) (*solve.Iterative, error) {
	n := p.Len()
	rank := min(n, max(200, n/10), 4000)
	for rank > 50 && solve.IterativeBytes(n, rank) > memory*2/3 {
		rank = rank * 9 / 10
	}
	needed := solve.IterativeBytes(n, rank)
	if err := fits(Iterative, n, needed, memory); err != nil {
		return nil, err
	}
	return solve.NewIterative(ctx, p.System(), rank, needed+dense.TriangleBytes(n) < memory*4/5, seed)
}

// solveIterative is the cg solver.
func solveIterative(ctx context.Context, p *problem.Problem, o Options) (*Exact, *Diagnostics, error) {
	it, err := newIterative(ctx, p, o.Memory, o.Seed)
	if err != nil {
		return nil, nil, err
	}
	defer it.Release()
	n, goal := p.Len(), solve.Goal{Tolerance: residualGoal, Iterations: maxIterations}
	var held *Diagnostics
	if o.Diagnose && (n > mostFactored || choleskyBytes(n) > o.Memory) {
		if held, goal.Start, err = holdOut(ctx, it, p, o.Memory, nil); err != nil {
			return nil, nil, err
		}
	}
	solution, err := it.Solve(ctx, goal)
	if errors.Is(err, solve.ErrSlow) || errors.Is(err, solve.ErrSingular) {
		return nil, nil, fmt.Errorf("%w; allow more noise or memory, or use another solver", err)
	} else if err != nil {
		return nil, nil, err
	}
	e := NewExact(p, solution, Iterative, n > mostFactoredLazily || choleskyBytes(n) > o.Memory, o.Memory)
	if held != nil {
		err = e.estimate(ctx, held)
	}
	return e, held, err
}

// holdOut solves roughly without some rows and predicts them. It also returns
// the weights, which are a good start for the whole problem.
func holdOut(ctx context.Context, it *solve.Iterative, p *problem.Problem, memory int64, start []float64) (*Diagnostics, []float64, error) {
	rows := p.Rows()
	g := &Diagnostics{Index: problem.Spaced(rows, min(checkedRows/2, len(rows)/20)), Estimated: true}
	solution, err := it.Solve(ctx, solve.Goal{Tolerance: 1e-3, Iterations: maxIterations, Without: g.Index, Start: start})
	if err != nil {
		return nil, nil, err
	}
	kept, held := problem.Without(p.Len(), g.Index), p.Subset(g.Index)
	rest := NewExact(p.Subset(kept), solve.Solution{Weights: problem.Pick(solution.Weights, kept), Coefficients: solution.Coefficients}, Iterative, true, memory)
	if g.Residuals, g.Variances, err = rest.Predict(ctx, held.Quantities, true); err != nil {
		return nil, nil, err
	}
	for i, value := range held.Values {
		g.Residuals[i], g.Variances[i] = value-g.Residuals[i], g.Variances[i]+held.Noise.Variance(i)
	}
	return g, solution.Weights, nil
}

// estimate completes held-out results with no factor: the determinant is Vecchia's.
func (e *Exact) estimate(ctx context.Context, g *Diagnostics) error {
	near, err := solveNeighbors(ctx, e.data, defaultNeighbors)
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
	rank, budget := min(n/12, 1500), n/90
	if n < 5000 || !positiveNoise(p) || p.Conditional || choleskyBytes(n)+solve.IterativeBytes(n, rank) > o.Memory {
		return nil, nil
	}
	it, err := solve.NewIterative(ctx, p.System(), rank, true, o.Seed)
	// What the factor misses has eigenvalues up to about 2/rank of its trace.
	if err != nil || 10*math.Sqrt(1+2*it.Missed/float64(rank)) > float64(budget) {
		return nil, ctx.Err()
	}
	defer it.Release()
	solution, err := it.Solve(ctx, solve.Goal{Iterations: budget, Impatient: true})
	if err != nil {
		return nil, ctx.Err()
	}
	return NewExact(p, solution, Iterative, n > mostFactoredLazily, o.Memory), nil
}

func positiveNoise(p *problem.Problem) bool {
	for i := range p.Len() {
		if p.Noise.Own(i) == 0 {
			return false
		}
	}
	return true
}
