package view

import "strings"

// fewestRows are needed for held-out rows to say anything of a model.
const fewestRows = 10

// Trust is how far a model can be relied on at all.
type Trust string

// The degrees of trust.
const (
	Unchecked Trust = "unchecked" // no row was held out
	Constant  Trust = "constant"  // the target never varies
	TooFew    Trust = "few"       // the rows are too few to judge by
	NoSignal  Trust = "noise"     // the model does not clearly beat guessing the mean
	Usable    Trust = "usable"
)

// Trust judges the model by its held-out rows.
func (v *View) Trust() Trust {
	s := v.Summary
	switch {
	case s == nil || s.ExpectedRMSE == nil:
		return Unchecked
	case s.TargetSD == 0:
		return Constant
	case s.Rows < fewestRows:
		return TooFew
	case s.Unreliable:
		return NoSignal
	}
	return Usable
}

// Error is the headline: the root mean square error to expect on new rows. The model must have been checked.
func (v *View) Error() float64 { return *v.Summary.ExpectedRMSE }

// Explained is the share of the target's variance that the model accounts for, on new rows.
func (v *View) Explained() float64 {
	ratio := v.Error() / v.Summary.TargetSD
	return max(0, 1-ratio*ratio)
}

// Finding parts a caution into what was found, which anyone can read, and the advice to whoever fits the model.
func Finding(caution string) (finding, advice string) {
	finding, advice, _ = strings.Cut(caution, "; ")
	return finding, advice
}
