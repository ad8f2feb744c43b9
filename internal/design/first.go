package design

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/levels"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/internal/space"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
)

// First returns a first set of runs, which spread over the allowed settings.
func First(ctx context.Context, p spec.Plan, seed uint64) (*result.Runs, error) {
	if p.Runs < 1 || p.Runs > plan.MostDesignRuns {
		return nil, fault.Argument("a design has from 1 to %d runs, and not %d", plan.MostDesignRuns, p.Runs)
	}
	if err := checkCandidates(p.From); err != nil {
		return nil, err
	}
	d := description{p.Region, p.Sums, p.Choices}
	inputs, guessed := inputNames(p, d)
	schema, err := describe(inputs, d)
	if err != nil {
		return nil, err
	}
	a, err := allow(d, schema, nil, nil)
	if err != nil {
		return nil, err
	}
	if guessed {
		a.note("spread the runs over %s; name the inputs to choose others", prose.List(inputs, prose.MostListed))
	}
	points, err := a.Fill(ctx, p.Runs, rand.New(rand.NewPCG(seed, 5)))
	if errors.Is(err, space.ErrEmpty) {
		return nil, a.unsolvable(err)
	} else if err != nil {
		return nil, err
	}
	distinct := len(slices.CompactFunc(slices.SortedFunc(slices.Values(points), slices.Compare), slices.Equal))
	if len(points) < p.Runs {
		a.note("only %d of the %d runs could be chosen, since there are no more different candidates", distinct, p.Runs)
	} else if distinct < p.Runs {
		a.note("the %d runs have %d different settings, so some are replicates", p.Runs, distinct)
	}
	design := a.tabulate(points)
	design.Settings.Name = "the design"
	return &design, addTargets(design.Settings, p.Targets, inputs)
}

// inputNames lists a plan's inputs in order. Where it names none that vary, they are guessed from the candidates.
func inputNames(p spec.Plan, d description) (inputs []string, guessed bool) {
	named := slices.Concat(p.Inputs, d.names())
	varies := func(name string) bool { _, held := d.At[name]; return !held }
	if guessed = p.From != nil && !slices.ContainsFunc(named, varies); guessed {
		for _, c := range p.From.Columns {
			if !identifies(c) && names.Index(c.Name, p.Targets) < 0 {
				named = append(named, c.Name)
			}
		}
	}
	for _, sum := range p.Sums {
		if p.From != nil {
			named = append(named, sum.Inputs...)
		}
	}
	for _, name := range named {
		if names.Index(name, inputs) < 0 {
			inputs = append(inputs, name)
		}
	}
	return inputs, guessed
}

// identifies reports whether a column only tells rows apart, or is mostly blank. It tells them apart if most of its
// labels differ, or if it counts them.
func identifies(c frame.Column) bool {
	if c.Labels != nil {
		given := slices.DeleteFunc(slices.Clone(c.Labels), func(label string) bool { return label == "" })
		return 2*len(given) < c.Len() || c.Len() > 2 && 3*len(levelsOf(given)) > 2*len(given)
	}
	counts := len(c.Numbers) > 2 && whole(c.Numbers)
	for i, v := range c.Numbers {
		counts = counts && v == c.Numbers[0]+float64(i)
	}
	return counts || 2*len(slices.DeleteFunc(slices.Clone(c.Numbers), math.IsNaN)) < len(c.Numbers)
}

// describe returns the schema of some inputs, which take their kinds from the candidates or from their settings.
func describe(inputs []string, d description) (*dataset.Schema, error) {
	if len(inputs) == 0 || len(inputs) > plan.MostDesignInputs {
		return nil, fault.Argument("a design needs from 1 to %d inputs, each with a range or levels, and has %d",
			plan.MostDesignInputs, len(inputs))
	}
	schema := &dataset.Schema{}
	for _, name := range inputs {
		if strings.TrimSpace(name) == "" {
			return nil, fault.Argument("an input of the design has no name")
		}
		in, err := describeInput(name, d)
		if err != nil {
			return nil, err
		}
		in.Max = float64(max(len(in.Levels)-1, 0))
		schema.Inputs = append(schema.Inputs, in)
	}
	return schema, nil
}

// code matches digits that are a label, since a number would lose their leading zeros.
var code = regexp.MustCompile(`^0\d+$`)

func describeInput(name string, d description) (frame.Input, error) {
	in := frame.Input{Field: frame.Field{Name: name}}
	if at := names.Index(name, d.From.Headings()); at >= 0 {
		c := d.From.Columns[at]
		in.Kind, in.Levels = c.Kind(), levelsOf(c.Labels)
		return in, nil
	}
	settings, ranged := settingsOf(name, d)
	if _, held := lookUp(d.At, name); d.From != nil && !held {
		hint := names.Hint(name, d.From.Headings())
		return in, fault.Column(name, "%s has no column %q; %s", d.From.Title(), name, hint)
	} else if len(settings) == 0 {
		return in, fault.Argument("%s needs a range or a list of levels", name)
	}
	labels := make([]string, len(settings))
	for i, setting := range settings {
		labels[i] = strings.TrimSpace(fmt.Sprint(setting))
	}
	for _, in.Kind = range []frame.Kind{frame.Numeric, frame.Temporal} {
		unfit := func(setting any) bool { _, err := in.Coordinate(setting); return err != nil }
		if !slices.ContainsFunc(settings, unfit) && (ranged || !slices.ContainsFunc(labels, code.MatchString)) {
			return in, nil
		}
	}
	if ranged {
		return in, fault.Argument("the range of %s needs two numbers or two dates, and not %q", name, labels)
	}
	in.Kind, in.Levels = frame.Categorical, levelsOf(labels)
	return in, nil
}

// settingsOf returns those that a description gives an input, and whether they are the ends of a range.
func settingsOf(name string, d description) (settings []any, ranged bool) {
	if ends, ok := lookUp(d.Over, name); ok {
		return ends[:], true
	}
	if setting, ok := lookUp(d.At, name); ok {
		return []any{setting}, false
	}
	settings, _ = lookUp(d.Levels, name)
	return settings, false
}

// lookUp finds a name among a map's keys, in any letter case.
func lookUp[V any](entries map[string]V, name string) (value V, found bool) {
	keys := sortedKeys(entries)
	if at := names.Index(name, keys); at >= 0 {
		return entries[keys[at]], true
	}
	return value, false
}

func levelsOf(labels []string) []string {
	dictionary := levels.New(nil, true)
	for _, label := range labels {
		dictionary.Code(label)
	}
	return dictionary.Levels
}

// addTargets adds an empty column for each target that the table lacks.
func addTargets(t *frame.Table, targets, inputs []string) error {
	for _, name := range targets {
		switch {
		case strings.TrimSpace(name) == "":
			return fault.Argument("a target of the design has no name")
		case names.Index(name, inputs) >= 0:
			return fault.Argument("%s is both an input and a target", name)
		case names.Index(name, t.Headings()) < 0:
			blanks := slices.Repeat([]float64{math.NaN()}, t.Len())
			t.Columns = append(t.Columns, frame.Column{Name: name, Numbers: blanks})
		}
	}
	return nil
}
