// Package defaults is what kernfit assumes of a table when the spec does not say.
// It proposes a rich spec, marks the parts that learning may do without, and tells what was kept.
package defaults

import (
	"maps"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// Proposal is a spec in the making, with the data that it is for.
type Proposal struct {
	spec.Spec
	given  spec.Spec
	schema *dataset.Schema
	rows   dataset.Rows
	// optional lists the columns whose warps were proposed, and not asked for.
	optional []string
}

// leastRows is the number below which a warp, a bound or a turned axis would mostly fit chance.
const leastRows = 12

// Propose returns the spec with all that the data settle before any learning. It does not change the given one.
func Propose(given spec.Spec, schema *dataset.Schema, rows dataset.Rows) *Proposal {
	p := &Proposal{Spec: given, given: given, schema: schema, rows: rows}
	p.Warps = maps.Clone(given.Warps)
	p.proposeFactNoise()
	p.proposeOutcomes()
	p.proposeWinding()
	if given.Kernel == nil && rows.Len() >= leastRows {
		p.proposeBounds()
		p.proposeInputWarps()
		p.proposeRotation()
	}
	p.proposeTargetWarp()
	if family, _ := likelihood.Find(p.Noise.Distribution); family.NoiseSD > 0 && p.Noise.SD.IsZero() {
		p.Noise.SD = spec.Fixed(family.NoiseSD)
	}
	if given.Kernel == nil {
		p.proposeKernel()
	}
	return p
}

// proposeFactNoise gives a noise to the facts if there are no rows, since it can only be meant for them.
func (p *Proposal) proposeFactNoise() {
	if p.rows.Len() > 0 || p.Noise.SD.IsZero() || p.Noise.SD == spec.Fixed(0) || !p.Noise.Uniform() {
		return
	}
	p.Facts = slices.Clone(p.Facts)
	for i := range p.Facts {
		p.Facts[i].Noisy = p.Facts[i].SD == 0
	}
}

// read lists the inputs that the kernel reads as they stand: not as an angle, nor on the sphere.
func (p *Proposal) read() []int {
	return slices.DeleteFunc(p.schema.Used(), func(c int) bool {
		name := p.schema.Inputs[c].Name
		onSphere := p.Sphere != nil && names.Index(name, []string{p.Sphere.Latitude, p.Sphere.Longitude}) >= 0
		return onSphere || p.IsAngle(name) || len(p.Inputs) > 0 && names.Index(name, p.Inputs) < 0
	})
}

// ofKind lists those that are read, and are of some kinds.
func (p *Proposal) ofKind(kinds ...frame.Kind) []int {
	return slices.DeleteFunc(p.read(), func(c int) bool { return !slices.Contains(kinds, p.schema.Inputs[c].Kind) })
}

// distinct counts an input's values among the first rows.
func (p *Proposal) distinct(c int) int {
	return len(stats.Distinct(p.rows.Inputs.Column(c)[:min(p.rows.Len(), 1000)]))
}

// movable reports whether learning can move the points. Under a shape, bent axes would take far more constraints.
func (p *Proposal) movable() bool {
	return compile.PointsOnly(p.Spec) && p.Density == nil && p.Shape == nil
}

func (p *Proposal) proposeInputWarps() {
	if !p.movable() {
		return
	}
	for _, c := range p.ofKind(frame.Numeric) {
		name := p.schema.Inputs[c].Name
		if _, given := p.WarpOf(name); !given && p.distinct(c) > 3 {
			p.SetWarp(name, spec.Warp{Family: "power"})
			p.optional = append(p.optional, name)
		}
	}
}

// proposeRotation is for two or three numbers, as on a map, where bands may run at any angle.
func (p *Proposal) proposeRotation() {
	columns := slices.DeleteFunc(p.ofKind(frame.Numeric), func(c int) bool { return p.distinct(c) < 8 })
	if p.Rotation != nil || !p.movable() || len(columns) < 2 || len(columns) > 3 || len(p.read()) > 5 {
		return
	}
	if angles := len(columns) * (len(columns) - 1) / 2; p.rows.Len() < 30*angles {
		return
	}
	// The order of the turns must not follow that of the columns.
	p.Rotation = &spec.Rotation{}
	for _, c := range columns {
		p.Rotation.Inputs = append(p.Rotation.Inputs, p.schema.Inputs[c].Name)
	}
	slices.Sort(p.Rotation.Inputs)
}
