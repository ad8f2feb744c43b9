package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// span makes each input's range that of the listed rows.
func (c cells) span(s *Schema, index []int) {
	for _, column := range s.Used() {
		low, high, values := math.Inf(1), math.Inf(-1), c.inputs[column]
		for _, i := range index {
			if v := values[i]; !math.IsNaN(v) {
				low, high = min(low, v), max(high, v)
			}
		}
		if low <= high {
			s.Inputs[column].Min, s.Inputs[column].Max = low, high
		}
	}
}

// measure finds each input's scale, and leaves out those that never vary, unless the spec computes with them.
func measure(schema *Schema, s spec.Spec, r Rows) (notes []string) {
	const sample = 4096
	computed, _ := formulaColumns(s, schema.InputNames()) // the roles were cast from these same formulas
	if s.Sphere != nil {
		computed = append(computed, s.Sphere.Latitude, s.Sphere.Longitude)
	}
	schema.describeAveraged(r)
	for _, c := range schema.Used() {
		in := &schema.Inputs[c]
		stated, differentiated := coordinatesInFacts(s, *in, c)
		if len(stated) > 0 && r.Len() == 0 {
			in.Min, in.Max = stated[0], stated[0]
		}
		for _, v := range stated {
			in.Min, in.Max = min(in.Min, v), max(in.Max, v)
		}
		if schema.Averaged(c) { // as if its values were spread evenly
			in.Center, in.Scale = (in.Min+in.Max)/2, cmp.Or((in.Max-in.Min)/math.Sqrt(12), 1)
			continue
		}
		setScale(in, slices.Concat(r.Inputs.Column(c)[:min(r.Len(), sample)], stated))
		needed := differentiated ||
			slices.ContainsFunc(computed, func(name string) bool { return sameName(name, in.Name) })
		if in.Min == in.Max && r.Len() > 1 && !needed {
			in.Unused = true
			clear(r.Inputs.Column(c))
			notes = append(notes, fmt.Sprintf("left out %s, which never varies", in.Name))
		}
	}
	return notes
}

// setScale sets an input's center and scale from some of its values. Those far
// outside the bulk are passed over, so that one stray row cannot set the scale.
func setScale(in *frame.Input, values []float64) {
	in.Center, in.Scale = 0, 1
	sorted := stats.Sorted(slices.DeleteFunc(values, math.IsNaN))
	if in.Kind == frame.Categorical || len(sorted) == 0 {
		return
	}
	low, high := stats.Fences(sorted, 4)
	in.Center, in.Scale = stats.MeanSD(slices.DeleteFunc(sorted, func(v float64) bool { return v < low || v > high }))
	in.Scale = cmp.Or(in.Scale, in.Max-in.Min, math.Abs(in.Center), 1)
}

// coordinatesInFacts lists the values that facts give an input, and reports whether anything differentiates by it.
func coordinatesInFacts(s spec.Spec, in frame.Input, column int) (values []float64, differentiated bool) {
	is := func(name string) bool { return sameName(name, in.Name) }
	add := func(name string, setting any) {
		if !is(name) {
			return
		}
		if v, err := in.Coordinate(setting); err == nil {
			values = append(values, v)
		}
	}
	for _, fact := range s.Facts {
		for name, setting := range fact.At {
			add(name, setting)
		}
		for name, ends := range fact.Over {
			add(name, ends[0])
			add(name, ends[1])
		}
		differentiated = differentiated || slices.ContainsFunc(fact.Derivative, is)
	}
	for _, o := range s.Observations {
		for _, t := range o.Terms {
			if column < len(t.At) && stats.Finite(t.At[column]) {
				values = append(values, t.At[column])
			}
			differentiated = differentiated || slices.Contains(t.Derivative, column)
		}
	}
	return values, differentiated || slices.ContainsFunc(sortedKeys(s.Gradients), is)
}
