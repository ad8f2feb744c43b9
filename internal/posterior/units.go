package posterior

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
)

// draft is a sparse network with its units chosen.
type draft struct {
	units functional.Set
	sums  *solve.Sparse
}

// newDraft picks at most count units by randomly pivoted Cholesky, which takes none
// that the others nearly reproduce. Given a wide choice it spreads them evenly,
// which pays among few inputs; among many it drifts to the outskirts, where few rows
// lie. So it also tries no choice at all, and keeps what misses less of other rows.
func newDraft(ctx context.Context, p *problem.Problem, count int, o Options) (*draft, error) {
	o.Centers = count
	if err := o.Fits(plan.Sparse, p.Len()); err != nil {
		return nil, err
	}
	d, trend, least := &draft{}, solve.NewTrend(p.Trend), math.Inf(1)
	shape := solve.Sparse{Map: trend.Map}
	shape.Baseline, _ = trend.Fit(p.Values)
	others := p.Subset(problem.Spaced(problem.Span(min(1, p.Len()-1), p.Len()), 997))
	for _, size := range slices.Compact([]int{min(3*count, p.Len()), min(count, p.Len())}) {
		pool := p.Subset(p.Sample(size))
		variances := functional.Variances(p.Kernel, pool.Set)
		pivoted := dense.NewPivoted(pool.Signal, variances, min(count, size), o.Seed)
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
	d, err := newDraft(ctx, p, units, o)
	if err != nil {
		return nil, err
	}
	return d.fit(ctx, p, o)
}

// refines reports whether a few passes of conjugate gradients cost less than the sums of so many observations.
func (d *draft) refines(p *problem.Problem, count int) bool {
	return d.units.Len >= 400 && count > 5*refiningRows*d.units.Len && p.Noisy()
}

// refiningRows for each unit are summed, to precondition those passes.
const refiningRows = 20

// fit sums o.Stream, of which p is all or a sample, into a draft that is empty.
func (d *draft) fit(ctx context.Context, p *problem.Problem, o Options) (*Sparse, error) {
	all, count := o.Stream, o.Streamed
	if all == nil {
		all, count = StreamOf(p), p.Len()
	}
	if d.refines(p, count) {
		sample := p.Sample(refiningRows * d.units.Len)
		if err := d.add(ctx, StreamOf(p.Subset(sample)), len(sample)); err != nil {
			return nil, err
		}
		batches := func(visit func(solve.Batch) error) error {
			return all(func(part *problem.Problem) error { return visit(d.batch(part)) })
		}
		err := d.sums.Refine(ctx, batches, float64(count)/float64(len(sample)), progress.Stage(ctx, "iterating"))
		if err == nil {
			return d.solve(ctx, p)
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
	return d.solve(ctx, p)
}

func (d *draft) solve(ctx context.Context, p *problem.Problem) (*Sparse, error) {
	return NewSparse(ctx, d.units, d.sums, p.Subset(problem.Spaced(p.Rows(), plan.CheckedRows)))
}

// trial is a draft that has been fitted without some held-out observations.
type trial struct {
	*draft
	test *problem.Problem
	// square is its mean squared error on them.
	square float64
}

// growSparse doubles the units until the error on held-out rows stops improving,
// or plainly will not get down to a goal. It returns the best.
func growSparse(ctx context.Context, p *problem.Problem, held []int, goal float64, o Options) (trial, error) {
	const rowsPerUnit = 25
	best, rest := trial{test: p.Subset(held), square: math.Inf(1)}, problem.Without(p.Len(), held)
	o.Stream = nil
	for count := plan.LeastUnits; count <= plan.MostUnits; count *= 2 {
		if best.draft != nil && plan.SparseBytes(count)+2*dense.TriangleBytes(count/2) > o.Memory {
			break
		}
		d, err := newDraft(ctx, p, count, o)
		if err != nil {
			return best, err
		}
		s, err := d.fit(ctx, p.Subset(p.WithFacts(problem.Spaced(rest, max(40_000, rowsPerUnit*count)))), o)
		if err != nil {
			return best, err
		}
		missed, err := Residuals(ctx, s, best.test)
		if err != nil {
			return best, err
		}
		square := stats.MeanSquare(missed)
		gain := best.square / square
		if best.draft == nil || gain > 1.002 {
			best.draft, best.square = d, square
		}
		// This is the error that the most units would have, if each doubling gained as much as the last.
		projected := square / math.Pow(gain, math.Log2(plan.MostUnits/float64(count)))
		if gain < 1.01 || d.units.Len < count || projected > goal {
			break
		}
	}
	return best, nil
}

// finish fits the trial's units to all the observations. Sums that lack only the held-out ones are kept.
func (t trial) finish(ctx context.Context, p *problem.Problem, o Options) (_ *Sparse, err error) {
	if o.Stream == nil && int(t.sums.Count)+t.test.Len() == p.Len() && !t.refines(p, p.Len()) {
		if err := t.add(ctx, StreamOf(t.test), t.test.Len()); err != nil {
			return nil, err
		}
		return t.solve(ctx, p)
	}
	if t.sums, err = t.sums.Empty(ctx); err != nil {
		return nil, err
	}
	return t.fit(ctx, p, o)
}
