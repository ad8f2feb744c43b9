package parquetfile

import (
	"errors"
	"io"
	"iter"
	"runtime"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"github.com/kernfit/kernfit/internal/cell"
)

// Block is a run of rows. It stays valid for as long as it is kept.
type Block struct {
	rows    int
	vectors []vector // one for each field
}

// vector is a field's share of a block.
type vector struct {
	column   *column           // nil if the part does not store the field, or it is not wanted
	constant cell.Value        // then the value of every row
	pages    []parquet.Page    // of a flat column
	leaves   [][]parquet.Value // of a nested one
}

// Len returns the number of rows.
func (b *Block) Len() int { return b.rows }

var errStopped = errors.New("no more blocks are wanted")

// Blocks yields the rows, so many at most in a block. Only the wanted fields are read, or all if wanted is nil.
func (d *Dataset) Blocks(rows int, wanted []bool) iter.Seq2[*Block, error] {
	return func(yield func(*Block, error) bool) {
		for _, p := range d.parts {
			err := p.use(func(l *layout) error {
				for group := range l.file.RowGroups() {
					if err := d.readGroup(&p, l, group, rows, wanted, yield); err != nil {
						return err
					}
				}
				return nil
			})
			if err != nil && !errors.Is(err, errStopped) {
				yield(nil, err)
			}
			if err != nil {
				return
			}
		}
	}
}

func (d *Dataset) readGroup(p *part, l *layout, group, most int, wanted []bool, yield func(*Block, error) bool) error {
	blank, cursors := make([]vector, len(d.Fields)), make([][]cursor, len(d.Fields))
	for i, field := range d.Fields {
		if at := slices.Index(p.keys, field.Name); at >= 0 {
			blank[i].constant = p.constants[at]
		}
		if c := l.find(field.Name); c != nil && (wanted == nil || wanted[i]) {
			blank[i].column = c
			for _, leaf := range c.leaves {
				cursors[i] = append(cursors[i], cursor{file: l.file, group: group, leaf: leaf})
			}
		}
	}
	for left := l.file.RowGroups()[group].NumRows(); left > 0; {
		blocks := (left-1)/int64(most) + 1 // of equal size, so that the last is not tiny
		b := &Block{int((left-1)/blocks + 1), slices.Clone(blank)}
		var readers errgroup.Group
		readers.SetLimit(runtime.GOMAXPROCS(0))
		for i := range b.vectors {
			readers.Go(func() error { return b.vectors[i].read(cursors[i], b.rows) })
		}
		if err := readers.Wait(); err != nil {
			return err
		}
		if left -= int64(b.rows); !yield(b, nil) {
			return errStopped
		}
	}
	return nil
}

func (v *vector) read(cursors []cursor, rows int) (err error) {
	defer recoverDamage(&err)
	for i := range cursors {
		var values []parquet.Value
		if v.column.Nested {
			values, err = cursors[i].takeValues(rows)
			v.leaves = append(v.leaves, values)
		} else {
			v.pages, err = cursors[i].takePages(rows)
		}
		if errors.Is(err, io.EOF) {
			return damaged("rows are missing")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cursor reads one column chunk. Pages are left to the garbage collector, since blocks share their memory.
type cursor struct {
	file        *parquet.File
	group, leaf int
	pages       parquet.Pages
	page        parquet.Page    // what is left of the last page, for a flat column
	values      []parquet.Value // and for a nested one
}

func (c *cursor) nextPage() (parquet.Page, error) {
	if c.pages == nil {
		if err := checkPages(c.file, c.metadata()); err != nil {
			return nil, err
		}
		c.pages = c.file.RowGroups()[c.group].ColumnChunks()[c.leaf].Pages()
	}
	page, err := c.pages.ReadPage()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, damaged(err)
	}
	return page, err
}

func (c *cursor) metadata() *format.ColumnMetaData {
	return &c.file.Metadata().RowGroups[c.group].Columns[c.leaf].MetaData
}

func (c *cursor) takePages(rows int) (taken []parquet.Page, err error) {
	for left := int64(rows); left > 0; {
		if c.page == nil {
			if c.page, err = c.nextPage(); err != nil {
				return nil, err
			}
		}
		page, size := c.page, c.page.NumRows()
		if c.page = nil; size > left {
			page, c.page = page.Slice(0, left), page.Slice(left, size)
		}
		taken, left = append(taken, page), left-page.NumRows()
	}
	return taken, nil
}

// takeValues reads up to the start of the row after the last, because a row can span pages.
func (c *cursor) takeValues(rows int) ([]parquet.Value, error) {
	for end, started := 0, 0; ; {
		for ; end < len(c.values); end++ {
			if c.values[end].RepetitionLevel() > 0 {
				continue
			}
			if started++; started > rows {
				return c.cut(end), nil
			}
		}
		page, err := c.nextPage()
		if errors.Is(err, io.EOF) && started == rows {
			return c.cut(end), nil
		}
		if err != nil {
			return nil, err
		}
		if c.values, err = appendValues(c.values, page); err != nil {
			return nil, err
		}
	}
}

func (c *cursor) cut(end int) (taken []parquet.Value) {
	taken, c.values = c.values[:end:end], c.values[end:]
	return taken
}

func appendValues(values []parquet.Value, page parquet.Page) ([]parquet.Value, error) {
	count, reader := int(page.NumValues()), page.Values()
	values = slices.Grow(values, count)
	for end := len(values) + count; len(values) < end; {
		n, err := reader.ReadValues(values[len(values):end])
		if values = values[:len(values)+n]; len(values) < end && (err != nil || n == 0) {
			return nil, damaged("values are missing")
		}
	}
	return values, nil
}
