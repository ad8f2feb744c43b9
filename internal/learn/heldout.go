package learn

import (
	"context"
	"errors"
	"slices"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
)

// CrossValidate predicts each fold from the observations outside it, under the best numbers and under
// numbers that were learned without it. With few rows the first is too hopeful, as the lengths have been
// fitted to those same rows. partOf deals the observations into parts, and gives -1 to those that always stay.
func (r *Result) CrossValidate(
	ctx context.Context, folds []solve.Fold, partOf []int,
) (plain, relearned []solve.Missed, err error) {
	p := r.candidate.Problem
	whole := r.candidate.blocks([][]int{problem.Span(0, p.Len())})[0]
	plain, spread, err := r.leaveOut(ctx, whole, folds)
	if err != nil {
		return nil, nil, err
	}
	relearned = slices.Clone(plain)
	return plain, relearned, parallel.Try(ctx, slices.Max(partOf)+1, func(part int) error {
		ctx := parallel.Serial(ctx)
		own := slices.DeleteFunc(problem.Span(0, len(folds)), func(f int) bool {
			return partOf[folds[f].Out[0]] != part
		})
		rest := slices.DeleteFunc(problem.Span(0, p.Len()), func(i int) bool { return partOf[i] == part })
		if len(own) == 0 || len(rest) < 2 {
			return nil
		}
		without, err := r.Again(ctx, p.Subset(rest))
		if err != nil {
			return err
		}
		missed, ownSpread, err := without.leaveOut(ctx, whole, problem.Pick(folds, own))
		for k := 0; err == nil && k < len(own); k++ {
			relearned[own[k]] = missed[k].Times(spread / ownSpread)
		}
		return err
	})
}

// leaveOut also returns the spread of the values, which a learned warp of the target changes.
func (r *Result) leaveOut(
	ctx context.Context, whole block, folds []solve.Fold,
) (missed []solve.Missed, spread float64, err error) {
	solved, err := r.candidate.solve(ctx, whole, r.Values())
	if errors.Is(err, solve.ErrSingular) {
		for _, fold := range folds {
			missed = append(missed, solve.Unpredicted(fold.Tested))
		}
		return missed, 1, nil
	} else if err != nil {
		return nil, 0, err
	}
	defer solved.Release()
	_, spread = stats.MeanSD(problem.Pick(solved.problem.Observed(), whole.data.Rows()))
	missed, err = solved.LeaveOut(ctx, folds)
	return missed, max(spread, 1e-150), err
}

// LocalVariance returns the median variance of an observation, given the others of a compact block.
// It is 0 if the block is singular.
func (r *Result) LocalVariance(ctx context.Context) (float64, error) {
	at, err := r.sample(ctx, stage{block: 1000, blocks: 1}, nil)
	if err != nil {
		return 0, err
	}
	median := func(_ *problem.Problem, _, _, variances []float64) (float64, error) {
		return stats.Median(variances), nil
	}
	variance, err := r.loss(ctx, LeaveOneOutLoss(median), at.groups[1])
	if !stats.Finite(variance) {
		return 0, err
	}
	return variance, err
}
