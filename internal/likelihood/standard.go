package likelihood

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Standard is a distribution of mean 0 and variance 1, as an increasing function of a normal variable.
type Standard interface {
	FromNormal(u float64) float64
	ToNormal(z float64) float64
	LogDensity(z float64) float64
}

// Normal is the standard normal distribution.
var Normal Standard = normal{}

type normal struct{}

func (normal) FromNormal(u float64) float64 { return u }
func (normal) ToNormal(z float64) float64   { return z }
func (normal) LogDensity(z float64) float64 { return distuv.UnitNormal.LogProb(z) }

// StudentT is Student's t with so many degrees of freedom, divided by the root of its Variance.
type StudentT float64

// Variance is that of the plain t. Where that is infinite, its scale of 1 stands in.
func (t StudentT) Variance() float64 {
	if t <= 2 {
		return 1
	}
	return float64(t / (t - 2))
}

func (t StudentT) scaled() distuv.StudentsT {
	return distuv.StudentsT{Sigma: 1 / math.Sqrt(t.Variance()), Nu: float64(t)}
}

// FromNormal implements Standard. It works in the lower tail, where chances keep their digits.
func (t StudentT) FromNormal(u float64) float64 {
	return math.Copysign(t.scaled().Quantile(distuv.UnitNormal.CDF(-math.Abs(u))), u)
}

// ToNormal implements Standard.
func (t StudentT) ToNormal(z float64) float64 {
	if math.IsInf(z, 0) {
		return z
	}
	return math.Copysign(distuv.UnitNormal.Quantile(t.scaled().CDF(-math.Abs(z))), z)
}

// LogDensity implements Standard.
func (t StudentT) LogDensity(z float64) float64 { return t.scaled().LogProb(z) }
