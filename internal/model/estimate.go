package model

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
)

// Slope returns the derivative of the mean by one input, at each row of a table.
func (m *Model) Slope(ctx context.Context, t *frame.Table, input string, r Request) (*result.Prediction, error) {
	derivative, err := m.Derivative([]string{input}, "the slope")
	if err != nil {
		return nil, err
	}
	located, err := m.Encoder.Locate(t)
	if err != nil {
		return nil, err
	}
	sds, err := located.Column(dataset.SD)
	if err != nil {
		return nil, err
	}
	points := located.Points
	points.Derivative = derivative
	p, err := m.Functionals(ctx, functional.At(points), sds, r, located.ErrorAt)
	if err != nil {
		return nil, err
	}
	return checked(located, p)
}

// Estimate returns values, derivatives and averages of the mean.
func (m *Model) Estimate(ctx context.Context, quantities []spec.Quantity, r Request) (*result.Prediction, error) {
	set, _, err := m.Setup.Functionals(quantities, "quantity", m.Posterior.Data().Kernel, compile.Finely)
	if err != nil {
		return nil, err
	}
	place := func(i int, cause string) error { return fault.Argument("quantity %d: %s", i+1, cause) }
	p, err := m.Functionals(ctx, set, nil, r, place)
	if err != nil {
		return nil, err
	}
	if err := m.sharpen(ctx, p, quantities, r, place); err != nil {
		return nil, err
	}
	if r.MeanOnly || m.Scale().Linear() {
		return p, nil
	}
	for i, q := range quantities {
		if len(q.Derivative) > 0 || q.Weight != "" {
			continue
		}
		one, err := m.warpedMean(ctx, q, WeightedMean{p.Mean[i], p.SD[i], p.SD[i]}, r,
			func(_ int, cause string) error { return place(i, cause) })
		if err != nil {
			return nil, err
		}
		p.SD[i], p.Lower[i], p.Upper[i] = one.SD[0], one.Lower[0], one.Upper[0]
	}
	return p, nil
}

// warpedMean completes the first-order answer for a value or a plain average. The higher orders of its variance come
// from a coarser rule, and its interval takes the target's skew and bounds.
func (m *Model) warpedMean(
	ctx context.Context, q spec.Quantity, first WeightedMean, r Request, place compile.Place,
) (*result.Prediction, error) {
	coarsely := compile.Quadrature{Tolerance: 1e-4, Nodes: plan.MostMeanNodes / 2}
	set, _, err := m.Setup.Functionals([]spec.Quantity{q}, "quantity", m.Posterior.Data().Kernel, coarsely)
	if err != nil {
		return nil, err
	}
	rule := set.Parts[0]
	weights := make([]float64, rule.Points.Len)
	for t := range weights {
		_, weights[t] = rule.Term(t)
	}
	coarse, err := m.WeightedMeans(ctx, rule.Points, weights, r, place)
	if err != nil {
		return nil, err
	}
	higher := coarse[0].SD*coarse[0].SD - coarse[0].Linear*coarse[0].Linear
	first.Linear = max(first.Linear, coarse[0].Linear)
	first.SD = math.Sqrt(first.Linear*first.Linear + max(higher, 0))
	p, _ := m.DescribeMeans([]WeightedMean{first}, r)
	return p, nil
}

// Functionals applies linear functionals to the mean, in the target's units. Their
// error bars are those of the function, and under a warp are good to first order.
// sds is as for Latents, and goes only with a set that has one point for each functional.
func (m *Model) Functionals(
	ctx context.Context, set functional.Set, sds []float64, r Request, place compile.Place,
) (*result.Prediction, error) {
	var (
		exact []float64
		err   error
	)
	if !m.Scale().Linear() {
		if set, exact, err = m.linearize(ctx, set, sds, r, place); err != nil {
			return nil, err
		}
	}
	means, variances, err := m.Moments(ctx, set, !r.MeanOnly, place)
	if err != nil {
		return nil, err
	}
	copy(means, exact)
	p := &result.Prediction{Mean: means}
	if r.MeanOnly {
		return p, nil
	}
	plain := likelihood.Plain
	plain.Standard = m.Predictive.Function().Standard
	lower, upper := plain.Quantile((1-r.Level)/2), plain.Quantile((1+r.Level)/2)
	p.SD, p.Lower, p.Upper = make([]float64, set.Len), make([]float64, set.Len), make([]float64, set.Len)
	for i, mean := range means {
		l := likelihood.Latent{Mean: mean, Variance: variances[i]}
		p.SD[i], p.Lower[i], p.Upper[i] = math.Sqrt(l.Variance), lower(l), upper(l)
	}
	return p, nil
}

