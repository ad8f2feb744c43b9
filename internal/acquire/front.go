package acquire

import (
	"math"
	"slices"
)

// Aim says which results are better.
type Aim struct {
	// Sign is 1 to maximize, -1 to minimize, and 0 to hit Value.
	Sign, Value float64
	// Unwarp, unless nil, maps a result to the units in which trade-offs are weighed. It must be increasing.
	Unwarp func(float64) float64
	// Ideal, unless nil, is a bound that no result can better.
	Ideal *float64
}

// Merit says how good a result is.
func (a Aim) Merit(result float64) float64 {
	if a.Sign == 0 {
		return -math.Abs(result - a.Value)
	}
	return a.Sign * result
}

// Result returns a result that has some merit.
func (a Aim) Result(merit float64) float64 {
	if a.Sign == 0 {
		return a.Value - merit
	}
	return a.Sign * merit
}

// logExcess is log E max(merit - threshold, 0).
func (a Aim) logExcess(n Normal, threshold float64) float64 {
	switch {
	case a.Sign != 0:
		return math.Log(n.SD) + logImprovement((a.Sign*n.Mean-threshold)/n.SD)
	case threshold >= 0:
		return math.Inf(-1)
	}
	return math.Log(n.SD) + logApproach((n.Mean-a.Value)/n.SD, -threshold/n.SD)
}

// logRate is the log of the units that each unit of merit is worth, between two merits.
func (a Aim) logRate(low, high float64) float64 {
	if a.Unwarp == nil || a.Sign == 0 {
		return 0
	}
	rate := math.Abs(a.Unwarp(a.Result(high))-a.Unwarp(a.Result(low))) / (high - low)
	if !(rate > 1e-300) {
		return math.Log(1e-300)
	}
	return math.Log(min(rate, 1e300))
}

// LogUnits is the log of what a small change in merit is worth in the aim's own units, near a result.
func (a Aim) LogUnits(result, change float64) float64 {
	merit := a.Merit(result)
	return math.Log(change) + a.logRate(merit, merit+change/8)
}

// Front is the best trade-offs known among some aims. It keeps the merits that would improve on them, as disjoint
// boxes. For one aim that is the single box above the record. It is not safe for concurrent use.
type Front struct {
	scales []scale
	boxes  []box
}

// box runs between two knots of each aim's scale. The knot past the last is at infinity.
type box struct{ low, high []int }

// scale is one aim's merit, cut at knots between which it counts as linear in the aim's own units.
type scale struct {
	Aim
	knots, logRates []float64
	// capped says that merit counts only up to the Ideal.
	capped bool
	// above holds, for each knot, the log of the expected units by which a result exceeds it.
	above []float64
}

// mostBoxes bounds the work of a score. Past it, the points that add least to the front are left out.
const mostBoxes = 256

// NewFront returns the front of some points, each a list of merits. Merits below the reference count for nothing.
// Reach is, for each aim, about how far beyond the best point a new one might be.
func NewFront(aims []Aim, points [][]float64, reference, reach []float64) *Front {
	regions := []region{{reference, slices.Repeat([]float64{math.Inf(1)}, len(aims))}}
	for left := Undominated(points); len(left) > 0 && len(regions) < mostBoxes; {
		best, greatest := 0, 0.0
		for i, point := range left {
			if gain := volumeBelow(regions, point); gain > greatest {
				best, greatest = i, gain
			}
		}
		if greatest == 0 {
			break
		}
		regions, left = without(regions, left[best]), slices.Delete(left, best, best+1)
	}
	f := &Front{}
	for m, aim := range aims {
		var knots []float64
		for _, r := range regions {
			knots = append(knots, r.low[m])
		}
		f.scales = append(f.scales, newScale(aim, knots, reach[m], len(aims) > 1))
	}
	for _, r := range regions {
		b := box{make([]int, len(aims)), make([]int, len(aims))}
		for m, s := range f.scales {
			b.low[m], _ = slices.BinarySearch(s.knots, r.low[m])
			b.high[m], _ = slices.BinarySearch(s.knots, r.high[m])
		}
		f.boxes = append(f.boxes, b)
	}
	return f
}

