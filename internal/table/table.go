// Package table reads tables as people keep them, and writes clean ones.
//
// Every format becomes delimited text (source.go, xlsx.go, parquet.go). Its first
// lines give the layout (layout.go), a survey settles how each column is read
// (survey.go, convention.go), and chunks of whole rows (chunk.go) are parsed
// in parallel (parse.go).
package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"
)

const (
	maxColumns  = 5000
	maxLine     = 16 << 20
	maxWorkbook = 4 << 30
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
	Numbers []float64
	Labels  []string
	Times   []time.Time // in UTC
}

// Batch is a run of rows. Kinds and formats are the same in every batch of a file.
type Batch struct {
	Columns []Column
	Lines   []int // the line of the file on which each row starts

	file *File // nil for rows made by the program
	text []byte
	rows []span
}

// span locates a row in a batch's text, without its line end.
type span struct {
	start, end int32
	clean      bool // it can be copied to a CSV file as it is
}

// NewBatch returns rows made by the program, for writing.
func NewBatch(columns []Column) *Batch {
	rows := 0
	for _, c := range columns {
		rows = max(rows, c.len())
	}
	lines := make([]int, rows)
	for i := range lines {
		lines[i] = i + 2
	}
	return &Batch{Columns: columns, Lines: lines}
}

func (c *Column) len() int { return len(c.Numbers) + len(c.Labels) + len(c.Times) }

// Hint is what the caller knows of a column. Its Format only breaks ties.
type Hint struct {
	Kind   Kind
	Format string
}

// Options say how to read a table. The zero value infers everything.
type Options struct {
	Sheet   string // of a workbook; the default is the first visible one with a table
	Decimal string // "point" or "comma"
	Dates   string // "dmy" or "mdy"
	Hint    func(heading string) Hint
	Once    bool // one pass is enough, so a stream need not be kept
}

// File is an open table. It serves one pass at a time.
type File struct {
	name    string
	options Options
	source  source
	layout  layout
	rules   []rule // one for each heading, settled before the first batch
	spent   bool
}

// Open opens a table in any format. The path "-" is standard input.
func Open(path string, o Options) (*File, error) {
	s, err := openPath(path)
	if path == "-" {
		path = "standard input"
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return newFile(path, s, o)
}

// Read opens a table of delimited text that arrives as a stream.
func Read(name string, r io.Reader, o Options) (*File, error) {
	return newFile(name, streamSource(r), o)
}

func newFile(name string, s source, o Options) (*File, error) {
	f := &File{name: name, options: o, source: s}
	if err := f.start(); err != nil {
		_ = f.Close()
		return nil, f.describe(err)
	}
	return f, nil
}

func (f *File) start() error {
	if d := f.options.Decimal; d != "" && !slices.Contains(decimalMarks[:], d) {
		return fmt.Errorf("--decimal is point or comma, not %q", d)
	}
	if d := f.options.Dates; d != "" && !slices.Contains(dateOrders[:], d) {
		return fmt.Errorf("--dates is dmy or mdy, not %q", d)
	}
	if err := f.source.unpack(f.options.Sheet); err != nil {
		return err
	}
	head, err := f.source.head()
	if err != nil {
		return err
	}
	f.layout, err = findLayout(head, f.source.origin)
	return err
}

// Name returns the name by which messages call the table.
func (f *File) Name() string { return f.name }

// Headings returns the names of the data columns. Row names are not among them.
func (f *File) Headings() []string { return slices.Clone(f.layout.headings) }

// Close releases the file and any temporary copy of it.
func (f *File) Close() error { return f.source.close() }

// Batches yields the rows in order, in constant memory. No batch is empty, and
// the caller may keep them. An error ends the pass.
func (f *File) Batches(ctx context.Context) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		if err := f.prepare(ctx); err != nil {
			yield(nil, f.describe(err))
			return
		}
		for b, err := range inParallel(ctx, f.chunks(batchBytes, f.options.Once), f.parse) {
			if err != nil {
				yield(nil, f.describe(err))
				return
			}
			if len(b.Lines) > 0 && !yield(b, nil) {
				return
			}
		}
	}
}

func (f *File) prepare(ctx context.Context) (err error) {
	if f.spent {
		return errors.New("the stream was opened for one pass and cannot be read again")
	}
	if f.rules == nil {
		f.rules, err = f.survey(ctx)
	}
	f.spent = err == nil && f.options.Once && f.source.tape != nil
	return err
}

// fault is an error at a place in a table.
type fault struct {
	line   int
	column string
	cause  error
}

func faultAt(line int, format string, args ...any) error {
	return &fault{line: line, cause: fmt.Errorf(format, args...)}
}

func (e *fault) Error() string {
	if e.column == "" {
		return fmt.Sprintf("line %d: %v", e.line, e.cause)
	}
	return fmt.Sprintf("line %d, column %s: %v", e.line, quote(e.column), e.cause)
}

func (f *File) describe(err error) error {
	if _, placed := errors.AsType[*fault](err); placed {
		return fmt.Errorf("%s, %w", f.name, err)
	}
	return fmt.Errorf("%s: %w", f.name, err)
}

// quote shows the user's text in a message, on one short line.
func quote[S string | []byte](text S) string {
	const longest = 60
	if len(text) > longest {
		return fmt.Sprintf("%q...", text[:longest])
	}
	return fmt.Sprintf("%q", text)
}
