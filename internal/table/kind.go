package table

import (
	"math/bits"

	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/names"
)

// values returns the number of cells that are numbers, durations or times.
func (t *tally) values() int { return t.numbers.count + t.times.count + t.count[duration] }

// isMixed reports whether a column has words that would change how its other cells are read.
func (t *tally) isMixed() bool {
	words := t.count[word]
	return words > 0 && t.values() > 0 || t.count[spelledNA] > 0 && t.count[code] > 0 && t.count[code] < words
}

// majority is Text only if most cells are words, so a typo cannot make categories of numbers.
func (t *tally) majority(hint Hint) Kind {
	switch {
	case hint.Kind == Text, hint.Kind == Skip:
		return hint.Kind
	case hint.Target && t.isTwoWords():
		return Text
	case hint.Target:
		return Number
	case hint.Kind != Unknown:
		return hint.Kind
	case t.count[word] > t.values() || t.unitsAreLabels():
		return Text
	case t.times.count > t.numbers.count+t.count[duration] && !t.isElapsed():
		return Time
	}
	return Number
}

// kind also finds the columns whose numbers are labels.
func (t *tally) kind(hint Hint) Kind {
	kind := t.majority(hint)
	if kind == Number && hint.Kind == Unknown && !hint.Target && (t.hasCodes() || t.hasFewLevels() || t.isAllBounds()) {
		return Text
	}
	return kind
}

// isTwoWords reports whether a target is such as pass and fail. A target whose runs all failed is numeric.
func (t *tally) isTwoWords() bool {
	if t.values() > 0 || t.count[word] == t.count[failed] {
		return false
	}
	words := map[string]bool{}
	for _, text := range t.distinct {
		words[names.FoldLabel(text)] = true
	}
	return len(words) <= 2
}

// isElapsed reports whether the times are all hours and minutes, and some pass a day.
func (t *tally) isElapsed() bool { return t.count[duration] > 0 && t.times.count == t.count[clock] }

// hasCodes reports whether the numbers are such as 00313.
func (t *tally) hasCodes() bool {
	return t.count[padded] > 0 && 4*(t.count[fractional]-t.count[lettered]) < t.numbers.count
}

// hasFewLevels reports whether the cells are such as 4, 6, 8 and rotary.
func (t *tally) hasFewLevels() bool {
	repeated := t.numbers.count+t.count[word] >= 2*len(t.distinct) || t.count[withUnit] > 0
	small := t.count[fractional] == 0 && t.lengths < 1<<5 && t.count[bound] == 0 && t.values() == t.numbers.count
	return t.count[word] > 0 && t.count[mistyped] == 0 && len(t.distinct) <= fewLevels && repeated && small
}

// isAllBounds reports whether the cells are classes such as <50 and >50.
func (t *tally) isAllBounds() bool {
	return t.count[bound] > 0 && t.count[bound] == t.values() && len(t.distinct) <= fewLevels
}

// unitsAreLabels reports whether what follows the numbers is part of a name, as in 1A and 1B, or 500 mg and 1 g.
func (t *tally) unitsAreLabels() bool {
	switch {
	case 2*t.count[withUnit] <= t.numbers.count:
		return false
	case t.count[fractional] > 0 && t.count[strangeUnit] == 0:
		return false
	case t.otherUnit.text != "":
		return t.count[strangeUnit] > 0 || t.count[spacedUnit] == 0 || len(t.distinct) <= fewLevels
	}
	return t.count[word] > 0 && t.count[spacedUnit] == 0 && len(t.unit) == 1
}

// cellUnit returns the unit that the cells repeat. One on a few cells must be beyond doubt.
func (t *tally) cellUnit() string {
	_, common := cell.CanonicalUnit(t.unit)
	if 2*t.count[withUnit] > t.numbers.count || common && (t.count[spacedUnit] > 0 || len(t.unit) > 1) {
		return t.unit
	}
	return ""
}

// areCodes reports whether the labels are such as EU and AS, among which NA is one more.
func (t *tally) areCodes() bool {
	return t.count[longCode] > 0 && t.count[code] == t.count[word]+t.values()
}

// looksDaily reports whether dates such as Jan-21 run through the days of a month before the month changes.
func (t *tally) looksDaily() bool {
	const days = 1<<32 - 2 // 1 to 31
	numbers := t.dayNumbers[0]
	if t.dayNumbers[1] != 0 || numbers&^days != 0 || t.count[otherMonth] == 0 {
		return false
	}
	return t.count[sameMonth] > t.count[otherMonth] && bits.Len64(numbers)-bits.TrailingZeros64(numbers) > 20
}

// mayBePadded reports whether a later cell could be a code, as all so far have the same several digits.
func (t *tally) mayBePadded() bool {
	return t.count[fractional] == 0 && bits.OnesCount64(t.lengths) == 1 && t.lengths >= 1<<3
}
