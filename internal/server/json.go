package server

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/serving"
)

// jsonRows reads {"rows": [{...}, ...]} into a table, and writes the rows back with their results.
type jsonRows struct {
	table   kernfit.Table // has a column for each of the model's fields
	rows    []jsonRow
	decoder jsontext.Decoder
	unread  bytes.Buffer
	body    []byte
	cells   []jsonCell // of the row being read, by field
	out     []byte
}

type jsonRow struct {
	text    []byte // the object as it was sent
	clashes bool   // a key may also be the name of a result
}

// jsonCell is what a row has for a field. As in a table's header, the exact name wins over one in another letter case.
type jsonCell struct {
	value        jsontext.Value
	exact, rival bool
}

const wantedShape = `send {"rows": [{"COLUMN": VALUE, ...}, ...]}, or CSV with Content-Type: text/csv`

func (j *jsonRows) read(q *request) error {
	j.reset(q)
	err := j.readBody(q)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%snot valid JSON at byte %d: %w; %s",
			placeOf(syntax.JSONPointer), syntax.ByteOffset+1, syntax.Err, wantedShape)
	}
	return err
}

// placeOf names the row and column that a pointer leads to, if it does.
func placeOf(pointer jsontext.Pointer) string {
	path := slices.Collect(pointer.Tokens())
	if len(path) < 2 || path[0] != "rows" {
		return ""
	}
	row, _ := strconv.Atoi(path[1]) // only an array of rows is entered
	if len(path) == 2 {
		return fmt.Sprintf("row %d: ", row+1)
	}
	return fmt.Sprintf("row %d, column %.60q: ", row+1, path[2])
}

func (j *jsonRows) reset(q *request) {
	fields := q.model.fields
	j.body, j.rows = q.body.Bytes(), j.rows[:0]
	j.unread = *bytes.NewBuffer(j.body) // which the decoder reads in place
	j.decoder.Reset(&j.unread)
	j.cells = slices.Grow(j.cells[:0], len(fields))[:len(fields)]
	j.table.Columns = slices.Grow(j.table.Columns[:0], len(fields))[:len(fields)]
	for i, field := range fields {
		c := &j.table.Columns[i]
		switch field.Kind {
		case kernfit.Categorical:
			*c = kernfit.Column{Name: field.Name, Labels: slices.Grow(c.Labels[:0], 1)}
		case kernfit.Temporal:
			*c = kernfit.Column{Name: field.Name, Times: slices.Grow(c.Times[:0], 1)}
		default:
			*c = kernfit.Column{Name: field.Name, Numbers: slices.Grow(c.Numbers[:0], 1)}
		}
	}
}

// enter reads the bracket that opens an object or array, and reports whether it is the wanted one.
func (j *jsonRows) enter(bracket jsontext.Kind) bool {
	token, err := j.decoder.ReadToken()
	return err == nil && token.Kind() == bracket
}

// value returns the next value as part of the body, which outlives the decoder's next step.
func (j *jsonRows) value() (jsontext.Value, error) {
	v, err := j.decoder.ReadValue()
	end := int(j.decoder.InputOffset())
	return j.body[end-len(v) : end], err
}

// members calls visit at each key of the object that was entered, to read its value, and then leaves the object.
func (j *jsonRows) members(visit func(key []byte) error) error {
	for j.decoder.PeekKind() != '}' {
		key, err := j.value()
		if err == nil {
			err = visit(textOf(key))
		}
		if err != nil {
			return err
		}
	}
	_, err := j.decoder.ReadToken()
	return err
}

