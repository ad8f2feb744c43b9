package table

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// speller appends a Parquet value as a cell of text.
type speller func(dst []byte, v parquet.Value) []byte

// openParquet presents the file as delimited text, converted as it is read.
func (s *source) openParquet() (err error) {
	defer recoverDamage(&err, "Parquet file")
	data, err := s.whole()
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(data, data.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return damagedFile("Parquet file", err)
	}
	var header []byte
	var spellers []speller
	for _, field := range file.Schema().Fields() {
		if !field.Leaf() || field.Repeated() {
			return fmt.Errorf("column %s holds lists or records; flatten or remove it", quote(field.Name()))
		}
		if strings.HasPrefix(field.Name(), "__index_level_") { // the row names of pandas
			spellers = append(spellers, nil)
			continue
		}
		spell, kind := spellerFor(field.Type())
		spellers, s.kinds = append(spellers, spell), append(s.kinds, kind)
		header = append(appendText(header, []byte(field.Name()), ','), ',')
	}
	if len(header) == 0 {
		return errors.New("the Parquet file has no columns")
	}
	header[len(header)-1] = '\n'
	s.origin, s.tape = fromParquet, nil
	s.open = func(bool) (io.Reader, error) {
		return io.MultiReader(bytes.NewReader(header), &parquetText{groups: file.RowGroups(), spellers: spellers}), nil
	}
	return nil
}

// spellerFor also returns the kind of the column. Strings may hold anything, so theirs is Unknown.
func spellerFor(t parquet.Type) (speller, Kind) {
	var logical any
	if l := t.LogicalType(); l != nil {
		logical = l.Value
	}
	switch l := logical.(type) {
	case *format.DateType:
		return func(dst []byte, v parquet.Value) []byte { return appendTime(dst, time.Unix(86400*integer(v), 0)) }, Time
	case *format.TimestampType:
		return timeSpeller(l.Unit), Time
	case *format.TimeType:
		return timeSpeller(l.Unit), Time
	case *format.UUIDType:
		return func(dst []byte, v parquet.Value) []byte { return hex.AppendEncode(dst, v.ByteArray()) }, Text
	case *format.DecimalType:
		return func(dst []byte, v parquet.Value) []byte {
			return fmt.Appendf(dst, "%de%d", unscaled(v), -l.Scale)
		}, Number
	case *format.Float16Type:
		return func(dst []byte, v parquet.Value) []byte {
			return appendNumber(dst, halfFloat(binary.LittleEndian.Uint16(v.ByteArray())))
		}, Number
	case *format.IntType:
		if !l.IsSigned {
			mask := uint64(1)<<max(uint8(l.BitWidth), 32) - 1
			return func(dst []byte, v parquet.Value) []byte { return strconv.AppendUint(dst, uint64(integer(v))&mask, 10) }, Number
		}
	}
	switch t.Kind() {
	case parquet.Boolean:
		return func(dst []byte, v parquet.Value) []byte { return strconv.AppendBool(dst, v.Boolean()) }, Text
	case parquet.Int32, parquet.Int64:
		return func(dst []byte, v parquet.Value) []byte { return strconv.AppendInt(dst, integer(v), 10) }, Number
	case parquet.Int96: // nanoseconds and a Julian day
		const julian1970 = 2440588
		return func(dst []byte, v parquet.Value) []byte {
			i := v.Int96()
			return appendTime(dst, time.Unix(86400*(int64(i[2])-julian1970), int64(i[1])<<32|int64(i[0])))
		}, Time
	case parquet.Float:
		return func(dst []byte, v parquet.Value) []byte {
			return strconv.AppendFloat(dst, float64(v.Float()), 'g', -1, 32)
		}, Number
	case parquet.Double:
		return func(dst []byte, v parquet.Value) []byte { return appendNumber(dst, v.Double()) }, Number
	}
	return func(dst []byte, v parquet.Value) []byte {
		if text := v.ByteArray(); t.Kind() == parquet.ByteArray && isText(text) {
			return appendText(dst, text, ',')
		}
		return hex.AppendEncode(append(dst, "0x"...), v.ByteArray())
	}, Unknown
}

func timeSpeller(unit format.TimeUnit) speller {
	perSecond := int64(1e9)
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		perSecond = 1e3
	case *format.MicroSeconds:
		perSecond = 1e6
	}
	return func(dst []byte, v parquet.Value) []byte {
		n := integer(v)
		return appendTime(dst, time.Unix(n/perSecond, n%perSecond*(1e9/perSecond)))
	}
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// halfFloat decodes 1 bit of sign, 5 of exponent and 10 of fraction.
func halfFloat(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 31 && fraction != 0:
		return math.NaN()
	case exponent == 31:
		return sign * math.Inf(1)
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	}
	return sign * math.Ldexp(1024+fraction, exponent-25)
}

// unscaled returns the digits of a decimal, stored as an integer or in big-endian two's complement.
func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(integer(v))
	}
	digits := v.ByteArray()
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(digits))))
	}
	return n
}

// parquetText reads row groups as lines of text.
type parquetText struct {
	groups   []parquet.RowGroup
	spellers []speller
	rows     parquet.Rows
	left     int64 // rows that the open group has yet to give
	buffer   [64]parquet.Row
	text     bytes.Buffer
}

