package dense

import (
	"context"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// Triangle is the lower half of a symmetric matrix, or a lower triangular one.
// It is stored as blocks of rows that end with a whole square on the diagonal,
// and padded with the identity to a multiple of Unit, so no solve has an edge.
type Triangle struct {
	n, height int
	band      int // a block stores this many columns left of its square
	blocks    []Matrix
	memory    *scratch.Buffer
}

// NewTriangle returns an n x n triangle of arbitrary contents. Low blocks keep
// all cores busy on a small matrix; high ones reuse more of the cache.
func NewTriangle(n int) *Triangle {
	height := Strip
	if n < 1500 {
		height /= 2
	}
	return newTriangle(n, height, n, nil)
}

// newTriangle lays out the blocks that follow the shared ones.
func newTriangle(n, height, band int, shared []Matrix) *Triangle {
	t := &Triangle{n: n, height: height, band: band, blocks: shared[:len(shared):len(shared)]}
	size := 0
	for b := len(shared); b*height < t.Padded(); b++ {
		rows := min(height, t.Padded()-b*height)
		cols := b*height + rows - t.start(b)
		stride := cols | 8 // an odd number of cache lines, so rows fall in different sets
		t.blocks = append(t.blocks, Matrix{nil, rows, cols, stride})
		size += rows * stride
	}
	t.memory = scratch.Get(size)
	rest := t.memory.Data
	for b := len(shared); b < len(t.blocks); b++ {
		size := t.blocks[b].Rows * t.blocks[b].Stride
		t.blocks[b].Data, rest = rest[:size], rest[size:]
	}
	return t
}

// TriangleBytes is the memory that NewTriangle takes.
func TriangleBytes(n int) int64 { return 4 * int64(n+Unit) * int64(n+Strip+2*Unit) }

// Release gives back the memory of a triangle that will not be used again.
func (t *Triangle) Release() { t.memory.Release() }

// Size is the number of rows.
func (t *Triangle) Size() int { return t.n }

// Padded is the number of rows that the panels of a solve must have.
func (t *Triangle) Padded() int { return RoundUp(t.n, Unit) }

// start is the first column that block b stores.
func (t *Triangle) start(b int) int { return max(0, b*t.height-t.band) }

// Row returns the stored part of row i, which ends on the diagonal.
func (t *Triangle) Row(i int) []float64 {
	b := i / t.height
	return t.blocks[b].Row(i - b*t.height)[:i+1-t.start(b)]
}

// Diagonal returns element (i, i).
func (t *Triangle) Diagonal(i int) float64 {
	row := t.Row(i)
	return row[len(row)-1]
}

// Fill is the Filler of the symmetric matrix that t is half of.
func (t *Triangle) Fill(dst Matrix, i, j int) {
	for r := range dst.Rows {
		out, row := dst.Row(r), t.Row(i+r)
		first := i + r + 1 - len(row)
		c := min(max(first-j, 0), len(out))
		clear(out[:c])
		if c < len(out) && j+c <= i+r {
			c += copy(out[c:], row[j+c-first:])
		}
		for ; c < len(out); c++ {
			out[c] = 0
			if mirror := t.Row(j + c); j+c-(i+r) < len(mirror) {
				out[c] = mirror[len(mirror)-1-(j+c-(i+r))]
			}
		}
	}
}

// fillWidth columns of a block are made at a time, and used while in cache.
const fillWidth = 2 * Strip

// fillRows fills the stored columns [from, to) of block b, from the given row down.
func (t *Triangle) fillRows(b, row, from, to int, fill Filler) Matrix {
	top, left := b*t.height+row, t.start(b)+from
	part := t.blocks[b].View(row, from, t.blocks[b].Rows-row, to-from)
	rows, cols := min(part.Rows, t.n-top), min(part.Cols, t.n-left)
	if rows < part.Rows || cols < part.Cols {
		part.Clear()
		for i := max(t.n, left); i < left+part.Cols; i++ {
			part.Row(i - top)[i-left] = 1
		}
	}
	if rows > 0 && cols > 0 {
		fill(part.View(0, 0, rows, cols), top, left)
	}
	return part
}

// eachBlock visits the blocks in parallel, the longest first.
func (t *Triangle) eachBlock(ctx context.Context, count int, visit func(b int)) error {
	return parallel.For(ctx, count, func(i int) { visit(count - 1 - i) })
}

// Set makes t the lower half of the matrix that fill describes.
func (t *Triangle) Set(ctx context.Context, fill Filler) error {
	return t.eachBlock(ctx, len(t.blocks), func(b int) {
		for j := 0; j < t.blocks[b].Cols; j += fillWidth {
			t.fillRows(b, 0, j, min(j+fillWidth, t.blocks[b].Cols), fill)
		}
	})
}

// MulSymmetric sets y = A x, for the symmetric A that t is half of.
func (t *Triangle) MulSymmetric(ctx context.Context, y, x []float64) error {
	return parallel.Sum(ctx, y, len(t.blocks), func(task int, sum []float64) {
		top := (len(t.blocks) - 1 - task) * t.height
		for i := top; i < min(top+t.height, t.n); i++ {
			row := t.Row(i)
			sum[i] += simd.DotAxpy(row[:i], x, sum, x[i]) + row[i]*x[i]
		}
	})
}
