// Package learn chooses hyperparameters by evidence, with one loop for every
// kernel and solver.
//
// The evidence has local optima, so the search starts from several places, on a
// few rows. It goes on through larger samples with the survivors, carrying their
// curvature along. Where the whole matrix is too costly, the evidence is that of
// compact blocks of rows, which see the short range, and of one block drawn from
// everywhere, which sees the long. So the cost stops growing with the rows.
package learn

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/nearby"
	"github.com/kernfit/kernfit/internal/optimize"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
)

// Candidate is one form of model. All candidates have the same observations, and their free numbers mean the same.
type Candidate struct {
	Problem *problem.Problem
	Free    []Parameter
	Links   []Link
	// MovesPoints says that some link does, which it can only where every observation is a value at a point.
	MovesPoints bool
	// FreeScale says that the overall scale of the matrix is not known.
	FreeScale bool
	// Parts lists the optional ones, in the order in which to try doing without them.
	Parts []Part
	off   map[string]bool
	// Rich says that it has many parameters, held by priors, so that a short search serves.
	Rich bool
}

// Result is a candidate, with the best numbers found for it.
type Result struct {
	Index     int
	candidate *Candidate
	search    *optimize.Descent
}

// Problem returns the candidate's problem under those numbers.
func (r *Result) Problem() *problem.Problem {
	p, _ := r.candidate.apply(r.candidate.Problem, r.Values())
	return p
}

// Values returns the candidate's, with those numbers in their slots.
func (r *Result) Values() []float64 { return r.candidate.valuesAt(r.search.X) }

// Learn returns the best candidate.
func Learn(ctx context.Context, candidates []*Candidate) (*Result, error) {
	n := candidates[0].Problem.Len()
	schedule := candidates[0].schedule()
	runs, report := startAll(candidates, schedule.starts), progress.Stage(ctx, "learning")
	for number, s := range schedule.stages {
		var evaluations atomic.Int64
		expected := float64(len(runs) * []int{25, 15, 12}[number])
		at, err := runs[0].sample(ctx, s, func() {
			done := float64(evaluations.Add(1))
			report([]float64{0, 0.1, 0.3}[number] + []float64{0.1, 0.2, 0.7}[number]*done/math.Hypot(done, expected/2))
		})
		if err != nil {
			return nil, err
		}
		whole := len(at.groups) == 1 && len(at.groups[0]) == n
		if number == 0 {
			at.decides, at.sharpens = whole, whole && at.sharpens
		}
		if runs, err = at.pass(ctx, runs, number == 0); err != nil {
			return nil, err
		}
		if whole && n <= schedule.polished {
			at.tolerance, at.steps = 1e-5, mostSteps
			return runs[0].Result, runs[0].descend(ctx, at, math.Inf(1))
		}
		if whole && number > 0 {
			break
		}
	}
	return runs[0].Result, nil
}

// pass takes the runs through a stage, and returns the survivors. The first stage explores from every start.
func (at sample) pass(ctx context.Context, runs []*run, first bool) (_ []*run, err error) {
	if first {
		runs, err = explore(ctx, runs, at)
	} else {
		err = advance(ctx, runs, at)
	}
	if err == nil && at.sharpens {
		runs, err = sharpen(ctx, survivors(runs, at.stage), at)
	}
	if err != nil {
		return nil, err
	}
	if runs = survivors(runs, at.stage); math.IsInf(runs[0].search.Cost, 1) {
		return nil, fault.Data("the kernel matrix is singular wherever the search began; " +
			"give some of the kernel's numbers, or allow some noise")
	}
	if at.decides {
		runs[0], err = runs[0].prune(ctx, at)
	}
	return runs, err
}

// run is a search in progress.
type run struct {
	*Result
	rows int // how many observations its curvature was measured on
}

// startAll shares the starts out among the candidates, or gives all to each if that is cheap.
func startAll(candidates []*Candidate, starts [][2]float64) (runs []*run) {
	n := candidates[0].Problem.Len()
	for index, c := range candidates {
		for k, factors := range starts {
			if len(candidates) > 1 && (n > 100 || len(candidates) > 8) && k%3 != index%3 {
				continue
			}
			d := &optimize.Descent{}
			for _, free := range c.Free {
				start := free.Start
				switch {
				case free.Stays:
				case free.Role == Length:
					start *= factors[0]
				case free.Role == Noise:
					start *= factors[1]
				case free.Role == Angle: // equal lengths leave an angle with no gradient, unless it is a right guess
					start += math.Pi / 4 * float64(k%2)
				}
				d.Low, d.High = append(d.Low, free.toSearch(free.Min)), append(d.High, free.toSearch(free.Max))
				d.X = append(d.X, free.toSearch(min(max(start, free.Min), free.Max)))
			}
			start := &Result{index, c, d}
			if k%2 == 1 {
				start = start.withoutLateParts()
			}
			last := len(runs) - 1
			if last < 0 || runs[last].Index != index || !slices.Equal(runs[last].search.X, start.search.X) {
				runs = append(runs, &run{Result: start})
			}
		}
	}
	return runs
}