func (p *parquetText) Read(dst []byte) (n int, err error) {
	defer recoverDamage(&err, "Parquet file")
	for p.text.Len() == 0 {
		if p.rows == nil {
			if len(p.groups) == 0 {
				return 0, io.EOF
			}
			p.rows, p.left, p.groups = p.groups[0].Rows(), p.groups[0].NumRows(), p.groups[1:]
		}
		count, err := p.rows.ReadRows(p.buffer[:])
		for _, row := range p.buffer[:count] {
			p.text.Write(p.appendLine(p.text.AvailableBuffer(), row))
		}
		if p.left -= int64(count); err != nil && !errors.Is(err, io.EOF) {
			return 0, damagedFile("Parquet file", err)
		}
		if errors.Is(err, io.EOF) || count == 0 {
			_ = p.rows.Close()
			if p.rows = nil; p.left != 0 {
				return 0, damagedFile("Parquet file", "rows are missing")
			}
		}
	}
	return p.text.Read(dst)
}

// appendLine marks a row of nulls with NA, so that it keeps its place.
func (p *parquetText) appendLine(dst []byte, row parquet.Row) []byte {
	empty := true
	for i, spell := range p.spellers {
		if spell == nil {
			continue
		}
		if before := len(dst); !row[i].IsNull() {
			dst = spell(dst, row[i])
			empty = empty && len(dst) == before
		}
		dst = append(dst, ',')
	}
	if dst = dst[:len(dst)-1]; empty {
		dst = append(dst, "NA"...)
	}
	return append(dst, '\n')
}

// parquetEncoder takes the types of its columns from the first batch.
type parquetEncoder struct {
	output   io.Writer
	headings []string
	kinds    []Kind
	writer   *parquet.GenericWriter[any]
}

// orderedGroup keeps the order of the columns, which a parquet.Group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (e *parquetEncoder) start(b *Batch) {
	const rowGroupCells = 4 << 20
	e.kinds = slices.Repeat([]Kind{Number}, len(e.headings))
	copy(e.kinds, b.storedKinds())
	group := orderedGroup{Group: parquet.Group{}}
	for i, heading := range e.headings {
		node := parquet.String()
		switch e.kinds[i] {
		case Number:
			node = parquet.Leaf(parquet.DoubleType)
		case Time:
			node = parquet.TimestampAdjusted(parquet.Microsecond, false)
		}
		group.Group[heading] = parquet.Optional(node)
		group.fields = append(group.fields, parquet.Group{heading: parquet.Optional(node)}.Fields()...)
	}
	e.writer = parquet.NewGenericWriter[any](e.output, parquet.NewSchema("table", group), parquet.Compression(&parquet.Snappy),
		parquet.MaxRowsPerRowGroup(int64(rowGroupCells/max(1, len(e.headings)))))
}

// storedKinds gives each column one type.
func (b *Batch) storedKinds() []Kind {
	kinds := make([]Kind, len(b.Columns))
	var skipped []int
	for i, c := range b.Columns {
		switch {
		case c.Numbers != nil:
			kinds[i] = Number
		case c.Times != nil:
			kinds[i] = Time
		case c.Kind == Skip:
			skipped = append(skipped, i)
			fallthrough
		default:
			kinds[i] = Text
		}
	}
	for _, i := range b.file.allNumbers(skipped) {
		kinds[i] = Number
	}
	return kinds
}

// allNumbers returns those of the skipped columns that hold only numbers. That
// takes a pass of its own, which a stream cannot give.
func (f *File) allNumbers(columns []int) []int {
	if len(columns) == 0 || f == nil || f.source.tape != nil {
		return nil
	}
	for b, err := range inParallel(context.Background(), f.chunks(batchBytes, false), f.parse) {
		if err != nil || len(columns) == 0 {
			return nil
		}
		reader := rowReader{batch: b}
		for row := range b.Lines {
			cells := reader.row(row)
			columns = slices.DeleteFunc(columns, func(i int) bool {
				_, ok := quantity(cells[i].text)
				return cells[i].kind == Text && !ok
			})
		}
	}
	return columns
}

func (e *parquetEncoder) write(b *Batch, extra [][]float64) error {
	if e.writer == nil {
		e.start(b)
	}
	reader := rowReader{batch: b, extra: extra}
	rows := make([]parquet.Row, len(b.Lines))
	for row := range rows {
		rows[row] = make(parquet.Row, len(e.kinds))
		for i, c := range reader.row(row) {
			value, defined := parquetValue(c, e.kinds[i]), 1
			if value.IsNull() {
				defined = 0
			}
			rows[row][i] = value.Level(0, defined, i)
		}
	}
	_, err := e.writer.WriteRows(rows)
	return err
}

func parquetValue(c cell, kind Kind) parquet.Value {
	switch {
	case c.kind == Unknown:
		return parquet.NullValue()
	case kind == Time:
		return parquet.Int64Value(c.time.UnixMicro())
	case kind == Number && c.kind == Text:
		c.number, _ = quantity(c.text)
		fallthrough
	case kind == Number:
		return parquet.DoubleValue(c.number)
	case c.text == nil:
		c.text = appendNumber(nil, c.number)
	}
	return parquet.ByteArrayValue(c.text)
}

func (e *parquetEncoder) close() error {
	if e.writer == nil {
		e.start(&Batch{})
	}
	return e.writer.Close()
}
