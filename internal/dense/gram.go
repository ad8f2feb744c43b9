package dense

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/progress"
)

// AddGram adds x'x to the leading corner of t. The columns of x end where one of t's blocks does.
func (t *Triangle) AddGram(ctx context.Context, x Panels) error {
	return t.eachBlock(ctx, (x.Cols+t.height-1)/t.height, func(b int) {
		block := t.blocks[b]
		MulAdd(block.Panels(), 1, x.View(0, b*t.height, x.Rows, block.Rows).T(), x)
	})
}

// Gram returns the lower half of m' m. It takes the rows in order of their last nonzero column,
// so that a pivoted factor costs no more than a triangular one.
func (m Matrix) Gram(ctx context.Context) (*Triangle, error) {
	gram := NewTriangle(m.Cols)
	if err := gram.Set(ctx, func(dst Matrix, _, _ int) { dst.Clear() }); err != nil {
		return nil, err
	}
	const chunk = 2 * maxDepth
	order, ends := m.byLength()
	report := progress.Large(ctx, "summing", m.Cols)
	all, buffer := BorrowPanels(min(chunk, m.Rows), gram.Padded())
	defer buffer.Release()
	for first := 0; first < m.Rows; first += chunk {
		rows := order[first:min(first+chunk, m.Rows)]
		x := all.View(0, 0, len(rows), min(RoundUp(ends[rows[len(rows)-1]], gram.height), all.Cols))
		err := parallel.Ranges(ctx, x.Rows, Unit, func(from, to int) {
			for k := from; k < to; k++ {
				x.Band(k, k+1).Pack(Vector(m.Row(rows[k])))
			}
		})
		if err != nil {
			return nil, err
		}
		if err := gram.AddGram(ctx, x); err != nil {
			return nil, err
		}
		report(float64(first+chunk) / float64(m.Rows))
	}
	return gram, nil
}

// byLength returns where each row's trailing zeros begin, and the rows in that order.
func (m Matrix) byLength() (order, ends []int) {
	order, ends = make([]int, m.Rows), make([]int, m.Rows)
	for i := range order {
		row := m.Row(i)
		for len(row) > 0 && row[len(row)-1] == 0 {
			row = row[:len(row)-1]
		}
		order[i], ends[i] = i, len(row)
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(ends[i], ends[j]) })
	return order, ends
}
