package spec

import (
	"go.yaml.in/yaml/v3"

	"github.com/kernfit/kernfit/fault"
)

// Related names other columns of results that a target follows, as in co-kriging: it is a multiple of each, plus a
// function of its own. Each maps to the scale on which that holds, [AsMeasured] or [AsFitted].
//
// Where it is nil, the default kernel chooses among the other targets. An empty one, in YAML none, keeps them apart.
type Related map[string]string

// The scales of a related column.
const (
	AsMeasured = "measured" // its own units
	AsFitted   = "fitted"   // after its own model's warp
)

// IsZero reports whether the choice is left open.
func (r Related) IsZero() bool { return r == nil }

// Names lists the columns.
func (r Related) Names() []string { return sortedKeys(r) }

// UnmarshalYAML reads a map, or none, or one name or a list of them as measured.
func (r *Related) UnmarshalYAML(node *yaml.Node) error {
	*r = Related{}
	list := []string{node.Value}
	switch {
	case node.Kind == yaml.MappingNode:
		return node.Decode((*map[string]string)(r))
	case node.Kind == yaml.SequenceNode:
		if err := node.Decode(&list); err != nil {
			return err
		}
	case node.Value == "none":
		return nil
	}
	for _, name := range list {
		(*r)[name] = AsMeasured
	}
	return nil
}

// MarshalYAML writes what UnmarshalYAML reads.
func (r Related) MarshalYAML() (any, error) {
	if len(r) == 0 {
		return "none", nil
	}
	return flow(map[string]string(r))
}

func (s Spec) checkRelated() error {
	for _, name := range s.Related.Names() {
		if err := oneOf("the scale of related "+name, s.Related[name], AsMeasured, AsFitted); err != nil {
			return err
		}
	}
	if len(s.Related) > 0 && s.Measures != nil {
		return fault.Conflict("related", "measures", "fit each target by itself")
	}
	return nil
}
