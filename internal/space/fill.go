package space

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
)

// ErrEmpty says that no point was found that meets every sum.
var ErrEmpty = errors.New("no settings on the given steps and levels meet all the sums")

// Fill returns n points that spread over the space, in random order. Candidates are not repeated, so there may be
// fewer. Each axis outside the sums is a column of a Latin hypercube, which balances its levels. Swaps within those
// columns, and exchanges of the other coordinates with a pool of allowed points, then lower the energy
// sum 1/distance^8: the criterion of Morris and Mitchell, in which the nearest pairs count most.
func (s Space) Fill(ctx context.Context, n int, rng *rand.Rand) ([][]float64, error) {
	var f filling
	for c, axis := range s.Axes {
		switch {
		case axis.Held():
		case s.Candidates != nil || s.summed(c):
			f.pooled = append(f.pooled, c)
		default:
			f.latin = append(f.latin, c)
		}
	}
	f.metric.columns = slices.Concat(f.pooled, f.latin)
	for _, c := range f.metric.columns {
		f.metric.axes = append(f.metric.axes, s.Axes[c])
	}
	if f.pool = s.pool(n, rng); len(f.pool) == 0 {
		return nil, ErrEmpty
	}
	if s.Candidates != nil {
		n = min(n, len(f.pool))
	}
	for i := range n {
		f.points = append(f.points, slices.Clone(f.pool[i%len(f.pool)]))
	}
	f.pool = f.pool[min(n, len(f.pool)):]
	for _, c := range f.latin {
		for rank, i := range rng.Perm(n) {
			f.points[i][c] = s.Axes[c].stratum(rank, n, rng)
		}
	}
	if err := f.improve(ctx, rng); err != nil {
		return nil, err
	}
	rng.Shuffle(n, func(i, j int) { f.points[i], f.points[j] = f.points[j], f.points[i] })
	return f.points, nil
}

// stratum returns value number i of n that cover the axis evenly. The first and last are its ends.
func (a Axis) stratum(i, n int, rng *rand.Rand) float64 {
	switch {
	case n == 1 || a.Count() <= float64(n):
		return a.quantile((float64(i) + 0.5) / float64(n))
	case a.Discrete() || i == 0 || i == n-1:
		return a.quantile(float64(i) / float64(n-1))
	}
	// Without the jitter, a range such as 0 to 5 could give only whole numbers, and be mistaken for a count.
	return a.legible(a.at((float64(i)+0.4*(rng.Float64()-0.5))/float64(n-1)), n)
}

// legible drops the digits that no one would set: those finer than a thousandth of the range, or less for many runs.
func (a Axis) legible(v float64, n int) float64 {
	if a.Discrete() || a.Held() {
		return v
	}
	return a.clamp(roundTo(v, a.Stretch(v)/max(1e4, 100*float64(n))))
}

// pool returns allowed points in random order: the candidates, or enough to choose n from.
func (s Space) pool(n int, rng *rand.Rand) (points [][]float64) {
	if s.Candidates == nil && len(s.Sums) == 0 {
		return [][]float64{s.Random(rng)}
	}
	size := min(max(30*n, 500), 2*n+5000)
	points = slices.Clone(s.List(max(size, 100_000)))
	if points != nil {
		rng.Shuffle(len(points), func(i, j int) { points[i], points[j] = points[j], points[i] })
		return points
	}
	for range size {
		x := s.Random(rng)
		if x == nil {
			continue
		}
		if s.stir(x, rng); s.Project(x) {
			points = append(points, s.polished(x))
		}
	}
	return points
}

// stir makes a point uniform over the sums, by Gibbs steps that move one member, or trade between two.
func (s Space) stir(x []float64, rng *rand.Rand) {
	for _, sum := range s.Sums {
		for range 12 * len(sum.Members) {
			a, b := sum.Members[rng.IntN(len(sum.Members))], sum.Members[rng.IntN(len(sum.Members))]
			oldA, oldB := x[a], x[b]
			reach := s.Axes[a]
			if a != b {
				reach.Low = max(reach.Low, oldA+oldB-s.Axes[b].High)
				reach.High = min(reach.High, oldA+oldB-s.Axes[b].Low)
			}
			if reach.Low >= reach.High {
				continue
			}
			if x[a] = reach.at(rng.Float64()); a != b {
				x[b] = s.Axes[b].clamp(oldA + oldB - x[a])
			}
			if !s.meetsSums(x) {
				x[a], x[b] = oldA, oldB
			}
		}
	}
}

