package posterior

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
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

// draft is a sparse network with its units chosen.
type draft struct {
	units functional.Set
	sums  *solve.Sparse
}

// newDraft picks at most count units by randomly pivoted Cholesky, which takes none
// that the others nearly reproduce. Given a wide choice it spreads them evenly,
// which pays among few inputs; among many it drifts to the outskirts, where few rows
// lie. So it also tries no choice at all, and keeps what misses less of other rows.
func newDraft(ctx context.Context, p *problem.Problem, count int, seed uint64) (*draft, error) {
	d, trend, least := &draft{}, solve.NewTrend(p.Trend), math.Inf(1)
	shape := solve.Sparse{Map: trend.Map}
	shape.Baseline, _ = trend.Fit(p.Values)
	others := p.Subset(problem.Spaced(problem.Span(min(1, p.Len()-1), p.Len()), 997))
	for _, size := range slices.Compact([]int{min(3*count, p.Len()), min(count, p.Len())}) {
		pool := p.Subset(p.Sample(size))
		variances := functional.Variances(p.Kernel, pool.Set)
		pivoted := dense.NewPivoted(pool.Signal, variances, min(count, size), seed)
		if err := pivoted.Grow(ctx, min(count, size), 1e-10*slices.Max(variances)); err != nil {
			return nil, err
		} else if len(pivoted.Pivots) == 0 {
			continue
		}
		units := pool.Set.Subset(pivoted.Pivots)
		l, err := factorUnits(ctx, p, units)
		if err != nil {
			return nil, err
		}
		carried := dense.New(others.Len(), units.Len)
		functional.Covariance{Kernel: p.Kernel, A: others.Set, B: units}.Fill(carried, 0, 0)
		l.SolveRows(carried)
		if missed := -simd.Dot(carried.Data, carried.Data); missed < least {
			d.units, shape.Units, least = units, l, missed
		}
	}
	if shape.Units == nil {
		return nil, fault.Data("the kernel is zero on all the data")
	}
	var err error
	d.sums, err = shape.Empty(ctx)
	return d, err
}

// batch shows observations to the sums. An exact one gets a billionth of its prior variance as noise.
func (d *draft) batch(p *problem.Problem) solve.Batch {
	variances := make([]float64, p.Len())
	for i := range variances {
		if variances[i] = p.Noise.Own(i); variances[i] == 0 {
			variances[i] = 1e-9 * functional.Variances(p.Kernel, p.Set.Slice(i, i+1))[0]
		}
	}
	cross := functional.Covariance{Kernel: p.Kernel, A: p.Set, B: d.units}
	return solve.Batch{Cross: cross.Fill, Terms: p.Trend, Values: p.Values, Variances: variances}
}

// add puts a stream of about count observations into the sums.
func (d *draft) add(ctx context.Context, all Stream, count int) error {
	report, before := progress.Large(ctx, "summing", count), d.sums.Count
	return all(func(p *problem.Problem) error {
		defer func() { report((d.sums.Count - before) / float64(count)) }()
		return d.sums.Add(ctx, d.batch(p))
	})
}

// StreamOf streams observations that are in memory.
func StreamOf(p *problem.Problem) Stream {
	const size = 96 * dense.Strip
	return func(visit func(*problem.Problem) error) error {
		for i := 0; i < p.Len(); i += size {
			if err := visit(p.Slice(i, min(i+size, p.Len()))); err != nil {
				return err
			}
		}
		return nil
	}
}

// solveSparse fits a network of so many units to o.Stream, of which p is all or a sample.
func solveSparse(ctx context.Context, p *problem.Problem, units int, o Options) (*Sparse, error) {
	all, count := o.Stream, o.Streamed
	if all == nil {
		all, count = StreamOf(p), p.Len()
	}
	o.Centers = units
	if err := o.Fits(plan.Sparse, p.Len()); err != nil {
		return nil, err
	}
	d, err := newDraft(ctx, p, units, o.Seed)
	if err != nil {
		return nil, err
	}
	kept := p.Subset(problem.Spaced(p.Rows(), plan.CheckedRows))
	// A few passes of conjugate gradients cost less than the sums of many rows.
	if sample := p.Sample(20 * d.units.Len); d.units.Len >= 400 && count > 5*len(sample) && p.Noisy() {
		if err := d.add(ctx, StreamOf(p.Subset(sample)), len(sample)); err != nil {
			return nil, err
		}
		batches := func(visit func(solve.Batch) error) error {
			return all(func(part *problem.Problem) error { return visit(d.batch(part)) })
		}
		err := d.sums.Refine(ctx, batches, float64(count)/float64(len(sample)), progress.Stage(ctx, "iterating"))
		if err == nil {
			return NewSparse(ctx, d.units, d.sums, kept)
		} else if !errors.Is(err, solve.ErrSlow) && !errors.Is(err, solve.ErrSingular) {
			return nil, err
		}
		if d.sums, err = d.sums.Empty(ctx); err != nil {
			return nil, err
		}
	}
	if err := d.add(ctx, all, count); err != nil {
		return nil, err
	}
	return NewSparse(ctx, d.units, d.sums, kept)
}

// growSparse doubles the units until the error on held-out rows stops improving,
// or plainly will not get down to a rival's. It returns the best count and its mean squared error.
func growSparse(
	ctx context.Context, p *problem.Problem, held []int, rival float64, o Options,
) (units int, least float64, err error) {
	const rowsPerUnit = 25
	test, rest := p.Subset(held), problem.Without(p.Len(), held)
	o.Stream, least = nil, math.Inf(1)
	for count := plan.LeastUnits; count <= plan.MostUnits; count *= 2 {
		if units > 0 && plan.SparseBytes(count) > o.Memory {
			break
		}
		train := p.Subset(p.WithFacts(problem.Spaced(rest, max(40_000, rowsPerUnit*count))))
		s, err := solveSparse(ctx, train, count, o)
		if err != nil {
			return 0, 0, err
		}
		missed, err := Residuals(ctx, s, test)
		if err != nil {
			return 0, 0, err
		}
		square := stats.MeanSquare(missed)
		gain := least / square
		if units == 0 || gain > 1.002 {
			units, least = count, square
		}
		// This is the error that the most units would have, if each doubling gained as much as the last.
		projected := square / math.Pow(gain, math.Log2(plan.MostUnits/float64(count)))
		if gain < 1.01 || s.network.Units.Len < count || projected > rival {
			break
		}
	}
	return units, least, nil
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
		free := max(1-carried[i]/noise, 1e-3)
		g.Residuals[i] /= free
		g.Variances = append(g.Variances, noise/free+missed[i])
	}
	return g, err
}
