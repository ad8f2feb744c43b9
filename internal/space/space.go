// Package space describes the settings at which a run can be made: ranges, steps, levels and sums, or else a list
// of candidates. It moves points into that set, gives an optimizer coordinates on it, and fills it evenly.
package space

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Space is a box, cut by sums.
type Space struct {
	Axes []Axis
	Sums []Sum
	// Candidates, unless nil, lists the only points.
	Candidates [][]float64
}

// Distance is the greatest difference in a coordinate, as a share of its range. Two levels of a category are 1 apart.
func (s Space) Distance(x, y []float64) (distance float64) {
	for c, axis := range s.Axes {
		distance = max(distance, axis.apart(x[c], y[c]))
	}
	return distance
}

// Within reports whether any of some points is less than a distance from x.
func (s Space) Within(distance float64, x []float64, points [][]float64) bool {
	return slices.ContainsFunc(points, func(y []float64) bool {
		for c, axis := range s.Axes {
			if axis.apart(x[c], y[c]) >= distance {
				return false
			}
		}
		return true
	})
}

// Contains reports whether a point keeps to the axes and sums, to within rounding.
func (s Space) Contains(x []float64) bool {
	for c, axis := range s.Axes {
		if !(math.Abs(axis.snap(x[c])-x[c]) <= 1e-12*max(math.Abs(x[c]), axis.width())) {
			return false
		}
	}
	return s.meetsSums(x)
}

// Random returns a point from anywhere in the space, or nil if its tries all miss a sum.
func (s Space) Random(rng *rand.Rand) []float64 {
	if s.Candidates != nil {
		return s.Candidates[rng.IntN(len(s.Candidates))]
	}
	x := make([]float64, len(s.Axes))
	for range 8 {
		for c, axis := range s.Axes {
			x[c] = axis.quantile(rng.Float64())
		}
		if len(s.Sums) == 0 || s.Project(x) {
			return x
		}
	}
	return nil
}

// Near returns a point about a radius away, as a share of each range, or nil if that misses a sum. Of many
// coordinates, it changes only some.
func (s Space) Near(x []float64, radius float64, rng *rand.Rand) []float64 {
	const changed = 12
	x = slices.Clone(x)
	for c, axis := range s.Axes {
		switch {
		case axis.Held() || rng.IntN(len(x)) >= changed:
		case !axis.Categorical:
			x[c] = axis.at(axis.unit(x[c]) + radius*rng.NormFloat64())
		case rng.Float64() < radius:
			x[c] = axis.quantile(rng.Float64())
		}
	}
	if !s.Project(x) {
		return nil
	}
	return x
}

// Neighbors returns the points that are one step or level away along a discrete axis. Where that breaks a sum, each
// other member in turn makes up for it. A category offers at most so many of its levels.
func (s Space) Neighbors(x []float64, mostLevels int, rng *rand.Rand) (points [][]float64) {
	for c, axis := range s.Axes {
		if !axis.Discrete() || axis.Held() {
			continue
		}
		for _, v := range axis.others(x[c], mostLevels, rng) {
			moved := slices.Clone(x)
			moved[c] = v
			if s.meetsSums(moved) {
				points = append(points, moved)
				continue
			}
			for _, partner := range s.partners(c) {
				traded := slices.Clone(moved)
				traded[partner] = s.Axes[partner].snap(x[partner] - (v - x[c]))
				if s.meetsSums(traded) {
					points = append(points, traded)
				}
			}
		}
	}
	return points
}

// List returns every point, or nil if the axes have more than so many combinations.
func (s Space) List(most int) [][]float64 {
	if s.Candidates != nil {
		return s.Candidates
	}
	if s.combinations() > float64(most) {
		return nil
	}
	points := make([][]float64, int(s.combinations()))
	for i := range points {
		rest := i
		for _, axis := range s.Axes {
			count := int(axis.Count())
			v := axis.Low
			if count > 1 {
				v = axis.clamp(axis.level(float64(rest % count)))
			}
			points[i], rest = append(points[i], v), rest/count
		}
	}
	return slices.DeleteFunc(points, func(x []float64) bool { return !s.meetsSums(x) })
}

// combinations is the number of points that the axes allow before any sum, which may be infinite.
func (s Space) combinations() float64 {
	count := 1.0
	for _, axis := range s.Axes {
		count *= axis.Count()
	}
	return count
}

// Dimension is the number of axes that vary.
func (s Space) Dimension() (count int) {
	for _, axis := range s.Axes {
		if !axis.Held() {
			count++
		}
	}
	return count
}

// Metric places points so that the squared distance between two is a sum over the axes that vary.
type Metric struct {
	columns []int
	axes    []Axis
}

// Metric returns the metric in which each range is 1 long. An axis that is held takes the range of some points.
func (s Space) Metric(points [][]float64) (m Metric) {
	for c, axis := range s.Axes {
		if axis.Held() {
			axis.Log = false
			for _, x := range points {
				if !math.IsNaN(x[c]) {
					axis.Low, axis.High = min(axis.Low, x[c]), max(axis.High, x[c])
				}
			}
		}
		if !axis.Held() {
			m.columns, m.axes = append(m.columns, c), append(m.axes, axis)
		}
	}
	return m
}

// Place returns a point's coordinates in the metric.
func (m Metric) Place(x []float64) []float64 {
	u := make([]float64, len(m.axes))
	for k, axis := range m.axes {
		if u[k] = x[m.columns[k]]; !axis.Categorical {
			u[k] = axis.unit(u[k])
		}
	}
	return u
}

// Square is the squared distance between two placed points along one coordinate. Two levels of a category are as
// far apart as two random values of a range, and so is a blank from anything.
func (m Metric) Square(u, v []float64, k int) float64 {
	const typical = 1.0 / 6
	d := u[k] - v[k]
	if d != 0 && m.axes[k].Categorical || math.IsNaN(d) {
		return typical
	}
	return d * d
}

// Squared is the squared distance between two placed points.
func (m Metric) Squared(u, v []float64) (sum float64) {
	for k := range u {
		sum += m.Square(u, v, k)
	}
	return sum
}
