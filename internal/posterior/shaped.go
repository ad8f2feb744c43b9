package posterior

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
)

// Shaped is the maximum of a posterior over the functions that meet some
// inequalities. It has a further unit for each one that binds. Its variances are those
// of the free posterior, since a restriction to a convex set can only narrow a Gaussian.
type Shaped struct {
	*Exact
	Constraints functional.Set
	shaped      Network
}

// newShaped takes the weights of the observations' units, then of the constraints'.
func newShaped(free *Exact, constraints functional.Set, solution solve.Solution) *Shaped {
	units := functional.Concat(free.data.Set, constraints)
	return &Shaped{free, constraints, Network{Kernel: free.data.Kernel, Units: units, Solution: solution}}
}

// Network implements Posterior.
func (s *Shaped) Network() *Network { return &s.shaped }

// Coefficients implements Posterior.
func (s *Shaped) Coefficients() []float64 { return s.shaped.Coefficients }

// Predict implements Posterior.
func (s *Shaped) Predict(
	ctx context.Context, q problem.Quantities, withVariance bool,
) (means, variances []float64, err error) {
	return s.predict(ctx, &s.shaped, q, withVariance)
}

// Free returns the posterior without the constraints.
func (s *Shaped) Free(ctx context.Context) (*Exact, error) {
	d, err := s.Direct(ctx)
	if err != nil {
		return nil, err
	}
	free := NewExact(s.data, d.Solution, s.solver, false, s.memory)
	free.direct.Set(d)
	return free, nil
}

// moves returns the free posterior, and what its mean exceeds the shaped one by at each observation.
// A held-out residual of the shaped mean is taken as the free one's plus that.
func (s *Shaped) moves(ctx context.Context) (free *Exact, moves []float64, err error) {
	if free, err = s.Free(ctx); err != nil {
		return nil, nil, err
	}
	if moves, err = free.network.Mean(ctx, s.data.Quantities); err != nil {
		return nil, nil, err
	}
	shaped, err := s.shaped.Mean(ctx, s.data.Quantities)
	if err != nil {
		return nil, nil, err
	}
	simd.Axpy(moves, -1, shaped)
	return free, moves, nil
}

// Diagnose implements Posterior.
func (s *Shaped) Diagnose(ctx context.Context) (*Diagnostics, error) {
	free, moves, err := s.moves(ctx)
	if err != nil {
		return nil, err
	}
	g, err := free.Diagnose(ctx)
	if err != nil {
		return nil, err
	}
	simd.Axpy(g.Residuals, 1, problem.Pick(moves, g.Index))
	missed, err := Residuals(ctx, s, s.data)
	g.Empirical = stats.MeanSquare(problem.Pick(missed, s.data.Rows()))
	return g, err
}

func (s *Shaped) leaveOut(ctx context.Context, folds []solve.Fold) ([]solve.Missed, error) {
	free, moves, err := s.moves(ctx)
	if err != nil {
		return nil, err
	}
	missed, err := leaveOut(ctx, free, folds)
	for f := 0; err == nil && f < len(folds); f++ {
		simd.Axpy(missed[f].Residuals, 1, problem.Pick(moves, folds[f].Test()))
	}
	return missed, err
}

// Restrict maximizes the posterior subject to signs[j] q_j >= bounds[j], each to a
// thousandth of tolerances[j]. The maximum is the free mean plus the posterior
// covariance with sum_j signs[j] x_j q_j, where x solves the dual quadratic program.
// It also returns the list of the constraints that bind.
func (e *Exact) Restrict(
	ctx context.Context, q problem.Quantities, signs, bounds, tolerances []float64,
) (*Shaped, []int, error) {
	d, err := e.Direct(ctx)
	if err != nil {
		return nil, nil, err
	}
	shortfalls, err := e.network.Mean(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	covariance, err := e.Covariance(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	// A little give keeps the program bounded where exact data leave none.
	scales, tolerance := functional.Variances(e.data.Kernel, q.Set), math.Inf(1)
	for j, prior := range scales {
		covariance.Row(j)[j] = max(covariance.At(j, j), 0)*(1+1e-9) + 1e-13*prior + 1e-12*tolerances[j]*tolerances[j]
		scales[j] = signs[j] / math.Sqrt(covariance.At(j, j))
		shortfalls[j] = (signs[j]*bounds[j] - shortfalls[j]) * scales[j]
		tolerance = min(tolerance, 1e-3*tolerances[j]*math.Abs(scales[j]))
	}
	for j, scale := range scales {
		simd.MulQuadratic(covariance.Row(j), covariance.Row(j), scales, 0, scale, 0)
	}
	x, slack, err := solve.Nonnegative(ctx, covariance, shortfalls, tolerance)
	if err != nil {
		return nil, nil, err
	}
	binding := slices.DeleteFunc(problem.Span(0, len(x)), func(j int) bool {
		return x[j] < min(slack[j], 10*tolerance)
	})
	simd.Mul(x, x, scales)
	q, x = q.Subset(binding), problem.Pick(x, binding)
	pull := Network{Kernel: e.data.Kernel, Units: q.Set, Solution: solve.Solution{Weights: x}}
	k, err := pull.Mean(ctx, problem.Quantities{Set: e.data.Set})
	if err != nil {
		return nil, nil, err
	}
	solution := d.Toward(k, q.Trend.Apply(x))
	solution.Weights = append(solution.Weights, x...)
	return newShaped(e, q.Set, solution), binding, nil
}
