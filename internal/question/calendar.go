package question

import (
	"math"
	"slices"
	"time"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// lastYear is the last that a table can hold.
	lastYear = 9999
)

// nextTimes continues a series of times, by calendar months where it keeps to one day of the month.
func (s series) nextTimes(in frame.Input, steps int) ([]float64, error) {
	times := in.Column(s.seen).Times
	advance := s.byMonths(times)
	if advance == nil {
		advance = s.byDuration(times)
	}
	next, t := make([]float64, steps), times[len(times)-1]
	for k := range next {
		if t = advance(t); t.Year() > lastYear {
			return nil, fault.Argument("%d steps ahead, %s is past the year %d", steps, in.Name, lastYear)
		}
		next[k] = frame.Days(t)
	}
	return next, nil
}

// byMonths returns the step of a series that keeps to one day of the month, or to its end. It is nil for any other.
func (s series) byMonths(times []time.Time) func(time.Time) time.Time {
	const daysPerMonth, summerTime = 365.2425 / 12, time.Hour
	last, months := times[len(times)-1], make([]float64, len(times))
	for i := range times {
		months[i] = math.Round((s.seen[i] - s.seen[len(times)-1]) / daysPerMonth)
	}
	// A series that ends on 28 February may keep to any day from the 28th on.
	for date := last.Day(); date <= 31 && onDay(last, 0, date).Equal(last); date++ {
		strays := 0
		for i, t := range times {
			if t.Sub(onDay(last, int(months[i]), date)).Abs() > summerTime {
				strays++
			}
		}
		if distinct := slices.Compact(slices.Clone(months)); strays <= len(times)/20 && len(distinct) > 1 {
			step := int(math.Round(s.step(distinct)))
			return func(t time.Time) time.Time { return onDay(t, step, date) }
		}
	}
	return nil
}

// onDay moves a time by some months, to a day of that month or else to its last.
func onDay(t time.Time, months, date int) time.Time {
	first := t.AddDate(0, 0, 1-t.Day()).AddDate(0, months, 0)
	return first.AddDate(0, 0, min(date, first.AddDate(0, 1, -1).Day())-1)
}

// byDuration returns the step of any other series. One that has gone for weeks without some days of the week, or for
// days without some hours, goes on without them.
func (s series) byDuration(times []time.Time) func(time.Time) time.Time {
	milliseconds := make([]float64, len(times))
	for i, t := range times {
		milliseconds[i] = float64(t.UnixMilli())
	}
	distinct := slices.Compact(milliseconds)
	step := int64(1)
	if len(distinct) > 1 {
		step = max(int64(math.Round(s.step(distinct))), 1)
	}
	open := openingHours(times, step)
	return func(t time.Time) time.Time {
		for {
			if t = time.UnixMilli(t.UnixMilli() + step).In(t.Location()); open(t) {
				return t
			}
		}
	}
}

// openingHours tells the times that a series with a step of so many milliseconds has rows at. Its last row is at one,
// and so, where the step divides a day, is the time a week after that.
func openingHours(times []time.Time, step int64) func(time.Time) bool {
	const cycles = 3
	var (
		weekdays [7]bool
		hours    [24]bool
	)
	for _, t := range times {
		weekdays[t.Weekday()], hours[t.Hour()] = true, true
	}
	span, regular := times[len(times)-1].Sub(times[0]), day.Milliseconds()%step == 0 && len(times) >= 5*cycles
	byDay := regular && span >= cycles*week-3*day
	byHour := regular && span >= cycles*day && len(times) >= 20*cycles
	return func(t time.Time) bool { return (!byDay || weekdays[t.Weekday()]) && (!byHour || hours[t.Hour()]) }
}
