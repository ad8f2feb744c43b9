// Package dataset turns tables into rows of numbers. It gives each column a role,
// encodes the cells, and puts the rows in an order that depends only on what they hold.
package dataset

import (
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/problem"
)

// Role is what a column of [Rows] is for, if it is no input.
type Role string

// The roles of the columns that are read.
const (
	Target Role = "target"
	SD     Role = "sd"
	Group  Role = "group"
)

// Slope is the role of the target's measured slopes by an input. Its cells may be blank.
func Slope(input string) Role { return Role("slope by " + input) }

// Column is one that is no input.
type Column struct {
	frame.Input
	Role Role
	// Optional says that a row is still used where this cell is blank.
	Optional bool
}

// Schema gives each column of the data its role.
type Schema struct {
	Inputs []frame.Input
	// Columns begins with the target.
	Columns []Column
	// LineUnit is "line" or "row": what the numbers of the training rows count.
	LineUnit string
	// MatrixWidth is that of the training table, if it was a matrix.
	MatrixWidth int
	// Measures is nil where each row is a value at a point.
	Measures *Measures
}

// Target returns the column to predict.
func (s *Schema) Target() *Column { return &s.Columns[0] }

// Column returns the one with a role, or nil.
func (s *Schema) Column(role Role) *Column {
	for c := range s.Columns {
		if s.Columns[c].Role == role {
			return &s.Columns[c]
		}
	}
	return nil
}

// InputNames lists all inputs, used or not.
func (s *Schema) InputNames() []string {
	list := make([]string, len(s.Inputs))
	for i, in := range s.Inputs {
		list[i] = in.Name
	}
	return list
}

// Used lists the positions of the inputs in use.
func (s *Schema) Used() []int {
	return slices.DeleteFunc(problem.Span(0, len(s.Inputs)), func(c int) bool { return s.Inputs[c].Unused })
}

// Unused lists the names of the inputs that were left out.
func (s *Schema) Unused() []string {
	list := []string{}
	for _, in := range s.Inputs {
		if in.Unused {
			list = append(list, in.Name)
		}
	}
	return list
}

// Constants lists the positions of the inputs that were left out as they never varied.
// Only those among the unused have been measured, and so have a scale.
func (s *Schema) Constants() []int {
	return slices.DeleteFunc(problem.Span(0, len(s.Inputs)), func(c int) bool {
		return !s.Inputs[c].Unused || s.Inputs[c].Scale == 0
	})
}

// Input finds an input by its name. key says, for an error, what named it.
func (s *Schema) Input(name, key string) (int, error) {
	known := s.InputNames()
	c := names.Index(name, known)
	if c < 0 {
		return -1, fault.Column(name, "%s: there is no input %q; %s", key, name, names.Hint(name, known))
	}
	return c, nil
}

// all lists the inputs, then the other columns.
func (s *Schema) all() (all []*frame.Input) {
	for i := range s.Inputs {
		all = append(all, &s.Inputs[i])
	}
	for i := range s.Columns {
		all = append(all, &s.Columns[i].Input)
	}
	return all
}

// Fields lists the inputs in use, then the columns with some roles. Given all roles it describes
// the training rows, which have no column for an input that they are means over.
func (s *Schema) Fields(roles ...Role) (fields []frame.Field) {
	for _, c := range s.Used() {
		if !s.Averaged(c) || !slices.Equal(roles, s.Roles()) {
			fields = append(fields, s.Inputs[c].Field)
		}
	}
	for _, column := range s.Columns {
		if slices.Contains(roles, column.Role) {
			column.Target = column.Role == Target
			fields = append(fields, column.Field)
		}
	}
	return fields
}

// Roles lists those of the Columns.
func (s *Schema) Roles() (roles []Role) {
	for _, column := range s.Columns {
		roles = append(roles, column.Role)
	}
	return roles
}

// Clone returns a schema whose columns can be changed. It shares their levels.
func (s *Schema) Clone() *Schema {
	clone := *s
	clone.Inputs, clone.Columns = slices.Clone(s.Inputs), slices.Clone(s.Columns)
	return &clone
}

// Widen makes each input's range take in more rows.
func (s *Schema) Widen(r Rows) {
	s.widenToBounds(r)
	for _, c := range s.Used() {
		in := &s.Inputs[c]
		if in.Kind == frame.Categorical {
			in.Max = float64(max(len(in.Levels)-1, 0))
			continue
		}
		for _, v := range r.Inputs.Column(c) {
			if v < in.Min {
				in.Min = v
			} else if v > in.Max {
				in.Max = v
			}
		}
	}
}

// Table returns the table of the inputs in use, given a column of coordinates for each input.
func (s *Schema) Table(column func(c int) []float64) *frame.Table {
	t := &frame.Table{}
	for _, c := range s.Used() {
		t.Columns = append(t.Columns, s.Inputs[c].Column(column(c)))
	}
	return t
}

// timeNames are those that mark a lone column of numbers as a time.
var timeNames = []string{"t", "time", "year", "quarter", "month", "week", "day", "hour", "minute", "second", "step"}

// TimeInput returns the input along which the rows are a series, or -1.
func (s *Schema) TimeInput() int {
	used := s.Used()
	for _, c := range used {
		in := s.Inputs[c]
		named := len(used) == 1 && in.Kind == frame.Numeric && names.Index(in.Name, timeNames) >= 0
		if in.Kind == frame.Temporal || named {
			return c
		}
	}
	return -1
}
