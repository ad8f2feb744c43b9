package table

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decoder turns bytes into UTF-8, by the encoding that is named or else by the first byte that is not
// ASCII. Libraries guess from the start of a file, where there may be none, and a stream cannot go back.
type decoder struct {
	encoding       string
	guessedWindows atomic.Bool
}

func (d *decoder) decode(r io.Reader) (io.Reader, error) {
	if d.encoding == "" {
		return &plainStart{input: bufio.NewReader(r), decoder: d}, nil
	}
	named, err := htmlindex.Get(d.encoding)
	if err != nil {
		return nil, fmt.Errorf("there is no encoding %s; give one such as utf-8, windows-1250 or shift_jis",
			quote(d.encoding))
	}
	if named == unicode.UTF8 {
		return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil // checkText finds what is not
	}
	return transform.NewReader(r, unicode.BOMOverride(named.NewDecoder())), nil
}

// plainStart passes ASCII on, and chooses how to read the rest where that ends.
type plainStart struct {
	*decoder
	input *bufio.Reader
	last  byte // that was passed on
	rest  io.Reader
}

func (p *plainStart) Read(dst []byte) (int, error) {
	if p.rest != nil {
		return p.rest.Read(dst)
	}
	n, err := p.input.Read(dst)
	plain := countASCII(dst[:n])
	if plain > 0 {
		p.last = dst[plain-1]
	}
	if plain == n {
		return n, err
	}
	rest := bufio.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(dst[plain:n])), p.input))
	first, err := rest.Peek(utf8.UTFMax)
	if err != nil && !errors.Is(err, io.EOF) {
		return plain, err
	}
	p.rest = p.choose(rest, first)
	return plain, nil
}

func (p *plainStart) choose(rest io.Reader, first []byte) io.Reader {
	if marked := p.last == 0 && (first[0] >= 0xfe || bytes.HasPrefix(first, []byte("\ufeff"))); marked {
		return transform.NewReader(rest, unicode.BOMOverride(transform.Nop))
	}
	// A word in capitals that ends in É and a no-break space is also valid UTF-8, for a letter that is never so used.
	_, size := utf8.DecodeRune(first)
	spacedCapital := size == 2 && p.last-'A' < 26 && first[0] >= 'Ç' && first[0] <= 'Ü' && first[1] == 0xa0 &&
		first[0] != 'Î' && first[0] != 'Ð'
	if size > 1 && !spacedCapital {
		return rest
	}
	p.guessedWindows.Store(true)
	return charmap.Windows1252.NewDecoder().Reader(rest)
}

func countASCII(text []byte) (n int) {
	const highBits = 0x8080808080808080
	word := func(at []byte) uint64 { return binary.LittleEndian.Uint64(at) }
	for ; n+32 <= len(text); n += 32 {
		if t := text[n : n+32]; (word(t)|word(t[8:])|word(t[16:])|word(t[24:]))&highBits != 0 {
			break
		}
	}
	for n < len(text) && text[n] < utf8.RuneSelf {
		n++
	}
	return n
}

var errNotText = errors.New("this is not a table of text; save it as CSV (UTF-8), xlsx or Parquet, or give --encoding")

// checkText refuses decoded text that is not UTF-8. It starts on the given line.
func checkText(text []byte, line int) error {
	if bytes.IndexByte(text, 0) >= 0 {
		return errNotText
	}
	if utf8.Valid(text) {
		return nil
	}
	for row := range bytes.Lines(text) {
		if !utf8.Valid(row) {
			break
		}
		line++
	}
	return faultAt(line, "the text is neither UTF-8 nor Windows-1252 throughout; give --encoding, or save it as UTF-8")
}
