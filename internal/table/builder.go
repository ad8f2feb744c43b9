package table

import (
	"math"
	"time"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/cell"
)

// builder fills a batch with cells, under the file's rules. A cell that does not fit is left
// blank and recorded as a flaw, since its row may yet prove to be a total or a note.
type builder struct {
	file   *File
	batch  *Batch
	labels map[string]string
}

// newBuilder makes room for so many rows.
func newBuilder(f *File, p piece, rows int) builder {
	b := &Batch{Columns: make([]Column, len(f.rules)), file: f, piece: p}
	b.Lines, b.rows = make([]int, 0, rows), make([]span, 0, rows)
	for i := range f.rules {
		r, c := &f.rules[i], &b.Columns[i]
		c.Name, c.Kind, c.Format, c.Unit = f.layout.headings[i], r.kind, r.format, r.unit
		switch r.kind {
		case Number:
			c.Numbers = make([]float64, rows)
		case Text:
			c.Labels = make([]string, rows)
		case Time:
			c.Times = make([]time.Time, rows)
		}
	}
	return builder{f, b, map[string]string{}}
}

func (b *builder) addRow(line int, at span) {
	b.batch.Lines, b.batch.rows = append(b.batch.Lines, line), append(b.batch.rows, at)
}

// finish trims the columns to the rows that were added.
func (b *builder) finish() *Batch {
	n := len(b.batch.Lines)
	for i := range b.batch.Columns {
		c := &b.batch.Columns[i]
		c.Numbers, c.Marks = trim(c.Numbers, n), trim(c.Marks, n)
		c.Labels, c.Times = trim(c.Labels, n), trim(c.Times, n)
	}
	return b.batch
}

func trim[T any](values []T, n int) []T {
	if values == nil {
		return nil
	}
	return values[:n:n]
}

func (b *builder) flaw(row, position int, err error) {
	if b.batch.flaws == nil {
		b.batch.flaws = map[int]flaw{}
	}
	if _, known := b.batch.flaws[row]; !known {
		b.batch.flaws[row] = flaw{position, err}
	}
}

// store reads the cell at a position of a row into its column.
func (b *builder) store(position, row, line int, v *cell.Value) {
	i := b.file.layout.column(position)
	if i == unnamed && !v.IsEmpty() {
		const advice = "add one, or put quotes around a cell that holds the delimiter"
		b.flaw(row, position, faultAt(line, "cell %d, %s, has no heading above it; %s",
			position+1, quote(v.String()), advice))
	}
	if i < 0 {
		return
	}
	c, r := &b.batch.Columns[i], &b.file.rules[i]
	var err error
	switch c.Kind {
	case Number:
		var mark frame.Mark
		c.Numbers[row], mark, err = b.file.markedNumber(r, v)
		if mark != frame.Exact && c.Marks == nil {
			c.Marks = make([]frame.Mark, len(c.Numbers))
		}
		if c.Marks != nil {
			c.Marks[row] = mark
		}
	case Time:
		c.Times[row], err = b.file.time(r, v)
	case Text:
		c.Labels[row] = b.label(r, v)
	}
	if err != nil {
		b.flaw(row, position, &fault{line, c.Name, err})
	}
}

func (b *builder) label(r *rule, v *cell.Value) string {
	text := unguard(v.Text)
	if v.Type != cell.Text {
		text = v.Append(nil)
	}
	if cell.IsMissing(text) && r.hint.Format != Verbatim && (r.format != codesFormat || string(text) != "NA") {
		return ""
	}
	label, known := b.labels[string(text)]
	if !known {
		label = string(text)
		b.labels[label] = label
	}
	return label
}

// markedNumber returns NaN for a blank, a failed run or an error.
func (f *File) markedNumber(r *rule, v *cell.Value) (float64, frame.Mark, error) {
	if v.Type != cell.Text {
		value, err := r.typedNumber(v)
		return value, frame.Exact, err
	}
	text, mark := unguard(v.Text), frame.Exact
	switch bound, side := cell.CutBound(text); {
	case cell.IsPlaceholder(text):
		return math.NaN(), frame.Exact, nil
	case !r.hint.Target:
	case cell.IsFailed(text):
		return math.NaN(), frame.Failed, nil
	case side < 0:
		text, mark = bound, frame.Below
	case side > 0:
		text, mark = bound, frame.Above
	}
	value, err := f.number(r, text)
	if err != nil {
		return math.NaN(), frame.Exact, err
	}
	return value, mark, nil
}

func (f *File) number(r *rule, text []byte) (float64, error) {
	bare := cell.TrimUnit(text, r.unit)
	convention, err := f.conventionFor(r, bare)
	if err != nil {
		return 0, err
	}
	if value, _, ok := cell.ReadNumber(bare, convention); ok && !math.IsInf(value, 0) {
		return value, nil
	}
	if seconds, ok := cell.ReadDuration(text); ok && r.secondsPerUnit > 0 {
		return seconds / r.secondsPerUnit, nil
	}
	if value, ok := cell.ReadBoolean(text); ok && r.hint.Kind == Number {
		return value, nil
	}
	return 0, r.misfit(&cell.Value{Text: text})
}

func (r *rule) typedNumber(v *cell.Value) (float64, error) {
	switch {
	case v.Type == cell.Number && v.Percent && r.unit == "%":
		return 100 * v.Number, nil
	case v.Type == cell.Number && !math.IsInf(v.Number, 0), v.Type == cell.Boolean && r.hint.Kind == Number:
		return v.Number, nil
	case v.Type == cell.Duration && r.secondsPerUnit > 0:
		return v.Number / r.secondsPerUnit, nil
	case v.Type == cell.Clock && r.secondsPerUnit > 0:
		return cell.Seconds(v.Time) / r.secondsPerUnit, nil
	}
	return math.NaN(), r.misfit(v)
}

// time returns the zero time for a blank or an error. A duration counts from the start of 1970, as a time of day does.
func (f *File) time(r *rule, v *cell.Value) (time.Time, error) {
	switch {
	case v.Type.IsTime():
		return v.Time, nil
	case v.Type == cell.Duration:
		return cell.FromSeconds(v.Number), nil
	case v.Type != cell.Text:
		return time.Time{}, r.misfit(v)
	case cell.IsPlaceholder(v.Text):
		return time.Time{}, nil
	}
	read, err := f.readTime(r, v.Text)
	return read.Time, err
}

func (f *File) readTime(r *rule, text []byte) (_ cell.Value, err error) {
	order := cell.DayFirst
	if !cell.IsISO(text) {
		if order, err = f.conventionFor(r, text); err != nil {
			return cell.Value{}, err
		}
	}
	if v, ok := cell.ReadTime(text, order); ok {
		return v, nil
	}
	if seconds, ok := cell.ReadDuration(text); ok && r.hint.Kind == Time {
		return cell.Value{Type: cell.Clock, Time: cell.FromSeconds(seconds)}, nil
	}
	return cell.Value{}, r.misfit(&cell.Value{Text: text})
}
