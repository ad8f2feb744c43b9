package table

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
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
		err = fmt.Errorf("%s: no table format has this ending; use .csv, .tsv, .csv.gz, .tsv.gz, .xlsx or .parquet",
			name)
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
	if stored, ok := b.piece.(*columns); ok {
		if err := stored.load(); err != nil {
			return b.file.describe(err)
		}
	}
	return w.encoder.write(b, extra)
}

// Close finishes the table. It does not close the underlying writer.
func (w *Writer) Close() error { return w.encoder.close() }
