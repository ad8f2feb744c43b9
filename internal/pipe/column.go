package pipe

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/kernfit/kernfit"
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

func timeFromBits(bits uint64) time.Time {
	if int64(bits) == noTime {
		return time.Time{}
	}
	return time.UnixMicro(int64(bits)).UTC()
}

func numberColumn(name string, numbers []float64) column {
	return column{Name: name, Kind: numberKind, Values: pack(numbers, math.Float64bits)}
}

func encodeTable(t *kernfit.Table) []column {
	columns := make([]column, len(t.Columns))
	for i, c := range t.Columns {
		switch {
		case c.Labels != nil:
			columns[i] = column{Name: c.Name, Kind: labelKind, Cells: c.Labels}
		case c.Times != nil:
			columns[i] = column{Name: c.Name, Kind: timeKind, Values: pack(c.Times, timeBits)}
		default:
			columns[i] = numberColumn(c.Name, c.Numbers)
		}
	}
	return columns
}

func decodeTable(columns []column) (*kernfit.Table, error) {
	t := &kernfit.Table{Columns: make([]kernfit.Column, len(columns))}
	for i, c := range columns {
		t.Columns[i].Name = c.Name
		switch c.Kind {
		case numberKind:
			t.Columns[i].Numbers = unpack(c.Values, math.Float64frombits)
		case timeKind:
			t.Columns[i].Times = unpack(c.Values, timeFromBits)
		case labelKind, textKind:
			t.Columns[i].Labels = c.Cells
		default:
			return nil, fmt.Errorf("column %q is of the unknown kind %q", c.Name, c.Kind)
		}
	}
	return t, nil
}
