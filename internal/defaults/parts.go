package defaults

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// The names of some optional parts.
const (
	targetWarp = "the target's warp"
	inputWarps = "the inputs' warps"
	rotation   = "the rotation"
)

// partPenalty is the evidence that a further part must bring, so that chance seldom adds one.
const partPenalty = 3

// MarkParts tells learning which of a candidate's parameters it may do without.
func (p *Proposal) MarkParts(c *compile.Candidate, u *compile.Setup) {
	c.Rich = p.given.Kernel == nil
	if c.Rich {
		p.markKernels(c, u)
	}
	p.markWarps(c, u)
	if c.Rich {
		p.markProfiles(c)
	}
	// The evidence is often level all the way down to no noise, as a rough profile can take its place. The fit would
	// then promise that each row repeats exactly, so the sd has a gamma prior of shape 2. Fewer rows have draws.
	if c.Rich && p.rows.Len() > plan.DrawnRows {
		lean(c, 0.5, func(free learn.Parameter) bool { return free.Role == learn.Noise })
	}
}

// series reports whether the rows follow one another in time. A few along a number may as well be a smooth curve.
func (p *Proposal) series() bool {
	const leastRows = 40
	time := p.schema.TimeInput()
	return time >= 0 && (p.schema.Inputs[time].Kind == frame.Temporal || p.rows.Len() >= leastRows)
}

// lean multiplies the priors of some parameters by a power of them.
func lean(c *compile.Candidate, power float64, chosen func(learn.Parameter) bool) {
	for i, free := range c.Free {
		if chosen(free) {
			c.Free[i].Prior.Power = power
		}
	}
}

// markKernels marks the kernels that were proposed beside the first, and the rotation.
func (p *Proposal) markKernels(c *compile.Candidate, u *compile.Setup) {
	for k, leaf := range slices.Backward(p.Kernel.Leaves()[1:]) {
		part := p.kernelPart(leaf, u)
		part.Name = fmt.Sprint(leaf.Family, " ", k+2)
		mark(c, part, atStart, compile.KernelName(k+1))
	}
	if p.given.Rotation == nil {
		mark(c, learn.Part{Name: rotation, Penalty: partPenalty + 1}, atStart, compile.RotationName)
	}
}

// kernelPart says what a proposed kernel must bring to be kept.
func (p *Proposal) kernelPart(leaf *spec.Kernel, u *compile.Setup) learn.Part {
	part, inputs := learn.Part{Penalty: partPenalty}, len(p.schema.Used())
	switch leaf.Family {
	case "linear":
		if inputs > 1 { // along one input, a slow wander passes too easily for a line
			part.Penalty = 0.5
		}
	case "matern":
		part.Noisy = inputs <= 3
	case "additive":
		part.Penalty = p.broadPenalty()
		// On a map the axes mean nothing, and effects that cancel along the data would add up in an empty corner.
		if p.Rotation != nil && inputs == 2 {
			part.Penalty = 2 * partPenalty
		}
	case "periodic":
		column := u.Dimensions[names.Index(leaf.Inputs[0], compile.Names(u.Dimensions))].Axes[0].Column
		part.Loss = learn.BlockLoss(column, max(leaf.Period.All.Value, leaf.Period.All.Start)/2)
		if !leaf.Period.All.Fixed { // it is the best of many periods, on the same rows that judge it
			part.Penalty, part.Slack = partPenalty+math.Log(float64(p.rows.Len())), -0.05
		}
	}
	return part
}

// markWarps marks the proposed warps: those of the inputs as one part, and the target's as another.
func (p *Proposal) markWarps(c *compile.Candidate, u *compile.Setup) {
	var warps []string
	for _, column := range p.optional {
		if column != p.target() {
			warps = append(warps, compile.WarpName(column))
		}
	}
	mark(c, learn.Part{Name: inputWarps, Penalty: p.broadPenalty(), Late: true}, straight, warps...)
	if !slices.Contains(p.optional, p.target()) {
		return
	}
	// Few rows judge the loss poorly, so among those the evidence has the benefit of the doubt.
	slack := min(0.04, 160/float64(p.rows.Len()))
	if p.rows.Len() > plan.MostInverted { // Under a warp each mean needs a variance, which is then costly and rough.
		slack = -0.05
	}
	part := learn.Part{Name: targetWarp, Penalty: partPenalty, Loss: p.targetLoss(c, u), Slack: slack}
	mark(c, part, straight, compile.WarpName(p.target()))
}

