package report

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// mostNameLetters bounds a heading or a category.
const mostNameLetters = 120

// clip shortens text to so many letters.
func clip(letters int, text string) string {
	if short := fmt.Sprintf("%.*s", letters, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// magnitude is the power of ten of a number's first digit.
func magnitude(v float64) int { return int(math.Floor(math.Log10(math.Abs(v)) + 1e-9)) }

// rounded writes a number as far as the digit that stands for 10^last.
func rounded(v float64, last int) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return "–"
	}
	if math.Abs(v) < math.Pow10(last)/2 {
		return "0"
	}
	if v < 0 {
		return "−" + rounded(-v, last)
	}
	if magnitude(v) < -5 || magnitude(v) > 14 {
		return exponents.Replace(strconv.FormatFloat(v, 'e', min(max(magnitude(v)-last, 0), 15), 64))
	}
	whole, decimals, hasPoint := strings.Cut(strconv.FormatFloat(v, 'f', max(-last, 0), 64), ".")
	units, _ := strconv.ParseInt(whole, 10, 64) // it has at most 16 digits
	if !hasPoint {
		return humanize.Comma(units)
	}
	return humanize.Comma(units) + "." + decimals
}

var exponents = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e−", "e-", "e−")

// unmarked joins the digits of a number from a range that stays under 10,000, as it may be a year.
func unmarked(number string, low, high float64) string {
	if max(-low, high) >= 10_000 {
		return number
	}
	return strings.ReplaceAll(number, ",", "")
}

// tickLabel is as rounded, and shortens whole millions and billions.
func tickLabel(v float64, last int) string {
	switch {
	case v == 0 || last < 6 || last > 11:
		return rounded(v, last)
	case last < 9:
		return rounded(v/1e6, last-6) + "M"
	}
	return rounded(v/1e9, last-9) + "B"
}

// number writes a value as finely as three digits of a scale, such as its error or its spread.
func number(v, scale float64) string { return rounded(v, magnitude(cmp.Or(scale, v, 1))-2) }

// figure writes a number to three digits.
func figure(v float64) string { return number(v, v) }

// datum writes a number from the user's table, to five digits of its column's spread and with no zeros added.
func datum(v, spread float64) string {
	text := number(v, spread/100)
	if strings.Contains(text, ".") && !strings.Contains(text, "e") {
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// percent writes a share, and never rounds a part up to the whole.
func percent(share float64) string {
	switch {
	case share > 0 && share < 0.005:
		return "<1%"
	case share > 0.999 && share < 1:
		return ">99.9%"
	case share > 0.99 && share < 1:
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}
