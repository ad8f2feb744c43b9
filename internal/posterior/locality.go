package posterior

import (
	"context"
	"math"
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

// locality gives variances where the observations are too many to factor. It uses subsets of them: the
// nearby ones, a sample of the others, and a few anchors that pin down the trend.
type locality struct {
	data    *problem.Problem
	tree    *nearby.Tree
	anchors []int
}

// nearbyRows is the number of rows behind each variance.
const nearbyRows = 230

func newLocality(ctx context.Context, p *problem.Problem) (*locality, error) {
	tree, err := nearby.New(ctx, p.Set.Locations(), p.Metric())
	return &locality{data: p, tree: tree, anchors: p.WithFacts(spanningRows(solve.NewTrend(p.Trend).Basis))}, err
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

// solveOn returns the exact posterior of the anchors, some observations, and a
// sample of others. Each of those stands for so many, so has that much less noise.
func (l *locality) solveOn(ctx context.Context, whole, sample []int, standsFor float64) (*Exact, error) {
	whole = slices.Sorted(slices.Values(slices.Concat(whole, l.anchors)))
	index := slices.Compact(slices.Sorted(slices.Values(slices.Concat(whole, sample))))
	p := l.data.Subset(index)
	for k, i := range index {
		if _, found := slices.BinarySearch(whole, i); found || p.Noise.Row != nil {
			continue
		}
		if p.Noise.Factor[k] /= standsFor; p.Noise.Extra != nil {
			p.Noise.Extra[k] /= standsFor
		}
	}
	return solveDirect(progress.Mute(ctx), p, plan.Direct, math.MaxInt64)
}

// covariance takes its correlations from one subset: the rows near the quantities, and a sample
// that stands for the rest. It takes its variances from a posterior, so that the two agree.
func (l *locality) covariance(ctx context.Context, post Posterior, q problem.Quantities) (dense.Matrix, error) {
	const mostNear, sampled = 1200, 500
	var near []int
	searcher, where, n := l.tree.Searcher(), q.Set.Locations(), l.data.Len()
	for i := range q.Len() {
		near = searcher.Nearest(near, where, i, min(nearbyRows, max(2, 2*mostNear/q.Len())), n)
	}
	near = slices.Compact(slices.Sorted(slices.Values(near)))
	rest := problem.Spaced(problem.Without(n, near), sampled)
	local, err := l.solveOn(ctx, near, rest, float64(n-len(near))/float64(max(len(rest), 1)))
	if err != nil {
		return dense.Matrix{}, err
	}
	defer local.direct.Peek().Release()
	covariance, err := local.Covariance(ctx, q)
	if err != nil || q.Set.Spread() && post.Network() == nil {
		return covariance, err
	}
	_, scales, err := post.Predict(ctx, q, true)
	if err != nil {
		return covariance, err
	}
	for i, variance := range scales {
		covariance.Row(i)[i] = max(covariance.At(i, i), variance/100, 1e-300)
		scales[i] = math.Sqrt(variance / covariance.At(i, i))
	}
	for i, scale := range scales {
		simd.MulQuadratic(covariance.Row(i), covariance.Row(i), scales, 0, scale, 0)
	}
	return covariance, nil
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