// markProfiles marks the profiles that the first kernel's blend may do without.
func (p *Proposal) markProfiles(c *compile.Candidate) {
	profile := func(k int) string { return compile.KernelName(0) + compile.BlendVariance(k) }
	used := p.schema.Used()
	// A series that may be a random walk is taken for one, since any smooth part would carry its last slope onward.
	if len(used) == 1 && p.series() {
		smooth := learn.Part{Name: "the smooth profiles", Penalty: partPenalty}
		mark(c, smooth, atStart, profile(0), profile(1), profile(2))
		// Nor may it be taken to return to its mean, which any stretch of a walk seems to do.
		lean(c, 1.25, func(free learn.Parameter) bool {
			return free.Role == learn.Length && strings.HasPrefix(free.Name, compile.KernelName(0))
		})
	}
	// Few rows of several inputs cannot rule out roughness, and many may show one that a sample of them does not.
	if n := p.rows.Len(); (n > 40 || len(used) <= 2) && n <= 500 {
		mark(c, learn.Part{Name: "the roughest profile", Penalty: p.broadPenalty() / 2}, atStart, profile(3))
	}
}

// broadPenalty is that of a part that touches all inputs.
// Among many rows and inputs, it is worth keeping unless the evidence is against it.
func (p *Proposal) broadPenalty() float64 {
	if len(p.schema.Used()) > 3 && p.rows.Len() >= 100 {
		return -2
	}
	return partPenalty
}

// mark makes a part of the free parameters whose names have one of some prefixes, if there are any.
// While the part is off, its variances and angles are 0, and off gives its other parameters.
func mark(c *compile.Candidate, part learn.Part, off func(learn.Parameter) float64, prefixes ...string) {
	found := false
	for i := range c.Free {
		free := &c.Free[i]
		if !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(free.Name, prefix) }) {
			continue
		}
		free.Part, free.Off, found = part.Name, off(*free), true
		isVariance := strings.Contains(free.Name, " variance") && !strings.Contains(free.Name, " of ")
		if isVariance || part.Name == rotation {
			free.Off = 0
		}
	}
	if found {
		c.Parts = append(c.Parts, part)
	}
}

func atStart(free learn.Parameter) float64 { return free.Start }

// straight is the value of a warp's parameter at which the warp is a line.
func straight(free learn.Parameter) float64 {
	if strings.HasSuffix(free.Name, ": exponent") {
		return 1
	}
	return free.Start
}

// targetLoss is the squared leave-one-out error in the target's own units. Evidence can prefer a warp that does worse.
func (p *Proposal) targetLoss(c *compile.Candidate, u *compile.Setup) learn.Loss {
	return learn.LeaveOneOutLoss(func(held *problem.Problem, values, residuals, variances []float64) (float64, error) {
		setup, err := u.With(c.Learned(values))
		if err != nil {
			return 0, err
		}
		sum, scale := 0.0, setup.Scale()
		for i, value := range held.Observed() {
			if stats.Finite(variances[i]) {
				variance := max(variances[i]-held.Noise.Own(i), 0) + held.Noise.Levels[problem.RowLevel]
				mean, _ := scale.Moments(likelihood.Latent{Mean: value - residuals[i], Variance: variance})
				sum += math.Pow(p.rows.Targets()[held.Source[i].Index]-mean, 2)
			}
		}
		return sum, nil
	})
}

// Simplify returns a learned spec, which it may change, without the proposed parts that learning turned off.
func (p *Proposal) Simplify(s spec.Spec) spec.Spec {
	for _, column := range p.optional {
		if s.Warps[column].Numbers["exponent"].Value != 1 {
			continue
		}
		if delete(s.Warps, column); column == p.target() {
			s.Transform = ""
		}
	}
	if r := s.Rotation; p.given.Rotation == nil && r != nil && !slices.ContainsFunc(r.Degrees, isNonzero) {
		s.Rotation = nil
	}
	if p.given.Kernel == nil {
		s.Kernel.Parts = slices.DeleteFunc(s.Kernel.Parts, func(k spec.Kernel) bool { return k.Variance.Value == 0 })
	}
	return s
}

func isNonzero(v float64) bool { return v != 0 }
