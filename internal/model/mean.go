package model

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/result"
)

// WeightedMean is a weighted mean of the predictions at some nodes, in the target's units, and its sd.
type WeightedMean struct {
	Mean, SD float64
	// Linear is the sd of the part that is linear in the latent function.
	Linear float64
}

// WeightedMeans cuts some nodes into runs, which share one list of weights, and returns the mean over each.
//
// A prediction is a function h(u) = sum_k a_k He_k(u)/sqrt(k!) of a standard normal u. By Mehler's formula, two whose
// latents have the correlation rho have the covariance sum_k a_k b_k rho^k, from k = 1. That holds under any warp.
func (m *Model) WeightedMeans(
	ctx context.Context, nodes kernel.Points, weights []float64, r Request, place compile.Place,
) ([]WeightedMean, error) {
	latents, err := m.Latents(ctx, nodes, nil, r, place)
	if err != nil {
		return nil, err
	}
	size, values := len(weights), m.Averageable(latents, r)
	means := make([]WeightedMean, nodes.Len/size)
	for k := range means {
		means[k].Mean = simd.Dot(weights, values[k*size:])
	}
	if r.MeanOnly {
		return means, nil
	}
	covariance, err := m.Covariance(ctx, functional.At(nodes))
	if err != nil {
		return nil, err
	}
	for k := range means {
		own := covariance.View(k*size, k*size, size, size)
		variances := mehler(own, m.hermite(latents[k*size:][:size], r), weights)
		means[k].SD, means[k].Linear = math.Sqrt(max(floats.Sum(variances), 0)), math.Sqrt(max(variances[0], 0))
	}
	return means, nil
}

// Averageable returns each latent's mean in the target's units. An angle is not turned back at 360, so that those on
// both sides of north average to north.
func (m *Model) Averageable(latents []likelihood.Latent, r Request) []float64 {
	return m.Describe(latents, Request{MeanOnly: true, WithoutNoise: r.WithoutNoise || m.Scale().Linear()}).Mean
}

// mehler returns the variance of a weighted sum by order k, given the latents' covariance and a column of a_k for each.
func mehler(covariance, coefficients dense.Matrix, weights []float64) []float64 {
	n, variances := len(weights), make([]float64, coefficients.Rows)
	scales, correlations, powers := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range scales {
		scales[i] = 1 / math.Sqrt(max(covariance.At(i, i), 1e-300))
	}
	for k := range coefficients.Rows {
		simd.Mul(coefficients.Row(k), coefficients.Row(k), weights)
	}
	for i := range n {
		for j, c := range covariance.Row(i) {
			correlations[j], powers[j] = min(max(c*scales[i]*scales[j], -1), 1), 1
		}
		correlations[i] = 1
		for k := range coefficients.Rows {
			simd.Mul(powers, powers, correlations)
			variances[k] += coefficients.At(k, i) * simd.Dot(powers, coefficients.Row(k))
		}
	}
	return variances
}

// hermite returns a column for each latent: the coefficients, from the first on, of the mean that it would predict if
// the function there were known.
func (m *Model) hermite(latents []likelihood.Latent, r Request) dense.Matrix {
	const orders = 8
	if m.Scale().Linear() {
		sds := dense.New(1, len(latents))
		for i, l := range latents {
			sds.Row(0)[i] = math.Sqrt(l.Variance)
		}
		return sds
	}
	d, rule, coefficients := m.Distribution(r), m.latentRule(), dense.New(len(latents), orders+1)
	for i, l := range latents {
		rule.expand(coefficients.Row(i), func(z float64) float64 {
			mean, _ := d.Moments(likelihood.Latent{Mean: l.Mean + z*math.Sqrt(l.Variance), Noise: l.Noise})
			return mean
		})
	}
	return coefficients.Transposed()
}

// latentRule is the trapezoid rule for a standard normal u, with the standardized latent value z at each node.
type latentRule struct{ u, z, weights [17]float64 }

func (m *Model) latentRule() (rule latentRule) {
	const step = 0.8 // It integrates the normal density to 1e-13.
	for j := range rule.u {
		u := step * float64(j-len(rule.u)/2)
		rule.u[j], rule.z[j] = u, m.Predictive.Function().Standard.FromNormal(u)
		rule.weights[j] = step * distuv.UnitNormal.Prob(u)
	}
	return rule
}

// expand sets a to the coefficients of h from the first on. The last takes all the variance that the others leave.
func (rule *latentRule) expand(a []float64, h func(z float64) float64) {
	values, last := rule.z, len(a)-1
	for j, z := range rule.z {
		values[j] = h(z)
	}
	mean, variance := stat.PopMeanVariance(values[:], rule.weights[:])
	clear(a)
	for j, u := range rule.u {
		previous, polynomial := 1.0, u
		for k := range last {
			a[k] += rule.weights[j] * (values[j] - mean) * polynomial
			degree := float64(k + 1)
			previous, polynomial = polynomial, (u*polynomial-math.Sqrt(degree)*previous)/math.Sqrt(degree+1)
		}
	}
	a[last] = math.Sqrt(max(variance-simd.Dot(a, a), 0))
}

// DescribeMeans gives each mean the distribution of a value of the function that is like it, so that its
// interval has the target's skew and bounds. It also returns the latents of those values.
func (m *Model) DescribeMeans(means []WeightedMean, r Request) (*result.Prediction, []likelihood.Latent) {
	latents, rule := make([]likelihood.Latent, len(means)), m.latentRule()
	for i, mean := range means {
		latents[i] = m.matching(mean, &rule)
	}
	r.WithoutNoise = true
	p := m.Describe(latents, r)
	if m.Scale().Linear() {
		return p, latents
	}
	for i, mean := range means {
		if p.Mean[i] = mean.Mean; p.SD != nil {
			p.SD[i] = mean.SD
		}
	}
	return p, latents
}

// matching finds the latent at which the function has a mean, and a linear part of the same sd. The whole sd would be a
// poor guide, since under a strong warp it is set by the far tail.
func (m *Model) matching(want WeightedMean, rule *latentRule) likelihood.Latent {
	const steps, tolerance = 30, 1e-4
	d := m.Predictive.Function()
	if d.Linear() {
		turned, _ := m.Predictive.Measurement().Moments(likelihood.Latent{Mean: want.Mean}) // if it is an angle
		return likelihood.Latent{Mean: turned, Variance: want.SD * want.SD}
	}
	slope, _ := d.Warp.Derivatives(want.Mean)
	center, sd := m.FromTarget(want.Mean), want.Linear*slope
	if !stats.Finite(center+sd) || sd == 0 {
		return likelihood.Latent{Mean: min(max(center, -1e150), 1e150)}
	}
	for range steps {
		for range steps {
			l := likelihood.Latent{Mean: center, Variance: sd * sd}
			mean, _ := d.Moments(l)
			if math.Abs(want.Mean-mean) <= tolerance*want.Linear {
				break
			}
			center += min(max((want.Mean-mean)/max(gain(d, l), 1e-300), -sd), sd)
		}
		var a [2]float64
		rule.expand(a[:], func(z float64) float64 { return d.At(center + sd*z) })
		if math.Abs(want.Linear-a[0]) <= tolerance*want.Linear {
			break
		}
		sd *= min(max(want.Linear/max(a[0], 1e-300), 0.5), 2)
	}
	return likelihood.Latent{Mean: center, Variance: sd * sd}
}
