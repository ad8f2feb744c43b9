package kernfit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"gonum.org/v1/gonum/mat"
)

// Data is a table that can be read in batches, as often as needed. A [Table] is
// one; a program with more rows than memory implements its own.
type Data interface {
	// Headings returns the names of the columns.
	Headings() []string
	// Batches yields all rows. A batch has at least the columns that are asked for.
	Batches(ctx context.Context, wanted []Field) iter.Seq2[*Table, error]
}

// Kind is what a column holds. The zero Kind is not yet known.
type Kind string

// The kinds of column.
const (
	Numeric     Kind = "number"
	Categorical Kind = "category"
	Temporal    Kind = "time"
)

// Field describes a column.
type Field struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Format is a reader's own note of how the cells were written. A model keeps it for the next file.
	Format string `json:"format,omitempty"`
}

// Column is a named column. One of its three slices is set, and a missing cell
// is NaN, "" or the zero time.
type Column struct {
	Name    string
	Numbers []float64
	Labels  []string
	Times   []time.Time
	Format  string // as in [Field]
}

// Table is columns of one length. They are matched by name, in any letter case.
type Table struct {
	Columns []Column
	// Name and Lines say where the rows came from, for messages. Both may be
	// left out, and then rows count from 1.
	Name  string
	Lines []int

	inputs int // if the table is a Matrix, its number of inputs, which match by position
}

// Matrix returns a table with a row of x for each point. Its columns are named
// x1, x2 and so on, and stand for a model's inputs in order. The targets y may be
// nil for a table to predict at.
func Matrix(x mat.Matrix, y []float64) *Table {
	t := &Table{}
	if x != nil {
		_, t.inputs = x.Dims()
	}
	for c := range t.inputs {
		t.Columns = append(t.Columns, Column{Name: fmt.Sprint("x", c+1), Numbers: mat.Col(nil, c, x)})
	}
	if y != nil {
		t.Columns = append(t.Columns, Column{Name: "y", Numbers: y})
	}
	return t
}

// Headings implements [Data].
func (t *Table) Headings() (headings []string) {
	for i := 0; t != nil && i < len(t.Columns); i++ {
		headings = append(headings, t.Columns[i].Name)
	}
	return headings
}

// Batches implements [Data].
func (t *Table) Batches(context.Context, []Field) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) { yield(t, nil) }
}

// Len returns the number of rows.
func (t *Table) Len() (rows int) {
	for i := 0; t != nil && i < len(t.Columns); i++ {
		rows = max(rows, t.Columns[i].length())
	}
	return rows
}

func (c *Column) length() int { return len(c.Numbers) + len(c.Labels) + len(c.Times) }

func (c *Column) kind() Kind {
	switch {
	case c.Labels != nil:
		return Categorical
	case c.Times != nil:
		return Temporal
	}
	return Numeric
}

func (t *Table) check() error {
	if t == nil {
		return errors.New("there is no table")
	}
	return refuse(t.Lines != nil && len(t.Lines) != t.Len(), "the table has %d Lines for %d rows", len(t.Lines), t.Len())
}

// line returns the number by which messages know row i.
func (t *Table) line(i int) int {
	if t.Lines == nil {
		return i + 1
	}
	return t.Lines[i]
}

// errorAt names a row, and a column if there is one.
func (t *Table) errorAt(i int, column, format string, args ...any) error {
	place := fmt.Sprintf("%s %d", t.unit(), t.line(i))
	if column != "" {
		place += fmt.Sprintf(", column %q", column)
	}
	if t.Name != "" {
		place = t.Name + ", " + place
	}
	return fmt.Errorf("%s: %s", place, fmt.Sprintf(format, args...))
}

func (t *Table) unit() string {
	if t.Lines == nil {
		return "row"
	}
	return "line"
}

func (t *Table) title() string { return cmp.Or(t.Name, "the table") }
