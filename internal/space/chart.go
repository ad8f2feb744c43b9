package space

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Chart gives the points around one a box of coordinates, for an optimizer that knows only bounds. As in the reduced
// gradient method, each sum's total is one more bounded variable, and each sum has a pivot: a variable that makes up
// for the moves of the others. The chart ends where a pivot reaches its own bound.
type Chart struct {
	// Start is the point's own place in the box that runs from Low to High.
	Start, Low, High []float64
	// Moving lists the point's coordinates that the chart changes.
	Moving []int

	axes   []Axis    // of the variables: the point's coordinates, then the totals
	origin []float64 // the variables at the start
	dim    int
	free   []int // the variable behind each coordinate of the box
	pivots []pivot
}

// pivot is a variable that changes by -sum_v rates[v] times the change in free variable v.
type pivot struct {
	variable int
	rates    []float64
}

// chartSide is the length of each side of the box, so that a step of 1 is a modest one.
const chartSide = 10

// Chart returns a chart around a point of the space. It moves the continuous axes and, if relaxed, treats steps and
// ordered levels as continuous too.
func (s Space) Chart(x []float64, relaxed bool, rng *rand.Rand) *Chart {
	k := &Chart{axes: slices.Clone(s.Axes), origin: slices.Clone(x), dim: len(x)}
	for c, axis := range s.Axes {
		if !axis.Held() && !axis.Categorical && (relaxed || !axis.Discrete()) {
			k.Moving = append(k.Moving, c)
		}
	}
	k.free = slices.Clone(k.Moving)
	equations := make([][]float64, len(s.Sums))
	for i, sum := range s.Sums {
		equations[i] = make([]float64, len(x)+len(s.Sums))
		var total Axis
		for _, c := range sum.Members {
			equations[i][c], total.Low, total.High = 1, total.Low+s.Axes[c].Low, total.High+s.Axes[c].High
		}
		total.Low, total.High = max(total.Low, sum.Least), min(total.High, sum.Most)
		if equations[i][len(k.axes)] = -1; total.Low < total.High {
			k.free = append(k.free, len(k.axes))
		}
		k.axes, k.origin = append(k.axes, total), append(k.origin, total.clamp(sum.total(x)))
	}
	k.eliminate(equations, rng)
	for _, v := range k.free {
		k.Start = append(k.Start, chartSide*k.axes[v].unit(k.origin[v]))
	}
	k.Low, k.High = make([]float64, len(k.free)), slices.Repeat([]float64{chartSide}, len(k.free))
	return k
}

// eliminate solves each equation for the variable with most room, by Gauss-Jordan elimination. At a corner, where
// none has room, chance decides, so that successive charts open different edges.
func (k *Chart) eliminate(equations [][]float64, rng *rand.Rand) {
	for i, equation := range equations {
		chosen, widest := -1, math.Inf(-1)
		for _, v := range k.free {
			room := k.axes[v].room(k.origin[v]) + 1e-9*rng.Float64()*k.axes[v].width()
			if math.Abs(equation[v]) > 1e-9 && room > widest {
				chosen, widest = v, room
			}
		}
		if chosen < 0 {
			continue
		}
		floats.Scale(1/equation[chosen], equation)
		for j, other := range equations {
			if j != i {
				floats.AddScaled(other, -other[chosen], equation)
			}
		}
		k.pivots = append(k.pivots, pivot{chosen, equation})
		k.free = slices.DeleteFunc(k.free, func(v int) bool { return v == chosen })
	}
}

// Point returns the point at a place in the box, or nil if that is off the chart.
func (k *Chart) Point(place []float64) []float64 {
	x := slices.Clone(k.origin)
	for i, v := range k.free {
		if place[i] != k.Start[i] {
			x[v] = k.axes[v].at(place[i] / chartSide)
		}
	}
	for _, p := range k.pivots {
		for _, v := range k.free {
			x[p.variable] -= p.rates[v] * (x[v] - k.origin[v])
		}
		axis := k.axes[p.variable]
		if axis.room(x[p.variable]) < -dust*axis.width() {
			return nil
		}
		x[p.variable] = axis.clamp(x[p.variable])
	}
	return x[:k.dim:k.dim]
}

// Pullback sets gradient to a function's slopes in the box, given its slopes at x along the Moving coordinates.
func (k *Chart) Pullback(gradient, x, slopes []float64) {
	byVariable := make([]float64, len(k.axes))
	for i, c := range k.Moving {
		byVariable[c] = slopes[i]
	}
	for i, v := range k.free {
		gradient[i] = byVariable[v]
		for _, p := range k.pivots {
			gradient[i] -= p.rates[v] * byVariable[p.variable]
		}
		stretch := k.axes[v].width()
		if v < k.dim {
			stretch = k.axes[v].Stretch(x[v])
		}
		gradient[i] *= stretch / chartSide
	}
}
