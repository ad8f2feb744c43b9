package dataset

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/spec"
)

// Box is the least and the greatest point of a region.
type Box struct {
	Low, High []float64
	// Named marks the inputs that the region names. The others range as the training rows do.
	Named []bool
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
	sides, total, ranging := slices.Repeat([]int{1}, len(s.Inputs)), 1.0, []int{}
	for _, c := range s.Used() {
		if s.Inputs[c].Kind == frame.Categorical {
			sides[c] = int(b.High[c]-b.Low[c]) + 1
			total *= float64(sides[c])
		} else if b.Low[c] < b.High[c] {
			ranging = append(ranging, c)
		}
	}
	steps = cmp.Or(steps, int(min(max(math.Round(math.Pow(1e4/total, 1/float64(len(ranging)))), 2), 200)))
	for _, c := range ranging {
		sides[c], total = steps, total*float64(steps)
	}
	if total > plan.MostGridPoints {
		return nil, fault.Argument("the grid would have %.3g points, and the limit is %d; "+
			"use fewer on each input, or hold some inputs at one setting", total, plan.MostGridPoints)
	}
	return s.Table(func(c int) []float64 {
		settings, values, run := []float64{b.Low[c]}, make([]float64, int(total)), 1
		if sides[c] > 1 {
			settings = floats.Span(make([]float64, sides[c]), b.Low[c], b.High[c])
			settings[sides[c]-1] = b.High[c]
		}
		for _, side := range sides[c+1:] {
			run *= side
		}
		for i := range values {
			values[i] = settings[i/run%sides[c]]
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
