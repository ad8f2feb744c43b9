package spec

import (
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/stats"
)

// AutoTransform is the Transform that has a warp of the target chosen.
const AutoTransform = "auto"

// Numbers is a list that YAML has on one line.
type Numbers []float64

// MarshalYAML writes the list in brackets.
func (n Numbers) MarshalYAML() (any, error) { return flow([]float64(n)) }

// Bounds are values that the target cannot pass, such as 0 for rain. Means, intervals
// and draws stay inside. With neither Min nor Max, the default kernel looks for none.
type Bounds struct {
	Min *float64 `yaml:"min,omitempty"`
	Max *float64 `yaml:"max,omitempty"`
	// Censor says that a row on a bound is one that would have gone beyond it.
	Censor bool `yaml:"censor,omitempty"`
}

// Rotation turns the axes of two or three inputs, each divided by its Scale, before
// a kernel measures distance along them. With no Inputs, the default kernel looks for none.
type Rotation struct {
	Inputs []string `yaml:"inputs,omitempty"`
	// Degrees turns the first input's axis toward the second's. With three inputs it then
	// turns the first toward the third, and the second toward the third. Left out, they are learned.
	Degrees []float64 `yaml:"degrees,omitempty"`
	// Scale has each input's sd as its default. On a map, give 1 to have true angles.
	Scale PerInput `yaml:"scale,omitempty"`
}

// NoiseFactors multiply. An empty list that is not nil says that there are to be none.
type NoiseFactors []NoiseFactor

// IsZero reports whether the list is left out.
func (f NoiseFactors) IsZero() bool { return f == nil }

// Draws holds draws of the hyperparameters by name. An empty map that is not nil says that there are to be none.
type Draws map[string]Numbers

// IsZero reports whether the map is left out.
func (d Draws) IsZero() bool { return d == nil }

// NoiseFactor is a factor on the noise's sd that depends on one column.
type NoiseFactor struct {
	// With names an input, or the target for its prediction on the fitted scale.
	With string `yaml:"with"`
	// Factors has one for each of At, between which its logarithm is linear and beyond
	// which it is level, or one for each of Levels, and is 1 for any other.
	At      Numbers  `yaml:"at,omitempty"`
	Levels  []string `yaml:"levels,omitempty,flow"`
	Factors Numbers  `yaml:"factors"`
	// Weighs says that the fit counts a row less where the factor is large. Otherwise only the error bars change.
	Weighs bool `yaml:"weighs,omitempty"`
}

// IsAngle reports whether Angles lists a column.
func (s Spec) IsAngle(column string) bool { return names.Index(column, s.Angles) >= 0 }

// BlankFlag returns the name of the category that says where an input is blank. An additive kernel can list it.
func BlankFlag(input string) string { return input + BlankSuffix }

// BlankSuffix ends the name of a BlankFlag.
const BlankSuffix = " is blank"

func increasing(x []float64) bool {
	return stats.FirstNotFinite(x) < 0 && slices.IsSorted(x) && len(slices.Compact(slices.Clone(x))) == len(x)
}

func allPositive(x []float64) bool {
	return !slices.ContainsFunc(x, func(v float64) bool { return !(v > 1e-150 && v < 1e150) })
}

func (s Spec) checkBounds() error {
	b := s.Bounds
	switch {
	case len(s.Outcomes) > 0 && (len(s.Outcomes) != 2 || names.Fold(s.Outcomes[0]) == names.Fold(s.Outcomes[1])):
		return fault.Spec("outcomes needs two different words, such as [fail, pass]")
	case b == nil:
		return nil
	case b.Min != nil && !stats.Finite(*b.Min), b.Max != nil && !stats.Finite(*b.Max),
		b.Min != nil && b.Max != nil && *b.Min >= *b.Max:
		return fault.Spec("bounds needs a finite min below its max")
	}
	return nil
}

func (s Spec) checkRotation() error {
	r := s.Rotation
	if r == nil || len(r.Inputs)+len(r.Degrees) == 0 {
		return nil
	}
	if n := len(r.Inputs); n < 2 || n > 3 || len(r.Degrees) > 0 && len(r.Degrees) != n*(n-1)/2 ||
		stats.FirstNotFinite(r.Degrees) >= 0 {
		return fault.Spec("rotation needs two inputs and one angle, or three inputs and three angles")
	}
	return r.Scale.check("rotation scale")
}

func (s Spec) checkVariations() error {
	if len(s.Noise.Varies) > 0 && (!s.Noise.Uniform() || s.Gamma != nil) {
		return fault.Conflict("noise that varies", "sd_column, a covariance or gamma", "give it a noise sd to vary")
	}
	for _, v := range s.Noise.Varies {
		count := len(v.At) + len(v.Levels)
		if count == 0 || count != len(v.Factors) || min(len(v.At), len(v.Levels)) > 0 || !increasing(v.At) ||
			!allPositive(v.Factors) {
			return fault.Spec("noise varies with %s: it needs a positive factor for each of some levels, "+
				"or of some rising numbers under at", v.With)
		}
	}
	if blanks := s.Noise.Blanks; !blanks.Fixed && !blanks.IsZero() {
		return fault.Spec("noise blanks is a number, or is left out")
	}
	return s.Noise.Blanks.check("noise blanks", true)
}

func (s Spec) checkDraws() error {
	const most = 256
	for _, name := range sortedKeys(s.Draws) {
		draws, first := s.Draws[name], s.Draws[sortedKeys(s.Draws)[0]]
		if len(draws) != len(first) || len(draws) == 0 || len(draws) > most || !allPositive(draws) {
			return fault.Spec("draws: %s needs up to %d positive numbers, as many as each of the others", name, most)
		}
	}
	return nil
}

// checkParts refuses variances or knots that a kernel cannot have.
func (k *Kernel) checkParts() error {
	if len(k.Variances) > 0 && len(k.Variances) != 4 {
		return fault.Spec("the blend kernel has 4 variances, from the smoothest profile to the roughest")
	}
	for _, n := range k.Variances {
		if err := n.check("the blend kernel: a variance", true); err != nil {
			return err
		}
	}
	for _, name := range sortedKeys(k.Knots) {
		if knots := k.Knots[name]; len(knots) < 2 || len(knots) > 100 || !increasing(knots) {
			return fault.Spec("the additive kernel needs from 2 to 100 rising knots for %s", name)
		}
	}
	return nil
}
