package table

import (
	"bytes"
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/kernfit/kernfit/internal/cell"
)

// textEncoder writes CSV or TSV.
type textEncoder struct {
	output    io.Writer
	zipper    *gzip.Writer
	delimiter byte
	header    []byte   // held until there are rows, so that a failure prints nothing
	parts     [][]byte // one buffer for each goroutine
}

func newTextEncoder(w io.Writer, delimiter byte, zipped bool, headings []string) *textEncoder {
	e := &textEncoder{output: w, delimiter: delimiter, parts: make([][]byte, runtime.GOMAXPROCS(0))}
	if zipped {
		e.zipper = gzip.NewWriter(w)
		e.output = e.zipper
	}
	e.header = appendRow(nil, textCells(headings), delimiter)
	return e
}

func (e *textEncoder) writeHeader() (err error) {
	if e.header != nil {
		_, err = e.output.Write(e.header)
		e.header = nil
	}
	return err
}

func (e *textEncoder) write(b *Batch, extra [][]float64) error {
	const cellsAtOnce = 1 << 18 // a grid is one batch, however large
	if err := e.writeHeader(); err != nil {
		return err
	}
	step := max(1, cellsAtOnce/max(1, len(b.Columns)+len(extra)))
	for from := 0; from < len(b.Lines); from += step {
		if err := e.writeRows(b, extra, from, min(step, len(b.Lines)-from)); err != nil {
			return err
		}
	}
	return nil
}

func (e *textEncoder) writeRows(b *Batch, extra [][]float64, from, rows int) error {
	const rowsWorthAGoroutine = 512
	parts := e.parts[:min(len(e.parts), 1+rows/rowsWorthAGoroutine)]
	format := func(i int) {
		parts[i] = e.appendRows(parts[i][:0], b, extra, from+i*rows/len(parts), from+(i+1)*rows/len(parts))
	}
	var group sync.WaitGroup
	for i := 1; i < len(parts); i++ {
		group.Go(func() { format(i) })
	}
	format(0)
	group.Wait()
	for _, part := range parts {
		if _, err := e.output.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func (e *textEncoder) appendRows(dst []byte, b *Batch, extra [][]float64, from, to int) []byte {
	reader := rowReader{batch: b, extra: extra}
	for row := from; row < to; row++ {
		if b.file == nil || !b.rows[row].clean || e.delimiter != ',' {
			dst = appendRow(dst, reader.row(row), e.delimiter)
			continue
		}
		dst = append(dst, b.piece.(*chunk).text[b.rows[row].start:b.rows[row].end]...)
		for _, column := range extra {
			dst = cell.AppendNumber(append(dst, ','), column[row])
		}
		dst = append(dst, '\n')
	}
	return dst
}

func (e *textEncoder) close() error {
	if err := e.writeHeader(); err != nil || e.zipper == nil {
		return err
	}
	return e.zipper.Close()
}

func appendRow(dst []byte, cells []cell.Value, delimiter byte) []byte {
	start := len(dst)
	for i := range cells {
		if i > 0 {
			dst = append(dst, delimiter)
		}
		switch c := &cells[i]; {
		case c.Type == cell.Text && isFormula(c.Text):
			dst = appendText(dst, append([]byte{'\''}, c.Text...), delimiter)
		case c.Text != nil:
			dst = appendText(dst, c.Text, delimiter)
		default:
			dst = c.Append(dst)
		}
	}
	if len(dst) == start {
		dst = append(dst, `""`...) // an empty line would be no row
	}
	return append(dst, '\n')
}

func appendText(dst, text []byte, delimiter byte) []byte {
	if !needsQuotes(text, delimiter) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	dst = append(dst, bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...)
	return append(dst, '"')
}

// needsQuotes also counts the delimiters that a spreadsheet in another locale would split on.
func needsQuotes(text []byte, delimiter byte) bool {
	for _, b := range text {
		if b == delimiter || b == '"' || b == ',' || b == ';' || b == '|' || b < ' ' {
			return true
		}
	}
	return false
}

// isFormula reports whether a spreadsheet would evaluate text. An apostrophe in front prevents that.
func isFormula(text []byte) bool {
	if text = bytes.TrimSpace(text); len(text) < 2 {
		return false
	}
	switch text[0] {
	case '=', '@':
		return true
	case '+', '-':
		return text[1] == '-' || !cell.IsPlainNumber(text[1:])
	}
	return false
}

// unguard removes the apostrophe that a writer puts before a formula.
func unguard(text []byte) []byte {
	if len(text) > 0 && text[0] == '\'' && isFormula(text[1:]) {
		return text[1:]
	}
	return text
}
