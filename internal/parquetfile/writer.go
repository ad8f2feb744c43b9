package parquetfile

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/kernfit/kernfit/internal/cell"
)

// Column describes a column to write.
type Column struct {
	Name  string
	Type  cell.Type
	Whole bool // every number is an integer, spelled out in its Text or small enough to be exact
	Zoned bool

	stored *column // the column that is copied, if one is
}

// CopyOf returns a column that is stored just as a field is, if the parts agree on that.
func (d *Dataset) CopyOf(field int, name string) (Column, bool) {
	if !d.alike[field] {
		return Column{}, false
	}
	return Column{Name: name, stored: d.first.find(d.Fields[field].Name)}, true
}

// IsCopy reports whether the column's rows are to be written with [Writer.Copy].
func (c *Column) IsCopy() bool { return c.stored != nil }

func (c *Column) node() parquet.Node {
	switch {
	case c.Type == cell.Number && c.Whole, c.Type == cell.Duration:
		return parquet.Leaf(parquet.Int64Type)
	case c.Type == cell.Number:
		return parquet.Leaf(parquet.DoubleType)
	case c.Type == cell.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case c.Type == cell.Date:
		return parquet.Date()
	case c.Type == cell.Clock:
		return parquet.TimeAdjusted(parquet.Microsecond, false)
	case c.Type == cell.Instant:
		return parquet.TimestampAdjusted(parquet.Microsecond, c.Zoned)
	}
	return parquet.String()
}

func (c *Column) holds(v *cell.Value) bool {
	return c.Type == cell.Text || v.Type == c.Type || v.Type == cell.Blank || v.IsEmpty() ||
		c.Type == cell.Instant && v.Type.IsTime() || c.Type == cell.Duration && v.Type == cell.Clock
}

func (c *Column) value(v *cell.Value) parquet.Value {
	switch {
	case v.Type == cell.Blank || v.IsEmpty():
		return parquet.NullValue()
	case c.Type == cell.Number && c.Whole:
		if n, err := strconv.ParseInt(string(v.Text), 10, 64); err == nil {
			return parquet.Int64Value(n)
		}
		return parquet.Int64Value(int64(v.Number))
	case c.Type == cell.Number:
		return parquet.DoubleValue(v.Number)
	case c.Type == cell.Boolean:
		return parquet.BooleanValue(v.Number != 0)
	case c.Type == cell.Duration && v.Type == cell.Duration:
		return parquet.Int64Value(int64(math.Round(v.Number * 1e6)))
	case c.Type == cell.Date:
		return parquet.Int32Value(int32(v.Time.Unix() / 86400))
	case c.Type == cell.Text:
		return parquet.ByteArrayValue(v.Append(nil))
	}
	return parquet.Int64Value(v.Time.UnixMicro())
}

// Writer writes a file a column at a time.
type Writer struct {
	writer  *parquet.GenericWriter[any]
	columns []Column
	leaves  [][]*parquet.ColumnWriter // of each column
	values  []parquet.Value
	pending int // cells in the open row group, which is held in memory
}

// ordered keeps the order of the columns, which a parquet.Group sorts by name.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (g ordered) Fields() []parquet.Field { return g.fields }

// restored is a field of another file, less that file's choice of encoding and compression.
type restored struct{ parquet.Node }

func (restored) Encoding() encoding.Encoding { return nil }
func (restored) Compression() compress.Codec { return nil }

func (r restored) Fields() (fields []parquet.Field) {
	for _, field := range r.Node.Fields() {
		fields = append(fields, parquet.Group{field.Name(): restored{field}}.Fields()...)
	}
	return fields
}

