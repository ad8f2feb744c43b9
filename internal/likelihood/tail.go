package likelihood

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// stretched is the variable u (1 + k u^2/(u^2 + c)) of a normal u, scaled to variance 1. For k > 0, c is 9,
// and it comes near Laplace's at k = 2. For k < 0, c is 2, and it comes near a uniform one at k = -0.6.
// Far out it is normal again, so its exponential has a mean.
type stretched struct{ k, scale float64 }

// Stretched returns the standard distribution with some tail k above -8/9. At 0 it is Normal.
func Stretched(k float64) Standard {
	if k == 0 {
		return Normal
	}
	const step, reach = 0.25, 9
	s, variance := stretched{k, 1}, 0.0
	for u := step; u < reach; u += step {
		variance += 2 * step * distuv.UnitNormal.Prob(u) * s.FromNormal(u) * s.FromNormal(u)
	}
	return stretched{k, 1 / math.Sqrt(variance)}
}

// TailFor returns the k at which the quantiles at two normal scores have some ratio, within [least, most].
func TailFor(inner, outer, ratio, least, most float64) float64 {
	excess := ratio * inner / outer
	a, b := bend(inner, excess-1), bend(outer, excess-1)
	if b <= excess*a {
		return most
	}
	return min(max((excess-1)/(b-excess*a), least), most)
}

// bend is u^2/(u^2 + c), for the c that goes with the sign of k.
func bend(u, k float64) float64 {
	if k < 0 {
		return 1 - 2/(u*u+2)
	}
	return 1 - 9/(u*u+9)
}

func (s stretched) FromNormal(u float64) float64 { return s.scale * u * (1 + s.k*bend(u, s.k)) }

func (s stretched) slope(u float64) float64 {
	b := bend(u, s.k)
	return s.scale * (1 + s.k*b*(3-2*b))
}

// ToNormal is Newton's method, within a bracket that it halves where a step would leave it.
func (s stretched) ToNormal(z float64) float64 {
	if math.IsInf(z, 0) || z == 0 {
		return z
	}
	size := math.Abs(z)
	low, high := size/s.scale/max(1+s.k, 1), size/s.scale/min(1+s.k, 1)
	u := min(max(size, low), high)
	for range 100 {
		excess := s.FromNormal(u) - size
		if math.Abs(excess) <= 1e-15*size {
			break
		}
		if excess > 0 {
			high = u
		} else {
			low = u
		}
		if u -= excess / s.slope(u); !(u >= low && u <= high) {
			u = (low + high) / 2
		}
	}
	return math.Copysign(u, z)
}

func (s stretched) LogDensity(z float64) float64 {
	u := s.ToNormal(z)
	return distuv.UnitNormal.LogProb(u) - math.Log(s.slope(u))
}
