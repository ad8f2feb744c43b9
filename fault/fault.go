// Package fault holds the errors that kernfit returns, as types that a program can
// inspect with errors.As. Package kernfit has an alias for each.
package fault

import (
	"errors"
	"fmt"
	"strings"
)

// SpecError reports a spec that cannot be read, or that does not suit the data.
type SpecError struct {
	Line  int // in the YAML, or 0
	Cause string
}

// Spec returns a [SpecError] with no line.
func Spec(format string, args ...any) error { return SpecAt(0, format, args...) }

// SpecAt returns a [SpecError].
func SpecAt(line int, format string, args ...any) error {
	return &SpecError{line, fmt.Sprintf(format, args...)}
}

func (e *SpecError) Error() string {
	if e.Line == 0 {
		return e.Cause
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
}

// ConflictError reports two features that cannot work together, such as a solver and a key of the spec.
type ConflictError struct {
	Feature, With string
	Remedy        string
}

// Conflict returns a [ConflictError].
func Conflict(feature, with, remedy string) error { return &ConflictError{feature, with, remedy} }

func (e *ConflictError) Error() string {
	return fmt.Sprintf("%s cannot go with %s; %s", e.Feature, e.With, e.Remedy)
}

// CellError reports a row of a table, or one cell of it.
type CellError struct {
	Table  string // its name, if it has one
	Unit   string // "line" or "row": what Line counts
	Line   int
	Column string // empty for the whole row
	Cause  string
}

func (e *CellError) Error() string {
	var place []string
	if e.Table != "" {
		place = append(place, e.Table)
	}
	place = append(place, fmt.Sprint(e.Unit, " ", e.Line))
	if e.Column != "" {
		place = append(place, fmt.Sprintf("column %q", e.Column))
	}
	return strings.Join(place, ", ") + ": " + e.Cause
}

// ColumnError reports a column that a table lacks, or an input that a model lacks.
type ColumnError struct {
	Name  string
	Cause string // a whole message, with the nearest name
}

// Column returns a [ColumnError].
func Column(name, format string, args ...any) error {
	return &ColumnError{name, fmt.Sprintf(format, args...)}
}

func (e *ColumnError) Error() string { return e.Cause }

// DataError reports data that cannot be fitted or used as a whole, such as too few rows.
type DataError struct{ Cause string }

// Data returns a [DataError].
func Data(format string, args ...any) error { return &DataError{fmt.Sprintf(format, args...)} }

func (e *DataError) Error() string { return e.Cause }

// ArgumentError reports a wrong argument or option of a call.
type ArgumentError struct{ Cause string }

// Argument returns an [ArgumentError].
func Argument(format string, args ...any) error { return &ArgumentError{fmt.Sprintf(format, args...)} }

func (e *ArgumentError) Error() string { return e.Cause }

// MemoryError reports work that was not begun, since it would not fit in the memory allowed.
type MemoryError struct {
	Work          string
	Needed, Limit int64  // in bytes
	Remedy        string // other than more memory
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("%s needs %s of memory, and the limit is %s; %s, or allow more memory",
		e.Work, bytes(e.Needed), bytes(e.Limit), e.Remedy)
}

func bytes(n int64) string {
	if n < 1e9 {
		return fmt.Sprintf("%.3g MB", float64(n)/1e6)
	}
	return fmt.Sprintf("%.4g GB", float64(n)/1e9)
}

// PartError says which part a merge refuses, and why.
type PartError struct {
	Index int
	Cause string
}

func (e *PartError) Error() string { return fmt.Sprintf("part %d %s", e.Index+1, e.Cause) }

// ErrDamaged reports a model file that is not as it was written.
var ErrDamaged = errors.New("the model file is damaged")
