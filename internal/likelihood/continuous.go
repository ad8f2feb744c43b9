package likelihood

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/quadrature"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/warp"
)

// Continuous is the distribution of Warp^-1(mean + sd Z), held between Min and
// Max, for a standard variable Z. What falls beyond a bound lies on it.
type Continuous struct {
	Warp     warp.Warp
	Min, Max float64
	Standard Standard
}

// Plain is a normal variable with no warp and no bounds.
var Plain = Continuous{warp.None, math.Inf(-1), math.Inf(1), Normal}

// Linear reports whether the target is the latent variable itself.
func (c Continuous) Linear() bool { return c.Warp == warp.None && !c.bounded() }

func (c Continuous) bounded() bool { return !math.IsInf(c.Min, -1) || !math.IsInf(c.Max, 1) }

// At takes a value of the latent variable to the target's units.
func (c Continuous) At(z float64) float64 { return min(max(warp.Inverse(c.Warp, z), c.Min), c.Max) }

func (l Latent) sd() float64 { return math.Sqrt(l.Variance + l.Noise) }

// score returns the normal variable at which the target, were it not bounded, would be y.
func (c Continuous) score(l Latent, y float64) float64 {
	if math.IsInf(y, 0) {
		return y
	}
	return c.Standard.ToNormal((warp.Forward(c.Warp, y) - l.Mean) / max(l.sd(), 1e-150))
}

// momentNodes and momentWeights are a Gauss-Legendre rule on [0, 1].
var momentNodes, momentWeights = quadrature.Legendre(momentPoints)

const momentPoints = 40

// Moments implements Predictive. It integrates between the bounds, and adds the chance that lies on each.
func (c Continuous) Moments(l Latent) (mean, sd float64) {
	const reach = 6.5 // beyond it lies a chance of 1e-10
	if c.Linear() {
		return l.Mean, l.sd()
	}
	low, high := c.score(l, c.Min), c.score(l, c.Max)
	if low < -reach && high > reach {
		closed, ok := c.Warp.(interface {
			NormalMoments(mean, sd float64) (float64, float64)
		})
		if c.Warp == warp.None {
			return l.Mean, l.sd()
		} else if ok && c.Standard == Normal {
			return closed.NormalMoments(l.Mean, l.sd())
		}
	}
	low, high = min(max(low, -reach), reach), min(max(high, -reach), reach)
	values, weights := make([]float64, momentPoints+2), make([]float64, momentPoints+2)
	for k, node := range momentNodes {
		u := low + node*(high-low)
		values[k], weights[k] = l.Mean+l.sd()*c.Standard.FromNormal(u), u*u
	}
	simd.Exp(weights, weights, -0.5)
	simd.MulQuadratic(weights[:momentPoints], weights, momentWeights, 0, (high-low)/math.Sqrt(2*math.Pi), 0)
	for k, end := range []float64{low, -high} {
		values[momentPoints+k] = l.Mean + l.sd()*c.Standard.FromNormal(float64(1-2*k)*end)
		weights[momentPoints+k] = distuv.UnitNormal.CDF(end)
	}
	c.Warp.Inverse(values, values)
	return c.weightedMoments(values, weights)
}

// weightedMoments sums about one of the values, so that a large offset costs no digits.
func (c Continuous) weightedMoments(values, weights []float64) (mean, sd float64) {
	origin, total, square := min(max(values[len(values)/2], c.Min), c.Max), 0.0, 0.0
	for k, v := range values {
		v = min(max(v, c.Min), c.Max) - origin
		total, mean, square = total+weights[k], mean+weights[k]*v, square+weights[k]*v*v
	}
	mean /= total
	return min(max(origin+mean, c.Min), c.Max), math.Sqrt(max(square/total-mean*mean, 0))
}

// Quantile implements Predictive.
func (c Continuous) Quantile(p float64) func(Latent) float64 {
	z := c.Standard.FromNormal(distuv.UnitNormal.Quantile(p))
	return func(l Latent) float64 { return c.At(l.Mean + z*l.sd()) }
}

// CDF implements Predictive.
func (c Continuous) CDF(l Latent, y float64) (below, atMost float64) {
	chance := distuv.UnitNormal.CDF(c.score(l, y))
	switch {
	case y < c.Min:
		return 0, 0
	case y == c.Min:
		return 0, chance
	case y == c.Max:
		return chance, 1
	case y > c.Max:
		return 1, 1
	}
	return chance, chance
}

// LogDensity implements Predictive. A value beyond a bound counts as one on it.
func (c Continuous) LogDensity(l Latent, y float64) float64 {
	if y <= c.Min {
		return logNormalCDF(c.score(l, c.Min))
	}
	if y >= c.Max {
		return logNormalCDF(-c.score(l, c.Max))
	}
	sd := max(l.sd(), 1e-150)
	slope, _ := c.Warp.Derivatives(y)
	return c.Standard.LogDensity((warp.Forward(c.Warp, y)-l.Mean)/sd) + math.Log(slope/sd)
}

// logNormalCDF holds far into the lower tail, by the asymptotic series of Mills' ratio.
func logNormalCDF(u float64) float64 {
	if u > -30 {
		return math.Log(distuv.UnitNormal.CDF(u))
	}
	r := 1 / (u * u)
	return distuv.UnitNormal.LogProb(u) - math.Log(-u) + math.Log1p(r*(-1+r*(3-15*r)))
}
