package likelihood

import "github.com/kernfit/kernfit/frame"

func init() { Register("gaussian", Family{New: func(c Continuous) Likelihood { return Gaussian{c} }}) }

// Gaussian is normal noise on the fitted scale. Other likelihoods embed it for what they share with it.
type Gaussian struct{ Scale Continuous }

// Values implements Likelihood.
func (g Gaussian) Values(dst, recorded []float64) { g.Scale.Warp.Forward(dst, recorded) }

// Start implements Likelihood.
func (Gaussian) Start([]float64, []frame.Mark) []Site { return nil }

// Site implements Likelihood.
func (Gaussian) Site(Row) Site { return Site{Factor: 1} }

// NoiseVariance implements Likelihood.
func (Gaussian) NoiseVariance() float64 { return 1 }

// Measurement implements Likelihood.
func (g Gaussian) Measurement() Predictive { return g.Scale }

// Function implements Likelihood.
func (g Gaussian) Function() Continuous { return g.Scale }
