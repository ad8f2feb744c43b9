package workbook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/kernfit/kernfit/internal/cell"
)

// Writer writes a workbook of one sheet. Text is stored as text, so it is never a formula.
type Writer struct {
	output io.Writer
	book   *excelize.File
	stream *excelize.StreamWriter
	styles map[string]int // by format code
	rows   int
	values []any
}

// The formats in which numbers are shown.
const (
	dateFormat     = "yyyy-mm-dd"
	instantFormat  = "yyyy-mm-dd hh:mm:ss"
	clockFormat    = "hh:mm:ss"
	durationFormat = "[h]:mm:ss"
	percentFormat  = "0.00%"
)

// NewWriter starts a sheet of so many columns.
func NewWriter(output io.Writer, columns int) (w *Writer, err error) {
	const timeWidth = 19
	w = &Writer{output: output, book: excelize.NewFile(), styles: map[string]int{}}
	for _, code := range []string{dateFormat, instantFormat, clockFormat, durationFormat, percentFormat} {
		if w.styles[code], err = w.book.NewStyle(&excelize.Style{CustomNumFmt: &code}); err != nil {
			return nil, err
		}
	}
	if w.stream, err = w.book.NewStreamWriter(w.book.GetSheetName(0)); err != nil {
		return nil, err
	}
	return w, w.stream.SetColWidth(1, max(1, columns), timeWidth)
}

// Write adds a row. After an error the writer is closed.
func (w *Writer) Write(cells []cell.Value) error {
	if err := w.write(cells); err != nil {
		return errors.Join(err, w.book.Close())
	}
	return nil
}

func (w *Writer) write(cells []cell.Value) error {
	if w.rows++; w.rows > excelize.TotalRows {
		return fmt.Errorf("a sheet holds at most %d rows; write CSV or Parquet instead", excelize.TotalRows)
	}
	w.values = w.values[:0]
	for i := range cells {
		if len(cells[i].Text) > excelize.TotalCellChars {
			return fmt.Errorf("a cell of row %d is too long for a workbook; write CSV or Parquet instead", w.rows)
		}
		w.values = append(w.values, w.value(&cells[i]))
	}
	return w.stream.SetRow("A"+strconv.Itoa(w.rows), w.values)
}

// value stores as text what a workbook's numbers would change: a long integer, an offset or an early date.
func (w *Writer) value(v *cell.Value) any {
	const exactDigits, secondsPerDay = 15, 86400
	shown := func(format string, value any) any { return excelize.Cell{StyleID: w.styles[format], Value: value} }
	_, offset := v.Time.Zone()
	switch {
	case v.Type == cell.Blank || v.IsEmpty():
		return nil
	case v.Type == cell.Text, offset != 0, math.IsInf(v.Number, 0):
		return v.String()
	case v.Type == cell.Number && cell.CountDigits(bytes.TrimPrefix(v.Text, []byte("-"))) > exactDigits:
		return v.String()
	case v.Type == cell.Number && v.Percent:
		return shown(percentFormat, v.Number)
	case v.Type == cell.Number:
		return v.Number
	case v.Type == cell.Boolean:
		return v.Number != 0
	case v.Type == cell.Duration:
		return shown(durationFormat, v.Number/secondsPerDay)
	case v.Type == cell.Clock:
		return shown(clockFormat, cell.Seconds(v.Time)/secondsPerDay)
	case v.Time.Year() <= 1900 || v.Time.Year() > 9999:
		return v.String()
	case cell.IsMidnight(v.Time):
		return shown(dateFormat, v.Time.In(time.UTC))
	}
	return shown(instantFormat, v.Time.In(time.UTC))
}

// Close writes the workbook out.
func (w *Writer) Close() error {
	defer w.book.Close()
	if err := w.stream.Flush(); err != nil {
		return err
	}
	return w.book.Write(w.output)
}
