package table

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"sync"

	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/parquetfile"
)

// block is rows that are stored by column.
type block interface {
	Len() int
	// Numbers copies a column of plain numbers, or reports that it is not one.
	Numbers(position int, dst []float64) (bool, error)
	Each(position int, visit func(row int, v *cell.Value)) error
}

// parquetGrid is a Parquet file or folder. Its first row is line 2.
type parquetGrid struct {
	*parquetfile.Dataset
	layout *layout
}

func (f *File) openParquet(data *parquetfile.Dataset, err error) error {
	if err != nil {
		return err
	}
	l := &f.layout
	f.grid, l.typed, l.delimiter, l.line = &parquetGrid{data, l}, true, ',', 2
	var headings []string
	for _, field := range data.Fields {
		heading := field.Name
		if parquetfile.IsRowNames(heading) {
			heading = ""
		} else {
			l.declared = append(l.declared, field)
		}
		if heading == "" && (field.Type.IsTime() || field.Type == cell.Duration) {
			l.notes = append(l.notes, timesWithoutHeading)
		}
		headings = append(headings, heading)
	}
	return l.nameFields(headings)
}

func (g *parquetGrid) pieces(p pass) iter.Seq2[piece, error] {
	const cellBytes = 8
	wanted := make([]bool, len(g.layout.columns))
	for position, i := range g.layout.columns {
		wanted[position] = i >= 0 && (p.wanted == nil || p.wanted[i])
	}
	return func(yield func(piece, error) bool) {
		var held *columns // until it is known whether another follows
		line := g.layout.line
		for b, err := range g.Blocks(max(p.size/cellBytes/len(wanted), 2*footerRows), wanted) {
			if held != nil && !yield(held, nil) {
				return
			}
			if err != nil {
				yield(nil, err)
				return
			}
			held = &columns{block: b, layout: g.layout, line: line}
			line += b.Len()
		}
		if held != nil {
			held.last = true
			yield(held, nil)
		}
	}
}

// FromColumns opens columns that are in memory. Labels whose Kind is Unknown are read as text cells
// are, and may prove to be numbers or times. Every row keeps its place, and rows count from 1.
func FromColumns(name string, given []Column, o Options) (*File, error) {
	f := newFile(name, o)
	l := &f.layout
	l.typed, l.byPosition, l.delimiter, l.line = true, true, ',', 1
	f.grid = &memoryGrid{given, l}
	var headings []string
	for _, c := range given {
		field := parquetfile.Field{Name: c.Name}
		switch {
		case c.len() != given[0].len():
			return f.opened(fmt.Errorf("column %s has %d cells, and the first has %d",
				quote(c.Name), c.len(), given[0].len()))
		case c.Name == "":
			return f.opened(fmt.Errorf("column %d has no name", len(headings)+1))
		case c.Numbers != nil:
			field.Type = cell.Number
		case c.Times != nil:
			field.Type = cell.Instant
		case c.Kind == Text:
			field.Type = cell.Boolean // which also declares labels
		}
		headings, l.declared, l.units = append(headings, c.Name), append(l.declared, field), append(l.units, c.Unit)
	}
	return f.opened(l.nameFields(headings))
}

// memoryGrid is both a grid and its one block.
type memoryGrid struct {
	given  []Column
	layout *layout
}

func (g *memoryGrid) pieces(pass) iter.Seq2[piece, error] {
	return func(yield func(piece, error) bool) {
		yield(&columns{block: g, layout: g.layout, line: 1, last: true}, nil)
	}
}

func (g *memoryGrid) Len() int { return g.given[0].len() }

func (g *memoryGrid) Numbers(position int, dst []float64) (bool, error) {
	return copy(dst, g.given[position].Numbers) > 0, nil
}

func (g *memoryGrid) Each(position int, visit func(row int, v *cell.Value)) error {
	var v cell.Value
	for row := range g.Len() {
		v = g.given[position].cell(row)
		visit(row, &v)
	}
	return nil
}

// columns is a piece that is stored by column.
type columns struct {
	block
	layout *layout
	line   int
	last   bool

	once  sync.Once
	given [][]cell.Value // by position, once a row's cells are asked for
	err   error          // from reading those
}

func (c *columns) isLast() bool { return c.last }

// each trims the padding from text, as a reader of CSV does.
func (c *columns) each(position int, visit func(row int, v *cell.Value)) error {
	return c.Each(position, func(row int, v *cell.Value) {
		v.Text = bytes.TrimSpace(v.Text)
		visit(row, v)
	})
}

func (c *columns) visit(wanted []bool, do func(column, line int, v *cell.Value)) error {
	for position, i := range c.layout.columns {
		if i < 0 || !wanted[i] {
			continue
		}
		if err := c.each(position, func(row int, v *cell.Value) { do(i, c.line+row, v) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *columns) build(f *File) (*Batch, error) {
	b := newBuilder(f, c, c.Len())
	for position, i := range c.layout.columns {
		if i < 0 || f.rules[i].kind == Skip {
			continue
		}
		if numbers := b.batch.Columns[i].Numbers; numbers != nil {
			copied, err := c.Numbers(position, numbers)
			if err != nil {
				return nil, err
			}
			if copied && allBounded(numbers) {
				continue
			}
		}
		if err := c.each(position, func(row int, v *cell.Value) { b.store(position, row, c.line+row, v) }); err != nil {
			return nil, err
		}
	}
	for row := range c.Len() {
		b.addRow(c.line+row, span{start: int32(row)})
	}
	return b.finish(), nil
}

func allBounded(numbers []float64) bool {
	for _, v := range numbers {
		if math.Abs(v) > math.MaxFloat64 {
			return false
		}
	}
	return true
}

// load decodes every cell, for cells to hand out.
func (c *columns) load() error {
	c.once.Do(func() {
		c.given = make([][]cell.Value, len(c.layout.columns))
		for position, i := range c.layout.columns {
			column := make([]cell.Value, c.Len())
			if c.given[position] = column; i >= 0 && c.err == nil {
				c.err = c.Each(position, func(row int, v *cell.Value) { column[row] = *v })
			}
		}
	})
	return c.err
}

func (c *columns) cells(dst []cell.Value, row span) []cell.Value {
	_ = c.load() // a Writer checks this first
	for _, column := range c.given {
		dst = append(dst, column[row.start])
	}
	return dst
}
