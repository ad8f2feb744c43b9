package search

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/acquire"
)

// merits returns the cautious merit of each aim, on its own scale.
func (c *cautious) merits(results []acquire.Normal) []float64 {
	merits := make([]float64, len(c.aimed))
	for k, m := range c.aimed {
		merits[k] = c.merit(m, results) * c.targets[m].Spread
	}
	return merits
}

// tradeOffs returns up to count points along the front. It finds the best for each aim, and then adds the point that
// dominates most of what is left between those, which is the one in the widest gap.
func (c *cautious) tradeOffs(count int) ([][]float64, error) {
	aims, spreads := c.aims()
	var (
		ends   []trial
		merits [][]float64
	)
	for k := range aims {
		end, err := c.maximizeWithin(func(results []acquire.Normal) (score float64) {
			for _, m := range c.aimed {
				score += 1e-3 * c.merit(m, results) // among equals in one aim, the others decide
			}
			return score + c.merit(c.aimed[k], results)
		}, 1e-8)
		if err != nil {
			return nil, err
		}
		ends, merits = append(ends, end), append(merits, c.merits(end.results))
		c.starts = slices.Insert(c.starts, 0, end.x)
	}
	reference := beyondWorst(merits, spreads, 0.01)
	var chosen []trial
	if merits = nil; count >= len(aims) {
		for _, end := range ends {
			chosen, merits = c.admit(chosen, end), append(merits, c.merits(end.results))
		}
	}
	c.barred = func(x []float64) bool {
		return slices.ContainsFunc(chosen, func(t trial) bool { return c.Distance(x, t.x) < 1e-3 })
	}
	for tries := 2 * count; len(chosen) < count && tries > 0; tries-- {
		front := acquire.NewFront(aims, merits, reference, spreads)
		next, err := c.maximizeWithin(c.gain(front), 1e-3)
		if errors.Is(err, errTaken) {
			break
		} else if err != nil {
			return nil, err
		}
		if !c.keeps(next.results) || c.covered(chosen, next) {
			break
		}
		chosen, merits = c.admit(chosen, next), append(merits, c.merits(next.results))
		c.starts = slices.Insert(c.starts, 0, next.x)
	}
	if len(chosen) == 0 {
		chosen = ends[:1]
	}
	first := c.aimed[0]
	slices.SortStableFunc(chosen, func(a, b trial) int {
		return cmp.Compare(aims[0].Merit(b.results[first].Mean), aims[0].Merit(a.results[first].Mean))
	})
	points := make([][]float64, len(chosen))
	for i, t := range chosen {
		points[i] = t.x
	}
	return points, nil
}

// gain is the log of the volume that cautious merits add to a front. A slight blur gives it slopes where that is 0.
func (c *cautious) gain(front *acquire.Front) formula {
	blurred := make([]acquire.Normal, len(c.aimed))
	return func(results []acquire.Normal) float64 {
		for k, m := range c.aimed {
			t := c.targets[m]
			blurred[k] = acquire.Normal{Mean: t.Aim.Result(c.merit(m, results) * t.Spread), SD: 2e-3 * t.Spread}
		}
		return front.LogGain(blurred)
	}
}

// matches reports whether the means of a are nowhere worse than those of b by more than a sliver of the spread.
func (c *cautious) matches(a, b trial) bool {
	return !slices.ContainsFunc(c.aimed, func(m int) bool {
		t := c.targets[m]
		return t.merit(a.results[m].Mean) < t.merit(b.results[m].Mean)-1e-3*t.Spread
	})
}

func (c *cautious) covered(chosen []trial, t trial) bool {
	return slices.ContainsFunc(chosen, func(other trial) bool { return c.matches(other, t) })
}

// admit adds a point to a front, in place of any that it matches, unless one of them matches it.
func (c *cautious) admit(chosen []trial, t trial) []trial {
	if c.covered(chosen, t) {
		return chosen
	}
	return append(slices.DeleteFunc(chosen, func(other trial) bool { return c.matches(t, other) }), t)
}

// beyondWorst returns a point that is worse than all of some merits, by a share of their range or of a spread.
func beyondWorst(merits [][]float64, spreads []float64, share float64) []float64 {
	reference := make([]float64, len(spreads))
	for k, spread := range spreads {
		worst, best := math.Inf(1), math.Inf(-1)
		for _, point := range merits {
			worst, best = min(worst, point[k]), max(best, point[k])
		}
		reference[k] = worst - share*max(best-worst, spread)
	}
	return reference
}
