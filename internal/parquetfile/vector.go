package parquetfile

import (
	"encoding/json"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/kernfit/kernfit/internal/cell"
)

// Numbers copies a field that is stored as plain integers or floats, with NaN
// for a null. It reports false if the field is of another type.
func (b *Block) Numbers(field int, dst []float64) (ok bool, err error) {
	defer recoverDamage(&err)
	v := &b.vectors[field]
	if v.column == nil || v.column.Type != cell.Number || v.column.toNumber == 0 {
		return false, nil
	}
	for _, page := range v.pages {
		rows := dst[:page.NumRows()]
		dst = dst[len(rows):]
		present := rows[:len(rows)-int(page.NumNulls())]
		data := page.Data()
		if dictionary := page.Dictionary(); dictionary != nil {
			gather(present, dictionary.Page().Data(), data.Int32())
		} else {
			gather(present, data, nil)
		}
		if len(present) < len(rows) {
			spread(rows, len(present), page.DefinitionLevels())
		}
	}
	return true, nil
}

// gather converts the values at the indexes, or all in order if there are none.
func gather(dst []float64, values encoding.Values, indexes []int32) {
	switch {
	case len(dst) == 0:
	case values.Kind() == encoding.Double && indexes == nil:
		copy(dst, values.Double()[:len(dst)])
	case values.Kind() == encoding.Double:
		convert(dst, values.Double(), indexes)
	case values.Kind() == encoding.Float:
		convert(dst, values.Float(), indexes)
	case values.Kind() == encoding.Int32:
		convert(dst, values.Int32(), indexes)
	default:
		convert(dst, values.Int64(), indexes)
	}
}

func convert[T int32 | int64 | float32 | float64](dst []float64, values []T, indexes []int32) {
	if indexes == nil {
		for i, v := range values[:len(dst)] {
			dst[i] = float64(v)
		}
		return
	}
	for i, index := range indexes[:len(dst)] {
		dst[i] = float64(values[index])
	}
}

// spread moves the first so many numbers to the rows that are not null.
func spread(rows []float64, present int, levels []byte) {
	for i := len(rows) - 1; i >= 0; i-- {
		if levels[i] == 0 {
			rows[i] = math.NaN()
			continue
		}
		present--
		rows[i] = rows[present]
	}
}

// Each visits a field's cells in order. A null is an empty cell.
func (b *Block) Each(field int, visit func(row int, v *cell.Value)) (err error) {
	defer recoverDamage(&err)
	v := &b.vectors[field]
	if v.column == nil {
		for row := range b.rows {
			constant := v.constant
			visit(row, &constant)
		}
		return nil
	}
	if v.column.Nested {
		return v.eachNested(b.rows, visit)
	}
	const atOnce = 256
	var (
		values = make([]parquet.Value, atOnce)
		row    int
		c      cell.Value
	)
	for _, page := range v.pages {
		reader := page.Values()
		for end := row + int(page.NumRows()); row < end; {
			n, _ := reader.ReadValues(values[:min(atOnce, end-row)])
			if n == 0 {
				return damaged("values are missing")
			}
			for i := range values[:n] {
				if c = (cell.Value{}); !values[i].IsNull() {
					c = v.column.decode(values[i])
				}
				visit(row, &c)
				row++
			}
		}
	}
	return nil
}

// eachNested gives lists and records as JSON.
func (v *vector) eachNested(rows int, visit func(row int, v *cell.Value)) error {
	schema := parquet.NewSchema("", parquet.Group{"value": v.column.node})
	rest := append([][]parquet.Value(nil), v.leaves...)
	var values parquet.Row
	for row := range rows {
		values = values[:0]
		for leaf := range rest {
			n := rowLength(rest[leaf])
			for _, value := range rest[leaf][:n] {
				values = append(values, value.Level(value.RepetitionLevel(), value.DefinitionLevel(), leaf))
			}
			rest[leaf] = rest[leaf][n:]
		}
		record := map[string]any{}
		if err := schema.Reconstruct(&record, values); err != nil {
			return damaged(err)
		}
		visit(row, &cell.Value{Text: spell(record["value"])})
	}
	return nil
}

func spell(value any) []byte {
	if value == nil {
		return nil
	}
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Append(nil, value) // JSON has no NaN
	}
	return text
}

// rowLength returns the number of values in the first row.
func rowLength(values []parquet.Value) int {
	n := 1
	for n < len(values) && values[n].RepetitionLevel() > 0 {
		n++
	}
	return n
}