// sample is a stage, with the observations of each of its blocks.
type sample struct {
	stage
	groups    [][]int
	evaluated func()
}

// sample finds the blocks of a stage, in the lengths learned so far.
func (r *Result) sample(ctx context.Context, s stage, evaluated func()) (sample, error) {
	p := r.candidate.Problem
	if p.Len() <= s.whole {
		return sample{s, [][]int{problem.Span(0, p.Len())}, evaluated}, nil
	}
	learned := r.Problem()
	tree, err := nearby.New(ctx, learned.Set.Locations(), learned.Metric())
	if err != nil {
		return sample{}, err
	}
	cells := tree.Cells(s.block)
	groups := [][]int{p.Sample(len(cells[0]))}
	for k := range min(s.blocks, len(cells)) {
		groups = append(groups, p.WithFacts(cells[(2*k+1)*len(cells)/(2*min(s.blocks, len(cells)))]))
	}
	return sample{s, groups, evaluated}, nil
}

func (at sample) rows() (count int) {
	for _, group := range at.groups {
		count += len(group)
	}
	return count
}

func (r *run) objective(ctx context.Context, at sample) optimize.Objective {
	return r.candidate.evidence(progress.Mute(ctx), r.candidate.blocks(at.groups), at.evaluated)
}

// descend optimizes the evidence of a sample. It stops early if it cannot get below a rival's cost.
func (r *run) descend(ctx context.Context, at sample, rival float64) error {
	rows, stiffness, f := at.rows(), make([]float64, len(r.search.X)), r.objective(ctx, at)
	for i, free := range r.candidate.Free {
		stiffness[i] = max(free.Stiffness, 1)
	}
	if r.rows > 0 && r.rows != rows {
		r.search.ScaleCurvature(float64(rows) / float64(r.rows))
		if err := r.leavePlateaus(f); err != nil {
			return err
		}
	}
	r.rows, r.search.Pace = rows, at.pace*float64(rows)
	return r.search.Run(ctx, f, stiffness, at.steps, at.tolerance, rival)
}

// explore runs every start, then lets each candidate try the best point of all.
func explore(ctx context.Context, runs []*run, at sample) ([]*run, error) {
	all := func(runs []*run) error {
		return parallel.Try(ctx, len(runs), func(i int) error {
			return runs[i].descend(parallel.Serial(ctx), at, math.Inf(1))
		})
	}
	if err := all(runs); err != nil {
		return nil, err
	}
	runs = survivors(runs, stage{survivors: len(runs), margin: math.Inf(1)})
	if err := runs[0].admitLateParts(ctx, at); err != nil {
		return nil, err
	}
	var borrowed []*run
	for _, r := range runs {
		if best := runs[0]; best != r {
			borrowed = append(borrowed, &run{&Result{r.Index, r.candidate, best.search.Clone()}, best.rows})
		}
	}
	return append(runs, borrowed...), all(borrowed)
}

// advance takes the runs through a stage in turn. One that cannot catch up stops early.
func advance(ctx context.Context, runs []*run, at sample) error {
	best := math.Inf(1)
	for _, r := range runs {
		if err := r.descend(ctx, at, best+at.margin); err != nil {
			return err
		}
		best = min(best, r.search.Cost)
	}
	return nil
}

// survivors keeps the best run of each candidate that is still in the race, the best first.
func survivors(runs []*run, s stage) (kept []*run) {
	slices.SortStableFunc(runs, func(a, b *run) int { return cmp.Compare(a.search.Cost, b.search.Cost) })
	for _, r := range runs {
		repeated := slices.ContainsFunc(kept, func(other *run) bool { return other.Index == r.Index })
		if !repeated && len(kept) < s.survivors && r.search.Cost <= runs[0].search.Cost+s.margin {
			kept = append(kept, r)
		}
	}
	return kept
}

// Again goes on from r under other observations, or other weights on them.
func (r *Result) Again(ctx context.Context, p *problem.Problem) (*Result, error) {
	candidate := *r.candidate
	candidate.Problem = p
	next := &run{Result: &Result{r.Index, &candidate, r.search.Clone()}}
	at, err := next.sample(ctx, candidate.schedule().again, func() {})
	if err != nil {
		return nil, err
	}
	return next.Result, next.descend(ctx, at, math.Inf(1))
}
