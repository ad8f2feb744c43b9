package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// scanDecimal reads a plain decimal such as -12.5e-3 at text[pos], and returns it
// correctly rounded with the position after it. The text must go on after the number.
func scanDecimal(text []byte, pos int, mark byte) (value float64, end int, ok bool) {
	const exactDigits = 19
	start := pos
	var sign uint64
	if text[pos] == '-' {
		sign = 1
	}
	pos += int(sign)
	first := pos
	var mantissa uint64
	for ; text[pos]-'0' <= 9; pos++ {
		mantissa = 10*mantissa + uint64(text[pos]-'0')
	}
	digits, exponent := pos-first, 0
	if text[pos] == mark {
		pos++
		fraction := pos
		mantissa, pos = scanDigits(text, pos, mantissa)
		digits, exponent = digits+pos-fraction, fraction-pos
	}
	if digits == 0 {
		return 0, start, false
	}
	if digits > exactDigits {
		for i := first; text[i] == '0' || text[i] == mark && i < pos; i++ {
			if text[i] == '0' {
				digits--
			}
		}
	}
	if text[pos]|0x20 == 'e' {
		power, next := scanExponent(text, pos+1)
		if next < 0 {
			return 0, start, false
		}
		exponent, pos = exponent+power, next
	}
	if digits > exactDigits || exponent > 0 || -exponent >= len(powersOfFive) {
		value, err := strconv.ParseFloat(strings.Replace(string(text[start:pos]), ",", ".", 1), 64)
		return value, pos, err == nil
	}
	return math.Float64frombits(math.Float64bits(divide(mantissa, -exponent)) | sign<<63), pos, true
}

// scanDigits appends the digits at text[pos] to n, eight at a time.
func scanDigits(text []byte, pos int, n uint64) (uint64, int) {
	const ones = 0x0101010101010101
	for pos+8 <= len(text) {
		word := binary.LittleEndian.Uint64(text[pos:]) ^ '0'*ones
		count := bits.TrailingZeros64((word+0x76*ones|word)&(0x80*ones)) / 8 // bytes before one above 9
		word <<= 64 - 8*uint(count)
		word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
		word = (word*100 + word>>16) & 0x0000ffff0000ffff
		word = (word*10000 + word>>32) & 0xffffffff
		n = n*(powersOfFive[count]<<uint(count)) + word
		if count < 8 {
			return n, pos + count
		}
		pos += 8
	}
	for ; text[pos]-'0' <= 9; pos++ {
		n = 10*n + uint64(text[pos]-'0')
	}
	return n, pos
}

// scanExponent reads a signed integer. The end is -1 if there is none.
func scanExponent(text []byte, pos int) (power, end int) {
	sign := 1
	if text[pos] == '-' {
		sign = -1
	}
	if text[pos] == '-' || text[pos] == '+' {
		pos++
	}
	for end = -1; text[pos]-'0' <= 9; end = pos {
		power = min(10*power+int(text[pos]-'0'), 1<<27)
		pos++
	}
	return sign * power, end
}

// powersOfFive holds those below 2^63.
var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for k := 1; k < len(powers); k++ {
		powers[k] = 5 * powers[k-1]
	}
	return powers
}()

// divide returns m / 10^k = m / 5^k / 2^k, correctly rounded. The integer
// quotient has 62 bits or more and its last bit records a remainder, so
// converting it rounds as the exact quotient would.
func divide(m uint64, k int) float64 {
	if m == 0 {
		return 0
	}
	d := powersOfFive[k]
	mShift, dShift := bits.LeadingZeros64(m), bits.LeadingZeros64(d)
	m <<= uint(mShift)
	quotient, remainder := bits.Div64(m>>2, m<<62, d<<uint(dShift))
	if remainder != 0 {
		quotient |= 1
	}
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023-62-mShift+dShift-k)<<52)
}

// A column's numbers or dates are read in one of two conventions.
var (
	decimalMarks = [2]string{"point", "comma"}
	dateOrders   = [2]string{"dmy", "mdy"}
)

const (
	point = iota
	comma
	unsettled = -1
)

// readNumber reads a number as a spreadsheet shows it, under one decimal mark:
// with grouped thousands, a currency sign, a percent sign or a typeset minus.
// It may be infinite.
func readNumber(cell []byte, convention int) (value float64, grouped, ok bool) {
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
	return bytes.EqualFold(cell, []byte("inf")) || bytes.EqualFold(cell, []byte("infinity")) || string(cell) == "∞"
}

// ungroup appends the digits of the whole part to dst. It takes a separator only
// where it parts thousands, or lakhs as in 12,34,567.
func ungroup(dst, cell []byte, separator byte) (digits, rest []byte, grouped bool) {
	n := countDigits(cell)
	dst = append(dst, cell[:n]...)
	digits, rest = dst, cell[n:]
	if n == 0 || n > 3 || cell[0] == '0' {
		return digits, rest, false
	}
	for _, gap := range [...]string{string(rune(separator)), " ", "\u00a0", "\u202f", "\u2009", "'", "’"} {
		all, tail := digits, rest
		for bytes.HasPrefix(tail, []byte(gap)) {
			tail = tail[len(gap):]
			size := countDigits(tail)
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

func countDigits(text []byte) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

// appendNumber appends the shortest digits that read back as value; nothing for NaN.
func appendNumber(dst []byte, value float64) []byte {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return dst
	case size == 0, size >= 1e-4 && size < 1e15:
		return strconv.AppendFloat(dst, value, 'f', -1, 64)
	}
	return strconv.AppendFloat(dst, value, 'e', -1, 64)
}
