package design

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/space"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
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

// assumeScales puts on a log scale the inputs that span decades.
func (a *allowed) assumeScales(runs [][]float64) {
	var logged []int
	for _, c := range a.schema.Used() {
		axis := &a.Axes[c]
		if a.scaled[c] || a.schema.Inputs[c].Kind != frame.Numeric || axis.Levels != nil || axis.Low <= 0 {
			continue
		}
		if axis.Log = spansDecades(*axis, filled(runs, c)); axis.Log {
			logged = append(logged, c)
		}
	}
	a.assume(result.LogScale, logged, 0)
}

// spansDecades reports whether a range covers three decades. Where there are runs, two are enough, but their median
// must lie nearer the middle on the log scale than on the plain one: evenly spread values that come near 0 do not count.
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

// assumeShares returns the sums that the runs always keep, but for those whose total the user gave.
func (a *allowed) assumeShares(runs [][]float64, given []placedSum) (sums []placedSum) {
	const mostRuns, mostInputs = 500, 200
	var inputs []int
	for _, c := range a.schema.Used() {
		if in := a.schema.Inputs[c]; in.Kind == frame.Numeric && in.Min >= 0 && len(inputs) < mostInputs {
			inputs = append(inputs, c)
		}
	}
	runs = slices.DeleteFunc(slices.Clone(runs), func(x []float64) bool { return floats.HasNaN(problem.Pick(x, inputs)) })
	runs = problem.Pick(runs, problem.Spaced(problem.Span(0, len(runs)), mostRuns))
	for _, members := range append(dependent(runs, inputs), inputs) {
		total, steady := steadyTotal(runs, members)
		stated := func(sum placedSum) bool { return slices.Equal(sum.Members, members) }
		if !steady || slices.ContainsFunc(given, stated) || slices.ContainsFunc(sums, func(sum placedSum) bool {
			return slices.ContainsFunc(sum.Members, func(c int) bool { return slices.Contains(members, c) })
		}) {
			continue
		}
		// With every member held, the user has said what the total is.
		if slices.ContainsFunc(members, func(c int) bool { return !a.Axes[c].Held() }) {
			names := problem.Pick(a.schema.InputNames(), members)
			sums = append(sums, placedSum{space.Sum{Members: members, Least: total, Most: total}, spec.Sum{Inputs: names, Total: total}, true})
			a.assume(result.Shares, members, total)
		}
	}
	return sums
}

// dependent returns sets of inputs that may add up to a constant. By Gram-Schmidt, it finds each centered column that
// those before it nearly determine, and lists it with the ones whose coefficient is about -1.
func dependent(runs [][]float64, inputs []int) (sets [][]int) {
	type direction struct{ unit, recipe []float64 } // the recipe says how the columns combine into the unit vector
	var basis []direction
	for k, c := range inputs {
		rest, recipe := column(runs, c), make([]float64, len(inputs))
		floats.AddConst(-stat.Mean(rest, nil), rest)
		size := floats.Norm(rest, 2)
		recipe[k] = 1
		for _, d := range basis {
			share := floats.Dot(rest, d.unit)
			floats.AddScaled(rest, -share, d.unit)
			floats.AddScaled(recipe, -share, d.recipe)
		}
		left := floats.Norm(rest, 2)
		if left > 0.2*size {
			floats.Scale(1/left, rest)
			floats.Scale(1/left, recipe)
			basis = append(basis, direction{rest, recipe})
			continue
		}
		var members []int
		for j, weight := range recipe {
			if math.Abs(weight-1) < 0.5 {
				members = append(members, inputs[j])
			}
		}
		sets = append(sets, members)
	}
	return sets
}

// steadyTotal returns the roundest total that some inputs add up to in every run, if they vary by far more than it
// does. It allows for the rounding of the shares, and for one mistyped row in twenty.
func steadyTotal(runs [][]float64, members []int) (total float64, steady bool) {
	if len(members) < 2 || len(runs) < 4 {
		return 0, false
	}
	totals, variance := make([]float64, len(runs)), 0.0
	for _, c := range members {
		floats.Add(totals, column(runs, c))
		variance += stat.Variance(column(runs, c), nil)
	}
	slices.Sort(totals)
	median := totals[len(totals)/2]
	misses := make([]float64, len(totals))
	for i, v := range totals {
		misses[i] = math.Abs(v - median)
	}
	slack := stats.Sorted(misses)[len(misses)-1-len(misses)/20]
	if !(median > 0) || slack > 0.02*median || slack >= 0.08*math.Sqrt(variance) {
		return 0, false
	}
	for unit := int(math.Floor(math.Log10(median))) + 1; ; unit-- {
		total = math.Round(median/math.Pow10(unit)) * math.Pow10(unit)
		if unit < 0 {
			total = math.Round(median*math.Pow10(-unit)) / math.Pow10(-unit)
		}
		if !(math.Abs(total-median) > slack+1e-12*median) {
			return total, stats.Finite(total)
		}
	}
}
