package posterior

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/nearby"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
)

// locality gives the exact variances of a subset of the observations: the nearby
// ones, and a few that pin down the trend. Knowing less can only overstate them.
type locality struct {
	data    *problem.Problem
	tree    *nearby.Tree
	anchors []int
}

// nearbyRows is the number of rows behind each variance.
const nearbyRows = 230

func newLocality(ctx context.Context, p *problem.Problem) (*locality, error) {
	tree, err := nearby.New(ctx, p.Set.Locations(), p.Metric())
	return &locality{p, tree, p.WithFacts(spanningRows(solve.NewTrend(p.Trend).Basis))}, err
}

// spanningRows picks a column for each row of a basis, such that they have full rank.
func spanningRows(basis dense.Matrix) (picked []int) {
	columns, left := basis.Transposed(), make([]float64, basis.Cols)
	for range basis.Rows {
		for i := range left {
			left[i] = simd.Dot(columns.Row(i), columns.Row(i))
		}
		best := floats.MaxIdx(left)
		pivot := slices.Clone(columns.Row(best))
		for i := range left {
			simd.Axpy(columns.Row(i), -simd.Dot(columns.Row(i), pivot)/left[best], pivot)
		}
		picked = append(picked, best)
	}
	return picked
}

// solveOn returns the exact posterior of the listed observations and the anchors.
func (l *locality) solveOn(ctx context.Context, index []int) (*Exact, error) {
	index = slices.Concat(index, l.anchors)
	slices.Sort(index)
	return solveDirect(progress.Mute(ctx), l.data.Subset(slices.Compact(index)), plan.Direct, 1<<40)
}

func (l *locality) variances(ctx context.Context, q problem.Quantities) ([]float64, error) {
	variances, where := make([]float64, q.Len()), q.Set.Locations()
	err := l.each(progress.Mute(ctx), q.Len(), func(searcher *nearby.Searcher, i int) error {
		local, err := l.solveOn(parallel.Serial(ctx), searcher.Nearest(nil, where, i, nearbyRows, l.data.Len()))
		if err != nil {
			return err
		}
		defer local.direct.Peek().Release()
		one, err := local.variances(ctx, q.Slice(i, i+1), nil)
		copy(variances[i:], one)
		return err
	})
	return variances, err
}

// covariance conditions all the quantities on one subset, shared out among them.
func (l *locality) covariance(ctx context.Context, q problem.Quantities) (dense.Matrix, error) {
	var index []int
	searcher, where := l.tree.Searcher(), q.Set.Locations()
	for i := range q.Len() {
		count := min(nearbyRows, max(1, plan.MostFactoredLazily/q.Len()))
		index = searcher.Nearest(index, where, i, count, l.data.Len())
	}
	local, err := l.solveOn(ctx, index)
	if err != nil {
		return dense.Matrix{}, err
	}
	return local.Covariance(ctx, q)
}

// each runs n searches in parallel.
func (l *locality) each(ctx context.Context, n int, task func(*nearby.Searcher, int) error) error {
	const batch = 32
	report := progress.Large(ctx, "conditioning", n)
	return parallel.Try(ctx, (n+batch-1)/batch, func(b int) error {
		searcher := l.tree.Searcher()
		for i := b * batch; i < min(n, (b+1)*batch); i++ {
			if err := task(searcher, i); err != nil {
				return err
			}
		}
		report(float64((b+1)*batch) / float64(n))
		return nil
	})
}
