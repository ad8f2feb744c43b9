package design

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/space"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/result"
)

// assume records a habit of some inputs, if there are any.
func (a *allowed) assume(habit result.Habit, inputs []int, total float64) {
	if inputs != nil {
		names := problem.Pick(a.schema.InputNames(), inputs)
		a.told.Assumptions = append(a.told.Assumptions, result.Assumption{Habit: habit, Inputs: names, Total: total})
	}
}

// filled returns the cells of one input that are not blank.
func filled(runs [][]float64, c int) []float64 { return slices.DeleteFunc(column(runs, c), math.IsNaN) }

func whole(values []float64) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(v float64) bool { return v != math.Floor(v) })
}

// coded reports whether whole numbers are the coded levels of a classical design, such as -1, 0, 1.
func coded(values []float64) bool {
	return slices.Min(values) == -slices.Max(values) && slices.Max(values) <= 2
}

// assumeSteps keeps whole numbers whole, and moves times by days if the runs do, or else by seconds.
func (a *allowed) assumeSteps(runs [][]float64) {
	var kept []int
	for _, c := range a.schema.Used() {
		axis, values := &a.Axes[c], filled(runs, c)
		if a.stepped[c] || axis.Held() || axis.Categorical {
			continue
		}
		low, high := math.Ceil(axis.Low), math.Floor(axis.High)
		if a.schema.Inputs[c].Kind == frame.Temporal {
			if len(values) == 0 {
				values = []float64{axis.Low, axis.High}
			}
			if !whole(values) || low >= high {
				axis.Step = 1.0 / frame.SecondsPerDay
				continue
			}
		} else if !whole(values) || coded(values) || low >= high || high-low > 1e12 {
			continue
		} else {
			kept = append(kept, c)
		}
		axis.Low, axis.High, axis.Step = low, high, 1
	}
	a.assume(result.WholeNumbers, kept, 0)
}

// assumeScales puts on a log scale the inputs that span decades. Where a range starts at 0, as with a control dose,
// the scale turns linear below the least positive value.
func (a *allowed) assumeScales(runs [][]float64) {
	var logged []int
	for _, c := range a.schema.Used() {
		axis := &a.Axes[c]
		if a.scaled[c] || a.schema.Inputs[c].Kind != frame.Numeric || axis.Levels != nil || axis.Low < 0 {
			continue
		}
		values, shift := slices.DeleteFunc(filled(runs, c), func(v float64) bool { return v == 0 }), 0.0
		if axis.Low == 0 && len(values) > 0 {
			shift = slices.Min(values)
		}
		if low := axis.Low + shift; low > 0 && spansDecades(space.Axis{Low: low, High: axis.High}, values) {
			axis.Log, axis.Shift, logged = true, shift, append(logged, c)
		}
	}
	a.assume(result.LogScale, logged, 0)
}

// spansDecades reports whether a range covers three decades. Where there are runs, two are enough, but their median
// must lie nearer the middle on the log scale than on the plain one. So evenly spread values that come near 0
// do not count.
func spansDecades(axis space.Axis, values []float64) bool {
	if len(values) == 0 {
		return axis.High >= 1000*axis.Low*(1-1e-9)
	}
	median := stats.Median(values)
	if axis.High < 100*axis.Low*(1-1e-9) || median <= 0 {
		return false
	}
	low, high := min(axis.Low, slices.Min(values)), slices.Max(values)
	if low <= 0 || high < 30*low {
		return false
	}
	return math.Abs(math.Log(median/low)/math.Log(high/low)-0.5) < math.Abs((median-low)/(high-low)-0.5) &&
		median < high/5
}
