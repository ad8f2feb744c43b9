package cell

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// ReadNumber reads a number as a spreadsheet shows it, under one decimal mark:
// with grouped thousands, a currency sign, a percent sign or a typeset minus.
// It may be infinite.
func ReadNumber(cell []byte, convention int) (value float64, grouped, ok bool) {
	const longest = 400
	if len(cell) > longest {
		return 0, false, false
	}
	mark, separator := ".,"[convention], ",."[convention]
	cell, negative, percent := undecorate(cell)
	if isInfinity(cell) {
		return math.Inf(1), false, true
	}
	var buffer [32]byte
	plain, rest, grouped := ungroup(buffer[:0], cell, separator)
	if len(plain) == 0 && (len(rest) == 0 || rest[0] != mark) {
		return 0, false, false
	}
	for _, b := range bytes.Replace(rest, []byte("−"), []byte("-"), 1) {
		switch {
		case b == mark:
			b = '.'
		case b-'0' > 9 && b|0x20 != 'e' && b != '-' && b != '+':
			return 0, false, false
		}
		plain = append(plain, b)
	}
	if percent {
		plain = append(plain, "e-2"...)
	}
	value, err := strconv.ParseFloat(string(plain), 64)
	if negative {
		value = -value
	}
	return value, grouped, err == nil || errors.Is(err, strconv.ErrRange)
}

func undecorate(cell []byte) (bare []byte, negative, percent bool) {
	const currency = "$€£¥₹ \u00a0\u202f"
	if n := len(cell); n > 0 && cell[0]-'0' <= 9 && cell[n-1]-'0' <= 9 {
		return cell, false, false
	}
	cell, percent = bytes.CutSuffix(cell, []byte("%"))
	cell = bytes.Trim(cell, currency)
	if n := len(cell); n > 2 && cell[0] == '(' && cell[n-1] == ')' {
		return bytes.Trim(cell[1:n-1], currency), true, percent
	}
	for _, sign := range []string{"-", "−", "–", "+"} {
		if rest, found := bytes.CutPrefix(cell, []byte(sign)); found {
			return bytes.TrimLeft(rest, currency), sign != "+", percent
		}
	}
	return cell, false, percent
}

func isInfinity(cell []byte) bool {
	if len(cell) != len("inf") && len(cell) != len("infinity") {
		return false
	}
	return bytes.EqualFold(cell, []byte("inf")) || bytes.EqualFold(cell, []byte("infinity")) || string(cell) == "∞"
}

// ungroup appends the digits of the whole part to dst. It takes a separator only
// where it parts thousands, or lakhs as in 12,34,567.
func ungroup(dst, cell []byte, separator byte) (digits, rest []byte, grouped bool) {
	n := CountDigits(cell)
	dst = append(dst, cell[:n]...)
	digits, rest = dst, cell[n:]
	if n == 0 || n > 3 || cell[0] == '0' {
		return digits, rest, false
	}
	for _, gap := range [...]string{string(rune(separator)), " ", "\u00a0", "\u202f", "\u2009", "'", "’"} {
		all, tail := digits, rest
		for bytes.HasPrefix(tail, []byte(gap)) {
			tail = tail[len(gap):]
			size := CountDigits(tail)
			if size != 3 && (size != 2 || gap != ",") {
				break
			}
			if all, tail = append(all, tail[:size]...), tail[size:]; size == 3 {
				digits, rest, grouped = all, tail, true
			}
		}
		if grouped {
			break
		}
	}
	return digits, rest, grouped
}

// CountDigits returns the number of digits with which text starts.
func CountDigits(text []byte) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

// AppendNumber appends the shortest digits that read back as value; nothing for NaN.
func AppendNumber(dst []byte, value float64) []byte {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return dst
	case size == 0, size >= 1e-4 && size < 1e15:
		return strconv.AppendFloat(dst, value, 'f', -1, 64)
	}
	return strconv.AppendFloat(dst, value, 'e', -1, 64)
}
