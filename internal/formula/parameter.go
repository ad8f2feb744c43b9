package formula

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/kernel"
)

// Parameter is a number that a formula knows by its exact name.
type Parameter struct {
	Name  string
	Value float64
}

// ByParameter is the column that stands, in a derivative, for the formula's parameter k.
func ByParameter(k int) int { return -1 - k }

// parameter returns the node of the one that has a name, or nil.
func (c *compiler) parameter(name string) node {
	k := slices.IndexFunc(c.parameters, func(p Parameter) bool { return p.Name == name })
	if k < 0 {
		return nil
	}
	value := c.parameters[k].Value
	return func(p kernel.Points, _ int) jet { return variable(value, ByParameter(k), p.Derivative) }
}

// variable is the jet of a column, under some derivative.
func variable(value float64, column int, derivative []int) jet {
	x := jet{value: value}
	if len(derivative) > 0 && derivative[0] == column {
		x.first = 1
	}
	if len(derivative) > 1 && derivative[1] == column {
		x.second = 1
	}
	return x
}

// Names lists those that a formula reads, each once, in the order in which it first does.
func Names(text string) ([]string, error) {
	c := compiler{open: true}
	_, err := c.formula(text)
	return c.columns, err
}

// named returns the node of a constant, a parameter or a column.
func (c *compiler) named(name string) node {
	if p := c.parameter(name); p != nil {
		return p
	}
	if slices.Contains(c.columns, name) {
		return c.column(name)
	}
	if name == "pi" {
		return constant(math.Pi)
	}
	if c.open {
		c.columns = append(c.columns, name)
	}
	return c.column(name)
}
