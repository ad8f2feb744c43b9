package model

import (
	"context"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
)

// Draws returns the posterior under each draw of the hyperparameters, or nil.
//
// The model's mean is that of its own posterior. Its variance is the mean square error of that
// mean over the draws: their own variance, plus the square of how far their means lie from it.
func (m *Model) Draws(ctx context.Context) ([]posterior.Posterior, error) {
	if len(m.Spec.Draws) == 0 {
		return nil, nil
	}
	draws, err := m.draws.Get(func() (*[]posterior.Posterior, error) {
		problems, err := m.Setup.Draws(m.Posterior.Data(), m.Record.Rows)
		if err != nil {
			return nil, err
		}
		draws, options := make([]posterior.Posterior, len(problems)), posterior.Options{}
		options.Job = plan.Job{Solver: plan.Auto, Features: m.Spec.Features(), Memory: m.Memory, StayExact: true}
		for k, p := range problems {
			if draws[k], _, err = posterior.Solve(ctx, p, options); err != nil {
				return nil, err
			}
		}
		return &draws, nil
	})
	if err != nil {
		return nil, err
	}
	return *draws, nil
}

// averageVariances replaces the variances of the posterior's means by their average over any draws.
func (m *Model) averageVariances(ctx context.Context, q problem.Quantities, means, variances []float64) error {
	draws, err := m.Draws(ctx)
	if draws == nil {
		return err
	}
	clear(variances)
	for _, draw := range draws {
		own, ownVariances, err := draw.Predict(ctx, q, true)
		if err != nil {
			return err
		}
		for i, mean := range own {
			variances[i] += (ownVariances[i] + (mean-means[i])*(mean-means[i])) / float64(len(draws))
		}
	}
	return nil
}

// averageCovariance is the posterior's covariance, or its average over the draws.
func (m *Model) averageCovariance(ctx context.Context, q problem.Quantities) (dense.Matrix, error) {
	draws, err := m.Draws(ctx)
	if err != nil {
		return dense.Matrix{}, err
	}
	if draws == nil {
		return m.Posterior.Covariance(ctx, q)
	}
	means, _, err := m.Posterior.Predict(ctx, q, false)
	if err != nil {
		return dense.Matrix{}, err
	}
	average, share := dense.New(q.Len(), q.Len()), 1/float64(len(draws))
	for _, draw := range draws {
		covariance, err := draw.Covariance(ctx, q)
		if err != nil {
			return average, err
		}
		gaps, _, err := draw.Predict(ctx, q, false)
		if err != nil {
			return average, err
		}
		simd.Axpy(gaps, -1, means)
		for i, gap := range gaps {
			simd.Axpy(average.Row(i), share, covariance.Row(i))
			simd.Axpy(average.Row(i), share*gap, gaps)
		}
	}
	return average, nil
}
