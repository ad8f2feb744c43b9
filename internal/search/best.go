package search

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/acquire"
	"github.com/kernfit/kernfit/internal/problem"
)

// Result is the points that serve a task best among those that the data support.
type Result struct {
	// Points has one point, or for several aims some along their front, in order of the first aim.
	Points [][]float64
	// Missed says that the only aim is to hit a value, and no point does.
	Missed bool
	// Forgone says that the mean is much better at some point that the data support less.
	Forgone bool
	// Unmet lists the targets whose limits the point misses, if no point meets them all. Conflict then says that the
	// limits of each target could be met alone.
	Unmet    []int
	Conflict bool
	// Doubtful says that the limits can be met, but not with the chance that was asked for.
	Doubtful bool
	// Risky says that a point is among runs that failed.
	Risky bool
}

// cautious is a search that charges for doubt, and keeps a margin from the limits.
type cautious struct {
	*search
	usual []float64 // the sd of each target that goes free of charge
	// margin is a normal quantile, and margins holds the same quantile of each target's error, in sds.
	margin  float64
	margins []float64
}

// fine is the tolerance of a search for the best settings.
const fine = 1e-11

// Best returns the best point at which each limit has some chance of being met, or count points along a front.
func (t *Task) Best(ctx context.Context, chance float64, count int) (Result, error) {
	s, err := t.begin(ctx)
	if err != nil {
		return Result{}, err
	}
	c := &cautious{search: s}
	c.setMargin(distuv.UnitNormal.Quantile(chance))
	if err := c.findUsual(); err != nil {
		return Result{}, err
	}
	r, err := c.solve(len(t.Targets), count)
	if err != nil || len(t.Failed) == 0 {
		return r, err
	}
	odds, _, err := s.targets[len(t.Targets)].Model.Predict(Query{Points: r.Points}, false)
	r.Risky = slices.ContainsFunc(odds, func(v float64) bool { return v < 1 })
	return r, err
}

// solve picks the search that suits the aims. Only the first so many targets are the task's own.
func (c *cautious) solve(own, count int) (r Result, err error) {
	wanted := c.margin
	met, err := c.findMargin()
	switch {
	case err != nil:
		return Result{}, err
	case !met:
		return c.nearest(own)
	case len(c.aimed) == 0:
		r, err = c.surest()
	case len(c.aimed) == 1:
		r, err = c.optimum(c.aimed[0])
	default:
		r.Points, err = c.tradeOffs(count)
	}
	r.Doubtful = c.margin < wanted && slices.ContainsFunc(c.targets[:own], Target.limited)
	return r, err
}

// findUsual finds the sd that nine rows in ten are within. It is at least a tenth of the spread, and that of the
// surest start, since the space may lie far from all rows.
func (c *cautious) findUsual() error {
	starts := c.starts
	if c.Candidates != nil {
		starts = problem.Pick(c.Candidates, problem.Spaced(problem.Span(0, len(c.Candidates)), 1024))
	}
	for _, t := range c.targets {
		rows := problem.Pick(t.Rows, problem.Spaced(problem.Span(0, len(t.Rows)), 256))
		if rows = slices.DeleteFunc(rows, floats.HasNaN); len(rows) == 0 || len(starts) == 0 {
			c.usual = append(c.usual, t.Spread)
			continue
		}
		_, variances, err := t.Model.Predict(Query{Points: slices.Concat(rows, starts)}, true)
		if err != nil {
			return err
		}
		slices.Sort(variances[:len(rows)])
		variance := max(variances[len(rows)*9/10], slices.Min(variances[len(rows):]))
		c.usual = append(c.usual, max(math.Sqrt(variance), t.Spread/10))
	}
	return nil
}

// charge is sd^2 + 25 max(sd - usual, 0)^2, in units of a target's spread. So it hardly moves a well-sampled optimum,
// and outgrows any linear trend once a point is less sure than the rows themselves are.
func (c *cautious) charge(m int, n acquire.Normal) float64 {
	sd, excess := n.SD/c.targets[m].Spread, max(n.SD-c.usual[m], 0)/c.targets[m].Spread
	return sd*sd + 25*excess*excess
}

// merit is a target's merit less the charge, in units of its spread.
func (c *cautious) merit(m int, results []acquire.Normal) float64 {
	return c.targets[m].merit(results[m].Mean)/c.targets[m].Spread - c.charge(m, results[m])
}

// optimum serves one aim.
func (c *cautious) optimum(m int) (Result, error) {
	t := &c.targets[m]
	if t.Aim.Sign == 0 {
		if x, err := c.hit(m); x != nil || err != nil {
			return Result{Points: [][]float64{x}}, err
		}
		if len(t.Measured) > 0 {
			// Against a vast miss, the differences between points would be lost to rounding.
			t.Aim = &acquire.Aim{Value: min(max(t.Aim.Value, t.Measured[0]-1e3*t.Spread), t.Measured[0]+1e3*t.Spread)}
		}
	}
	best, err := c.maximizeWithin(func(results []acquire.Normal) float64 { return c.merit(m, results) }, fine)
	if err != nil {
		return Result{}, err
	}
	bold := c.within(func(results []acquire.Normal) float64 { return t.merit(results[m].Mean) / t.Spread }, 1e-3)
	start := bold.rate(best.x, best.results)
	boldest, err := c.climb(bold, start, 30)
	return Result{Points: [][]float64{best.x}, Missed: t.Aim.Sign == 0, Forgone: boldest.score-start.score > 0.1}, err
}

// hit returns the surest point whose mean is the value, or nil if it finds none. It starts from the least expected
// squared miss, and weighs the variance ever less.
func (c *cautious) hit(m int) ([]float64, error) {
	t := c.targets[m]
	squaredMiss := func(weight float64) formula {
		return func(results []acquire.Normal) float64 {
			miss, sd := (results[m].Mean-t.Aim.Value)/t.Spread, results[m].SD/t.Spread
			return -100 * (miss*miss + weight*sd*sd)
		}
	}
	// The surest points may lie under a peak that falls short, while a higher one is elsewhere.
	for _, weights := range [][]float64{{1, 0.02, 0}, {0, 0.02, 0}, {0}} {
		best, err := c.maximizeWithin(squaredMiss(weights[0]), fine)
		if err != nil {
			return nil, err
		}
		for _, weight := range weights[1:] {
			f := c.within(squaredMiss(weight), fine)
			if best, err = c.climb(f, f.rate(best.x, best.results), 200); err != nil {
				return nil, err
			}
		}
		if math.Abs(best.results[m].Mean-t.Aim.Value) <= hitTolerance*t.Spread && c.keeps(best.results) {
			return best.x, nil
		}
	}
	return nil, nil
}
