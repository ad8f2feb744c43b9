package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kernfit/kernfit/internal/view"
)

// Lengths of time, in days.
const (
	day    = 1.0
	hour   = day / 24
	minute = hour / 60
	second = minute / 60
)

var roundIntervals = []float64{
	second, 5 * second, 15 * second, minute, 5 * minute, 15 * minute, 30 * minute,
	hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 4 * day, 7 * day, 14 * day,
}

// moment reads the days since 1970 as a clock and a calendar would show them.
func moment(days float64) time.Time { return time.Unix(int64(math.Round(days/second)), 0).UTC() }

// clockTime writes hours, which may pass 24, and minutes, and any seconds.
func clockTime(days float64) string {
	seconds := moment(days).Unix()
	text := fmt.Sprintf("%02d:%02d", seconds/3600, seconds/60%60)
	if seconds%60 != 0 {
		text += fmt.Sprintf(":%02d", seconds%60)
	}
	return text
}

// timeCell writes a time as the data did: in their zone, and with its hours if they have any.
func timeCell(in *view.Input, coordinate float64) string {
	local := coordinate + in.Offset()
	switch in.Notation() {
	case view.Clock:
		return clockTime(local)
	case view.Date:
		return moment(local).Format(time.DateOnly)
	}
	return strings.TrimSuffix(moment(local).Format(time.DateTime), ":00")
}

// calendar is an axis of time in a zone that lies some days east of UTC.
type calendar struct{ low, high, offset float64 }

// every marks the multiples of an interval.
func (c calendar) every(interval float64, label func(local float64) string) axis {
	a := axis{low: c.low, high: c.high}
	for k := math.Ceil((c.low+c.offset)/interval - 1e-6); k*interval-c.offset <= c.high+second/2 && !a.crowded(); k++ {
		a.mark(k*interval-c.offset, label(k*interval))
	}
	return a
}

// everyMonths marks the first days of some months.
func (c calendar) everyMonths(months int, layout string) axis {
	a := axis{low: c.low, high: c.high}
	t := time.Date(0, time.Month(1+12*moment(c.low).Year()/months*months), 1, 0, 0, 0, 0, time.UTC)
	for ; !t.After(moment(c.high+c.offset)) && !a.crowded(); t = t.AddDate(0, months, 0) {
		a.mark(float64(t.Unix())*second-c.offset, t.Format(layout))
	}
	return a
}

func formatted(layout string) func(float64) string {
	return func(local float64) string { return moment(local).Format(layout) }
}

// timeAxis has ticks at round times, or else at the starts of months or years. What they leave out is in the title.
func timeAxis(title string, low, high, offset float64, notation view.Notation) axis {
	c := calendar{low, high, offset}
	if notation == view.Clock {
		return c.clockAxis().titled(title)
	}
	for _, interval := range roundIntervals {
		labels, rest := "2 Jan", "2006"
		if interval < minute {
			labels, rest = time.TimeOnly, "2 Jan 2006"
		} else if interval < day {
			labels, rest = "15:04", "2 Jan 2006"
		}
		if a := c.every(interval, formatted(labels)); !a.crowded() && (interval >= day || notation != view.Date) {
			ends := slices.Compact([]string{formatted(rest)(low + offset), formatted(rest)(high + offset)})
			return a.titled(fmt.Sprintf("%s (%s)", title, strings.Join(ends, " to ")))
		}
	}
	for _, months := range []int{1, 2, 3, 6} {
		if a := c.everyMonths(months, "Jan 2006"); !a.crowded() {
			return a.titled(title)
		}
	}
	for years := 1; ; years *= 10 {
		for _, factor := range []int{1, 2, 5} {
			if a := c.everyMonths(12*years*factor, "2006"); !a.crowded() {
				return a.titled(title)
			}
		}
	}
}

func (c calendar) clockAxis() axis {
	for _, interval := range roundIntervals {
		if a := c.every(interval, clockTime); !a.crowded() {
			return a
		}
	}
	return c.every(100*hour*math.Ceil((c.high-c.low)/hour/400), clockTime)
}

// cycleAxis spans one period of a time, and names it. A day, week or year is labelled by what repeats.
func cycleAxis(in *view.Input, low, high, period float64) (a axis, name string) {
	c := calendar{low, high, in.Offset()}
	is := func(length float64) bool { return math.Abs(period/length-1) < 0.005 }
	switch {
	case is(day):
		return c.every(6*hour, formatted("15:04")).titled(inputTitle(in)), "one day"
	case is(7 * day):
		c.high = min(high, low+7*day-minute) // without the next Monday
		return c.every(day, formatted("Mon")).titled(inputTitle(in)), "one week"
	case is(365.25 * day):
		return c.everyMonths(2, "Jan").titled(inputTitle(in)), "one year"
	case period < 2*day:
		return inputAxis(in, low, high), "one cycle of " + figure(period/hour) + " hours"
	}
	return inputAxis(in, low, high), "one cycle of " + figure(period) + " days"
}
