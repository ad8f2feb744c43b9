package table

import (
	"bytes"
	"math"

	"github.com/kernfit/kernfit/internal/cell"
)

// rowReader gives the rows of a batch as cells to write, reusing its memory.
type rowReader struct {
	batch        *Batch
	extra        [][]float64
	given, cells []cell.Value
}

func (r *rowReader) row(row int) []cell.Value {
	b := r.batch
	r.cells = r.cells[:0]
	if b.file == nil {
		for i := range b.Columns {
			r.cells = append(r.cells, b.Columns[i].cell(row))
		}
	} else {
		r.given = b.piece.cells(r.given[:0], b.rows[row])
		for position, i := range b.file.layout.columns {
			if i >= 0 {
				r.cells = append(r.cells, b.passThrough(i, row, cellAt(r.given, position)))
			}
		}
	}
	for _, column := range r.extra {
		r.cells = append(r.cells, numberCell(column[row]))
	}
	return r.cells
}

// passThrough returns a cell as it was given, but for a decimal comma or a date that is not in ISO form.
func (b *Batch) passThrough(i, row int, given *cell.Value) cell.Value {
	c, r, text := &b.Columns[i], &b.file.rules[i], unguard(given.Text)
	switch {
	case given.Type != cell.Text || given.IsEmpty():
		return *given
	case c.Kind != Text && c.isBlank(row):
		return cell.Value{Type: cell.Blank, Text: text}
	case c.Kind == Number:
		return b.passNumber(i, row, text)
	case c.Kind == Time:
		v, _ := b.file.readTime(r, bytes.TrimSpace(text))
		if cell.IsISO(text) {
			v.Text = text
		}
		return v
	case c.Kind == Skip && r.neighbors[cell.Comma] && bytes.IndexByte(text, ',') >= 0:
		if value, _, ok := cell.ReadNumber(text, cell.Comma); ok && !math.IsInf(value, 0) {
			return numberCell(value)
		}
	}
	return cell.Value{Text: text}
}

func (b *Batch) passNumber(i, row int, text []byte) cell.Value {
	c, r := &b.Columns[i], &b.file.rules[i]
	v := numberCell(c.Numbers[row])
	if r.convention != cell.Comma && cell.IsPlainNumber(text) {
		v.Text = text
		return v
	}
	rest, side := cell.CutBound(text)
	_, unit := cell.CutUnit(rest)
	seconds, isDuration := cell.ReadDuration(text)
	truth, isBoolean := cell.ReadBoolean(text)
	switch {
	case isDuration:
		return cell.Value{Type: cell.Duration, Number: seconds, Text: text}
	case isBoolean:
		return cell.Value{Type: cell.Boolean, Number: truth, Text: text}
	case cell.IsFailed(text):
		return cell.Value{Text: text}
	case side == 0 && (unit == nil || string(unit) == "%" && r.unit != "%"):
		return v
	case r.convention != cell.Comma && !r.seen.grouped[cell.Point]:
		return cell.Value{Text: text}
	}
	spelled := v.Append(bytes.Clone(text[:len(text)-len(rest)]))
	if unit != nil && (string(unit) != "%" || r.unit == "%") {
		spelled = append(append(spelled, ' '), unit...)
	}
	return cell.Value{Text: spelled}
}

// guess gives a type to a cell of text, if that would not change it, as it would the codes 007 and 2E7.
func guess(text []byte) cell.Value {
	if cell.IsMissing(text) {
		return cell.Value{Type: cell.Blank, Text: text}
	}
	if value, ok := cell.PlainNumber(text); ok && !looksLikeCode(text) {
		return cell.Value{Type: cell.Number, Number: value, Text: text}
	}
	if value, ok := cell.ReadBoolean(text); ok {
		return cell.Value{Type: cell.Boolean, Number: value, Text: text}
	}
	const fullDate = len("2025-03-04")
	v, ok := cell.ReadTime(text, cell.DayFirst)
	if ok && cell.IsISO(text) && len(text) >= fullDate && v.Type != cell.Clock {
		v.Text = text
		return v
	}
	return cell.Value{Text: text}
}

func looksLikeCode(text []byte) bool {
	const largest = "9223372036854775807" // of 64 bits
	digits := bytes.TrimPrefix(text, []byte("-"))
	n := cell.CountDigits(digits)
	if n > 1 && digits[0] == '0' || n > len(largest) || n == len(largest) && string(digits[:n]) > largest {
		return true
	}
	return n < len(digits) && digits[n]|0x20 == 'e' && cell.CountDigits(digits[n+1:]) > 0
}
