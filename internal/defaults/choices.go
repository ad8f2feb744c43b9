package defaults

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/impute"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/spec"
)

// mostNamed is the number of columns that a choice names.
const mostNamed = 5

// Choices tells what a learned spec has that the given one left open, a line each. Each ends with its key.
func (p *Proposal) Choices(learned spec.Spec) (lines []string) {
	for _, choice := range []struct {
		key  string
		tell func(spec.Spec) string
	}{
		{"outcomes", p.tellOutcomes}, {"noise", p.tellLikelihood},
		{"bounds", p.tellBounds}, {"transform", p.tellTargetWarp}, {"mean", p.tellWinding},
		{"warps", p.tellInputWarps}, {"rotation", p.tellRotation},
		{"kernel", p.tellCycles}, {"kernel", p.tellAdditive}, {"kernel", p.tellDrift},
		{"noise", p.tellVariations}, {"noise", p.tellBlanks}, {"draws", p.tellDraws},
	} {
		if line := choice.tell(learned); line != "" {
			lines = append(lines, fmt.Sprintf("%s (%s)", line, choice.key))
		}
	}
	return lines
}

func (p *Proposal) tellOutcomes(s spec.Spec) string {
	if len(s.Outcomes) != 2 {
		return ""
	}
	return fmt.Sprintf("the mean is the chance that %s is %s, and not %s", p.target(), s.Outcomes[1], s.Outcomes[0])
}

func (p *Proposal) tellLikelihood(s spec.Spec) string {
	switch {
	case len(s.Outcomes) == 2 || s.Noise.Distribution == p.given.Noise.Distribution:
		return ""
	case s.Noise.Distribution == likelihood.Bernoulli:
		return fmt.Sprintf("the mean is the chance that %s is 1, and not 0", p.target())
	}
	return p.target() + " is taken for a count"
}

func (p *Proposal) tellBounds(s spec.Spec) (line string) {
	switch b := s.Bounds; {
	case b == nil || p.given.Bounds != nil:
		return ""
	case b.Max == nil:
		line = " is never negative"
	case b.Min == nil:
		line = fmt.Sprintf(" stays at or below %g", *b.Max)
	default:
		line = fmt.Sprintf(" stays from 0 to %g", *b.Max)
	}
	if s.Bounds.Censor {
		line += ", and often lies on a bound"
	}
	return p.target() + line
}

const logarithmic = "a scale like the logarithm"

// scaleName describes a power warp by the familiar one nearest to it. A far origin straightens any power,
// so it goes by the share of the range that fills the lower half of the scale. That is 1/4 for a square root.
func scaleName(w spec.Warp) string {
	n := w.Numbers
	power, top := cmp.Or(n["exponent"].Value, 1e-6), (n["max"].Value-n["min"].Value)/n["shift"].Value
	switch share := (math.Pow((1+math.Pow(1+top, power))/2, 1/power) - 1) / top; {
	case share < 0.25 && power < 0.25:
		return logarithmic
	case share < 0.4:
		return "a scale like the square root"
	case share < 0.57:
		return "a slightly bent scale"
	}
	return "a scale that stretches high values"
}

func (p *Proposal) tellTargetWarp(s spec.Spec) string {
	switch {
	case s.Transform == "" || s.Transform == p.given.Transform || s.Noise.Distribution == likelihood.Poisson:
		return ""
	case s.Transform == "logit":
		return p.target() + " is fitted on a scale that stretches both ends"
	}
	return p.target() + " is fitted on " + scaleName(s.TargetWarp(p.target()))
}

func (p *Proposal) tellWinding(s spec.Spec) string {
	if s.Mean == p.given.Mean {
		return ""
	}
	return fmt.Sprintf("%s turns once around as %s does", p.target(), strings.Trim(s.Mean, "-`"))
}

