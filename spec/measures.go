package spec

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/names"
)

// Measures says what a row measures: the mean of Weight times the function, over a box or along a straight line.
// It names the inputs that range, which are no columns of the data. A bound is a number, a date, or the name of a
// column or a formula over columns.
type Measures struct {
	// Over holds the low and the high end of the box, by input.
	Over map[string][2]any `yaml:"over,omitempty,flow"`
	// Along stands in place of Over, and holds the start and the end of the line.
	Along map[string][2]any `yaml:"along,omitempty,flow"`
	// Weight is a formula over those inputs and the row's columns. The default is 1.
	Weight string `yaml:"weight,omitempty"`

	lines map[string]int // in the YAML, of the weight and of each input
}

// UnmarshalYAML also notes where each key stands.
func (m *Measures) UnmarshalYAML(node *yaml.Node) error {
	type fields Measures
	m.lines = map[string]int{}
	for i := 1; i < len(node.Content); i += 2 {
		if node.Content[i-1].Value == "weight" {
			m.lines[""] = node.Content[i].Line
		}
		for k := 0; k < len(node.Content[i].Content); k += 2 {
			m.lines[node.Content[i].Content[k].Value] = node.Content[i].Content[k].Line
		}
	}
	return decodeStrictly(node, (*fields)(m))
}

// Line returns that of an input's bounds in the YAML, or given "" that of the weight. It is 0 if there was no YAML.
func (m *Measures) Line(input string) int { return m.lines[input] }

// Bounds returns Over or Along, whichever is given.
func (m *Measures) Bounds() map[string][2]any {
	if len(m.Along) > 0 {
		return m.Along
	}
	return m.Over
}

// Inputs lists those that range, by name. Nil measures have none.
func (m *Measures) Inputs() []string {
	if m == nil {
		return nil
	}
	return sortedKeys(m.Bounds())
}

// HasMeans reports whether the rows are means, or any fact is.
func (s Spec) HasMeans() bool {
	return s.Measures != nil || slices.ContainsFunc(s.Facts, func(f Fact) bool { return len(f.Over) > 0 })
}

func (s Spec) checkMeasures() error {
	m := s.Measures
	switch {
	case m == nil:
		return nil
	case (len(m.Over) > 0) == (len(m.Along) > 0):
		return fault.Spec("measures needs one of over and along, such as measures: {over: {x: [start, end]}}")
	case len(s.Gradients) > 0:
		return fault.Conflict("measures", "gradients", "a mean has no slope, so give slopes as facts")
	}
	for _, input := range m.Inputs() {
		if slices.Contains([]any{m.Bounds()[input][0], m.Bounds()[input][1]}, nil) {
			return fault.SpecAt(m.Line(input), "measures: %s needs two bounds", input)
		}
		if len(s.Inputs) > 0 && names.Index(input, s.Inputs) < 0 {
			return fault.SpecAt(m.Line(input), "measures: %s is an input, so list it under inputs too", input)
		}
	}
	return nil
}
