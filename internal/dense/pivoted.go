package dense

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// Selector describes the part of a symmetric matrix in some rows and columns. Nil means all.
type Selector func(rows, cols []int) Filler

// Select is the Selector of a matrix, which here need not be symmetric.
func (m Matrix) Select(rows, cols []int) Filler {
	pick := func(index []int, i int) int {
		if index == nil {
			return i
		}
		return index[i]
	}
	return func(dst Matrix, i, j int) {
		for r := range dst.Rows {
			from, to := m.Row(pick(rows, i+r)), dst.Row(r)
			for c := range to {
				to[c] = from[pick(cols, j+c)]
			}
		}
	}
}

// SelectSymmetric is Select for a symmetric matrix, whose whole columns it reads as rows.
func (m Matrix) SelectSymmetric(rows, cols []int) Filler {
	if rows != nil || cols == nil {
		return m.Select(rows, cols)
	}
	return func(dst Matrix, i, j int) {
		mirror, buffer := Borrow(dst.Cols, dst.Rows)
		defer buffer.Release()
		for c, row := range cols[j:][:dst.Cols] {
			copy(mirror.Row(c), m.Row(row)[i:])
		}
		Transpose(dst, mirror)
	}
}

// Pivoted is a partial Cholesky factor, A ~ F F', grown by random pivoting: rows
// are proposed in proportion to their residual diagonal.
type Pivoted struct {
	Factor   Matrix    // F, with a column for each pivot
	Pivots   []int     // the rows that F reproduces
	Residual []float64 // the diagonal of A - F F'
	part     Selector
	taken    []bool // whether each row is a pivot
	rng      *rand.Rand
}

// NewPivoted starts an empty factor with room for maxRank columns. It keeps diagonal.
func NewPivoted(part Selector, diagonal []float64, maxRank int, seed uint64) *Pivoted {
	p := &Pivoted{Residual: diagonal, part: part, taken: make([]bool, len(diagonal))}
	p.Factor.Rows, p.rng = len(diagonal), rand.New(rand.NewPCG(seed, 0))
	p.Reserve(maxRank)
	return p
}

// Reserve makes room for so many columns.
func (p *Pivoted) Reserve(maxRank int) {
	old, stride := p.Factor, RoundUp(maxRank, 8)|8
	if stride > old.Stride {
		p.Factor = New(old.Rows, stride).View(0, 0, old.Rows, old.Cols)
		old.Fill(p.Factor, 0, 0)
	}
}

// Grow adds pivots until there are rank of them, or no residual exceeds tolerance.
func (p *Pivoted) Grow(ctx context.Context, rank int, tolerance float64) error {
	report := progress.Large(ctx, "pivoting", len(p.Residual))
	for len(p.Pivots) < rank && floats.Max(p.Residual) > tolerance {
		pivots, corner := p.choose(p.propose(tolerance), rank-len(p.Pivots), tolerance)
		if err := p.eliminate(ctx, pivots, corner); err != nil {
			return err
		}
		report(float64(len(p.Pivots)*len(p.Pivots)) / float64(rank*rank))
	}
	return nil
}

// propose draws candidates, and always includes the row of largest residual.
func (p *Pivoted) propose(tolerance float64) []int {
	cumulative, total := make([]float64, len(p.Residual)), 0.0
	for i, r := range p.Residual {
		if r > tolerance {
			total += r
		}
		cumulative[i] = total
	}
	candidates := []int{floats.MaxIdx(p.Residual)}
	for range 2 * Strip {
		candidates = append(candidates, sort.SearchFloat64s(cumulative, (1-p.rng.Float64())*total))
	}
	slices.Sort(candidates)
	return slices.Compact(candidates)
}

// rowsOf gathers rows of the factor.
func (p *Pivoted) rowsOf(index []int) (Matrix, *scratch.Buffer) {
	rows, buffer := Borrow(len(index), p.Factor.Cols|8)
	rows.Cols = p.Factor.Cols
	for i, row := range index {
		copy(rows.Row(i), p.Factor.Row(row))
	}
	return rows, buffer
}

