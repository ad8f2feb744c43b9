package search

import (
	"math"
	"slices"
)

// challenge returns the proposed experiment, or else one that tests the model itself.
// Expected improvement trusts the model, and one that mistakes a peak for noise, or
// a curved function for a plane, would ask for the same few corners forever.
func (t *Task) challenge(o optimizer, proposal []float64) ([]float64, error) {
	if len(t.Measured) == 0 {
		return proposal, nil
	}
	rows, best := make([][]float64, len(t.Measured)), 0
	for i, value := range t.Measured {
		if rows[i] = t.Row(i); t.merit(value) > t.merit(t.Measured[best]) {
			best = i
		}
	}
	unexplained, err := t.unexplained(rows, best)
	if err != nil {
		return nil, err
	}
	gap := func(x []float64) float64 {
		least := math.Inf(1)
		for _, row := range rows {
			least = min(least, o.distance(x, row))
		}
		return least
	}
	// The farthest of only a few points fills a gap, where that of many would be a corner.
	var candidates [][]float64
	for range 4 {
		if unexplained {
			candidates = append(candidates, o.near(rows[best], 0.08, o.rng))
		} else if gap(proposal) < distinct {
			candidates = append(candidates, o.random(o.rng))
		}
	}
	trials, err := t.scoring(false, func(mean, _ float64) float64 { return mean }).try(candidates)
	for i := range trials {
		if trials[i].scored() {
			trials[i].score = gap(trials[i].x)
		}
	}
	if farthest := bestOf(trials); farthest.score >= distinct {
		return farthest.x, nil
	}
	return proposal, err
}

// unexplained reports whether a row of the space is better than its prediction by
// more than the noise of so many rows could be, and has too few neighbors to tell why.
func (t *Task) unexplained(rows [][]float64, i int) (bool, error) {
	means, _, err := t.Model.Predict(rows[i:i+1], false)
	if err != nil {
		return false, err
	}
	neighbors := 0
	for _, row := range rows {
		if t.Space.distance(row, rows[i]) < 0.3 {
			neighbors++
		}
	}
	inside := t.Space.distance(t.Space.project(slices.Clone(rows[i])), rows[i]) < distinct
	chance := max(math.Sqrt(2*math.Log(float64(len(rows)))*t.Noise), t.Spread/2)
	return inside && neighbors <= len(rows[i])+2 && t.merit(t.Measured[i])-t.merit(means[0]) > chance, nil
}
