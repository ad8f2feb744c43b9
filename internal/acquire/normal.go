// Package acquire scores a run by what its uncertain results promise: the expected gain on the best so far, for one
// aim or several, and the chance of meeting limits. Scores are logarithms, so they still guide a search where the
// values themselves would underflow.
package acquire

import "math"

// Normal is the belief about one result.
type Normal struct{ Mean, SD float64 }

const logSqrt2Pi = 0.91893853320467274178

// logDensity is log phi(z), for the standard normal density phi.
func logDensity(z float64) float64 { return -z*z/2 - logSqrt2Pi }

// tailStart is where the continued fraction takes over from erfc.
const tailStart = -4

// millsTail is r in Mills's ratio Phi(-t)/phi(t) = 1/(t + r), where r = 1/(t + 2/(t + 3/(t + ...))).
func millsTail(t float64) (r float64) {
	for k := 6 + math.Floor(140/t); k > 0; k-- {
		r = k / (t + r)
	}
	return r
}

// logCDF is log Phi(z).
func logCDF(z float64) float64 {
	if z > tailStart {
		return math.Log(math.Erfc(-z/math.Sqrt2) / 2)
	}
	return logDensity(z) - math.Log(millsTail(-z)-z)
}

// logImprovement is log h(z), where h(z) = E max(z + N, 0) = phi(z) + z Phi(z) for a standard normal N.
func logImprovement(z float64) float64 {
	if z > tailStart {
		return math.Log(math.Exp(logDensity(z)) + z*math.Erfc(-z/math.Sqrt2)/2)
	}
	// With t = -z, h/phi = 1 - t/(t + r) = r/(t + r), in which nothing cancels.
	r := millsTail(-z)
	return logDensity(z) + math.Log(r/(r-z))
}

// logApproach is log E max(width - |miss + N|, 0): the expected improvement on missing a value by width. It is the
// second difference of h about -|miss|.
func logApproach(miss, width float64) float64 {
	z := -math.Abs(miss)
	if width*(1-z) < 1e-3 { // h'' = phi
		return 2*math.Log(width) + logDensity(z)
	}
	first := logImprovement(z + width)
	return first + math.Log1p(math.Exp(logImprovement(z-width)-first)-2*math.Exp(logImprovement(z)-first))
}

// negligible is the difference of logarithms past which the smaller term is lost to rounding.
const negligible = 37

// logSum is log(exp(a) + exp(b)).
func logSum(a, b float64) float64 {
	a, b = max(a, b), min(a, b)
	if !(a-b < negligible) {
		return a
	}
	return a + math.Log1p(math.Exp(b-a))
}

// logDifference is log(exp(a) - exp(b)), or -Inf if that is not positive.
func logDifference(a, b float64) float64 {
	switch {
	case a <= b:
		return math.Inf(-1)
	case a-b > negligible:
		return a
	}
	return a + math.Log(-math.Expm1(b-a))
}

// LogChance is the log of the chance that the result lies between two bounds, either of which may be infinite.
func (n Normal) LogChance(least, most float64) float64 {
	low, high := (least-n.Mean)/n.SD, (most-n.Mean)/n.SD
	if low > -high { // the lower tail is the accurate one
		low, high = -high, -low
	}
	return logDifference(logCDF(high), logCDF(low))
}

// LogWorth is the log of 1 - sqrt(noise/(variance + noise)). It discounts a measurement whose noise, a variance,
// would drown what is still unknown at its point.
func (n Normal) LogWorth(noise float64) float64 {
	variance := n.SD * n.SD
	total := variance + noise
	return math.Log(variance / total / (1 + math.Sqrt(noise/total)))
}
