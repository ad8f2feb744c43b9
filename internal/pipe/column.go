package pipe

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/source"
	"github.com/kernfit/kernfit/internal/table"
)

// The kinds of column.
const (
	numberKind = "number" // Values has float64s, with NaN for a blank
	timeKind   = "time"   // Values has int64 microseconds since 1970 began in UTC, with noTime for a blank
	labelKind  = "label"  // Cells has the levels of a category, with "" for a blank
	textKind   = "text"   // Cells is read as the cells of a file are
)

// noTime is NumPy's NaT.
const noTime = math.MinInt64

// column is one column of a table. Values are little-endian, so that an array crosses the pipe as it lies in memory.
type column struct {
	Name   string   `cbor:"name"`
	Kind   string   `cbor:"kind"`
	Values []byte   `cbor:"values,omitempty"`
	Cells  []string `cbor:"cells,omitempty"`
	Unit   string   `cbor:"unit,omitempty"`
	Zone   int      `cbor:"zone,omitempty"` // seconds east of UTC, in which times are shown
}

func pack[T any](values []T, bits func(T) uint64) []byte {
	packed := make([]byte, 8*len(values))
	for i, v := range values {
		binary.LittleEndian.PutUint64(packed[8*i:], bits(v))
	}
	return packed
}

func unpack[T any](packed []byte, value func(uint64) T) []T {
	values := make([]T, len(packed)/8)
	for i := range values {
		values[i] = value(binary.LittleEndian.Uint64(packed[8*i:]))
	}
	return values
}

func timeBits(t time.Time) uint64 {
	microseconds := t.UnixMicro()
	if t.IsZero() {
		microseconds = noTime
	}
	return uint64(microseconds)
}

func timeFromBits(bits uint64, zone *time.Location) time.Time {
	if int64(bits) == noTime {
		return time.Time{}
	}
	return time.UnixMicro(int64(bits)).In(zone)
}

func numberColumns(headings []string, numbers [][]float64) (columns []column) {
	for i, name := range headings {
		columns = append(columns, column{Name: name, Kind: numberKind, Values: pack(numbers[i], math.Float64bits)})
	}
	return columns
}

// decode returns a column as the reader of tables takes it.
func (c *column) decode() (table.Column, error) {
	decoded := table.Column{Name: c.Name, Unit: c.Unit}
	switch c.Kind {
	case numberKind:
		decoded.Kind, decoded.Numbers = table.Number, unpack(c.Values, math.Float64frombits)
	case timeKind:
		zone := time.FixedZone("", c.Zone)
		decoded.Kind = table.Time
		decoded.Times = unpack(c.Values, func(bits uint64) time.Time { return timeFromBits(bits, zone) })
	case labelKind:
		decoded.Kind, decoded.Labels = table.Text, c.Cells
	case textKind:
		decoded.Labels = c.Cells
	default:
		return decoded, fmt.Errorf("column %q is of the unknown kind %q", c.Name, c.Kind)
	}
	return decoded, nil
}

// add appends a cell of the column's kind.
func (c *column) add(v *cell.Value) {
	switch {
	case c.Kind == labelKind:
		c.Cells = append(c.Cells, string(v.Text))
	case c.Kind == timeKind:
		c.Values = binary.LittleEndian.AppendUint64(c.Values, timeBits(v.Time))
	case v.IsEmpty():
		c.Values = binary.LittleEndian.AppendUint64(c.Values, math.Float64bits(math.NaN()))
	default:
		c.Values = binary.LittleEndian.AppendUint64(c.Values, math.Float64bits(v.Number))
	}
}

// rows is a call's table, whose cells are read as those of a file are.
type rows struct{ *source.Source }

func openRows(columns []column) (r rows, err error) {
	decoded := make([]table.Column, len(columns))
	for i := range columns {
		if decoded[i], err = columns[i].decode(); err != nil {
			return r, err
		}
	}
	r.Source, err = source.FromColumns("the table", decoded)
	return r, err
}

// Batches implements kernfit.Data. There is one batch, which has rows and no lines.
func (r rows) Batches(ctx context.Context, wanted []kernfit.Field) iter.Seq2[*kernfit.Table, error] {
	return func(yield func(*kernfit.Table, error) bool) { yield(r.read(ctx, wanted)) }
}

func (r rows) read(ctx context.Context, wanted []kernfit.Field) (*kernfit.Table, error) {
	whole := &kernfit.Table{}
	for _, heading := range r.Headings() {
		whole.Columns = append(whole.Columns, kernfit.Column{Name: heading})
	}
	for t, err := range r.Source.Batches(ctx, wanted) {
		if err != nil {
			return nil, err
		}
		whole.Columns = t.Columns
	}
	return whole, nil
}
