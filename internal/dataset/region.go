package dataset

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/spec"
)

// Box is the least and the greatest point of a region.
type Box struct {
	Low, High []float64
	// Named marks the inputs that the region names. The others range as the training rows do.
	Named []bool
}

// Including returns a schema whose inputs are also those that another uses, with ranges that take in both.
func (s *Schema) Including(other *Schema) *Schema {
	both := s.Clone()
	for _, in := range problem.Pick(other.Inputs, other.Used()) {
		switch c := slices.Index(both.InputNames(), in.Name); {
		case c < 0:
			both.Inputs = append(both.Inputs, in)
		case both.Inputs[c].Unused, len(in.Levels) > len(both.Inputs[c].Levels):
			both.Inputs[c] = in
		case in.Kind != frame.Categorical:
			both.Inputs[c].Min, both.Inputs[c].Max = min(both.Inputs[c].Min, in.Min), max(both.Inputs[c].Max, in.Max)
		}
	}
	return both
}

// Box places a region among the inputs.
func (s *Schema) Box(r spec.Region) (Box, error) {
	b := Box{Named: make([]bool, len(s.Inputs))}
	for _, in := range s.Inputs {
		b.Low, b.High = append(b.Low, in.Min), append(b.High, in.Max)
	}
	for _, name := range sortedKeys(r.At) {
		if err := b.set(s, name, "at", [2]any{r.At[name], r.At[name]}); err != nil {
			return b, err
		}
	}
	for _, name := range sortedKeys(r.Over) {
		if err := b.set(s, name, "over", r.Over[name]); err != nil {
			return b, err
		}
	}
	return b, nil
}

func (b Box) set(s *Schema, name, key string, ends [2]any) error {
	c, err := s.Input(name, key)
	if err != nil || s.Inputs[c].Unused {
		return err
	}
	if b.Named[c] {
		return fault.Argument("%s is given twice, in both at and over or in two spellings", name)
	}
	b.Named[c] = true
	if b.Low[c], err = s.Inputs[c].Coordinate(ends[0]); err != nil {
		return err
	}
	if b.High[c], err = s.Inputs[c].Coordinate(ends[1]); err != nil {
		return err
	}
	if key == "over" && (s.Inputs[c].Kind == frame.Categorical || b.Low[c] >= b.High[c]) {
		return fault.Argument("over needs a range of numbers for %s, from low to high", name)
	}
	return nil
}

// Grid returns every combination of so many evenly spaced settings of each input
// that ranges, and of every level of each category that is not held.
func (s *Schema) Grid(r spec.Region, steps int) (*frame.Table, error) {
	if steps < 0 || steps == 1 {
		return nil, fault.Argument("a grid needs at least 2 points on each input")
	}
	b, err := s.Box(r)
	if err != nil {
		return nil, err
	}
	ranging, levels := s.Ranging(b), size(s.levels(b))
	if steps == 0 {
		steps = int(min(max(math.Round(math.Pow(1e4/levels, 1/float64(len(ranging)))), 2), 200))
	}
	if err := checkSize(levels * math.Pow(float64(steps), float64(len(ranging)))); err != nil {
		return nil, err
	}
	axes := s.levels(b)
	for _, c := range ranging {
		settings := floats.Span(make([]float64, steps), b.Low[c], b.High[c])
		settings[steps-1] = b.High[c]
		axes = append(axes, Axis{c, settings})
	}
	slices.SortFunc(axes, func(a, b Axis) int { return a.Column - b.Column })
	return s.combine(b, axes)
}

// Ranging lists the inputs in use, other than categories, that a box does not hold at one setting.
func (s *Schema) Ranging(b Box) []int {
	return slices.DeleteFunc(s.Used(), func(c int) bool {
		return s.Inputs[c].Kind == frame.Categorical || b.Low[c] == b.High[c]
	})
}

// Axis is some settings of one input.
type Axis struct {
	Column   int
	Settings []float64
}

// levels returns an axis for each category.
func (s *Schema) levels(b Box) (axes []Axis) {
	for _, c := range s.Used() {
		if s.Inputs[c].Kind != frame.Categorical {
			continue
		}
		axis := Axis{Column: c}
		for level := b.Low[c]; level <= b.High[c]; level++ {
			axis.Settings = append(axis.Settings, level)
		}
		axes = append(axes, axis)
	}
	return axes
}

// size counts the combinations of some axes' settings.
func size(axes []Axis) float64 {
	total := 1.0
	for _, axis := range axes {
		total *= float64(len(axis.Settings))
	}
	return total
}

func checkSize(points float64) error {
	if points <= plan.MostGridPoints {
		return nil
	}
	return fault.Argument("the grid would have %.3g points, and the limit is %d; "+
		"use fewer on each input, or hold some inputs at one setting", points, plan.MostGridPoints)
}

// Product returns every combination of the levels in a box, and then of some axes. The last changes fastest.
func (s *Schema) Product(b Box, axes []Axis) (*frame.Table, error) {
	return s.combine(b, append(s.levels(b), axes...))
}

// combine holds each input that has no axis at the low end of a box.
func (s *Schema) combine(b Box, axes []Axis) (*frame.Table, error) {
	if err := checkSize(size(axes)); err != nil {
		return nil, err
	}
	return s.Table(func(c int) []float64 {
		values := slices.Repeat([]float64{b.Low[c]}, int(size(axes)))
		if k := slices.IndexFunc(axes, func(a Axis) bool { return a.Column == c }); k >= 0 {
			settings, run := axes[k].Settings, int(size(axes[k+1:]))
			for i := range values {
				values[i] = settings[i/run%len(settings)]
			}
		}
		return values
	}), nil
}

// Average returns the quantity that is the function's mean over a region.
func (s *Schema) Average(r spec.Region) (spec.Quantity, error) {
	q := spec.Quantity{At: map[string]any{}, Over: map[string][2]any{}}
	b, err := s.Box(r)
	if err != nil {
		return q, err
	}
	for _, c := range s.Used() {
		switch in := s.Inputs[c]; {
		case b.Low[c] == b.High[c]:
			q.At[in.Name] = in.Setting(b.Low[c])
		case in.Kind == frame.Categorical:
			return q, fault.Argument("an average needs the category %s held at one level", in.Name)
		default:
			q.Over[in.Name] = [2]any{in.Setting(b.Low[c]), in.Setting(b.High[c])}
		}
	}
	return q, nil
}
