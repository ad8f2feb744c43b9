package dense

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// solveSquare replaces packed panels x by L^-1 x, for L in the corner of l.
func solveSquare(x Panels, l Matrix) {
	count := x.Cols / simd.TileCols
	for i := 0; i < x.Rows; i += simd.TileRows {
		row, target := l.Data[i*l.Stride:], x.data[i*x.stride:]
		if i > 0 {
			simd.Tiles(count, i, -1, true, row, l.Stride, 1, x.data, x.stride, x.next, target, x.stride, x.next, 0)
		}
		simd.Substitute(count, row[i:], l.Stride, target, x.next)
	}
}

// solveBlock finishes the rows of x that block b covers. x begins at row first.
func (t *Triangle) solveBlock(x Panels, b, first int) {
	block, top, start := t.blocks[b], b*t.height, t.start(b)
	from := max(first, start)
	rows := x.Band(top-first, top-first+block.Rows)
	MulAdd(rows, -1, block.View(0, from-start, block.Rows, top-from).N(), x.Band(from-first, top-first))
	solveSquare(rows, block.View(0, top-start, block.Rows, block.Rows))
}

// Solve replaces x, of Padded rows and about Strip columns, by L^-1 x.
func (t *Triangle) Solve(x Panels) {
	for b := range t.blocks {
		t.solveBlock(x, b, 0)
	}
}

// SolveRows replaces each row x of the matrix by L^-1 x.
func (t *Triangle) SolveRows(x Matrix) {
	if x.Rows < manyRows {
		t.solveFew(x)
		return
	}
	for i := 0; i < x.Rows; i += Strip {
		// Leading zeros stay zero.
		rows := x.View(i, 0, min(Strip, x.Rows-i), x.Cols)
		top := rows.leadingZeros() / t.height * t.height
		rows = rows.View(0, top, rows.Rows, rows.Cols-top)
		panels, buffer := BorrowPanels(t.Padded()-top, rows.Rows)
		panels.PackTransposed(rows)
		for b := top / t.height; b < len(t.blocks); b++ {
			t.solveBlock(panels, b, top)
		}
		panels.UnpackTransposed(rows)
		buffer.Release()
	}
}

// leadingZeros counts the columns before the first that is not all zero, or before the last.
func (m Matrix) leadingZeros() int {
	count := max(m.Cols-1, 0)
	for i := range m.Rows {
		if j := slices.IndexFunc(m.Row(i)[:count], func(v float64) bool { return v != 0 }); j >= 0 {
			count = j
		}
	}
	return count
}

const (
	// manyRows is the number of right sides from which a solve goes through the product tile.
	manyRows = 8
	// Fewer are bound by memory, and past this many rows are worth sharing among the cores.
	sharedRows = 3 * Strip
)

// share runs a pass over memory in parallel. It cannot fail, and is too short to need canceling.
func share(n, size int, task func(from, to int)) {
	if n <= size {
		task(0, n)
	} else if err := parallel.Ranges(context.Background(), n, size, task); err != nil {
		panic(err)
	}
}

// solveFew takes a run of rows at a time: first all that lies left of it, then its own triangle.
func (t *Triangle) solveFew(x Matrix) {
	subtract := func(i, from, to int) {
		row := t.Row(i)
		start := i + 1 - len(row)
		if to <= start {
			return
		}
		for k := range x.Rows {
			v := x.Row(k)
			v[i] -= simd.Dot(row[max(from-start, 0):to-start], v[max(from, start):])
		}
	}
	for top := 0; top < t.n; top += sharedRows {
		rows := min(sharedRows, t.n-top)
		share(rows, max(Unit, 1<<17/(1+min(top, t.band))), func(from, to int) {
			for i := top + from; i < top+to; i++ {
				subtract(i, 0, top)
			}
		})
		for i := top; i < top+rows; i++ {
			subtract(i, top, i)
			for k := range x.Rows {
				x.Row(k)[i] /= t.Diagonal(i)
			}
		}
	}
}

// SolveRowsTransposed replaces each row x of the matrix by L'^-1 x. L is not banded.
func (t *Triangle) SolveRowsTransposed(x Matrix) {
	run := sharedRows
	if x.Rows >= manyRows {
		run = t.height
	}
	subtract := func(i, from, to int) {
		for k := range x.Rows {
			simd.Axpy(x.Row(k)[from:to], -x.At(k, i), t.Row(i)[from:])
		}
	}
	for top := (t.n - 1) / run * run; top >= 0; top -= run {
		end := min(top+run, t.n)
		for i := end - 1; i >= top; i-- {
			for k := range x.Rows {
				x.Row(k)[i] /= t.Diagonal(i)
			}
			subtract(i, top, i)
		}
		if x.Rows >= manyRows {
			MulAdd(x.View(0, 0, x.Rows, top).Panels(), -1,
				x.View(0, top, x.Rows, end-top).N(), t.blocks[top/run].Panels())
			continue
		}
		share(top, min(max(RoundUp(top/2, 8), 512), 4096), func(from, to int) {
			for i := top; i < end; i++ {
				subtract(i, from, to)
			}
		})
	}
}

// inverseStrip returns the columns of L^-1 that block b covers, from the diagonal down.
func (t *Triangle) inverseStrip(b int) (Panels, *scratch.Buffer) {
	top := b * t.height
	x, buffer := BorrowPanels(t.Padded()-top, t.blocks[b].Rows)
	x.Clear()
	for i := range x.Cols {
		x.Set(i, i, 1)
	}
	for j := b; j < len(t.blocks); j++ {
		t.solveBlock(x, j, top)
	}
	return x, buffer
}

// InverseDiagonal returns the diagonal of (L L')^-1, holding only strips of L^-1.
func (t *Triangle) InverseDiagonal(ctx context.Context) ([]float64, error) {
	diagonal := make([]float64, t.Padded())
	err := parallel.For(ctx, len(t.blocks), func(b int) {
		x, buffer := t.inverseStrip(b)
		defer buffer.Release()
		x.AddColumnSquares(diagonal[b*t.height:][:x.Cols])
	})
	return diagonal[:t.n], err
}

// SumOverInverse makes the lower half of (L L')^-1 a block at a time, and hands
// each to visit while it is in cache. A block starts at row i and column j, and
// lies left of the diagonal or ends with a whole square on it. What visit adds to sum
// ends up in total.
func (t *Triangle) SumOverInverse(
	ctx context.Context, total []float64, visit func(sum []float64, block Matrix, i, j int),
) error {
	strips, buffers := make([]Panels, len(t.blocks)), make([]*scratch.Buffer, len(t.blocks))
	if err := parallel.For(ctx, len(strips), func(b int) { strips[b], buffers[b] = t.inverseStrip(b) }); err != nil {
		return err
	}
	defer func() {
		for _, buffer := range buffers {
			buffer.Release()
		}
	}()
	return parallel.Sum(ctx, total, len(strips), func(b int, sum []float64) {
		top, own := b*t.height, strips[b]
		out, buffer := Borrow(own.Cols, fillWidth)
		defer buffer.Release()
		rows := min(own.Cols, t.n-top)
		for j := 0; j <= top; j += fillWidth {
			for c := j; c < j+fillWidth && c <= top; c += t.height {
				other := strips[c/t.height]
				Mul(out.View(0, c-j, own.Cols, other.Cols).Panels(), 1, own.T(), other.Band(top-c, other.Rows))
			}
			visit(sum, out.View(0, 0, rows, min(fillWidth, top+rows-j)), top, j)
		}
	})
}
