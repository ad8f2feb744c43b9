package posterior

import (
	"context"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
)

// WithSample returns the posterior with another sample of the observations that are in its sums.
func (s *Sparse) WithSample(sample *problem.Problem) *Sparse {
	n := &s.network
	return &Sparse{s.Sums, Network{Kernel: n.Kernel, Units: n.Units, Solution: n.Solution}, s.solved, sample}
}

// leaveOut takes each fold out of the sums. With N the noise of its observations, C their covariance under the units
// and e their residuals, they then miss by N (N - C)^-1 e, with the covariance N (N - C)^-1 N.
func (s *Sparse) leaveOut(ctx context.Context, folds []solve.Fold) ([]solve.Missed, error) {
	all := make([]solve.Missed, len(folds))
	return all, parallel.Try(ctx, len(folds), func(f int) error {
		ctx, out, tested := parallel.Serial(progress.Mute(ctx)), s.sample.Subset(folds[f].Out), folds[f].Tested
		residuals, err := Residuals(ctx, s, out)
		if err != nil {
			return err
		}
		n, noise := out.Len(), (&draft{units: s.network.Units}).batch(out).Variances
		prior, carried := s.features(out.Quantities, 0, n)
		free, sides := dense.New(n, n), dense.New(1+tested, n)
		dense.AddOuter(free, -1, carried, carried)
		for i := range n {
			free.Row(i)[i] += noise[i]
		}
		l, err := dense.Cholesky(ctx, n, free.Fill)
		if all[f] = solve.Unpredicted(tested); err != nil {
			return ctx.Err()
		}
		copy(sides.Row(0), residuals)
		for i := range tested {
			sides.Row(1 + i)[i] = noise[i]
		}
		l.SolveRows(sides)
		for i, variance := range functional.Variances(out.Kernel, out.Set)[:tested] {
			own, missed := sides.Row(1+i), max(variance-simd.Dot(prior.Row(i), prior.Row(i)), 0)
			all[f].Residuals[i], all[f].Variances[i] = simd.Dot(own, sides.Row(0)), simd.Dot(own, own)+missed
		}
		return nil
	})
}
