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

// assumeShares returns the sums that the runs always keep, but for those whose total the user gave.
func (a *allowed) assumeShares(runs [][]float64, given []placedSum) (sums []placedSum) {
	var inputs []int
	for _, c := range a.schema.Used() {
		if in := a.schema.Inputs[c]; in.Kind == frame.Numeric && in.Min >= 0 {
			inputs = append(inputs, c)
		}
	}
	for _, sum := range shares(runs, inputs) {
		stated := slices.ContainsFunc(given, func(g placedSum) bool { return slices.Equal(g.Members, sum.Members) })
		// To hold every member is also to state the total.
		if stated || !slices.ContainsFunc(sum.Members, func(c int) bool { return !a.Axes[c].Held() }) {
			continue
		}
		names := problem.Pick(a.schema.InputNames(), sum.Members)
		sums = append(sums, placedSum{sum, spec.Sum{Inputs: names, Total: sum.Least}, true})
		a.assume(result.Shares, sum.Members, sum.Least)
	}
	return sums
}

// shares finds disjoint sets among some inputs that add up to the same total in every run.
func shares(runs [][]float64, inputs []int) (sums []space.Sum) {
	const mostRuns, mostInputs = 500, 200
	inputs = inputs[:min(len(inputs), mostInputs)]
	runs = problem.Pick(runs, problem.Spaced(problem.Span(0, len(runs)), mostRuns))
	runs = slices.DeleteFunc(runs, func(x []float64) bool { return floats.HasNaN(problem.Pick(x, inputs)) })
	if len(runs) < 4 {
		return nil
	}
	var taken []int
	// With few runs any column is a combination of the others, so all of them are tried as well.
	for _, members := range append(dependent(runs, inputs), inputs) {
		members = essential(runs, slices.DeleteFunc(slices.Clone(members), func(c int) bool {
			return slices.Contains(taken, c)
		}))
		if total, steady := steadyTotal(runs, members); steady {
			sums = append(sums, space.Sum{Members: members, Least: total, Most: total})
			taken = append(taken, members...)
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

func totalsOf(runs [][]float64, members []int) []float64 {
	totals := make([]float64, len(runs))
	for _, c := range members {
		floats.Add(totals, column(runs, c))
	}
	return totals
}

// essential drops members one at a time, until each that is left halves the variance of the total. Otherwise any input
// of small numbers would pass for one more share.
func essential(runs [][]float64, members []int) []int {
	members = slices.Clone(members)
	for len(members) > 2 {
		totals := totalsOf(runs, members)
		idlest, least := -1, 2*stat.Variance(totals, nil)
		for k, c := range members {
			rest := column(runs, c)
			if variance := stat.Variance(floats.SubTo(rest, totals, rest), nil); variance <= least {
				idlest, least = k, variance
			}
		}
		if idlest < 0 {
			break
		}
		members = slices.Delete(members, idlest, idlest+1)
	}
	return members
}

// steadyTotal returns the roundest total that some inputs add up to in every run, if they vary by far more than it
// does. It allows for the rounding of the shares, and for one mistyped row in twenty.
func steadyTotal(runs [][]float64, members []int) (total float64, steady bool) {
	if len(members) < 2 {
		return 0, false
	}
	totals, variance := totalsOf(runs, members), 0.0
	for _, c := range members {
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
