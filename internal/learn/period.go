package learn

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// StrongestPeriod returns the highest peak of the periodogram of values at x,
// once a straight line is taken out.
func StrongestPeriod(x, values []float64, shortest, longest float64) float64 {
	const oversampling, mostFrequencies = 8, 20_000
	low, span := slices.Min(x), slices.Max(x)-slices.Min(x)
	if span == 0 {
		return longest
	}
	intercept, slope := stat.LinearRegression(x, values, nil, false)
	count := int(min((1/shortest-1/longest)*span*oversampling, mostFrequencies)) + 1
	step, sums := (1/shortest-1/longest)/float64(count), make([]complex128, max(count, 1))
	for i, at := range x {
		term := cmplx.Rect(values[i]-intercept-slope*at, 2*math.Pi*(at-low)/longest)
		turn := cmplx.Rect(1, 2*math.Pi*(at-low)*step)
		for k := range sums {
			sums[k] += term
			term *= turn
		}
	}
	best := 0
	for k, sum := range sums {
		if cmplx.Abs(sum) > cmplx.Abs(sums[best]) {
			best = k
		}
	}
	return 1 / (1/longest + float64(best)*step)
}
