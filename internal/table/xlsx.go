package table

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/kernfit/kernfit/internal/names"
)

// openWorkbook copies one sheet to delimited text, with a line for each row.
func (s *source) openWorkbook(sheet string) (err error) {
	defer recoverDamage(&err, "workbook")
	data, err := s.whole()
	if err != nil {
		return err
	}
	if err := checkArchive(data); err != nil {
		return err
	}
	book, err := excelize.OpenReader(data, excelize.Options{UnzipSizeLimit: maxWorkbook})
	if err != nil {
		return damagedFile("workbook", err)
	}
	defer func() { _ = book.Close() }()
	sheets := book.GetSheetList()
	if len(sheets) == 0 {
		return errors.New("this archive is not an xlsx workbook; unpack it, or save the table as xlsx or CSV")
	}
	if sheet != "" {
		i := names.Index(sheet, sheets)
		if i < 0 {
			return fmt.Errorf("there is no sheet %s; %s", quote(sheet), names.Hint(sheet, sheets))
		}
		sheets = sheets[i : i+1]
	}
	s.origin, s.tape, s.open = fromWorkbook, nil, (&tape{ended: true}).replay
	hasTimes, chosen := markTimeStyles(book), false
	for _, name := range sheets {
		if visible, _ := book.GetSheetVisible(name); !visible && sheet == "" {
			continue
		}
		text := &tape{ended: true}
		s.closers = append(s.closers, text)
		if err := copySheet(text, book, name, hasTimes); err != nil {
			return err
		}
		if holdsData(text) {
			s.open = text.replay
			break
		}
		if !chosen && text.size > 0 {
			s.open, chosen = text.replay, true
		}
	}
	return nil
}

// holdsData tells a sheet with a table from a cover or a page of notes.
func holdsData(text *tape) bool {
	head, _ := (&source{open: text.replay}).head()
	rows := (&layout{delimiter: ','}).sample(head)
	return len(rows) > 1 && slices.ContainsFunc(rows[1:], func(r sampleRow) bool { return r.values > 0 })
}

// checkArchive enforces the size limit, and the checksums that excelize passes over.
func checkArchive(data *io.SectionReader) error {
	archive, err := zip.NewReader(data, data.Size())
	if err != nil {
		return damagedFile("workbook", err)
	}
	var size uint64
	for _, part := range archive.File {
		if size += min(part.UncompressedSize64, maxWorkbook+1); size > maxWorkbook {
			return fmt.Errorf("the workbook unpacks to more than the limit of %d GiB; save the sheet as CSV", maxWorkbook>>30)
		}
	}
	for _, part := range archive.File {
		r, err := part.Open()
		if err == nil {
			_, err = io.Copy(io.Discard, r)
		}
		if err != nil {
			return damagedFile("workbook", err)
		}
	}
	return nil
}

func damagedFile(format string, cause any) error {
	return fmt.Errorf("the %s is damaged or cut short (%.100v); copy or export it again", format, cause)
}

// recoverDamage turns a library's panic on a damaged file into an error.
func recoverDamage(err *error, format string) {
	if cause := recover(); cause != nil {
		*err = damagedFile(format, cause)
	}
}

// A workbook stores a time as a number, which only its style tells apart.
// Streamed rows carry no styles, so those of times are made to show these marks.
const (
	dateMark  = "\ue000"
	clockMark = "\ue001"
)

