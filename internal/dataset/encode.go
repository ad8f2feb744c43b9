package dataset

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/levels"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/warp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// Encoder turns a table's cells into numbers, under a schema. One that does not grow is safe for concurrent use.
type Encoder struct {
	schema *Schema
	// grows says that it learns the columns' kinds and levels, and writes them into the schema.
	grows   bool
	columns []encoding // the inputs, then the other columns
	// learnsOutcomes says that the words of the target, if it has any, are still to be found.
	learnsOutcomes bool
	// Fill fills in the blanks of points for Locate, and may be nil.
	Fill  func(kernel.Points) kernel.Points
	names []string // of those
}

// encoding is how one column is read.
type encoding struct {
	*frame.Input
	levels  *levels.Dictionary
	missing []float64 // the codes for a blank
	// refusals each say why a number cannot stand in the column, or return "".
	refusals []func(v float64) string
}

// NewEncoder returns one that adds new levels to its categories, or one that marks them unseen.
func NewEncoder(schema *Schema, s spec.Spec, grows bool) *Encoder {
	e := &Encoder{schema: schema, grows: grows}
	e.learnsOutcomes = grows && schema.Target().Levels == nil && !schema.measured()
	if e.learnsOutcomes {
		schema.Target().Levels = slices.Clone(s.Outcomes)
	}
	for c, in := range schema.all() {
		column := encoding{Input: in, levels: levels.New(in.Levels, grows)}
		if grows && in.Levels == nil && c != len(schema.Inputs) {
			column.levels = levels.NewSpellings()
		}
		w, _ := s.WarpOf(in.Name)
		if c == len(schema.Inputs) {
			noise, _ := likelihood.Find(s.Noise.Distribution)
			w, column.refusals = s.TargetWarp(in.Name), append(column.refusals, noise.Refuses)
		}
		family, _ := warp.Find(w.Family)
		column.refusals = append(column.refusals, family.Refuses)
		if s.Sphere != nil && sameName(in.Name, s.Sphere.Latitude) {
			column.refusals = append(column.refusals, refuseLatitude)
		}
		if sd := schema.Column(SD); sd != nil && in == &sd.Input {
			column.refusals = append(column.refusals, refuseSD)
		}
		column.refusals = slices.DeleteFunc(column.refusals, func(f func(float64) string) bool { return f == nil })
		e.columns, e.names = append(e.columns, column), append(e.names, in.Name)
	}
	for c := range e.columns {
		e.columns[c].missing, _ = missingOf(s.Missing, e.names[c], e.names)
	}
	return e
}

func sameName(a, b string) bool { return a == b || names.Fold(a) == names.Fold(b) }

func refuseLatitude(v float64) string {
	if math.Abs(v) > 90 {
		return "is no latitude; are latitude and longitude swapped?"
	}
	return ""
}

func refuseSD(v float64) string {
	if v < 0 {
		return "is negative, so cannot be an sd"
	}
	return ""
}

// aligned checks a table, and gives the columns of a matrix the names of those that they stand for.
func (e *Encoder) aligned(t *frame.Table) (*frame.Table, error) {
	if t == nil {
		return nil, fault.Argument("there is no table")
	}
	if t.Lines != nil && len(t.Lines) != t.Len() {
		return nil, fault.Argument("the table has %d lines for %d rows", len(t.Lines), t.Len())
	}
	width, inputs := t.MatrixWidth(), e.schema.Inputs
	if width == 0 || width == e.schema.MatrixWidth {
		return t, nil
	}
	if width != len(inputs) {
		return nil, fault.Data("the matrix has %d columns, and the model has %d inputs", width, len(inputs))
	}
	renamed := &frame.Table{Name: t.Name, Lines: t.Lines, Columns: slices.Clone(t.Columns)}
	for c := range renamed.Columns {
		if c < width {
			renamed.Columns[c].Name = inputs[c].Name
		} else if renamed.Columns[c].Name == frame.MatrixTarget {
			renamed.Columns[c].Name = e.schema.Target().Name
		}
	}
	return renamed, nil
}

// find returns the table's column for encoding c, or nil.
func (e *Encoder) find(t *frame.Table, headings []string, c int) *frame.Column {
	name := e.columns[c].Name
	if c < len(headings) && headings[c] == name {
		return &t.Columns[c]
	}
	if at := names.Among(name, e.names, headings); at >= 0 {
		return &t.Columns[at]
	}
	return nil
}