// choose runs a greedy Cholesky among the candidates. It stops before a pivot so
// small beside the first that it would magnify rounding errors, and returns the
// pivots with their factor, padded with the identity.
func (p *Pivoted) choose(candidates []int, most int, tolerance float64) (pivots []int, corner Matrix) {
	n := len(candidates)
	minor, columns := New(n, n), New(n, Strip)
	known, buffer := p.rowsOf(candidates)
	defer buffer.Release()
	p.part(candidates, candidates)(minor, 0, 0)
	AddOuter(minor, -1, known, known)
	left := make([]float64, n)
	for i, row := range candidates {
		left[i] = minor.At(i, i)
		p.Residual[row] = left[i]
	}
	floor := max(tolerance, floats.Max(left)/100)
	corner = New(Strip, Strip)
	for k := range min(most, Strip) {
		best := floats.MaxIdx(left)
		if !(left[best] > floor) {
			break
		}
		root := math.Sqrt(left[best])
		for i := range n {
			entry := (minor.At(best, i) - simd.Dot(columns.Row(i)[:k], columns.Row(best))) / root
			columns.Row(i)[k] = entry
			left[i] -= entry * entry
		}
		left[best] = 0
		copy(corner.Row(k), columns.Row(best)[:k])
		corner.Row(k)[k] = root
		pivots = append(pivots, candidates[best])
	}
	for k := len(pivots); k < Strip; k++ {
		corner.Row(k)[k] = 1
	}
	return pivots, corner
}

// eliminate appends the columns (A[:, pivots] - F F[pivots]') corner'^-1.
func (p *Pivoted) eliminate(ctx context.Context, pivots []int, corner Matrix) error {
	if len(pivots) == 0 {
		return ctx.Err()
	}
	rank, count := p.Factor.Cols, len(pivots)
	known, buffer := BorrowPanels(rank, count)
	defer buffer.Release()
	rows, rowsBuffer := p.rowsOf(pivots)
	known.PackTransposed(rows)
	rowsBuffer.Release()
	fill := p.part(nil, pivots)
	err := parallel.Ranges(ctx, p.Factor.Rows, 2*Strip, func(from, to int) {
		block := p.Factor.View(from, rank, to-from, count)
		fill(block, from, 0)
		p.subtractKnown(block, from, known)
		x, buffer := BorrowPanels(RoundUp(count, simd.TileRows), to-from)
		defer buffer.Release()
		x.PackTransposed(block)
		solveSquare(x, corner)
		x.UnpackTransposed(block)
		for i := range block.Rows {
			p.Residual[from+i] -= simd.Dot(block.Row(i), block.Row(i))
		}
	})
	for _, row := range pivots {
		p.Residual[row], p.taken[row] = 0, true
	}
	p.Factor.Cols += count
	p.Pivots = append(p.Pivots, pivots...)
	return err
}

// subtractKnown takes F known from a block of new columns, which starts at a row. Nothing is left in the rows of
// earlier pivots, so where those are many, only the others are multiplied.
func (p *Pivoted) subtractKnown(block Matrix, first int, known Panels) {
	var open []int
	for i := first; i < first+block.Rows; i++ {
		if !p.taken[i] {
			open = append(open, i)
		}
	}
	if 4*len(open) > 3*block.Rows {
		MulAdd(block.Panels(), -1, p.Factor.View(first, 0, block.Rows, known.Rows).N(), known)
	} else {
		rows, buffer := p.rowsOf(open)
		defer buffer.Release()
		product, productBuffer := Borrow(len(open), known.Cols)
		defer productBuffer.Release()
		Mul(product.Panels(), 1, rows.N(), known)
		for k, i := range open {
			simd.Axpy(block.Row(i-first), -1, product.Row(k))
		}
	}
	for i := range block.Rows {
		if p.taken[first+i] {
			clear(block.Row(i))
		}
	}
}
