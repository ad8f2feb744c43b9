package learn

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// leavePlateaus brings back what a smaller sample had no use for: a noise or a
// variance near zero, or a length near infinity. Out there the gradient by a
// logarithm vanishes, however much the larger sample would gain.
func (r *run) leavePlateaus(f objective) error {
	const slack = 2 // the evidence that a move may lose
	cost := func(x []float64) (float64, error) {
		cost, finish, err := f(x)
		if err != nil {
			return 0, err
		}
		return cost, finish(nil)
	}
	d, least := r.search, math.NaN()
	for _, move := range []struct {
		role  Role
		limit float64 // as a log of the ratio to the start
	}{{Noise, -14}, {Noise, -9}, {Noise, -5}, {Noise, -2.5}, {Variance, -7}, {Length, 3.5}} {
		x, moved := slices.Clone(d.x), []int{}
		for i, free := range r.candidate.Free {
			limit := min(max(math.Log(free.Start)+move.limit, d.low[i]), d.high[i])
			if free.Role == move.role && free.Tie == 0 && (x[i]-limit)*math.Copysign(1, move.limit) > 1.5 {
				x[i], moved = limit, append(moved, i)
			}
		}
		if len(moved) == 0 {
			continue
		}
		var err error
		if math.IsNaN(least) {
			least, err = cost(d.x)
		}
		there, errThere := cost(x)
		if err = cmp.Or(err, errThere); err != nil {
			return err
		}
		if there < least+slack {
			d.x, least = x, min(least, there)
			d.curvature.forget(moved)
		}
	}
	return nil
}

// sharpen tries the other reading of each run's noise: that it is fine detail, along
// inputs that seemed not to matter. A sparse sample cannot tell the two apart.
func sharpen(ctx context.Context, runs []*run, groups [][]int, s stage, evaluated func()) ([]*run, error) {
	best := runs[0].search.cost
	for _, r := range runs[:min(len(runs), 3)] {
		sharp, moved := &run{&Result{r.Index, r.candidate, r.search.clone()}, r.rows}, map[Role][]int{}
		sharp.search.high = slices.Clone(r.search.high) // so that it cannot just climb back
		for i, free := range r.candidate.Free {
			x := &sharp.search.x[i]
			if limit := math.Log(free.Start) + 1; free.Role == Length && *x > limit {
				*x, moved[Length] = max(limit, sharp.search.low[i]), append(moved[Length], i)
			} else if free.Role == Noise && *x > math.Log(free.Start)-12 {
				sharp.search.high[i] = max(*x-0.7, sharp.search.low[i])
				*x, moved[Noise] = max(*x-3, sharp.search.low[i]), append(moved[Noise], i)
			}
		}
		if moved[Length] == nil || moved[Noise] == nil {
			continue
		}
		sharp.search.curvature.forget(slices.Concat(moved[Length], moved[Noise]))
		if err := sharp.descend(ctx, groups, s.tolerance, best+s.margin, evaluated); err != nil {
			return nil, err
		}
		sharp.search.high = r.search.high
		runs, best = append(runs, sharp), min(best, sharp.search.cost)
	}
	return runs, nil
}
