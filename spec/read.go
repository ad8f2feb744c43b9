package spec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/names"
)

// The limits on a spec file.
const (
	mostBytes   = 16 << 20
	mostNesting = 32
	mostNodes   = 4 << 20 // once aliases are written out
)

// Read reads a spec as YAML or JSON. An unknown key is an error.
func Read(r io.Reader) (Spec, error) {
	if r == nil {
		return Spec{}, fault.Argument("there is no spec to read")
	}
	text, err := io.ReadAll(io.LimitReader(r, mostBytes+1))
	if err != nil {
		return Spec{}, err
	}
	if len(text) > mostBytes {
		return Spec{}, fault.Spec("a spec may have at most 16 MiB")
	}
	var document, more yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return Spec{}, nil
	} else if err != nil {
		return Spec{}, syntaxError(err, string(text))
	}
	if err := decoder.Decode(&more); err == nil && more.Content[0].Tag != "!!null" {
		return Spec{}, fault.SpecAt(more.Line, "a spec is one YAML document; remove the ---")
	}
	return decode(document.Content[0])
}

func decode(node *yaml.Node) (spec Spec, err error) {
	budget := mostNodes
	if err := checkSize(node, 0, &budget); err != nil {
		return spec, err
	}
	if err := decodeStrictly(node, &spec); err != nil {
		return spec, plainYAMLError(err)
	}
	return spec, nil
}

var (
	linePrefix = regexp.MustCompile(`^line (\d+): `)
	plainWords = strings.NewReplacer("cannot unmarshal", "cannot read", "!!", "", " into ", " as ", "spec.", "",
		"[]string", "a list of names", "float64", "a number")
	bareFormula = regexp.MustCompile(`\b(mean|weight|trend): *[^"' ]`)
)

// plainYAMLError restates an error of the YAML library in the user's words.
func plainYAMLError(err error) *fault.SpecError {
	if own, ok := errors.AsType[*fault.SpecError](err); ok {
		return own
	}
	plain := &fault.SpecError{Cause: strings.TrimPrefix(err.Error(), "yaml: ")}
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		plain.Cause = plainWords.Replace(mismatch.Errors[0])
	}
	if match := linePrefix.FindStringSubmatch(plain.Cause); match != nil {
		plain.Line, _ = strconv.Atoi(match[1]) // digits that the library wrote
		plain.Cause = plain.Cause[len(match[0]):]
	}
	return plain
}

// syntaxError adds the likeliest remedy. The library leaves out the number of the
// first line, and may name the line before the fault.
func syntaxError(err error, text string) error {
	plain, lines := plainYAMLError(err), strings.Split(text, "\n")
	plain.Line = min(max(plain.Line, 1), len(lines))
	for i, line := range lines[plain.Line-1 : min(plain.Line+1, len(lines))] {
		if bareFormula.MatchString(line) {
			return fault.SpecAt(plain.Line+i, "%s; put the formula in double quotes", plain.Cause)
		}
	}
	return plain
}

func checkSize(node *yaml.Node, depth int, budget *int) error {
	if *budget--; depth > mostNesting || *budget < 0 {
		return fault.SpecAt(node.Line,
			"a spec may nest at most %d deep, and its aliases may not multiply it past %d values",
			mostNesting, mostNodes)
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
			return fault.SpecAt(node.Line, "%s is not a whole number", node.Value)
		}
	}
	if t.Kind() == reflect.Interface {
		keepSpelling(node)
	}
	isMap, fields := node.Kind == yaml.MappingNode, keysOf(t)
	if t == reflect.TypeFor[Spec]() && isMap {
		listTargets(node)
	}
	for i, child := range node.Content {
		var inner reflect.Type
		switch {
		case (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && !isMap, t.Kind() == reflect.Map && i%2 == 1:
			inner = t.Elem()
		case t.Kind() == reflect.Struct && isMap && i%2 == 1:
			key := node.Content[i-1]
			if inner = fields[key.Value]; inner == nil {
				hint := names.Hint(key.Value, slices.Sorted(maps.Keys(fields)))
				return fault.SpecAt(key.Line, "there is no key %q here; %s", key.Value, hint)
			}
		default:
			continue
		}
		if err := checkKeys(child, inner); err != nil {
			return err
		}
	}
	if t == reflect.TypeFor[Fact]() && isMap && !hasKey(node, "value") {
		return fault.SpecAt(node.Line, "a fact needs a value")
	}
	return nil
}

// keepSpelling makes a setting text unless it reads back as it was written, since
// it may be a level such as 1.10 or 010.
func keepSpelling(node *yaml.Node) {
	var value any
	if node.Kind == yaml.ScalarNode && node.Decode(&value) == nil && fmt.Sprint(value) != node.Value {
		node.Tag = "!!str"
	}
}

// listTargets reads a list under target as Targets.
func listTargets(node *yaml.Node) {
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == "target" && node.Content[i+1].Kind == yaml.SequenceNode {
			node.Content[i].Value = "targets"
		}
	}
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
