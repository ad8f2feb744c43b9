package model

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/internal/warp"
	"github.com/kernfit/kernfit/kernel"
)

// Moments is the one predictor. It returns the means of some functionals on the
// fitted scale and, if asked, the variances that the model claims for them.
//
// Where the prior has no meaning, or the answer overflows, place makes the error.
// If place is nil, such a functional has a mean of NaN and a variance of 0.
func (m *Model) Moments(
	ctx context.Context, set functional.Set, withVariance bool, place compile.Place,
) (means, variances []float64, err error) {
	const chunk = 6144
	report := progress.Large(ctx, "predicting", set.Len/4)
	means, variances = slices.Repeat([]float64{math.NaN()}, set.Len), make([]float64, set.Len)
	for from := 0; from < set.Len; from += chunk {
		some := set.Slice(from, min(from+chunk, set.Len))
		if err := m.checkRelated(some); err != nil {
			return nil, nil, err
		}
		q, index := m.Prior.Quantities(some), problem.Span(0, some.Len)
		if i, cause := m.Undefined(some, q); i >= 0 && place != nil {
			return nil, nil, place(from+i, cause)
		} else if i >= 0 {
			index = m.defined(some, q)
			q = q.Subset(index)
		}
		mean, variance, err := m.predict(ctx, q, withVariance)
		if err == nil && withVariance {
			err = m.addRelatedVariances(ctx, variance, some, index)
		}
		if err != nil {
			return nil, nil, err
		}
		for k, i := range index {
			if stats.Finite(mean[k] + variance[k]) {
				means[from+i], variances[from+i] = mean[k], variance[k]
			} else if place != nil {
				return nil, nil, place(from+i, "the prediction overflows there")
			}
		}
		report(float64(from+some.Len) / float64(set.Len))
	}
	return means, variances, nil
}

// defined lists the functionals at which the prior has a meaning.
func (m *Model) defined(set functional.Set, q problem.Quantities) []int {
	return slices.DeleteFunc(problem.Span(0, set.Len), func(i int) bool {
		bad, _ := m.Undefined(set.Slice(i, i+1), q.Slice(i, i+1))
		return bad >= 0
	})
}

// predict puts the prior model back into the posterior's means, and calibrates its variances.
func (m *Model) predict(
	ctx context.Context, q problem.Quantities, withVariance bool,
) (means, variances []float64, err error) {
	if err := problem.CheckSmooth(m.Posterior.Data().Kernel, q.Set); err != nil || q.Len() == 0 {
		return nil, nil, err
	}
	if means, variances, err = m.Posterior.Predict(ctx, q, withVariance); err != nil {
		return nil, nil, err
	}
	if !withVariance {
		variances = make([]float64, len(means))
	} else if err := m.averageVariances(ctx, q, means, variances); err != nil {
		return nil, nil, err
	}
	simd.Axpy(means[:len(q.Offset)], 1, q.Offset)
	simd.Scale(variances, m.functionFactor)
	return means, variances, nil
}

// Covariance returns the joint covariance that the model claims for some functionals, on the fitted scale.
func (m *Model) Covariance(ctx context.Context, set functional.Set) (dense.Matrix, error) {
	covariance, err := m.averageCovariance(ctx, m.Prior.Quantities(set))
	if err != nil {
		return covariance, err
	}
	simd.Scale(covariance.Data, m.functionFactor)
	return covariance, m.addRelatedCovariance(ctx, covariance, set)
}

// Request says what a prediction is to describe.
type Request struct {
	// Level is the probability that an interval holds.
	Level float64
	// MeanOnly skips the sds and intervals.
	MeanOnly bool
	// WithoutNoise asks about the function itself, and not a new measurement.
	WithoutNoise bool
}

// Latents returns what is known on the fitted scale of a measurement at each
// point. Its variances are 0 where the request has no use for them. sds, if not
// nil, holds each measurement's own sd, or NaN. place is as for Moments.
func (m *Model) Latents(
	ctx context.Context, points kernel.Points, sds []float64, r Request, place compile.Place,
) ([]likelihood.Latent, error) {
	filled, withVariance := m.Fill(points), !r.MeanOnly || !m.Scale().Linear()
	means, variances, err := m.Moments(ctx, functional.At(filled), withVariance, place)
	if err != nil {
		return nil, err
	}
	if withVariance {
		blanks, err := m.BlankVariances(ctx, points)
		if err != nil {
			return nil, err
		}
		simd.Axpy(variances[:len(blanks)], m.BlankShare(), blanks)
	}
	return m.latents(filled, means, variances, sds, r), nil
}

// latents adds the noise to the moments of values at some points.
// Under measures no row is a value, so values have none.
func (m *Model) latents(points kernel.Points, means, variances, sds []float64, r Request) []likelihood.Latent {
	latents := make([]likelihood.Latent, len(means))
	for i, mean := range means {
		latents[i] = likelihood.Latent{Mean: mean, Variance: variances[i]}
	}
	if ranged, ok := m.Scale().Warp.(*warp.Ranged); ok { // the rows cannot say whether growth goes on above them
		for i, mean := range means {
			doubt := ranged.Doubt(mean)
			latents[i].Variance += doubt * doubt
		}
	}
	if r.WithoutNoise || m.Spec.Measures != nil {
		return latents
	}
	for i, weight := range m.Weights(points) {
		if latents[i].Noise = m.claimedNoise(weight * m.rowNoise); sds != nil {
			latents[i].Noise = m.noiseFor(sds[i])
		}
	}
	m.Vary(latents, points)
	return latents
}

// networkAt is the mean of Moments for the value at one point, of a model that is a network. It allocates nothing.
func (m *Model) networkAt(point []float64) float64 {
	dim, network := m.Prior.Inputs.Dim(), m.Posterior.Network()
	buffer := scratch.Get(dim + 1)
	defer buffer.Release()
	x, value := kernel.Points{Data: buffer.Data[:dim], Len: 1, Dim: dim, Stride: 1}, buffer.Data[dim:dim+1]
	clear(x.Data[copy(x.Data, point):])
	m.Prior.Inputs.Complete(x)
	mean := m.Prior.Weight(x) * network.At(x)
	for t, term := range m.Prior.Trend {
		term.Evaluate(value, x)
		mean += network.Coefficients[t] * value[0]
	}
	if m.Prior.Mean != nil {
		m.Prior.Mean.Evaluate(value, x)
		mean += value[0]
	}
	return mean
}
