package table

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/workbook"
)

// sheetGrid is a sheet of a workbook. Its lines are its rows.
type sheetGrid struct {
	cells  *workbook.Cells
	kept   *tape
	layout *layout
}

func (f *File) openWorkbook(book *workbook.Book) error {
	sheets, err := candidateSheets(book, f.options.Sheet)
	if err != nil {
		return err
	}
	var rows []sampleRow
	for _, sheet := range sheets {
		g := &sheetGrid{kept: &tape{ended: true}, layout: &f.layout}
		f.closers = append(f.closers, g.kept)
		if g.cells, err = book.Copy(g.kept, sheet); err != nil {
			return err
		}
		sample, err := g.sample()
		if err != nil {
			return err
		}
		// Values tell a sheet with a table from a cover or a page of notes.
		holdsData := len(sample) > 1 && slices.ContainsFunc(sample[1:], sampleRow.hasMeasures)
		if holdsData || len(rows) == 0 {
			f.grid, rows = g, sample
		}
		if holdsData {
			break
		}
	}
	f.layout.typed, f.layout.delimiter = true, ','
	if f.layout.bare {
		return f.layout.number(rows)
	}
	top, body, err := findHeadings(rows)
	if err != nil {
		return err
	}
	return f.layout.name(top, body, f.options.Expect)
}

// candidateSheets returns the sheet that is named, or else all that are visible.
func candidateSheets(book *workbook.Book, name string) ([]workbook.Sheet, error) {
	if len(book.Sheets) == 0 {
		return nil, errors.New("the workbook has no sheets")
	}
	if name == "" {
		return slices.DeleteFunc(slices.Clone(book.Sheets), func(s workbook.Sheet) bool { return s.Hidden }), nil
	}
	var known []string
	for _, sheet := range book.Sheets {
		known = append(known, sheet.Name)
	}
	i := names.Index(name, known)
	if i < 0 {
		return nil, fmt.Errorf("there is no sheet %s; %s", quote(name), names.Hint(name, known))
	}
	return book.Sheets[i : i+1], nil
}

func (g *sheetGrid) sample() (rows []sampleRow, err error) {
	next := 1
	for row, err := range g.cells.Rows(g.kept.kept()) {
		if err != nil || len(rows) == sampleRows {
			return rows, err
		}
		r := newSampleRow(row.Cells)
		r.line, r.nextLine, r.afterGap = row.Line, row.Line+1, row.Line > next
		rows, next = append(rows, r), r.nextLine
	}
	return rows, nil
}

func (g *sheetGrid) pieces(p pass) iter.Seq2[piece, error] {
	const cellBytes = 16
	return func(yield func(piece, error) bool) {
		current, cells := &sheetRows{layout: g.layout, line: g.layout.line}, 0
		for row, err := range g.cells.Rows(g.kept.kept()) {
			if err != nil {
				yield(nil, err)
				return
			}
			if row.Line < g.layout.line {
				continue
			}
			current.add(row)
			cells += max(len(row.Cells), len(g.layout.headings))
			if cut := len(current.rows) - footerRows; cells > p.size/cellBytes && cut >= footerRows {
				rest := &sheetRows{layout: g.layout, rows: slices.Clone(current.rows[cut:])}
				current.rows, rest.line = current.rows[:cut], current.rows[cut-1].Line+1
				if !yield(current, nil) {
					return
				}
				current, cells = rest, 0
			}
		}
		current.last = true
		yield(current, nil)
	}
}

// sheetRows is a piece of a sheet.
type sheetRows struct {
	layout *layout
	line   int // the one below the previous piece
	rows   []workbook.Row
	last   bool
}

// add also adds the empty rows above, where they are the blank cells of a table of one column.
func (s *sheetRows) add(row workbook.Row) {
	for line := s.lineBelow(len(s.rows)); len(s.layout.columns) == 1 && line < row.Line; line++ {
		s.rows = append(s.rows, workbook.Row{Line: line})
	}
	s.rows = append(s.rows, row)
}

// lineBelow returns the line below the first so many rows.
func (s *sheetRows) lineBelow(count int) int {
	if count == 0 {
		return s.line
	}
	return s.rows[count-1].Line + 1
}

func (s *sheetRows) isLast() bool { return s.last }

func (s *sheetRows) visit(wanted []bool, do func(column, line int, v *cell.Value)) error {
	for _, row := range s.rows {
		for position := range row.Cells {
			if i := s.layout.column(position); i >= 0 && wanted[i] {
				do(i, row.Line, &row.Cells[position])
			}
		}
	}
	return nil
}

func (s *sheetRows) build(f *File) (*Batch, error) {
	b := newBuilder(f, s, len(s.rows))
	for i, row := range s.rows {
		for position := range max(len(row.Cells), len(s.layout.columns)) {
			b.store(position, i, row.Line, cellAt(row.Cells, position))
		}
		b.addRow(row.Line, span{start: int32(i), afterGap: row.Line > s.lineBelow(i)})
	}
	return b.finish(), nil
}

func (s *sheetRows) cells(dst []cell.Value, row span) []cell.Value {
	return append(dst, s.rows[row.start].Cells...)
}
