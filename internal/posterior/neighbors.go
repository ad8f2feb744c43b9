package posterior

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/lazy"
	"github.com/kernfit/kernfit/internal/nearby"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
)

// Neighbors is Vecchia's approximation: one global trend, and around it kriging
// from the nearest rows. Its observations are in max-min order.
type Neighbors struct {
	Count int
	Trend solve.Vecchia
	data  *problem.Problem
	local lazy.Value[locality]
}

// newNeighbors returns the posterior of ordered observations whose trend is known.
func newNeighbors(ordered *problem.Problem, count int, trend solve.Vecchia) *Neighbors {
	return &Neighbors{Count: count, Trend: trend, data: ordered}
}

// solveNeighbors orders the observations and fits the trend. The early rows hold
// nearly all that is known of it, so of the later ones a sample stands for all.
func solveNeighbors(ctx context.Context, p *problem.Problem, count int) (*Neighbors, error) {
	const early = 3000
	tree, err := nearby.New(ctx, p.Set.Locations(), p.Metric())
	if err != nil {
		return nil, err
	}
	order, err := tree.MaxMin(ctx)
	if err != nil {
		return nil, err
	}
	p = p.Subset(order)
	nb := &Neighbors{Count: count, data: p}
	local, err := nb.locality(ctx)
	if err != nil {
		return nil, err
	}
	n, first, trend := p.Len(), min(early, p.Len()), solve.NewTrend(p.Trend)
	used := append(problem.Span(0, first), problem.Spaced(problem.Span(first, n), early)...)
	baseline, rest := trend.Fit(p.Values)
	innovations, logDet, where := dense.New(1+trend.Rank(), len(used)), make([]float64, len(used)), p.Set.Locations()
	err = local.each(ctx, len(used), func(searcher *nearby.Searcher, k int) error {
		i, standsFor := used[k], 1.0
		if k >= first {
			standsFor = float64(n-first) / float64(len(used)-first)
		}
		index := searcher.Nearest(nil, where, i, count, i)
		weights, variance, err := krige(p, index, p.Slice(i, i+1).Quantities)
		if err != nil {
			return err
		}
		variance += p.Noise.Variance(i)
		logDet[k] = standsFor * math.Log(variance)
		for row := range innovations.Rows {
			values := rest
			if row > 0 {
				values = trend.Basis.Row(row - 1)
			}
			innovations.Row(row)[k] = (values[i] - dotAt(weights, values, index)) * math.Sqrt(standsFor/variance)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	nb.Trend = solve.NewVecchia(innovations, trend, baseline, floats.Sum(logDet), n)
	return nb, nil
}

// krige returns the weights that predict one quantity from the listed
// observations, which it sorts, and the variance that is left.
func krige(p *problem.Problem, index []int, q problem.Quantities) (weights []float64, variance float64, err error) {
	slices.Sort(index)
	local, weights := p.Subset(index), make([]float64, len(index))
	local.Cross(q).Fill(dense.Vector(weights), 0, 0)
	explained, err := solve.Conditional(len(index), local.Fill, weights)
	if err != nil {
		return nil, 0, fault.Data(
			"the matrix of some neighboring rows is singular; allow some noise, or use solver: pinv")
	}
	return weights, max(functional.Variances(p.Kernel, q.Set)[0]-explained, 8*solve.Eps*explained), nil
}

func dotAt(weights, values []float64, index []int) (sum float64) {
	for k, i := range index {
		sum += weights[k] * values[i]
	}
	return sum
}

// Solver implements Posterior.
func (*Neighbors) Solver() string { return plan.Neighbors }

// Data implements Posterior.
func (nb *Neighbors) Data() *problem.Problem { return nb.data }

// Coefficients implements Posterior.
func (nb *Neighbors) Coefficients() []float64 { return nb.Trend.Coefficients }

// Scale implements Posterior.
func (nb *Neighbors) Scale() float64 { return nb.Trend.Scale() }

// Network implements Posterior.
func (*Neighbors) Network() *Network { return nil }

func (nb *Neighbors) locality(ctx context.Context) (*locality, error) {
	return nb.local.Get(func() (*locality, error) { return newLocality(ctx, nb.data) })
}

// choose lists the rows that predict point i, leaving one out. Deep in a gap the
// nearest rows all lie on one edge, so it adds the nearest of ever coarser
// starts of the order, which surround the gap.
func (nb *Neighbors) choose(searcher *nearby.Searcher, where kernel.Points, i, without int) []int {
	n, count := nb.data.Len(), nb.Count
	if without >= 0 {
		count++
	}
	index := searcher.Nearest(nil, where, i, count, n)
	for before := n / 8; before > nb.Count && before >= n>>12; before /= 8 {
		index = searcher.Nearest(index, where, i, nb.Count/4, before)
	}
	slices.Sort(index)
	return slices.DeleteFunc(slices.Compact(index), func(j int) bool { return j == without })
}

// predict leaves observation without[i] out of the neighbors of quantity i, if there is such a list. A variance has
// two parts: what the neighbors leave, and the doubt in the trend.
func (nb *Neighbors) predict(
	ctx context.Context, q problem.Quantities, without []int,
) (means, left, ofTrend []float64, err error) {
	local, err := nb.locality(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	p, where := nb.data, q.Set.Locations()
	means, left, ofTrend = make([]float64, q.Len()), make([]float64, q.Len()), make([]float64, q.Len())
	err = local.each(progress.Mute(ctx), q.Len(), func(searcher *nearby.Searcher, i int) error {
		self := -1
		if without != nil {
			self = without[i]
		}
		index := nb.choose(searcher, where, i, self)
		weights, variance, err := krige(p, index, q.Slice(i, i+1))
		if err != nil {
			return err
		}
		unexplained := make([]float64, p.Trend.Rows)
		for t := range unexplained {
			unexplained[t] = q.Trend.At(t, i) - dotAt(weights, p.Trend.Row(t), index)
		}
		spread := nb.Trend.Spread.Apply(unexplained)
		means[i] = dotAt(weights, p.Values, index) + simd.Dot(unexplained, nb.Trend.Coefficients)
		left[i], ofTrend[i] = variance, simd.Dot(spread, spread)
		return nil
	})
	return means, left, ofTrend, err
}

// Predict implements Posterior.
func (nb *Neighbors) Predict(
	ctx context.Context, q problem.Quantities, _ bool,
) (means, variances []float64, err error) {
	if q.Set.Spread() {
		return nil, nil, fault.Conflict("solver neighbors", "an average",
			"it predicts at points only, so fit with solver: cg or sparse")
	}
	means, variances, ofTrend, err := nb.predict(ctx, q, nil)
	simd.Axpy(variances, 1, ofTrend)
	return means, variances, err
}

// Covariance implements Posterior.
func (nb *Neighbors) Covariance(ctx context.Context, q problem.Quantities) (dense.Matrix, error) {
	local, err := nb.locality(ctx)
	if err != nil {
		return dense.Matrix{}, err
	}
	return local.covariance(ctx, nb, q)
}

// leaveOut predicts some of the rows from the others. A row of leverage h on the
// trend misses by its residual over 1 - h when it is left out of that too.
func (nb *Neighbors) leaveOut(ctx context.Context, index []int) (*Diagnostics, error) {
	g, held := &Diagnostics{Held: Held{Index: index}, Fit: nb.Trend.Fit, Estimated: true}, nb.data.Subset(index)
	means, left, ofTrend, err := nb.predict(ctx, held.Quantities, index)
	if err != nil {
		return nil, err
	}
	fitted := make([]float64, len(index))
	for i, value := range held.Values {
		noise := held.Noise.Variance(i)
		residual, variance := value-means[i], left[i]+noise
		free := max(1-ofTrend[i]/variance, leastFree)
		g.Residuals, g.Variances = append(g.Residuals, residual/free), append(g.Variances, variance/free)
		fitted[i] = residual * noise / variance
	}
	g.Empirical = stats.MeanSquare(fitted)
	return g, nil
}

// Diagnose implements Posterior.
func (nb *Neighbors) Diagnose(ctx context.Context) (*Diagnostics, error) {
	return nb.leaveOut(ctx, problem.Spaced(nb.data.Rows(), plan.CheckedRows))
}
