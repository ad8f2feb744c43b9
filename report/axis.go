package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// axis places values along one side of a chart.
type axis struct {
	Title     string
	Ticks     []tick
	low, high float64
	log       bool
}

// tick is a label, At a percentage of the way along.
type tick struct {
	At    float64
	Label string
}

// place returns the share of the way along at which a value lies.
func (a axis) place(v float64) float64 {
	if a.log {
		return math.Log(v/a.low) / math.Log(a.high/a.low)
	}
	return (v - a.low) / (a.high - a.low)
}

func (a *axis) mark(v float64, label string) {
	if at := math.Round(1e4*a.place(v)) / 100; at >= 0 && at <= 100 {
		a.Ticks = append(a.Ticks, tick{at, label})
	}
}

// Letters is the length of the longest label.
func (a axis) Letters() (most int) {
	for _, t := range a.Ticks {
		most = max(most, utf8.RuneCountInString(t.Label))
	}
	return most
}

// Room is the width, in letters, that keeps the labels apart. With less, the page hides every other one.
func (a axis) Room() int {
	if len(a.Ticks) < 3 {
		return 0
	}
	return int(float64(a.Letters()+1) * 100 / math.Abs(a.Ticks[1].At-a.Ticks[0].At))
}

// Lines is the number of lines that the title gets when it stands on its side.
func (a axis) Lines() int { return min((utf8.RuneCountInString(a.Title)+27)/28, 3) }

// crowded reports whether there are too many labels for a small chart.
func (a axis) crowded() bool {
	return len(a.Ticks) > 7 || len(a.Ticks) > 2 && len(a.Ticks)*(a.Letters()+2) > 40
}

// extent returns the least and greatest of some values.
func extent(series ...[]float64) (low, high float64) {
	all := slices.Concat(series...)
	return slices.Min(all), slices.Max(all)
}

// axisAround holds some values with a margin.
func axisAround(title string, series ...[]float64) axis {
	low, high := extent(series...)
	return linearAxis(title, low-(high-low)/25, high+(high-low)/25)
}

// linearAxis has ticks at the closest multiples of 1, 2 or 5 that leave room for their labels.
func linearAxis(title string, low, high float64) axis {
	if size := max(math.Abs(low), math.Abs(high)); high-low <= 1e-13*size {
		low, high = low-max(size/10, 1e-9), high+max(size/10, 1e-9)
	}
	if !positive(high - low) { // a held-out prediction overflowed
		return axis{Title: title, high: 1}
	}
	for power := magnitude(high-low) - 1; ; power++ {
		for _, factor := range []float64{1, 2, 5} {
			a, step := axis{Title: title, low: low, high: high}, factor*math.Pow10(power)
			for k := math.Ceil(low / step); k <= high/step+1e-9; k++ {
				a.mark(k*step, rounded(k*step, power))
			}
			if !a.crowded() {
				return a
			}
		}
	}
}

var superscripts = strings.NewReplacer("-", "⁻", "0", "⁰", "1", "¹", "2", "²", "3", "³", "4", "⁴", "5", "⁵", "6", "⁶", "7", "⁷", "8", "⁸", "9", "⁹")

// logAxis spans two positive values. If they are close, it goes on to whole powers of ten, so as to have labels.
func logAxis(title string, low, high float64) axis {
	from := magnitude(low)
	to := max(-magnitude(1/high), from+1)
	a := axis{Title: title, low: math.Pow10(from), high: math.Pow10(to), log: true}
	if high > 100*low {
		a.low, a.high = low/1.3, high*1.3
	}
	a.markPowers(from, to)
	return a
}

func (a *axis) markPowers(from, to int) {
	for power := to; power >= from; power -= (to-from)/6 + 1 {
		label := "10" + superscripts.Replace(fmt.Sprint(power))
		if from >= -3 && to <= 4 {
			label = rounded(math.Pow10(power), power)
		}
		a.mark(math.Pow10(power), label)
	}
}

const secondsPerDay = 86400

// moment is the time that a coordinate stands for.
func moment(days float64) time.Time {
	return time.Unix(int64(math.Round(days*secondsPerDay)), 0).UTC()
}

// timeAxis has ticks at round times, or else at the starts of months or years.
func timeAxis(title string, low, high float64) axis {
	const minute, hour, day = 60, 3600, secondsPerDay
	for _, seconds := range []float64{1, 5, 15, minute, 5 * minute, 15 * minute, 30 * minute, hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 4 * day, 7 * day, 14 * day} {
		a, step := axis{low: low, high: high}, seconds/day
		labels, rest := "2 Jan", "2006"
		if seconds < minute {
			labels, rest = time.TimeOnly, "2 Jan 2006"
		} else if seconds < day {
			labels, rest = "15:04", "2 Jan 2006"
		}
		for k := math.Ceil(low / step); k <= high/step && !a.crowded(); k++ {
			a.mark(k*step, moment(k*step).Format(labels))
		}
		if !a.crowded() {
			a.Title = fmt.Sprintf("%s (%s)", title, strings.Join(slices.Compact([]string{moment(low).Format(rest), moment(high).Format(rest)}), " to "))
			return a
		}
	}
	for _, months := range []int{1, 2, 3, 6} {
		if a := monthAxis(title, low, high, months, "Jan 2006"); !a.crowded() {
			return a
		}
	}
	for years := 1; ; years *= 10 {
		for _, factor := range []int{1, 2, 5} {
			if a := monthAxis(title, low, high, 12*years*factor, "2006"); !a.crowded() {
				return a
			}
		}
	}
}

func monthAxis(title string, low, high float64, months int, labels string) axis {
	a := axis{Title: title, low: low, high: high}
	for t := time.Date(0, time.Month(1+12*moment(low).Year()/months*months), 1, 0, 0, 0, 0, time.UTC); !t.After(moment(high)) && !a.crowded(); t = t.AddDate(0, months, 0) {
		a.mark(float64(t.Unix())/secondsPerDay, t.Format(labels))
	}
	return a
}
