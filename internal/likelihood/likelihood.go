// Package likelihood says how what is recorded depends on the latent function. It
// turns each row into a Gaussian pseudo-observation, so that no solver needs to
// know, and a latent prediction into a distribution in the target's units. Each
// likelihood has a file, and registers itself.
package likelihood

import (
	"maps"
	"slices"

	"github.com/kernfit/kernfit/frame"
)

// Latent is what is known of one measurement on the fitted scale: the mean and
// variance of the function there, and the variance of the noise.
type Latent struct{ Mean, Variance, Noise float64 }

// Predictive is the distribution of a measurement, in the target's units, given its Latent.
type Predictive interface {
	Moments(l Latent) (mean, sd float64)
	// Quantile returns the function that gives the quantile at one probability.
	Quantile(p float64) func(l Latent) float64
	// CDF returns the chances of a measurement below y, and of one at most y.
	CDF(l Latent, y float64) (below, atMost float64)
	// LogDensity is the log of the density at y, or of its chance where it has one.
	LogDensity(l Latent, y float64) float64
}

// Likelihood is the relation of a measurement to the latent function.
type Likelihood interface {
	// Values sets dst to the recorded values on the fitted scale, before any Site shifts them.
	Values(dst, recorded []float64)
	// Nearest returns the value that stands for y and lies nearest to another. It is y, unless the target wraps around.
	Nearest(y, to float64) float64
	// Start returns a site for each row before there is a fit, or nil if the rows are Gaussian as they stand.
	Start(values []float64, marks []frame.Mark) []Site
	// Site returns a row's site, given what the other rows say of it.
	Site(r Row) Site
	// NoiseVariance is the variance of noise of scale 1.
	NoiseVariance() float64
	// Measurement is the distribution of a new measurement.
	Measurement() Predictive
	// Function is the distribution of the function itself, in the target's units.
	Function() Continuous
}

// Site makes a row a Gaussian pseudo-observation: its value is moved by Shift,
// and its own variance is Factor times the noise's, plus Extra, plus what its Blanks add.
type Site struct{ Shift, Factor, Extra, Blanks float64 }

// Row is one measurement, with its cavity: the prediction from all the other rows.
type Row struct {
	Recorded, Value float64
	Mark            frame.Mark
	Cavity          Latent // whose Noise is the row's squared scale
	Site            Site   // as it stands
}

// Family is a kind of likelihood that a spec can name.
type Family struct {
	// New returns the likelihood of a target on some scale.
	New func(Continuous) Likelihood
	// Refuses, if not nil, says why a value cannot be recorded, or returns "".
	Refuses func(y float64) string
	// Reweights says that the sites depend on all the rows together, so that rows cannot be streamed.
	Reweights bool
	// OwnScale says that the family has its own link, so that no warp of the target can be learned.
	OwnScale bool
	// NoiseSD, if not 0, is the only one that has a meaning.
	NoiseSD float64
}

var families = map[string]Family{}

// Register adds a family. It is for init functions.
func Register(name string, f Family) { families[name] = f }

// Find returns a family by its name. No name means Gaussian.
func Find(name string) (Family, bool) {
	if name == "" {
		name = "gaussian"
	}
	f, ok := families[name]
	return f, ok
}

// Names lists the families.
func Names() []string { return slices.Sorted(maps.Keys(families)) }
