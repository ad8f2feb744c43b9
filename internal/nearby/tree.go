// Package nearby finds near points, with a k-d tree in learned lengths. Ties
// fall the same way on every run.
package nearby

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// leafSize is large because a leaf is scanned by vector code.
const leafSize = 48

// Tree is a balanced tree over points. Node k has the children 2k and 2k + 1,
// which halve its range of positions, and the root is node 1.
type Tree struct {
	n, depth int
	metric   []simd.Axis // over the caller's columns
	axes     []simd.Axis // over data's
	data     []float64   // by column, in order of position
	index    []int32     // the point at each position
	boxes    []float64   // for each node, the low and high of each axis
	earliest []int32     // for each node, its least index
}

// New builds the tree.
func New(ctx context.Context, points kernel.Points, metric []simd.Axis) (*Tree, error) {
	n, dim := points.Len, len(metric)
	t := &Tree{n: n, metric: metric, data: make([]float64, n*dim), index: make([]int32, n)}
	for n > leafSize<<t.depth {
		t.depth++
	}
	t.boxes, t.earliest = make([]float64, 2*dim<<(t.depth+1)), make([]int32, 2<<t.depth)
	for i := range t.index {
		t.index[i] = int32(i)
	}
	for d, axis := range metric {
		copy(t.column(d), points.Column(axis.Column))
		t.axes = append(t.axes, simd.Axis{Column: d, Weight: axis.Weight, Cap: axis.Cap})
	}
	for level := 0; level <= t.depth; level++ {
		err := parallel.Ranges(ctx, 1<<level, max(1, 1<<level/64), func(from, to int) {
			for k := from; k < to; k++ {
				t.split(level, k)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *Tree) column(d int) []float64 { return t.data[d*t.n:][:t.n] }

// span returns the positions of the k-th node of a level.
func (t *Tree) span(level, k int) (from, to int) {
	return int(int64(t.n) * int64(k) >> level), int(int64(t.n) * int64(k+1) >> level)
}

func (t *Tree) box(node int) []float64 { return t.boxes[node*2*len(t.axes):][:2*len(t.axes)] }

// split measures a node, and above the leaves halves it across the axis of most variance.
func (t *Tree) split(level, k int) {
	from, to := t.span(level, k)
	node, widest, most := 1<<level+k, 0, -1.0
	for d, axis := range t.axes {
		x := t.column(d)[from:to]
		low, high, sum, squares := x[0], x[0], 0.0, 0.0
		for _, v := range x {
			if v < low {
				low = v
			} else if v > high {
				high = v
			}
			sum, squares = sum+(v-x[0]), squares+(v-x[0])*(v-x[0])
		}
		t.box(node)[2*d], t.box(node)[2*d+1] = low, high
		// The first point counts twice, so that rounding does not choose among standardized axes.
		n := float64(len(x) + 1)
		if variance := axis.Weight * min(squares/n-sum*sum/(n*n), axis.Cap/4); variance > most {
			widest, most = d, variance
		}
	}
	t.earliest[node] = math.MaxInt32
	for _, i := range t.index[from:to] {
		t.earliest[node] = min(t.earliest[node], i)
	}
	if level < t.depth {
		_, middle := t.span(level+1, 2*k)
		t.partition(t.column(widest), from, to-1, middle)
	}
}

// partition is quickselect: it moves the points so that none before position k has a larger key.
func (t *Tree) partition(key []float64, low, high, k int) {
	for low < high {
		a, b, c := key[low], key[k], key[high]
		pivot, i, j := max(min(a, b), min(max(a, b), c)), low, high
		for i <= j {
			for key[i] < pivot {
				i++
			}
			for key[j] > pivot {
				j--
			}
			if i <= j {
				t.index[i], t.index[j] = t.index[j], t.index[i]
				for at := 0; at < len(t.data); at += t.n {
					t.data[at+i], t.data[at+j] = t.data[at+j], t.data[at+i]
				}
				i, j = i+1, j-1
			}
		}
		if j < k {
			low = i
		}
		if k < i {
			high = j
		}
	}
}

// gap returns the squared distance from x to a node's box.
func (t *Tree) gap(node int, x []float64) (sum float64) {
	box := t.box(node)
	for d, axis := range t.axes {
		outside := 0.0
		if below := box[2*d] - x[d]; below > 0 {
			outside = below * below
		} else if above := x[d] - box[2*d+1]; above > 0 {
			outside = above * above
		}
		if outside > axis.Cap {
			outside = axis.Cap
		}
		sum += axis.Weight * outside
	}
	return sum
}

// scan sets the start of dst to the squared distances from x to a leaf's points,
// and returns them with the leaf's first position.
func (t *Tree) scan(dst []float64, leaf int, x []float64) (distances []float64, from int) {
	from, to := t.span(t.depth, leaf-1<<t.depth)
	simd.Distances(dst[:to-from], t.axes, x, 1, t.data[from:], t.n)
	return dst[:to-from], from
}

// Cells cuts the points into compact groups of at most the given size.
func (t *Tree) Cells(size int) [][]int {
	cells := make([][]int, (t.n+size-1)/size)
	for position, i := range t.index {
		k := int(int64(position) * int64(len(cells)) / int64(t.n))
		cells[k] = append(cells[k], int(i))
	}
	return cells
}
