package parquetfile

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/kernfit/kernfit/internal/cell"
)

// decoder gives the cell for a value that is not null.
type decoder func(parquet.Value) cell.Value

func newColumn(node parquet.Field, arrow arrowType) column {
	c := column{Field: Field{Name: node.Name()}, node: node}
	if c.Nested = !node.Leaf() || node.Repeated(); c.Nested {
		return c
	}
	t := node.Type()
	if arrow.ticksPerSecond > 0 && t.Kind() == parquet.Int64 {
		c.Type, c.toNumber = cell.Duration, arrow.ticksPerSecond
		c.decode = func(v parquet.Value) cell.Value {
			return cell.Value{Type: cell.Duration, Number: float64(v.Int64()) / arrow.ticksPerSecond}
		}
		return c
	}
	if logical := t.LogicalType(); logical != nil {
		if c.Type, c.decode = logicalDecoder(logical.Value, arrow.zone); c.decode != nil {
			return c
		}
	}
	if c.Type, c.decode = physicalDecoder(t.Kind()); c.Type == cell.Number {
		c.toNumber = 1
	}
	return c
}

// logicalDecoder returns no decoder for a type that means what it stores.
func logicalDecoder(logical any, zone *time.Location) (cell.Type, decoder) {
	switch l := logical.(type) {
	case *format.DateType:
		return cell.Date, func(v parquet.Value) cell.Value {
			return cell.Value{Type: cell.Date, Time: time.Unix(86400*integer(v), 0).UTC()}
		}
	case *format.TimestampType:
		return cell.Instant, timeDecoder(cell.Value{Type: cell.Instant, Zoned: l.IsAdjustedToUTC}, l.Unit, zone)
	case *format.TimeType:
		return cell.Clock, timeDecoder(cell.Value{Type: cell.Clock}, l.Unit, nil)
	case *format.UUIDType:
		return cell.Text, func(v parquet.Value) cell.Value { return cell.Value{Text: uuid(v.ByteArray())} }
	case *format.DecimalType:
		return cell.Number, func(v parquet.Value) cell.Value { return decimal(v, l.Scale) }
	case *format.Float16Type:
		return cell.Number, func(v parquet.Value) cell.Value {
			return number(halfFloat(binary.LittleEndian.Uint16(v.ByteArray())))
		}
	case *format.IntType:
		if l.IsSigned {
			break
		}
		mask := uint64(1)<<max(uint8(l.BitWidth), 32) - 1
		return cell.Number, func(v parquet.Value) cell.Value {
			n := uint64(integer(v)) & mask
			return cell.Value{Type: cell.Number, Number: float64(n), Text: strconv.AppendUint(nil, n, 10)}
		}
	}
	return cell.Text, nil
}

func physicalDecoder(kind parquet.Kind) (cell.Type, decoder) {
	switch kind {
	case parquet.Boolean:
		return cell.Boolean, func(v parquet.Value) cell.Value {
			if v.Boolean() {
				return cell.Value{Type: cell.Boolean, Number: 1}
			}
			return cell.Value{Type: cell.Boolean}
		}
	case parquet.Int32, parquet.Int64:
		return cell.Number, func(v parquet.Value) cell.Value {
			n := integer(v)
			return cell.Value{Type: cell.Number, Number: float64(n), Text: strconv.AppendInt(nil, n, 10)}
		}
	case parquet.Int96: // nanoseconds and a Julian day
		const julian1970 = 2440588
		return cell.Instant, func(v parquet.Value) cell.Value {
			i := v.Int96()
			t := time.Unix(86400*(int64(i[2])-julian1970), int64(i[1])<<32|int64(i[0]))
			return cell.Value{Type: cell.Instant, Time: t.UTC()}
		}
	case parquet.Float:
		return cell.Number, func(v parquet.Value) cell.Value {
			// The shortest digits are what was meant: 0.1, and not 0.10000000149.
			shortest, _ := strconv.ParseFloat(strconv.FormatFloat(float64(v.Float()), 'g', -1, 32), 64)
			return number(shortest)
		}
	case parquet.Double:
		return cell.Number, func(v parquet.Value) cell.Value { return number(v.Double()) }
	}
	return cell.Text, func(v parquet.Value) cell.Value {
		if text := v.ByteArray(); kind == parquet.ByteArray && utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
			return cell.Value{Text: text}
		}
		return cell.Value{Text: hex.AppendEncode([]byte("0x"), v.ByteArray())}
	}
}

func number(value float64) cell.Value {
	if math.IsNaN(value) {
		return cell.Value{}
	}
	return cell.Value{Type: cell.Number, Number: value}
}

func timeDecoder(like cell.Value, unit format.TimeUnit, zone *time.Location) decoder {
	perSecond := int64(1e9)
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		perSecond = 1e3
	case *format.MicroSeconds:
		perSecond = 1e6
	}
	if zone == nil || !like.Zoned {
		zone = time.UTC
	}
	return func(v parquet.Value) cell.Value {
		n, c := integer(v), like
		c.Time = time.Unix(n/perSecond, n%perSecond*(1e9/perSecond)).In(zone)
		return c
	}
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func uuid(b []byte) []byte {
	return fmt.Appendf(nil, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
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

// decimal reads digits that are stored as an integer or in big-endian two's complement.
func decimal(v parquet.Value, scale int32) cell.Value {
	const mostPlaces = 100
	digits := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		digits.SetInt64(integer(v))
	} else if stored := v.ByteArray(); len(stored) > 0 {
		digits.SetBytes(stored)
		digits.Sub(digits, new(big.Int).Lsh(big.NewInt(int64(stored[0]>>7)), 8*uint(len(stored))))
	}
	text := fmt.Sprintf("%de%d", digits, -scale)
	if scale >= 0 && scale <= mostPlaces {
		power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
		text = new(big.Rat).SetFrac(digits, power).FloatString(int(scale))
	}
	value, _ := strconv.ParseFloat(text, 64)
	return cell.Value{Type: cell.Number, Number: value, Text: []byte(text)}
}
