// Package design plans experiments: the first runs, and later the best settings or the next runs under some models.
// It reads what the user allows and wants, states that for packages space and search, and explains their answers.
package design

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/internal/space"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
)

// description is what a plan and a goal both say of the settings at which a run can be made.
type description struct {
	spec.Region
	sums []spec.Sum
	spec.Choices
}

// names lists every input that the description names outside its sums, in order of name.
func (d description) names() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(
		sortedKeys(d.At), sortedKeys(d.Over), sortedKeys(d.Levels), sortedKeys(d.Steps), sortedKeys(d.Log),
	))))
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// allowed is a description placed among some inputs.
type allowed struct {
	space.Space
	schema *dataset.Schema
	// These mark the inputs whose range, step and scale the user gave.
	ranged, stepped, scaled []bool
	// from is the table of candidates, and rows holds the row of each of the space's.
	from *frame.Table
	rows []int
	// told gathers what the user should know.
	told result.Runs
}

// allow places a description among the inputs of a schema, within the boxes of any kernels. Past runs, if there are
// any, supply what it leaves unsaid.
func allow(d description, schema *dataset.Schema, runs [][]float64, domain []compile.Box) (*allowed, error) {
	box, err := schema.Box(d.Region)
	if err != nil {
		return nil, err
	}
	for _, side := range domain {
		c := side.Column
		if box.Low[c], box.High[c] = max(box.Low[c], side.Low), min(box.High[c], side.High); box.Low[c] > box.High[c] {
			return nil, fault.Argument("the settings of %s lie outside the kernel's box [%g, %g]",
				schema.Inputs[c].Name, side.Low, side.High)
		}
	}
	count := len(schema.Inputs)
	a := &allowed{schema: schema, ranged: box.Named, stepped: make([]bool, count), scaled: make([]bool, count)}
	a.Axes = make([]space.Axis, count)
	for _, c := range schema.Used() {
		a.Axes[c] = space.Axis{Low: box.Low[c], High: box.High[c]}
		if schema.Inputs[c].Kind == frame.Categorical {
			a.Axes[c] = levelsBetween(schema.Inputs[c], box.Low[c], box.High[c])
		}
	}
	var candidates [][]float64
	if d.From != nil {
		if candidates, err = a.readCandidates(d); err != nil {
			return nil, err
		}
	}
	if err := a.choose(d.Choices); err != nil {
		return nil, err
	}
	a.noteUnused(d)
	if d.From != nil {
		a.assumeScales(candidates)
	} else {
		a.assumeScales(runs)
		a.assumeSteps(runs)
	}
	if err := a.addSums(d.sums, d.From == nil && !d.FreeShares, runs); err != nil {
		return nil, err
	}
	if d.From != nil {
		err = a.keepCandidates(candidates)
	}
	return a, err
}

// levelsBetween returns the axis of a category's codes. A blank is no setting to choose, unless it is the only one.
func levelsBetween(in frame.Input, low, high float64) space.Axis {
	var codes []float64
	for code := low; code <= high; code++ {
		if low == high || in.Levels[int(code)] != dataset.BlankLevel {
			codes = append(codes, code)
		}
	}
	return space.Listed(codes, true)
}

func (a *allowed) note(format string, args ...any) {
	a.told.Notes = append(a.told.Notes, fmt.Sprintf(format, args...))
}

// noteUnused tells of inputs that the description would vary, but that the model has left out.
func (a *allowed) noteUnused(d description) {
	var unused []string
	for _, name := range d.names() {
		c, err := a.schema.Input(name, "")
		if _, held := d.At[name]; err == nil && !held && a.schema.Inputs[c].Unused {
			unused = append(unused, a.schema.Inputs[c].Name)
		}
	}
	if unused != nil {
		a.note("the model left out %s, so it has nothing to say of that; vary it in some runs, and fit again",
			prose.List(unused, prose.MostListed))
	}
}

// choose applies the levels, steps and scales.
func (a *allowed) choose(choices spec.Choices) error {
	if err := eachInput(a, choices.Levels, "levels", a.setLevels); err != nil {
		return err
	}
	if err := eachInput(a, choices.Steps, "steps", a.setStep); err != nil {
		return err
	}
	return eachInput(a, choices.Log, "log", a.setScale)
}

// eachInput hands set each entry that is for an input in use.
func eachInput[V any](a *allowed, entries map[string]V, key string, set func(c int, value V) error) error {
	for _, name := range sortedKeys(entries) {
		c, err := a.schema.Input(name, key)
		if err != nil {
			return err
		}
		if a.schema.Inputs[c].Unused {
			continue
		}
		if err := set(c, entries[name]); err != nil {
			return err
		}
	}
	return nil
}

func (a *allowed) setLevels(c int, settings []any) error {
	in := a.schema.Inputs[c]
	if a.ranged[c] {
		return fault.Argument("%s has a list of levels, and is also held or given a range", in.Name)
	}
	if len(settings) == 0 {
		return fault.Argument("the list of levels for %s is empty", in.Name)
	}
	values := make([]float64, len(settings))
	for i, setting := range settings {
		var err error
		if values[i], err = in.Coordinate(setting); err != nil {
			return err
		}
	}
	a.Axes[c], a.ranged[c], a.stepped[c] = space.Listed(values, in.Kind == frame.Categorical), true, true
	return nil
}

