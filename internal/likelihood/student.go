package likelihood

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/stats"
)

func init() {
	Register("student", Family{New: func(c Continuous) Likelihood { return student{Gaussian{c}} }, Reweights: true})
}

const studentFreedom = 4

// OutlierFactor is the factor on a row's variance from which it counts as an outlier: about 5 sd out.
const OutlierFactor = 6

// student is Student's t noise, by reweighted least squares.
type student struct{ Gaussian }

// weighted returns the site of a row whose error has some expected square, in units of the squared scale.
func weighted(square float64) Site {
	return Site{Factor: math.Min((studentFreedom+square)/(studentFreedom+1), 1e30)}
}

// Start judges each row by its distance from the median.
func (student) Start(values []float64, _ []frame.Mark) []Site {
	median, squares := stats.Median(values), make([]float64, len(values))
	for i, v := range values {
		squares[i] = (v - median) * (v - median)
	}
	// Where most values are the same, as on a bound, their median square is 0.
	typical := max(cmp.Or(2*stats.Median(squares), stat.Mean(squares, nil)), 1e-300)
	sites := make([]Site, len(values))
	for i, square := range squares {
		sites[i] = weighted(square / typical)
	}
	return sites
}

// Site weighs a row by the expected square of its error. A bound is then Gaussian noise of that weight.
func (s student) Site(r Row) Site {
	weighed, residual := r.Cavity, r.Value-r.Cavity.Mean
	if weighed.Noise *= r.Site.Factor; r.Mark != frame.Exact {
		residual = BeyondBound(weighed, r.Value, r.Mark)
	}
	share := weighed.Noise / max(weighed.Variance+weighed.Noise, 1e-300)
	factor := weighted((share*residual*share*residual + weighed.Noise*(1-share)) / max(r.Cavity.Noise, 1e-300)).Factor
	r.Cavity.Noise, r.Site.Factor = factor*r.Cavity.Noise, r.Site.Factor/factor
	site := s.Gaussian.Site(r)
	site.Factor = factor
	return site
}

func (student) NoiseVariance() float64 { return studentFreedom / (studentFreedom - 2.0) }

func (s student) Measurement() Predictive { return studentMeasurement{s.Scale} }

// studentMeasurement has the intervals of a normal variable of the same variance,
// which at 95% are within 0.2% of those of Student's t with 4 degrees.
type studentMeasurement struct{ Continuous }

// LogDensity convolves the function's normal density with the noise's. That is a
// normal of variance scale^2/w, for a w that is Gamma(2, 2).
func (s studentMeasurement) LogDensity(l Latent, y float64) float64 {
	const step, lowest, highest = 0.25, -40.0, 3.5 // in log w
	var (
		terms  []float64
		given  = Continuous{s.Warp, s.Min, s.Max, Normal}
		mixing = distuv.Gamma{Alpha: studentFreedom / 2, Beta: studentFreedom / 2}
	)
	for logW := lowest; logW < highest; logW += step {
		w, weighed := math.Exp(logW), l
		weighed.Noise /= student{}.NoiseVariance() * w
		terms = append(terms, logW+mixing.LogProb(w)+given.LogDensity(weighed, y))
	}
	return floats.LogSumExp(terms) + math.Log(step)
}
