package dense

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
)

// bandwidth is the number of diagonals that a reduction leaves below the main one.
const bandwidth = 2 * Unit

// Reduction is A = Q T Q', with Q orthogonal and T banded. After it, anything
// about A + shift I costs a banded solve.
type Reduction struct {
	band  *Triangle
	steps []reflection // Q is their product, from the last to the first
	basis Panels       // Q', formed on first use
}

// reflection is I - Y V, a product of Householder reflections of the leading coordinates.
type reflection struct{ y, v Matrix }

// Reduce reduces the n x n symmetric matrix that fill describes. It works from
// the last block of rows up, so that what remains is always a leading corner.
func Reduce(ctx context.Context, n int, fill Filler) (*Reduction, error) {
	a := newTriangle(n, bandwidth, n, nil)
	defer a.Release()
	if err := a.Set(ctx, fill); err != nil {
		return nil, err
	}
	r := &Reduction{band: newTriangle(n, Unit, bandwidth, nil), steps: make([]reflection, len(a.blocks))}
	report := progress.Large(ctx, "reducing", n)
	room := New(len(a.blocks)*len(a.blocks), bandwidth*bandwidth) // step b takes 2b of its rows
	prepare := func(b int) {
		if b > 0 {
			rows := a.blocks[b].View(0, 0, a.blocks[b].Rows, b*bandwidth)
			r.steps[b] = annihilate(rows, room.View(b*(b-1), 0, 1, 0).Data)
		}
	}
	prepare(len(a.blocks) - 1)
	for b := len(a.blocks) - 1; b > 0; b-- {
		if err := a.reflectCorner(ctx, r.steps[b], func() { prepare(b - 1) }); err != nil {
			return nil, err
		}
		report(1 - math.Pow(float64(b-1)/float64(len(a.blocks)), 3))
	}
	return r, r.band.Set(ctx, a.Fill)
}

// householder overwrites x with the multiple of coordinate k that I - tau v v' maps it to.
func householder(v, x []float64, k int) (tau float64) {
	pivot := x[k]
	x[k] = 0
	rest := simd.Dot(x, x)
	if rest < 1e-290 {
		clear(v)
		clear(x)
		x[k] = pivot
		return 0
	}
	image := -math.Copysign(math.Sqrt(pivot*pivot+rest), pivot)
	simd.Affine(v[:len(x)], x, 0, 1/(pivot-image))
	clear(x)
	v[k], x[k] = 1, image
	return (image - pivot) / image
}

// annihilate zeros a block of rows outside the band, and returns the reflection
// that does so, which it stores in zeroed memory.
func annihilate(panel Matrix, room []float64) reflection {
	count, size := panel.Rows, panel.Cols
	v, y, taus := Matrix{room, count, size, size}, Matrix{room[count*size:], size, count, count}, make([]float64, count)
	for k := range count {
		row := count - 1 - k
		length := size - bandwidth + row + 1
		u := v.Row(k)[:length]
		taus[k] = householder(u, panel.Row(row)[:length], length-1)
		for above := range row {
			x := panel.Row(above)[:length]
			simd.Axpy(x, -taus[k]*simd.Dot(x, u), u)
		}
	}
	// Y' solves (diag(1/tau) + the strict lower half of V V') Y' = V.
	gram := New(count, count)
	AddOuter(gram, 1, v, v)
	for k, tau := range taus {
		gram.Row(k)[k] = 1 / math.Max(tau, 1)
	}
	packed, buffer := BorrowPanels(count, size)
	defer buffer.Release()
	packed.Pack(v)
	solveSquare(packed, gram)
	packed.UnpackTransposed(y)
	return reflection{y, v}
}

