package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
)

// unwind is phase unwrapping, for a target in degrees that goes round more than once. It shifts each row to the turn
// of its neighbor in a minimum spanning tree. The sites stay as they are unless that mends most of their jumps.
func unwind(sites []likelihood.Site, values []float64, u *compile.Setup, rows dataset.Rows) {
	w := winding{u, u.Fill(rows.Inputs), values}
	first := min(len(sites), plan.UnwoundRows)
	plain := slices.Clone(values[:first])
	for i := range plain {
		plain[i] += sites[i].Shift
	}
	unwound := w.alongTree(first)
	if before, after := w.jumps(plain, unwound); 2*after >= before {
		return
	}
	distances := make([]float64, first)
	for i := range sites {
		nearest := i
		if i >= first {
			nearest = floats.MinIdx(w.distances(distances, i))
		}
		sites[i].Shift = u.Likelihood.Nearest(values[i], unwound[nearest]) - values[i]
	}
}

// winding is some angles, at points with no blanks.
type winding struct {
	*compile.Setup
	points kernel.Points
	angles []float64
}

// distances sets dst to the squared distances from row i to the first rows, with each input in its own sd.
func (w winding) distances(dst []float64, i int) []float64 {
	clear(dst)
	for _, c := range w.Schema.Used() {
		in, column := w.Schema.Inputs[c], w.points.Column(c)
		wraps := w.Spec.IsAngle(in.Name)
		for j := range dst {
			gap := column[j] - column[i]
			if wraps {
				gap = math.Remainder(gap, 360)
			}
			switch {
			case gap == 0:
			case in.Kind == frame.Categorical:
				dst[j]++
			default:
				dst[j] += gap * gap / (in.Scale * in.Scale)
			}
		}
	}
	return dst
}

// alongTree returns the first n angles, unwrapped along Prim's tree. The gap
// between two angles counts toward their distance, so that a wild one is a leaf.
func (w winding) alongTree(n int) []float64 {
	unwound, joined := slices.Clone(w.angles[:n]), make([]bool, n)
	costs, distances := slices.Repeat([]float64{math.Inf(1)}, n), make([]float64, n)
	for range n {
		i := floats.MinIdx(costs)
		joined[i], costs[i] = true, math.Inf(1)
		for j, distance := range w.distances(distances, i) {
			gap := math.Remainder(w.angles[j]-w.angles[i], 360)
			if cost := distance + gap*gap/(180*180); !joined[j] && cost < costs[j] {
				costs[j], unwound[j] = cost, unwound[i]+gap
			}
		}
	}
	return unwound
}

// jumps counts, in each of two unwrappings, the pairs of near rows that lie over half a turn apart.
func (w winding) jumps(a, b []float64) (inA, inB int) {
	const neighbors = 6
	distances := make([]float64, len(a))
	for i := range a {
		order := problem.Span(0, len(a))
		floats.Argsort(w.distances(distances, i), order)
		for _, j := range order[:min(len(a), neighbors+1)] {
			if math.Abs(a[i]-a[j]) > 180 {
				inA++
			}
			if math.Abs(b[i]-b[j]) > 180 {
				inB++
			}
		}
	}
	return inA, inB
}
