package question

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
)

// replicates is the number of independent rules behind an integral. Their disagreement measures its error.
const replicates = 8

// Propagate carries the scatter of the inputs through a model.
func Propagate(
	ctx context.Context, m *model.Model, v spec.Variation, r model.Request, q model.Question, e model.Effort,
) (*result.Outcome, error) {
	thresholds, err := q.Thresholds()
	if err != nil {
		return nil, err
	}
	s, err := newScatter(m, v)
	if err != nil {
		return nil, err
	}
	var (
		rng, single = m.Random(e.Seed), model.Request{WithoutNoise: r.WithoutNoise}
		// A variance costs the square of the model's width.
		size    = e.Points(min(max(1<<35/m.Width()/m.Width(), 512), 4096))
		latents []likelihood.Latent
		outcome result.Outcome
	)
	for range replicates {
		points := s.points(normals(size, len(s.columns), rng))
		some, err := m.Latents(ctx, points, nil, single, reached)
		if err != nil {
			return nil, err
		}
		latents, outcome.Beyond = append(latents, some...), outcome.Beyond+beyond(m, points)/replicates
	}
	mean, spread := pool(m, single, latents)
	if !r.MeanOnly {
		nodes := e.Points(plan.MostMeanNodes)
		for nodes > 128 && 16*int64(nodes)*int64(nodes+m.Width()) > e.Memory {
			nodes /= 2
		}
		weights := slices.Repeat([]float64{1 / float64(nodes)}, nodes)
		doubt, err := m.WeightedMeans(ctx, s.points(normals(nodes, len(s.columns), rng)), weights, single, reached)
		if err != nil {
			return nil, err
		}
		mean.SD, mean.Linear = math.Hypot(mean.SD, doubt[0].SD), math.Hypot(mean.SD, doubt[0].Linear)
	}
	if !stats.Finite(mean.Mean + mean.SD + spread) {
		return nil, reached(0, "the prediction overflows there")
	}
	described, _ := m.DescribeMeans([]model.WeightedMean{mean}, r)
	outcome.Prediction, outcome.Spread = *described, spread
	for side, chance := range []*[]float64{&outcome.Above, &outcome.Below} {
		if thresholds[side] == nil {
			continue
		}
		f := failure{m, s, single, thresholds[side]}
		found, err := f.chance(ctx, latents, rng)
		if err != nil {
			return nil, err
		}
		*chance = []float64{found}
	}
	return &outcome, nil
}

// pool returns the mean over the replicates' latents, with its error of integration, and the sd of their mixture.
func pool(m *model.Model, r model.Request, latents []likelihood.Latent) (mean model.WeightedMean, spread float64) {
	d, means, sds := m.Distribution(r), m.Averageable(latents, r), make([]float64, len(latents))
	for i, l := range latents {
		_, sds[i] = d.Moments(l)
	}
	var each []float64
	for some := range slices.Chunk(means, len(means)/replicates) {
		each = append(each, floats.Sum(some)/float64(len(some)))
	}
	center, between := stats.MeanSD(means)
	return model.WeightedMean{Mean: center, SD: standardError(each)}, math.Hypot(between, stats.RMS(sds))
}

func standardError(estimates []float64) float64 {
	return stat.StdErr(stat.StdDev(estimates, nil), float64(len(estimates)))
}

// beyond returns the share of some points that lie far outside the training data.
func beyond(m *model.Model, points kernel.Points) (share float64) {
	used := m.Schema.Used()
	for i := range points.Len {
		far := func(c int) bool {
			in := m.Schema.Inputs[c]
			return max(in.Min-points.At(i, c), points.At(i, c)-in.Max) > (in.Max-in.Min)/4
		}
		if slices.ContainsFunc(used, far) {
			share += 1 / float64(points.Len)
		}
	}
	return share
}
