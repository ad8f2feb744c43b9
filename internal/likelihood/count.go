package likelihood

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/simd"
)

// count is the distribution of a Poisson count whose rate is uncertain. A count is at most y where the
// rate is below a Gamma(y + 1) variable, so its chances are means over that variable. Where the rate
// is much the surer of the two, they are those of the negative binomial with the same mean and variance.
type count struct{ rate Continuous }

// greatestCount keeps each count exact in a float.
const greatestCount = 1e15

func (c count) Moments(l Latent) (mean, sd float64) {
	mean, sd = c.rate.Moments(l)
	return mean, math.Sqrt(mean + sd*sd)
}

// negativeBinomial has the variance mean + mean^2/size.
type negativeBinomial struct{ mean, size float64 }

func (c count) binomial(l Latent) negativeBinomial {
	mean, sd := c.rate.Moments(l)
	mean = min(max(mean, 1e-12), greatestCount)
	return negativeBinomial{mean, min(max(mean*mean/(sd*sd), 1e-6), 1e6*(1+mean))}
}

// smooth reports whether the rate's density is smooth between the nodes of the gammaRule for y.
func (c count) smooth(l Latent, y float64) bool {
	slope, _ := c.rate.Warp.Derivatives(y + 1)
	return c.rate.Min <= 0 && math.IsInf(c.rate.Max, 1) && l.sd() > 0.35*slope*math.Sqrt(y+1)
}

const gammaNodes = 64

// gammaRule is the trapezoid rule in the logarithm of a Gamma variable. Its weights add up to 1.
func gammaRule(shape float64) (nodes, weights [gammaNodes]float64) {
	reach := 7 / math.Sqrt(shape)
	floats.Span(weights[:], -reach-14/shape, min(reach, 4))
	for k, t := range weights {
		growth := math.Expm1(t)
		nodes[k], weights[k] = shape*(1+growth), shape*(t-growth)
	}
	simd.Exp(weights[:], weights[:], 1)
	floats.Scale(1/floats.Sum(weights[:]), weights[:])
	return nodes, weights
}

// atMost returns the chance of a count of at most y, for a whole y.
func (c count) atMost(l Latent, y float64) float64 {
	if y < 0 {
		return 0
	}
	if y = min(y, greatestCount); !c.smooth(l, y) {
		n := c.binomial(l)
		return mathext.RegIncBeta(n.size, y+1, n.size/(n.size+n.mean))
	}
	nodes, weights := gammaRule(y + 1)
	c.rate.Warp.Forward(nodes[:], nodes[:])
	for k, z := range nodes {
		nodes[k] = distuv.UnitNormal.CDF(c.rate.Standard.ToNormal((z - l.Mean) / l.sd()))
	}
	return min(floats.Dot(nodes[:], weights[:]), 1)
}

func (c count) Quantile(p float64) func(Latent) float64 {
	z, rateQuantile := distuv.UnitNormal.Quantile(p), c.rate.Quantile(p)
	return func(l Latent) float64 {
		// The two spreads, added in squares, come near, so the bracket grows from there.
		median := c.rate.At(l.Mean)
		guess := median + math.Copysign(math.Hypot(rateQuantile(l)-median, z*math.Sqrt(median)), z)
		if !(guess < greatestCount) {
			return rateQuantile(l)
		}
		reaches := func(y float64) bool { return c.atMost(l, y) >= p }
		low := math.Floor(max(guess, 0))
		high := low
		for step := 1.0; low >= 0 && reaches(low); step *= 2 {
			low, high = max(low-step, -1), low
		}
		for step := 1.0; high < greatestCount && !reaches(high); step *= 2 {
			low, high = high, high+step
		}
		low++
		return low + float64(sort.Search(int(high-low), func(k int) bool { return reaches(low + float64(k)) }))
	}
}

func (c count) CDF(l Latent, y float64) (below, atMost float64) {
	atMost = c.atMost(l, math.Floor(y))
	return min(c.atMost(l, math.Ceil(y)-1), atMost), atMost
}

// LogDensity is the mean of the rate's density over the Gamma variable. At 0 it is that of the CDF,
// since the rate may itself be 0.
func (c count) LogDensity(l Latent, y float64) float64 {
	if !c.smooth(l, y) {
		n := c.binomial(l)
		return -mathext.Lbeta(n.size, y+1) - math.Log(n.size+y) -
			n.size*math.Log1p(n.mean/n.size) - y*math.Log1p(n.size/n.mean)
	}
	nodes, terms := gammaRule(y + 1)
	for k, rate := range nodes {
		if terms[k] = math.Log(terms[k]); y == 0 {
			terms[k] += logNormalCDF(c.rate.score(l, rate))
		} else {
			terms[k] += c.rate.LogDensity(l, rate)
		}
	}
	return floats.LogSumExp(terms[:])
}
