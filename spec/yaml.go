package spec

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/family"
)

// String returns the spec as YAML.
func (s Spec) String() string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(s), encoder.Close()); err != nil {
		return "# " + err.Error()
	}
	return text.String()
}

// MarshalYAML writes several targets as a list under target.
func (s Spec) MarshalYAML() (any, error) {
	type fields Spec
	var node yaml.Node
	if err := node.Encode(fields(s)); err != nil {
		return nil, err
	}
	if s.Target == "" && len(s.Targets) > 0 {
		node.Content[0].Value = "target"
	}
	return &node, nil
}

// MarshalJSON writes the same keys as the YAML has.
func (s Spec) MarshalJSON() ([]byte, error) {
	var (
		node  yaml.Node
		plain any
	)
	if err := errors.Join(node.Encode(s), node.Decode(&plain)); err != nil {
		return nil, err
	}
	return json.Marshal(plain)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (s *Spec) UnmarshalJSON(text []byte) (err error) {
	var (
		node  yaml.Node
		plain any
	)
	if err := errors.Join(json.Unmarshal(text, &plain), node.Encode(plain)); err != nil {
		return err
	}
	*s, err = decode(&node)
	return err
}

// daysPer holds the units that a length or period on a date can have.
var daysPer = map[string]float64{
	"ms": 1.0 / 86_400_000, "s": 1.0 / 86400, "min": 1.0 / 1440, "h": 1.0 / 24, "d": 1, "w": 7, "y": 365.25,
}

// guide is a Number that is learned, as YAML has it.
type guide struct {
	Start Number `yaml:"start,omitempty"`
	Min   Number `yaml:"min,omitempty"`
	Max   Number `yaml:"max,omitempty"`
}

func (g guide) number() Number {
	duration := g.Start.duration || g.Min.duration || g.Max.duration
	return Number{Start: g.Start.Value, Min: g.Min.Value, Max: g.Max.Value, duration: duration}
}

// UnmarshalYAML reads 0.5, 7d or {start: 7, min: 5, max: 10}.
func (n *Number) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode {
		var g guide
		err := decodeStrictly(node, &g)
		*n = g.number()
		return err
	}
	digits := strings.TrimRight(node.Value, "msinhdwy")
	value, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	unit, known := daysPer[node.Value[len(digits):]]
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) || digits != node.Value && !known {
		return fault.SpecAt(node.Line,
			"%q is not a number; write one such as 0.5 or 1e-6, or on a date 7d, 12h or 30min", node.Value)
	}
	*n = Number{Value: value * cmp.Or(unit, 1), Fixed: true, duration: known}
	return nil
}

// IsZero reports whether the number is learned with no guidance.
func (n Number) IsZero() bool { return n == Number{} }

// MarshalYAML writes what UnmarshalYAML reads.
func (n Number) MarshalYAML() (any, error) {
	if n.Fixed {
		return n.Value, nil
	}
	given := func(v float64) Number { return Number{Value: v, Fixed: v != 0} }
	return flow(guide{given(n.Start), given(n.Min), given(n.Max)})
}

func flow(value any) (any, error) {
	var node yaml.Node
	err := node.Encode(value)
	node.Style = yaml.FlowStyle
	return &node, err
}

// UnmarshalYAML reads one number, or a map by input. A map of start, min and max
// is read as a guide once it is known that no input has such a name.
func (p *PerInput) UnmarshalYAML(node *yaml.Node) error {
	switch node.Kind {
	case yaml.MappingNode:
		return node.Decode(&p.By)
	case yaml.SequenceNode:
		return fault.SpecAt(node.Line, "give one number for all inputs, or name each, as in {cement: 80, water: 20}")
	}
	if p.Shared = node.Value == "shared"; p.Shared {
		return nil
	}
	return node.Decode(&p.All)
}

// IsZero reports whether nothing is given.
func (p PerInput) IsZero() bool { return p.All.IsZero() && len(p.By) == 0 && !p.Shared }

