package posterior

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/archive"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/nearby"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
)

// Held is some observations that were left out: what their values exceed
// their predictions by, and the variance claimed for that.
type Held struct {
	Index                []int
	Residuals, Variances []float64
}

// Add takes in the results of more observations, but for those that could not be predicted.
func (h *Held) Add(index []int, missed solve.Missed) {
	for k, i := range index {
		if !math.IsInf(missed.Variances[k], 0) {
			h.Index = append(h.Index, i)
			h.Residuals = append(h.Residuals, missed.Residuals[k])
			h.Variances = append(h.Variances, missed.Variances[k])
		}
	}
}

// Validation is how a posterior predicts rows that are new in more than their noise.
type Validation struct {
	// Scheme and Column say what was left out with each row, in the terms of package holdout.
	Scheme, Column int
	// Apart holds rows that were each predicted without their like. They come from so many Groups.
	Apart  Held
	Groups int
	// Ahead holds rows that were predicted from earlier ones, by up to so many Steps of the input Time.
	Ahead       Held
	Time, Steps int
}

func (h Held) save(s *archive.Store, name string) {
	index := make([]float64, len(h.Index))
	for k, i := range h.Index {
		index[k] = float64(i)
	}
	s.PutRows(name, index, h.Residuals, h.Variances)
}

func loadHeld(s *archive.Store, name string, rows int) Held {
	held := s.Matrix(name, 3, archive.AnySize)
	if s.Err() != nil {
		return Held{}
	}
	return Held{s.Indices(held.Row(0), rows), held.Row(1), held.Row(2)}
}

func (v *Validation) save(s *archive.Store) {
	v.Apart.save(s, "held_apart")
	v.Ahead.save(s, "held_ahead")
	counts := []float64{float64(v.Scheme), float64(v.Column), float64(v.Groups), float64(v.Time), float64(v.Steps)}
	s.Put("validation", dense.Vector(counts))
}

func loadValidation(s *archive.Store, rows int) *Validation {
	if !s.Has("validation") {
		return nil
	}
	apart, ahead := loadHeld(s, "held_apart", rows), loadHeld(s, "held_ahead", rows)
	c := s.Indices(s.Vector("validation", 5), math.MaxInt32)
	if s.Err() != nil {
		return nil
	}
	return &Validation{Scheme: c[0], Column: c[1], Apart: apart, Groups: c[2], Ahead: ahead, Time: c[3], Steps: c[4]}
}

// Folder returns the folds that test some of a problem's rows. It may test only the first of them.
type Folder func(p *problem.Problem, tested []int) []solve.Fold

// LeaveOut predicts the rows that have been left out singly again, each without its whole fold.
// Where that is costly it takes a sample of the folds. It also returns their number.
func LeaveOut(ctx context.Context, post Posterior, singly Held, folder Folder) (Held, int, error) {
	p, tested := post.Data(), slices.Clone(singly.Index)
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(tested), func(i, j int) { tested[i], tested[j] = tested[j], tested[i] })
	all := folder(p, tested)
	folds := affordable(all, plan.MostLeftOut(p.Len()))
	shared := slices.DeleteFunc(slices.Clone(folds), func(f solve.Fold) bool { return len(f.Out) == 1 })
	// A sparse network keeps a sample, in which a few rows with company say nothing of groups.
	_, sparse := post.(*Sparse)
	grouped := sparse && slices.ContainsFunc(shared, func(f solve.Fold) bool { return hasOtherRows(p, f) })
	if grouped && 2*len(shared) < len(folds) {
		return singly, len(singly.Index), nil
	} else if grouped || len(folds) < min(len(all), plan.LeastFolds) {
		return leaveOutOfSample(ctx, post, folder)
	}
	missed, err := leaveOut(ctx, post, shared)
	if err != nil {
		return Held{}, 0, err
	}
	held, at := Held{}, make(map[int]int, len(tested))
	for k, i := range singly.Index {
		at[i] = k
	}
	for _, fold := range folds {
		if k := at[fold.Out[0]]; len(fold.Out) == 1 {
			held.Add(fold.Out, solve.Missed{Residuals: singly.Residuals[k:], Variances: singly.Variances[k:]})
			continue
		}
		held.Add(fold.Test(), missed[0])
		missed = missed[1:]
	}
	return held, len(folds), nil
}

