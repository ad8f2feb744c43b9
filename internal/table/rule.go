package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/kernfit/kernfit/internal/cell"
)

// rule says how the cells of a column are read.
type rule struct {
	hint           Hint
	kind           Kind
	format, unit   string
	secondsPerUnit float64 // if durations are read as its numbers
	convention     int     // Unsettled if no surveyed cell depends on it
	seen           evidence
	neighbors      [2]bool // the decimal marks that the table's columns clearly use
	notes          []string
}

// serves reports whether a rule from an earlier pass reads a column as a hint asks.
func (r rule) serves(hint Hint) bool {
	return hint == r.hint || hint.Kind == r.kind && hint.Target == r.hint.Target
}

// The formats of a column, beside its decimal mark or its order of dates.
const (
	groupedSuffix  = ", grouped"
	codesFormat    = "codes"
	durationFormat = "duration"
)

// Verbatim is the Format of a Hint of Text that has no word taken for a blank.
const Verbatim = "verbatim"

// settle makes a rule for every column, even if it returns an error.
func (f *File) settle(hints []Hint, tallies []tally, kindOf func(*tally, Hint) Kind) ([]rule, error) {
	rules := make([]rule, len(hints))
	var neighbors [2]bool
	for i := range rules {
		rules[i] = rule{hint: hints[i], kind: kindOf(&tallies[i], hints[i]), convention: cell.Unsettled}
		if mark := winner(tallies[i].numbers.votes); rules[i].kind == Number && mark != cell.Unsettled {
			neighbors[mark] = true
		}
	}
	var first error
	for i := range rules {
		rules[i].neighbors = neighbors
		if err := f.settleColumn(i, &rules[i], &tallies[i]); first == nil {
			first = err
		}
	}
	return rules, first
}

func (f *File) settleColumn(i int, r *rule, t *tally) error {
	heading := f.layout.headings[i]
	if r.kind != Skip && f.layout.declared != nil && f.layout.declared[i].Nested {
		return fmt.Errorf("column %s holds lists or records; leave it out with --ignore, or flatten it", quote(heading))
	}
	at, err := example{line: f.layout.line}, error(nil)
	switch r.kind {
	case Text:
		r.settleLabels(heading, t)
	case Time:
		at, err = f.settleTimes(r, t)
	case Number:
		if i < len(f.layout.units) {
			r.unit = f.layout.units[i]
		}
		at, err = f.settleNumbers(r, t)
	}
	if err != nil {
		return &fault{max(at.line, f.layout.line), heading, err}
	}
	if r.kind == Number && t.count[withUnit] > 0 && r.hint.Unit == "" && r.unit != "" {
		r.notes = append(r.notes, fmt.Sprintf("read %s as numbers in %s", heading, r.unit))
	}
	if n := t.count[placeholder]; n > 0 && r.kind != Text {
		r.notes = append(r.notes, fmt.Sprintf("took marks such as - and ? in %s for blanks", heading))
	}
	return nil
}

func (r *rule) settleLabels(heading string, t *tally) {
	if r.hint.Format == codesFormat || r.hint.Format == "" && t.areCodes() {
		r.format = codesFormat
	}
	if r.hint.Kind != Unknown {
		return
	}
	switch {
	case t.majority(r.hint) == Number:
		r.notes = append(r.notes, fmt.Sprintf("read %s as labels, since it has cells such as %s", heading, t.oddCell()))
	case r.format == codesFormat && t.count[spelledNA] > 0:
		r.notes = append(r.notes, fmt.Sprintf("read NA in %s as a label, like the codes beside it", heading))
	}
}

// oddCell returns a cell that is no ordinary number.
func (t *tally) oddCell() string {
	for _, text := range t.distinct {
		if !cell.IsPlainNumber([]byte(text)) || len(text) > 1 && text[0] == '0' && text[1] != '.' {
			return quote(text)
		}
	}
	return "007"
}

func (f *File) settleTimes(r *rule, t *tally) (at example, err error) {
	if t.looksDaily() {
		return t.monthYear, fmt.Errorf("%s could end in a year or a day; write the dates with their years in full",
			quote(t.monthYear.text))
	}
	r.seen = t.times
	if r.convention, err = f.convention(r, r.seen.ambiguous.text); r.convention != cell.Unsettled {
		r.format = dateOrders[r.convention]
	}
	return r.seen.ambiguous, err
}