// newScale adds evenly spaced knots where a warp bends the scale and there are other aims to weigh it against.
func newScale(aim Aim, knots []float64, reach float64, traded bool) scale {
	const pieces = 8
	if low, high := slices.Min(knots), slices.Max(knots)+reach; traded && aim.Unwarp != nil && aim.Sign != 0 {
		for i := 1.0; i <= pieces; i++ {
			knots = append(knots, low+(high-low)*i/pieces)
		}
	}
	slices.Sort(knots)
	s := scale{Aim: aim, knots: slices.Compact(knots)}
	// Once the record is at the bound, what lies beyond is all that is left to rank runs by.
	s.capped = aim.Ideal != nil && aim.Merit(*aim.Ideal) > slices.Max(knots)+1e-4*reach && !traded
	for i, knot := range s.knots {
		next := knot + reach/pieces
		if i+1 < len(s.knots) {
			next = max(s.knots[i+1], knot+1e-6*reach)
		}
		s.logRates = append(s.logRates, aim.logRate(knot, next))
	}
	s.above = slices.Repeat([]float64{math.Inf(-1)}, len(s.knots)+1)
	return s
}

// integrate fills in above, from the top down.
func (s scale) integrate(n Normal) {
	beyond := math.Inf(-1)
	if s.capped {
		beyond = s.logExcess(n, s.Merit(*s.Ideal))
	}
	for i, knot := range slices.Backward(s.knots) {
		excess := s.logExcess(n, knot)
		s.above[i], beyond = logSum(s.above[i+1], s.logRates[i]+logDifference(excess, beyond)), excess
	}
}

// LogGain is the log of the expected hypervolume that independent results would add to the front: the sum over the
// boxes of the product of the expected lengths covered on each side. For one aim it is the expected improvement.
func (f *Front) LogGain(results []Normal) float64 {
	for m, s := range f.scales {
		s.integrate(results[m])
	}
	total := math.Inf(-1)
	for _, b := range f.boxes {
		bound := 0.0
		for m, s := range f.scales {
			bound += s.above[b.low[m]]
		}
		if bound < total-negligible {
			continue
		}
		volume := 0.0
		for m, s := range f.scales {
			volume += logDifference(s.above[b.low[m]], s.above[b.high[m]])
		}
		total = logSum(total, volume)
	}
	return total
}

// region is a box of merits.
type region struct{ low, high []float64 }

// volumeBelow is the volume of the regions that a point dominates.
func volumeBelow(regions []region, point []float64) (total float64) {
	for _, r := range regions {
		volume := 1.0
		for m, merit := range point {
			volume *= max(min(merit, r.high[m])-r.low[m], 0)
		}
		total += volume
	}
	return total
}

// without cuts out of the regions all that a point dominates.
func without(regions []region, point []float64) (rest []region) {
	for i, r := range regions {
		if volumeBelow(regions[i:i+1], point) == 0 {
			rest = append(rest, r)
			continue
		}
		high := slices.Clone(r.high)
		for m, merit := range point {
			if merit < high[m] {
				low := slices.Clone(r.low)
				low[m] = merit
				rest, high[m] = append(rest, region{low, slices.Clone(high)}), merit
			}
		}
	}
	return rest
}

// Dominates reports whether one list of merits is nowhere worse than another.
func Dominates(a, b []float64) bool {
	for m := range a {
		if a[m] < b[m] {
			return false
		}
	}
	return true
}

// Undominated returns the points that no other matches in every merit, and one of each set of equals.
func Undominated(points [][]float64) (front [][]float64) {
	for _, point := range points {
		if !slices.ContainsFunc(front, func(other []float64) bool { return Dominates(other, point) }) {
			front = slices.DeleteFunc(front, func(other []float64) bool { return Dominates(point, other) })
			front = append(front, point)
		}
	}
	return front
}
