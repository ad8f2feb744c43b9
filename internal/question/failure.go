package question

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/stats"
)

// failure is a result beyond a threshold, when the inputs scatter.
type failure struct {
	model     *model.Model
	scatter   *scatter
	request   model.Request
	threshold *model.Threshold
}

// chance averages over the latents of a plain sample, if enough of them fail. A rarer failure is sampled where it
// happens, by the cross-entropy method: the sample moves, round by round, to its tenth that comes nearest to failing.
func (f failure) chance(ctx context.Context, plain []likelihood.Latent, rng *rand.Rand) (float64, error) {
	const rounds = 10
	size, enough := min(2048, len(plain)), min(1000, len(plain)/4)
	chances := f.model.Chances(plain, f.request, f.threshold)
	if effectiveCount(chances) >= float64(enough) || len(f.scatter.columns) == 0 {
		return floats.Sum(chances) / float64(len(chances)), nil
	}
	proposal := mixture{dense.New(1, len(f.scatter.columns))}
	for range rounds {
		s, err := f.sample(ctx, proposal, size, rng)
		if err != nil {
			return 0, err
		}
		if effectiveCount(s.failing) >= float64(size/20) {
			proposal = fitMixture(s.normals, s.failing)
			break
		}
		level := stats.Sorted(s.nearness)[size-size/10]
		for i, near := range s.nearness {
			if near < level {
				s.weights[i] = 0
			}
		}
		proposal = fitMixture(s.normals, s.weights)
	}
	s, err := f.sample(ctx, proposal, len(plain), rng)
	return min(floats.Sum(s.failing)/float64(len(plain)), 1), err
}

// effectiveCount is Kish's: the number of equal weights that would average as well.
func effectiveCount(weights []float64) float64 {
	sum := floats.Sum(weights)
	return sum * sum / max(simd.Dot(weights, weights), 1e-300)
}

// weighted is a sample from a proposal.
type weighted struct {
	normals dense.Matrix
	// weights holds the true density over the proposal's, and failing that times the chance of failure.
	weights, failing []float64
	// nearness is how many sds beyond the threshold each latent lies.
	nearness []float64
}

// sample counts a point at which the model has no answer as no failure. The plain sample has shown that they are rare.
func (f failure) sample(ctx context.Context, proposal mixture, n int, rng *rand.Rand) (weighted, error) {
	s := weighted{nearness: make([]float64, n)}
	s.normals, s.weights = proposal.sample(n, rng)
	latents, err := f.model.Latents(ctx, f.scatter.points(s.normals), nil, f.request, nil)
	if err != nil {
		return s, err
	}
	s.failing = f.model.Chances(latents, f.request, f.threshold)
	simd.Mul(s.failing, s.failing, s.weights)
	limit := f.model.FromTarget(f.threshold.Value)
	for i, l := range latents {
		s.nearness[i] = f.threshold.Sign * (l.Mean - limit) / math.Sqrt(l.Variance+l.Noise+1e-300)
		if math.IsNaN(s.nearness[i] + s.failing[i]) {
			s.nearness[i], s.failing[i] = math.Inf(-1), 0
		}
	}
	return s, nil
}

// mixture is equal parts of unit normal distributions, with a row for each center. The first is the origin, which
// bounds the weights whatever the others miss.
type mixture struct{ centers dense.Matrix }

// ratios returns each part's density at u over the standard normal's, exp(c.u - c.c/2).
func (m mixture) ratios(u []float64) []float64 {
	ratios := m.centers.Apply(u)
	for k := range ratios {
		ratios[k] = math.Exp(ratios[k] - simd.Dot(m.centers.Row(k), m.centers.Row(k))/2)
	}
	return ratios
}

func (m mixture) sample(n int, rng *rand.Rand) (dense.Matrix, []float64) {
	rows, weights := normals(n, m.centers.Cols, rng), make([]float64, n)
	for i := range n {
		simd.Axpy(rows.Row(i), 1, m.centers.Row(i*m.centers.Rows/n))
		weights[i] = float64(m.centers.Rows) / floats.Sum(m.ratios(rows.Row(i)))
	}
	return rows, weights
}

// fitMixture places several centers among weighted rows, since there may be several ways to fail. They start far
// apart, and move by expectation-maximization.
func fitMixture(rows dense.Matrix, weights []float64) mixture {
	const parts, steps = 7, 6
	m, heaviest := mixture{dense.New(1+parts, rows.Cols)}, slices.Max(weights)
	gaps := make([]float64, rows.Rows)
	for i, weight := range weights {
		if weight > 1e-3*heaviest {
			gaps[i] = math.MaxFloat64 * (weight / heaviest)
		}
	}
	for k := 1; k <= parts; k++ {
		copy(m.centers.Row(k), rows.Row(floats.MaxIdx(gaps)))
		for i := range gaps {
			gaps[i] = min(gaps[i], floats.Distance(rows.Row(i), m.centers.Row(k), 2))
		}
	}
	for range steps {
		sums, totals := dense.New(1+parts, rows.Cols), make([]float64, 1+parts)
		for i, weight := range weights {
			ratios := m.ratios(rows.Row(i))
			whole := max(floats.Sum(ratios[1:]), 1e-300)
			for k := 1; k <= parts; k++ {
				share := weight * ratios[k] / whole
				simd.Axpy(sums.Row(k), share, rows.Row(i))
				totals[k] += share
			}
		}
		for k, total := range totals {
			simd.Scale(sums.Row(k), 1/max(total, 1e-300))
		}
		m.centers = sums
	}
	return m
}
