// Package table reads tables as people keep them, and writes clean ones.
//
// Each format is a grid that gives its rows in pieces (text.go, sheet.go, columns.go). The first
// rows give the layout (layout.go, heading.go), and a survey settles a rule for each column
// (survey.go, rule.go). Pieces are then parsed in parallel (builder.go), and a sieve sets aside
// totals and notes (sieve.go, upward.go).
package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/kernfit/kernfit/internal/cell"
)

const (
	maxColumns = 5000
	maxLine    = 16 << 20
	maxArchive = 4 << 30
)

// Hint is what the caller knows of a column.
type Hint struct {
	Kind   Kind
	Format string // of the column that a model was fitted on; it only breaks ties
	Unit   string // of that column
	Target bool   // the cells are numbers, perhaps with marks, or else two words
}

// Options say how to read a table. The zero value infers everything.
type Options struct {
	Sheet    string   // of a workbook; the default is the first visible one with a table
	Encoding string   // of text, by any name that the web knows it
	Decimal  string   // "point" or "comma"
	Dates    string   // "dmy" or "mdy"
	Expect   []string // headings that will be asked for, which choose among several rows of headings
	Hint     func(heading string) Hint
	Once     bool // one pass is enough, so a stream need not be kept
}

// grid is a table in some format, which can be read from the start as often as asked.
type grid interface {
	// pieces yields the rows below the headings. The last piece holds the last footerRows rows, if it can.
	pieces(p pass) iter.Seq2[piece, error]
}

// pass says what a reading is for.
type pass struct {
	size   int    // of a piece, in bytes of text or the like
	wanted []bool // the columns that are needed, or nil for all
	last   bool   // no other reading will follow
}

// piece is a run of whole rows.
type piece interface {
	isLast() bool
	// visit hands over the cells of the wanted columns, each column's in order.
	visit(wanted []bool, do func(column, line int, v *cell.Value)) error
	// build parses the rows into a batch.
	build(f *File) (*Batch, error)
	// cells appends the cells of a built row, as they were given.
	cells(dst []cell.Value, row span) []cell.Value
}

// File is an open table. It serves one pass at a time.
type File struct {
	name    string
	options Options
	grid    grid
	layout  layout
	stream  *tape // if the grid reads from one
	closers []io.Closer

	rules []rule         // one for each heading, settled before the first batch of a pass
	aside map[int]reason // by line, the rows found so far that are not data
	spent bool

	siftedUpward bool // totals above the data have been looked for, under these rules
}

// Name returns the name by which messages call the table.
func (f *File) Name() string { return f.name }

// Headings returns the names of the data columns. Row names are not among them.
func (f *File) Headings() []string { return slices.Clone(f.layout.headings) }

// Notes says what has been set aside or decided in reading so far.
func (f *File) Notes() []string {
	notes := slices.Clone(f.layout.notes)
	if text, ok := f.grid.(*textGrid); ok && text.guessedWindows.Load() {
		notes = append(notes, "read the text as Windows-1252; if its letters look wrong, give --encoding")
	}
	return append(notes, describeAside(f.aside)...)
}

// Close releases the file and any temporary copy of it.
func (f *File) Close() (err error) {
	for _, c := range f.closers {
		err = errors.Join(err, c.Close())
	}
	f.closers = nil
	return err
}

// Batches yields the rows in order, in constant memory. No batch is empty, and
// the caller may keep them. An error ends the pass.
func (f *File) Batches(ctx context.Context) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		if err := f.prepare(ctx); err != nil {
			yield(nil, f.describe(err))
			return
		}
		for b, err := range f.sifted(ctx, &sieve{file: f}, f.options.Once) {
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

// sifted makes one pass under the file's rules.
func (f *File) sifted(ctx context.Context, s *sieve, lastPass bool) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		for b, err := range f.built(ctx, lastPass) {
			if err == nil && s.batch == nil {
				err = f.findTotalsAbove(ctx, b)
			}
			if err == nil {
				err = s.sift(b)
			}
			if !yield(b, err) || err != nil {
				return
			}
		}
	}
}

// built yields the batches as they are parsed, with any totals and notes still in them.
func (f *File) built(ctx context.Context, lastPass bool) iter.Seq2[*Batch, error] {
	build := func(p piece) (*Batch, error) { return p.build(f) }
	return inParallel(ctx, f.grid.pieces(pass{size: batchBytes, last: lastPass}), build)
}

func (f *File) prepare(ctx context.Context) error {
	if f.spent {
		return errors.New("the stream was opened for one pass and cannot be read again")
	}
	if hints := f.hints(); !slices.EqualFunc(f.rules, hints, rule.serves) {
		f.siftedUpward = false
		rules, err := f.survey(ctx, hints)
		if f.rules = rules; err != nil {
			return err
		}
		for _, r := range rules {
			for _, note := range r.notes {
				f.addNote(note)
			}
		}
	}
	f.spent = f.streaming()
	return nil
}

func (f *File) hints() []Hint {
	hints := make([]Hint, len(f.layout.headings))
	for i, heading := range f.layout.headings {
		if f.options.Hint != nil {
			hints[i] = f.options.Hint(heading)
		}
	}
	return hints
}

func (f *File) addNote(note string) {
	if !slices.Contains(f.layout.notes, note) {
		f.layout.notes = append(f.layout.notes, note)
	}
}

// streaming reports whether rows that have been read cannot be read again.
func (f *File) streaming() bool { return f.options.Once && f.stream != nil && !f.stream.ended }

// fault is an error at a place in a table.
type fault struct {
	line   int
	column string
	cause  error
}

func faultAt(line int, format string, args ...any) error {
	return &fault{line: line, cause: fmt.Errorf(format, args...)}
}

func (e *fault) Error() string { return e.in("line") }

func (e *fault) in(unit string) string {
	if e.column == "" {
		return fmt.Sprintf("%s %d: %v", unit, e.line, e.cause)
	}
	return fmt.Sprintf("%s %d, column %s: %v", unit, e.line, quote(e.column), e.cause)
}

func (f *File) describe(err error) error {
	placed, ok := errors.AsType[*fault](err)
	switch {
	case !ok:
		return fmt.Errorf("%s: %w", f.name, err)
	case f.layout.byPosition:
		return fmt.Errorf("%s, %s", f.name, placed.in("row"))
	}
	return fmt.Errorf("%s, %w", f.name, err)
}

// quote shows the user's text in a message, on one short line.
func quote[S string | []byte](text S) string {
	const longest = 60
	if len(text) > longest {
		return fmt.Sprintf("%q...", text[:longest])
	}
	return fmt.Sprintf("%q", text)
}