// MarshalYAML writes By if it has anything, and otherwise All.
func (p PerInput) MarshalYAML() (any, error) {
	if p.Shared {
		return "shared", nil
	}
	if len(p.By) == 0 {
		return p.All, nil
	}
	return p.By, nil
}

// kernelFields is a Kernel without its methods.
type kernelFields Kernel

// UnmarshalYAML reads a family's name, alone or as the one key of a map.
func (k *Kernel) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		k.Family = node.Value
		return nil
	}
	if node.Kind != yaml.MappingNode || len(node.Content) != 2 {
		return fault.SpecAt(node.Line,
			"a kernel is one family with its settings, such as matern: {nu: 2.5}; put several under sum or product")
	}
	if k.Family = node.Content[0].Value; k.Combines() {
		return node.Content[1].Decode(&k.Parts)
	}
	f, err := family.Find(k.Family)
	if err != nil {
		return fault.SpecAt(node.Line, "%v", err)
	}
	for i, key := range node.Content[1].Content {
		if i%2 == 0 && !f.Takes(key.Value) {
			return k.lacks(key.Line, f, key.Value)
		}
	}
	return decodeStrictly(node.Content[1], (*kernelFields)(k))
}

// MarshalYAML writes what UnmarshalYAML reads.
func (k Kernel) MarshalYAML() (any, error) {
	if k.IsNone() {
		return k.Family, nil
	}
	if k.Combines() {
		return map[string][]Kernel{k.Family: k.Parts}, nil
	}
	return map[string]kernelFields{k.Family: kernelFields(k)}, nil
}

// UnmarshalYAML reads one word or a list.
func (t *Trend) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*t = Trend{node.Value}
		return nil
	}
	if err := node.Decode((*[]string)(t)); err != nil || len(*t) > 0 {
		return err
	}
	*t = Trend{"none"}
	return nil
}

// MarshalYAML writes what UnmarshalYAML reads.
func (t Trend) MarshalYAML() (any, error) {
	if t.Word() != "" {
		return t.Word(), nil
	}
	return []string(t), nil
}

// UnmarshalYAML reads a number or the name of a rule.
func (g *Gamma) UnmarshalYAML(node *yaml.Node) error {
	if node.Decode(&g.Value) == nil {
		return nil
	}
	return node.Decode(&g.By)
}

// MarshalYAML writes what UnmarshalYAML reads.
func (g Gamma) MarshalYAML() (any, error) {
	if g.By != "" {
		return g.By, nil
	}
	return g.Value, nil
}

// UnmarshalYAML reads a map, or one number as the sd.
func (n *Noise) UnmarshalYAML(node *yaml.Node) error {
	type fields Noise
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&n.SD)
	}
	return decodeStrictly(node, (*fields)(n))
}

// UnmarshalYAML reads a map, or one number for both parts.
func (c *Calibration) UnmarshalYAML(node *yaml.Node) error {
	type fields Calibration
	if node.Kind == yaml.ScalarNode {
		defer func() { c.Noise = c.Function }()
		return node.Decode(&c.Function)
	}
	return decodeStrictly(node, (*fields)(c))
}

// UnmarshalYAML reads a family's name, alone or as the one key of a map of its numbers.
func (w *Warp) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		w.Family = node.Value
		return nil
	}
	if node.Kind != yaml.MappingNode || len(node.Content) != 2 {
		return fault.SpecAt(node.Line, "a warp is one family with its numbers, such as power: {exponent: 0.5}")
	}
	w.Family = node.Content[0].Value
	return node.Content[1].Decode(&w.Numbers)
}

// MarshalYAML writes what UnmarshalYAML reads.
func (w Warp) MarshalYAML() (any, error) {
	if len(w.Numbers) == 0 {
		return w.Family, nil
	}
	return flow(map[string]map[string]Number{w.Family: w.Numbers})
}
