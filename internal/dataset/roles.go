package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/formula"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/spec"
)

// Position is the name of the input that sphere makes of two columns of degrees.
const Position = "position"

// Wanted is a column that a spec asks for, beside the inputs.
type Wanted struct {
	Column
	title string // of its role, in a message
}

// WantedColumns lists the columns that a spec asks for, in the order of a [Schema].
func WantedColumns(s spec.Spec, headings []string) (wanted []Wanted, err error) {
	want := func(name string, kind frame.Kind, role Role, title string) *Wanted {
		column := Column{Input: frame.Input{Field: frame.Field{Name: name, Kind: kind}}, Role: role}
		wanted = append(wanted, Wanted{column, title})
		return &wanted[len(wanted)-1]
	}
	want(s.Target, frame.Numeric, Target, "the target")
	if s.Noise.SDColumn != "" {
		want(s.Noise.SDColumn, frame.Numeric, SD, "the noise's sd_column")
	}
	if s.Noise.Group != nil {
		want(s.Noise.Group.By, frame.Categorical, Group, "the noise's group")
	}
	for _, input := range slices.Sorted(maps.Keys(s.Gradients)) {
		want(s.Gradients[input].Column, frame.Numeric, Slope(input), "the gradient by "+input).Optional = true
	}
	read, err := measureColumns(s, headings)
	for k, name := range read {
		want(name, "", measureRole(k), "read by measures")
	}
	return wanted, err
}

// headingsFromFacts stands in for a table where there is none.
func headingsFromFacts(s spec.Spec) []string {
	headings := slices.Clone(s.Inputs)
	switch {
	case len(headings) > 0:
	case len(s.Facts) > 0:
		headings = slices.AppendSeq(slices.Collect(maps.Keys(s.Facts[0].At)), maps.Keys(s.Facts[0].Over))
		slices.Sort(headings)
	case len(s.Observations) > 0:
		for c := range s.Observations[0].Terms[0].At {
			headings = append(headings, fmt.Sprint("x", c+1))
		}
	}
	target := frame.MatrixTarget
	for names.Index(target, headings) >= 0 {
		target = "f_" + target
	}
	return append(headings, cmp.Or(s.Target, target))
}

// formulaColumns lists the columns that the prior's formulas read.
func formulaColumns(s spec.Spec, headings []string) (columns []string, err error) {
	var parameters []formula.Parameter
	for _, name := range slices.Sorted(maps.Keys(s.Parameters)) {
		if slices.Contains(headings, name) && !slices.Contains(s.Ignore, name) {
			return nil, fault.Spec("%s is both a parameter and a column; rename one", name)
		}
		parameters = append(parameters, formula.Parameter{Name: name})
	}
	for _, text := range s.Formulas() {
		f, err := formula.Compile(text, headings, parameters...)
		if err != nil {
			return nil, fault.Spec("the formula %v", err)
		}
		for _, c := range f.Columns {
			columns = append(columns, headings[c])
		}
	}
	return columns, nil
}

func checkHeadings(headings []string) error {
	if len(headings) > plan.MostColumns {
		return fault.Data("the table has %d columns, and the limit is %d", len(headings), plan.MostColumns)
	}
	if len(headings) == 0 {
		return fault.Data("the table has no columns")
	}
	sorted := slices.Sorted(slices.Values(headings))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return fault.Data("two columns are named %q; rename one", sorted[i])
		}
	}
	return nil
}

// casting hands out roles to a table's columns.
type casting struct {
	Schema
	spec     spec.Spec
	headings []string
	taken    map[string]string // the title of each heading's role
	// named marks the inputs that the spec names one by one, which are never left out for what they hold.
	named map[string]bool
}

// cast works out the roles.
func cast(s spec.Spec, headings []string, matrixWidth int) (*casting, error) {
	if err := checkHeadings(headings); err != nil {
		return nil, err
	}
	if s.Target == "" && matrixWidth == len(headings) {
		return nil, fault.Data("the matrix has no targets to learn from")
	}
	s.Target = cmp.Or(s.Target, headings[len(headings)-1])
	c := &casting{spec: s, headings: headings, taken: map[string]string{}, named: map[string]bool{}}
	c.LineUnit, c.MatrixWidth = "row", matrixWidth
	for _, step := range []func() error{c.castColumns, c.castMeasured, c.castInputs, c.castCategories} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return c, c.BindMeasures(s.Measures)
}

