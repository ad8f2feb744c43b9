package workbook

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/kernfit/kernfit/internal/cell"
)

// Row is a row that is not empty, up to its last filled cell.
type Row struct {
	Line  int // from 1
	Cells []cell.Value
}

// Cells reads back what [Book.Copy] has kept of a sheet.
type Cells struct {
	book   *Book
	merges []merge // by top row
}

// merge is a merged cell that spans several rows.
type merge struct {
	column, top, bottom int
	value               cell.Value
}

// record is a filled cell as it is kept: a row of 4 bytes, a column of 2, a kind
// of 2, and 8 for a float or the index of a text. The kind of a number is its style.
type record [16]byte

const (
	textKind = math.MaxUint16 - iota
	booleanKind
	timeKind
	unstyledKind
)

// Copy decodes a sheet once, and keeps its cells in w in a form that is quick to read again.
func (b *Book) Copy(w io.Writer, sheet Sheet) (*Cells, error) {
	if b.parts[sheet.part] == nil {
		return nil, damaged(fmt.Errorf("sheet %q is missing", sheet.Name))
	}
	c := copier{Cells: Cells{book: b}, output: bufio.NewWriter(w), known: map[string]int{}}
	if err := b.walk(sheet.part, c.visit); err != nil {
		return nil, err
	}
	slices.SortFunc(c.merges, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
	return &c.Cells, c.output.Flush()
}

type copier struct {
	Cells
	output      *bufio.Writer
	known       map[string]int // the indexes of texts that were written in cells
	row, column int
}

func (c *copier) visit(d *xml.Decoder, e xml.StartElement) (err error) {
	switch e.Name.Local {
	case "row":
		return c.startRow(attribute(e, "r"))
	case "c":
		return c.copyCell(d, e)
	case "mergeCell":
		return c.addMerge(attribute(e, "ref"))
	case "extLst", "AlternateContent", "controls", "oleObjects": // their drawings have rows of their own
		return d.Skip()
	}
	return nil
}

func (c *copier) startRow(number string) (err error) {
	row := c.row + 1
	if number != "" {
		row, err = strconv.Atoi(number)
	}
	if err != nil || row <= c.row || row > excelize.TotalRows {
		return fmt.Errorf("row %q cannot follow row %d", number, c.row)
	}
	c.row, c.column = row, 0
	return nil
}

func (c *copier) addMerge(area string) error {
	from, to, spans := strings.Cut(area, ":")
	if !spans {
		return nil
	}
	column, top, errFrom := excelize.CellNameToCoordinates(from)
	_, bottom, errTo := excelize.CellNameToCoordinates(to)
	if bottom > top {
		c.merges = append(c.merges, merge{column: column, top: top, bottom: bottom})
	}
	return errors.Join(errFrom, errTo)
}

func (c *copier) copyCell(d *xml.Decoder, e xml.StartElement) (err error) {
	c.column++
	if place := attribute(e, "r"); place != "" {
		if c.column, _, err = excelize.CellNameToCoordinates(place); err != nil {
			return err
		}
	}
	if c.row == 0 || c.column > excelize.MaxColumns {
		return errors.New("a cell lies outside the sheet")
	}
	content, err := readContent(d)
	if err != nil || content == "" {
		return err
	}
	kind, payload, err := c.encode(e, content)
	if err != nil {
		return fmt.Errorf("row %d: %w", c.row, err)
	}
	var r record
	binary.LittleEndian.PutUint32(r[:], uint32(c.row))
	binary.LittleEndian.PutUint16(r[4:], uint16(c.column))
	binary.LittleEndian.PutUint16(r[6:], kind)
	binary.LittleEndian.PutUint64(r[8:], payload)
	_, _ = c.output.Write(append(c.output.AvailableBuffer(), r[:]...)) // Flush reports a failure
	return nil
}

func (c *copier) encode(e xml.StartElement, content string) (kind uint16, payload uint64, err error) {
	switch bare := strings.TrimSpace(content); attribute(e, "t") {
	case "s":
		index, err := strconv.ParseUint(bare, 10, 64)
		if err != nil || index >= uint64(c.book.shared) {
			return 0, 0, fmt.Errorf("there is no shared string %q", bare)
		}
		return textKind, index, nil
	case "b":
		if bare == "0" || bare == "false" {
			return booleanKind, math.Float64bits(0), nil
		}
		return booleanKind, math.Float64bits(1), nil
	case "d":
		return timeKind, c.indexOf(bare), nil
	case "", "n":
		number, ok := cell.PlainNumber([]byte(bare))
		if !ok {
			break
		}
		style, err := strconv.Atoi(attribute(e, "s"))
		if err != nil || style < 0 || style >= min(len(c.book.styles), unstyledKind) {
			style = unstyledKind
		}
		return uint16(style), math.Float64bits(number), nil
	}
	return textKind, c.indexOf(unescape(content)), nil
}

func (c *copier) indexOf(text string) uint64 {
	index, ok := c.known[text]
	if !ok {
		index = len(c.book.texts)
		c.known[text], c.book.texts = index, append(c.book.texts, text)
	}
	return uint64(index)
}

func (b *Book) value(r *record) cell.Value {
	kind, payload := binary.LittleEndian.Uint16(r[6:]), binary.LittleEndian.Uint64(r[8:])
	switch kind {
	case textKind:
		return cell.Value{Text: []byte(strings.TrimSpace(b.texts[payload]))}
	case timeKind:
		if v, ok := cell.ReadTime([]byte(b.texts[payload]), cell.DayFirst); ok {
			return v
		}
		return cell.Value{Text: []byte(b.texts[payload])}
	case booleanKind:
		return cell.Value{Type: cell.Boolean, Number: math.Float64frombits(payload)}
	case unstyledKind:
		return cell.Value{Type: cell.Number, Number: math.Float64frombits(payload)}
	}
	return b.styles[kind].value(math.Float64frombits(payload), b.from1904)
}

// Rows yields the rows, given what Copy wrote. A merged cell has its value in each of its rows.
func (c *Cells) Rows(kept io.Reader) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var (
			input  = bufio.NewReader(kept)
			filler = mergeFiller{waiting: c.merges, open: map[int]merge{}}
			row    Row
			r      record
		)
		for {
			_, err := io.ReadFull(input, r[:])
			ended := errors.Is(err, io.EOF)
			if err != nil && !ended {
				yield(Row{}, err)
				return
			}
			if line := int(binary.LittleEndian.Uint32(r[:])); ended || line != row.Line {
				if len(row.Cells) > 0 && !yield(filler.fill(row), nil) || ended {
					return
				}
				row = Row{line, make([]cell.Value, 0, len(row.Cells))}
			}
			row.set(int(binary.LittleEndian.Uint16(r[4:])), c.book.value(&r))
		}
	}
}

// set fills a column, counted from 1.
func (r *Row) set(column int, v cell.Value) {
	if v.IsEmpty() {
		return
	}
	if more := column - len(r.Cells); more > 0 {
		r.Cells = append(r.Cells, make([]cell.Value, more)...)
	}
	r.Cells[column-1] = v
}

// mergeFiller copies merged cells downward, as the rows pass.
type mergeFiller struct {
	waiting []merge
	open    map[int]merge // by column
}

func (f *mergeFiller) fill(row Row) Row {
	for len(f.waiting) > 0 && f.waiting[0].top <= row.Line {
		m := f.waiting[0]
		if f.waiting = f.waiting[1:]; m.top == row.Line && m.column <= len(row.Cells) {
			m.value = row.Cells[m.column-1]
			f.open[m.column] = m
		}
	}
	for column, m := range f.open {
		if m.bottom < row.Line {
			delete(f.open, column)
			continue
		}
		row.set(column, m.value)
	}
	return row
}