// reflectCorner replaces the leading corner A by (I - Y V)' A (I - Y V). With
// P = A Y and Z = P - V' (Y' P)/2, that is A - Z V - V' Z'. It calls next as soon
// as the corner's last block is done, while other cores finish the rest.
func (t *Triangle) reflectCorner(ctx context.Context, r reflection, next func()) error {
	size, count := r.y.Rows, r.y.Cols
	blocks := size / bandwidth
	y, yBuffer := BorrowPanels(size, count)
	defer yBuffer.Release()
	y.Pack(r.y)
	left, leftBuffer := Borrow(size, 2*count) // [Z, V']
	defer leftBuffer.Release()
	inner := New(count, count)
	const together = 3 // blocks to a task, so that it reads long runs of each row below them
	err := parallel.Sum(ctx, inner.Data, (blocks+together-1)/together, func(task int, sum []float64) {
		first, end := task*together, min(blocks, (task+1)*together)
		top, rows := first*bandwidth, (end-first)*bandwidth
		p, buffer := BorrowPanels(rows, count)
		defer buffer.Release()
		for b := first; b < end; b++ {
			Mul(p.Band(b*bandwidth-top, (b+1)*bandwidth-top), 1, t.blocks[b].N(), y)
		}
		for below := first + 1; below < blocks; below++ {
			width := min(rows, below*bandwidth-top)
			MulAdd(p.Band(0, width), 1, t.blocks[below].View(0, top, bandwidth, width).T(),
				y.Band(below*bandwidth, size))
		}
		MulAdd(Matrix{sum, count, count, count}.Panels(), 1, y.Band(top, top+rows).T(), p)
		p.Unpack(left.View(top, 0, rows, count))
	})
	if err != nil {
		return err
	}
	right, rightBuffer := BorrowPanels(2*count, size) // [V; Z']
	defer rightBuffer.Release()
	err = parallel.For(ctx, blocks, func(b int) {
		top := b * bandwidth
		z, vt := left.View(top, 0, bandwidth, count), left.View(top, count, bandwidth, count)
		v := r.v.View(0, top, count, bandwidth)
		Transpose(vt, v)
		MulAdd(z.Panels(), -0.5, vt.N(), inner.Panels())
		right.View(0, top, count, bandwidth).Pack(v)
		right.View(count, top, count, bandwidth).PackTransposed(z)
	})
	if err != nil {
		return err
	}
	return t.eachBlock(ctx, blocks, func(b int) {
		MulAdd(t.blocks[b].Panels(), -1, left.View(b*bandwidth, 0, bandwidth, 2*count).N(), right)
		if b == blocks-1 {
			next()
		}
	})
}

// ToBand replaces each row x of the matrix by Q' x.
func (r *Reduction) ToBand(x Matrix) {
	for b := len(r.steps) - 1; b > 0; b-- {
		step := r.steps[b]
		for k := range x.Rows {
			inner := make([]float64, step.y.Cols)
			step.y.AddRows(inner, 1, x.Row(k))
			step.v.AddRows(x.Row(k), -1, inner)
		}
	}
}

// Factor returns the Cholesky factor of T + shift I.
func (r *Reduction) Factor(ctx context.Context, shift float64) (*Triangle, error) {
	return newTriangle(r.band.n, Unit, bandwidth, nil).factor(progress.Mute(ctx), 0, Shifted(r.band.Fill, shift))
}

// Shifted describes A + shift I.
func Shifted(fill Filler, shift float64) Filler {
	return func(dst Matrix, i, j int) {
		fill(dst, i, j)
		for k := max(i, j); k < min(i+dst.Rows, j+dst.Cols); k++ {
			dst.Row(k - i)[k-j] += shift
		}
	}
}

// formBasis multiplies out Q, a strip of columns at a time. A strip is still part
// of the identity until a reflection reaches it.
func (r *Reduction) formBasis(ctx context.Context) error {
	n := r.band.n
	basis, _ := BorrowPanels(r.band.Padded(), n) // It is never released.
	basis.Band(RoundUp(n, simd.TileCols), basis.Rows).Clear()
	err := parallel.Ranges(ctx, n, Strip, func(from, to int) {
		x, buffer := BorrowPanels(r.band.Padded(), to-from)
		defer buffer.Release()
		inner, innerBuffer := BorrowPanels(2*bandwidth, to-from)
		defer innerBuffer.Release()
		x.Clear()
		for j := from; j < to; j++ {
			x.Set(j, j-from, 1)
		}
		// While some rows are in cache, they take one reflection and add to the next one's V X.
		last, now, next := reflection{}, inner.Band(0, bandwidth), inner.Band(bandwidth, 2*bandwidth)
		for _, step := range append(slices.Clone(r.steps[min(len(r.steps), from/bandwidth+1):]), reflection{}) {
			next.Clear()
			for i, rows := 0, 2*Strip; i < max(last.y.Rows, step.v.Cols); i += rows {
				if count := min(rows, last.y.Rows-i); count > 0 {
					MulAdd(x.Band(i, i+count), -1, last.y.View(i, 0, count, last.y.Cols).N(), now)
				}
				if count := min(rows, step.v.Cols-i); count > 0 {
					MulAdd(next.Band(0, step.v.Rows), 1, step.v.View(0, i, step.v.Rows, count).N(), x.Band(i, i+count))
				}
			}
			last, now, next = step, next, now
		}
		for j := 0; j < x.Cols; j += simd.TileCols {
			basis.Band(from+j, from+j+simd.TileCols).PackTransposed(x.panel(j).View(0, 0, n, simd.TileCols))
		}
	})
	if err == nil {
		r.basis = basis
	}
	return err
}

// Basis returns Q', whose column i holds coordinate i in the band's basis. The
// first call forms it, and is not safe for concurrent use.
func (r *Reduction) Basis(ctx context.Context) (Panels, error) {
	if r.basis.data != nil {
		return r.basis, nil
	}
	err := r.formBasis(ctx)
	return r.basis, err
}
