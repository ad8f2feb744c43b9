package table

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/kernfit/kernfit/internal/parquetfile"
	"github.com/kernfit/kernfit/internal/workbook"
)

// Open opens a table in any format, or a folder of Parquet parts. The path "-" is standard input.
func Open(path string, o Options) (*File, error) {
	f := newFile(path, o)
	return f.opened(f.openPath(path))
}

// Read opens a table of delimited text that arrives as a stream.
func Read(name string, r io.Reader, o Options) (*File, error) {
	f := newFile(name, o)
	return f.opened(f.openText(f.record(r).open))
}

func newFile(name string, o Options) *File {
	if name == "-" {
		name = "standard input"
	}
	return &File{name: name, options: o, aside: map[int]reason{}}
}

// opened returns the file if it is fit to read, and otherwise closes it.
func (f *File) opened(err error) (*File, error) {
	if d := f.options.Decimal; d != "" && !slices.Contains(decimalMarks[:], d) {
		err = fmt.Errorf("--decimal is point or comma, not %q", d)
	}
	if d := f.options.Dates; d != "" && !slices.Contains(dateOrders[:], d) {
		err = fmt.Errorf("--dates is dmy or mdy, not %q", d)
	}
	if err != nil {
		_ = f.Close()
		return nil, f.describe(err)
	}
	return f, nil
}

// opener starts a reading of some bytes. The last one need not be kept for another.
type opener func(last bool) (io.Reader, error)

// input is the bytes of a file or a stream.
type input struct {
	open  opener
	whole func() (*io.SectionReader, error) // for formats that end in their index
}

var errNoSheets = errors.New("this is not an xlsx workbook, so it has no sheets; leave out --sheet")

func (f *File) openPath(path string) error {
	if path == "-" {
		return f.openAny(f.record(os.Stdin))
	}
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	f.closers = append(f.closers, file)
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case info.IsDir() && f.options.Sheet != "":
		return errNoSheets
	case info.IsDir():
		return f.openParquet(parquetfile.OpenFolder(path))
	case !info.Mode().IsRegular():
		return f.openAny(f.record(file))
	}
	return f.openAny(input{
		open:  func(bool) (io.Reader, error) { return io.NewSectionReader(file, 0, math.MaxInt64), nil },
		whole: func() (*io.SectionReader, error) { return io.NewSectionReader(file, 0, info.Size()), nil },
	})
}

// record keeps what is read from a stream.
func (f *File) record(stream io.Reader) input {
	t := &tape{stream: stream}
	f.stream, f.closers = t, append(f.closers, t)
	return input{t.replay, t.whole}
}

// openAny tells the format by the first bytes, whatever the file is called.
func (f *File) openAny(in input) error {
	r, err := in.open(false)
	if err != nil {
		return err
	}
	magic, err := io.ReadAll(io.LimitReader(r, 5))
	if err != nil {
		return damaged(err)
	}
	switch starts := func(prefix string) bool { return bytes.HasPrefix(magic, []byte(prefix)) }; {
	case starts("PK\x03\x04"):
		return f.openArchive(in)
	case starts("\xd0\xcf\x11\xe0"):
		return errors.New("this is an old or password-protected workbook; save it as plain xlsx or CSV")
	case starts("PAR1\x15") && f.options.Sheet == "":
		data, err := in.whole()
		if err != nil {
			return damaged(err)
		}
		return f.openParquet(parquetfile.Open(data))
	case starts("\x1f\x8b"):
		return f.openText(gunzipped(in.open))
	}
	return f.openText(in.open)
}

func gunzipped(open opener) opener {
	return func(last bool) (io.Reader, error) {
		r, err := open(last)
		if err != nil {
			return nil, err
		}
		return gzip.NewReader(r)
	}
}

// openArchive opens a workbook, or a zip file that holds one table of text.
func (f *File) openArchive(in input) error {
	data, err := in.whole()
	if err != nil {
		return damaged(err)
	}
	archive, err := zip.NewReader(data, data.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("the workbook or zip file is damaged or cut short (%w); copy or export it again", err)
	}
	var size uint64
	for _, part := range archive.File {
		if size += min(part.UncompressedSize64, maxArchive+1); size > maxArchive {
			return fmt.Errorf("it unpacks to more than the limit of %d GiB; save the table as CSV", maxArchive>>30)
		}
	}
	book, err := workbook.Open(archive)
	if errors.Is(err, workbook.ErrNotWorkbook) {
		return f.openZippedText(archive)
	}
	if err != nil {
		return err
	}
	return f.openWorkbook(book)
}

func (f *File) openZippedText(archive *zip.Reader) error {
	if _, err := fs.Stat(archive, "content.xml"); err == nil {
		return errors.New("this is an OpenDocument file, such as .ods; save it as xlsx or CSV")
	}
	var tables []*zip.File
	for _, part := range archive.File {
		name := strings.ToLower(path.Base(part.Name))
		isText := slices.Contains([]string{".csv", ".tsv", ".txt", ".dat", ""}, path.Ext(name))
		if isText && !part.FileInfo().IsDir() && !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "readme") {
			tables = append(tables, part)
		}
	}
	if len(tables) != 1 {
		return fmt.Errorf("this zip file is no xlsx workbook, and holds %d tables of text; unpack it and name one",
			len(tables))
	}
	return f.openText(func(bool) (io.Reader, error) { return tables[0].Open() })
}

func damaged(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the file is cut short; copy or export it again")
	}
	return fmt.Errorf("cannot be read: %w", err)
}
