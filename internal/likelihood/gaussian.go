package likelihood

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/frame"
)

func init() { Register("gaussian", Family{New: func(c Continuous) Likelihood { return Gaussian{c} }}) }

// Gaussian is normal noise on the fitted scale. Other likelihoods embed it for what they share with it.
type Gaussian struct{ Scale Continuous }

// Values implements Likelihood.
func (g Gaussian) Values(dst, recorded []float64) { g.Scale.Warp.Forward(dst, recorded) }

// Nearest implements Likelihood.
func (Gaussian) Nearest(y, _ float64) float64 { return y }

// Start implements Likelihood. A bound first stands for the value itself, loosely:
// many equal values would pass for proof of no noise.
func (Gaussian) Start(values []float64, marks []frame.Mark) []Site {
	if marks == nil {
		return nil
	}
	sites, loose := slices.Repeat([]Site{{Factor: 1}}, len(values)), stat.PopVariance(values, nil)/10
	for i, mark := range marks {
		if mark != frame.Exact {
			sites[i].Extra = loose
		}
	}
	return sites
}

// Site implements Likelihood.
func (Gaussian) Site(r Row) Site {
	switch r.Mark {
	case frame.Below:
		return truncated(r, r.Value, -1)
	case frame.Above:
		return truncated(r, r.Value, 1)
	}
	return Site{Factor: 1}
}

// NoiseVariance implements Likelihood.
func (Gaussian) NoiseVariance() float64 { return 1 }

// Measurement implements Likelihood.
func (g Gaussian) Measurement() Predictive { return g.Scale }

// Function implements Likelihood.
func (g Gaussian) Function() Continuous { return g.Scale }
