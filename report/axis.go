package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kernfit/kernfit/internal/view"
)

// axis places values along one side of a chart.
type axis struct {
	Title     string
	Ticks     []tick
	low, high float64
	scale     view.Scale
}

// tick is a label, At a percentage of the way along.
type tick struct {
	At    float64
	Label string
	value float64
}

// place returns the share of the way along at which a value lies.
func (a axis) place(v float64) float64 {
	return (a.scale.To(v) - a.scale.To(a.low)) / (a.scale.To(a.high) - a.scale.To(a.low))
}

// value undoes place.
func (a axis) value(share float64) float64 {
	return a.scale.From(a.scale.To(a.low) + share*(a.scale.To(a.high)-a.scale.To(a.low)))
}

func (a axis) titled(title string) axis {
	a.Title = title
	return a
}

func (a *axis) mark(v float64, label string) {
	if at := math.Round(1e4*a.place(v)) / 100; at >= 0 && at <= 100 {
		a.Ticks = append(a.Ticks, tick{at, label, v})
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
	closest := 100.0
	for i, t := range a.Ticks[1:] {
		closest = min(closest, math.Abs(t.At-a.Ticks[i].At))
	}
	return int(float64(a.Letters()+1) * 100 / closest)
}

// Lines is the number of lines that the title gets when it stands on its side.
func (a axis) Lines() int { return min((utf8.RuneCountInString(a.Title)+27)/28, 3) }

// crowded reports whether there are too many labels for a small chart.
func (a axis) crowded() bool {
	return len(a.Ticks) > 7 || len(a.Ticks) > 2 && len(a.Ticks)*(a.Letters()+2) > 40
}

// paddedAxis holds a range with a margin.
func paddedAxis(title string, scale view.Scale, low, high float64) axis {
	if !(scale.To(low) > math.Inf(-1)) {
		scale.Log = false
	}
	margin := (scale.To(high) - scale.To(low)) / 25
	return scaledAxis(title, scale, scale.From(scale.To(low)-margin), scale.From(scale.To(high)+margin))
}

// shareAxis runs from none to all, in percent.
func shareAxis(title string) axis {
	a := axis{Title: title, low: -0.02, high: 1.02}
	for _, share := range span(5, 0, 1) {
		a.mark(share, percent(share))
	}
	return a
}

// angleAxis has ticks that divide a turn evenly, and starts its labels from 0 again at each.
func angleAxis(title string, low, high float64) axis {
	a := linearAxis(title, low, high)
	for _, step := range []float64{180, 90, 45} {
		if high-low > 2.5*step {
			a.Ticks = nil
			for k := math.Ceil(low / step); k*step <= high; k++ {
				a.mark(k*step, "")
			}
			break
		}
	}
	for i, t := range a.Ticks {
		a.Ticks[i].Label = datum(view.Degrees(t.value), high-low)
	}
	return a
}

// scaledAxis is labelled at zero, at powers of ten, and then at their fives and twos, wherever there is room.
// Where its scale hardly bends, it has the labels of an even one.
func scaledAxis(title string, scale view.Scale, low, high float64) axis {
	if scale.Wraps {
		return angleAxis(title, low, high)
	}
	if !scale.Log {
		return linearAxis(title, low, high)
	}
	a := axis{Title: title, low: low, high: high, scale: scale}
	if high+scale.Shift < 8*(low+scale.Shift) {
		even := linearAxis(title, low, high)
		for _, t := range even.Ticks {
			a.mark(t.value, t.Label)
		}
		return a
	}
	offer := func(v float64, label string) {
		isClose := func(t tick) bool { return math.Abs(t.At-100*a.place(v)) < 14 }
		if !slices.ContainsFunc(a.Ticks, isClose) {
			a.mark(v, label)
		}
	}
	offer(0, "0")
	for _, factor := range []float64{1, 5, 2} {
		for power := magnitude(high); power > magnitude(high)-30; power-- {
			offer(factor*math.Pow10(power), tickLabel(factor*math.Pow10(power), power))
		}
	}
	slices.SortFunc(a.Ticks, func(a, b tick) int { return cmp.Compare(a.At, b.At) })
	return a
}

// linearAxis has ticks at the closest multiples of 1, 2 or 5 that leave room for their labels.
func linearAxis(title string, low, high float64) axis { return steppedAxis(title, low, high, 0) }

// steppedAxis is a linear one with no ticks closer than a step, so that whole numbers get no halves.
func steppedAxis(title string, low, high, leastStep float64) axis {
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
				a.mark(k*step, unmarked(tickLabel(k*step, power), low, high))
			}
			if !a.crowded() && step >= leastStep {
				return a
			}
		}
	}
}

var superscripts = strings.NewReplacer(
	"-", "⁻", "0", "⁰", "1", "¹", "2", "²", "3", "³", "4", "⁴", "5", "⁵", "6", "⁶", "7", "⁷", "8", "⁸", "9", "⁹",
)

// logAxis spans two positive values. If they are close, it goes on to whole powers of ten, so as to have labels.
func logAxis(title string, low, high float64) axis {
	from := magnitude(low)
	to := max(-magnitude(1/high), from+1)
	a := axis{Title: title, low: math.Pow10(from), high: math.Pow10(to), scale: view.Scale{Log: true}}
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
