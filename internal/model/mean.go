package model

import (
	"context"
	"math"

	"gonum.org/v1/gonum/integrate/quad"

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
type WeightedMean struct{ Mean, SD float64 }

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
	size, values := len(weights), m.Describe(latents, Request{MeanOnly: true, WithoutNoise: r.WithoutNoise}).Mean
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
		means[k].SD = math.Sqrt(mehler(own, m.hermite(latents[k*size:][:size], r), weights))
	}
	return means, nil
}

// mehler returns the variance of a weighted sum, given the latents' covariance and a column of a_k for each.
func mehler(covariance, coefficients dense.Matrix, weights []float64) (variance float64) {
	n := len(weights)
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
			variance += coefficients.At(k, i) * simd.Dot(powers, coefficients.Row(k))
		}
	}
	return max(variance, 0)
}

// normalNodes and normalWeights are a Gauss-Hermite rule for the standard normal distribution.
var normalNodes, normalWeights = func() (nodes, weights []float64) {
	const count = 12
	nodes, weights = make([]float64, count), make([]float64, count)
	quad.Hermite{}.FixedLocations(nodes, weights, math.Inf(-1), math.Inf(1))
	simd.Scale(nodes, math.Sqrt2)
	simd.Scale(weights, 1/math.SqrtPi)
	return nodes, weights
}()

// hermite returns a column for each latent: the coefficients, from the first on, of the mean that it would predict if
// the function there were known.
func (m *Model) hermite(latents []likelihood.Latent, r Request) dense.Matrix {
	if !m.HasMedian() && m.Scale().Linear() {
		sds := dense.New(1, len(latents))
		for i, l := range latents {
			sds.Row(0)[i] = math.Sqrt(l.Variance)
		}
		return sds
	}
	d, coefficients := m.Distribution(r), dense.New(len(normalNodes)-1, len(latents))
	for i, l := range latents {
		center, _ := d.Moments(likelihood.Latent{Mean: l.Mean, Noise: l.Noise})
		for j, u := range normalNodes {
			h, _ := d.Moments(likelihood.Latent{Mean: l.Mean + u*math.Sqrt(l.Variance), Noise: l.Noise})
			previous, polynomial := 1.0, u
			for k := range coefficients.Rows {
				coefficients.Row(k)[i] += normalWeights[j] * (h - center) * polynomial
				degree := float64(k + 1)
				previous, polynomial = polynomial, (u*polynomial-math.Sqrt(degree)*previous)/math.Sqrt(degree+1)
			}
		}
	}
	return coefficients
}

// DescribeMeans gives each mean the distribution of a value of the function that has its mean and sd, so that its
// interval has the target's skew and bounds. It also returns the latents of those values.
func (m *Model) DescribeMeans(means []WeightedMean, r Request) (*result.Prediction, []likelihood.Latent) {
	latents := make([]likelihood.Latent, len(means))
	for i, mean := range means {
		latents[i] = m.matching(mean)
	}
	r.WithoutNoise = true
	p := m.Describe(latents, r)
	for i, mean := range means {
		if p.Mean[i] = mean.Mean; p.SD != nil {
			p.SD[i] = mean.SD
		}
	}
	return p, latents
}

// matching finds the latent at which the function has a mean and sd, by Newton's method on its mean and log sd.
func (m *Model) matching(want WeightedMean) likelihood.Latent {
	const step, tolerance = 1e-4, 1e-5
	d := m.Predictive.Function()
	if d.Linear() {
		return likelihood.Latent{Mean: want.Mean, Variance: want.SD * want.SD}
	}
	slope, _ := d.Warp.Derivatives(want.Mean)
	center, sd := m.FromTarget(want.Mean), min(want.SD*slope, 1e150)
	if !stats.Finite(center+sd) || sd == 0 {
		return likelihood.Latent{Mean: min(max(center, -1e150), 1e150)}
	}
	miss := func(center, sd float64) (inMean, inSD float64) {
		gotMean, gotSD := d.Moments(likelihood.Latent{Mean: center, Variance: sd * sd})
		return (gotMean - want.Mean) / want.SD, math.Log(gotSD / want.SD)
	}
	for range 40 {
		f, g := miss(center, sd)
		if math.Abs(f)+math.Abs(g) < tolerance {
			break
		}
		f1, g1 := miss(center+step*sd, sd)
		f2, g2 := miss(center, sd*math.Exp(step))
		scale := step / ((f1-f)*(g2-g) - (f2-f)*(g1-g))
		shift, growth := scale*(g*(f2-f)-f*(g2-g)), scale*(f*(g1-g)-g*(f1-f))
		if !stats.Finite(shift + growth) {
			break
		}
		damping := 1 / max(1, 2*math.Abs(shift), 2*math.Abs(growth))
		center, sd = center+damping*shift*sd, sd*math.Exp(damping*growth)
	}
	return likelihood.Latent{Mean: center, Variance: sd * sd}
}
