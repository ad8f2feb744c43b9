package search

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// logImprovement is log h(z), where h(z) = E max(z + N, 0) = phi(z) + z Phi(z) for
// a standard normal N. It stays accurate far below z = -38, where h underflows.
func logImprovement(z float64) float64 {
	if z > -4 {
		return math.Log(distuv.UnitNormal.Prob(z) + z*math.Erfc(-z/math.Sqrt2)/2)
	}
	// With t = -z, Mills's ratio is 1/(t + r) for r = 1/(t + 2/(t + 3/(t + ...))).
	// So h/phi = 1 - t/(t + r) = r/(t + r), in which nothing cancels.
	t, r := -z, 0.0
	for k := 40.0; k > 0; k-- {
		r = k / (t + r)
	}
	return distuv.UnitNormal.LogProb(z) + math.Log(r) - math.Log(t+r)
}

// logApproach is log E max(width - |miss + N|, 0): the expected improvement on
// missing a value by width. It is the second difference of h about -|miss|.
func logApproach(miss, width float64) float64 {
	z := -math.Abs(miss)
	if width*(1-z) < 1e-3 { // h'' = phi
		return 2*math.Log(width) + distuv.UnitNormal.LogProb(z)
	}
	first := logImprovement(z + width)
	return first + math.Log1p(math.Exp(logImprovement(z-width)-first)-2*math.Exp(logImprovement(z)-first))
}

// logWorth is the log of 1 - sqrt(noise/(variance + noise)). It discounts a
// measurement whose noise would drown what is still unknown at its point.
func logWorth(variance, noise float64) float64 {
	total := variance + noise
	return math.Log(variance / total / (1 + math.Sqrt(noise/total)))
}
