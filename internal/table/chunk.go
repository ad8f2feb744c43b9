package table

import (
	"bytes"
	"errors"

	"github.com/kernfit/kernfit/internal/cell"
)

// chunk is a piece of text: a run of whole rows that ends in a line feed.
type chunk struct {
	grid        *textGrid
	text        []byte
	line, lines int // the first, and how many
	last        bool
}

func (c *chunk) isLast() bool { return c.last }

// scan starts the one reading of a chunk.
func (c *chunk) scan() (scanner, error) {
	if err := checkText(c.text, c.line); err != nil {
		return scanner{}, err
	}
	if c.grid.spacing != nil {
		c.text = c.grid.spacing.toTabs(c.text)
	}
	return scanner{text: c.text, delimiter: c.grid.layout.delimiter}, nil
}

func (c *chunk) visit(wanted []bool, do func(column, line int, v *cell.Value)) error {
	s, err := c.scan()
	if err != nil {
		return err
	}
	columns := c.grid.layout.columns
	var v cell.Value
	for line := c.line; !s.done(); line += s.linesPassed() {
		for position, more := 0, true; more; position++ {
			v.Text, more = s.next()
			if position < len(columns) && columns[position] >= 0 && wanted[columns[position]] {
				do(columns[position], line, &v)
			}
		}
	}
	return nil
}

func (c *chunk) cells(dst []cell.Value, row span) []cell.Value {
	s := scanner{text: c.text, pos: int(row.start), delimiter: c.grid.layout.delimiter}
	return s.row(dst, len(dst)+widestRow)
}

// parser turns a chunk into a batch.
type parser struct {
	scanner
	builder
	plain    []plainColumn // for each cell of a row
	spaced   bool
	line     int
	afterGap bool
}

// plainColumn is the fast path of a column: a plain decimal is stored there with no further checks.
type plainColumn struct {
	mark    byte // its decimal mark, or 0 if the column takes none
	numbers []float64
}

func (c *chunk) build(f *File) (*Batch, error) {
	s, err := c.scan()
	if err != nil {
		return nil, err
	}
	p := parser{scanner: s, builder: newBuilder(f, c, c.lines), spaced: c.grid.spacing != nil, line: c.line}
	p.plain = make([]plainColumn, len(f.layout.columns))
	for position, i := range f.layout.columns {
		if i >= 0 {
			p.plain[position] = plainColumn{f.plainMark(&f.rules[i]), p.batch.Columns[i].Numbers}
		}
	}
	for ; !p.done(); p.line += p.linesPassed() {
		if err := p.parseRow(); err != nil {
			return nil, err
		}
	}
	return p.finish(), nil
}

var errSpacing = errors.New("spaces do not part this row into the table's columns; write NA in a blank cell, " +
	"or save the table as CSV")

func (p *parser) parseRow() error {
	text, delimiter := p.text, p.delimiter
	row, start := len(p.batch.Lines), p.pos
	clean, filled := delimiter == ',' || delimiter == noDelimiter, false
	position := 0
	for more := true; more; position++ {
		if position < len(p.plain) && p.plain[position].mark != 0 {
			column := &p.plain[position]
			value, end, ok := cell.ScanDecimal(text, p.pos, column.mark)
			if text[end] == '\r' {
				end++
			}
			if more = text[end] == delimiter; ok && (more || text[end] == '\n') {
				if column.numbers != nil {
					column.numbers[row] = value
				}
				p.pos, filled, clean = end+1, true, clean && column.mark != ','
				continue
			}
		}
		var v cell.Value
		before := p.pos
		if v.Text, more = p.next(); p.err != nil {
			return &fault{line: p.line, cause: p.err}
		}
		p.store(position, row, p.line, &v)
		filled = filled || len(v.Text) > 0
		clean = clean && len(v.Text) == len(bytes.TrimSuffix(text[before:p.pos-1], []byte("\r"))) &&
			p.staysAsItIs(position, v.Text)
	}
	if p.pos-start > maxLine {
		return lineTooLong(p.line)
	}
	if p.spaced && filled && position < len(p.plain) {
		p.flaw(row, 0, &fault{line: p.line, cause: errSpacing})
	}
	for ; position < len(p.plain); position++ {
		p.store(position, row, p.line, &cell.Value{})
		clean = false
	}
	// In a table of one column, an empty line is the only way to write a blank cell.
	if filled || len(p.plain) == 1 {
		end := p.pos - 1
		if end > start && text[end-1] == '\r' {
			end--
		}
		p.addRow(p.line, span{int32(start), int32(end), clean && filled, p.afterGap})
	}
	p.afterGap = !filled
	return nil
}

// staysAsItIs reports whether a writer of CSV would leave a cell unchanged.
func (p *parser) staysAsItIs(position int, text []byte) bool {
	i := p.file.layout.column(position)
	switch {
	case i < 0:
		return false
	case cell.IsMissing(text):
		return true
	case p.file.rules[i].kind == Number, p.file.rules[i].kind == Time && !cell.IsISO(text):
		return false
	}
	return !isFormula(text) && !needsQuotes(text, ',')
}
