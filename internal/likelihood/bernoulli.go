package likelihood

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/frame"
)

// Bernoulli names the likelihood of a target that is 0 or 1.
const Bernoulli = "bernoulli"

func init() {
	Register(Bernoulli, Family{
		New: func(c Continuous) Likelihood {
			c.Warp, c.Min, c.Max = probit{}, 0, 1
			return bernoulli{Gaussian{c}}
		},
		Refuses: func(y float64) string {
			if y != 0 && y != 1 {
				return "is neither 0 nor 1, as a pass-or-fail target must be"
			}
			return ""
		},
		OwnScale: true, NoiseSD: 1,
	})
}

// bernoulli is probit regression: a row is 1 where the latent function plus noise of sd 1 is above 0.
type bernoulli struct{ Gaussian }

func (bernoulli) Values(dst, recorded []float64) {
	for i, y := range recorded {
		dst[i] = 2*y - 1
	}
}

func (b bernoulli) Start(values []float64, _ []frame.Mark) []Site {
	sites := make([]Site, len(values))
	for i, v := range values {
		sign := math.Copysign(1, v)
		sites[i] = truncated(Row{Value: sign, Cavity: Latent{Variance: 1, Noise: 1}}, 0, sign)
	}
	return sites
}

func (bernoulli) Site(r Row) Site { return truncated(r, 0, 2*r.Recorded-1) }

func (b bernoulli) Measurement() Predictive { return outcome{b.Scale} }

// outcome is the distribution of a pass or fail. An interval of 0 to 1 would say nothing,
// so its quantiles are those of the chance itself.
type outcome struct{ chance Continuous }

func (outcome) score(l Latent) float64 { return l.Mean / math.Sqrt(1+l.Variance) }

func (o outcome) Moments(l Latent) (mean, sd float64) {
	mean = distuv.UnitNormal.CDF(o.score(l))
	return mean, math.Sqrt(mean * distuv.UnitNormal.CDF(-o.score(l)))
}

func (o outcome) Quantile(p float64) func(Latent) float64 {
	quantile := o.chance.Quantile(p)
	return func(l Latent) float64 { return quantile(Latent{Mean: l.Mean, Variance: l.Variance}) }
}

func (o outcome) CDF(l Latent, y float64) (below, atMost float64) {
	steps := [3]float64{0, distuv.UnitNormal.CDF(-o.score(l)), 1}
	return steps[int(min(max(math.Ceil(y), 0), 2))], steps[int(min(max(math.Floor(y)+1, 0), 2))]
}

func (o outcome) LogDensity(l Latent, y float64) float64 { return logNormalCDF((2*y - 1) * o.score(l)) }

// probit is the warp from a chance to its normal score.
type probit struct{}

func (probit) Forward(dst, y []float64) {
	for i, v := range y {
		if dst[i] = v; !math.IsNaN(v) {
			dst[i] = distuv.UnitNormal.Quantile(min(max(v, 0), 1))
		}
	}
}

func (probit) Inverse(dst, z []float64) {
	for i, v := range z {
		dst[i] = distuv.UnitNormal.CDF(v)
	}
}

func (probit) Derivatives(y float64) (first, second float64) {
	z := distuv.UnitNormal.Quantile(min(max(y, 0), 1))
	first = 1 / distuv.UnitNormal.Prob(z)
	return first, z * first * first
}
