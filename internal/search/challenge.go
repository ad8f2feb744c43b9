package search

import (
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/acquire"
	"github.com/kernfit/kernfit/internal/problem"
)

// challenge returns the proposed run, or else one that tests the model itself. Expected improvement trusts the model,
// and one that mistakes a peak for noise, or a curved function for a plane, would ask for the same corners forever.
// The favorite is the best point of all, which may be barred.
func (e *exploration) challenge(proposal, favorite trial) ([]float64, error) {
	peak, err := e.unexplained()
	if err != nil {
		return nil, err
	}
	// The farthest of only a few points fills a gap, where that of many would be a corner.
	const few = 4
	var candidates [][]float64
	if peak != nil && e.listed == nil {
		for range few {
			candidates = append(candidates, e.Near(peak, 0.08, e.rng))
		}
	} else if e.listed == nil && e.Within(Repeated, favorite.x, e.known) && e.Distance(favorite.x, proposal.x) < 0.02 {
		candidates = e.anywhere(few)
	}
	if candidates == nil {
		return proposal.x, nil
	}
	x, err := e.widestGap(candidates)
	if errors.Is(err, errTaken) || errors.Is(err, ErrNowhere) {
		return proposal.x, nil
	}
	return x, err
}

// anywhere returns so many random points, or all the points of a space that has few.
func (e *exploration) anywhere(count int) [][]float64 {
	if e.listed != nil {
		return e.listed
	}
	points := make([][]float64, count)
	for i := range points {
		points[i] = e.Random(e.rng)
	}
	return points
}

// widestGap returns the candidate that is farthest from every run, discounted by its chance of missing the limits.
func (e *exploration) widestGap(candidates [][]float64) ([]float64, error) {
	f := e.objective(func(results []acquire.Normal) float64 { return e.logChance(results, true) }, 0, nil)
	trials, err := f.ranked(nil, candidates)
	if err != nil {
		return nil, err
	}
	const affordable = 20_000_000 // distances
	sample := problem.Spaced(problem.Span(0, len(e.known)), max(affordable/max(len(trials), 1), 100))
	runs := slices.Concat(problem.Pick(e.known, sample), e.taken)
	metric := e.Metric(runs)
	for i, x := range runs {
		runs[i] = metric.Place(x)
	}
	for i, t := range trials {
		place, least := metric.Place(t.x), float64(len(t.x))
		for _, run := range runs {
			least = min(least, metric.Squared(place, run))
		}
		trials[i].score += math.Log(least + 1e-300)
	}
	slices.SortStableFunc(trials, bestFirst)
	best, err := e.firstAllowed(trials)
	return best.x, err
}

// unexplained returns the best row of a lone aim if it lies in the space, is better than its prediction by more than
// the noise of so many rows could be, and has too few neighbors to tell why.
func (e *exploration) unexplained() ([]float64, error) {
	if len(e.aimed) != 1 || len(e.targets[e.aimed[0]].Rows) == 0 {
		return nil, nil
	}
	m, best := e.aimed[0], 0
	t := e.targets[m]
	for i, result := range t.Measured {
		if t.merit(result) > t.merit(t.Measured[best]) {
			best = i
		}
	}
	x, neighbors := slices.Clone(t.Rows[best]), 0
	for _, run := range slices.Concat(e.known, e.taken) {
		if e.Distance(run, x) < 0.3 {
			neighbors++
		}
	}
	if neighbors > e.Dimension()+2 || !e.Project(x) || e.Distance(x, t.Rows[best]) > 0.01 {
		return nil, nil
	}
	trials, err := e.predict([][]float64{x})
	if err != nil || len(trials) == 0 || !e.feasible(trials[0].results) {
		return nil, err
	}
	luck := max(math.Sqrt(2*math.Log(float64(len(t.Rows)))*t.Noise), t.Spread/2)
	if t.merit(t.Measured[best])-t.merit(trials[0].results[m].Mean) <= luck {
		return nil, nil
	}
	return x, nil
}
