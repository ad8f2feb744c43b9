package posterior

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
)

// Grow returns the network with at most so many more units, or s itself if it needs none. They are taken from
// those of some observations of which its units miss clearly more than of its own rows, and more than is noise.
func (s *Sparse) Grow(ctx context.Context, p *problem.Problem, most int, seed uint64) (*Sparse, error) {
	const mostTried = 1500
	usual, _, err := s.variances(ctx, s.sample.Quantities)
	if err != nil || len(usual) == 0 || most == 0 {
		return s, err
	}
	missed, _, err := s.variances(ctx, p.Quantities)
	if err != nil {
		return nil, err
	}
	signal, noise := p.Diagonals()
	goal := max(stats.Sorted(usual)[len(usual)*9/10], 1e-3*stats.Median(noise), 1e-8*slices.Max(signal))
	least := max(2*slices.Max(usual), 0.1*stats.Median(noise), 2*goal)
	far := slices.DeleteFunc(problem.Span(0, p.Len()), func(i int) bool { return missed[i] <= least })
	if len(far) == 0 {
		return s, nil
	}
	// The pivots come from the covariance that the old units leave unexplained.
	pool := p.Subset(problem.Spaced(far, mostTried))
	left, err := priorCovariance(ctx, p.Kernel, pool.Quantities)
	if err != nil {
		return nil, err
	}
	carried, _ := s.features(pool.Quantities, 0, pool.Len())
	dense.AddOuter(left, -1, carried, carried)
	most = min(most, pool.Len())
	pivoted := dense.NewPivoted(left.SelectSymmetric, problem.Pick(missed, problem.Spaced(far, mostTried)), most, seed)
	if err := pivoted.Grow(ctx, most, goal); err != nil {
		return nil, err
	}
	units := functional.Concat(s.network.Units, pool.Set.Subset(pivoted.Pivots))
	factor, err := factorUnits(ctx, p, units)
	if err != nil {
		return nil, err
	}
	sums, err := s.Sums.WithUnits(ctx, factor)
	if err != nil {
		return nil, err
	}
	return NewSparse(ctx, units, sums, s.sample)
}
