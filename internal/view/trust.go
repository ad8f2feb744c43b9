package view

import (
	"regexp"
	"strings"
)

// Trust is how far a model can be relied on at all.
type Trust string

// The degrees of trust.
const (
	Unchecked  Trust = "unchecked"  // no row was held out
	Constant   Trust = "constant"   // the target never varies
	Unreliable Trust = "unreliable" // the model does not clearly beat guessing the mean, or has too few rows to tell
	Usable     Trust = "usable"
)

// Trust judges the model by its held-out rows.
func (v *View) Trust() Trust {
	s := v.Summary
	switch {
	case s == nil || s.ExpectedRMSE == nil:
		return Unchecked
	case s.TargetSD == 0:
		return Constant
	case s.Unreliable:
		return Unreliable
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

// Distrust is the sentence that says why an [Unreliable] model is so.
func (v *View) Distrust() string {
	finding, _ := Finding(v.Summary.Cautions[0])
	return "Do not rely on this model: " + strings.TrimPrefix(finding, "do not rely on this model: ") + "."
}

// Choices lists what the default chose, without the key of the spec that ends each in brackets.
func (v *View) Choices() (choices []string) {
	for _, choice := range Findings(v.Summary.Choices) {
		choices = append(choices, specKey.ReplaceAllString(choice, ""))
	}
	return choices
}

var specKey = regexp.MustCompile(` \([a-z_.]+\)$`)

// Findings leave out the advice that follows what some cautions or notes have found.
func Findings(remarks []string) (findings []string) {
	for _, remark := range remarks {
		finding, _ := Finding(remark)
		findings = append(findings, finding)
	}
	return findings
}
