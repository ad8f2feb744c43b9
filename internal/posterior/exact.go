package posterior

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/lazy"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
)

// Exact is the posterior with a unit for every observation.
type Exact struct {
	network Network
	data    *problem.Problem
	solver  string
	// Nearby says that variances come from a sample and nearby rows, in place of a huge factor.
	Nearby bool
	memory int64

	direct  lazy.Value[solve.Direct]
	bulk    lazy.Value[solve.Direct]
	local   lazy.Value[locality]
	thinned lazy.Value[thinned]
}

// NewExact returns the posterior of a solution that is known. Its factor is built on first use.
func NewExact(p *problem.Problem, solution solve.Solution, solver string, nearby bool, memory int64) *Exact {
	return &Exact{
		network: Network{Kernel: p.Kernel, Units: p.Set, Solution: solution},
		data:    p, solver: solver, Nearby: nearby, memory: memory,
	}
}

// solveDirect factors a problem. Under plan.Direct, it turns to the pseudoinverse
// wherever Cholesky is unsafe.
func solveDirect(ctx context.Context, p *problem.Problem, solver string, memory int64) (*Exact, error) {
	var (
		d   *solve.Direct
		err error
	)
	system, used := p.System(), plan.Cholesky
	if solver != plan.Pseudoinverse {
		if d, err = solve.Cholesky(ctx, system); err == nil && !d.Safe() {
			d.Release()
			err = solve.ErrSingular
		}
	}
	if solver == plan.Pseudoinverse || solver == plan.Direct && errors.Is(err, solve.ErrSingular) {
		if err := (plan.Job{Memory: memory}).Fits(plan.Pseudoinverse, p.Len()); err != nil {
			return nil, err
		}
		used = plan.Pseudoinverse
		d, err = solve.Pseudoinverse(ctx, system)
	}
	if err != nil {
		return nil, err
	}
	e := NewExact(p, d.Solution, used, false, memory)
	e.direct.Set(d)
	return e, nil
}

// Solver implements Posterior.
func (e *Exact) Solver() string { return e.solver }

// Data implements Posterior.
func (e *Exact) Data() *problem.Problem { return e.data }

// Network implements Posterior.
func (e *Exact) Network() *Network { return &e.network }

// Coefficients implements Posterior.
func (e *Exact) Coefficients() []float64 { return e.network.Coefficients }

func (e *Exact) job() plan.Job { return plan.Job{Memory: e.memory} }

// Direct returns the factored problem.
func (e *Exact) Direct(ctx context.Context) (*solve.Direct, error) {
	return e.direct.Get(func() (*solve.Direct, error) {
		if err := e.job().Fits(plan.Cholesky, e.data.Len()); err != nil {
			return nil, err
		}
		solver := plan.Direct
		if e.solver == plan.Pseudoinverse {
			solver = plan.Pseudoinverse
		}
		solved, err := solveDirect(ctx, e.data, solver, e.memory)
		if err != nil {
			return nil, err
		}
		return solved.direct.Peek(), nil
	})
}

func (e *Exact) locality(ctx context.Context) (*locality, error) {
	return e.local.Get(func() (*locality, error) { return newLocality(ctx, e.data) })
}

// Predict implements Posterior.
func (e *Exact) Predict(
	ctx context.Context, q problem.Quantities, withVariance bool,
) (means, variances []float64, err error) {
	if withVariance && !e.Nearby {
		means = make([]float64, q.Len())
		q.Trend.AddRows(means, 1, e.network.Coefficients)
		variances, err = e.variances(ctx, q, means)
		return means, variances, err
	}
	return e.predict(ctx, &e.network, q, withVariance)
}

// predict takes the means from any network.
func (e *Exact) predict(
	ctx context.Context, mean *Network, q problem.Quantities, withVariance bool,
) (means, variances []float64, err error) {
	if means, err = mean.Mean(ctx, q); err != nil || !withVariance {
		return means, nil, err
	}
	if !e.Nearby {
		variances, err = e.variances(ctx, q, nil)
		return means, variances, err
	}
	thin, err := e.thinned.Get(func() (*thinned, error) { return newThinned(ctx, e) })
	if err == nil {
		variances, err = thin.variances(ctx, q)
	}
	return means, variances, err
}

// variances come from the factor. The same pass of the kernel adds the units' sum to any means.
func (e *Exact) variances(ctx context.Context, q problem.Quantities, means []float64) ([]float64, error) {
	d, err := e.Direct(ctx)
	if err != nil {
		return nil, err
	}
	wide, n := 0, e.data.Len() // quantities that go in wide strips; the narrow ones after them even out the cores
	if q.Len() >= 8*dense.Wide && 4*plan.CholeskyBytes(n)+512*dense.Wide*int64(n) < e.memory {
		if d, err = e.bulk.Get(func() (*solve.Direct, error) { return d.InBulk(ctx) }); err != nil {
			return nil, err
		}
		wide = q.Len() / (2 * dense.Wide) * 2 * dense.Wide
	}
	variances, cross := make([]float64, q.Len()), e.network.cross(q)
	fill := func(dst dense.Matrix, i, j int) {
		cross.Fill(dst, i, j)
		for r := 0; means != nil && r < dst.Rows; r++ {
			means[i+r] += simd.Dot(dst.Row(r), e.network.Weights[j:])
		}
	}
	err = parallel.Ranges(ctx, q.Len(), dense.Strip, func(from, to int) {
		if from < wide && from%dense.Wide != 0 {
			return
		} else if from < wide {
			to = from + dense.Wide
		}
		explained := d.Explain(fill, from, q.Trend.View(0, from, q.Trend.Rows, to-from))
		defer explained.Release()
		copy(variances[from:], functional.Variances(e.data.Kernel, q.Set.Slice(from, to)))
		explained.Condition(variances[from:to])
	})
	return variances, err
}

