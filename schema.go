package kernfit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/formula"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/problem"
)

// schema gives each column of the data its role.
type schema struct {
	Inputs []Input `json:"inputs"`
	// Columns holds the target, then the rows' sd and batch if the spec has
	// them, then the slopes, in order of their inputs' names.
	Columns []Input `json:"columns"`
	// Unit is "line" or "row": what the numbers of the training rows count.
	Unit string `json:"unit"`
}

// sphereName is the input that two columns of degrees become.
const sphereName = "position"

func (s *schema) target() string { return s.Columns[0].Name }

func (s *schema) inputNames() []string {
	list := make([]string, len(s.Inputs))
	for i, in := range s.Inputs {
		list[i] = in.Name
	}
	return list
}

func (s *schema) unused() []string {
	list := []string{}
	for _, in := range s.Inputs {
		if in.Unused {
			list = append(list, in.Name)
		}
	}
	return list
}

// all lists the inputs, then the other columns.
func (s *schema) all() (all []*Input) {
	for i := range s.Inputs {
		all = append(all, &s.Inputs[i])
	}
	for i := range s.Columns {
		all = append(all, &s.Columns[i])
	}
	return all
}

func (s *schema) clone() *schema {
	return &schema{slices.Clone(s.Inputs), slices.Clone(s.Columns), s.Unit}
}

// input finds an input that the model uses.
func (s *schema) input(name, role string) (int, error) {
	i := names.Index(name, s.inputNames())
	if i < 0 {
		return -1, fmt.Errorf("%s: there is no input %q; %s", role, name, names.Hint(name, s.inputNames()))
	}
	return i, nil
}

// formulas lists those of the prior.
func (s *Spec) formulas() (list []string) {
	if s.Mean != "" {
		list = append(list, s.Mean)
	}
	if s.Trend.word() == "" {
		list = append(list, s.Trend...)
	}
	return list
}

// formulaColumns lists the columns that the prior's formulas read, if they compile.
func (s *Spec) formulaColumns(headings []string) (columns []int) {
	for _, text := range s.formulas() {
		if f, err := formula.Compile(text, headings); err == nil {
			columns = append(columns, f.Columns...)
		}
	}
	return columns
}

// headingsFromFacts stands in for a table where there is none.
func (s *Spec) headingsFromFacts() []string {
	headings := slices.Clone(s.Inputs)
	switch {
	case len(headings) > 0:
	case len(s.Facts) > 0:
		headings = slices.Concat(sortedKeys(s.Facts[0].At), sortedKeys(s.Facts[0].Over))
		slices.Sort(headings)
	case len(s.Observations) > 0 && len(s.Observations[0].Terms) > 0:
		for c := range s.Observations[0].Terms[0].At {
			headings = append(headings, fmt.Sprint("x", c+1))
		}
	}
	target := "y"
	for names.Index(target, headings) >= 0 {
		target = "f_" + target
	}
	return append(headings, cmp.Or(s.Target, target))
}

// roles collects the columns that a spec names, and the first error.
type roles struct {
	headings []string
	taken    map[int]string
	err      error
}

func (r *roles) find(name, role string) int {
	i, err := findColumn(name, r.headings, role)
	r.err = cmp.Or(r.err, err)
	return max(i, 0)
}

// take gives a column a role that excludes any other.
func (r *roles) take(name, role string, kind Kind) Input {
	i := r.find(name, role)
	r.err = cmp.Or(r.err, refuse(r.taken[i] != "" && r.taken[i] != role, "column %q cannot be both %s and %s", r.headings[i], r.taken[i], role))
	r.taken[i] = role
	return Input{Field: Field{Name: r.headings[i], Kind: kind}}
}

