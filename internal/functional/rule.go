package functional

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
)

// Rule is a way to take the means over many regions.
type Rule struct {
	// Shared says that they all use one grid, which suits regions that overlap. Otherwise each has its own.
	Shared bool
	// Side is the number of nodes along each side of a grid.
	Side int
}

// Regions are means that are taken together. One that has no Columns is a value at a point.
type Regions struct {
	List []Region
	// frames holds the least box about each group of regions that differ only in their bounds and weights.
	frames  []Region
	frameOf []int // or -1 for a point
}

// NewRegions groups some regions.
func NewRegions(list []Region) *Regions {
	all, known := &Regions{List: list}, map[string]int{}
	for _, r := range list {
		if len(r.Columns) == 0 {
			all.frameOf = append(all.frameOf, -1)
			continue
		}
		held := slices.Clone(r.Point)
		for _, c := range r.Columns {
			held[c] = 0
		}
		key := fmt.Sprint(held, r.Columns, r.Derivative)
		if _, ok := known[key]; !ok {
			known[key] = len(all.frames)
			all.frames = append(all.frames, Region{
				Point: held, Columns: r.Columns, Derivative: r.Derivative,
				Low: slices.Clone(r.Low), High: slices.Clone(r.Low),
			})
		}
		frame := all.frames[known[key]]
		for d := range r.Columns {
			frame.Low[d] = min(frame.Low[d], r.Low[d], r.High[d])
			frame.High[d] = max(frame.High[d], r.Low[d], r.High[d])
		}
		all.frameOf = append(all.frameOf, known[key])
	}
	return all
}

// subset returns some of the regions, in the frames of them all.
func (all *Regions) subset(index []int) *Regions {
	some := &Regions{frames: all.frames}
	for _, i := range index {
		some.List, some.frameOf = append(some.List, all.List[i]), append(some.frameOf, all.frameOf[i])
	}
	return some
}

// Means returns the functionals, or else the first region whose weight has no finite mean. That is otherwise -1.
func (all *Regions) Means(rule Rule) (set Set, bad int) {
	if rule.Shared {
		return all.shared(rule.Side)
	}
	grids := map[int]*grid{}
	for _, r := range all.List {
		if count := r.parameters(); count > 0 && !r.OnLattice() && grids[count] == nil {
			grids[count] = newGrid(rule.Side, count)
		}
	}
	parts := make([]Part, len(all.List))
	bad = eachRegion(len(parts), func(i int) (finite bool) {
		parts[i], finite = all.List[i].own(grids, rule.Side)
		return finite
	})
	var terms Builder
	for _, part := range parts {
		terms.AddPart(part)
		terms.End()
	}
	return terms.Set(), bad
}

// eachRegion returns the first for which a task reports false, or -1.
func eachRegion(count int, task func(i int) bool) int {
	good := make([]bool, count)
	// The tasks are short, and this context is never canceled.
	_ = parallel.For(context.Background(), count, func(i int) { good[i] = task(i) })
	return slices.Index(good, false)
}

// latticeNodes is the nodes of a lattice for each that a grid would have on a side.
const latticeNodes = 4

// OnLattice reports whether the region has too many sides for a grid.
func (r Region) OnLattice() bool { return r.parameters() > 6 || r.parameters() > 3 && r.Weight != nil }

// own returns the terms of a region on nodes of its own, and whether they are finite.
func (r Region) own(grids map[int]*grid, side int) (part Part, finite bool) {
	switch count := r.parameters(); {
	case count == 0:
		part = r.rule(nil, []float64{1}).Parts[0]
	case r.OnLattice():
		part = r.rule(kronecker(latticeNodes*side, count)).Parts[0]
	default:
		g, tracks := grids[count], make([]track, count)
		for d := range tracks {
			tracks[d] = track{d, 0, float64(g.cells)}
		}
		n := g.size()
		part = Part{Points: r.points(g.unit(), n), Owner: make([]int, n), Weight: make([]float64, n)}
		return part, g.weigh(part.Weight, r, tracks)
	}
	return part, stats.FirstNotFinite(part.Weight) < 0
}

// shared gives each frame a grid, and makes the means one mixture of them all.
func (all *Regions) shared(side int) (Set, int) {
	var (
		nodes  Set
		grids  []*grid
		starts []int
	)
	for _, frame := range all.frames {
		g := newGrid(side, len(frame.Columns))
		grids, starts = append(grids, g), append(starts, nodes.Len)
		nodes = Concat(nodes, At(frame.points(g.unit(), g.size())))
	}
	weights, parts := dense.New(len(all.List), nodes.Len), make([]Part, len(all.List))
	bad := eachRegion(len(parts), func(i int) (finite bool) {
		r, f := all.List[i], all.frameOf[i]
		if f < 0 {
			parts[i], finite = r.own(nil, 0)
			return finite
		}
		center := r.Centroid()
		parts[i].Points = kernel.Points{Data: center, Len: 1, Dim: len(center), Stride: 1, Derivative: r.Derivative}
		parts[i].Owner, parts[i].Weight = []int{0}, []float64{0}
		return grids[f].weigh(weights.Row(i)[starts[f]:], r, r.tracksOn(all.frames[f], grids[f].cells))
	})
	var terms Builder
	for _, part := range parts {
		terms.AddPart(part)
		terms.End()
	}
	set := terms.Set()
	set.Mixtures = []Mixture{newMixture(0, weights, &nodes)}
	return set, bad
}

// tracksOn places a region on the grid of its frame.
func (r Region) tracksOn(frame Region, cells int) (tracks []track) {
	for d := range r.Columns {
		t := track{parameter: min(d, r.parameters()-1), start: 0.5}
		if length := (frame.High[d] - frame.Low[d]) / float64(cells); length > 0 {
			t.start, t.slope = (r.Low[d]-frame.Low[d])/length, (r.High[d]-r.Low[d])/length
		}
		tracks = append(tracks, t)
	}
	return tracks
}

// Centroid returns about the mean point of a region, by the size of its weight.
func (r Region) Centroid() []float64 {
	middle := make([][]float64, r.parameters())
	for d := range middle {
		middle[d] = []float64{0.5}
	}
	if r.Weight == nil {
		return Point(r.points(middle, 1), 0)
	}
	nodes, weights := kronecker(256, len(middle))
	r.weigh(weights, nodes)
	for d := range middle {
		moment, mass := 0.0, 0.0
		for i, w := range weights {
			moment, mass = moment+math.Abs(w)*nodes[d][i], mass+math.Abs(w)
		}
		if stats.Finite(moment / mass) {
			middle[d][0] = moment / mass
		}
	}
	return Point(r.points(middle, 1), 0)
}