// Covariance implements Posterior.
func (e *Exact) Covariance(ctx context.Context, q problem.Quantities) (dense.Matrix, error) {
	if e.Nearby {
		local, err := e.locality(ctx)
		if err != nil {
			return dense.Matrix{}, err
		}
		return local.covariance(ctx, e, q)
	}
	d, err := e.Direct(ctx)
	if err != nil {
		return dense.Matrix{}, err
	}
	covariance, err := priorCovariance(ctx, e.data.Kernel, q)
	if err != nil {
		return covariance, err
	}
	n, cross := q.Len(), e.network.cross(q)
	strips := make([]solve.Explained, (n+dense.Strip-1)/dense.Strip)
	err = parallel.Ranges(ctx, n, dense.Strip, func(from, to int) {
		strips[from/dense.Strip] = d.Explain(cross.Fill, from, q.Trend.View(0, from, q.Trend.Rows, to-from))
	})
	if err != nil {
		return covariance, err
	}
	err = parallel.Ranges(ctx, n, dense.Strip, func(from, to int) {
		for j := 0; j <= from; j += dense.Strip {
			block := covariance.View(from, j, to-from, min(dense.Strip, n-j))
			strips[from/dense.Strip].ConditionWith(strips[j/dense.Strip], block)
			if j < from {
				dense.Transpose(covariance.View(j, from, block.Cols, block.Rows), block)
			}
		}
	})
	return covariance, err
}

// Diagnose implements Posterior.
func (e *Exact) Diagnose(ctx context.Context) (*Diagnostics, error) {
	if e.solver == plan.Iterative && !e.job().Inverts(e.data.Len()) {
		held, _, err := holdOut(ctx, e.data, Options{Job: e.job()}, e.network.Weights)
		if err != nil {
			return nil, err
		}
		return held, e.estimate(ctx, held)
	}
	d, err := e.Direct(ctx)
	if err != nil {
		return nil, err
	}
	residuals, variances, err := d.LeaveOneOut(ctx)
	if err != nil {
		return nil, err
	}
	g := e.diagnostics(d.Fit, residuals, variances)
	return g, e.measure(ctx, g)
}

// diagnostics keeps those leave-one-out results of all observations that are of rows.
func (e *Exact) diagnostics(fit solve.Fit, residuals, variances []float64) *Diagnostics {
	g, rows := &Diagnostics{Fit: fit}, e.data.Rows()
	g.Add(rows, solve.Missed{Residuals: problem.Pick(residuals, rows), Variances: problem.Pick(variances, rows)})
	return g
}

// measure finds the norm and the empirical error. As H c = 0, the squared norm
// c' G c is the product of c with the fitted values.
func (e *Exact) measure(ctx context.Context, g *Diagnostics) error {
	missed, err := e.ownResiduals(ctx)
	if err != nil {
		return err
	}
	g.Empirical = stats.MeanSquare(problem.Pick(missed, e.data.Rows()))
	g.Norm = math.Sqrt(max(e.Quadratic()-simd.Dot(missed, e.network.Weights), 0))
	return nil
}

// ownResiduals are those of the observations. An exact solution has S c for them, which needs no kernel.
func (e *Exact) ownResiduals(ctx context.Context) ([]float64, error) {
	noise := &e.data.Noise
	if e.solver != plan.Cholesky || !noise.Independent() || !e.data.Noisy() {
		return Residuals(ctx, e, e.data)
	}
	missed := slices.Clone(e.network.Weights)
	for i := range missed {
		missed[i] *= noise.Own(i)
	}
	return missed, nil
}

// Quadratic returns v' A v.
func (e *Exact) Quadratic() float64 {
	_, rest := solve.NewTrend(e.data.Trend).Fit(e.data.Values)
	return simd.Dot(rest, e.network.Weights)
}

// Scale implements Posterior.
func (e *Exact) Scale() float64 {
	freedom := e.data.Len() - solve.NewTrend(e.data.Trend).Rank()
	return solve.Fit{Quadratic: max(e.Quadratic(), 0), Freedom: freedom}.Scale()
}

// extend returns the posterior of a problem that begins with e's observations, by
// computing only the new rows of e's Cholesky factor. It is nil if that cannot be done.
func (e *Exact) extend(ctx context.Context, p *problem.Problem, o Options) *Exact {
	if e == nil || e.direct.Peek() == nil || e.solver == plan.Pseudoinverse || plan.CholeskyBytes(p.Len()) > o.Memory {
		return nil
	}
	d, err := e.direct.Peek().Extend(ctx, p.System())
	if err != nil || !d.Safe() {
		return nil
	}
	longer := NewExact(p, d.Solution, plan.Cholesky, !o.FactorsForSD(p.Len()), o.Memory)
	longer.direct.Set(d)
	return longer
}
