package parquetfile

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/kernfit/kernfit/internal/cell"
)

// Parquet has no type for a duration, and no name for a zone. Arrow, pandas and Polars keep
// them under this key, in a Message of Arrow's Schema.fbs and Message.fbs.
const arrowKey = "ARROW:schema"

// Under this key pandas keeps its own types, such as integers that can be null.
const pandasKey = "pandas"

// The slots of those tables that are used here.
const (
	messageVersion, messageHeaderType, messageHeader, messageSlots = 0, 1, 2, 5
	schemaFields, schemaMetadata, schemaSlots                      = 1, 2, 4
	fieldName, fieldNullable, fieldTypeType, fieldType             = 0, 1, 2, 3
	fieldChildren, fieldSlots                                      = 5, 7
)

// The members of the union Type, and the values of some enums.
const (
	arrowInt, arrowFloat, arrowText, arrowBool                = 2, 3, 5, 6
	arrowDate, arrowTime, arrowTimestamp, arrowDuration       = 8, 9, 10, 18
	arrowVersion5, arrowHeaderSchema                          = 4, 1
	arrowDouble, arrowDay, arrowMillisecond, arrowMicrosecond = 2, 0, 1, 2
)

// continuation, and then a length, come before the message.
const continuation = 0xffffffff

type arrowSchema struct {
	message []byte
	fields  map[string]flatbuffers.UOffsetT // the position of each field's table
}

// arrowType is what the schema adds to a column's Parquet type.
type arrowType struct {
	ticksPerSecond float64 // of a duration
	zone           *time.Location
}

func slot(i int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*i) }

// child returns the table to which a slot refers.
func child(t *flatbuffers.Table, i int) *flatbuffers.Table {
	return &flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Pos + flatbuffers.UOffsetT(t.Offset(slot(i))))}
}

func textAt(t *flatbuffers.Table, i int) string {
	if offset := t.Offset(slot(i)); offset != 0 {
		return string(t.ByteVector(t.Pos + flatbuffers.UOffsetT(offset)))
	}
	return ""
}

// readArrowSchema panics if an offset in the message is wrong.
func readArrowSchema(encoded string) (*arrowSchema, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) < 12 {
		return nil, errors.New("its Arrow schema cannot be read")
	}
	if binary.LittleEndian.Uint32(data) == continuation {
		data = data[4:]
	}
	s := &arrowSchema{message: data[4:], fields: map[string]flatbuffers.UOffsetT{}}
	schema := child(&flatbuffers.Table{Bytes: s.message, Pos: flatbuffers.GetUOffsetT(s.message)}, messageHeader)
	list := flatbuffers.UOffsetT(schema.Offset(slot(schemaFields)))
	for i := 0; list != 0 && i < schema.VectorLen(list); i++ {
		entry := schema.Vector(list) + flatbuffers.UOffsetT(4*i)
		field := &flatbuffers.Table{Bytes: s.message, Pos: schema.Indirect(entry)}
		s.fields[textAt(field, fieldName)] = field.Pos
	}
	return s, nil
}

func (s *arrowSchema) describe(name string) arrowType {
	if s == nil || s.fields[name] == 0 {
		return arrowType{}
	}
	field := &flatbuffers.Table{Bytes: s.message, Pos: s.fields[name]}
	switch field.GetByteSlot(slot(fieldTypeType), 0) {
	case arrowDuration:
		unit := child(field, fieldType).GetInt16Slot(slot(0), arrowMillisecond)
		return arrowType{ticksPerSecond: [...]float64{1, 1e3, 1e6, 1e9}[unit]}
	case arrowTimestamp:
		return arrowType{zone: findZone(textAt(child(field, fieldType), 1))}
	}
	return arrowType{}
}

// findZone returns nil for a zone that is not known here. It changes only how a time is shown.
func findZone(name string) *time.Location {
	if t, err := time.Parse("-07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone("", offset)
	}
	if zone, err := time.LoadLocation(name); err == nil && zone != time.Local {
		return zone
	}
	return nil
}

