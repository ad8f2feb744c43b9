// Package frame holds tables, as kernfit takes and returns them. Package kernfit has an alias for each type.
package frame

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"reflect"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/fault"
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
	// Unit labels the numbers, as "°C" does.
	Unit string `json:"unit,omitempty"`
	// Target says that the column is one to predict. Its numbers may have Marks,
	// and while its Kind is not known, it may turn out to be two labels.
	Target bool `json:"-"`
}

// Mark says what a target's number stands for.
type Mark uint8

// The marks.
const (
	Exact  Mark = iota
	Below       // the value is less than the number, as in "<0.5"
	Above       // the value is greater than the number
	Failed      // the run gave no result, and the number is NaN
)

// Column is a named column. One of Numbers, Labels and Times is set, and a missing
// cell is NaN, "" or the zero time.
type Column struct {
	Name    string
	Numbers []float64
	Labels  []string
	Times   []time.Time
	Format  string // as in [Field]
	Unit    string // likewise
	// Marks, in a target's column, is nil or has an element for each number.
	Marks []Mark
}

// Len returns the number of cells.
func (c *Column) Len() int { return len(c.Numbers) + len(c.Labels) + len(c.Times) }

// Kind returns what the column holds.
func (c *Column) Kind() Kind {
	switch {
	case c.Labels != nil:
		return Categorical
	case c.Times != nil:
		return Temporal
	}
	return Numeric
}

// Table is columns of one length. They are matched by name, in any letter case.
type Table struct {
	Columns []Column
	// Name and Lines say where the rows came from, for messages. Both may be
	// left out, and then rows count from 1.
	Name  string
	Lines []int
	// Sources, in a table of a model's own rows, names the table that each came from.
	Sources []string

	width int // the columns of x, if the table is a Matrix
}

// MatrixTarget is the name of the column of a [Matrix] that holds y.
const MatrixTarget = "y"

// Matrix returns a table with a row of x for each point. Its columns are named
// x1, x2 and so on, and y. To a fitted model, they stand for its inputs in order
// and for its target, whatever those are named. y may be nil for a table to predict at.
func Matrix(x mat.Matrix, y []float64) *Table {
	t := &Table{}
	if v := reflect.ValueOf(x); v.IsValid() && (v.Kind() != reflect.Pointer || !v.IsNil()) {
		_, t.width = x.Dims()
	}
	for c := range t.width {
		t.Columns = append(t.Columns, Column{Name: matrixName(c), Numbers: mat.Col(nil, c, x)})
	}
	if y != nil {
		t.Columns = append(t.Columns, Column{Name: MatrixTarget, Numbers: y})
	}
	return t
}

func matrixName(column int) string { return fmt.Sprint("x", column+1) }

// MatrixWidth returns the columns of x, for a [Matrix] whose names have not been changed, and otherwise 0.
func (t *Table) MatrixWidth() int {
	for c := range t.width {
		if c >= len(t.Columns) || t.Columns[c].Name != matrixName(c) {
			return 0
		}
	}
	return t.width
}

// Headings implements [Data].
func (t *Table) Headings() (headings []string) {
	if t == nil {
		return nil
	}
	for _, c := range t.Columns {
		headings = append(headings, c.Name)
	}
	return headings
}

// Batches implements [Data].
func (t *Table) Batches(context.Context, []Field) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) { yield(t, nil) }
}

// Len returns the number of rows.
func (t *Table) Len() (rows int) {
	if t == nil {
		return 0
	}
	for i := range t.Columns {
		rows = max(rows, t.Columns[i].Len())
	}
	return rows
}

// Line returns the number by which messages know row i.
func (t *Table) Line(i int) int {
	if t.Lines == nil {
		return i + 1
	}
	return t.Lines[i]
}

// LineUnit returns what Line counts: "line" or "row".
func (t *Table) LineUnit() string {
	if t.Lines == nil {
		return "row"
	}
	return "line"
}

// Title returns the name by which messages know the table.
func (t *Table) Title() string { return cmp.Or(t.Name, "the table") }

// ErrorAt returns an error about row i, and about a column if one is named.
func (t *Table) ErrorAt(i int, column, format string, args ...any) error {
	cause := fmt.Sprintf(format, args...)
	return &fault.CellError{Table: t.Name, Unit: t.LineUnit(), Line: t.Line(i), Column: column, Cause: cause}
}
