package kernfit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kernfit/kernfit/internal/names"
)

// The limits on a spec file.
const (
	maxSpecBytes   = 16 << 20
	maxSpecNesting = 32
	maxSpecNodes   = 4 << 20 // once aliases are written out
)

// ReadSpec reads a spec as YAML or JSON. An unknown key is an error.
func ReadSpec(r io.Reader) (Spec, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxSpecBytes+1))
	if err != nil {
		return Spec{}, err
	}
	if len(text) > maxSpecBytes {
		return Spec{}, errors.New("a spec may have at most 16 MiB")
	}
	var document, more yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return Spec{}, nil
	} else if err != nil {
		return Spec{}, plainYAMLError(err)
	}
	if err := decoder.Decode(&more); err == nil && more.Content[0].Tag != "!!null" {
		return Spec{}, fmt.Errorf("line %d: a spec is one YAML document; remove the ---", more.Line)
	}
	return decodeSpec(document.Content[0])
}

func decodeSpec(node *yaml.Node) (spec Spec, err error) {
	budget := maxSpecNodes
	if err := checkSize(node, 0, &budget); err != nil {
		return spec, err
	}
	return spec, plainYAMLError(decodeStrictly(node, &spec))
}

func plainYAMLError(err error) error {
	var mismatch *yaml.TypeError
	if errors.As(err, &mismatch) {
		return errors.New(strings.NewReplacer("cannot unmarshal", "cannot read", "!!", "", " into ", " as ", "kernfit.", "", "[]string", "a list of names", "float64", "a number").Replace(mismatch.Errors[0]))
	} else if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	}
	return nil
}

func checkSize(node *yaml.Node, depth int, budget *int) error {
	if *budget--; depth > maxSpecNesting || *budget < 0 {
		return fmt.Errorf("line %d: a spec may nest at most %d deep, and its aliases may not multiply it past %d values", node.Line, maxSpecNesting, maxSpecNodes)
	}
	if node.Alias != nil {
		return checkSize(node.Alias, depth+1, budget)
	}
	for _, child := range node.Content {
		if err := checkSize(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

// decodeStrictly is Decode, after a check for unknown keys that names the nearest known one.
func decodeStrictly(node *yaml.Node, into any) error {
	if err := checkKeys(node, reflect.TypeOf(into)); err != nil {
		return err
	}
	return node.Decode(into)
}

func checkKeys(node *yaml.Node, t reflect.Type) error {
	if node.Alias != nil {
		node = node.Alias
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]()) {
		return nil
	}
	if t.Kind() == reflect.Int && node.Tag == "!!float" {
		if v, err := strconv.ParseFloat(node.Value, 64); err != nil || v != math.Round(v) {
			return fmt.Errorf("line %d: %s is not a whole number", node.Line, node.Value)
		}
	}
	isMap, fields := node.Kind == yaml.MappingNode, keysOf(t)
	for i, child := range node.Content {
		var inner reflect.Type
		switch {
		case t.Kind() == reflect.Slice && !isMap, t.Kind() == reflect.Map && i%2 == 1:
			inner = t.Elem()
		case t.Kind() == reflect.Struct && isMap && i%2 == 1:
			key := node.Content[i-1]
			if inner = fields[key.Value]; inner == nil {
				return fmt.Errorf("line %d: there is no key %q here; %s", key.Line, key.Value, names.Hint(key.Value, slices.Sorted(maps.Keys(fields))))
			}
		default:
			continue
		}
		if err := checkKeys(child, inner); err != nil {
			return err
		}
	}
	if t == reflect.TypeFor[Fact]() && isMap && !hasKey(node, "value") {
		return fmt.Errorf("line %d: a fact needs a value", node.Line)
	}
	return nil
}

func hasKey(node *yaml.Node, key string) bool {
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == key && node.Content[i+1].Tag != "!!null" {
			return true
		}
	}
	return false
}

// keysOf returns the YAML keys of a struct, with their types.
func keysOf(t reflect.Type) map[string]reflect.Type {
	if t.Kind() != reflect.Struct {
		return nil
	}
	keys := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			keys[key] = field.Type
		}
	}
	return keys
}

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
	*s, err = decodeSpec(&node)
	return err
}

// daysPer holds the units that a length or period on a date can have.
var daysPer = map[string]float64{"ms": 1.0 / 86_400_000, "s": 1.0 / 86400, "min": 1.0 / 1440, "h": 1.0 / 24, "d": 1, "w": 7, "y": 365.25}

// guide is a Number that is learned, as YAML has it.
type guide struct {
	Start Number `yaml:"start,omitempty"`
	Min   Number `yaml:"min,omitempty"`
	Max   Number `yaml:"max,omitempty"`
}

func (g guide) number() Number {
	return Number{Start: g.Start.Value, Min: g.Min.Value, Max: g.Max.Value, duration: g.Start.duration || g.Min.duration || g.Max.duration}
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
		return fmt.Errorf("line %d: %q is not a number; write one such as 0.5 or 1e-6, or on a date 7d, 12h or 30min", node.Line, node.Value)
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
		return fmt.Errorf("line %d: give one number for all inputs, or name each, as in {cement: 80, water: 20}", node.Line)
	}
	return node.Decode(&p.All)
}

// IsZero reports whether nothing is given.
func (p PerInput) IsZero() bool { return p.All.IsZero() && len(p.By) == 0 }

// MarshalYAML writes By if it has anything, and otherwise All.
func (p PerInput) MarshalYAML() (any, error) {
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
		return fmt.Errorf("line %d: a kernel is one family with its settings, such as matern: {nu: 2.5}; put several under sum or product", node.Line)
	}
	if k.Family = node.Content[0].Value; k.combines() {
		return node.Content[1].Decode(&k.Parts)
	}
	f, err := findFamily(k.Family)
	if err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	for i, key := range node.Content[1].Content {
		if i%2 == 0 && !f.takes(key.Value) {
			return fmt.Errorf("line %d: %w", key.Line, f.lacks(k.Family, key.Value))
		}
	}
	return decodeStrictly(node.Content[1], (*kernelFields)(k))
}

// MarshalYAML writes what UnmarshalYAML reads.
func (k Kernel) MarshalYAML() (any, error) {
	if k.combines() {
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
	if t.word() != "" {
		return t.word(), nil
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
