package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// origin is the format that a table's text came from.
type origin int

const (
	fromText origin = iota
	fromWorkbook
	fromParquet
)

// source gives a table as delimited text, from the start, as often as asked.
type source struct {
	// open starts a reading. The last one need not be kept for another.
	open    func(last bool) (io.Reader, error)
	origin  origin
	kinds   []Kind   // of the columns, where the format declares them
	file    *os.File // a regular file, or else
	tape    *tape    // a stream
	text    bool     // only delimited text is accepted
	closers []io.Closer
}

func openPath(path string) (source, error) {
	if path == "-" {
		s := streamSource(os.Stdin)
		s.text = false
		return s, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return source{}, errors.Unwrap(err)
	}
	info, err := file.Stat()
	if err != nil || info.IsDir() {
		_ = file.Close()
		return source{}, errors.New("this is not a file; give the path of a table")
	}
	if !info.Mode().IsRegular() {
		s := streamSource(file)
		s.text, s.closers = false, append(s.closers, file)
		return s, nil
	}
	open := func(bool) (io.Reader, error) { return io.NewSectionReader(file, 0, math.MaxInt64), nil }
	return source{open: open, file: file, closers: []io.Closer{file}}, nil
}

func streamSource(r io.Reader) source {
	t := &tape{stream: r}
	return source{open: t.replay, tape: t, text: true, closers: []io.Closer{t}}
}

func (s *source) close() (err error) {
	for _, c := range s.closers {
		err = errors.Join(err, c.Close())
	}
	s.closers = nil
	return err
}

// unpack tells the format by the first bytes, whatever the file is called.
func (s *source) unpack(sheet string) error {
	r, err := s.open(false)
	if err != nil {
		return err
	}
	magic, err := io.ReadAll(io.LimitReader(r, 5))
	if err != nil {
		return damaged(err)
	}
	starts := func(prefix string) bool { return !s.text && bytes.HasPrefix(magic, []byte(prefix)) }
	switch {
	case starts("PK\x03\x04"):
		return s.openWorkbook(sheet)
	case sheet != "":
		return errors.New("this is not an xlsx workbook, so it has no sheets; leave out --sheet")
	case starts("PAR1\x15"):
		return s.openParquet()
	case starts("\xd0\xcf\x11\xe0"):
		return errors.New("this is an old or password-protected workbook; save it as plain xlsx or CSV")
	}
	raw, zipped := s.open, starts("\x1f\x8b")
	s.open = func(last bool) (io.Reader, error) {
		r, err := raw(last)
		if err == nil && zipped {
			r, err = gzip.NewReader(r)
		}
		if err != nil {
			return nil, damaged(err)
		}
		return withoutMark(r), nil
	}
	return nil
}

// whole gives random access to the bytes, for formats that end in their index.
func (s *source) whole() (*io.SectionReader, error) {
	if s.tape != nil {
		_, err := io.Copy(io.Discard, s.tape)
		return s.tape.kept(), err
	}
	info, err := s.file.Stat()
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(s.file, 0, info.Size()), nil
}

// head returns the first lines, enough to find the layout in.
func (s *source) head() ([]byte, error) {
	const enoughLines = 200
	r, err := s.open(false)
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

// fill reads until text has size bytes or r ends, leaving room for one more byte.
func fill(r io.Reader, text []byte, size int) ([]byte, error) {
	text = slices.Grow(text, size+1-len(text))
	for len(text) < size {
		n, err := r.Read(text[len(text):size])
		text = text[:len(text)+n]
		if err == io.EOF {
			break
		}
		if err != nil {
			return nil, damaged(err)
		}
	}
	return text, nil
}

func damaged(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the file is cut short; copy or export it again")
	}
	return fmt.Errorf("cannot be read: %w", err)
}

var errNotText = errors.New("this is not a table of text; save it as CSV (UTF-8), xlsx or Parquet")

// withoutMark applies a byte order mark. Text without one is not copied.
func withoutMark(r io.Reader) io.Reader {
	buffered := bufio.NewReaderSize(r, 16)
	if first, err := buffered.Peek(1); err != nil && err != io.EOF {
		return failing{err}
	} else if err == nil && first[0] >= utf8.RuneSelf {
		return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	}
	return buffered
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// toUTF8 decodes Excel's Windows text. Text that is partly UTF-8 would be
// garbled by that, so it is refused.
func toUTF8(text []byte, line int) ([]byte, error) {
	if isText(text) {
		return text, nil
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errNotText
	}
	if valid := bytes.ToValidUTF8(text, nil); utf8.RuneCount(valid) < len(valid) {
		line += countLines(text[:bytes.IndexRune(text, utf8.RuneError)])
		return nil, faultAt(line, "the text is neither UTF-8 nor Windows-1252; save the table as UTF-8")
	}
	return charmap.Windows1252.NewDecoder().Bytes(text)
}

func isText(text []byte) bool { return bytes.IndexByte(text, 0) < 0 && utf8.Valid(text) }
