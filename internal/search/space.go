// Package search finds the settings at which a model promises most: the best
// that its data support, those that hit a value, or those to measure next.
package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// Axis is the range of one coordinate. It is held if Low equals High.
type Axis struct {
	Low, High float64
	// Step, unless 0, restricts the coordinate to its multiples and the two ends.
	Step float64
	// Categorical says that the coordinate is a whole number, and its order means nothing.
	Categorical bool
}

func (a Axis) width() float64          { return a.High - a.Low }
func (a Axis) clamp(v float64) float64 { return min(max(v, a.Low), a.High) }

// room is the distance to the nearer end.
func (a Axis) room(v float64) float64 { return min(v-a.Low, a.High-v) }

// snap returns the nearest value that the coordinate can take.
func (a Axis) snap(v float64) float64 {
	if a.Step > 0 && a.room(v) > 0 {
		v = math.Round(v/a.Step) * a.Step
	}
	return a.clamp(v)
}

// Sum makes some continuous coordinates add up to a total.
type Sum struct {
	Members []int
	Total   float64
}

func (sum Sum) shortfall(x []float64) float64 {
	total := 0.0
	for _, c := range sum.Members {
		total += x[c]
	}
	return sum.Total - total
}

// Space is a box, cut by sums that can be met and have no member in common.
type Space struct {
	Axes []Axis
	Sums []Sum
}

// Reach returns the least and greatest total of some coordinates.
func (s Space) Reach(members []int) (least, most float64) {
	for _, c := range members {
		least, most = least+s.Axes[c].Low, most+s.Axes[c].High
	}
	return least, most
}

// project moves a point into the space, and returns it.
func (s Space) project(x []float64) []float64 {
	for c, axis := range s.Axes {
		x[c] = axis.snap(x[c])
	}
	for _, sum := range s.Sums {
		s.balance(x, sum)
		s.trim(x, sum)
	}
	return x
}

// balance shares a sum's shortfall among the members that can take it, in
// proportion to their ranges. Each pass settles the sum or fills a member.
func (s Space) balance(x []float64, sum Sum) {
	for range len(sum.Members) + 1 {
		shortfall, capacity := sum.shortfall(x), 0.0
		share := func(c int) float64 {
			if shortfall > 0 && x[c] < s.Axes[c].High || shortfall < 0 && x[c] > s.Axes[c].Low {
				return s.Axes[c].width()
			}
			return 0
		}
		for _, c := range sum.Members {
			capacity += share(c)
		}
		if math.Abs(shortfall) <= dust*capacity || capacity == 0 {
			return
		}
		for _, c := range sum.Members {
			x[c] = s.Axes[c].clamp(x[c] + shortfall*(share(c)/capacity))
		}
	}
}

// dust is the share of a range that is put down to rounding.
const dust = 1e-13

// trim puts members that are at an end exactly there, and leaves all the rounding to the one with most room.
func (s Space) trim(x []float64, sum Sum) {
	roomiest := slices.MaxFunc(sum.Members, func(a, b int) int { return cmp.Compare(s.Axes[a].room(x[a]), s.Axes[b].room(x[b])) })
	for _, c := range sum.Members {
		for _, end := range []float64{s.Axes[c].Low, s.Axes[c].High} {
			if math.Abs(x[c]-end) <= dust*s.Axes[c].width() {
				x[c] = end
			}
		}
	}
	for range 2 {
		x[roomiest] = s.Axes[roomiest].clamp(x[roomiest] + sum.shortfall(x))
	}
}

// random returns a point from anywhere in the space.
func (s Space) random(rng *rand.Rand) []float64 {
	x := make([]float64, len(s.Axes))
	for c, axis := range s.Axes {
		if x[c] = axis.Low + rng.Float64()*axis.width(); axis.Categorical {
			x[c] = axis.level(rng)
		}
	}
	return s.project(x)
}

func (a Axis) level(rng *rand.Rand) float64 { return a.Low + float64(rng.IntN(int(a.width())+1)) }

// near returns a point about a radius away, as a share of each range. Of many coordinates, it changes only some.
func (s Space) near(x []float64, radius float64, rng *rand.Rand) []float64 {
	const changed = 12
	x = slices.Clone(x)
	for c, axis := range s.Axes {
		switch {
		case rng.IntN(len(x)) >= changed:
		case !axis.Categorical:
			x[c] += radius * axis.width() * rng.NormFloat64()
		case rng.Float64() < radius:
			x[c] = axis.level(rng)
		}
	}
	return s.project(x)
}

// distance is the greatest difference in a coordinate, as a share of its range. Two levels are 1 apart.
func (s Space) distance(x, y []float64) (distance float64) {
	for c, axis := range s.Axes {
		if x[c] != y[c] && axis.Categorical {
			return 1
		} else if x[c] != y[c] {
			distance = max(distance, math.Abs(x[c]-y[c])/axis.width())
		}
	}
	return distance
}