// textOf returns the content of a valid string, and any other value as it is written.
func textOf(v jsontext.Value) []byte {
	if v[0] != '"' {
		return v
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return v[1 : len(v)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, v) // the decoder has checked it
	return text
}

func (j *jsonRows) readBody(q *request) error {
	if !j.enter('{') {
		return errors.New("the body is not a JSON object; " + wantedShape)
	}
	var hasRows bool
	var badOption error
	err := j.members(func(key []byte) error {
		if string(key) == "rows" {
			hasRows = true
			return j.readRows(q)
		}
		value, err := j.value()
		if err == nil && badOption == nil {
			badOption = q.options.Set(string(key), string(textOf(value)))
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case !hasRows:
		return errors.New(`the body has no "rows"; ` + wantedShape)
	case len(bytes.TrimSpace(j.body[j.decoder.InputOffset():])) > 0:
		return errors.New("the body goes on after its object; " + wantedShape)
	}
	return badOption
}

func (j *jsonRows) readRows(q *request) error {
	if !j.enter('[') {
		return errors.New(`"rows" is not an array; ` + wantedShape)
	}
	for j.decoder.PeekKind() != ']' {
		if err := q.ticket.addRows(1); err != nil {
			return err
		}
		if err := j.readRow(q.model); err != nil {
			return err
		}
	}
	_, err := j.decoder.ReadToken()
	return err
}

// mostKeys is the limit on a table's columns, and bounds the decoder's memory of a row's keys.
const mostKeys = 5000

func (j *jsonRows) readRow(m *model) error {
	number := len(j.rows) + 1
	if token, err := j.decoder.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '{' {
		return fmt.Errorf("row %d is not an object; %s", number, wantedShape)
	}
	start, keys, clashes := j.decoder.InputOffset()-1, 0, false
	clear(j.cells)
	err := j.members(func(key []byte) error {
		if keys++; keys > mostKeys {
			return fmt.Errorf("row %d is over the limit of %d columns", number, mostKeys)
		}
		if kind := j.decoder.PeekKind(); kind == '{' || kind == '[' {
			if m.reads(string(key)) {
				return fmt.Errorf("row %d, column %.60q: a cell is one value, not an array or object", number, key)
			}
		}
		value, err := j.value()
		if i, ok := m.exact[string(key)]; ok {
			j.cells[i] = jsonCell{value: value, exact: true}
		} else if i, ok := m.folded[names.Fold(string(key))]; ok && !j.cells[i].exact {
			j.cells[i] = jsonCell{value: value, rival: j.cells[i].value != nil}
		}
		clashes = clashes || slices.Contains(m.possible, string(key))
		return err
	})
	if err != nil {
		return err
	}
	j.rows = append(j.rows, jsonRow{j.body[start:j.decoder.InputOffset()], clashes})
	for i, given := range j.cells {
		c := &j.table.Columns[i]
		if given.value == nil && m.required[i] {
			keys, _ := split(j.rows[number-1].text)
			return m.missing(fmt.Sprint("row ", number), c.Name, keys)
		}
		if err := given.appendTo(c); err != nil {
			return fmt.Errorf("row %d, column %q: %w", number, c.Name, err)
		}
	}
	return nil
}

// appendTo adds the cell to a column. Null and blank text are missing cells.
func (c jsonCell) appendTo(column *kernfit.Column) (err error) {
	if c.rival {
		return errors.New("two keys differ only in letter case; send one")
	}
	var text []byte
	if c.value != nil && c.value[0] != 'n' {
		text = bytes.TrimSpace(textOf(c.value))
	}
	switch {
	case column.Labels != nil:
		column.Labels = append(column.Labels, string(text))
	case column.Times != nil:
		var t time.Time
		if len(text) > 0 {
			if t, err = cell.ParseTime(string(text)); err != nil {
				return fmt.Errorf(`%.60s is not a date; write one as "2025-03-04" or "2025-03-04T10:30:00Z"`,
					[]byte(c.value))
			}
		}
		column.Times = append(column.Times, t)
	default:
		v := math.NaN()
		if len(text) > 0 {
			if v, err = strconv.ParseFloat(string(text), 64); err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
				return fmt.Errorf("%.60s is not a finite number; write null for one that is not known", []byte(c.value))
			}
		}
		column.Numbers = append(column.Numbers, v)
	}
	return nil
}

// split returns the keys and values of an object that has been read before, and so is valid.
func split(object []byte) (keys []string, values []jsontext.Value) {
	j := &jsonRows{body: object}
	j.decoder.Reset(bytes.NewBuffer(object))
	j.enter('{')
	_ = j.members(func(key []byte) error {
		value, err := j.value()
		keys, values = append(keys, string(key)), append(values, value)
		return err
	})
	return keys, values
}

// appendOpen appends the row with no closing brace. A key that is also among
// the results gets the suffix "_input", as a table's heading does.
func (r jsonRow) appendOpen(out []byte, results []string) []byte {
	if !r.clashes {
		return append(out, bytes.TrimSpace(r.text[:len(r.text)-1])...)
	}
	keys, values := split(r.text)
	for i, key := range keys {
		for taken := slices.Contains(results, key); taken; taken = slices.Contains(keys, key) {
			key += "_input"
		}
		out = fmt.Appendf(out, "%c%s:%s", "{,"[min(i, 1)], quote(key), []byte(values[i]))
	}
	return out
}

// write sends the answer a piece at a time, so that it is never held whole.
func (j *jsonRows) write(w http.ResponseWriter, results resultNames, answer serving.Answer) {
	w.Header()["Content-Type"] = jsonHeader
	out := j.out[:0]
	out = append(out, `{"rows":[`...)
	for i, row := range j.rows {
		if i > 0 {
			out = append(out, ',')
		}
		out = row.appendOpen(out, results.names)
		for k, column := range answer.Columns {
			if out = append(out, results.keys[k]...); math.IsNaN(column[i]) {
				out = append(out, "null"...)
			} else {
				out = jsontext.AppendFloat(out, column[i], 64)
			}
		}
		if out = append(out, '}'); len(out) > 32<<10 {
			if _, err := w.Write(out); err != nil {
				return
			}
			out = out[:0]
		}
	}
	out = strconv.AppendInt(append(out, `],"warnings":{"incomplete":`...), int64(answer.Warnings.Incomplete), 10)
	out = strconv.AppendInt(append(out, `,"unseen":`...), int64(answer.Warnings.Unseen), 10)
	out = strconv.AppendInt(append(out, `,"outside":`...), int64(answer.Warnings.Outside), 10)
	out = append(out, "}}\n"...)
	_, _ = w.Write(out)
	j.out = out
}