// find returns a heading as the table spells it.
func (c *casting) find(name, title string) (string, error) {
	i := names.Index(name, c.headings)
	if i < 0 {
		return "", fault.Column(name, "%s: there is no column %q; %s", title, name, names.Hint(name, c.headings))
	}
	return c.headings[i], nil
}

// take gives a column a role that excludes any other.
func (c *casting) take(name, title string) (string, error) {
	heading, err := c.find(name, title)
	if err != nil {
		return "", err
	}
	if earlier := c.taken[heading]; earlier != "" && earlier != title {
		return "", fault.Spec("column %q cannot be both %s and %s", heading, earlier, title)
	}
	c.taken[heading] = title
	return heading, nil
}

func (c *casting) castColumns() (err error) {
	all, err := WantedColumns(c.spec, c.headings)
	if err != nil {
		return err
	}
	for _, wanted := range all {
		if wanted.Name, err = c.take(wanted.Name, wanted.title); err != nil {
			return err
		}
		c.Columns = append(c.Columns, wanted.Column)
	}
	for _, name := range c.spec.Ignore {
		if _, err := c.take(name, "ignored"); err != nil {
			return err
		}
	}
	return nil
}

// namedInputs lists those that the spec names anywhere. closed says that each
// kernel lists its own, so that no other column plays a part.
func (c *casting) namedInputs() (named []string, closed bool, err error) {
	s := c.spec
	computed, err := formulaColumns(s, c.headings)
	named, closed = slices.Clone(s.Inputs), s.Kernel != nil && s.Trend.Word() != "linear"
	if s.Sphere != nil {
		named = append(named, s.Sphere.Latitude, s.Sphere.Longitude)
	}
	named = slices.Concat(named, computed, s.Measures.Inputs())
	for _, leaf := range s.Kernel.Leaves() {
		if closed = closed && len(leaf.Inputs) > 0; len(s.Inputs) == 0 {
			named = append(named, leaf.Inputs...)
		}
	}
	return slices.DeleteFunc(named, func(name string) bool {
		flag := strings.HasSuffix(name, spec.BlankSuffix) && names.Index(name, c.headings) < 0
		return flag || s.Sphere != nil && name == Position
	}), closed, err
}

func (c *casting) castInputs() error {
	named, closed, err := c.namedInputs()
	if err != nil {
		return err
	}
	for _, heading := range c.headings {
		if len(c.spec.Inputs) == 0 && c.taken[heading] == "" {
			c.Inputs = append(c.Inputs, frame.Input{Field: frame.Field{Name: heading}, Unused: closed})
		}
	}
	for _, name := range named {
		heading, err := c.take(name, "an input")
		if err != nil {
			return err
		}
		if at := slices.Index(c.InputNames(), heading); at >= 0 {
			c.Inputs[at].Unused = false
		} else {
			c.Inputs = append(c.Inputs, frame.Input{Field: frame.Field{Name: heading}})
		}
		c.named[heading] = true
	}
	if len(c.Inputs) == 0 {
		return fault.Data("no column is left to predict %s from", c.Target().Name)
	}
	if c.MatrixWidth > 0 { // a point is then a row of the matrix, in whatever order the spec lists its columns
		slices.SortFunc(c.Inputs, func(a, b frame.Input) int {
			return slices.Index(c.headings, a.Name) - slices.Index(c.headings, b.Name)
		})
	}
	return nil
}

func (c *casting) castCategories() error {
	for _, name := range c.spec.Categorical {
		heading, err := c.find(name, "categorical")
		if err != nil {
			return err
		}
		if at := slices.Index(c.InputNames(), heading); at >= 0 {
			c.Inputs[at].Kind, c.named[heading] = frame.Categorical, true
		} else if group := c.Column(Group); group == nil || group.Name != heading {
			return fault.Spec("categorical: %q is not an input; take it off that list, or make it one", heading)
		}
	}
	return nil
}
