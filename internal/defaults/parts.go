package defaults

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// The optional parts that learning is asked about by name.
const (
	TargetWarp = "the target's warp"
	inputWarps = "the inputs' warps"
	rotation   = "the rotation"
)

// partPenalty is the evidence that a further part must bring, so that chance seldom adds one.
const partPenalty = 3

// MarkParts tells learning which of a candidate's parameters it may do without.
func (p *Proposal) MarkParts(c *compile.Candidate, u *compile.Setup) {
	add := func(part learn.Part, off func(name string) float64, prefixes ...string) {
		found := false
		for i := range c.Free {
			free := &c.Free[i]
			if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(free.Name, prefix) }) {
				free.Part, free.Off, found = part.Name, cmp.Or(off(free.Name), free.Start), true
				if strings.Contains(free.Name, " variance") && !strings.Contains(free.Name, " of ") || part.Name == rotation {
					free.Off = 0
				}
			}
		}
		if found {
			c.Parts = append(c.Parts, part)
		}
	}
	// Among many rows and inputs, a part that touches all of them is worth keeping unless the evidence is against it.
	broad := float64(partPenalty)
	if len(p.schema.Used()) > 3 && p.rows.Len() >= 100 {
		broad = -2
	}
	stays := func(string) float64 { return 0 }
	straight := func(name string) float64 {
		if strings.HasSuffix(name, ": exponent") {
			return 1
		}
		return 0
	}
	var warps []string
	for _, column := range p.optional {
		if column != p.target() {
			warps = append(warps, compile.WarpName(column))
		}
	}
	if c.Rich = p.given.Kernel == nil; c.Rich {
		for k, leaf := range slices.Backward(p.Kernel.Leaves()[1:]) {
			part := learn.Part{Name: fmt.Sprint(leaf.Family, " ", k+2), Penalty: partPenalty}
			switch leaf.Family {
			case "linear":
				if len(p.schema.Used()) > 1 { // along one input, a slow wander passes too easily for a line
					part.Penalty = 0.5
				}
			case "additive":
				// On a map the axes mean nothing, and effects that cancel along the data would add up in an empty corner.
				if part.Penalty = broad; p.Rotation != nil && len(p.schema.Used()) == 2 {
					part.Penalty = 2 * partPenalty
				}
			case "periodic":
				column := u.Dimensions[names.Index(leaf.Inputs[0], compile.Names(u.Dimensions))].Axes[0].Column
				part.Loss = learn.BlockLoss(column, max(leaf.Period.All.Value, leaf.Period.All.Start)/2)
				if !leaf.Period.All.Fixed { // it is the best of many periods, on the same rows that judge it
					part.Penalty, part.Slack = partPenalty+math.Log(float64(p.rows.Len())), -0.05
				}
			}
			add(part, stays, compile.KernelName(k+1))
		}
		if p.given.Rotation == nil {
			add(learn.Part{Name: rotation, Penalty: partPenalty + 1}, stays, compile.RotationName)
		}
	}
	add(learn.Part{Name: inputWarps, Penalty: broad, Late: true}, straight, warps...)
	if slices.Contains(p.optional, p.target()) {
		// Few rows judge the loss poorly, so among those the evidence has the benefit of the doubt.
		slack := min(0.04, 160/float64(p.rows.Len()))
		part := learn.Part{Name: TargetWarp, Penalty: partPenalty, Loss: p.targetLoss(c, u), Slack: slack}
		add(part, straight, compile.WarpName(p.target()))
	}
	// A series that may be a random walk is taken for one, since any smooth part would carry its last slope onward.
	if used := p.schema.Used(); c.Rich && len(used) == 1 && p.schema.Inputs[used[0]].Kind == frame.Temporal {
		smooth := func(k int) string { return compile.KernelName(0) + compile.BlendVariance(k) }
		add(learn.Part{Name: "the smooth profiles", Penalty: partPenalty}, stays, smooth(0), smooth(1), smooth(2))
	}
	// Few rows of several inputs cannot rule out roughness, and many may show one that a sample of them does not.
	if n := p.rows.Len(); c.Rich && (n > 40 || len(p.schema.Used()) <= 2) && n <= 500 {
		add(learn.Part{Name: "the roughest profile", Penalty: broad / 2}, stays, compile.KernelName(0)+compile.BlendVariance(3))
	}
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
