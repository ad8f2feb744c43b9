package kernfit

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/problem"
)

// screen marks the inputs that cannot help as unused, and says why. It spares
// those that are named, or all if there is no such list.
func (e *encoder) screen(columns [][]float64, named map[string]bool) (notes []string, err error) {
	n := len(columns[len(columns)-1])
	for c, in := range e.schema.all() {
		if in.Unused || n == 0 {
			continue
		}
		blanks, over := 0, 0
		for _, v := range columns[c] {
			if math.IsNaN(v) {
				blanks++
			} else if in.Kind == Categorical && v == unseen {
				over++
			}
		}
		optional := c < len(e.schema.Inputs) && named != nil && !named[in.Name]
		switch {
		case optional && 2*blanks > n:
			notes = append(notes, fmt.Sprintf("left out %s, which is blank in %d of %d rows; list it under inputs to fit the other rows only", in.Name, blanks, n))
		case optional && in.Kind == Categorical && n > 2 && 20*len(in.Levels) > 19*(n-blanks-over):
			notes = append(notes, fmt.Sprintf("left out %s, whose labels are all different, or nearly", in.Name))
		case over > 0:
			return nil, fmt.Errorf("column %q has more than %d levels, which is the limit; ignore it, or merge its levels", in.Name, maxLevels)
		default:
			continue
		}
		in.Unused, in.Levels = true, nil
	}
	return notes, nil
}

// span makes each input's range that of the listed rows.
func (s *schema) span(columns [][]float64, index []int) {
	for c := 0; c < len(s.Inputs) && len(index) > 0; c++ {
		if in := &s.Inputs[c]; !in.Unused {
			values := problem.Pick(columns[c], index)
			in.Min, in.Max = floats.Min(values), floats.Max(values)
		}
	}
}

// widenTo makes each input's range take in more rows.
func (s *schema) widenTo(r rows) {
	for c := 0; c < len(s.Inputs) && r.Len > 0; c++ {
		if in := &s.Inputs[c]; in.Kind == Categorical {
			in.Max = float64(max(len(in.Levels)-1, 0))
		} else if !in.Unused {
			in.Min, in.Max = min(in.Min, floats.Min(r.Column(c))), max(in.Max, floats.Max(r.Column(c)))
		}
	}
}

// dropEmptyLevels renumbers each category to the levels that the listed rows have.
func (s *schema) dropEmptyLevels(columns [][]float64, index []int) {
	for c := range s.Inputs {
		in := &s.Inputs[c]
		if in.Kind != Categorical || in.Unused {
			continue
		}
		codes, used := map[float64]float64{}, []int{}
		for _, i := range index {
			old := columns[c][i]
			if _, ok := codes[old]; !ok {
				codes[old], used = float64(len(used)), append(used, int(old))
			}
			columns[c][i] = codes[old]
		}
		in.Levels = problem.Pick(in.Levels, used)
	}
}

// measureInputs finds each input's scale, and leaves out those that never vary.
func (f *fitting) measureInputs(r rows) {
	computed := f.given.formulaColumns(f.schema.inputNames())
	for c := range f.schema.Inputs {
		in := &f.schema.Inputs[c]
		if in.Unused {
			continue
		}
		stated, differentiated := f.given.coordinatesInFacts(*in, c)
		values := append(slices.Clone(r.Column(c)[:min(r.Len, 4096)]), stated...)
		if len(values) > 0 && r.Len == 0 {
			in.Min, in.Max = values[0], values[0]
		}
		for _, v := range stated {
			in.Min, in.Max = min(in.Min, v), max(in.Max, v)
		}
		in.measure(values)
		onSphere := f.given.Sphere != nil && (sameName(in.Name, f.given.Sphere.Latitude) || sameName(in.Name, f.given.Sphere.Longitude))
		if in.Min == in.Max && r.Len > 1 && !differentiated && !onSphere && !slices.Contains(computed, c) {
			in.Unused = true
			clear(r.Column(c))
			f.notes = append(f.notes, fmt.Sprintf("left out %s, which never varies", in.Name))
		}
	}
}
