package posterior

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
)

// Options say how to solve.
type Options struct {
	plan.Job
	Seed uint64
	// Stream gives all the observations, where the job is Streamed.
	Stream Stream
	// Extends is a posterior whose observations the problem begins with, or nil.
	Extends *Exact
	// chosen says that the contest took the cg solver, and nobody asked for its full accuracy.
	chosen bool
}

// Solve returns the posterior by the method that the planner picks, and its diagnostics if they came with it.
func Solve(ctx context.Context, p *problem.Problem, o Options) (Posterior, *Diagnostics, error) {
	method, err := o.Method(p.Len(), p.NoisyRows())
	if err != nil {
		return nil, nil, err
	}
	switch method {
	case plan.Neighbors:
		post, err := solveNeighbors(ctx, p, cmp.Or(o.Neighbors, plan.DefaultNeighbors))
		return post, nil, err
	case plan.Sparse:
		post, err := chooseSparse(ctx, p, o)
		return post, nil, err
	case plan.Contest:
		return compete(ctx, p, o)
	}
	if longer := o.Extends.extend(ctx, p, o); longer != nil {
		return longer, nil, nil
	}
	if method == plan.Iterative {
		return solveIterative(ctx, p, o)
	}
	post, err := solveByFactor(ctx, p, method, o)
	return post, nil, err
}

// chooseSparse fits the units that the job asks for, or as many as help.
func chooseSparse(ctx context.Context, p *problem.Problem, o Options) (*Sparse, error) {
	if o.Centers > 0 {
		return solveSparse(ctx, p, o.Centers, o)
	}
	rows := p.Rows()
	best, err := growSparse(ctx, p, problem.Spaced(rows, min(plan.CheckedRows, len(rows)/5)), math.Inf(1), o)
	if err != nil {
		return nil, err
	}
	return best.finish(ctx, p, o)
}

func solveByFactor(ctx context.Context, p *problem.Problem, method string, o Options) (*Exact, error) {
	if method == plan.Direct && !o.Diagnose {
		if e, err := shortcut(ctx, p, o); e != nil || err != nil {
			return e, err
		}
	}
	e, err := solveDirect(ctx, p, method, o.Memory)
	if errors.Is(err, solve.ErrSingular) {
		return nil, fault.Data("%v, so cholesky is unsafe; use solver: auto or pinv, or allow some noise", err)
	} else if err != nil {
		return nil, err
	}
	e.Nearby = !o.FactorsForSD(p.Len())
	return e, nil
}

// compete decides on held-out rows. Neither approximation wins everywhere: near
// rows suit a rough function, and a few units a smooth one under much noise. If
// more neighbors keep helping and units cannot keep up, only the exact fit will do.
// Nor will any other for a category of many levels.
func compete(ctx context.Context, p *problem.Problem, o Options) (Posterior, *Diagnostics, error) {
	n, levels := p.Len(), mostLevels(p)
	exact := o
	exact.Solver, exact.chosen = plan.Iterative, true
	iterates := o.Iterates(n, levels)
	if iterates && levels >= plan.ManyLevels {
		if post, held, err := Solve(ctx, p, exact); err == nil || ctx.Err() != nil {
			return post, held, err
		}
		iterates = false
	}
	near, err := solveNeighbors(ctx, p, plan.DefaultNeighbors)
	if err != nil {
		return nil, nil, err
	}
	few, err := near.Diagnose(ctx)
	if err != nil {
		return nil, nil, err
	}
	local, err := near.locality(ctx)
	if err != nil {
		return nil, nil, err
	}
	wide := newNeighbors(near.data, 4*plan.DefaultNeighbors, near.Trend)
	wide.local.Set(local)
	many, err := wide.Diagnose(ctx)
	if err != nil {
		return nil, nil, err
	}
	best, check := near, few
	if stats.MeanSquare(many.Residuals) < 0.95*stats.MeanSquare(few.Residuals) {
		best, check = wide, many
	}
	if best == wide && iterates {
		if post, held, err := Solve(ctx, p, exact); err == nil || ctx.Err() != nil {
			return post, held, err
		}
	}
	held := near.data.RowsOf(check.Index)
	slices.Sort(held)
	held = slices.DeleteFunc(problem.Span(0, n), func(i int) bool {
		_, found := slices.BinarySearch(held, int(p.Source[i].Index))
		return !found
	})
	// More units are tried only while they may match the better of the two. They see only a sample here.
	const allowance = 1.01
	goal := allowance * min(stats.MeanSquare(few.Residuals), stats.MeanSquare(many.Residuals))
	sparse, err := growSparse(ctx, p, held, goal, o)
	if err != nil || sparse.square > allowance*stats.MeanSquare(check.Residuals) {
		return best, check, ctx.Err()
	}
	post, err := sparse.finish(ctx, p, o)
	return post, nil, err
}

// mostLevels counts the levels of the largest category that the kernel reads.
func mostLevels(p *problem.Problem) (most int) {
	where := p.Set.Locations()
	for _, axis := range p.Axes {
		if axis.Axis.Categorical {
			most = max(most, len(stats.Distinct(where.Column(axis.Axis.Column))))
		}
	}
	return most
}
