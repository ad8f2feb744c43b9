package spec

import (
	"math"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/formula"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
)

// Parameter is a named number in the formula for the mean. The zero Parameter is unknown, and may have either sign.
type Parameter struct {
	// Value makes it a known constant. In YAML that is a plain number.
	Value *float64 `yaml:"value,omitempty"`
	// Estimate is what a fit has found. The formula is expanded about it, so that its doubt still counts.
	Estimate *float64 `yaml:"estimate,omitempty"`
	// Start, Min and Max guide the search.
	Start *float64 `yaml:"start,omitempty"`
	Min   *float64 `yaml:"min,omitempty"`
	Max   *float64 `yaml:"max,omitempty"`
}

// parameterFields is a Parameter without its methods.
type parameterFields Parameter

// UnmarshalYAML reads a map, or one number as the value.
func (p *Parameter) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&p.Value)
	}
	return decodeStrictly(node, (*parameterFields)(p))
}

// MarshalYAML writes what UnmarshalYAML reads.
func (p Parameter) MarshalYAML() (any, error) {
	if p == (Parameter{Value: p.Value}) && p.Value != nil {
		return *p.Value, nil
	}
	return flow(parameterFields(p))
}

// Bounds returns Min and Max, which are infinite where they are not given.
func (p Parameter) Bounds() (low, high float64) {
	low, high = math.Inf(-1), math.Inf(1)
	if p.Min != nil {
		low = *p.Min
	}
	if p.Max != nil {
		high = *p.Max
	}
	return low, high
}

// Unknowns lists the parameters that are no known constants, by name.
func (s Spec) Unknowns() []string {
	return slices.DeleteFunc(sortedKeys(s.Parameters), func(name string) bool {
		return s.Parameters[name].Value != nil
	})
}

func (s Spec) checkParameters() error {
	if len(s.Parameters) == 0 {
		return nil
	}
	if s.Mean == "" {
		return fault.Spec(`parameters are numbers in a formula, so they need one, such as mean: "a * exp(-rate * t)"`)
	}
	if len(s.Parameters) > plan.MostParameters {
		return fault.Spec("there are %d parameters, and the limit is %d", len(s.Parameters), plan.MostParameters)
	}
	read, err := formula.Names(s.Mean)
	if err != nil {
		return fault.Spec("mean %v", err)
	}
	for _, name := range sortedKeys(s.Parameters) {
		if !slices.Contains(read, name) {
			return fault.Spec("parameter %s is not in the mean %q; %s", name, s.Mean, names.Hint(name, read))
		}
		if err := s.Parameters[name].check(name); err != nil {
			return err
		}
	}
	return nil
}

func (p Parameter) check(name string) error {
	low, high := p.Bounds()
	if p.Value != nil && p != (Parameter{Value: p.Value}) {
		return fault.Spec("parameter %s has a value, so is known; give it a start if it is to be learned", name)
	}
	for _, v := range []*float64{p.Value, p.Estimate, p.Start, p.Min, p.Max} {
		if v != nil && !(math.Abs(*v) <= plan.LargestNumber) {
			return fault.Spec("parameter %s: %g is not a finite number within 1e100", name, *v)
		}
		if v != nil && (*v < low || *v > high || low == high) {
			return fault.Spec("parameter %s needs min < max, and any start between them", name)
		}
	}
	return nil
}
