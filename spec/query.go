package spec

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
)

// Word returns "none", "constant" or "linear", or "" for a list of formulas.
func (t Trend) Word() string {
	if len(t) == 0 {
		return "constant"
	}
	if len(t) == 1 && slices.Contains([]string{"none", "constant", "linear"}, t[0]) {
		return t[0]
	}
	return ""
}

// Combines reports whether the kernel is a sum or a product.
func (k *Kernel) Combines() bool { return k.Family == "sum" || k.Family == "product" }

// IsNone reports whether the kernel is "none", which leaves the mean and the trend to be fitted by least squares.
func (k *Kernel) IsNone() bool { return k != nil && k.Family == "none" }

// Leaves lists the kernels that k adds and multiplies. A nil kernel has none.
func (k *Kernel) Leaves() (leaves []*Kernel) {
	if k == nil {
		return nil
	}
	if !k.Combines() {
		return []*Kernel{k}
	}
	for i := range k.Parts {
		leaves = append(leaves, k.Parts[i].Leaves()...)
	}
	return leaves
}

// HasSpline reports whether any part of the kernel is positive definite only beside a linear trend.
func (k *Kernel) HasSpline() bool {
	return slices.ContainsFunc(k.Leaves(), func(leaf *Kernel) bool {
		return leaf.Family == "thin_plate" || leaf.Family == "cubic"
	})
}

// IsDuration reports whether the number was written with a unit of time, such as 7d.
func (n Number) IsDuration() bool { return n.duration }

// Among returns p as it reads for some inputs. A map of start, min and max is a
// guide for All, unless an input has such a name.
func (p PerInput) Among(inputs []string) PerInput {
	for name := range p.By {
		if !slices.Contains([]string{"start", "min", "max"}, name) || slices.Contains(inputs, name) {
			return p
		}
	}
	if len(p.By) == 0 {
		return p
	}
	return PerInput{All: guide{p.By["start"], p.By["min"], p.By["max"]}.number()}
}

// Uniform reports whether one variance serves all the rows.
func (n Noise) Uniform() bool { return n.SDColumn == "" && n.Covariance == nil }

// Learned reports whether the rows' noise is left to the data.
func (n Noise) Learned() bool { return n.Uniform() && !n.SD.Fixed }

// Factors returns the calibration, which is 1 for both parts where there is none.
func (c *Calibration) Factors() Calibration { return *cmp.Or(c, &Calibration{Function: 1, Noise: 1}) }

// Formulas lists those of the prior.
func (s Spec) Formulas() (list []string) {
	if s.Mean != "" {
		list = append(list, s.Mean)
	}
	if s.Trend.Word() == "" {
		list = append(list, s.Trend...)
	}
	return list
}

// WarpOf returns the warp that Warps gives a column, if it gives one.
func (s Spec) WarpOf(column string) (Warp, bool) {
	if w, ok := s.Warps[column]; ok {
		return w, true
	}
	for name, w := range s.Warps {
		if names.Fold(name) == names.Fold(column) {
			return w, true
		}
	}
	return Warp{}, false
}

// TargetWarp returns the warp of the target. Transform names its family, where the two keys disagree.
func (s Spec) TargetWarp(target string) Warp {
	if w, ok := s.WarpOf(target); ok && (s.Transform == "" || s.Transform == w.Family) {
		return w
	}
	return Warp{Family: cmp.Or(s.Transform, "none")}
}

// SolverName returns the solver that the spec asks for, by name or by its setting.
func (s Spec) SolverName() string {
	switch {
	case s.Solver != "" && s.Solver != plan.Auto:
		return s.Solver
	case s.Centers > 0:
		return plan.Sparse
	case s.Neighbors > 0:
		return plan.Neighbors
	}
	return plan.Auto
}

// Features lists what the spec uses that some solver cannot take, as a ConflictError names it.
func (s Spec) Features() (features []string) {
	add := func(feature string, used bool) {
		if used {
			features = append(features, feature)
		}
	}
	noise, _ := likelihood.Find(s.Noise.Distribution)
	add(plan.Spline, s.Kernel.HasSpline())
	add(plan.Shape, s.Shape != nil)
	add(plan.GammaByRule, s.Gamma != nil && s.Gamma.By != "" && s.Gamma.By != ByEvidence)
	add(plan.Tails, s.Tails != nil)
	add(plan.SharedErrors, s.Noise.Group != nil || s.Noise.Covariance != nil)
	add(plan.Functionals, len(s.Facts)+len(s.Observations)+len(s.Gradients) > 0)
	add(plan.Measures, s.Measures != nil)
	add(plan.Reweighting, noise.Reweights)
	return features
}

// The rules by which gamma can be chosen.
const (
	ByLeaveOneOut = "loo"
	ByGCV         = "gcv"
	ByEvidence    = "evidence"
)

// Split returns a spec for each target, in which the other targets are no inputs.
func (s Spec) Split() []Spec {
	if len(s.Targets) == 0 {
		return []Spec{s}
	}
	specs := make([]Spec, len(s.Targets))
	for i, target := range s.Targets {
		one, own := s.Each[target]
		if !own {
			one = s
		}
		one.Target, one.Targets, one.Each = target, nil, nil
		for _, other := range s.Targets {
			if other != target && !slices.Contains(one.Ignore, other) {
				one.Ignore = append(slices.Clip(one.Ignore), other)
			}
		}
		specs[i] = one
	}
	return specs
}

// SetWarp gives a column a warp, in place of any that it has under another spelling. It changes the map Warps.
func (s *Spec) SetWarp(column string, w Warp) {
	maps.DeleteFunc(s.Warps, func(name string, _ Warp) bool { return names.Fold(name) == names.Fold(column) })
	if s.Warps == nil {
		s.Warps = map[string]Warp{}
	}
	s.Warps[column] = w
}