var formatLiterals = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^hms][^\]]*\]|\[magenta\]|general`)
})

// markTimeStyles reports whether the workbook has a style for times.
func markTimeStyles(book *excelize.File) (found bool) {
	styleOf := map[string]*int{}
	for _, mark := range []string{dateMark, clockMark} {
		code := `"` + mark + `"0`
		if id, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code}); err == nil {
			styleOf[mark] = book.Styles.CellXfs.Xf[id].NumFmtID
		}
	}
	codes := map[int]string{}
	for _, format := range book.Styles.NumFmts.NumFmt {
		codes[format.NumFmtID] = format.FormatCode
	}
	for i, style := range book.Styles.CellXfs.Xf {
		if style.NumFmtID != nil {
			mark := timeMark(*style.NumFmtID, codes[*style.NumFmtID])
			book.Styles.CellXfs.Xf[i].NumFmtID = styleOf[mark]
			found = found || mark != ""
		}
	}
	return found
}

// timeMark classifies a number format, given by its code or by its built-in id.
func timeMark(id int, code string) string {
	within := func(low, high int) bool { return low <= id && id <= high }
	switch {
	case code != "":
		code = formatLiterals().ReplaceAllString(strings.ToLower(code), "")
		if strings.ContainsAny(code, "hs") && !strings.ContainsAny(code, "dy") {
			return clockMark
		} else if strings.ContainsAny(code, "dmy") {
			return dateMark
		}
	case within(18, 21), within(32, 33), within(45, 47):
		return clockMark
	case within(14, 22), within(27, 36), within(50, 58):
		return dateMark
	}
	return ""
}

// copySheet writes nothing for a sheet without cells.
func copySheet(w io.Writer, book *excelize.File, sheet string, hasTimes bool) error {
	stored, err := book.Rows(sheet)
	if err != nil {
		return damagedFile("workbook", err)
	}
	defer func() { _ = stored.Close() }()
	shown, err := book.Rows(sheet)
	if err != nil {
		return damagedFile("workbook", err)
	}
	defer func() { _ = shown.Close() }()
	properties, _ := book.GetWorkbookProps()
	from1904 := properties.Date1904 != nil && *properties.Date1904
	out := bufio.NewWriterSize(w, 64<<10)
	var line []byte
	for stored.Next() {
		values, err := stored.Columns(excelize.Options{RawCellValue: true})
		var marks []string
		if err == nil && hasTimes && shown.Next() {
			marks, err = shown.Columns()
		}
		if err != nil {
			return damagedFile("workbook", err)
		}
		for i, value := range values {
			if i < len(marks) {
				value = timeText(value, marks[i], from1904)
			}
			line = append(appendText(line, []byte(value), ','), ',')
		}
		if len(values) == 0 {
			line = append(line, '\n')
			continue
		}
		line[len(line)-1] = '\n'
		if _, err := out.Write(line); err != nil {
			return err
		}
		line = line[:0]
	}
	if err := stored.Error(); err != nil {
		return damagedFile("workbook", err)
	}
	return out.Flush()
}

// timeText spells out a stored number of days, to the millisecond, if it is shown as a time.
func timeText(stored, shown string, from1904 bool) string {
	const lastDay, longestClock = 2958465, 400
	isClock := strings.Contains(shown, clockMark)
	if !isClock && !strings.Contains(shown, dateMark) {
		return stored
	}
	days, err := strconv.ParseFloat(stored, 64)
	if err != nil || !(math.Abs(days) <= lastDay) {
		return stored
	}
	ms := int64(math.Round(days * 86400e3))
	if isClock && days >= 0 && days < longestClock {
		return strings.TrimSuffix(fmt.Sprintf("%02d:%02d:%02d.%03d", ms/3600e3, ms/60e3%60, ms/1e3%60, ms%1e3), ".000")
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days > 0 && days < 60 {
		epoch = epoch.AddDate(0, 0, 1) // before the 29 February 1900 that Excel counts
	}
	return string(appendTime(nil, time.UnixMilli(epoch.UnixMilli()+ms)))
}

// workbookEncoder writes one sheet. Text is stored as text, so it is never a formula.
type workbookEncoder struct {
	output     io.Writer
	book       *excelize.File
	stream     *excelize.StreamWriter
	rows       int
	date, time int // styles
}

func newWorkbookEncoder(w io.Writer, headings []string) (*workbookEncoder, error) {
	e := &workbookEncoder{output: w, book: excelize.NewFile()}
	var errs [4]error
	e.date, errs[0] = e.book.NewStyle(&excelize.Style{CustomNumFmt: new("yyyy-mm-dd")})
	e.time, errs[1] = e.book.NewStyle(&excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm:ss")})
	if e.stream, errs[2] = e.book.NewStreamWriter(e.book.GetSheetName(0)); errs[2] == nil {
		errs[3] = e.stream.SetColWidth(1, max(1, len(headings)), 19) // wide enough to show a time
	}
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	values := make([]any, len(headings))
	for i, heading := range headings {
		values[i] = heading
	}
	return e, e.setRow(values)
}

func (e *workbookEncoder) setRow(values []any) error {
	e.rows++
	return e.stream.SetRow("A"+strconv.Itoa(e.rows), values)
}

func (e *workbookEncoder) write(b *Batch, extra [][]float64) error {
	if e.rows+len(b.Lines) > excelize.TotalRows {
		_ = e.book.Close()
		return fmt.Errorf("a sheet holds at most %d rows; write CSV or Parquet instead", excelize.TotalRows)
	}
	reader := rowReader{batch: b, extra: extra}
	var values []any
	for row, line := range b.Lines {
		values = values[:0]
		for i, c := range reader.row(row) {
			if len(c.text) > excelize.TotalCellChars {
				_ = e.book.Close()
				return faultAt(line, "a cell is too long for a workbook; write CSV or Parquet instead")
			}
			values = append(values, e.value(c, i < len(b.Columns) && b.Columns[i].Kind == Skip))
		}
		if err := e.setRow(values); err != nil {
			return err
		}
	}
	return nil
}

func (e *workbookEncoder) value(c cell, skipped bool) any {
	switch {
	case c.kind == Unknown:
		return nil
	case c.kind == Number && math.IsInf(c.number, 0):
		return string(appendNumber(nil, c.number))
	case c.kind == Number:
		return c.number
	case c.kind == Time && c.time.Year() <= 1900:
		return string(appendTime(nil, c.time))
	case c.kind == Time && isMidnight(c.time):
		return excelize.Cell{StyleID: e.date, Value: c.time}
	case c.kind == Time:
		return excelize.Cell{StyleID: e.time, Value: c.time}
	}
	if number, ok := quantity(c.text); ok && skipped {
		return number
	}
	return string(c.text)
}

func (e *workbookEncoder) close() error {
	defer func() { _ = e.book.Close() }()
	if err := e.stream.Flush(); err != nil {
		return err
	}
	return e.book.Write(e.output)
}
