package table

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Writer writes a clean table: commas or tabs, decimal points, ISO dates and UTF-8.
type Writer struct {
	encoder    encoder
	own, extra int // numbers of columns
}

type encoder interface {
	write(b *Batch, extra [][]float64) error
	close() error
}

// NewWriter starts a table in the format that name ends in; "" and "-" are CSV.
// One of the headings that is also among the extra ones gets the suffix "_input".
func NewWriter(w io.Writer, name string, headings, extra []string) (*Writer, error) {
	all := slices.Concat(headings, extra)
	for i, heading := range headings {
		if slices.Contains(extra, heading) {
			for slices.Contains(all, heading) {
				heading += "_input"
			}
			all[i] = heading
		}
	}
	var e encoder
	var err error
	plain, zipped := strings.CutSuffix(strings.ToLower(name), ".gz")
	switch ending := filepath.Ext(plain); {
	case ending == ".csv", ending == "":
		e = newTextEncoder(w, ',', zipped, all)
	case ending == ".tsv":
		e = newTextEncoder(w, '\t', zipped, all)
	case ending == ".xlsx" && !zipped:
		e, err = newWorkbookEncoder(w, all)
	case ending == ".parquet" && !zipped:
		e = &parquetEncoder{output: w, headings: all}
	default:
		err = fmt.Errorf("%s: no table format has this ending; use .csv, .tsv, .csv.gz, .tsv.gz, .xlsx or .parquet", name)
	}
	if err != nil {
		return nil, err
	}
	return &Writer{e, len(headings), len(extra)}, nil
}

// Write writes the batch's own cells and then the extra columns, in which NaN is an empty cell.
func (w *Writer) Write(b *Batch, extra [][]float64) error {
	rows := len(b.Lines)
	if len(b.Columns) != w.own || len(extra) != w.extra ||
		slices.ContainsFunc(extra, func(c []float64) bool { return len(c) != rows }) ||
		b.file == nil && slices.ContainsFunc(b.Columns, func(c Column) bool { return c.len() != rows }) {
		return fmt.Errorf("table: a batch to write needs %d and %d columns of %d rows each", w.own, w.extra, rows)
	}
	return w.encoder.write(b, extra)
}

// Close finishes the table. It does not close the underlying writer.
func (w *Writer) Close() error { return w.encoder.close() }

// cell is one value to write. Its kind is Unknown if it is missing.
type cell struct {
	kind   Kind
	text   []byte // as the input had it, if that spelling is clean
	number float64
	time   time.Time
}

// rowReader gives the rows of a batch as cells, reusing its memory.
type rowReader struct {
	batch *Batch
	extra [][]float64
	raw   [][]byte
	cells []cell
}

func (r *rowReader) row(row int) []cell {
	b := r.batch
	r.cells = r.cells[:0]
	if b.file == nil {
		for i := range b.Columns {
			r.cells = append(r.cells, b.Columns[i].cell(row))
		}
	} else {
		l := &b.file.layout
		s := scanner{text: b.text, pos: int(b.rows[row].start), delimiter: l.delimiter}
		r.raw = s.row(r.raw[:0], len(l.columns))
		for position, i := range l.columns {
			if position == len(r.raw) {
				r.raw = append(r.raw, nil)
			}
			if i >= 0 {
				r.cells = append(r.cells, b.passThrough(i, row, r.raw[position]))
			}
		}
	}
	for _, column := range r.extra {
		r.cells = append(r.cells, numberCell(column[row]))
	}
	return r.cells
}

func numberCell(value float64) cell {
	if math.IsNaN(value) {
		return cell{}
	}
	return cell{kind: Number, number: value}
}

func (c *Column) cell(row int) cell {
	switch {
	case c.Numbers != nil:
		return numberCell(c.Numbers[row])
	case c.Labels != nil && c.Labels[row] != "":
		return cell{kind: Text, text: []byte(c.Labels[row])}
	case c.Times != nil && !c.Times[row].IsZero():
		return cell{kind: Time, time: c.Times[row].UTC()}
	}
	return cell{}
}

func (b *Batch) passThrough(i, row int, raw []byte) cell {
	column, r := &b.Columns[i], &b.file.rules[i]
	switch {
	case isMissing(raw):
		return cell{text: raw}
	case column.Kind == Number:
		c := numberCell(column.Numbers[row])
		if r.convention != comma && isPlainNumber(raw) {
			c.text = raw
		}
		return c
	case column.Kind == Time:
		c := column.cell(row)
		if isISO(raw) {
			c.text = raw
		}
		return c
	case column.Kind == Skip && r.neighbors[comma] && bytes.IndexByte(raw, ',') >= 0:
		if value, _, ok := readNumber(raw, comma); ok && !math.IsInf(value, 0) {
			return numberCell(value)
		}
	}
	return cell{kind: Text, text: unguard(raw)}
}

// plainNumber reads a cell that is a finite number as a program would write it.
func plainNumber(text []byte) (float64, bool) {
	var buffer [32]byte
	value, end, ok := scanDecimal(append(append(buffer[:0], text...), '\n'), 0, '.')
	return value, ok && end == len(text)
}

func isPlainNumber(text []byte) bool {
	_, ok := plainNumber(text)
	return ok
}

// quantity reads a cell of a skipped column as a number, unless that would
// damage a code such as 007 or one too long for a float.
func quantity(text []byte) (float64, bool) {
	const exactDigits = 15
	if n := countDigits(text); n > 1 && text[0] == '0' || n > exactDigits {
		return 0, false
	}
	return plainNumber(text)
}