// polished returns a point of the space with legible members, where one member of each sum can take up the rounding.
func (s Space) polished(x []float64) []float64 {
	rounded, fixed := slices.Clone(x), make([]bool, len(x))
	for c, axis := range s.Axes {
		rounded[c], fixed[c] = axis.legible(x[c], 0), axis.Discrete()
	}
	for _, sum := range s.Sums {
		s.trim(rounded, sum, fixed)
	}
	for c, axis := range s.Axes {
		if !fixed[c] && rounded[c] != 0 {
			rounded[c] = axis.clamp(roundTo(rounded[c], dust*axis.width()/10))
		}
	}
	if !s.meetsSums(rounded) {
		return x
	}
	return rounded
}

// filling is a design that is being improved.
type filling struct {
	metric         Metric // with the pooled coordinates first
	latin, pooled  []int  // the coordinates that are swapped singly, and those that move together
	points, placed [][]float64
	pool           [][]float64 // the points whose pooled coordinates are not in use
}

// improve makes random swaps, and keeps those that lower the energy, or raise it by a share that dwindles to 0.
func (f *filling) improve(ctx context.Context, rng *rand.Rand) error {
	n, dim := len(f.points), len(f.metric.axes)
	if n < 2 || dim == 0 {
		return nil
	}
	for _, x := range f.points {
		f.placed = append(f.placed, f.metric.Place(x))
	}
	const affordable = 60_000_000 // differences of coordinates
	trials := min(400*n*dim+len(f.pool), affordable/(n*dim))
	for trial := range trials {
		if err := ctx.Err(); err != nil {
			return err
		}
		slack := 1 + 0.3*max(1-1.5*float64(trial)/float64(trials), 0)*rng.Float64()
		i, j := rng.IntN(n), rng.IntN(n)
		switch move := rng.IntN(len(f.latin) + 2*len(f.pooled)); {
		case move < len(f.latin):
			f.swap(i, j, f.latin[move:move+1], slack)
		case move%2 == 0 && len(f.pool) > 0:
			f.exchange(i, rng.IntN(len(f.pool)), slack)
		case len(f.latin) > 0:
			f.swap(i, j, f.pooled, slack)
		}
	}
	return nil
}

// energy is the part of the criterion that involves one point, by its first so many placed coordinates.
func (f *filling) energy(i, dim int) (sum float64) {
	for j, other := range f.placed {
		if j != i {
			inverse := 1 / max(f.metric.Squared(f.placed[i][:dim], other), 1e-12)
			sum += inverse * inverse * inverse * inverse
		}
	}
	return sum
}

func trade(x, y []float64, columns []int) {
	for _, c := range columns {
		x[c], y[c] = y[c], x[c]
	}
}

// swap tries trading some coordinates between two points.
func (f *filling) swap(i, j int, columns []int, slack float64) {
	dim := len(f.metric.axes)
	before, oldI, oldJ := f.energy(i, dim)+f.energy(j, dim), f.placed[i], f.placed[j]
	trade(f.points[i], f.points[j], columns)
	f.placed[i], f.placed[j] = f.metric.Place(f.points[i]), f.metric.Place(f.points[j])
	if f.energy(i, dim)+f.energy(j, dim) > slack*before {
		trade(f.points[i], f.points[j], columns)
		f.placed[i], f.placed[j] = oldI, oldJ
	}
}

// exchange tries trading a point's pooled coordinates for those of a point in the pool. It judges by those
// coordinates alone, so that they spread well even if the others turn out not to matter.
func (f *filling) exchange(i, spare int, slack float64) {
	point, leaving := slices.Clone(f.points[i]), slices.Clone(f.pool[spare])
	trade(point, leaving, f.pooled)
	dim := len(f.metric.axes) - len(f.latin)
	before, old := f.energy(i, dim), f.placed[i]
	if f.placed[i] = f.metric.Place(point); f.energy(i, dim) > slack*before {
		f.placed[i] = old
		return
	}
	f.points[i], f.pool[spare] = point, leaving
}
