package compile

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/shape"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/internal/warp"
)

// Rules states the spec's shape on the fitted scale, with a title for each rule.
// The tolerances are for a target of the given sd.
func (u *Setup) Rules(sd float64) (rules []shape.Rule, titles []string, err error) {
	s, tolerance := u.Spec.Shape, 2e-5*sd
	if s == nil {
		return nil, nil, nil
	}
	for i, name := range slices.Concat(s.Increasing, s.Decreasing) {
		rule, title := shape.Rule{Sign: 1}, "increasing in "+name
		if i >= len(s.Increasing) {
			rule.Sign, title = -1, "decreasing in "+name
		}
		if rule.Derivative, err = u.Derivative([]string{name}, "shape"); err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(rules, func(r shape.Rule) bool { return r.Derivative[0] == rule.Derivative[0] }) {
			return nil, nil, fault.Spec("shape names %s twice", name)
		}
		in := u.Schema.Inputs[rule.Derivative[0]]
		rule.Tolerance = 2 * tolerance / cmp.Or(in.Max-in.Min, in.Scale)
		rules, titles = append(rules, rule), append(titles, title)
	}
	for i, given := range []*float64{s.Min, s.Max} {
		if given == nil {
			continue
		}
		sign, key := float64(1-2*i), []string{"min", "max"}[i]
		bound := sign * warp.Forward(u.Scale().Warp, *given)
		if math.IsInf(bound, -1) && stats.Finite(*given) { // the warp keeps to it anyway
			continue
		}
		if !stats.Finite(bound) || s.Min != nil && s.Max != nil && *s.Min >= *s.Max {
			return nil, nil, fault.Spec(
				"shape needs a finite min below its max, which the target's transform can reach")
		}
		rules = append(rules, shape.Rule{Sign: sign, Bound: bound, Tolerance: tolerance})
		titles = append(titles, fmt.Sprint(key, " ", *given))
	}
	return rules, titles, nil
}

// ShapeSlopes returns a slope of each kind that the shape constrains, as the kernel sees it.
func (u *Setup) ShapeSlopes() (set functional.Set, err error) {
	rules, _, err := u.Rules(1)
	for _, rule := range rules {
		if point := functional.NewPoints(1, len(u.Schema.Inputs)); rule.Derivative != nil {
			point.Derivative = rule.Derivative
			set = functional.Concat(set, u.Prior.Quantities(functional.At(point)).Set)
		}
	}
	return set, err
}

// Clamp holds a value of the target within the shape's min and max, if there are any.
func (u *Setup) Clamp(v float64) float64 {
	if s := u.Spec.Shape; s != nil && s.Min != nil {
		v = max(v, *s.Min)
	}
	if s := u.Spec.Shape; s != nil && s.Max != nil {
		v = min(v, *s.Max)
	}
	return v
}