func (p *Proposal) tellInputWarps(s spec.Spec) string {
	var bent, strongly []string
	for _, name := range p.optional {
		if w, ok := s.Warps[name]; ok && name != p.target() {
			if bent = append(bent, name); scaleName(w) == logarithmic {
				strongly = append(strongly, name)
			}
		}
	}
	switch {
	case len(bent) == 0:
		return ""
	case len(bent) == 1:
		return bent[0] + " is read on " + scaleName(s.Warps[bent[0]])
	case len(strongly) == 0:
		return "each input is read on a scale of its own"
	}
	return "each input is read on a scale of its own, like the logarithm for " + prose.List(strongly, mostNamed)
}

func (p *Proposal) tellRotation(s spec.Spec) string {
	r := s.Rotation
	if r == nil || p.given.Rotation != nil {
		return ""
	}
	if len(r.Inputs) == 3 {
		return "bands run diagonally among " + prose.List(r.Inputs, 3)
	}
	// The bands run along the turned axis that is longer, in units of its scale.
	degrees, lengths := r.Degrees[0], s.Kernel.Leaves()[0].Length.By
	along := func(k int) float64 { return lengths[r.Inputs[k]].Value / r.Scale.By[r.Inputs[k]].Value }
	if along(1) > along(0) {
		degrees += 90
	}
	return fmt.Sprintf("bands run at %.0f degrees from %s toward %s, with each in its own sd",
		math.Mod(degrees+360, 180), r.Inputs[0], r.Inputs[1])
}

func (p *Proposal) tellCycles(s spec.Spec) string {
	var cycles []string
	for _, leaf := range s.Kernel.Leaves() {
		if leaf.Family != "periodic" || p.given.Kernel != nil {
			continue
		}
		name, unit := leaf.Inputs[0], ""
		if p.schema.Inputs[names.Index(name, p.schema.InputNames())].Kind == frame.Temporal {
			unit = " days"
		}
		period := max(leaf.Period.All.Value, leaf.Period.By[name].Value)
		every := fmt.Sprintf("%.4g%s", period, unit)
		if at := slices.Index(calendar, period); at >= 0 && unit != "" {
			every = []string{"day", "week", "year"}[at]
		}
		cycles = append(cycles, fmt.Sprintf("every %s in %s", every, name))
	}
	if cycles == nil {
		return ""
	}
	return "a cycle repeats " + prose.List(cycles, mostNamed)
}

func (p *Proposal) tellAdditive(s spec.Spec) string {
	additive := slices.ContainsFunc(s.Kernel.Leaves(), func(k *spec.Kernel) bool { return k.Family == "additive" })
	if !additive || p.given.Kernel != nil {
		return ""
	}
	return "each input also has an effect of its own, whatever the others are"
}

func (p *Proposal) tellDrift(s spec.Spec) string {
	for _, leaf := range s.Kernel.Leaves() {
		if p.given.Kernel == nil && leaf.Family == "matern" && len(leaf.Inputs) == 1 && len(p.schema.Used()) > 1 {
			return "what the other inputs leave unexplained drifts with " + leaf.Inputs[0]
		}
	}
	return ""
}

func (p *Proposal) tellVariations(s spec.Spec) string {
	var with []string
	for _, v := range s.Noise.Varies {
		if v.With == p.target() {
			v.With = "the prediction"
		}
		if !slices.Contains(with, v.With) {
			with = append(with, v.With)
		}
	}
	if with == nil || p.given.Noise.Varies != nil {
		return ""
	}
	return "the noise varies with " + prose.List(with, mostNamed)
}

func (p *Proposal) tellBlanks(spec.Spec) string {
	rows := len(impute.Incomplete(p.rows.Inputs))
	if rows == 0 {
		return ""
	}
	return "blanks in " + prose.Plural(rows, "row") + " are filled in from the other inputs, with their doubt"
}

func (p *Proposal) tellDraws(s spec.Spec) string {
	if len(s.Draws) == 0 || p.given.Draws != nil {
		return ""
	}
	return "the rows are few, so the error bars carry the doubt in the lengths and the noise"
}
