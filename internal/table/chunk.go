package table

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"runtime"
)

const (
	batchBytes = 1 << 20
	batchCells = 1 << 20 // bounds a batch whose rows are far shorter than the header
)

// chunk is a run of whole rows that ends in a line feed.
type chunk struct {
	text []byte
	line int  // of the first row
	last bool // nothing follows
}

// chunks cuts the rows below the header into pieces of about size bytes.
func (f *File) chunks(size int, lastPass bool) iter.Seq2[chunk, error] {
	return func(yield func(chunk, error) bool) {
		r, err := f.source.open(lastPass)
		if err == nil {
			_, err = io.CopyN(io.Discard, r, int64(f.layout.offset))
		}
		if err == nil {
			c := cutter{layout: &f.layout, line: f.layout.line, yield: yield}
			err = c.run(r, size)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			yield(chunk{}, err)
		}
	}
}

type cutter struct {
	*layout
	line  int
	yield func(chunk, error) bool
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
		end := wholeRows(filled, c.delimiter)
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

func (c *cutter) emit(text []byte, last bool) bool {
	lines := countLines(text)
	if lines*len(c.headings) > batchCells {
		if half := wholeRows(text[:len(text)/2], c.delimiter); half > 0 {
			return c.emit(text[:half:half], false) && c.emit(text[half:], last)
		}
		if half := c.rowEnd(text, len(text)/2); half < len(text) {
			return c.emit(text[:half:half], false) && c.emit(text[half:], last)
		}
	}
	piece := chunk{text, c.line, last}
	if c.origin != fromText {
		for pos := 0; pos < len(text); pos = c.rowEnd(text[pos:], 0) + pos {
			c.line++
		}
	} else {
		c.line += lines
	}
	return c.yield(piece, nil)
}

// rowEnd returns the end of the first row that reaches beyond position from.
func (c *cutter) rowEnd(text []byte, from int) int {
	s := scanner{text: text, delimiter: c.delimiter}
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
	return faultAt(line, "the row is longer than the limit of %d MiB; look for a quote that is never closed", maxLine>>20)
}

// inParallel yields work(chunk) for each chunk in order, working a few chunks
// ahead. Chunks are read on the caller's goroutine, so a pass that stops early
// leaves no read behind.
func inParallel[T any](ctx context.Context, chunks iter.Seq2[chunk, error], work func(chunk) (T, error)) iter.Seq2[T, error] {
	type result struct {
		value T
		err   error
	}
	return func(yield func(T, error) bool) {
		var queue []chan result
		drain := func(keep int) bool {
			for len(queue) > keep {
				r := <-queue[0]
				if queue = queue[1:]; !yield(r.value, r.err) || r.err != nil {
					return false
				}
			}
			return true
		}
		ahead, started := 2*runtime.GOMAXPROCS(0), 0
		for c, err := range chunks {
			done := make(chan result, 1)
			queue = append(queue, done)
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				done <- result{err: err}
				break
			}
			run := func() {
				value, err := work(c)
				done <- result{value, err}
			}
			if c.last {
				run()
			} else {
				go run()
			}
			// The lead grows from nothing, as the first chunk is often all that is wanted.
			if !drain(min(ahead, started)) {
				return
			}
			started++
		}
		drain(0)
	}
}
