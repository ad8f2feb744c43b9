package likelihood

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/warp"
)

// Poisson names the likelihood of counts.
const Poisson = "poisson"

func init() {
	Register(Poisson, Family{
		New: func(c Continuous) Likelihood {
			if c.Min = max(c.Min, 0); c.Warp == warp.None {
				c.Warp = warp.Log
			}
			return poisson{Gaussian{c}}
		},
		Refuses: func(y float64) string {
			if y < 0 || y != math.Floor(y) {
				return "is no count; poisson noise needs whole numbers from 0 up"
			}
			return ""
		},
		OwnScale: true,
	})
}

// poisson is counts whose rate is the inverse warp of the latent function plus noise.
// That noise is what the counts scatter by beyond Poisson's own.
type poisson struct{ Gaussian }

// Values adds a half, so that a count of 0 has a logarithm.
func (p poisson) Values(dst, recorded []float64) {
	copy(dst, recorded)
	floats.AddConst(0.5, dst)
	p.Scale.Warp.Forward(dst, dst)
}

// spread is the variance that a count leaves of its own value on the fitted scale.
func (p poisson) spread(value float64) float64 {
	rate := max(warp.Inverse(p.Scale.Warp, value), 0.5)
	slope, _ := p.Scale.Warp.Derivatives(rate)
	return slope * slope * rate
}

func (p poisson) Start(values []float64, _ []frame.Mark) []Site {
	sites := make([]Site, len(values))
	for i, v := range values {
		sites[i] = Site{Factor: 1, Extra: p.spread(v)}
	}
	return sites
}

// Site takes the moments of the cavity times the count's chance by the trapezoid
// rule, on nodes that it centers anew on each estimate.
func (p poisson) Site(r Row) Site {
	const nodes, reach = 41, 7.0
	var z, rates, weights [nodes]float64
	prior, own := max(r.Cavity.Variance+r.Cavity.Noise, 1e-300), p.spread(r.Value)
	mean, variance := (r.Cavity.Mean*own+r.Value*prior)/(own+prior), own*prior/(own+prior)
	for range 6 {
		sd, before := math.Sqrt(variance), mean
		floats.Span(z[:], mean-reach*sd, mean+reach*sd)
		p.Scale.Warp.Inverse(rates[:], z[:])
		for k, rate := range rates {
			rate = max(rate, 1e-300)
			weights[k] = r.Recorded*math.Log(rate) - rate - (z[k]-r.Cavity.Mean)*(z[k]-r.Cavity.Mean)/(2*prior)
		}
		floats.AddConst(-floats.Max(weights[:]), weights[:])
		simd.Exp(weights[:], weights[:], 1)
		mean, variance = stat.PopMeanVariance(z[:], weights[:])
		if variance = max(variance, sd*sd/100); math.Abs(mean-before) < sd/2 && math.Abs(math.Log(variance/sd/sd)) < 0.5 {
			break
		}
	}
	return matched(r, mean, variance)
}

func (p poisson) Measurement() Predictive { return count{p.Scale} }

// count is the distribution of a Poisson count whose rate is uncertain. It is the
// negative binomial with the same mean and variance, which are exact.
type count struct{ rate Continuous }

func (c count) Moments(l Latent) (mean, sd float64) {
	mean, sd = c.rate.Moments(l)
	return mean, math.Sqrt(mean + sd*sd)
}

// binomial returns the distribution of the count at one latent.
func (c count) binomial(l Latent) negativeBinomial {
	mean, sd := c.rate.Moments(l)
	mean = min(max(mean, 1e-12), 1e15)
	return negativeBinomial{mean, min(max(mean*mean/(sd*sd), 1e-6), 1e6*(1+mean))}
}

// negativeBinomial has the variance mean + mean^2/size.
type negativeBinomial struct{ mean, size float64 }

func (n negativeBinomial) atMost(y float64) float64 {
	if y < 0 {
		return 0
	}
	return mathext.RegIncBeta(n.size, math.Floor(min(y, 1e18))+1, n.size/(n.size+n.mean))
}

func (c count) Quantile(p float64) func(Latent) float64 {
	z := distuv.UnitNormal.Quantile(p)
	return func(l Latent) float64 {
		n := c.binomial(l)
		sd := math.Sqrt(n.mean + n.mean*n.mean/n.size)
		// The normal quantile is near, so the bracket grows from there.
		low := math.Floor(max(n.mean+z*sd, 0))
		high := low
		for step := 1.0; low >= 0 && n.atMost(low) >= p; step *= 2 {
			low, high = max(low-step, -1), low
		}
		for step := 1.0; n.atMost(high) < p && high < 1e18; step *= 2 {
			low, high = high, high+step
		}
		return low + 1 + float64(sort.Search(int(high-low)-1, func(k int) bool { return n.atMost(low+1+float64(k)) >= p }))
	}
}

func (c count) CDF(l Latent, y float64) (below, atMost float64) {
	n := c.binomial(l)
	return n.atMost(math.Ceil(y) - 1), n.atMost(y)
}

func (c count) LogDensity(l Latent, y float64) float64 {
	n := c.binomial(l)
	return -mathext.Lbeta(n.size, y+1) - math.Log(n.size+y) - n.size*math.Log1p(n.mean/n.size) - y*math.Log1p(n.size/n.mean)
}
