package defaults

import (
	"maps"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

func (p *Proposal) target() string { return p.schema.Target().Name }

// freeScale reports whether nothing in the spec speaks in the target's units, or would be inexact on another scale.
func (p *Proposal) freeScale() bool {
	g, group := p.given, p.given.Noise.Group
	noise := g.Noise.Uniform() && g.Noise.SD.IsZero() && (group == nil || group.SD.IsZero()) && g.Gamma == nil
	prior := g.Mean == "" && g.Trend.Word() == "constant" && g.Shape == nil && g.Tails == nil
	return noise && prior && compile.PointsOnly(g) && !g.IsAngle(p.target())
}

// openScale reports whether the target's scale and kind of noise are the default's to choose.
func (p *Proposal) openScale() bool {
	_, warped := p.given.WarpOf(p.target())
	auto := p.given.Transform == "" || p.given.Transform == spec.AutoTransform
	return p.given.Kernel == nil && p.freeScale() && auto && !warped && p.Noise.Distribution == ""
}

func (p *Proposal) proposeOutcomes() {
	words, values := p.schema.Target().Levels, stats.Distinct(p.rows.Targets())
	binary := slices.Equal(values, []float64{0, 1}) && p.rows.Marks() == nil && p.rows.Len() >= 6
	if len(words) == 2 && p.Noise.Distribution == "" || binary && p.openScale() {
		p.Noise.Distribution = likelihood.Bernoulli
	}
	if len(words) == 2 {
		p.Outcomes = words
	}
}

// proposeWinding is for a target that is an angle, and turns once as an input does.
// No smooth function can do that, so that input becomes the prior model.
func (p *Proposal) proposeWinding() {
	if !p.IsAngle(p.target()) || p.Mean != "" || p.given.Kernel != nil {
		return
	}
	_, best := likelihood.MeanDirection(p.rows.Targets())
	for _, c := range p.schema.Used() {
		name, gaps := p.schema.Inputs[c].Name, make([]float64, p.rows.Len())
		for sign, prefix := range map[float64]string{1: "", -1: "-"} {
			for i, y := range p.rows.Targets() {
				gaps[i] = y - sign*p.rows.Inputs.At(i, c)
			}
			if _, length := likelihood.MeanDirection(gaps); p.IsAngle(name) && length > best+0.1 {
				best, p.Mean = length, prefix+"`"+name+"`"
			}
		}
	}
}

// proposeBounds finds 0 where the target comes near it and never passes it, and 1 or 100 where it crowds below that.
func (p *Proposal) proposeBounds() {
	targets := stats.Sorted(p.rows.Targets())
	low, high, n := targets[0], targets[len(targets)-1], float64(len(targets))
	gaussian := p.Noise.Distribution == "" || p.Noise.Distribution == "gaussian" || p.Noise.Distribution == "student"
	linear := compile.PointsOnly(p.Spec) && p.Mean == "" && p.Shape == nil && !p.IsAngle(p.target())
	if p.Bounds != nil || !gaussian || !linear || low < 0 || low == high {
		return
	}
	count := func(from, to float64) float64 {
		first, _ := slices.BinarySearch(targets, from)
		end, _ := slices.BinarySearch(targets, math.Nextafter(to, math.Inf(1)))
		return float64(end - first)
	}
	bounds, piled := spec.Bounds{}, 0.0
	if low < high-low && p.Transform != "log" {
		bounds.Min, piled = new(0.0), count(0, 0)
	}
	for _, top := range []float64{1, 100} {
		reach := (top - low) / 10
		crowded := count(top-reach, top) >= max(0.1*n+math.Sqrt(n), 4) || count(top, top) >= max(0.03*n, 3)
		if high <= top && bounds.Max == nil && crowded {
			bounds.Max, piled = &top, piled+count(top, top)
		}
	}
	// Scores on a scale of a few steps have their share at each end, and pass none.
	few := len(slices.Compact(slices.Clone(targets))) < 8
	bounds.Censor = piled >= max(0.03*n, 3) && !few && p.Gamma == nil && p.Noise.Covariance == nil
	if bounds != (spec.Bounds{}) {
		p.Bounds = &bounds
	}
}

func (p *Proposal) proposeTargetWarp() {
	asked := p.given.Transform == spec.AutoTransform
	if asked {
		p.Transform = ""
	}
	_, warped := p.given.WarpOf(p.target())
	open := p.openScale() || asked && !warped && p.freeScale() && p.Noise.Distribution == ""
	if !open || p.rows.Len() < leastRows || len(stats.Distinct(p.rows.Targets()[:min(p.rows.Len(), 1000)])) < 4 {
		return
	}
	if p.Bounds != nil && p.Bounds.Max != nil {
		p.Transform = "logit"
		return
	}
	p.Transform, p.optional = "power", append(p.optional, p.target())
}

// AsCounts returns the spec that takes the target for counts, if it could be that and the default may choose.
func (p *Proposal) AsCounts() (*Proposal, bool) {
	targets := p.rows.Targets()
	open := *p
	open.Noise = p.given.Noise
	whole := !slices.ContainsFunc(targets, func(y float64) bool { return y < 0 || y != math.Floor(y) })
	if !open.openScale() || p.Noise.Distribution != "" || !whole || p.rows.Len() < leastRows ||
		p.rows.Columns[dataset.Marks] != nil || p.Bounds != nil && p.Bounds.Max != nil {
		return nil, false
	}
	// The link is the logarithm up to twice the largest count, and linear beyond, so that no rate explodes.
	const lowest = 1e-9
	counts := p.given
	counts.Noise.Distribution, counts.Transform, counts.Warps = likelihood.Poisson, "power", maps.Clone(counts.Warps)
	counts.SetWarp(p.target(), spec.Warp{Family: "power", Numbers: map[string]spec.Number{
		"exponent": spec.Fixed(0), "min": spec.Fixed(lowest), "shift": spec.Fixed(lowest), "center": spec.Fixed(1),
		"max": spec.Fixed(2 * max(slices.Max(targets), 1)),
	}})
	proposal := Propose(counts, p.schema, p.rows)
	proposal.given = p.given // the counts are the default's choice, to be told as one
	return proposal, true
}
