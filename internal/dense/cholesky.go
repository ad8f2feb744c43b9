package dense

import (
	"context"
	"errors"
	"math"
	"sync/atomic"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
)

// ErrNotPositive reports a matrix that has no Cholesky factor in floating point.
var ErrNotPositive = errors.New("the kernel matrix is singular")

// Cholesky returns L with L L' = A, for the n x n matrix A that fill describes.
func Cholesky(ctx context.Context, n int, fill Filler) (*Triangle, error) {
	return NewTriangle(n).factor(ctx, 0, fill)
}

// Extend returns the factor L of an n x n matrix whose leading part is t t', and
// replaces each row x of a matrix by L^-1 x. The two factors share the rows that
// they have in common, and t is not changed.
func (t *Triangle) Extend(ctx context.Context, n int, fill Filler, x Matrix) (*Triangle, error) {
	shared := t.n / t.height
	longer := newTriangle(n, t.height, n, t.blocks[:shared])
	for i := shared * t.height; i < t.n; i++ {
		copy(longer.Row(i), t.Row(i))
	}
	if n-t.n < manyRows {
		return longer, longer.append(t, fill, x)
	}
	longer, err := longer.factor(ctx, t.n/simd.TileCols*simd.TileCols, fill)
	if err == nil {
		longer.SolveRows(x)
	}
	return longer, err
}

// append is Extend by a few rows, in one pass over the old factor.
func (t *Triangle) append(old *Triangle, fill Filler, x Matrix) error {
	count := t.n - old.n
	both := New(count+x.Rows, t.n)
	fill(both.View(0, 0, count, t.n), old.n, 0)
	x.Fill(both.View(count, 0, x.Rows, t.n), 0, 0)
	old.SolveRows(both.View(0, 0, both.Rows, old.n))
	for i := old.n; i < t.n; i++ {
		row := both.Row(i - old.n)[:i+1]
		if row[i] = math.Sqrt(row[i] - simd.Dot(row[:i], row)); !(row[i] > 0) {
			return ErrNotPositive
		}
		for k := i - old.n + 1; k < both.Rows; k++ {
			both.Row(k)[i] = (both.At(k, i) - simd.Dot(row[:i], both.Row(k))) / row[i]
		}
		copy(t.Row(i), row)
	}
	for i := t.n; i < t.Padded(); i++ {
		clear(t.Row(i))
		t.Row(i)[i] = 1
	}
	both.Fill(x, count, 0)
	return nil
}

// factor computes the rows from the given one on. A block of rows is the solution
// of L X = A[:top, block], and needs each earlier block only when its solve gets
// there, so all cores follow one another down the matrix with no barrier.
func (t *Triangle) factor(ctx context.Context, from int, fill Filler) (*Triangle, error) {
	first := from / t.height
	done := make([]chan struct{}, len(t.blocks))
	for b := first; b < len(done); b++ {
		done[b] = make(chan struct{})
	}
	var broken atomic.Bool
	report := progress.Large(ctx, "factoring", t.n)
	err := parallel.Try(ctx, len(t.blocks)-first, func(task int) error {
		b := first + task
		defer close(done[b])
		ready := func(j int) bool {
			if j >= first {
				<-done[j]
			}
			return !broken.Load() && ctx.Err() == nil
		}
		if !t.factorBlock(b, max(0, from-b*t.height), fill, ready) {
			broken.Store(true)
			return ErrNotPositive
		}
		report(math.Pow(float64(b+1)/float64(len(done)), 3))
		return nil
	})
	if err != nil {
		t.Release()
		return nil, err
	}
	return t, nil
}

// factorBlock computes block b, whose first rows may be known already.
func (t *Triangle) factorBlock(b, known int, fill Filler, ready func(block int) bool) bool {
	block, top, start := t.blocks[b], b*t.height, t.start(b)
	left := top - start
	fresh := min(block.Rows, RoundUp(t.n-top, simd.TileCols)) - known
	x, buffer := BorrowPanels(left, fresh)
	defer buffer.Release()
	for j := 0; j < block.Cols; j += fillWidth {
		filled := t.fillRows(b, known, j, min(j+fillWidth, block.Cols), fill)
		if end := min(j+fillWidth, left); j < end {
			x.Band(j, end).PackTransposed(filled.View(0, 0, filled.Rows, end-j))
		}
	}
	for j := start / t.height; j < b; j++ {
		if !ready(j) {
			return false
		}
		t.solveBlock(x, j, start)
		at := j*t.height - start
		x.Band(at, at+t.height).UnpackTransposed(block.View(known, at, fresh, t.height))
	}
	square := block.View(0, left, block.Rows, block.Rows)
	// X'X is subtracted from the diagonal square. It is symmetric, so its transpose serves.
	lost, lostBuffer := Borrow(known+fresh, fresh)
	defer lostBuffer.Release()
	Mul(lost.Panels(), 1, block.View(0, 0, known+fresh, left).N(), x)
	for i := range fresh {
		row := square.Row(known + i)
		for j := range known + i + 1 {
			row[j] -= lost.Data[j*fresh+i]
		}
	}
	return factorSquare(square, known)
}

// FactorSquare overwrites the lower half of a small matrix, of a size divisible
// by simd.TileCols, with its Cholesky factor. It reports whether there is one.
func FactorSquare(a Matrix) bool { return factorSquare(a, 0) }

func factorSquare(a Matrix, known int) bool {
	width := simd.TileCols
	all, buffer := BorrowPanels(a.Rows, width)
	defer buffer.Release()
	for i := known; i < a.Rows; i += width {
		rows, corner, x := a.View(i, 0, width, i), a.View(i, i, width, width), all.Band(0, i)
		x.PackTransposed(rows)
		solveSquare(x, a)
		x.UnpackTransposed(rows)
		MulAdd(corner.Panels(), -1, rows.N(), x)
		if !factorCorner(corner) {
			return false
		}
	}
	return true
}

func factorCorner(a Matrix) bool {
	for j := range a.Rows {
		pivotRow := a.Row(j)[:j+1]
		pivot := pivotRow[j]
		for _, v := range pivotRow[:j] {
			pivot -= v * v
		}
		if !(pivot > 0) || math.IsInf(pivot, 0) {
			return false
		}
		pivotRow[j] = math.Sqrt(pivot)
		inverse := 1 / pivotRow[j]
		for i := j + 1; i < a.Rows; i++ {
			row := a.Data[i*a.Stride:][:j+1]
			sum := row[j]
			for k, v := range pivotRow[:j] {
				sum -= v * row[k]
			}
			row[j] = sum * inverse
		}
	}
	return true
}

// LogDet returns log det(L L').
func (t *Triangle) LogDet() (sum float64) {
	for i := range t.n {
		sum += 2 * math.Log(t.Diagonal(i))
	}
	return sum
}
