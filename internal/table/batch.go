package table

import (
	"math"
	"time"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/cell"
)

// Kind is what a column holds.
type Kind int

// The kinds of column. Unknown asks for the kind to be inferred. A Skip column
// is not parsed and never causes an error, but is passed through to a Writer.
const (
	Unknown Kind = iota
	Number
	Text
	Time
	Skip
)

// Column is one column of a batch. Only the slice for its kind is set. A missing
// cell is NaN, "" or the zero time.
type Column struct {
	Name    string
	Kind    Kind
	Format  string // how the cells were read, to give back in a Hint
	Unit    string
	Numbers []float64
	Marks   []frame.Mark // beside Numbers, or nil if all are exact
	Labels  []string
	Times   []time.Time // in UTC, unless they had another offset
}

func (c *Column) len() int { return len(c.Numbers) + len(c.Labels) + len(c.Times) }

// isBlank reports whether a row has nothing in a column that is parsed.
func (c *Column) isBlank(row int) bool {
	switch c.Kind {
	case Number:
		return math.IsNaN(c.Numbers[row]) && (c.Marks == nil || c.Marks[row] == frame.Exact)
	case Text:
		return c.Labels[row] == ""
	case Time:
		return c.Times[row].IsZero()
	}
	return false
}

func (c *Column) cell(row int) cell.Value {
	switch {
	case c.Numbers != nil && c.Format == durationFormat && !math.IsNaN(c.Numbers[row]):
		if perUnit, ok := cell.SecondsPer(c.Unit); ok {
			return cell.Value{Type: cell.Duration, Number: c.Numbers[row] * perUnit}
		}
		fallthrough
	case c.Numbers != nil:
		return numberCell(c.Numbers[row])
	case c.Labels != nil:
		return cell.Value{Text: []byte(c.Labels[row])}
	case c.Times != nil && !c.Times[row].IsZero():
		_, offset := c.Times[row].Zone()
		return cell.Value{Type: cell.Instant, Time: c.Times[row], Zoned: offset != 0}
	}
	return cell.Value{}
}

func numberCell(value float64) cell.Value {
	if math.IsNaN(value) {
		return cell.Value{}
	}
	return cell.Value{Type: cell.Number, Number: value}
}

// Batch is a run of rows. Kinds and formats are the same in every batch of a file.
type Batch struct {
	Columns []Column
	Lines   []int // the line of the file on which each row starts

	file  *File // nil for rows made by the program
	piece piece
	rows  []span
	flaws map[int]flaw // by row, until the sieve has judged them
}

// span locates a row in its piece: by its bytes in text, less the line end, and otherwise by its index.
type span struct {
	start, end int32
	clean      bool // it can be copied to a CSV file as it is
	afterGap   bool // an empty row is above it
}

// flaw is the first cell of a row that does not fit its column.
type flaw struct {
	position int
	err      error
}

// NewBatch returns rows made by the program, for writing.
func NewBatch(columns []Column) *Batch {
	rows := 0
	for _, c := range columns {
		rows = max(rows, c.len())
	}
	return &Batch{Columns: columns, Lines: countFrom(2, rows)}
}

func countFrom(first, count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = first + i
	}
	return numbers
}

// remove takes out the listed rows, which are in rising order.
func (b *Batch) remove(rows []int) {
	if len(rows) == 0 {
		return
	}
	b.Lines, b.rows = without(b.Lines, rows), without(b.rows, rows)
	for i := range b.Columns {
		c := &b.Columns[i]
		c.Numbers, c.Marks = without(c.Numbers, rows), without(c.Marks, rows)
		c.Labels, c.Times = without(c.Labels, rows), without(c.Times, rows)
	}
}

func without[T any](values []T, rows []int) []T {
	kept := values[:0]
	for i, v := range values {
		if len(rows) > 0 && rows[0] == i {
			rows = rows[1:]
			continue
		}
		kept = append(kept, v)
	}
	return kept
}
