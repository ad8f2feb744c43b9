package cell

import (
	"fmt"
	"math"
	"strings"
)

const secondsPerDay = 86400

// ReadDuration returns the seconds of an elapsed time such as 36:15, -0:00:05.5 or "2 days 03:00:00".
func ReadDuration(text []byte) (seconds float64, ok bool) {
	s := timeScanner{rest: text}
	sign := 1.0
	if s.take("-") {
		sign = -1
	}
	hours := s.number(1, 9)
	if s.take(" days") || s.take(" day") {
		// The sign belongs to the days alone: "-1 days +23:00:00" is minus one hour.
		seconds, sign = sign*float64(hours)*secondsPerDay, 1
		s.require(s.take(", ") || s.take(" +") || s.take(" "))
		hours = s.number(1, 2)
	}
	seconds += sign * (3600*float64(hours) + s.minutesAndSeconds().Seconds())
	return seconds, !s.bad && len(s.rest) == 0
}

// appendDuration appends seconds as hours, minutes and seconds, such as 36:15:00.
func appendDuration(dst []byte, seconds float64) []byte {
	if seconds < 0 {
		dst, seconds = append(dst, '-'), -seconds
	}
	// A float64 holds about 15 digits, so long durations get fewer decimals.
	decimals := max(0, min(9, 14-int(math.Log10(seconds+1))))
	scale := math.Pow10(decimals)
	whole, fraction := math.Modf(seconds)
	ticks := math.Round(fraction * scale)
	if ticks == scale {
		whole, ticks = whole+1, 0
	}
	n := int64(whole)
	dst = fmt.Appendf(dst, "%02d:%02d:%02d", n/3600, n/60%60, n%60)
	if ticks == 0 {
		return dst
	}
	return append(dst, strings.TrimRight(fmt.Sprintf(".%0*d", decimals, int64(ticks)), "0")...)
}