func (f *File) settleNumbers(r *rule, t *tally) (at example, err error) {
	if at, err := r.settleUnit(t); err != nil {
		return at, err
	}
	if t.count[bound] > 0 && !r.hint.Target {
		return t.aBound, r.misfit(&cell.Value{Text: []byte(t.aBound.text)})
	}
	r.seen = t.numbers
	if r.convention, err = f.convention(r, r.seen.ambiguous.text); err != nil {
		return r.seen.ambiguous, err
	}
	switch {
	case r.convention != cell.Unsettled && r.seen.grouped[r.convention]:
		r.format = decimalMarks[r.convention] + groupedSuffix
	case r.convention != cell.Unsettled:
		r.format = decimalMarks[r.convention]
	case f.layout.typed:
		r.format = decimalMarks[cell.Point]
	}
	return example{}, r.settleDurations(t)
}

// settleUnit weighs the unit in the cells, then the one below the heading, then the model's.
func (r *rule) settleUnit(t *tally) (example, error) {
	if r.unit == "%" && t.count[percentage] > 0 {
		r.unit = "" // the cells are read as fractions
	}
	if unit := t.cellUnit(); unit != "" {
		r.unit = unit
	}
	if t.otherUnit.text != "" && t.cellUnit() != "" {
		return t.otherUnit, fmt.Errorf("%s is not in %s, as the cells above it are; write the column in one unit",
			quote(t.otherUnit.text), t.unit)
	}
	given, common := cell.CanonicalUnit(r.unit)
	fitted, fittedIsCommon := cell.CanonicalUnit(r.hint.Unit)
	if common && fittedIsCommon && given != fitted {
		return example{}, fmt.Errorf("the column is in %s, and the model was fitted in %s; convert it",
			r.unit, r.hint.Unit)
	}
	if r.unit == "" {
		r.unit = r.hint.Unit
	}
	return example{}, nil
}

// settleDurations reads elapsed times in the column's unit of time, or else in seconds.
func (r *rule) settleDurations(t *tally) error {
	elapsed := t.count[duration] + t.count[clock]
	fitted := r.hint.Kind == Number && (!r.hint.Target || r.hint.Format != "")
	perUnit, isTime := cell.SecondsPer(r.unit)
	switch {
	case r.hint.Format == durationFormat && !isTime:
		r.unit, r.secondsPerUnit = "s", 1
	case elapsed <= t.numbers.count && r.hint.Format != durationFormat:
		return nil // any such cell is a misfit
	case isTime:
		r.secondsPerUnit = perUnit
	case fitted:
		return errors.New("the column holds durations, and the model was fitted on plain numbers; " +
			"give numbers in that unit, or fit again on durations")
	case t.numbers.count > 0:
		return errors.New("the column mixes durations and plain numbers; write all as hours:minutes:seconds")
	default:
		r.unit, r.secondsPerUnit = "s", 1
	}
	r.format = durationFormat
	return nil
}

// misfit explains a cell that its column's rule cannot read.
func (r *rule) misfit(v *cell.Value) error {
	text := v.Append(nil)
	value, _, _ := cell.ReadNumber(bytes.ReplaceAll(text, []byte(","), []byte(".")), cell.Point)
	number, unit := cutQuantity(text)
	reading, convention := cell.Classify(number), max(r.convention, 0)
	bounded, side := cell.CutBound(text)
	var cause string
	switch {
	case math.IsInf(value, 0):
		cause = "is infinite; give a finite value or leave the cell blank"
	case r.kind == Number && unit != nil && r.unit != "" && !cell.SameUnit(string(unit), r.unit):
		cause = fmt.Sprintf("is not in %s; write the column in one unit", r.unit)
	case r.kind == Number && reading.Type == cell.Number && (unit == nil || r.unit != ""):
		cause = fmt.Sprintf("does not have the column's decimal %s; correct it, or check --decimal",
			decimalMarks[convention])
	case r.kind == Time && reading.Type.IsTime():
		cause = fmt.Sprintf("is not in the column's order, %s; correct it, or check --dates", dateOrders[convention])
	case r.kind == Number && side != 0 && isMeasure(&cell.Value{Text: bounded}):
		cause = "is a bound, which only a target can have; " + r.advice("write the number to use")
	case r.kind == Time:
		cause = "is not a date or time; " + r.advice("correct it")
	default:
		cause = "is not a number; " + r.advice("correct it")
	}
	return errors.New(quote(strings.TrimSpace(string(text))) + " " + cause)
}

func (r *rule) advice(first string) string {
	if r.hint.Kind != Unknown || r.hint.Target {
		return first + " or leave it blank"
	}
	return first + ", leave it blank, or list the column under categorical in a spec"
}
