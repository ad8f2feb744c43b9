package table

import (
	"bytes"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/cell"
)

// example is a cell to show in a message.
type example struct {
	text string
	line int
}

func (e *example) keepFirst(later example) {
	if e.text == "" {
		*e = later
	}
}

// evidence sums up what a column's numbers, or its times, say of their convention.
type evidence struct {
	count          int
	votes          [2]int // cells that can be read under one convention only
	grouped        [2]bool
	clearlyGrouped bool    // a cell such as 1,234.5 shows that commas part thousands
	ambiguous      example // the first cell with two meanings
}

func (e *evidence) add(r cell.Reading, text []byte, line int) {
	e.count++
	e.grouped = [2]bool{e.grouped[0] || r.Grouped[0], e.grouped[1] || r.Grouped[1]}
	if r.Only != cell.Unsettled {
		e.votes[r.Only]++
	}
	if r.Only == cell.Point && r.Grouped[cell.Point] && bytes.IndexByte(text, ',') >= 0 {
		e.clearlyGrouped = true
	}
	if r.Ambiguous && e.ambiguous.text == "" {
		e.ambiguous = example{string(text), line}
	}
}

func (e *evidence) merge(later evidence) {
	e.count += later.count
	e.clearlyGrouped = e.clearlyGrouped || later.clearlyGrouped
	for i := range e.votes {
		e.votes[i] += later.votes[i]
		e.grouped[i] = e.grouped[i] || later.grouped[i]
	}
	e.ambiguous.keepFirst(later.ambiguous)
}

// winner returns the convention with the most votes, or Unsettled if there are none.
func winner(votes [2]int) int {
	switch {
	case votes[1] > votes[0]:
		return 1
	case votes[0] > 0:
		return 0
	}
	return cell.Unsettled
}

// trait is something that a cell can be. One cell may be several.
type trait int

const (
	word        trait = iota // no value of any sort
	mistyped                 // a word that looks like a slip in a number, such as 4o
	code                     // a word of a few capitals, such as EU
	longCode                 // of more than one
	spelledNA                // the letters NA
	placeholder              // such as a dash
	failed                   // a run with no result
	bound                    // such as <7
	duration                 // such as 36:15:00
	clock                    // a time of day
	fractional               // a number that is not written as a whole one
	lettered                 // a number whose only other sign is an E, as in 2E7
	padded                   // a whole number with a leading zero
	percentage               // such as 12%
	withUnit                 // a number followed by a unit
	spacedUnit               // with a space between
	strangeUnit              // that is not a common one
	sameMonth                // a date such as Jan-21 in the month of the one before, with another number
	otherMonth               // in another month
	traits
)

// fewLevels is the most different cells that a column of numbers and words may have, to be a category.
const fewLevels = 12

// tally sums up the cells of a column.
type tally struct {
	numbers, times evidence
	count          [traits]int
	distinct       []string  // the first few different cells, decimals aside: one more than fewLevels if there are many
	lengths        uint64    // a bit for each length of a whole number
	dayNumbers     [2]uint64 // a bit for each number in a date such as Jan-21

	unit                         string  // the first
	otherUnit, aBound, monthYear example // the first cell with another unit, the first bound, the first Jan-21
	lastMonth, lastNumber        int
}

func (t *tally) add(v *cell.Value, line int) {
	if v.Type != cell.Text {
		t.addTyped(v)
		return
	}
	text := v.Text
	if cell.IsPlaceholder(text) {
		t.countIf(spelledNA, string(text) == "NA")
		t.countIf(placeholder, !cell.IsMissing(text))
		return
	}
	r := cell.Classify(text)
	if r.Type != cell.Number || r.Only == cell.Unsettled && !r.Ambiguous {
		t.remember(text)
	}
	switch {
	case r.Type == cell.Number:
		t.addNumber(r, text, line)
	case r.Type == cell.Duration:
		t.count[duration]++
	case r.Type.IsTime():
		t.times.add(r, text, line)
		t.countIf(clock, r.Type == cell.Clock)
		t.addMonth(text, line)
	default:
		t.addOther(unguard(text), line)
	}
}

func (t *tally) countIf(which trait, holds bool) {
	if holds {
		t.count[which]++
	}
}

func (t *tally) remember(text []byte) {
	if len(t.distinct) > fewLevels {
		return
	}
	for _, known := range t.distinct {
		if known == string(text) {
			return
		}
	}
	t.distinct = append(t.distinct, string(text))
}

