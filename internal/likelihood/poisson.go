package likelihood

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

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
		variance = max(variance, sd*sd/100)
		if math.Abs(mean-before) < sd/2 && math.Abs(math.Log(variance/sd/sd)) < 0.5 {
			break
		}
	}
	return matched(r, mean, variance)
}

func (p poisson) Measurement() Predictive { return count{p.Scale} }
