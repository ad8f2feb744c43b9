package posterior

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
)

// Options say how to solve.
type Options struct {
	Solver             string
	Centers, Neighbors int // 0 to choose
	Memory             int64
	Seed               uint64
	// Diagnose says that diagnostics will be needed, so that a solver can share work with them.
	Diagnose bool
	// Stream gives all Count observations, where the problem is only a sample of them.
	Stream Stream
	Count  int
	// StayExact keeps Auto from approximating.
	StayExact bool
	// Extends is a posterior whose observations the problem begins with, or nil.
	Extends *Exact
}

// The sizes at which Auto changes its way.
const (
	mostFactoredLazily = 8000  // a prediction can wait for the factor
	mostFactored       = 12000 // a fit can factor and invert
	mostExactUntried   = 20000 // a fit with no diagnostics can factor
	mostIterated       = 60000 // conjugate gradients take minutes at most
)

func choleskyBytes(n int) int64      { return dense.TriangleBytes(n) + 8*8*dense.Strip*int64(n) }
func pseudoinverseBytes(n int) int64 { return 4 * dense.TriangleBytes(n) }
func pathBytes(n int) int64          { return 5 * dense.TriangleBytes(n) }
func sparseBytes(units int) int64    { return solve.SparseBytes(units) + 24*int64(units)*int64(units) }

// fits refuses work that would take more than the memory allowed.
func fits(solver string, rows int, needed, memory int64) error {
	if needed <= memory {
		return nil
	}
	instead := "solver: auto, cg, sparse or neighbors"
	switch solver {
	case Iterative:
		instead = "solver: sparse or neighbors"
	case SparseNetwork:
		instead = "fewer centers"
	}
	return fmt.Errorf("%s needs %s of memory for %d rows, and the limit is %s; raise --memory, or use %s", solver, bytes(needed), rows, bytes(memory), instead)
}

func bytes(n int64) string {
	if n < 1e9 {
		return fmt.Sprintf("%.3g MB", float64(n)/1e6)
	}
	return fmt.Sprintf("%.4g GB", float64(n)/1e9)
}

// Check refuses a solver that cannot work on a problem, before any work is done.
func Check(p *problem.Problem, o Options) error {
	n, approximate := p.Len(), o.Solver == SparseNetwork || o.Solver == NearestRows
	switch {
	case p.Conditional && (approximate || o.Solver == Iterative):
		return fmt.Errorf("solver %s cannot fit a spline; use solver: cholesky, or a matern kernel", o.Solver)
	case approximate && !p.Noise.Independent():
		return fmt.Errorf("solver %s needs independent errors, so cannot take a noise group or covariance; use solver: cg", o.Solver)
	case o.Solver == NearestRows && slices.Min(p.Source) < 0:
		return errors.New("solver neighbors cannot take facts or slopes; use solver: cg or sparse")
	case o.Solver == Cholesky || o.Solver == Auto && p.Conditional:
		return fits(Cholesky, n, choleskyBytes(n), o.Memory)
	case o.Solver == Pseudoinverse:
		return fits(o.Solver, n, pseudoinverseBytes(n), o.Memory)
	case o.Solver == Iterative:
		return fits(o.Solver, n, iterativeBytes(n), o.Memory)
	case o.Solver == SparseNetwork:
		return fits(o.Solver, max(n, o.Count), sparseBytes(min(n, max(o.Centers, 125))), o.Memory)
	}
	return nil
}

// Solve returns the posterior, and its diagnostics if they came with it.
func Solve(ctx context.Context, p *problem.Problem, o Options) (Posterior, *Diagnostics, error) {
	n, limit := p.Len(), mostExactUntried
	if o.Diagnose {
		limit = mostFactored
	}
	switch {
	case o.Solver == NearestRows:
		if o.Neighbors == 0 {
			o.Neighbors = defaultNeighbors
		}
		post, err := solveNeighbors(ctx, p, min(o.Neighbors, n))
		return post, nil, err
	case o.Solver == SparseNetwork || o.Stream != nil:
		rows := p.Rows()
		if o.Centers == 0 {
			var err error
			if o.Centers, _, err = growSparse(ctx, p, problem.Spaced(rows, min(checkedRows, len(rows)/5)), math.Inf(1), o); err != nil {
				return nil, nil, err
			}
		}
		post, err := solveSparse(ctx, p, o.Centers, o)
		return post, nil, err
	case o.Solver != Auto || o.StayExact || p.Conditional || !p.Noise.Independent() || n <= limit && (choleskyBytes(n) <= o.Memory || n <= mostFactoredLazily):
		return solveExact(ctx, p, o)
	}
	return compete(ctx, p, o)
}

func solveExact(ctx context.Context, p *problem.Problem, o Options) (Posterior, *Diagnostics, error) {
	n := p.Len()
	if longer := o.Extends.extend(ctx, p, o); longer != nil {
		return longer, nil, nil
	}
	if o.Solver == Iterative || o.Solver == Auto && !p.Conditional && (choleskyBytes(n) > o.Memory || n > mostExactUntried) {
		return solveIterative(ctx, p, o)
	}
	if o.Solver == Auto && !o.Diagnose {
		if e, err := shortcut(ctx, p, o); e != nil || err != nil {
			return e, nil, err
		}
	}
	e, err := solveDirect(ctx, p, o.Solver, o.Memory)
	if errors.Is(err, solve.ErrSingular) {
		return nil, nil, fmt.Errorf("%w, so cholesky is unsafe; use solver: auto or pinv, or allow some noise", err)
	} else if err != nil {
		return nil, nil, err
	}
	e.Nearby = o.Solver == Auto && n > mostFactoredLazily && !p.Conditional
	return e, nil, nil
}

// compete decides on held-out rows. Neither approximation wins everywhere: near
// rows suit a rough function, and a few units a smooth one under much noise. If
// more neighbors keep helping and units cannot keep up, only the exact fit will do.
func compete(ctx context.Context, p *problem.Problem, o Options) (Posterior, *Diagnostics, error) {
	n := p.Len()
	if slices.Min(p.Source) < 0 || !p.Noisy() {
		if o.Solver = SparseNetwork; n <= mostIterated && p.Subset(p.Rows()).Noisy() {
			o.Solver = Iterative
		}
		return Solve(ctx, p, o)
	}
	near, err := solveNeighbors(ctx, p, defaultNeighbors)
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
	wide := NewNeighbors(near.data, 4*defaultNeighbors, near.Trend)
	wide.local.Set(local)
	many, err := wide.Diagnose(ctx)
	if err != nil {
		return nil, nil, err
	}
	best, check := near, few
	if meanSquare(many.Residuals) < 0.95*meanSquare(few.Residuals) {
		best, check = wide, many
	}
	if best == wide && n <= mostIterated && 8*iterativeBytes(n) < o.Memory {
		o.Solver = Iterative
		if post, held, err := Solve(ctx, p, o); err == nil || ctx.Err() != nil {
			return post, held, err
		}
	}
	heldSources := problem.Pick(near.data.Source, check.Index)
	slices.Sort(heldSources)
	held := slices.DeleteFunc(problem.Span(0, n), func(i int) bool { _, found := slices.BinarySearch(heldSources, p.Source[i]); return !found })
	rival := 1.01 * meanSquare(check.Residuals) // the units see only a sample here
	units, square, err := growSparse(ctx, p, held, rival, o)
	if err != nil || square > rival {
		return best, check, ctx.Err()
	}
	post, err := solveSparse(ctx, p, units, o)
	return post, nil, err
}
