package likelihood

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/frame"
)

// matched returns the site under which the row's noisy latent value has some mean and variance, given
// its cavity. That is one step of expectation propagation. All rows take their steps at once, so a
// row that has a site already moves only part of the way.
func matched(r Row, mean, variance float64) Site {
	const step, weakest = 0.7, 1e-6
	prior := max(r.Cavity.Variance+r.Cavity.Noise, 1e-300)
	gain := min(max(1-variance/prior, weakest), 1-1e-9)
	// The site's precision as a function's value, and that times its value less the row's own.
	precision := 1 / (r.Cavity.Noise + prior*(1-gain)/gain)
	pull := precision * (r.Cavity.Mean - r.Value + (mean-r.Cavity.Mean)/gain)
	if old := r.Site.Factor*r.Cavity.Noise + r.Site.Extra; r.Site.Extra > 0 {
		precision, pull = step*precision+(1-step)/old, step*pull+(1-step)*r.Site.Shift/old
	}
	return Site{Shift: pull / precision, Factor: 1, Extra: max(1/precision-r.Cavity.Noise, 0)}
}

// truncated returns the site of a row whose noisy latent value lies on one side of a threshold: above for a sign of 1.
func truncated(r Row, threshold, sign float64) Site {
	sd := max(r.Cavity.sd(), 1e-150)
	u := sign * (r.Cavity.Mean - threshold) / sd
	h := hazard(u)
	return matched(r, r.Cavity.Mean+sign*sd*h, sd*sd*(1-h*(h+u)))
}

// BeyondBound returns the root mean square of a residual of which only a bound is known.
func BeyondBound(l Latent, bound float64, mark frame.Mark) float64 {
	sd := max(l.sd(), 1e-150)
	u := (l.Mean - bound) / sd
	if mark == frame.Below {
		u = -u
	}
	return sd * math.Sqrt(max(1-u*hazard(u), 0))
}

// hazard is the inverse of Mills' ratio.
func hazard(u float64) float64 { return math.Exp(distuv.UnitNormal.LogProb(u) - logNormalCDF(u)) }
