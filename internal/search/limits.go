package search

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/acquire"
)

// setMargin sets the margin, given as a normal quantile.
func (c *cautious) setMargin(z float64) {
	c.margin, c.margins = z, slices.Repeat([]float64{z}, len(c.targets))
	for m, t := range c.targets {
		if t.Quantile != nil {
			c.margins[m] = t.Quantile(z)
		}
	}
}

// shortfall is how far a target's mean is from keeping the margin from its limits, in units of its spread.
func (c *cautious) shortfall(m int, n acquire.Normal) float64 {
	t := c.targets[m]
	return (t.excess(n.Mean) + c.margins[m]*math.Sqrt(n.SD*n.SD+t.Noise)) / t.Spread
}

// cushion is what a penalty adds to each shortfall, so that its optimum lies just inside the limits.
const cushion = 1e-5

// violation is the sum of the squared shortfalls.
func (c *cautious) violation(results []acquire.Normal) (sum float64) {
	for m, n := range results {
		shortfall := max(c.shortfall(m, n)+cushion, 0)
		sum += shortfall * shortfall
	}
	return sum
}

// keeps reports whether every mean keeps the margin.
func (c *cautious) keeps(results []acquire.Normal) bool {
	for m, n := range results {
		if c.shortfall(m, n) > 0 {
			return false
		}
	}
	return true
}

// within returns the objective that maximizes a formula inside the limits, by quadratic penalties of growing weight.
func (c *cautious) within(score formula, tolerance float64) objective {
	f := c.objective(score, tolerance, nil)
	if !slices.ContainsFunc(c.targets, Target.limited) {
		return f
	}
	penalized := func(weight float64) formula {
		return func(results []acquire.Normal) float64 { return score(results) - weight*c.violation(results) }
	}
	f.warmUps, f.score = []formula{penalized(1e2), penalized(1e4), penalized(1e6)}, penalized(1e8)
	return f
}

// maximizeWithin returns the best point that keeps the margin, or the best by its penalized score if it finds none.
func (c *cautious) maximizeWithin(score formula, tolerance float64) (trial, error) {
	trials, err := c.rank(c.within(score, tolerance))
	if err != nil {
		return trial{}, err
	}
	if i := slices.IndexFunc(trials, func(t trial) bool { return c.allows(t) && c.keeps(t.results) }); i >= 0 {
		return trials[i], nil
	}
	return c.firstAllowed(trials)
}

// findMargin narrows the margin until some point keeps it, and makes that point a start. It reports false if not
// even the means can meet the limits.
func (c *cautious) findMargin() (met bool, err error) {
	if !slices.ContainsFunc(c.targets, Target.limited) {
		return true, nil
	}
	compliance := c.objective(func(results []acquire.Normal) float64 { return -1e4 * c.violation(results) }, 1e-8, nil)
	for _, margin := range slices.Compact([]float64{c.margin, c.margin * 2 / 3, c.margin / 3, 0}) {
		c.setMargin(margin)
		least, err := c.maximize(compliance)
		if err != nil {
			return false, err
		}
		if c.keeps(least.results) {
			c.starts = append(c.starts, least.x)
			return true, nil
		}
	}
	return false, nil
}

// surest serves a task that has only limits: it keeps farthest from the one that is nearest, in sds.
func (c *cautious) surest() (Result, error) {
	best, err := c.maximizeWithin(func(results []acquire.Normal) (score float64) {
		for m, t := range c.targets {
			n := acquire.Normal{Mean: results[m].Mean, SD: math.Sqrt(results[m].SD*results[m].SD + t.Noise)}
			score += n.LogChance(t.Least, t.Most) - c.charge(m, results[m])
		}
		return score
	}, 1e-6)
	return Result{Points: [][]float64{best.x}}, err
}

// nearest answers a task whose limits cannot be met, with the point that the data support and that misses them least.
// Only the first so many targets are the task's own.
func (c *cautious) nearest(own int) (Result, error) {
	for m := range c.targets {
		// Against a vast miss, the differences between points would be lost to rounding.
		if t := &c.targets[m]; len(t.Measured) > 0 {
			t.Least, t.Most = min(t.Least, t.Measured[0]+1e3*t.Spread), max(t.Most, t.Measured[0]-1e3*t.Spread)
		}
	}
	best, err := c.maximize(c.objective(func(results []acquire.Normal) float64 {
		score := -math.Sqrt(c.violation(results))
		for m, t := range c.targets {
			if t.limited() {
				score -= c.charge(m, results[m])
			}
		}
		return score
	}, fine, nil))
	if err != nil {
		return Result{}, err
	}
	r := Result{Points: [][]float64{best.x}}
	var hopeless []int
	for m, t := range c.targets[:own] {
		if !t.limited() {
			continue
		}
		alone, err := c.maximize(c.objective(func(results []acquire.Normal) float64 {
			return -max(c.shortfall(m, results[m]), -cushion)
		}, fine, nil))
		if err != nil {
			return Result{}, err
		}
		if alone.score < 0 {
			hopeless = append(hopeless, m)
		}
		// A limit that the nearest point only just meets is a part of the conflict too.
		if c.shortfall(m, best.results[m]) > -1e-3 {
			r.Unmet = append(r.Unmet, m)
		}
	}
	if r.Conflict = hopeless == nil; !r.Conflict {
		r.Unmet = hopeless
	}
	return r, nil
}
