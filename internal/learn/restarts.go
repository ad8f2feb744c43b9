package learn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/optimize"
)

// leavePlateaus brings back what a smaller sample had no use for: a noise or a
// variance near zero, or a length near infinity. Out there the gradient by a
// logarithm vanishes, however much the larger sample would gain.
func (r *run) leavePlateaus(f optimize.Objective) error {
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
		x, moved := slices.Clone(d.X), []int{}
		for i, free := range r.candidate.Free {
			limit := min(max(math.Log(free.Start)+move.limit, d.Low[i]), d.High[i])
			if free.Role == move.role && free.Prior.SD == 0 && (x[i]-limit)*math.Copysign(1, move.limit) > 1.5 {
				x[i], moved = limit, append(moved, i)
			}
		}
		if len(moved) == 0 {
			continue
		}
		var err error
		if math.IsNaN(least) {
			least, err = cost(d.X)
		}
		there, errThere := cost(x)
		if err = cmp.Or(err, errThere); err != nil {
			return err
		}
		if there < least+slack {
			d.X, least = x, min(least, there)
			d.ForgetCurvature(moved)
		}
	}
	return nil
}

// sharpen tries the other reading of each run's noise: that it is fine detail, along
// inputs that seemed not to matter. A sparse sample cannot tell the two apart.
func sharpen(ctx context.Context, runs []*run, at sample) ([]*run, error) {
	best := runs[0].search.Cost
	for _, r := range runs[:min(len(runs), 3)] {
		sharp, moved := &run{&Result{r.Index, r.candidate, r.search.Clone()}, r.rows}, map[Role][]int{}
		sharp.search.High = slices.Clone(r.search.High) // so that it cannot just climb back
		for i, free := range r.candidate.Free {
			x := &sharp.search.X[i]
			limit, share := math.Log(free.Start)+1, math.Exp(*x)/free.Start
			switch {
			case free.Role == Length && *x > limit:
				*x, moved[Length] = max(limit, sharp.search.Low[i]), append(moved[Length], i)
			case free.Role == Noise && share > 6e-6 && share < cmp.Or(at.quiet, math.Inf(1)):
				sharp.search.High[i] = max(*x-0.7, sharp.search.Low[i])
				*x, moved[Noise] = max(*x-3, sharp.search.Low[i]), append(moved[Noise], i)
			}
		}
		if moved[Length] == nil || moved[Noise] == nil {
			continue
		}
		sharp.search.ForgetCurvature(slices.Concat(moved[Length], moved[Noise]))
		at.steps = max(at.steps, 20)
		if err := sharp.descend(ctx, at, best+at.margin); err != nil {
			return nil, err
		}
		if at.quiet > 0 && sharp.search.Cost > best-3 { // detail that is no better than noise is taken for noise
			continue
		}
		sharp.search.High = r.search.High
		runs, best = append(runs, sharp), min(best, sharp.search.Cost)
	}
	return runs, nil
}
