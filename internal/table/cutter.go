package table

import (
	"bytes"
	"io"
)

const (
	batchBytes = 1 << 20
	batchCells = 1 << 20 // bounds a batch whose rows are far shorter than the header
)

// cutter cuts text into chunks of whole rows.
type cutter struct {
	grid  *textGrid
	line  int
	yield func(piece, error) bool
}

func (c *cutter) run(r io.Reader, size int) (err error) {
	var text []byte
	for want := 4 << 10; ; {
		if text, err = fill(r, text, want); err != nil {
			return err
		}
		unifyLineEnds(text)
		// Blank lines wait for a row to follow them, so those that end the file are never seen.
		filled := bytes.TrimRight(text, " \r\n")
		if len(text) < want {
			if len(filled) > 0 {
				c.emit(append(filled, '\n'), true)
			}
			return nil
		}
		if want < size {
			want = min(16*want, size)
			continue
		}
		end := wholeRows(withoutFooter(filled), c.grid.layout.delimiter)
		if end > 0 && !c.emit(text[:end:end], false) {
			return nil
		}
		rest := text[end:]
		if len(rest) > maxLine {
			return lineTooLong(c.line)
		}
		want = max(size, 2*len(rest))
		text = append(make([]byte, 0, want+1), rest...)
	}
}

// withoutFooter leaves out the last lines, which may turn out to end the table, but no more than half.
func withoutFooter(text []byte) []byte {
	end := len(text)
	for range 2 * footerRows {
		before := bytes.LastIndexByte(text[:end], '\n')
		if before < len(text)/2 {
			break
		}
		end = before
	}
	return text[:min(end+1, len(text))]
}

func (c *cutter) emit(text []byte, last bool) bool {
	l, lines := c.grid.layout, countLines(text)
	if lines*len(l.headings) > batchCells {
		half := wholeRows(text[:len(text)/2], l.delimiter)
		if half == 0 {
			half = c.rowEnd(text, len(text)/2)
		}
		if half < len(text) {
			return c.emit(text[:half:half], false) && c.emit(text[half:], last)
		}
	}
	piece := &chunk{grid: c.grid, text: text, line: c.line, lines: lines, last: last}
	c.line += lines
	return c.yield(piece, nil)
}

// rowEnd returns the end of the first row that reaches beyond position from.
func (c *cutter) rowEnd(text []byte, from int) int {
	s := scanner{text: text, delimiter: c.grid.layout.delimiter}
	for s.pos <= from {
		s.skipRow()
	}
	return s.pos
}

// wholeRows returns the length of the whole rows at the start of text. A line
// feed inside a quoted cell ends no row.
func wholeRows(text []byte, delimiter byte) int {
	end := 0
	for pos := 0; ; {
		next := bytes.IndexByte(text[pos:], '"')
		if next < 0 {
			next = len(text) - pos
		}
		if i := bytes.LastIndexByte(text[pos:pos+next], '\n'); i >= 0 {
			end = pos + i + 1
		}
		if pos += next; pos == len(text) {
			return end
		}
		before := pos
		for before > 0 && isPadding(text[before-1], delimiter) {
			before--
		}
		if before == 0 || text[before-1] == delimiter || text[before-1] == '\n' {
			if pos = closingQuote(text, pos); pos < 0 {
				return end
			}
		}
		pos++
	}
}

// unifyLineEnds turns each lone carriage return into a line feed, in place.
func unifyLineEnds(text []byte) {
	for {
		i := bytes.IndexByte(text, '\r')
		if i < 0 || i+1 == len(text) {
			return
		}
		if text[i+1] != '\n' {
			text[i] = '\n'
		}
		text = text[i+1:]
	}
}

func countLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }

func lineTooLong(line int) error {
	const advice = "look for a quote that is never closed"
	return faultAt(line, "the row is longer than the limit of %d MiB; %s", maxLine>>20, advice)
}
