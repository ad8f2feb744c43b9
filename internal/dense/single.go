package dense

import (
	"context"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// A product with a vector is bound by memory, so it takes half the time on a matrix that is stored in single
// precision. The sums are still taken in double.

// Single is a matrix in single precision. Its rows are padded with zeros to a multiple of simd.Singles.
type Single struct {
	data       []float32
	Rows, Cols int
}

func (s Single) row(i int) []float32 { return s.data[i*s.Cols:][:s.Cols] }

// Narrow moves m into single precision, within its own memory. m's stride must be a multiple of simd.Singles.
func (m Matrix) Narrow() Single {
	wide := m.View(0, 0, m.Rows, RoundUp(m.Cols, simd.Singles))
	s := Single{scratch.Halves(m.Data), m.Rows, wide.Cols}
	for i := range m.Rows {
		clear(wide.Row(i)[m.Cols:])
		simd.Narrow(s.row(i), wide.Row(i))
	}
	return s
}

// singleRows is the share of one task.
const singleRows = 512

// Mul sets y = s x.
func (s Single) Mul(ctx context.Context, y, x []float64) error {
	return parallel.Ranges(ctx, s.Rows, singleRows, func(from, to int) {
		unused := scratch.Get(s.Cols)
		defer unused.Release()
		clear(unused.Data)
		for i := from; i < to; i++ {
			y[i] = simd.DotAxpy32(s.row(i), x, unused.Data, 0)
		}
	})
}

// MulTransposed sets y = s' x.
func (s Single) MulTransposed(ctx context.Context, y, x []float64) error {
	return parallel.Sum(ctx, y, (s.Rows+singleRows-1)/singleRows, func(task int, sum []float64) {
		for i := task * singleRows; i < min((task+1)*singleRows, s.Rows); i++ {
			simd.DotAxpy32(s.row(i), sum, sum, x[i])
		}
	})
}

// Rounded is a symmetric matrix whose entries off the diagonal are rounded to single precision.
type Rounded struct {
	diagonal []float64
	// strips holds the lower half in tiles, with zeros from the diagonal on.
	strips [][]Single
	memory *scratch.Buffer
}

// roundedWidth is that of a tile, whose parts of two vectors stay in the first-level cache.
const roundedWidth = 6 * fillWidth

// NewRounded stores the n x n matrix that fill describes, in half the memory of a Triangle.
func NewRounded(ctx context.Context, n int, fill Filler) (*Rounded, error) {
	count := (n + Strip - 1) / Strip
	r := &Rounded{make([]float64, n), make([][]Single, count), scratch.Get(Strip * Strip * count * (count + 1) / 4)}
	rest := scratch.Halves(r.memory.Data)
	for b := range r.strips {
		for left := (b + 1) * Strip; left > 0; left -= roundedWidth {
			rows, cols := min(Strip, n-b*Strip), min(left, roundedWidth)
			r.strips[b], rest = append(r.strips[b], Single{rest, rows, cols}), rest[rows*cols:]
		}
	}
	return r, parallel.For(ctx, count, func(task int) { r.fillStrip(count-1-task, fill) })
}

func (r *Rounded) fillStrip(b int, fill Filler) {
	top, rows := b*Strip, r.strips[b][0].Rows
	block, buffer := Borrow(rows, fillWidth)
	defer buffer.Release()
	for j := 0; j < top+Strip; j += fillWidth {
		block.Cols = min(fillWidth, top+Strip-j)
		fill(block.View(0, 0, rows, min(block.Cols, top+rows-j)), top, j)
		for i := range rows {
			row := block.Row(i)
			if at := top + i - j; at < len(row) {
				r.diagonal[top+i] = row[at]
				clear(row[at:])
			}
			simd.Narrow(r.strips[b][j/roundedWidth].row(i)[j%roundedWidth:][:len(row)], row)
		}
	}
}

// Release gives back the memory of a matrix that will not be used again.
func (r *Rounded) Release() { r.memory.Release() }

// Mul sets y = r x.
func (r *Rounded) Mul(ctx context.Context, y, x []float64) error {
	padded := New(2, len(r.strips)*Strip)
	in, out := padded.Row(0), padded.Row(1)
	copy(in, x)
	err := parallel.Sum(ctx, out, len(r.strips), func(task int, sum []float64) {
		b := len(r.strips) - 1 - task
		for t, tile := range r.strips[b] {
			j := t * roundedWidth
			for i := range tile.Rows {
				sum[b*Strip+i] += simd.DotAxpy32(tile.row(i), in[j:], sum[j:], in[b*Strip+i])
			}
		}
	})
	simd.Mul(y, r.diagonal, x)
	simd.Axpy(y, 1, out)
	return err
}
