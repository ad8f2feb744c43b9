package space

import (
	"cmp"
	"math"
	"slices"
)

// Sum keeps the total of some coordinates within bounds, which may be equal or infinite.
type Sum struct {
	Members     []int
	Least, Most float64
}

// dust is the share of a range that is put down to rounding.
const dust = 1e-13

func (sum Sum) total(x []float64) (total float64) {
	for _, c := range sum.Members {
		total += x[c]
	}
	return total
}

// shortfall is what the total must change by to come within its bounds.
func (sum Sum) shortfall(x []float64) float64 {
	total := sum.total(x)
	return min(max(total, sum.Least), sum.Most) - total
}

// rounding is the shortfall that counts as none.
func (s Space) rounding(sum Sum) (size float64) {
	for _, c := range sum.Members {
		size += max(math.Abs(s.Axes[c].Low), math.Abs(s.Axes[c].High))
	}
	return dust * size
}

func (s Space) meetsSums(x []float64) bool {
	return !slices.ContainsFunc(s.Sums, func(sum Sum) bool { return !(math.Abs(sum.shortfall(x)) <= s.rounding(sum)) })
}

// summed reports whether a coordinate is a member of any sum.
func (s Space) summed(c int) bool {
	return slices.ContainsFunc(s.Sums, func(sum Sum) bool { return slices.Contains(sum.Members, c) })
}

// partners lists the coordinates that share a sum with one.
func (s Space) partners(c int) (others []int) {
	for _, sum := range s.Sums {
		if slices.Contains(sum.Members, c) {
			others = append(others, sum.Members...)
		}
	}
	slices.Sort(others)
	return slices.DeleteFunc(slices.Compact(others), func(other int) bool { return other == c })
}

// AddSum cuts the space by a sum, and returns the least and greatest total that its members could reach before. It
// reports false, and changes nothing, if the sum lies outside those. Add sums in order of size: a fixed total inside
// a later sum is taken out of it, so that the two are met independently.
func (s *Space) AddSum(sum Sum) (least, most float64, ok bool) {
	rest, fixed := slices.Clone(sum.Members), 0.0
	for _, inner := range s.Sums {
		outside := slices.DeleteFunc(slices.Clone(rest), func(c int) bool { return slices.Contains(inner.Members, c) })
		if inner.Least == inner.Most && len(rest)-len(outside) == len(inner.Members) {
			rest, fixed = outside, fixed+inner.Least
		}
	}
	least, most = fixed, fixed
	for _, c := range rest {
		least, most = least+s.Axes[c].Low, most+s.Axes[c].High
	}
	if rounding := s.rounding(sum); sum.Most < least-rounding || sum.Least > most+rounding {
		return least, most, false
	}
	if binds := sum.Least > least || sum.Most < most; binds && len(rest) > 0 {
		s.Sums = append(s.Sums, Sum{rest, sum.Least - fixed, sum.Most - fixed})
	}
	return least, most, true
}

// Project moves a point onto the axes' values and the sums. It reports false if a sum is still missed, as can happen
// when its members have unlike steps. It takes no account of candidates.
func (s Space) Project(x []float64) bool {
	var stepped []int // members of sums, which are rounded last
	for c, axis := range s.Axes {
		if math.IsNaN(x[c]) {
			x[c] = axis.quantile(0.5)
		}
		if x[c] = axis.clamp(x[c]); !axis.Discrete() {
			continue
		}
		if s.summed(c) {
			stepped = append(stepped, c)
		} else {
			x[c] = axis.snap(x[c])
		}
	}
	if len(s.Sums) == 0 {
		return true
	}
	// The coarsest member is rounded first, and the finer ones make up for it.
	gap := func(c int) float64 { return s.Axes[c].width() / max(s.Axes[c].Count()-1, 1) }
	slices.SortStableFunc(stepped, func(a, b int) int { return cmp.Compare(gap(b), gap(a)) })
	fixed := make([]bool, len(x))
	for _, c := range stepped {
		s.balanceAll(x, fixed)
		wanted := x[c]
		x[c], fixed[c] = s.Axes[c].snap(wanted), true
		if !s.balanceAll(x, fixed) {
			x[c] = s.Axes[c].otherSide(x[c], wanted)
		}
	}
	return s.balanceAll(x, fixed)
}

// otherSide returns the value of a discrete axis that brackets wanted together with nearest.
func (a Axis) otherSide(nearest, wanted float64) float64 {
	i := a.index(nearest) + math.Copysign(1, wanted-nearest)
	return a.clamp(a.level(min(max(i, 0), a.Count()-1)))
}

// balanceAll meets the sums in turn until all hold. One round is enough unless they share members. Then a sum
// first spares the members of earlier ones that are at a bound, so that nested sums settle in a few rounds.
func (s Space) balanceAll(x []float64, fixed []bool) bool {
	for range 400 {
		moved, spared := 0.0, slices.Clone(fixed)
		for _, sum := range s.Sums {
			before := sum.shortfall(x)
			if s.balance(x, sum, spared); sum.shortfall(x) != 0 {
				s.balance(x, sum, fixed)
			}
			moved += math.Abs(sum.shortfall(x) - before)
			if total := sum.total(x); min(total-sum.Least, sum.Most-total) <= s.rounding(sum) {
				for _, c := range sum.Members {
					spared[c] = true
				}
			}
		}
		if met := s.meetsSums(x); met || moved == 0 {
			return met
		}
	}
	return false
}

// balance shares a sum's shortfall among the members that can take it, in proportion to their ranges. Each pass
// settles the sum or fills a member.
func (s Space) balance(x []float64, sum Sum, fixed []bool) {
	for range len(sum.Members) + 1 {
		shortfall, capacity := sum.shortfall(x), 0.0
		share := func(c int) float64 {
			if axis := s.Axes[c]; !fixed[c] && (shortfall > 0 && x[c] < axis.High || shortfall < 0 && x[c] > axis.Low) {
				return axis.Stretch(x[c])
			}
			return 0
		}
		for _, c := range sum.Members {
			capacity += share(c)
		}
		if math.Abs(shortfall) <= dust*capacity || capacity == 0 {
			break
		}
		for _, c := range sum.Members {
			x[c] = s.Axes[c].clamp(x[c] + shortfall*(share(c)/capacity))
		}
	}
	s.trim(x, sum, fixed)
}

// trim puts members that are at an end exactly there, and leaves all the rounding to the one with most room.
func (s Space) trim(x []float64, sum Sum, fixed []bool) {
	roomiest := -1
	for _, c := range sum.Members {
		axis := s.Axes[c]
		if fixed[c] || axis.Held() {
			continue
		}
		if axis.room(x[c]) <= dust*axis.width() {
			x[c] = axis.at(math.Round(axis.unit(x[c])))
		}
		if roomiest < 0 || axis.room(x[c]) > s.Axes[roomiest].room(x[roomiest]) {
			roomiest = c
		}
	}
	if roomiest < 0 {
		return
	}
	for range 2 {
		x[roomiest] = s.Axes[roomiest].clamp(x[roomiest] + sum.shortfall(x))
	}
}
