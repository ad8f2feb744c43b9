package posterior

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
)

// Path is the family of solutions over the variance of the rows' noise, which is
// gamma m in Theorem 5.1.
type Path struct {
	data    *problem.Problem
	rows    []int
	reduced *solve.Path
	// shifts says that the family is G + variance I, so one reduction serves it all.
	shifts bool
}

// NewPath reduces a problem's matrix.
func NewPath(ctx context.Context, p *problem.Problem, memory int64) (*Path, error) {
	work := fmt.Sprintf("the path over gamma on %d rows", p.Len())
	if err := plan.Within(memory, plan.PathBytes(p.Len()), work, "use fewer rows, or gamma: evidence"); err != nil {
		return nil, err
	}
	path := &Path{data: p, rows: p.Rows()}
	path.shifts = len(path.rows) == p.Len() && p.Noise.Independent() &&
		!slices.ContainsFunc(p.Noise.Factor, func(f float64) bool { return f != 1 })
	noiseless := *p
	noiseless.Noise.Group, noiseless.Noise.Row = nil, nil
	var err error
	path.reduced, err = solve.NewPath(ctx, noiseless.System())
	return path, err
}

// Eigenvalues returns those of G, the largest first.
func (path *Path) Eigenvalues(ctx context.Context) ([]float64, error) {
	return path.reduced.Eigenvalues(ctx)
}

// Point is the solution for one variance.
type Point struct {
	solve.Step
	Empirical, Norm, LeaveOneOut, GCV, Freedom float64
}

// At solves for one variance. With every above 1 it may look at a share of the
// rows only, and then the errors are estimates and the norm is meaningless.
func (path *Path) At(ctx context.Context, variance float64, every int) (point Point, err error) {
	p, rows := path.data.WithLevel(problem.RowLevel, variance), path.rows
	if path.shifts {
		point.Step, err = path.reduced.At(ctx, variance, every)
		rows = rows[:len(point.Weights)]
	} else {
		var d *solve.Direct
		if d, err = solve.Cholesky(ctx, p.System()); err == nil {
			defer d.Release()
			point.Fit, point.Weights = d.Fit, d.Weights
			point.Residuals, point.Variances, err = d.LeaveOneOut(ctx)
		}
	}
	if err != nil {
		return point, err
	}
	// Row i misses its own fit by s_i c_i, and has the leverage 1 - s_i A_ii.
	count, free, noise := float64(len(rows)), 0.0, 0.0
	for _, i := range rows {
		point.Empirical += math.Pow(p.Noise.Own(i)*point.Weights[i], 2) / count
		point.LeaveOneOut += point.Residuals[i] * point.Residuals[i] / count
		free += p.Noise.Own(i) / point.Variances[i] / count
	}
	for i, c := range point.Weights {
		noise += p.Noise.Own(i) * c * c
	}
	point.Norm = math.Sqrt(max(point.Quadratic-noise, 0))
	point.GCV, point.Freedom = point.Empirical/(free*free), (1-free)*float64(len(path.rows))
	return point, nil
}

// Range returns the variances between which the fit goes from rounding error to the trend alone.
func (path *Path) Range() (low, high float64) {
	signal, _ := path.data.Diagonals()
	trace := floats.Sum(problem.Pick(signal, path.rows))
	if path.data.Conditional { // the diagonal is zero, so a row stands in for it
		row := make([]float64, path.data.Len())
		path.data.Fill(dense.Vector(row), 0, 0)
		trace = floats.Norm(row, 1)
	}
	return float64(path.data.Len()) * solve.Eps * trace, 100 * trace
}

// Rule is the cost by which gamma is chosen.
type Rule func(Point) float64

// Rules holds each by its name in a spec.
var Rules = map[string]Rule{
	"loo":      func(p Point) float64 { return p.LeaveOneOut },
	"gcv":      func(p Point) float64 { return p.GCV },
	"evidence": func(p Point) float64 { return -p.LogEvidence(p.Scale()) },
}

// SolveByRule returns the posterior at the variance that a rule prefers, with its diagnostics.
func SolveByRule(ctx context.Context, data *problem.Problem, rule Rule, o Options) (Posterior, *Diagnostics, error) {
	path, failure := NewPath(ctx, data, o.Memory)
	if failure != nil {
		return nil, nil, failure
	}
	// The first evaluation forms the basis, on all cores, and the others share it.
	low, high := path.Range()
	if _, err := path.At(ctx, high, data.Len()); err != nil {
		return nil, nil, err
	}
	var mutex sync.Mutex
	seen, report, calls := map[float64]Point{}, progress.Large(ctx, "choosing gamma", data.Len()), 0.0
	cost := func(every int) func(float64) float64 {
		return func(logVariance float64) float64 {
			point, err := path.At(ctx, math.Exp(logVariance), every)
			mutex.Lock()
			defer mutex.Unlock()
			calls++
			report(calls / 40)
			if errors.Is(err, solve.ErrSingular) {
				return math.Inf(1)
			} else if failure = cmp.Or(failure, err); err == nil && every == 1 {
				seen[logVariance] = point
			}
			return rule(point)
		}
	}
	n, step, tolerance := data.Len(), 0.5, 1e-4
	if n > 1000 {
		step, tolerance = 1.2, 1e-2
	}
	best, err := solve.Scan(ctx, cost(max(1, n/300)), math.Log(low), math.Log(high), step)
	if err != nil {
		return nil, nil, err
	}
	best = solve.Minimize(cost(1), best, math.Log(low), math.Log(high), step/2, tolerance)
	point, ok := seen[best]
	if failure != nil {
		return nil, nil, failure
	} else if !ok {
		return nil, nil, solve.ErrSingular
	}
	p := path.data.WithLevel(problem.RowLevel, math.Exp(best))
	solution := solve.Solution{Weights: point.Weights, Coefficients: make([]float64, p.Trend.Rows)}
	e := NewExact(p, solution, plan.Cholesky, !o.FactorsForSD(n), o.Memory)
	if p.Trend.Rows > 0 { // the trend is what the units and the noise leave over
		rest, err := Residuals(ctx, e, p)
		if err != nil {
			return nil, nil, err
		}
		_, own := p.Diagonals()
		simd.Mul(own, own, point.Weights)
		floats.Sub(rest, own)
		e.network.Coefficients, _ = solve.NewTrend(p.Trend).Fit(rest)
	}
	g := e.diagnostics(point.Fit, point.Residuals, point.Variances)
	g.Norm, g.Empirical = point.Norm, point.Empirical
	return e, g, nil
}
