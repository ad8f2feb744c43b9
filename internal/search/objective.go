package search

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/acquire"
	"github.com/kernfit/kernfit/internal/space"
)

// formula scores the beliefs about each target at one point. Differences of about 1 in it matter.
type formula func(results []acquire.Normal) float64

// objective is what a search maximizes. A score that is not finite rules its point out.
type objective struct {
	beliefs []belief
	score   formula
	// warmUps are gentler forms of the score, which a climb takes first.
	warmUps []formula
	// tolerance is the gain that is not worth another step.
	tolerance float64
}

// trial is a point with the beliefs there and its score. Points are never changed once they are scored.
type trial struct {
	x       []float64
	results []acquire.Normal
	score   float64
}

func (t trial) scored() bool { return !math.IsInf(t.score, -1) }

func bestFirst(a, b trial) int { return cmp.Compare(b.score, a.score) }

// try scores points, in batches of bounded size.
func (f objective) try(points [][]float64) ([]trial, error) {
	trials, count := make([]trial, 0, len(points)), len(f.beliefs)
	for batch := range slices.Chunk(points, 4096) {
		results := make([]acquire.Normal, len(batch)*count)
		for m, b := range f.beliefs {
			normals, err := b.at(batch)
			if err != nil {
				return nil, err
			}
			for i, normal := range normals {
				results[i*count+m] = normal
			}
		}
		for i, x := range batch {
			trials = append(trials, f.rate(x, results[i*count:][:count]))
		}
	}
	return trials, nil
}

// tryOne scores one point.
func (f objective) tryOne(x []float64) (trial, error) {
	trials, err := f.try([][]float64{x})
	if err != nil {
		return trial{}, err
	}
	return trials[0], nil
}

func (f objective) rate(x []float64, results []acquire.Normal) trial {
	t := trial{x, results, math.Inf(-1)}
	if slices.ContainsFunc(results, func(n acquire.Normal) bool { return math.IsNaN(n.Mean) }) {
		return t
	}
	if score := f.score(results); score < math.Inf(1) {
		t.score = score
	}
	return t
}

// slopes returns the score's slopes along some coordinates, by the chain rule through each mean and variance.
func (f objective) slopes(s space.Space, t trial, along []int) ([]float64, error) {
	slopes, results := make([]float64, len(along)), slices.Clone(t.results)
	for m, b := range f.beliefs {
		ofMean, ofVariance, err := b.slopes(s, t.x, along)
		if err != nil {
			return nil, err
		}
		n := &results[m]
		step := max(1e-6*n.SD, b.leastSD/16, 1e-14*math.Abs(n.Mean))
		floats.AddScaled(slopes, f.partial(results, &n.Mean, step), ofMean)
		if n.SD > b.leastSD {
			floats.AddScaled(slopes, f.partial(results, &n.SD, 1e-6*n.SD)/(2*n.SD), ofVariance)
		}
	}
	return slopes, nil
}

// partial differentiates the formula by one of the numbers in results. A formula is smooth and costs no prediction,
// so a narrow central difference is good to many digits.
func (f objective) partial(results []acquire.Normal, number *float64, step float64) float64 {
	center := *number
	low, high := center-step, center+step
	*number = high
	above := f.score(results)
	*number = low
	below := f.score(results)
	*number = center
	if rate := (above - below) / (high - low); math.Abs(rate) < math.Inf(1) {
		return rate
	}
	return 0
}
