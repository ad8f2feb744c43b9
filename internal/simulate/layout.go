package simulate

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/nearby"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
)

// span is the positions in [from, to).
type span struct{ from, to int }

// layout is the order in which quantities are drawn, cut into the blocks that follow the first.
type layout struct {
	order  []int
	blocks []span
	// places and tree are by position in the order.
	places kernel.Points
	tree   *nearby.Tree
}

// refinement is how many times more points each level brings the field to.
const refinement = 6

// arrange cuts the max-min order into levels, of which the first has so many points, and the others into blocks.
func (f *Field) arrange(ctx context.Context, first int) (*layout, error) {
	n := f.Places.Len
	if first == n {
		return &layout{order: problem.Span(0, n)}, nil
	}
	tree, err := nearby.New(ctx, f.Places.Slice(f.Leading, n), f.Metric)
	if err != nil {
		return nil, err
	}
	spread, err := tree.MaxMin(ctx)
	if err != nil {
		return nil, err
	}
	l := &layout{order: problem.Span(0, f.Leading)}
	for _, i := range spread {
		l.order = append(l.order, f.Leading+i)
	}
	for from := first; from < n; {
		level := slices.Clone(l.order[from:min(from*refinement, n)])
		if tree, err = nearby.New(ctx, functional.Gather(f.Places, level), f.Metric); err != nil {
			return nil, err
		}
		for _, cell := range tree.Cells(blockSize) {
			copy(l.order[from:], problem.Pick(level, cell))
			l.blocks, from = append(l.blocks, span{from, from + len(cell)}), from+len(cell)
		}
	}
	l.places = functional.Gather(f.Places, l.order)
	l.tree, err = nearby.New(ctx, l.places, f.Metric)
	return l, err
}

// given lists the quantities that a block is conditioned on: the anchors, and ever more neighbors of each of its
// points while there is room.
func (l *layout) given(block span, anchors []int, most int) []int {
	var (
		found    []int
		searcher = l.tree.Searcher()
		taken    = map[int]bool{}
		given    = slices.Clone(anchors)
	)
	for _, i := range anchors {
		taken[i] = true
	}
	// Wider searches start from fewer points, since their results overlap.
	for count := 1; count <= most && len(given) < len(anchors)+most; count *= 2 {
		for position := block.from; position < block.to; position += max(1, count/4) {
			found = searcher.Nearest(found[:0], l.places, position, count, block.from)
			for _, near := range found {
				if i := l.order[near]; !taken[i] && len(given) < len(anchors)+most {
					taken[i], given = true, append(given, i)
				}
			}
		}
	}
	return given
}