// extend returns the schema of a file that is being written, or "" if it cannot be told. The old
// message is embedded whole, so that a copied column refers to its old field, of whatever type.
func (s *arrowSchema) extend(columns []Column, pandas string) string {
	b := flatbuffers.NewBuilder(1024)
	var start flatbuffers.UOffsetT // of the old message, counted from the end as the builder does
	if s != nil {
		b.Prep(8, len(s.message))
		start = b.CreateByteVector(s.message) - 4
	}
	fields := make([]flatbuffers.UOffsetT, len(columns))
	for i, c := range columns {
		switch {
		case c.stored == nil:
			fields[i] = addField(b, c)
		case s == nil || s.fields[c.stored.Name] == 0 || c.Name != c.stored.Name && c.stored.Nested:
			return ""
		case c.Name != c.stored.Name:
			old := &flatbuffers.Table{Bytes: s.message, Pos: s.fields[c.stored.Name]}
			fields[i] = finishField(b, c.Name, old.GetByteSlot(slot(fieldTypeType), 0), start-child(old, fieldType).Pos)
		default:
			fields[i] = start - s.fields[c.Name]
		}
	}
	list := b.CreateVectorOfTables(fields)
	var pairs []flatbuffers.UOffsetT
	if pandas != "" { // Arrow looks for it here, if the file has a schema of Arrow's
		key, value := b.CreateString(pandasKey), b.CreateString(pandas)
		b.StartObject(2)
		b.PrependUOffsetTSlot(0, key, 0)
		b.PrependUOffsetTSlot(1, value, 0)
		pairs = append(pairs, b.EndObject())
	}
	metadata := b.CreateVectorOfTables(pairs)
	b.StartObject(schemaSlots)
	b.PrependUOffsetTSlot(schemaMetadata, metadata, 0)
	b.PrependUOffsetTSlot(schemaFields, list, 0)
	schema := b.EndObject()
	b.StartObject(messageSlots)
	b.PrependInt16Slot(messageVersion, arrowVersion5, 0)
	b.PrependByteSlot(messageHeaderType, arrowHeaderSchema, 0)
	b.PrependUOffsetTSlot(messageHeader, schema, 0)
	b.Finish(b.EndObject())
	message := b.FinishedBytes()
	message = append(message, make([]byte, -len(message)&7)...)
	data := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, continuation), uint32(len(message)))
	return base64.StdEncoding.EncodeToString(append(data, message...))
}

// addField describes a column as Column.node stores it.
func addField(b *flatbuffers.Builder, c Column) flatbuffers.UOffsetT {
	const absent = -1 // no value equals it, so every slot is written
	utc := b.CreateString("UTC")
	b.StartObject(2)
	var member byte
	switch {
	case c.Type == cell.Number && c.Whole:
		member = arrowInt
		b.PrependInt32Slot(0, 64, absent)
		b.PrependBoolSlot(1, true, false)
	case c.Type == cell.Number:
		member = arrowFloat
		b.PrependInt16Slot(0, arrowDouble, absent)
	case c.Type == cell.Boolean:
		member = arrowBool
	case c.Type == cell.Duration:
		member = arrowDuration
		b.PrependInt16Slot(0, arrowMicrosecond, absent)
	case c.Type == cell.Date:
		member = arrowDate
		b.PrependInt16Slot(0, arrowDay, absent)
	case c.Type == cell.Clock:
		member = arrowTime
		b.PrependInt16Slot(0, arrowMicrosecond, absent)
		b.PrependInt32Slot(1, 64, absent)
	case c.Type == cell.Instant:
		member = arrowTimestamp
		b.PrependInt16Slot(0, arrowMicrosecond, absent)
		if c.Zoned {
			b.PrependUOffsetTSlot(1, utc, 0)
		}
	default:
		member = arrowText
	}
	return finishField(b, c.Name, member, b.EndObject())
}

func finishField(b *flatbuffers.Builder, name string, member byte, details flatbuffers.UOffsetT) flatbuffers.UOffsetT {
	text, children := b.CreateString(name), b.CreateVectorOfTables(nil)
	b.StartObject(fieldSlots)
	b.PrependUOffsetTSlot(fieldName, text, 0)
	b.PrependBoolSlot(fieldNullable, true, false)
	b.PrependByteSlot(fieldTypeType, member, 0)
	b.PrependUOffsetTSlot(fieldType, details, 0)
	b.PrependUOffsetTSlot(fieldChildren, children, 0)
	return b.EndObject()
}
