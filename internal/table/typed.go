package table

import (
	"bytes"
	"context"
	"io"
	"math"

	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/parquetfile"
	"github.com/kernfit/kernfit/internal/workbook"
)

// profile sums up the types of a column's cells, for a format that stores types.
type profile struct {
	count             [cell.Clock + 1]int
	guessed           bool // its text is given the types that it spells
	codes, fractional bool
	zoned             bool
	partial           bool // not all of the column was seen
}

// typed returns a cell with the type that it has or spells.
func (p *profile) typed(v cell.Value) cell.Value {
	if v.Type != cell.Text || !p.guessed {
		return v
	}
	return guess(v.Text)
}

func (p *profile) add(v cell.Value) {
	if v = p.typed(v); v.IsEmpty() {
		return
	}
	p.count[v.Type]++
	p.zoned = p.zoned || v.Zoned
	switch v.Type {
	case cell.Text:
		p.codes = p.codes || cell.IsPlainNumber(v.Text)
	case cell.Number:
		digits := bytes.TrimPrefix(v.Text, []byte("-"))
		spelledWhole := len(digits) > 0 && cell.CountDigits(digits) == len(digits) && !looksLikeCode(v.Text)
		p.fractional = p.fractional || !spelledWhole && (v.Text != nil || v.Number != math.Trunc(v.Number) ||
			math.Abs(v.Number) > 1<<53)
	}
}

// shared returns the one type that holds every cell.
func (p *profile) shared() cell.Type {
	values := 0
	for _, n := range p.count[cell.Number:] {
		values += n
	}
	for _, t := range []cell.Type{cell.Number, cell.Boolean, cell.Date, cell.Clock} {
		if values > 0 && p.count[cell.Text] == 0 && p.count[t] == values {
			return t
		}
	}
	switch {
	case values == 0 || p.count[cell.Text] > 0:
	case p.count[cell.Date]+p.count[cell.Instant] == values:
		return cell.Instant
	case p.count[cell.Clock]+p.count[cell.Duration] == values:
		return cell.Duration
	}
	return cell.Text
}

// profiles sums up the columns of a batch's whole file, if that can be read again, and otherwise of the batch.
func (b *Batch) profiles() []profile {
	profiles := make([]profile, len(b.Columns))
	add := func(b *Batch) {
		reader := rowReader{batch: b}
		for row := range b.Lines {
			for i, v := range reader.row(row) {
				profiles[i].add(v)
			}
		}
	}
	f := b.file
	for i := range profiles {
		profiles[i].guessed, profiles[i].partial = f != nil && !f.layout.typed, f == nil || f.spent
	}
	if f == nil || f.spent {
		add(b)
		return profiles
	}
	for b, err := range f.sifted(context.Background(), &sieve{file: f}, false) {
		if err != nil {
			break // the pass that is being written will meet it too
		}
		add(b)
	}
	return profiles
}

// workbookEncoder writes xlsx.
type workbookEncoder struct {
	*workbook.Writer
	profiles []profile
}

func newWorkbookEncoder(w io.Writer, headings []string) (*workbookEncoder, error) {
	writer, err := workbook.NewWriter(w, len(headings))
	if err != nil {
		return nil, err
	}
	return &workbookEncoder{Writer: writer}, writer.Write(textCells(headings))
}

func textCells(texts []string) []cell.Value {
	cells := make([]cell.Value, len(texts))
	for i, text := range texts {
		cells[i].Text = []byte(text)
	}
	return cells
}

func (e *workbookEncoder) write(b *Batch, extra [][]float64) error {
	if e.profiles == nil && b.file != nil && !b.file.layout.typed {
		e.profiles = b.profiles()
		for i := range e.profiles {
			// A sheet can hold a few words among numbers. A few numbers among words, or any among codes, are labels.
			p := &e.profiles[i]
			p.guessed = p.shared() != cell.Text || !p.codes && p.count[cell.Number] > p.count[cell.Text]
		}
	}
	reader := rowReader{batch: b, extra: extra}
	for row := range b.Lines {
		cells := reader.row(row)
		for i := range e.profiles {
			cells[i] = e.profiles[i].typed(cells[i])
		}
		if err := e.Write(cells); err != nil {
			return err
		}
	}
	return nil
}

func (e *workbookEncoder) close() error { return e.Close() }

