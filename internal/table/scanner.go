package table

import (
	"bytes"
	"errors"

	"github.com/kernfit/kernfit/internal/cell"
)

// noDelimiter is the delimiter of a file of one column. Text never holds it.
const noDelimiter = 0

// scanner splits text that ends in a line feed into cells, without copying.
// A quote is special only at the start of a cell, so 5" is plain text.
type scanner struct {
	text      []byte
	delimiter byte
	pos       int
	quoted    bool  // the last cell was in quotes
	breaks    int   // line feeds passed inside quotes
	err       error // the first badly quoted cell
}

var (
	errOpenQuote  = errors.New("a quote is never closed; close it or remove it")
	errStrayQuote = errors.New(`a quoted cell runs over several lines and has text after its closing quote; ` +
		`look for a stray "`)
)

func (s *scanner) done() bool { return s.pos >= len(s.text) }

// next returns the next cell, unquoted and trimmed, and whether its row goes on.
func (s *scanner) next() (content []byte, more bool) {
	text, start := s.text, s.pos
	for isPadding(text[start], s.delimiter) {
		start++
	}
	end := start
	if s.quoted = text[start] == '"'; s.quoted {
		if end = closingQuote(text, start); end < 0 {
			s.err, s.pos = errOpenQuote, len(text)
			return nil, false
		}
	}
	closing := end
	for text[end] != s.delimiter && text[end] != '\n' {
		end++
	}
	s.pos, content = end+1, text[start:end]
	if s.quoted {
		inside := text[start+1 : closing]
		breaks := countLines(inside)
		s.breaks += breaks
		switch {
		case len(bytes.TrimSpace(text[closing+1:end])) == 0:
			if content = inside; bytes.IndexByte(content, '"') >= 0 {
				content = bytes.ReplaceAll(content, []byte(`""`), []byte(`"`))
			}
		case breaks > 0:
			s.err = errStrayQuote
		}
	}
	return bytes.TrimSpace(content), text[end] != '\n'
}

func (s *scanner) skipRow() {
	for more := true; more; {
		_, more = s.next()
	}
}

// row appends the cells of the next row to cells, up to the last that is not
// empty and at most limit of them.
func (s *scanner) row(cells []cell.Value, limit int) []cell.Value {
	used := len(cells)
	for more := true; more; {
		var text []byte
		if text, more = s.next(); len(cells) < limit {
			cells = append(cells, cell.Value{Text: text})
		}
		if len(text) > 0 {
			used = len(cells)
		}
	}
	return cells[:used]
}

// linesPassed returns the lines taken by the row just scanned.
func (s *scanner) linesPassed() int {
	lines := 1 + s.breaks
	s.breaks = 0
	return lines
}

// closingQuote returns the position of the quote that closes the one at open, or -1.
func closingQuote(text []byte, open int) int {
	for pos := open + 1; ; pos += 2 {
		i := bytes.IndexByte(text[pos:], '"')
		if i < 0 {
			return -1
		}
		if pos += i; pos+1 == len(text) || text[pos+1] != '"' {
			return pos
		}
	}
}

func isPadding(b, delimiter byte) bool { return b == ' ' || b == '\t' && delimiter != '\t' }
