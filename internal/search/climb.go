package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// climber is a local search by implicit filtering. Each round polls both ways
// along every axis, then tries quasi-Newton steps built from the differences. The
// radius of the poll starts wide and shrinks, so a score needs no derivatives.
// Lengths and slopes are measured in each axis's range.
type climber struct {
	trial
	space  Space
	radius float64
	// pivots holds, for each sum, the member that makes up for the moves of the others.
	pivots []int
	// The place and slope of the last poll, and the changes in both between earlier ones.
	polled, slope  []float64
	steps, changes [][]float64
}

const (
	widestRadius = 0.05
	finestRadius = 1e-7
	remembered   = 12 // pairs of the L-BFGS update
	polledLevels = 8  // of a category, in one round
)

func (k *climber) done() bool { return k.radius < finestRadius }

// moves reports whether the climber sets a coordinate by its slope.
func (k *climber) moves(c int) bool {
	return k.space.Axes[c].width() > 0 && !k.space.Axes[c].Categorical && !slices.Contains(k.pivots, c)
}

// choosePivots gives each sum a pivot with room to move. Where all members are at an end, it tries those at the top in turn.
func (k *climber) choosePivots(rng *rand.Rand) {
	pivots := make([]int, len(k.space.Sums))
	for i, sum := range k.space.Sums {
		rooms := make([]float64, len(sum.Members))
		for j, c := range sum.Members {
			axis := k.space.Axes[c]
			if rooms[j] = axis.room(k.x[c]) + 1e-9*rng.Float64()*(k.x[c]-axis.Low); slices.Contains(k.pivots, c) {
				rooms[j] += 3 * axis.room(k.x[c]) // a change of pivot loses the curvature
			}
		}
		pivots[i] = sum.Members[floats.MaxIdx(rooms)]
	}
	if !slices.Equal(pivots, k.pivots) {
		k.pivots = pivots
		k.forget()
	}
}

func (k *climber) forget() { k.polled, k.steps, k.changes = nil, nil, nil }

// shifted returns the point that is a multiple of a step away, or as near to that as the space allows.
func (k *climber) shifted(step []float64, length float64) []float64 {
	x := slices.Clone(k.x)
	for c, axis := range k.space.Axes {
		if step[c] != 0 {
			x[c] = axis.snap(x[c] + length*step[c]*axis.width())
		}
	}
	for i, sum := range k.space.Sums {
		for _, c := range sum.Members {
			if c != k.pivots[i] {
				x[k.pivots[i]] -= x[c] - k.x[c]
			}
		}
	}
	return k.space.project(x)
}

// poll lists a point below and a point above on each axis that moves, then some other levels of each category.
func (k *climber) poll(rng *rand.Rand) (points [][]float64) {
	k.choosePivots(rng)
	step := make([]float64, len(k.x))
	for c, axis := range k.space.Axes {
		if k.moves(c) {
			step[c] = max(k.radius, axis.Step/axis.width())
			points = append(points, k.shifted(step, -1), k.shifted(step, 1))
			step[c] = 0
		}
	}
	for c, axis := range k.space.Axes {
		if axis.Categorical && axis.width() > 0 {
			points = append(points, relabeled(k.x, c, axis, polledLevels, rng)...)
		}
	}
	return points
}

// relabeled returns a point at each of so many levels of one category, in a run from a random one.
func relabeled(x []float64, c int, axis Axis, count int, rng *rand.Rand) [][]float64 {
	levels := int(axis.width()) + 1
	points, first := make([][]float64, min(count, levels)), rng.IntN(levels)
	for i := range points {
		points[i] = slices.Clone(x)
		points[i][c] = axis.Low + float64((first+i)%levels)
	}
	return points
}

