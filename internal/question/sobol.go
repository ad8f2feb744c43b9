package question

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
)

// leastInteraction is the share of the variance below which a pair is not worth naming.
const leastInteraction = 0.01

// study is the pick-freeze design: two samples A and B, then A with each of some inputs taken from B, then with each
// of some pairs of them.
type study struct {
	model   *model.Model
	scatter *scatter
	inputs  []int
	pairs   [][2]int // of positions among the inputs
	rng     *rand.Rand
}

// Sobol returns the indices of the fitted function. Their sds are how far those of the posterior's draws lie from them.
func Sobol(ctx context.Context, m *model.Model, v spec.Variation, e model.Effort) (*result.Sensitivity, error) {
	scatter, err := newScatter(m, v)
	if err != nil {
		return nil, err
	}
	dim := len(scatter.columns)
	if dim == 0 {
		return nil, fault.Argument("Sobol indices need an input that varies, and all are held")
	}
	s := &study{model: m, scatter: scatter, inputs: problem.Span(0, dim), rng: m.Random(e.Seed)}
	// A mean costs the product of the model's width and its inputs.
	size := e.Points(min(max(1<<29/((dim+2)*(dim+8)*m.Width()), 64), 2048))
	pilot, err := s.fitted(progress.Mute(ctx), s.points(size))
	if err != nil {
		return nil, err
	}
	if floats.Min(pilot) == floats.Max(pilot) {
		return nil, fault.Data("the fitted function does not vary there, so it has no Sobol indices")
	}
	s.choosePairs(s.indices(pilot))
	estimates, report := dense.New(replicates, 2*dim+len(s.pairs)), progress.Stage(ctx, "integrating")
	for k := range replicates {
		values, err := s.fitted(progress.Mute(ctx), s.points(size))
		if err != nil {
			return nil, err
		}
		copy(estimates.Row(k), s.indices(values))
		report(float64(k+1) / replicates)
	}
	sds, err := s.allDoubt(ctx, e)
	if err != nil {
		return nil, err
	}
	shares, byIndex := make([]float64, len(sds)), estimates.Transposed()
	for j := range shares {
		shares[j] = min(max(stat.Mean(byIndex.Row(j), nil), 0), 1)
		sds[j] = math.Hypot(sds[j], standardError(byIndex.Row(j)))
	}
	if stats.FirstNotFinite(slices.Concat(shares, sds)) >= 0 {
		return nil, reached(0, "the prediction overflows there")
	}
	return s.describe(shares, sds), nil
}

// points returns the design for samples of n points.
func (s *study) points(n int) kernel.Points {
	dim := len(s.scatter.columns)
	both := normals(n, 2*dim, s.rng)
	// An input's two variables are neighbors in the sequence, whose first dimensions are its most even.
	a, b := dense.New(n, dim), dense.New(n, dim)
	for i := range a.Data {
		a.Data[i], b.Data[i] = both.Data[2*i], both.Data[2*i+1]
	}
	swaps := [][]int{nil, problem.Span(0, dim)}
	for _, d := range s.inputs {
		swaps = append(swaps, []int{d})
	}
	for _, pair := range s.pairs {
		swaps = append(swaps, problem.Pick(s.inputs, pair[:]))
	}
	points := functional.Gather(s.scatter.points(a), slices.Repeat(problem.Span(0, n), len(swaps)))
	other := s.scatter.points(b)
	for k, swapped := range swaps {
		for _, c := range problem.Pick(s.scatter.columns, swapped) {
			copy(points.Column(c)[k*n:], other.Column(c))
		}
	}
	return points
}

// fitted returns the function of the latent mean at some points.
func (s *study) fitted(ctx context.Context, points kernel.Points) ([]float64, error) {
	values, _, err := s.model.Moments(ctx, functional.At(points), false, reached)
	for i, z := range values {
		values[i] = s.model.ToTarget(z)
	}
	return values, err
}

// indices takes a function's values on a design. It returns the first-order indices by Saltelli's estimator, the total
// ones by Jansen's, and those of the pairs by Liu and Owen's. Each is exactly 0 where the function has no such part.
func (s *study) indices(values []float64) []float64 {
	dim := len(s.inputs)
	n := len(values) / (2 + dim + len(s.pairs))
	a, b, indices := values[:n], values[n:2*n], make([]float64, 2*dim+len(s.pairs))
	swapped := func(k int) []float64 { return values[(2+k)*n:][:n] }
	mean, sd := stats.MeanSD(values[:2*n])
	if sd == 0 {
		return indices
	}
	for d := range dim {
		for i, value := range swapped(d) {
			change := (value - a[i]) / sd
			indices[d] += (b[i] - mean) / sd * change
			indices[dim+d] += change * change / 2
		}
	}
	for k, pair := range s.pairs {
		for i, value := range swapped(dim + k) {
			cross := (value - swapped(pair[0])[i] - swapped(pair[1])[i] + a[i]) / sd
			indices[2*dim+k] += cross * cross / 4
		}
	}
	floats.Scale(1/float64(n), indices)
	return indices
}

