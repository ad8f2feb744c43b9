package likelihood

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/frame"
)

// Wrapped is the family of a target in degrees, which is Gaussian but for whole turns.
var Wrapped = Family{New: func(c Continuous) Likelihood { return wrapped{Gaussian{c}} }, OwnScale: true}

type wrapped struct{ Gaussian }

func (wrapped) Nearest(y, to float64) float64 { return to + math.Remainder(y-to, 360) }

// Start takes each value to the turn nearest the mean direction.
func (w wrapped) Start(values []float64, _ []frame.Mark) []Site {
	mean, _ := MeanDirection(values)
	sites := make([]Site, len(values))
	for i, v := range values {
		sites[i] = Site{Shift: w.Nearest(v, mean) - v, Factor: 1}
	}
	return sites
}

func (w wrapped) Site(r Row) Site {
	return Site{Shift: w.Nearest(r.Value, r.Cavity.Mean) - r.Value, Factor: 1}
}

func (w wrapped) Measurement() Predictive { return direction{w.Scale} }

// MeanDirection returns that of some angles in degrees, and the length of their mean as unit vectors.
func MeanDirection(degrees []float64) (mean, length float64) {
	var x, y float64
	for _, v := range degrees {
		sin, cos := math.Sincos(v * math.Pi / 180)
		x, y = x+cos, y+sin
	}
	return math.Atan2(y, x) * 180 / math.Pi, math.Hypot(x, y) / float64(len(degrees))
}

// direction has its mean from 0 up to 360. Its quantiles lie about that mean, so may pass either end.
type direction struct{ line Continuous }

// Turned returns an angle in degrees as one from 0 up to 360.
func Turned(degrees float64) float64 { return degrees - 360*math.Floor(degrees/360) }

func turned(l Latent) Latent {
	l.Mean = Turned(l.Mean)
	return l
}

func (d direction) Moments(l Latent) (mean, sd float64) { return d.line.Moments(turned(l)) }

func (d direction) Quantile(p float64) func(Latent) float64 {
	quantile := d.line.Quantile(p)
	return func(l Latent) float64 { return quantile(turned(l)) }
}

func (d direction) CDF(l Latent, y float64) (below, atMost float64) {
	return d.line.CDF(l, wrapped{}.Nearest(y, l.Mean))
}

func (d direction) LogDensity(l Latent, y float64) float64 {
	y = wrapped{}.Nearest(y, l.Mean)
	turns := []float64{d.line.LogDensity(l, y-360), d.line.LogDensity(l, y), d.line.LogDensity(l, y+360)}
	return floats.LogSumExp(turns)
}
