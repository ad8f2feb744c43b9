package likelihood

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// interpolated has the Chebyshev series of log(z/u) for |u| up to seriesReach, where z is FromNormal(u).
type interpolated struct {
	Standard
	series func() []float64
}

const seriesReach, seriesTerms = 7, 32

// Interpolated returns a symmetric distribution whose FromNormal is quick, and good to about eight digits.
// Moments under a warp take dozens of those for each point, and Student's is a search.
func Interpolated(s Standard) Standard {
	return &interpolated{s, sync.OnceValue(func() []float64 {
		series := make([]float64, seriesTerms)
		for j := range seriesTerms {
			angle := math.Pi * (float64(j) + 0.5) / seriesTerms
			u := seriesReach * (1 + math.Cos(angle)) / 2
			value := math.Log(polished(s, u) / u)
			for k := range series {
				series[k] += 2 * value * math.Cos(float64(k)*angle) / seriesTerms
			}
		}
		return series
	})}
}

// polished adds steps of Newton's method to FromNormal, since an error far in a tail would spread along the series.
func polished(s Standard, u float64) float64 {
	z := s.FromNormal(u)
	for range 3 {
		at := s.ToNormal(z)
		z -= (at - u) * math.Exp(distuv.UnitNormal.LogProb(at)-s.LogDensity(z))
	}
	return z
}

// FromNormal implements Standard, by Clenshaw's recurrence.
func (s *interpolated) FromNormal(u float64) float64 {
	if !(math.Abs(u) <= seriesReach) {
		return s.Standard.FromNormal(u)
	}
	series, x, next, after := s.series(), 2*math.Abs(u)/seriesReach-1, 0.0, 0.0
	for k := len(series) - 1; k > 0; k-- {
		next, after = series[k]+2*x*next-after, next
	}
	return u * math.Exp(series[0]/2+x*next-after)
}