// choosePairs takes all pairs among the few inputs with the most that is not their own.
func (s *study) choosePairs(indices []float64) {
	const most = 5
	dim := len(s.scatter.columns)
	shared := func(d int) float64 { return indices[dim+d] - indices[d] }
	inputs := slices.DeleteFunc(problem.Span(0, dim), func(d int) bool { return indices[dim+d] < leastInteraction })
	slices.SortStableFunc(inputs, func(a, b int) int { return cmp.Compare(shared(b), shared(a)) })
	inputs = slices.Sorted(slices.Values(inputs[:min(len(inputs), most)]))
	for k, second := range inputs {
		for _, first := range inputs[:k] {
			s.pairs = append(s.pairs, [2]int{first, second})
		}
	}
}

// leastSample is the fewest points in each sample of a design that is drawn on.
const leastSample = 64

// allDoubt is doubt, taken a few inputs at a time where one design for all would be too large to draw on exactly.
func (s *study) allDoubt(ctx context.Context, e model.Effort) ([]float64, error) {
	const few = 14
	dim := len(s.inputs)
	if leastSample*(2+dim+len(s.pairs)) <= plan.MostDrawnExactly {
		return s.doubt(ctx, e)
	}
	e.MostPoints = e.Points(leastSample)
	sds, part := make([]float64, 2*dim), *s
	for inputs := range slices.Chunk(s.inputs, few) {
		part.inputs, part.pairs = inputs, nil
		own, err := part.doubt(ctx, e)
		if err != nil {
			return nil, err
		}
		copy(sds[inputs[0]:], own[:len(inputs)])
		copy(sds[dim+inputs[0]:], own[len(inputs):])
	}
	part.inputs = nil
	for _, pair := range s.pairs {
		part.inputs = append(part.inputs, pair[:]...)
	}
	part.inputs = slices.Compact(slices.Sorted(slices.Values(part.inputs)))
	for _, pair := range s.pairs {
		part.pairs = append(part.pairs, [2]int{slices.Index(part.inputs, pair[0]), slices.Index(part.inputs, pair[1])})
	}
	own, err := part.doubt(ctx, e)
	if err != nil {
		return nil, err
	}
	return append(sds, own[2*len(part.inputs):]...), nil
}

// doubt returns the rms by which a draw's indices differ from the fitted function's, on one design for both.
func (s *study) doubt(ctx context.Context, e model.Effort) ([]float64, error) {
	const draws = 100
	points := s.points(e.Points(plan.MostDrawnExactly / (2 + len(s.inputs) + len(s.pairs))))
	values, err := s.fitted(ctx, points)
	if err != nil {
		return nil, err
	}
	functions, err := s.model.Draw(ctx, points, draws, e, reached)
	if err != nil {
		return nil, err
	}
	fitted := s.indices(values)
	sds := make([]float64, len(fitted))
	for _, function := range functions {
		for j, index := range s.indices(function) {
			sds[j] = math.Hypot(sds[j], (index-fitted[j])/math.Sqrt(draws))
		}
	}
	return sds, nil
}

func (s *study) describe(shares, sds []float64) *result.Sensitivity {
	names := problem.Pick(s.model.Schema.InputNames(), s.scatter.columns)
	r, dim := &result.Sensitivity{Interactions: []result.Interaction{}}, len(names)
	for d, name := range names {
		r.Indices = append(r.Indices, result.SobolIndex{
			Input: name, First: min(shares[d], shares[dim+d]), FirstSD: sds[d],
			Total: shares[dim+d], TotalSD: sds[dim+d],
		})
	}
	for k, pair := range s.pairs {
		if share, sd := shares[2*dim+k], sds[2*dim+k]; share >= max(leastInteraction, sd) {
			inputs := [2]string{names[pair[0]], names[pair[1]]}
			r.Interactions = append(r.Interactions, result.Interaction{Inputs: inputs, Share: share, SD: sd})
		}
	}
	slices.SortStableFunc(r.Indices, func(a, b result.SobolIndex) int { return cmp.Compare(b.Total, a.Total) })
	slices.SortStableFunc(r.Interactions, func(a, b result.Interaction) int { return cmp.Compare(b.Share, a.Share) })
	return r
}
