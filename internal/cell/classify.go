package cell

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// A number is read under one of two decimal marks, and a date in one of two orders. Each is a convention.
const (
	Point, DayFirst   = 0, 0
	Comma, MonthFirst = 1, 1
	Unsettled         = -1
)

// Reading is what a cell's text says of itself.
type Reading struct {
	Type      Type    // Number, Duration, a time, or else Text
	Only      int     // the one convention under which it can be read, or Unsettled
	Ambiguous bool    // it has a different value under each convention
	Grouped   [2]bool // under each convention, it has a thousands separator
}

// Classify tells numbers and times from words.
func Classify(text []byte) Reading {
	if n := CountDigits(text); n > 0 && n == len(text) {
		return Reading{Type: Number, Only: Unsettled}
	}
	if !slices.ContainsFunc(text, func(b byte) bool { return b-'0' <= 9 }) && !isInfinity(trimSign(text)) {
		return Reading{Type: Text, Only: Unsettled}
	}
	_, fraction, found := bytes.Cut(text, []byte("."))
	if found && CountDigits(fraction) != 3 && IsPlainNumber(text) {
		return Reading{Type: Number, Only: Point}
	}
	a, groupedA, okA := ReadNumber(text, Point)
	b, groupedB, okB := ReadNumber(text, Comma)
	if okA || okB {
		r := underConventions(Number, okA, okB, a != b)
		r.Grouped = [2]bool{groupedA && okA, groupedB && okB}
		return r
	}
	s, okS := ReadTime(text, DayFirst)
	if okS && IsISO(text) {
		return Reading{Type: s.Type, Only: Unsettled}
	}
	if t, okT := ReadTime(text, MonthFirst); okS || okT {
		return underConventions(max(s.Type, t.Type), okS, okT, !s.Time.Equal(t.Time))
	}
	if _, ok := ReadDuration(text); ok {
		return Reading{Type: Duration, Only: Unsettled}
	}
	return Reading{Type: Text, Only: Unsettled}
}

func trimSign(text []byte) []byte {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:]
	}
	return text
}

func underConventions(t Type, first, second, differ bool) Reading {
	switch {
	case !first:
		return Reading{Type: t, Only: 1}
	case !second:
		return Reading{Type: t, Only: 0}
	}
	return Reading{Type: t, Only: Unsettled, Ambiguous: differ}
}

// ParseNumber reads a finite number that stands alone, such as 1.5, 0,75, 1,234.5 or 95% for 0.95.
// The unit, which may be empty, is that of the quantity: the text may end in it, and if it is a
// unit of time the text may be a duration such as 1:30:00. In the unit %, 95% is 95.
func ParseNumber(text, unit string) (float64, error) {
	bare := []byte(strings.TrimSpace(text))
	if perUnit, ok := SecondsPer(unit); ok {
		if seconds, ok := ReadDuration(bare); ok {
			return seconds / perUnit, nil
		}
	}
	bare = TrimUnit(bare, unit)
	r := Classify(bare)
	if r.Ambiguous && r.Type == Number && bytes.IndexByte(bare, ',') >= 0 {
		return 0, fmt.Errorf("%.60q could have a decimal comma or a thousands separator; write no comma", text)
	}
	value, _, ok := ReadNumber(bare, max(r.Only, Point))
	if !ok || math.IsInf(value, 0) {
		return 0, fmt.Errorf("%.60q is not a finite number", text)
	}
	return value, nil
}

// ParseTime reads a date or time that has one meaning, such as 2025-03-04, 2025-03,
// 2025 Q1 or 2025-03-04T10:30:00+01:00. Without an offset it is in UTC.
func ParseTime(text string) (time.Time, error) {
	bare := []byte(strings.TrimSpace(text))
	r := Classify(bare)
	if !r.Type.IsTime() || r.Ambiguous {
		return time.Time{}, fmt.Errorf("%.60q is not a date; write it as 2025-03-04 or 2025-03-04T10:30:00", text)
	}
	v, _ := ReadTime(bare, max(r.Only, DayFirst))
	return v.Time, nil
}
