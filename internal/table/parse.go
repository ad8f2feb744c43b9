package table

import (
	"bytes"
	"math"
	"time"
)

// parser turns one chunk into a batch.
type parser struct {
	scanner
	file   *File
	batch  *Batch
	marks  []byte // for each cell of a row: the decimal mark of a plain number, or 0
	labels map[string]string
	line   int
}

func (f *File) parse(c chunk) (*Batch, error) {
	text, err := toUTF8(c.text, c.line)
	if err != nil {
		return nil, err
	}
	most := countLines(text)
	b := &Batch{Columns: f.newColumns(most), Lines: make([]int, 0, most), file: f, text: text, rows: make([]span, 0, most)}
	p := parser{file: f, batch: b, marks: f.plainMarks(), labels: map[string]string{}, line: c.line}
	p.text, p.delimiter = text, f.layout.delimiter
	for ; !p.done(); p.line += f.layout.linesPassed(&p.scanner) {
		if err := p.parseRow(); err != nil {
			return nil, err
		}
	}
	for i := range b.Columns {
		switch c, n := &b.Columns[i], len(b.Lines); c.Kind {
		case Number:
			c.Numbers = c.Numbers[:n:n]
		case Text:
			c.Labels = c.Labels[:n:n]
		case Time:
			c.Times = c.Times[:n:n]
		}
	}
	return b, nil
}

func (f *File) newColumns(rows int) []Column {
	columns := make([]Column, len(f.rules))
	for i, r := range f.rules {
		c := &columns[i]
		c.Name, c.Kind, c.Format = f.layout.headings[i], r.kind, r.format
		switch r.kind {
		case Number:
			c.Numbers = make([]float64, rows)
		case Text:
			c.Labels = make([]string, rows)
		case Time:
			c.Times = make([]time.Time, rows)
		}
	}
	return columns
}

func (f *File) plainMarks() []byte {
	marks := make([]byte, len(f.layout.columns))
	for position, i := range f.layout.columns {
		if i >= 0 {
			marks[position] = f.plainMark(&f.rules[i])
		}
	}
	return marks
}

func (p *parser) parseRow() error {
	l, b, text := &p.file.layout, p.batch, p.text
	row, start := len(b.Lines), p.pos
	clean, filled := l.delimiter == ',' || l.delimiter == noDelimiter, false
	position := 0
	for more := true; more; position++ {
		if position < len(p.marks) && p.marks[position] != 0 {
			value, end, ok := scanDecimal(text, p.pos, p.marks[position])
			if text[end] == '\r' {
				end++
			}
			if more = text[end] == p.delimiter; ok && (more || text[end] == '\n') {
				if numbers := b.Columns[l.columns[position]].Numbers; numbers != nil {
					numbers[row] = value
				}
				p.pos, filled, clean = end+1, true, clean && p.marks[position] != ','
				continue
			}
		}
		var cell []byte
		before := p.pos
		if cell, more = p.next(); p.err != nil {
			return &fault{line: p.line, cause: p.err}
		}
		plain, err := p.store(position, row, cell)
		if err != nil {
			return err
		}
		filled = filled || len(cell) > 0
		clean = clean && plain && len(cell) == len(bytes.TrimSuffix(text[before:p.pos-1], []byte("\r")))
	}
	if p.pos-start > maxLine {
		return lineTooLong(p.line)
	}
	for ; position < len(l.columns); position++ {
		_, _ = p.store(position, row, nil)
		clean = false
	}
	// In a table of one column, an empty line is the only way to write a blank cell.
	if filled || len(l.columns) == 1 {
		end := p.pos - 1
		if end > start && text[end-1] == '\r' {
			end--
		}
		b.Lines = append(b.Lines, p.line)
		b.rows = append(b.rows, span{int32(start), int32(end), clean && filled})
	}
	return nil
}

// store reads a cell into its column, and reports whether a writer would leave it unchanged.
func (p *parser) store(position, row int, cell []byte) (plain bool, err error) {
	i := unnamed
	if columns := p.file.layout.columns; position < len(columns) {
		i = columns[position]
	}
	if i == unnamed && len(cell) > 0 {
		return false, faultAt(p.line, "cell %d, %s, has no heading above it; add one, or put quotes around a cell that holds the delimiter",
			position+1, quote(cell))
	}
	if i < 0 {
		return false, nil
	}
	c, r := &p.batch.Columns[i], &p.file.rules[i]
	missing := isMissing(cell)
	switch {
	case c.Kind == Number && missing:
		c.Numbers[row] = math.NaN()
	case missing: // only an empty row is overwritten, so the label or time is still zero
	case c.Kind == Number:
		c.Numbers[row], err = p.file.number(r, cell)
	case c.Kind == Time:
		c.Times[row], err = p.file.time(r, cell)
		plain = isISO(cell)
	case c.Kind == Text:
		c.Labels[row] = p.intern(unguard(cell))
		fallthrough
	default:
		plain = !isFormula(cell)
	}
	if err != nil {
		return false, &fault{p.line, c.Name, err}
	}
	return missing || plain && !needsQuotes(cell, ','), nil
}

func (f *File) number(r *rule, cell []byte) (float64, error) {
	convention, err := f.conventionFor(r, cell)
	if err != nil {
		return 0, err
	}
	value, _, ok := readNumber(cell, convention)
	if !ok || math.IsInf(value, 0) {
		return 0, r.misfit(cell)
	}
	return value, nil
}

func (f *File) time(r *rule, cell []byte) (t time.Time, err error) {
	order := dayFirst
	if !isISO(cell) {
		if order, err = f.conventionFor(r, cell); err != nil {
			return t, err
		}
	}
	t, ok := readTime(cell, order)
	if !ok {
		return t, r.misfit(cell)
	}
	return t, nil
}

// isISO reports whether a time starts with its year or its hour, and so has one meaning.
func isISO(cell []byte) bool {
	n := countDigits(cell)
	return n < len(cell) && (n == 4 && cell[n] == '-' || cell[n] == ':')
}

func (p *parser) intern(cell []byte) string {
	label, known := p.labels[string(cell)]
	if !known {
		label = string(cell)
		p.labels[label] = label
	}
	return label
}
