package nearby

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// MaxMin orders the points so that each is the farthest from all before it: any
// start of the order covers the data evenly. In many dimensions, where that would
// cost the square of their number, the last points are ordered all at once, by
// their distance from those chosen so far.
func (t *Tree) MaxMin(ctx context.Context) ([]int, error) {
	o := ordering{
		Tree: t, x: make([]float64, len(t.axes)), work: make([]float64, leafSize),
		distance: slices.Repeat([]float64{math.MaxFloat64}, t.n),
		farthest: slices.Repeat([]float64{math.MaxFloat64}, 2<<t.depth),
	}
	order := make([]int, 0, t.n)
	for len(order) < t.n && o.farthest[1] > 0 && o.scanned*max(len(t.axes), 3) < 40*t.n+300_000 {
		if len(order)%256 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		node := 1
		for node < 1<<t.depth {
			if node *= 2; o.farthest[node+1] > o.farthest[node] {
				node++
			}
		}
		from, to := t.span(t.depth, node-1<<t.depth)
		position := from + slices.Index(o.distance[from:to], o.farthest[node])
		order, o.distance[position] = append(order, int(t.index[position])), -1
		for d := range o.x {
			o.x[d] = t.column(d)[position]
		}
		o.approach(1)
	}
	var rest []item
	for position, distance := range o.distance {
		if distance >= 0 {
			rest = append(rest, item{distance, t.index[position]})
		}
	}
	slices.SortFunc(rest, func(a, b item) int { return cmp.Or(cmp.Compare(b.key, a.key), cmp.Compare(a.id, b.id)) })
	for _, it := range rest {
		order = append(order, int(it.id))
	}
	return order, nil
}

type ordering struct {
	*Tree
	x, work  []float64
	distance []float64 // by position, the squared distance to the nearest chosen point, or -1 if chosen
	farthest []float64 // by node, the largest distance
	scanned  int
}

// approach brings the distances under a node up to date with the newly chosen x.
func (o *ordering) approach(node int) {
	if o.gap(node, o.x) >= o.farthest[node] {
		return
	}
	if node < 1<<o.depth {
		o.approach(2 * node)
		o.approach(2*node + 1)
		o.farthest[node] = max(o.farthest[2*node], o.farthest[2*node+1])
		return
	}
	o.scanned++
	distances, from := o.scan(o.work, node, o.x)
	nearest, farthest := o.distance[from:][:len(distances)], -1.0
	for j, distance := range distances {
		if distance < nearest[j] {
			nearest[j] = distance
		}
		if nearest[j] > farthest {
			farthest = nearest[j]
		}
	}
	o.farthest[node] = farthest
}