// hint says what to do about a column that is lacking. A heading that another column has taken is no misspelling of it.
func (e *Encoder) hint(name string, headings []string) string {
	taken := names.Match(e.names, headings)
	var free []string
	for at, heading := range headings {
		if !slices.Contains(taken, at) {
			free = append(free, heading)
		}
	}
	if names.Nearest(name, free) == "" {
		return "add it to the table"
	}
	return names.Hint(name, free)
}

// column finds, encodes and checks column c of an aligned table.
func (e *Encoder) column(t *frame.Table, headings []string, c int) ([]float64, error) {
	in, column := e.columns[c], e.find(t, headings, c)
	if column == nil {
		return nil, fault.Column(in.Name, "%s has no column %q, which the model needs; %s",
			t.Title(), in.Name, e.hint(in.Name, headings))
	}
	first := slices.IndexFunc(column.Times, func(t time.Time) bool { return !t.IsZero() })
	if first >= 0 && in.Kind == "" {
		_, in.Zone = column.Times[first].Zone()
	}
	if e.grows {
		in.Kind, in.Format = cmp.Or(in.Kind, column.Kind()), cmp.Or(in.Format, column.Format)
		in.Unit = cmp.Or(in.Unit, column.Unit)
	}
	encode := in.encode
	if c == len(e.schema.Inputs) && len(column.Labels) == t.Len() && t.Len() > 0 {
		encode = func(t *frame.Table, column *frame.Column) ([]float64, error) { return e.outcomes(t, in, column) }
	}
	values, err := encode(t, column)
	if err != nil {
		return nil, err
	}
	for _, refusal := range in.refusals {
		for i, v := range values {
			if cause := refusal(v); cause != "" && !math.IsNaN(v) {
				return nil, t.ErrorAt(i, in.Name, "%g %s", v, cause)
			}
		}
	}
	return values, nil
}

// encode returns a column as coordinates, with NaN for a missing cell. It may share the table's memory.
func (in encoding) encode(t *frame.Table, c *frame.Column) ([]float64, error) {
	rows := t.Len()
	mixed := max(len(c.Numbers), len(c.Labels), len(c.Times)) != rows
	if c.Len() != rows || mixed || c.Marks != nil && len(c.Marks) != rows {
		return nil, fault.Data("column %q of %s has %d cells, and the others have %d", c.Name, t.Title(), c.Len(), rows)
	}
	if c.Kind() == frame.Numeric && in.Kind == frame.Numeric {
		for i, v := range c.Numbers {
			if math.Abs(v) > plan.LargestNumber {
				return nil, t.ErrorAt(i, c.Name, "%g is too large; numbers must be finite, and within 1e100", v)
			}
		}
		return blanked(c.Numbers, in.missing), nil
	}
	values := make([]float64, rows)
	for i := range values {
		switch {
		case c.Labels != nil && in.Kind == frame.Categorical:
			values[i] = in.levels.Code(c.Labels[i])
		case isBlank(c, i):
			values[i] = math.NaN()
		case c.Times != nil && in.Kind == frame.Temporal:
			values[i] = frame.Days(c.Times[i])
		case c.Times != nil && in.Kind == frame.Categorical:
			values[i] = in.levels.Code(c.Times[i].UTC().Format(time.RFC3339Nano))
		case in.Kind == frame.Categorical:
			values[i] = in.levels.Code(levels.Label(c.Numbers[i]))
		default:
			return nil, t.ErrorAt(i, c.Name, "this holds a %s, where a %s is needed", c.Kind(), in.Kind)
		}
	}
	return values, nil
}

func isBlank(c *frame.Column, i int) bool {
	switch c.Kind() {
	case frame.Categorical:
		return c.Labels[i] == ""
	case frame.Temporal:
		return c.Times[i].IsZero()
	}
	return math.IsNaN(c.Numbers[i])
}

// marks returns those of an aligned table's target, as numbers.
func (e *Encoder) marks(t *frame.Table, headings []string) []float64 {
	marks := make([]float64, t.Len())
	for i, mark := range e.find(t, headings, len(e.schema.Inputs)).Marks {
		marks[i] = float64(mark)
	}
	return marks
}