func (t *tally) addTyped(v *cell.Value) {
	if len(t.distinct) <= fewLevels {
		t.remember(v.Append(nil))
	}
	switch v.Type {
	case cell.Number:
		t.numbers.count++
		t.countIf(fractional, v.Number != math.Trunc(v.Number))
		t.countIf(percentage, v.Percent)
	case cell.Boolean:
		t.count[word]++
	case cell.Duration:
		t.count[duration]++
	default:
		t.times.count++
		t.countIf(clock, v.Type == cell.Clock)
	}
}

func (t *tally) addNumber(r cell.Reading, text []byte, line int) {
	t.numbers.add(r, text, line)
	digits := bytes.TrimLeft(text, "+-")
	if cell.CountDigits(digits) < len(digits) {
		t.count[fractional]++
		t.countIf(percentage, text[len(text)-1] == '%')
		t.countIf(lettered, bytes.EqualFold(bytes.Trim(text, "0123456789"), []byte("e")))
		return
	}
	t.lengths |= 1 << min(len(text), 63)
	t.countIf(padded, len(text) > 1 && text[0] == '0')
}

func (t *tally) addMonth(text []byte, line int) {
	month, number, ok := cell.MonthAndNumber(text)
	if !ok {
		return
	}
	if t.monthYear.text == "" {
		t.monthYear = example{string(text), line}
	} else {
		t.countIf(sameMonth, month == t.lastMonth && number != t.lastNumber)
		t.countIf(otherMonth, month != t.lastMonth)
	}
	t.lastMonth, t.lastNumber = month, number
	t.dayNumbers[number/64] |= 1 << (number % 64)
}

// addOther counts a cell that is not simply a number or a time.
func (t *tally) addOther(text []byte, line int) {
	rest, side := cell.CutBound(text)
	number, unit := cutQuantity(rest)
	if side != 0 || unit != nil {
		if r := cell.Classify(number); r.Type == cell.Number {
			t.addNumber(r, number, line)
			t.addUnit(rest, unit, line)
			if t.countIf(bound, side != 0); side != 0 && t.aBound.text == "" {
				t.aBound = example{string(text), line}
			}
			return
		}
	}
	t.count[word]++
	t.countIf(failed, cell.IsFailed(text))
	t.countIf(mistyped, looksMistyped(text))
	if isCode(text) {
		t.count[code]++
		t.countIf(longCode, len(text) > 1)
	}
}

func (t *tally) addUnit(text, unit []byte, line int) {
	if unit == nil {
		return
	}
	t.count[withUnit]++
	t.countIf(spacedUnit, text[len(text)-len(unit)-1]-'0' > 9)
	if t.unit == string(unit) {
		return
	}
	_, common := cell.CanonicalUnit(string(unit))
	t.countIf(strangeUnit, !common)
	if t.unit == "" {
		t.unit = string(unit)
	} else if t.otherUnit.text == "" && !cell.SameUnit(t.unit, string(unit)) {
		t.otherUnit = example{string(text), line}
	}
}

// cutQuantity splits a number from its unit. A unit that touches the number must be a common one, since 2b is a label.
func cutQuantity(text []byte) (number, unit []byte) {
	number, unit = cell.CutUnit(text)
	if unit == nil || len(number)+len(unit) < len(text) {
		return number, unit
	}
	if _, common := cell.CanonicalUnit(string(unit)); !common {
		return text, nil
	}
	return number, unit
}

func looksMistyped(text []byte) bool {
	return hasDigit(text) || len(text) == 0 || text[0] == '#' || len(text) == 1 && text[0] >= 'A'
}

func isCode(text []byte) bool {
	const longest = 5
	if len(text) > longest || slices.ContainsFunc(text, func(b byte) bool { return b-'A' >= 26 }) {
		return false
	}
	return !slices.Contains([]string{"TRUE", "FALSE", "YES", "PASS", "FAIL"}, string(text))
}

func (t *tally) merge(later *tally) {
	t.numbers.merge(later.numbers)
	t.times.merge(later.times)
	for i, n := range later.count {
		t.count[i] += n
	}
	for _, text := range later.distinct {
		t.remember([]byte(text))
	}
	t.lengths |= later.lengths
	t.dayNumbers = [2]uint64{t.dayNumbers[0] | later.dayNumbers[0], t.dayNumbers[1] | later.dayNumbers[1]}
	t.aBound.keepFirst(later.aBound)
	t.monthYear.keepFirst(later.monthYear)
	if t.unit == "" {
		t.unit = later.unit
	}
	// A change of unit between two pieces has no example, so it is found as a cell that does not fit.
	t.otherUnit.keepFirst(later.otherUnit)
}