// NewWriter starts a file. The origin is the dataset whose columns are copied, or nil.
func NewWriter(output io.Writer, columns []Column, origin *Dataset) *Writer {
	const pageMemory, leastPage, mostPage = 8 << 20, 4 << 10, 256 << 10
	root := ordered{Group: parquet.Group{}}
	for _, c := range columns {
		if root.Group[c.Name] = parquet.Optional(c.node()); c.IsCopy() {
			root.Group[c.Name] = restored{c.stored.node}
		}
		root.fields = append(root.fields, parquet.Group{c.Name: root.Group[c.Name]}.Fields()...)
	}
	page := min(max(pageMemory/max(1, len(columns)), leastPage), mostPage)
	options := []parquet.WriterOption{
		parquet.NewSchema("table", root), parquet.Compression(&parquet.Snappy), parquet.PageBufferSize(page),
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain), // Arrow reads no other into a category
	}
	pairs := metadata(columns, origin)
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		options = append(options, parquet.KeyValueMetadata(key, pairs[key]))
	}
	w := &Writer{writer: parquet.NewGenericWriter[any](output, options...), columns: columns}
	leaves := w.writer.ColumnWriters()
	for _, field := range root.fields {
		count := countLeaves(field)
		w.leaves, leaves = append(w.leaves, leaves[:count]), leaves[count:]
	}
	return w
}

// metadata carries over the types that only Arrow and pandas know.
func metadata(columns []Column, origin *Dataset) map[string]string {
	pairs := map[string]string{}
	var arrow *arrowSchema
	if origin != nil {
		arrow = origin.first.arrow
		var pandas map[string]json.RawMessage
		if text, ok := origin.first.file.Lookup(pandasKey); ok && json.Unmarshal([]byte(text), &pandas) == nil {
			delete(pandas, "column_indexes") // it gives the old headings a type that the new ones may not have
			kept, _ := json.Marshal(pandas)
			pairs[pandasKey] = string(kept)
		}
	}
	if schema := arrow.extend(columns, pairs[pandasKey]); schema != "" {
		pairs[arrowKey] = schema
	}
	return pairs
}

// Append adds cells to a column.
func (w *Writer) Append(column int, cells []cell.Value) error {
	w.values = w.values[:0]
	for i := range cells {
		if c := &w.columns[column]; !c.holds(&cells[i]) {
			return fmt.Errorf("column %q cannot hold %.60q beside the cells above it in Parquet; "+
				"give the table as a file, or write CSV", c.Name, cells[i].String())
		}
		value, defined := w.columns[column].value(&cells[i]), 1
		if value.IsNull() {
			defined = 0
		}
		w.values = append(w.values, value.Level(0, defined, 0))
	}
	return w.write(w.leaves[column][0], w.values)
}

// Copy adds some rows of a block's field, listed in rising order, to a column that is a copy of it.
func (w *Writer) Copy(column int, b *Block, field int, rows []int) (err error) {
	defer recoverDamage(&err)
	v := &b.vectors[field]
	leaves := v.leaves
	if !v.column.Nested {
		var values []parquet.Value
		for _, page := range v.pages {
			if values, err = appendValues(values, page); err != nil {
				return err
			}
		}
		leaves = [][]parquet.Value{values}
	}
	for leaf, values := range leaves {
		w.values = w.values[:0]
		for row, wanted := 0, rows; len(wanted) > 0; row++ {
			n := rowLength(values)
			if row == wanted[0] {
				w.values, wanted = append(w.values, values[:n]...), wanted[1:]
			}
			values = values[n:]
		}
		if err := w.write(w.leaves[column][leaf], w.values); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) write(leaf *parquet.ColumnWriter, values []parquet.Value) error {
	w.pending += len(values)
	_, err := leaf.WriteRowValues(values)
	return err
}

// EndRows says that all columns are equally long, so that a row group can end.
func (w *Writer) EndRows() error {
	const rowGroupCells = 1 << 20
	if w.pending < rowGroupCells {
		return nil
	}
	w.pending = 0
	return w.writer.Flush()
}

// Close writes the footer.
func (w *Writer) Close() error { return w.writer.Close() }
