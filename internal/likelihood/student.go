package likelihood

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/internal/warp"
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
	typical, sites := max(2*stats.Median(squares), 1e-300), make([]Site, len(values))
	for i, square := range squares {
		sites[i] = weighted(square / typical)
	}
	return sites
}

func (s student) Site(r Row) Site {
	if r.Mark != frame.Exact {
		return s.Gaussian.Site(r)
	}
	own := r.Site.Factor * r.Cavity.Noise
	share := own / max(r.Cavity.Variance+own, 1e-300)
	expected := share * (r.Value - r.Cavity.Mean)
	return weighted((expected*expected + own*(1-share)) / max(r.Cavity.Noise, 1e-300))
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
		z      = warp.Forward(s.Warp, y)
		mixing = distuv.Gamma{Alpha: studentFreedom / 2, Beta: studentFreedom / 2}
	)
	for logW := lowest; logW < highest; logW += step {
		w := math.Exp(logW)
		sd := math.Sqrt(max(l.Variance+l.Noise/student{}.NoiseVariance()/w, 1e-300))
		terms = append(terms, logW+mixing.LogProb(w)+distuv.Normal{Mu: l.Mean, Sigma: sd}.LogProb(z))
	}
	slope, _ := s.Warp.Derivatives(y)
	return floats.LogSumExp(terms) + math.Log(step*slope)
}
