package solve

import (
	"context"
	"runtime/debug"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/simd"
)

// rounding estimates |E x|/|x|, where E is the error of storing the matrix in single precision. It is 0 where that
// is not well below the least eigenvalue, or the numbers are out of range, so that double precision must be stored.
func (s System) rounding() float64 {
	signal, own := s.Diagonals()
	size := 0x1p-26 * floats.Norm(signal, 2)
	if 30*size > slices.Min(own) || slices.Max(signal) > 1e30 || slices.Min(own) < 1e-20 {
		return 0
	}
	return size
}

// StoredBytes is the memory that Store takes.
func (s System) StoredBytes() int64 {
	if s.rounding() > 0 {
		return dense.TriangleBytes(s.Len()) / 2
	}
	return dense.TriangleBytes(s.Len())
}

// products are two operators of G + S. The quick one may be off by rounding times the norm of its vector.
type products struct {
	exact, quick operator
	rounding     float64
	release      func()
}

func (it Iterative) products(ctx context.Context) (p products, err error) {
	p.exact = func(y, x []float64) error { return multiplyAnew(ctx, it.Fill, y, x) }
	if p.quick, p.release = p.exact, func() {}; !it.Store {
		return p, nil
	}
	debug.FreeOSMemory() // The garbage from building the preconditioner would add to the peak memory.
	if p.rounding = it.rounding(); p.rounding > 0 {
		stored, err := dense.NewRounded(ctx, it.Len(), it.Fill)
		p.quick, p.release = func(y, x []float64) error { return stored.Mul(ctx, y, x) }, stored.Release
		return p, err
	}
	stored := dense.NewTriangle(it.Len())
	p.exact = func(y, x []float64) error { return stored.MulSymmetric(ctx, y, x) }
	p.quick, p.release = p.exact, stored.Release
	return p, stored.Set(ctx, it.Fill)
}

// multiplyAnew sets y = A x, making each block of A's lower half once.
func multiplyAnew(ctx context.Context, fill dense.Filler, y, x []float64) error {
	const height, width = dense.Strip, 3 * dense.Strip
	n := len(x)
	strips := (n + height - 1) / height
	return parallel.Sum(ctx, y, strips, func(task int, sum []float64) {
		top := (strips - 1 - task) * height
		block, buffer := dense.Borrow(min(height, n-top), width)
		defer buffer.Release()
		for j := 0; j < top+block.Rows; j += width {
			block.Cols = min(width, top+block.Rows-j)
			fill(block, top, j)
			for r := range block.Rows {
				i, row := top+r, block.Row(r)
				sum[i] += simd.DotAxpy(row[:min(len(row), i-j)], x[j:], sum[j:], x[i])
				if i-j < len(row) {
					sum[i] += row[i-j] * x[i]
				}
			}
		}
	})
}
