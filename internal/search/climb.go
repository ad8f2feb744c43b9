package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/optimize"
	"github.com/kernfit/kernfit/internal/space"
)

// climb is a local search of about so many steps. It first ascends as if steps and ordered levels were continuous,
// and rounds. Then it takes turns to hop among discrete neighbors and to ascend along the continuous axes.
func (o optimizer) climb(f objective, start trial, steps int) (trial, error) {
	if o.listed != nil || !start.scored() {
		return start, nil
	}
	top, err := o.ascend(f, start, steps, true)
	if err != nil {
		return trial{}, err
	}
	rounded := slices.ContainsFunc(o.Axes, func(a space.Axis) bool { return a.Discrete() && !a.Categorical })
	for round := range min(steps, 4) {
		hopped, err := o.hop(f, top, steps)
		if err != nil {
			return trial{}, err
		}
		if slices.Equal(hopped.x, top.x) && (round > 0 || !rounded) {
			break
		}
		if top, err = o.ascend(f, hopped, steps, false); err != nil {
			return trial{}, err
		}
	}
	return top, nil
}

// hop moves to the best discrete neighbor while that is a gain, or gets off a point that is barred.
func (o optimizer) hop(f objective, t trial, steps int) (trial, error) {
	for range steps {
		// A short climb cannot afford every level of a large category.
		neighbors, err := f.ranked(nil, o.Neighbors(t.x, steps*steps, o.rng))
		if err != nil {
			return trial{}, err
		}
		i := slices.IndexFunc(neighbors, o.allows)
		if i < 0 || neighbors[i].score <= t.score && o.allows(t) {
			break
		}
		t = neighbors[i]
	}
	return t, nil
}

// ascend follows the slopes of each warm-up and then of the score, and returns the point of the space nearest to
// where it ends, or else the start if that is better.
func (o optimizer) ascend(f objective, start trial, steps int, relaxed bool) (trial, error) {
	x := start.x
	for k, score := range append(slices.Clone(f.warmUps), f.score) {
		stage := objective{beliefs: f.beliefs, score: score, tolerance: f.tolerance}
		if k < len(f.warmUps) {
			stage.tolerance = max(f.tolerance, 1e-7)
		}
		var err error
		if x, err = o.descend(stage, x, steps, relaxed); err != nil {
			return trial{}, err
		}
	}
	if slices.Equal(x, start.x) || !o.Project(x) {
		return start, nil
	}
	top, err := f.tryOne(x)
	if err != nil || top.score < start.score {
		return start, err
	}
	return top, nil
}

// descend minimizes the negative of the score. A chart ends where a sum's pivot reaches a bound, so with sums it goes
// on through new charts until several in a row bring no gain.
func (o optimizer) descend(f objective, x []float64, steps int, relaxed bool) ([]float64, error) {
	const stiffness = 0.02
	patience, stride := 1, steps
	if len(o.Sums) > 0 {
		patience, stride = 4, min(steps, 12+len(x))
	}
	cost := math.Inf(1)
	for idle := 0; idle < patience && steps > 0; steps -= stride {
		chart := o.Chart(x, relaxed, o.rng)
		if len(chart.Start) == 0 {
			break
		}
		d := optimize.Descent{X: chart.Start, Low: chart.Low, High: chart.High}
		least := slices.Repeat([]float64{stiffness}, len(d.X))
		if err := d.Run(o.ctx, o.cost(f, chart), least, stride, f.tolerance, math.Inf(1)); err != nil {
			return nil, err
		}
		if idle++; d.Cost < cost-f.tolerance {
			idle = 0
		}
		if d.Cost < cost {
			x, cost = chart.Point(d.X), d.Cost
		}
	}
	return x, nil
}

// cost states an objective as the optimizer takes it.
func (o optimizer) cost(f objective, chart *space.Chart) optimize.Objective {
	return func(place []float64) (float64, optimize.Finish, error) {
		x := chart.Point(place)
		if x == nil {
			return math.Inf(1), func([]float64) error { return nil }, nil
		}
		t, err := f.tryOne(x)
		if err != nil {
			return 0, nil, err
		}
		return -t.score, func(gradient []float64) error {
			if gradient == nil {
				return nil
			}
			slopes, err := f.slopes(o.Space, t, chart.Moving)
			if err != nil {
				return err
			}
			chart.Pullback(gradient, x, slopes)
			floats.Scale(-1, gradient)
			return nil
		}, nil
	}
}
