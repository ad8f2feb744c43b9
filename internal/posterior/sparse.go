package posterior

import (
	"context"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
)

// Stream hands every observation to visit, in batches. It can be called again.
type Stream func(visit func(*problem.Problem) error) error

// Sparse is the posterior of a network with far fewer units than observations.
type Sparse struct {
	// Sums is all that is kept of the observations.
	Sums    *solve.Sparse
	network Network
	solved  *solve.Solved
	sample  *problem.Problem
}

// NewSparse solves the sums of a network with the given units. It factors their matrix if the sums lack that.
func NewSparse(
	ctx context.Context, units functional.Set, sums *solve.Sparse, sample *problem.Problem,
) (*Sparse, error) {
	var err error
	if sums.Units == nil {
		if sums.Units, err = factorUnits(ctx, sample, units); err != nil {
			return nil, err
		}
	}
	solved, err := sums.Solve(ctx)
	if err != nil {
		return nil, err
	}
	return &Sparse{sums, Network{Kernel: sample.Kernel, Units: units, Solution: solved.Solution}, solved, sample}, nil
}

func factorUnits(ctx context.Context, p *problem.Problem, units functional.Set) (*dense.Triangle, error) {
	covariance := functional.Covariance{Kernel: p.Kernel, A: units, B: units}
	return dense.Cholesky(progress.Mute(ctx), units.Len, covariance.Fill)
}

// Sum returns the sums, over s's units, of a stream if there is one, and of some networks with the same units.
func (s *Sparse) Sum(ctx context.Context, more Stream, parts ...*Sparse) (*solve.Sparse, error) {
	sums, err := s.Sums.Empty(ctx)
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		sums.Merge(part.Sums)
	}
	if more == nil {
		return sums, nil
	}
	return sums, (&draft{s.network.Units, sums}).add(ctx, more, 0)
}

// Solver implements Posterior.
func (*Sparse) Solver() string { return plan.Sparse }

// Data implements Posterior.
func (s *Sparse) Data() *problem.Problem { return s.sample }

// Network implements Posterior.
func (s *Sparse) Network() *Network { return &s.network }

// Coefficients implements Posterior.
func (s *Sparse) Coefficients() []float64 { return s.network.Coefficients }

// Scale implements Posterior.
func (s *Sparse) Scale() float64 { return s.solved.Scale() }

// features returns two rows for each quantity in [from, to): L^-1 k, whose square is
// the prior variance that the units carry, and one whose square is their posterior variance.
func (s *Sparse) features(q problem.Quantities, from, to int) (prior, posterior dense.Matrix) {
	posterior = dense.New(to-from, s.solved.Precision.Size())
	s.Sums.Features(posterior, s.network.cross(q).Fill, from, q.Trend)
	prior = posterior.View(0, 0, to-from, s.network.Units.Len).Clone()
	s.solved.Precision.SolveRows(posterior)
	return prior, posterior
}

// variances returns the variance that the units miss, and that of what they carry.
func (s *Sparse) variances(ctx context.Context, q problem.Quantities) (missed, carried []float64, err error) {
	missed, carried = make([]float64, q.Len()), make([]float64, q.Len())
	err = parallel.Ranges(ctx, q.Len(), dense.Strip, func(from, to int) {
		prior, posterior := s.features(q, from, to)
		for r, variance := range functional.Variances(s.network.Kernel, q.Set.Slice(from, to)) {
			missed[from+r] = max(variance-simd.Dot(prior.Row(r), prior.Row(r)), 8*solve.Eps*variance)
			carried[from+r] = simd.Dot(posterior.Row(r), posterior.Row(r))
		}
	})
	return missed, carried, err
}

// Predict implements Posterior.
func (s *Sparse) Predict(
	ctx context.Context, q problem.Quantities, withVariance bool,
) (means, variances []float64, err error) {
	if means, err = s.network.Mean(ctx, q); err != nil || !withVariance {
		return means, nil, err
	}
	variances, carried, err := s.variances(ctx, q)
	simd.Axpy(variances, 1, carried)
	return means, variances, err
}

// Covariance implements Posterior.
func (s *Sparse) Covariance(ctx context.Context, q problem.Quantities) (dense.Matrix, error) {
	n := q.Len()
	covariance, err := priorCovariance(ctx, s.network.Kernel, q)
	if err != nil {
		return covariance, err
	}
	prior, posterior := s.features(q, 0, n)
	return covariance, parallel.Ranges(ctx, n, dense.Strip, func(from, to int) {
		dense.AddOuter(covariance.View(0, from, n, to-from), -1, prior, prior.View(from, 0, to-from, prior.Cols))
		dense.AddOuter(covariance.View(0, from, n, to-from), 1,
			posterior, posterior.View(from, 0, to-from, posterior.Cols))
	})
}

// leastFree is the floor on 1 - h, for a leverage h that is an estimate.
const leastFree = 1e-3

// Diagnose implements Posterior. The network is linear least squares, so a row of
// leverage h misses by its residual over 1 - h when it is left out.
func (s *Sparse) Diagnose(ctx context.Context) (*Diagnostics, error) {
	g := &Diagnostics{Fit: s.solved.Fit, Norm: s.solved.Norm, Estimated: true}
	g.Index = problem.Span(0, s.sample.Len())
	var err error
	if g.Residuals, err = Residuals(ctx, s, s.sample); err != nil {
		return nil, err
	}
	g.Empirical = stats.MeanSquare(g.Residuals)
	missed, carried, err := s.variances(ctx, s.sample.Quantities)
	for i, noise := range (&draft{units: s.network.Units}).batch(s.sample).Variances {
		free := max(1-carried[i]/noise, leastFree)
		g.Residuals[i] /= free
		g.Variances = append(g.Variances, noise/free+missed[i])
	}
	return g, err
}