// parquetEncoder writes Parquet. It settles the types of its columns at the first batch.
type parquetEncoder struct {
	output    io.Writer
	headings  []string
	writer    *parquetfile.Writer
	columns   []parquetfile.Column
	profiles  []profile // of the batches' own columns; nil if all are copies
	positions []int     // of those columns in their Parquet file
}

func (e *parquetEncoder) start(b *Batch) {
	var origin *parquetfile.Dataset
	e.columns = make([]parquetfile.Column, len(e.headings))
	for i, heading := range e.headings {
		e.columns[i] = parquetfile.Column{Name: heading, Type: cell.Number}
	}
	if b.file != nil {
		origin = e.planCopies(b.file)
	}
	for i := range b.Columns {
		if e.columns[i].IsCopy() {
			continue
		}
		if e.profiles == nil {
			e.profiles = b.profiles()
		}
		p, c := &e.profiles[i], &e.columns[i]
		c.Type, c.Whole, c.Zoned = p.shared(), !p.fractional && !p.partial, p.zoned
		if p.partial || c.Type == cell.Text && p.count[cell.Text] == 0 && b.Columns[i].Kind == Number {
			c.Type, c.Whole = b.Columns[i].surestType(p), false
		}
		p.guessed = p.guessed && c.Type != cell.Text
	}
	e.writer = parquetfile.NewWriter(e.output, e.columns, origin)
}

// surestType returns a type that will hold the cells still to come, given those so far.
func (c *Column) surestType(p *profile) cell.Type {
	soFar := p.shared()
	blank := soFar == cell.Text && p.count[cell.Text] == 0 && p.count[cell.Number] == 0
	switch {
	case c.Numbers != nil && (soFar == cell.Number || soFar == cell.Duration):
		return soFar
	case c.Numbers != nil && blank:
		return cell.Number
	case c.Times != nil:
		return cell.Instant
	}
	return cell.Text
}

// planCopies has the columns of a Parquet file stored just as they were.
func (e *parquetEncoder) planCopies(f *File) *parquetfile.Dataset {
	g, ok := f.grid.(*parquetGrid)
	if !ok {
		return nil
	}
	for position, i := range f.layout.columns {
		if i < 0 {
			continue
		}
		e.positions = append(e.positions, position)
		if column, ok := g.CopyOf(position, e.headings[i]); ok {
			e.columns[i] = column
		}
	}
	return g.Dataset
}

func (e *parquetEncoder) write(b *Batch, extra [][]float64) error {
	const cellsAtOnce = 1 << 15
	if e.writer == nil {
		e.start(b)
	}
	step := max(1, cellsAtOnce/len(e.columns))
	if e.positions != nil {
		step = len(b.Lines) // a block is of about that size already
	}
	cells := make([][]cell.Value, len(e.columns))
	for from := 0; from < len(b.Lines); from += step {
		to := min(from+step, len(b.Lines))
		e.gather(cells, b, extra, from, to)
		for i := range e.columns {
			if err := e.writeColumn(i, b, cells[i]); err != nil {
				return err
			}
		}
		if err := e.writer.EndRows(); err != nil {
			return err
		}
	}
	return nil
}

// gather sorts some rows' cells into their columns.
func (e *parquetEncoder) gather(cells [][]cell.Value, b *Batch, extra [][]float64, from, to int) {
	for i := range cells {
		cells[i] = cells[i][:0]
	}
	reader := rowReader{batch: b}
	for row := from; row < to; row++ {
		if e.profiles != nil {
			for i, v := range reader.row(row) {
				cells[i] = append(cells[i], e.profiles[i].typed(v))
			}
		}
		for j, column := range extra {
			i := len(b.Columns) + j
			cells[i] = append(cells[i], numberCell(column[row]))
		}
	}
}

func (e *parquetEncoder) writeColumn(i int, b *Batch, cells []cell.Value) error {
	if !e.columns[i].IsCopy() {
		return e.writer.Append(i, cells)
	}
	rows := make([]int, len(b.rows))
	for row, at := range b.rows {
		rows[row] = int(at.start)
	}
	return e.writer.Copy(i, b.piece.(*columns).block.(*parquetfile.Block), e.positions[i], rows)
}

func (e *parquetEncoder) close() error {
	if e.writer == nil {
		e.start(&Batch{})
	}
	return e.writer.Close()
}
