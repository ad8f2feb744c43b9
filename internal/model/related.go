package model

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
)

// Followed returns the models of the targets that this one follows.
func (m *Model) Followed() (models []*Model) {
	for _, r := range m.Related {
		models = append(models, r.Fitted.(*Model))
	}
	return models
}

// CheckSmooth refuses a derivative that the function does not have, be it by its kernel or by a target that it follows.
func (m *Model) CheckSmooth(set functional.Set) error {
	if err := m.checkRelated(set); err != nil {
		return err
	}
	return problem.CheckSmooth(m.Posterior.Data().Kernel, m.Prior.Quantities(set).Set)
}

func (m *Model) checkRelated(set functional.Set) error {
	for _, r := range m.Related {
		for _, part := range set.Parts {
			if part.Points.Len == 0 || len(part.Points.Derivative) == 0 {
				continue
			}
			if err := r.CheckSmooth(r.Asked(functional.At(part.Points.Slice(0, 1)))); err != nil {
				return err
			}
		}
	}
	return nil
}

// loading returns the square of the factor on a related target.
func (m *Model) loading(r *compile.Related) float64 {
	return math.Pow(m.Posterior.Coefficients()[r.Term], 2)
}

// addRelatedVariances adds the doubt about the targets that this one follows, for the listed functionals.
func (m *Model) addRelatedVariances(ctx context.Context, variances []float64, set functional.Set, index []int) error {
	for _, r := range m.Related {
		_, own, err := r.Moments(ctx, r.Asked(set.Subset(index)), true, nil)
		if err != nil {
			return err
		}
		simd.Axpy(variances, m.loading(r), own)
	}
	return nil
}

func (m *Model) addRelatedCovariance(ctx context.Context, covariance dense.Matrix, set functional.Set) error {
	for _, r := range m.Related {
		own, err := r.Covariance(ctx, r.Asked(set))
		if err != nil {
			return err
		}
		simd.Axpy(covariance.Data, m.loading(r), own.Data)
	}
	return nil
}

// RelatedError returns the further error, in the target's units, at a new place where the targets that this one
// follows are not measured either. Its own held-out rows do not show that, since theirs stay in.
func (m *Model) RelatedError(ctx context.Context) (float64, error) {
	variance := 0.0
	for k, other := range m.Followed() {
		held, err := other.HeldOut(ctx)
		if err != nil {
			return 0, err
		}
		for _, l := range held.Latents {
			gain := m.Related[k].Gain(l.Mean)
			variance += m.loading(m.Related[k]) * gain * gain * l.Variance / float64(len(held.Rows))
		}
	}
	square := 0.0
	for _, y := range m.Rows.Targets() {
		if slope, _ := m.Scale().Warp.Derivatives(y); slope > 0 && variance > 0 {
			square += variance / (slope * slope) / float64(m.Rows.Len())
		}
	}
	return math.Sqrt(square), nil
}