// differences turns a poll into the slope and downward curvature along each axis.
// A side with no score counts as a bound, and free is 1 where no bound holds the climber back.
func (k *climber) differences(poll []trial) (slope, curvature, free []float64) {
	slope, curvature, free = make([]float64, len(k.x)), make([]float64, len(k.x)), make([]float64, len(k.x))
	for c, axis := range k.space.Axes {
		if !k.moves(c) {
			continue
		}
		side := func(t trial) (length, rate float64) {
			if length = (t.x[c] - k.x[c]) / axis.width(); math.Abs(length) < 1e-3*finestRadius || !t.scored() {
				return 0, 0
			}
			return math.Abs(length), (t.score - k.score) / length
		}
		below, rateBelow := side(poll[0])
		above, rateAbove := side(poll[1])
		if poll, slope[c] = poll[2:], rateBelow+rateAbove; below > 0 && above > 0 {
			slope[c] = (above*rateBelow + below*rateAbove) / (below + above)
			curvature[c] = 2 * (rateBelow - rateAbove) / (below + above)
		}
		if slope[c] > 0 && above > 0 || slope[c] < 0 && below > 0 {
			free[c] = 1
		}
	}
	return slope, curvature, free
}

// remember records how the slope has changed since the last poll.
func (k *climber) remember(slope []float64) {
	if k.polled != nil && !slices.Equal(k.polled, k.x) {
		step := make([]float64, len(slope))
		for c, axis := range k.space.Axes {
			if k.moves(c) {
				step[c] = (k.x[c] - k.polled[c]) / axis.width()
			}
		}
		from := max(len(k.steps)+1-remembered, 0)
		k.steps, k.changes = append(k.steps[from:], step), append(k.changes[from:], floats.SubTo(k.slope, k.slope, slope))
	}
	k.polled, k.slope = k.x, slope
}

// direction is the L-BFGS step in the free coordinates, starting from the curvature along the axes.
func (k *climber) direction(slope, curvature, free []float64) []float64 {
	masked := func(v []float64) []float64 { return floats.MulTo(make([]float64, len(v)), v, free) }
	type pair struct {
		step, change []float64
		dot, weight  float64
	}
	var pairs []pair
	direction := masked(slope)
	steepest := floats.Norm(direction, math.Inf(1))
	for i := range slices.Backward(k.steps) {
		p := pair{step: masked(k.steps[i]), change: masked(k.changes[i])}
		if p.dot = floats.Dot(p.step, p.change); p.dot > 1e-8*floats.Norm(p.step, 2)*floats.Norm(p.change, 2) {
			p.weight = floats.Dot(p.step, direction) / p.dot
			floats.AddScaled(direction, -p.weight, p.change)
			pairs = append(pairs, p)
		}
	}
	for c := range direction {
		direction[c] /= max(curvature[c], 2*math.Abs(slope[c]), steepest/8, 1e-300)
	}
	for _, p := range slices.Backward(pairs) {
		floats.AddScaled(direction, p.weight-floats.Dot(p.change, direction)/p.dot, p.step)
	}
	return direction
}

// line lists points along the quasi-Newton step that a poll suggests.
func (k *climber) line(poll []trial) (points [][]float64) {
	slope, curvature, free := k.differences(poll)
	k.remember(slope)
	direction := k.direction(slope, curvature, free)
	if size := floats.Norm(direction, 1); size > 0 && size < math.MaxFloat64 {
		for _, length := range []float64{1, 0.02, 0.12, 0.4, 2.5, 8} {
			points = append(points, k.shifted(direction, length))
		}
	}
	return points
}

// advance moves to the best of a round's trials, and fits the radius to the move.
func (k *climber) advance(poll, line []trial) {
	best := bestOf(slices.Concat([]trial{k.trial}, poll, line))
	switch moved := k.space.distance(best.x, k.x); {
	case moved == 0:
		k.radius /= 8
	case moved == 1:
		k.radius = widestRadius
		k.forget()
	case best.score > bestOf(line).score:
		k.radius = min(1.5*k.radius, widestRadius)
	default:
		k.radius = min(max(moved/8, k.radius/8), k.radius)
	}
	k.trial = best
}