func (a *allowed) setStep(c int, step float64) error {
	axis, name := a.Axes[c], a.schema.Inputs[c].Name
	switch {
	case axis.Levels != nil:
		return fault.Argument("%s has levels, so it cannot also have a step", name)
	case !(step >= 0 && step <= plan.LargestNumber):
		return fault.Argument("the step of %s must be 0 or more, and not %g", name, step)
	case !axis.Held() && step > (axis.High-axis.Low)*(1+1e-9):
		return fault.Argument("the step of %s is %g, which is wider than its range", name, step)
	}
	// A step that is lost in the rounding of the range is none.
	if a.stepped[c] = true; step > 1e-13*max(math.Abs(axis.Low), math.Abs(axis.High)) {
		a.Axes[c] = space.Stepped(axis.Low, axis.High, step)
	}
	return nil
}

func (a *allowed) setScale(c int, log bool) error {
	in := a.schema.Inputs[c]
	if log && (in.Kind != frame.Numeric || a.Axes[c].Low <= 0) {
		return fault.Argument("a log scale needs numbers above 0, and %s starts at %v",
			in.Name, in.Setting(a.Axes[c].Low))
	}
	a.Axes[c].Log, a.scaled[c] = log, true
	return nil
}

// placedSum is a sum among the inputs.
type placedSum struct {
	space.Sum
	given   spec.Sum
	assumed bool
}

// addSums cuts the space by the given sums and, if asked, by those that the runs always keep.
func (a *allowed) addSums(given []spec.Sum, withShares bool, runs [][]float64) error {
	var sums []placedSum
	for _, sum := range given {
		placed, err := a.placeSum(sum)
		if err != nil {
			return err
		}
		sums = append(sums, placed)
	}
	if withShares {
		sums = append(sums, a.assumeShares(runs, sums)...)
	}
	slices.SortStableFunc(sums, func(x, y placedSum) int {
		return cmp.Or(len(x.Members)-len(y.Members), cmp.Compare(x.given.Relation, y.given.Relation))
	})
	for _, sum := range sums {
		least, most, ok := a.AddSum(sum.Sum)
		if ok {
			continue
		}
		wanted := []string{"", "at most ", "at least "}[sum.given.Relation] + fmt.Sprint(sum.given.Total)
		remedy := "change the total, or widen a range"
		if sum.assumed {
			wanted, remedy = wanted+", as it is in every row", "widen a range, or give the sum another total"
		}
		return fault.Argument("the sum of %s cannot be %s: within the ranges it runs from %.10g to %.10g; %s",
			strings.Join(sum.given.Inputs, ", "), wanted, least, most, remedy)
	}
	return nil
}

func (a *allowed) placeSum(sum spec.Sum) (placedSum, error) {
	placed := placedSum{Sum: space.Sum{Least: sum.Total, Most: sum.Total}, given: sum}
	title := "the sum of " + strings.Join(sum.Inputs, ", ")
	switch {
	case len(sum.Inputs) == 0:
		return placed, fault.Argument("a sum needs some inputs")
	case !stats.Finite(sum.Total):
		return placed, fault.Argument("%s needs a finite total, and not %g", title, sum.Total)
	case sum.Relation == spec.AtMost:
		placed.Least = math.Inf(-1)
	case sum.Relation == spec.AtLeast:
		placed.Most = math.Inf(1)
	case sum.Relation != spec.Equal:
		return placed, fault.Argument("%s needs the relation Equal, AtMost or AtLeast", title)
	}
	for _, name := range sum.Inputs {
		c, err := a.schema.Input(name, "sum")
		if err != nil {
			return placed, err
		}
		switch in := a.schema.Inputs[c]; {
		case in.Unused:
			return placed, fault.Argument("%s: the model does not use %s; "+
				"leave it out, and take its amount off the total", title, name)
		case in.Kind != frame.Numeric:
			return placed, fault.Argument("%s: %s is not a number, so cannot be added", title, name)
		case slices.Contains(placed.Members, c):
			return placed, fault.Argument("%s names %s twice", title, name)
		}
		placed.Members = append(placed.Members, c)
	}
	slices.Sort(placed.Members)
	return placed, nil
}

// unsolvable explains sums that cannot be met, which may be the fault of steps that the user never gave.
func (a *allowed) unsolvable(err error) error {
	for _, assumption := range a.told.Assumptions {
		if assumption.Habit == result.WholeNumbers {
			return fault.Argument("%v; the search %s, which a step of 0 lifts", err, assumption)
		}
	}
	return fault.Argument("%v", err)
}

// tabulate returns some points of the space as a design, with all that there is to tell.
func (a *allowed) tabulate(points [][]float64) result.Runs {
	d := a.told
	d.Settings = a.schema.Table(func(c int) []float64 { return column(points, c) })
	if a.from != nil {
		d.Settings, d.Rows = a.passThrough(d.Settings, points)
	}
	return d
}

func column(points [][]float64, c int) []float64 {
	values := make([]float64, len(points))
	for i, x := range points {
		values[i] = x[c]
	}
	return values
}
