package question

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
)

// Cells covers a region with cells of one size. They start at the low end of a range that the region names, and
// otherwise at a multiple of the size.
func Cells(schema *dataset.Schema, sphere *spec.Sphere, r spec.Region, size float64) (*result.Cells, error) {
	const slack = 1e-9 // of a cell, which rounding may add to a range
	if !(size > 0 && size <= plan.LargestNumber) {
		return nil, fault.Argument("a cell needs a positive size, and not %g", size)
	}
	box, err := schema.Box(r)
	if err != nil {
		return nil, err
	}
	ranging := schema.Ranging(box)
	if len(ranging) == 0 {
		return nil, fault.Argument("cells need an input that ranges, and all are held or are categories")
	}
	if len(ranging) == 2 && bearing(schema.Inputs[ranging[0]], sphere) < bearing(schema.Inputs[ranging[1]], sphere) {
		slices.Reverse(ranging)
	}
	cells, total := &result.Cells{Size: size}, 1.0
	for _, c := range ranging {
		low := box.Low[c]
		if !box.Named[c] {
			low = tidy(math.Floor(low/size+slack)*size, size)
		}
		count := max(math.Ceil((box.High[c]-low)/size-slack), 1)
		total *= count
		cells.Sides = append(cells.Sides, result.Side{
			Input: schema.Inputs[c].Name, Low: low, Count: int(min(count, plan.MostGridPoints)),
		})
	}
	if total > plan.MostGridPoints {
		return nil, fault.Argument("there would be %.3g cells, and the limit is %d; "+
			"use larger cells, which are in the inputs' own units, or a smaller region", total, plan.MostGridPoints)
	}
	var axes []dataset.Axis
	for d, side := range slices.Backward(cells.Sides) {
		centers := make([]float64, side.Count)
		for k := range centers {
			centers[k] = tidy(side.Low+(float64(k)+0.5)*size, size)
		}
		if d == 1 {
			slices.Reverse(centers)
		}
		axes = append(axes, dataset.Axis{Column: ranging[d], Settings: centers})
	}
	cells.Centers, err = schema.Product(box, axes)
	return cells, err
}

var bearings = map[string]int{
	"x": 1, "e": 1, "east": 1, "easting": 1, "lon": 1, "long": 1, "lng": 1, "longitude": 1,
	"y": -1, "n": -1, "north": -1, "northing": -1, "lat": -1, "latitude": -1,
}

// bearing is 1 for an input that points east, -1 for one that points north, and 0 if nothing tells.
func bearing(in frame.Input, sphere *spec.Sphere) int {
	name := names.Fold(in.Name)
	if sphere != nil && name == names.Fold(sphere.Longitude) {
		return 1
	}
	if sphere != nil && name == names.Fold(sphere.Latitude) {
		return -1
	}
	for _, word := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if direction, ok := bearings[word]; ok {
			return direction
		}
	}
	return 0
}