// linearize applies functionals to the mean M(latent). It also returns the functionals of
// the latent function that they are to first order, in which each term has the gain dM/dz.
func (m *Model) linearize(
	ctx context.Context, set functional.Set, sds []float64, r Request, place compile.Place,
) (linear functional.Set, means []float64, err error) {
	linear, means = functional.Set{Len: set.Len}, make([]float64, set.Len)
	for _, part := range set.Parts {
		terms, gains, err := m.meanTerms(ctx, part.Points, sds, r, func(t int, cause string) error {
			owner, _ := part.Term(t)
			return place(owner, cause)
		})
		if err != nil {
			return linear, nil, err
		}
		for t, term := range terms {
			owner, weight := part.Term(t)
			means[owner] += weight * term
		}
		linear.Parts = append(linear.Parts, part.Scaled(gains))
	}
	return linear, means, nil
}

// meanTerms returns the derivative of the mean that some points ask for, and the gain at each.
//
// The mean is a function of the latent mean and variance. Its derivatives are central
// differences along the latent function's own Taylor expansion, which is smooth even
// where a solver's choice of nearby rows is not.
func (m *Model) meanTerms(
	ctx context.Context, p kernel.Points, sds []float64, r Request, place compile.Place,
) (terms, gains []float64, err error) {
	d, order := m.Distribution(r), len(p.Derivative)
	terms, gains = make([]float64, p.Len), make([]float64, p.Len)
	for corner := range 1 << order {
		steps, weight := make([]float64, order), 1.0
		for k, c := range p.Derivative {
			steps[k] = float64(1-2*(corner>>k&1)) * m.Schema.Inputs[c].Scale * math.Pow(10, float64(2*order-7))
			weight /= 2 * steps[k]
		}
		means, variances, err := m.Moments(ctx, taylor(p, steps), true, place)
		if err != nil {
			return nil, nil, err
		}
		for i, l := range m.latents(moved(p, steps), means, variances, sds, r) {
			mean, _ := d.Moments(l)
			terms[i] += weight * mean
			gains[i] += gain(d, l) / float64(int(1)<<order)
		}
	}
	return terms, gains, nil
}

// taylor returns the expansions of the values at some points, a step along each column of their derivative.
func taylor(p kernel.Points, steps []float64) functional.Set {
	set := functional.Set{Len: p.Len}
	for subset := range 1 << len(steps) {
		part, weights := functional.Part{Points: p}, slices.Repeat([]float64{1}, p.Len)
		part.Points.Derivative = nil
		for k, step := range steps {
			if subset>>k&1 == 1 {
				part.Points.Derivative = append(part.Points.Derivative, p.Derivative[k])
				simd.Scale(weights, step)
			}
		}
		set.Parts = append(set.Parts, part.Scaled(weights))
	}
	return set.Simplified()
}

// moved returns the points a step along each column of their derivative.
func moved(p kernel.Points, steps []float64) kernel.Points {
	out := functional.Gather(p, problem.Span(0, p.Len))
	for k, step := range steps {
		simd.Affine(out.Column(p.Derivative[k]), out.Column(p.Derivative[k]), step, 1)
	}
	return out
}

// gain is the derivative of a distribution's mean by the latent mean.
func gain(d likelihood.Predictive, l likelihood.Latent) float64 {
	step := max(1e-3*math.Sqrt(l.Variance+l.Noise), 1e-9*math.Abs(l.Mean), 1e-150)
	above, below := l, l
	above.Mean, below.Mean = l.Mean+step, l.Mean-step
	high, _ := d.Moments(above)
	low, _ := d.Moments(below)
	return (high - low) / (2 * step)
}
