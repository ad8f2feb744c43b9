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

// Candidate is one form of model. All candidates have the same observations.
type Candidate struct {
	Problem *problem.Problem
	Free    []Parameter
	Links   []Link
	// MovesPoints says that some link does, which it can only where every observation is a value at a point.
	MovesPoints bool
	// FreeScale says that the overall scale of the matrix is not known.
	FreeScale bool
	// Penalty is the evidence that this form must gain to be preferred.
	Penalty float64
	// Family is the same for candidates whose free numbers mean the same.
	Family int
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

// stage is one size of sample.
type stage struct {
	block, blocks int // at most so many compact blocks of this size
	whole         int // up to this many observations are taken as one block
	tolerance     float64
	// After the stage, so many candidates go on, if within margin of the best.
	survivors int
	margin    float64
}

var stages = []stage{
	{block: 168, blocks: 1, whole: 300, tolerance: 0.02, survivors: 4, margin: 30},
	{block: 384, blocks: 5, whole: 800, tolerance: 0.03, survivors: 3, margin: 15},
	{block: 1200, blocks: 10, whole: 3200, tolerance: 0.25, survivors: 1},
}

// polishedRows is the most observations at which the last digits are cheap enough to be worth having.
const polishedRows = 1000

// starts holds factors on the lengths and on the noise: long and short, high and low.
var starts = [][2]float64{{1, 1}, {0.3, 0.01}, {1, 0.001}, {0.1, 1}, {3, 4}, {0.02, 0.1}}

// Learn returns the best candidate.
func Learn(ctx context.Context, candidates []*Candidate) (*Result, error) {
	n := candidates[0].Problem.Len()
	runs := startAll(candidates, n)
	report := progress.Stage(ctx, "learning")
	for number, s := range stages {
		groups, err := runs[0].groups(ctx, s)
		if err != nil {
			return nil, err
		}
		whole := len(groups) == 1 && len(groups[0]) == n
		if n > stages[len(stages)-1].whole && number < len(stages)-1 {
			// A small share of the rows is a poor judge, and costs little beside the solve to come.
			s.survivors, s.margin = s.survivors+2-2*number, 20*s.margin
		}
		var evaluations atomic.Int64
		expected := float64(len(runs) * []int{25, 15, 12}[number])
		evaluated := func() {
			done := float64(evaluations.Add(1))
			report([]float64{0, 0.1, 0.3}[number] + []float64{0.1, 0.2, 0.7}[number]*done/math.Hypot(done, expected/2))
		}
		if number == 0 {
			runs, err = explore(ctx, runs, groups, s, evaluated)
		} else {
			err = advance(ctx, runs, groups, s, evaluated)
		}
		if err == nil && (number == 1 || whole && number == 0) {
			runs, err = sharpen(ctx, survivors(runs, s), groups, s, evaluated)
		}
		if err != nil {
			return nil, err
		}
		if runs = survivors(runs, s); math.IsInf(runs[0].search.Cost, 1) {
			return nil, fault.Data("the kernel matrix is singular wherever the search began; " +
				"give some of the kernel's numbers, or allow some noise")
		}
		if whole && n <= polishedRows {
			return runs[0].Result, runs[0].descend(ctx, groups, 1e-5, math.Inf(1), evaluated)
		}
	}
	return runs[0].Result, nil
}

// run is a search in progress.
type run struct {
	*Result
	rows int // how many observations its curvature was measured on
}

// startAll shares the starts out among the candidates, or gives all to each if that is cheap.
func startAll(candidates []*Candidate, n int) (runs []*run) {
	for index, c := range candidates {
		for k, factors := range starts {
			if len(candidates) > 1 && (n > 100 || len(candidates) > 8) && k%3 != index%3 {
				continue
			}
			d := &optimize.Descent{}
			for _, free := range c.Free {
				start := free.Start
				if !free.Stays {
					start *= []float64{Other: 1, Length: factors[0], Noise: factors[1], Variance: 1}[free.Role]
				}
				d.Low, d.High = append(d.Low, free.toSearch(free.Min)), append(d.High, free.toSearch(free.Max))
				d.X = append(d.X, free.toSearch(min(max(start, free.Min), free.Max)))
			}
			if last := len(runs) - 1; last < 0 || runs[last].Index != index || !slices.Equal(runs[last].search.X, d.X) {
				runs = append(runs, &run{Result: &Result{index, c, d}})
			}
		}
	}
	return runs
}

// groups lists the observations of each block of a stage, in the lengths learned so far.
func (r *Result) groups(ctx context.Context, s stage) ([][]int, error) {
	p := r.candidate.Problem
	if p.Len() <= s.whole {
		return [][]int{problem.Span(0, p.Len())}, nil
	}
	learned := r.Problem()
	tree, err := nearby.New(ctx, learned.Set.Locations(), learned.Metric())
	if err != nil {
		return nil, err
	}
	cells := tree.Cells(s.block)
	groups := [][]int{p.Sample(len(cells[0]))}
	for k := range min(s.blocks, len(cells)) {
		groups = append(groups, p.WithFacts(cells[(2*k+1)*len(cells)/(2*min(s.blocks, len(cells)))]))
	}
	return groups, nil
}

// descend optimizes the evidence of some blocks.
func (r *run) descend(ctx context.Context, groups [][]int, tolerance, rival float64, evaluated func()) error {
	rows, stiffness := 0, make([]float64, len(r.search.X))
	for _, group := range groups {
		rows += len(group)
	}
	for i, free := range r.candidate.Free {
		stiffness[i] = max(free.Stiffness, 1)
	}
	ctx = progress.Mute(ctx)
	f := r.candidate.evidence(ctx, r.candidate.blocks(groups), evaluated)
	if r.rows > 0 && r.rows != rows {
		r.search.ScaleCurvature(float64(rows) / float64(r.rows))
		if err := r.leavePlateaus(f); err != nil {
			return err
		}
	}
	r.rows = rows
	return r.search.Run(ctx, f, stiffness, 150, tolerance, rival)
}

// explore runs every start, then lets each candidate try the best point of its family.
func explore(ctx context.Context, runs []*run, groups [][]int, s stage, evaluated func()) ([]*run, error) {
	all := func(runs []*run) error {
		return parallel.Try(ctx, len(runs), func(i int) error {
			return runs[i].descend(parallel.Serial(ctx), groups, s.tolerance, math.Inf(1), evaluated)
		})
	}
	if err := all(runs); err != nil {
		return nil, err
	}
	runs = survivors(runs, stage{survivors: len(runs), margin: math.Inf(1)})
	var borrowed []*run
	for _, r := range runs {
		best := runs[slices.IndexFunc(runs, func(other *run) bool { return other.candidate.Family == r.candidate.Family })]
		if best != r && best.search.Cost <= runs[0].search.Cost+s.margin {
			borrowed = append(borrowed, &run{&Result{r.Index, r.candidate, best.search.Clone()}, best.rows})
		}
	}
	return append(runs, borrowed...), all(borrowed)
}

// advance takes the runs through a stage in turn. One that cannot catch up stops early.
func advance(ctx context.Context, runs []*run, groups [][]int, s stage, evaluated func()) error {
	best := math.Inf(1)
	for _, r := range runs {
		if err := r.descend(ctx, groups, s.tolerance, best+s.margin, evaluated); err != nil {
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
	groups, err := next.groups(ctx, stages[len(stages)-1])
	if err != nil {
		return nil, err
	}
	return next.Result, next.descend(ctx, groups, 0.01, math.Inf(1), func() {})
}
