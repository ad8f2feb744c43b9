package table

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
)

// textGrid is a table of delimited text.
type textGrid struct {
	decoder
	raw     opener
	layout  *layout
	spacing *spacing // if spaces part the columns
	offset  int      // of the first byte below the headings
}

func (f *File) openText(raw opener) error {
	if f.options.Sheet != "" {
		return errNoSheets
	}
	g := &textGrid{decoder: decoder{encoding: f.options.Encoding}, raw: raw, layout: &f.layout}
	f.grid = g
	head, err := g.head()
	if err != nil {
		return err
	}
	rows := g.findDelimiter(head)
	if len(rows) == 0 && bytes.Count(head, []byte(`"`))%2 == 1 {
		return errOpenQuote
	}
	if f.layout.bare {
		return f.layout.number(rows)
	}
	top, body, err := findHeadings(rows)
	if err != nil {
		return err
	}
	last := top[len(top)-1]
	if g.offset = offsetOfLine(head, last.nextLine); last.end-last.start > maxLine {
		return lineTooLong(last.line)
	}
	if err := checkText(head[:g.offset], 1); err != nil {
		return err
	}
	g.adjust(head, top, body)
	return f.layout.name(top, body, f.options.Expect)
}

func (g *textGrid) open(last bool) (io.Reader, error) {
	r, err := g.raw(last)
	if err != nil {
		return nil, damaged(err)
	}
	return g.decode(r)
}

// head returns the first lines, enough to find the layout in.
func (g *textGrid) head() ([]byte, error) {
	const enoughLines = 200
	r, err := g.open(false)
	if err != nil {
		return nil, err
	}
	var text []byte
	for size := 4 << 10; ; size = min(4*size, 2*maxLine) {
		if text, err = fill(r, text, size); err != nil {
			return nil, err
		}
		ended := len(text) < size
		unifyLineEnds(text)
		if bytes.IndexByte(text, 0) >= 0 {
			return nil, errNotText
		}
		if ended {
			return append(text, '\n'), nil
		}
		lines := text[:bytes.LastIndexByte(text, '\n')+1]
		switch n := countLines(lines); {
		case len(text)-len(lines) > maxLine:
			return nil, lineTooLong(n + 1)
		case size == 2*maxLine, n >= enoughLines && size >= 64<<10:
			return lines, nil
		}
	}
}

func offsetOfLine(text []byte, line int) (offset int) {
	for range line - 1 {
		offset += bytes.IndexByte(text[offset:], '\n') + 1
	}
	return offset
}

// fill reads until text has size bytes or r ends, leaving room for one more byte.
func fill(r io.Reader, text []byte, size int) ([]byte, error) {
	text = slices.Grow(text, size+1-len(text))
	for len(text) < size {
		n, err := r.Read(text[len(text):size])
		text = text[:len(text)+n]
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, damaged(err)
		}
	}
	return text, nil
}

func (g *textGrid) pieces(p pass) iter.Seq2[piece, error] {
	return func(yield func(piece, error) bool) {
		r, err := g.open(p.last)
		if err == nil {
			_, err = io.CopyN(io.Discard, r, int64(g.offset))
		}
		if err == nil {
			c := cutter{grid: g, line: g.layout.line, yield: yield}
			err = c.run(r, p.size)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			yield(nil, err)
		}
	}
}
