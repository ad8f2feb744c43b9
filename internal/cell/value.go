// Package cell reads numbers, dates and durations as people write them. Tables, flags and specs all use it.
package cell

import (
	"bytes"
	"math"
	"strconv"
	"time"
)

// Type is what a cell holds.
type Type uint8

// The types of cell.
const (
	Text     Type = iota // words, or anything that is not read yet
	Blank                // no value, however that is spelled
	Number               // in Number
	Boolean              // 1 or 0, in Number
	Duration             // seconds, in Number
	Date                 // in Time
	Instant              // a date and time, in Time
	Clock                // a time of day, in Time, on 1 January 1970
)

// IsTime reports whether a cell of this type has its value in Time.
func (t Type) IsTime() bool { return t >= Date }

// Value is one cell. The zero Value is an empty one.
type Value struct {
	Type    Type
	Zoned   bool   // the time had an offset or a zone
	Percent bool   // the number is shown as a percentage
	Text    []byte // for a Type other than Text, an exact spelling if there is one
	Number  float64
	Time    time.Time // in UTC, unless it had another offset
}

// IsEmpty reports whether the cell has nothing in it.
func (v *Value) IsEmpty() bool { return v.Type <= Blank && len(v.Text) == 0 }

// Append appends the cell as text: its own spelling, or else one with a decimal point or in ISO form.
func (v *Value) Append(dst []byte) []byte {
	switch {
	case v.Text != nil || v.Type <= Blank:
		return append(dst, v.Text...)
	case v.Type == Number:
		return AppendNumber(dst, v.Number)
	case v.Type == Boolean:
		return strconv.AppendBool(dst, v.Number != 0)
	case v.Type == Duration:
		return appendDuration(dst, v.Number)
	case v.Type == Clock:
		return appendDuration(dst, Seconds(v.Time))
	case v.Zoned:
		return v.Time.AppendFormat(dst, time.RFC3339Nano)
	}
	return appendTime(dst, v.Time)
}

func (v *Value) String() string { return string(v.Append(nil)) }

// Seconds returns the seconds since 1970 began.
func Seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

// FromSeconds is the inverse of Seconds.
func FromSeconds(seconds float64) time.Time {
	whole, fraction := math.Modf(seconds)
	return time.Unix(int64(whole), int64(math.Round(fraction*1e9))).UTC()
}

// IsMissing reports whether text is what a program writes for no value. It goes
// by exact spellings, because Na and None are good labels.
func IsMissing(text []byte) bool {
	switch string(text) {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan", "NaT", "NULL", "null":
		return true
	}
	return false
}

// IsPlaceholder reports whether text stands for no value among numbers or times. Among words it may be a label.
func IsPlaceholder(text []byte) bool {
	switch string(text) {
	case "-", "--", "---", "–", "—", "−", "?", "??", "???", ".", "..", "...", "…",
		"na", "n.a.", "N.A.", "N/a", "missing", "Missing", "MISSING", `\N`:
		return true
	}
	return IsMissing(text)
}

// ReadBoolean reads true as 1 and false as 0, in any letter case.
func ReadBoolean(text []byte) (value float64, ok bool) {
	if bytes.EqualFold(text, []byte("true")) {
		return 1, true
	}
	return 0, bytes.EqualFold(text, []byte("false"))
}

// IsFailed reports whether text says that a run gave no result.
func IsFailed(text []byte) bool {
	const word = "failed"
	return (len(text) == len("fail") || len(text) == len(word)) && bytes.EqualFold(text, []byte(word[:len(text)]))
}

// CutBound takes the sign from a bound such as <0.5 or ≥ 100. The side is -1
// for a value below the rest, 1 for one above it, and 0 if there is no such sign.
func CutBound(text []byte) (rest []byte, side int) {
	if len(text) == 0 || text[0] != '<' && text[0] != '>' && text[0] != "≤"[0] {
		return text, 0
	}
	for i, sign := range [...]string{"<=", ">=", "<", ">", "≤", "≥"} {
		if rest, found := bytes.CutPrefix(text, []byte(sign)); found {
			return bytes.TrimSpace(rest), 2*(i%2) - 1
		}
	}
	return text, 0
}