// newSchema works out the roles. It also returns the inputs that the spec names
// one by one, which are never left out for being blank or all different.
func newSchema(spec *Spec, headings []string) (s *schema, named map[string]bool, err error) {
	if len(headings) > maxColumns {
		return nil, nil, fmt.Errorf("the table has %d columns, and the limit is %d", len(headings), maxColumns)
	} else if len(headings) == 0 {
		return nil, nil, errors.New("the table has no columns")
	}
	sorted := slices.Sorted(slices.Values(headings))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return nil, nil, fmt.Errorf("two columns are named %q; rename one", sorted[i])
		}
	}
	for _, text := range spec.formulas() {
		if _, err := formula.Compile(text, headings); err != nil {
			return nil, nil, fmt.Errorf("the formula %w", err)
		}
	}
	s, named = &schema{Unit: "row"}, map[string]bool{}
	r := &roles{headings: headings, taken: map[int]string{}}
	s.Columns = []Input{r.take(cmp.Or(spec.Target, headings[len(headings)-1]), "the target", Numeric)}
	if spec.Noise.SDColumn != "" {
		s.Columns = append(s.Columns, r.take(spec.Noise.SDColumn, "the noise's sd_column", Numeric))
	}
	if spec.Noise.Group != nil {
		s.Columns = append(s.Columns, r.take(spec.Noise.Group.By, "the noise's group", Categorical))
	}
	for _, input := range sortedKeys(spec.Gradients) {
		s.Columns = append(s.Columns, r.take(spec.Gradients[input].Column, "the gradient by "+input, Numeric))
	}
	for _, name := range spec.Ignore {
		r.take(name, "ignored", "")
	}
	needed := slices.Clone(spec.Inputs)
	if spec.Sphere != nil {
		needed = slices.DeleteFunc(needed, func(name string) bool { return name == sphereName })
		needed = append(needed, spec.Sphere.Latitude, spec.Sphere.Longitude)
	}
	needed = append(needed, problem.Pick(headings, spec.formulaColumns(headings))...)
	// Where each kernel lists its inputs, no other column plays a part.
	listed := spec.Kernel != nil && spec.Trend.word() != "linear"
	for _, leaf := range spec.Kernel.leaves() {
		listed = listed && len(leaf.Inputs) > 0
		for _, name := range leaf.Inputs {
			if len(spec.Inputs) == 0 && (spec.Sphere == nil || name != sphereName) {
				needed = append(needed, name)
			}
		}
	}
	for i := 0; len(spec.Inputs) == 0 && i < len(headings); i++ {
		if r.taken[i] == "" {
			s.Inputs = append(s.Inputs, Input{Field: Field{Name: headings[i]}, Unused: listed})
		}
	}
	for _, name := range needed {
		in := r.take(name, "an input", "")
		if at := slices.Index(s.inputNames(), in.Name); at >= 0 {
			s.Inputs[at].Unused = false
		} else {
			s.Inputs = append(s.Inputs, in)
		}
		named[in.Name] = true
	}
	for _, name := range spec.Categorical {
		if at := slices.Index(s.inputNames(), headings[r.find(name, "categorical")]); at >= 0 {
			s.Inputs[at].Kind, named[s.Inputs[at].Name] = Categorical, true
		}
	}
	return s, named, cmp.Or(r.err, refuse(len(s.Inputs) == 0, "no column is left to predict %s from", s.target()))
}

// measure sets an input's center and scale from some of its values. Those far
// outside the bulk are passed over, so that one stray row cannot set the scale.
func (in *Input) measure(values []float64) {
	in.Center, in.Scale = 0, 1
	if in.Kind == Categorical || len(values) == 0 {
		return
	}
	sorted := slices.Sorted(slices.Values(values))
	low, high := fences(sorted, 4)
	in.Center, in.Scale = moments(slices.DeleteFunc(sorted, func(v float64) bool { return v < low || v > high }))
	in.Scale = cmp.Or(in.Scale, in.Max-in.Min, math.Abs(in.Center), 1)
}

// fences returns the range of the middle nine tenths of sorted values, widened on
// each side by so many times itself.
func fences(sorted []float64, times float64) (low, high float64) {
	trim := (len(sorted) + 12) / 20
	low, high = sorted[trim], sorted[len(sorted)-1-trim]
	if low == high {
		return math.Inf(-1), math.Inf(1)
	}
	return low - times*(high-low), high + times*(high-low)
}

// moments returns the mean and sd.
func moments(values []float64) (mean, sd float64) {
	for _, v := range values {
		mean += (v - values[0]) / float64(len(values))
	}
	for _, v := range values {
		sd += (v - values[0] - mean) * (v - values[0] - mean) / float64(len(values))
	}
	return values[0] + mean, math.Sqrt(sd)
}
