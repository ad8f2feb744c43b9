package cell

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// ScanDecimal reads a plain decimal such as -12.5e-3 at text[pos], and returns it
// correctly rounded with the position after it. The text must go on after the number.
func ScanDecimal(text []byte, pos int, mark byte) (value float64, end int, ok bool) {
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

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12}

// divide returns m / 10^k = m / 5^k / 2^k, correctly rounded. The integer
// quotient has 62 bits or more and its last bit records a remainder, so
// converting it rounds as the exact quotient would.
func divide(m uint64, k int) float64 {
	if k < len(powersOfTen) && m < 1<<53 {
		return float64(int64(m)) / powersOfTen[k] // both are exact, so only the quotient is rounded
	}
	if m == 0 {
		return 0
	}
	// 5^k has floor(k log2 5) + 1 bits, and 1189/512 is near enough to log2 5 for every k in the table.
	d := powersOfFive[k]
	mShift, dShift := bits.LeadingZeros64(m), 63-k*1189>>9
	m <<= uint(mShift)
	quotient, remainder := bits.Div64(m>>2, m<<62, d<<uint(dShift))
	if remainder != 0 {
		quotient |= 1
	}
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023-62-mShift+dShift-k)<<52)
}

// PlainNumber reads a cell that is a finite number as a program would write it.
func PlainNumber(text []byte) (float64, bool) {
	var buffer [32]byte
	value, end, ok := ScanDecimal(append(append(buffer[:0], text...), '\n'), 0, '.')
	return value, ok && end == len(text)
}

// IsPlainNumber reports whether PlainNumber reads the text.
func IsPlainNumber(text []byte) bool {
	_, ok := PlainNumber(text)
	return ok
}
