package posterior

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/nearby"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
)

// thinned gives the variances of an exact posterior that is too large to factor. It factors a sample, which
// sees the long range, and corrects each variance by what the rows near the point gain over those in the sample.
//
// Among many inputs that gain is too large, as far rows would have told part of it. So it is raised to a
// power, which is found one step down: from a smaller sample to this one, where the true gain is known.
type thinned struct {
	*locality
	// sample and smaller list observations in order, and large and small are their posteriors.
	sample, smaller []int
	large, small    *Exact
	power           float64
}

func newThinned(ctx context.Context, e *Exact) (t *thinned, err error) {
	n := e.data.Len()
	t = &thinned{sample: problem.Spaced(problem.Span(0, n), e.job().SampleForSD()), power: 1}
	t.smaller = problem.Spaced(t.sample, min(max(len(t.sample)*len(t.sample)/n, len(t.sample)/4), len(t.sample)/2))
	if t.locality, err = e.locality(ctx); err != nil {
		return nil, err
	}
	if t.large, err = t.solveOn(ctx, t.sample, nil, 1); err != nil {
		return nil, err
	}
	if t.large.memory = 0; len(t.sample) == n { // with no memory, it makes no copies of its factor
		return t, nil
	}
	if t.small, err = t.solveOn(ctx, t.smaller, nil, 1); err != nil {
		return nil, err
	}
	t.small.memory = 0
	return t, t.findPower(ctx)
}

// findPower compares the two gains at some observations that are in neither sample.
func (t *thinned) findPower(ctx context.Context) error {
	const probes, least, most = 64, 0.3, 1.5
	q := t.data.Quantities.Subset(problem.Spaced(problem.Without(t.data.Len(), t.sample), probes))
	after, before, err := t.both(ctx, q)
	if err != nil {
		return err
	}
	within, err := newLocality(ctx, t.data.Subset(t.sample))
	if err != nil {
		return err
	}
	local, where := make([]float64, q.Len()), q.Set.Locations()
	err = within.each(progress.Mute(ctx), q.Len(), func(searcher *nearby.Searcher, i int) (err error) {
		near := problem.Pick(t.sample, searcher.Nearest(nil, where, i, nearbyRows, len(t.sample)))
		local[i], err = t.gain(parallel.Serial(ctx), near, t.smaller, q.Slice(i, i+1))
		return err
	})
	actual, claimed := 0.0, 0.0
	for i, gain := range local {
		actual, claimed = actual+math.Log(after[i]/before[i]), claimed+math.Log(gain)
	}
	if power := actual / claimed; claimed < 0 && !math.IsNaN(power) {
		t.power = min(max(power, least), most)
	}
	return err
}

// both returns the variances under the sample, and under the smaller one.
func (t *thinned) both(ctx context.Context, q problem.Quantities) (large, small []float64, err error) {
	if large, err = t.large.variances(ctx, q, nil); err != nil {
		return nil, nil, err
	}
	small, err = t.small.variances(ctx, q, nil)
	return large, small, err
}

func (t *thinned) variances(ctx context.Context, q problem.Quantities) ([]float64, error) {
	if t.small != nil && q.Set.Spread() {
		return t.extrapolate(ctx, q)
	}
	variances, err := t.large.variances(ctx, q, nil)
	if err != nil || t.small == nil {
		return variances, err
	}
	where := q.Set.Locations()
	return variances, t.each(progress.Mute(ctx), q.Len(), func(searcher *nearby.Searcher, i int) error {
		near := searcher.Nearest(nil, where, i, nearbyRows, t.data.Len())
		gain, err := t.gain(parallel.Serial(ctx), near, t.sample, q.Slice(i, i+1))
		variances[i] *= math.Pow(gain, t.power)
		return err
	})
}

// gain is the variance of one quantity given some observations near it, over that given those of them in a sample.
func (t *thinned) gain(ctx context.Context, near, sample []int, q problem.Quantities) (float64, error) {
	few := slices.DeleteFunc(slices.Clone(near), func(i int) bool {
		_, found := slices.BinarySearch(sample, i)
		return !found
	})
	if len(few) == 0 {
		return 1, nil
	}
	var variances [2]float64
	for k, index := range [][]int{near, few} {
		local, err := t.solveOn(ctx, index, nil, 1)
		if err != nil {
			return 0, err
		}
		one, err := local.variances(ctx, q, nil)
		if local.direct.Peek().Release(); err != nil {
			return 0, err
		}
		variances[k] = max(one[0], 1e-300)
	}
	return min(variances[0]/variances[1], 1), nil
}

// extrapolate takes the variance of an average to go on falling as the same power of the rows.
// Noise's share falls as the first power, so a much faster fall would soon end, and is not counted on.
func (t *thinned) extrapolate(ctx context.Context, q problem.Quantities) ([]float64, error) {
	const fastest = 1.25
	variances, before, err := t.both(ctx, q)
	step, rest := float64(len(t.sample))/float64(len(t.smaller)), float64(t.data.Len())/float64(len(t.sample))
	for i := 0; err == nil && i < len(variances); i++ {
		if power := math.Log(before[i]/variances[i]) / math.Log(step); power > 0 {
			variances[i] /= math.Pow(rest, min(power, fastest))
		}
	}
	return variances, err
}