// hasOtherRows reports whether a fold has more than one row and its slopes.
func hasOtherRows(p *problem.Problem, f solve.Fold) bool {
	return slices.ContainsFunc(f.Out[1:], func(i int) bool { return p.Source[i].Kind == problem.Row })
}

// affordable returns the first folds, which between them leave out at most so many observations in company.
func affordable(folds []solve.Fold, most int) []solve.Fold {
	union := map[int]bool{}
	for f, fold := range folds {
		if len(fold.Out) == 1 {
			continue
		}
		for _, i := range fold.Out {
			union[i] = true
		}
		if len(union) > most {
			return folds[:f]
		}
	}
	return folds
}

// leaveOutOfSample serves folds that are few and large, of which a sample of the rows tells nearly all.
func leaveOutOfSample(ctx context.Context, post Posterior, folder Folder) (held Held, count int, err error) {
	index := post.Data().Sample(plan.MostHeldWhole)
	p := post.Data().Subset(index)
	exact, err := solveDirect(ctx, p, plan.Direct, math.MaxInt64)
	if err != nil {
		return held, 0, err
	}
	folds := folder(p, p.Rows())
	missed, err := leaveOut(ctx, exact, folds)
	if err != nil {
		return held, 0, err
	}
	for f, fold := range folds {
		held.Add(problem.Pick(index, fold.Test()), missed[f])
	}
	return held, len(folds), nil
}

// leaveOut uses the factor where there is one, and otherwise the rows near each fold.
func leaveOut(ctx context.Context, post Posterior, folds []solve.Fold) ([]solve.Missed, error) {
	if len(folds) == 0 {
		return nil, nil
	}
	switch post := post.(type) {
	case *Shaped:
		return post.leaveOut(ctx, folds)
	case *Sparse:
		return post.leaveOut(ctx, folds)
	case *Exact:
		if post.solver == plan.Pseudoinverse && post.data.Noisy() { // then Cholesky's factor is likely to be safe
			if factored, err := solveDirect(ctx, post.data, plan.Cholesky, math.MaxInt64); err == nil {
				defer factored.direct.Peek().Release()
				post = factored
			}
		}
		if post.solver == plan.Pseudoinverse || post.direct.Peek() == nil && !post.job().Inverts(post.data.Len()) {
			break
		}
		d, err := post.Direct(ctx)
		if err != nil {
			return nil, err
		}
		return d.LeaveOut(ctx, folds)
	}
	local, err := newLocality(ctx, post.Data())
	if err != nil {
		return nil, err
	}
	missed := make([]solve.Missed, len(folds))
	return missed, local.each(ctx, len(folds), func(searcher *nearby.Searcher, f int) (err error) {
		missed[f], err = local.leaveOut(parallel.Serial(ctx), searcher, folds[f])
		return err
	})
}

// leaveOut predicts a fold from the nearest observations outside it.
func (l *locality) leaveOut(ctx context.Context, searcher *nearby.Searcher, fold solve.Fold) (solve.Missed, error) {
	test, out := l.data.Subset(fold.Test()), slices.Sorted(slices.Values(fold.Out))
	index, where := slices.Clone(l.anchors), test.Set.Locations()
	for _, k := range problem.Spaced(problem.Span(0, test.Len()), 4) {
		index = searcher.Nearest(index, where, k, nearbyRows/min(test.Len(), 2)+len(out), l.data.Len())
	}
	slices.Sort(index)
	index = slices.DeleteFunc(slices.Compact(index), func(i int) bool {
		_, found := slices.BinarySearch(out, i)
		return found
	})
	if len(index) <= l.data.Trend.Rows {
		return solve.Unpredicted(test.Len()), nil
	}
	rest, err := solveDirect(ctx, l.data.Subset(index), plan.Direct, math.MaxInt64)
	if err != nil {
		return solve.Missed{}, err
	}
	defer rest.direct.Peek().Release()
	return missedBy(ctx, rest, test)
}

// missedBy predicts observations that a posterior has not seen.
func missedBy(ctx context.Context, post Posterior, test *problem.Problem) (solve.Missed, error) {
	means, variances, err := post.Predict(ctx, test.Quantities, true)
	for i := 0; err == nil && i < test.Len(); i++ {
		means[i], variances[i] = test.Values[i]-means[i], variances[i]+test.Noise.Variance(i)
	}
	return solve.Missed{Residuals: means, Variances: variances}, err
}
