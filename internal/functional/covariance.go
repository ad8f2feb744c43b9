package functional

import (
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// Covariance is the matrix with entries A_i B_j K, for two sets and a kernel.
type Covariance struct {
	Kernel kernel.Kernel
	A, B   Set
}

// Terms with weights go through a block of at most this size.
const chunkRows, chunkCols = dense.Strip, 2 * dense.Strip

// eachPair visits the pairs of parts that meet in a block, cut to fit it.
func (c Covariance) eachPair(block dense.Matrix, i, j int, visit func(a, b Part)) {
	for _, a := range c.A.Parts {
		aFirst, aEnd := a.span(i, i+block.Rows)
		if aFirst == aEnd || a.terms(aFirst, aEnd).vanishes() {
			continue
		}
		for _, b := range c.B.Parts {
			bFirst, bEnd := b.span(j, j+block.Cols)
			if bFirst == bEnd || b.terms(bFirst, bEnd).vanishes() {
				continue
			}
			if a.Owner == nil && b.Owner == nil {
				visit(a.terms(aFirst, aEnd), b.terms(bFirst, bEnd))
				continue
			}
			for s := aFirst; s < aEnd; s += chunkRows {
				for t := bFirst; t < bEnd; t += chunkCols {
					visit(a.terms(s, min(s+chunkRows, aEnd)), b.terms(t, min(t+chunkCols, bEnd)))
				}
			}
		}
	}
}

// whole reports whether each functional in [from, to) is one point at weight 1.
func (s Set) whole(from, to int) bool {
	count := 0
	for _, p := range s.Parts {
		if p.Owner == nil {
			first, end := p.span(from, to)
			count += end - first
		}
	}
	return count == to-from
}

// Fill is the matrix's dense.Filler.
func (c Covariance) Fill(dst dense.Matrix, i, j int) {
	if !c.A.whole(i, i+dst.Rows) || !c.B.whole(j, j+dst.Cols) {
		dst.Clear()
	}
	c.eachPair(dst, i, j, func(a, b Part) {
		if a.Owner == nil && b.Owner == nil {
			block := dst.View(a.First-i, b.First-j, a.Points.Len, b.Points.Len)
			c.Kernel.Block(kernel.Matrix(block), a.Points, b.Points)
			return
		}
		terms, buffer := dense.Borrow(a.Points.Len, b.Points.Len)
		defer buffer.Release()
		c.Kernel.Block(kernel.Matrix(terms), a.Points, b.Points)
		for s := range terms.Rows {
			owner, weight := a.Term(s)
			from, to := terms.Row(s), dst.Row(owner-i)
			if b.Owner == nil {
				simd.Axpy(to[b.First-j:][:len(from)], weight, from)
				continue
			}
			if first, last := b.Owner[0], b.Owner[len(from)-1]; len(from) > 16*(last+1-first) { // long runs
				for column := first; column <= last; column++ {
					t, end := b.span(column, column+1)
					to[column-j] += weight * simd.Dot(from[t:end], b.Weight[t:])
				}
				continue
			}
			simd.MulQuadratic(from, from, b.Weight, 0, weight, 0)
			for t, column := range b.Owner {
				to[column-j] += from[t]
			}
		}
	})
	if c.A.Mixtures != nil || c.B.Mixtures != nil {
		c.addMixtures(dst, i, j)
	}
}

// Pullback adds to gradient the derivative, by the kernel's log parameters, of
// the weighted sum of the block that starts at row i and column j.
func (c Covariance) Pullback(gradient []float64, weights dense.Matrix, i, j int) {
	c.eachPair(weights, i, j, func(a, b Part) {
		if a.Owner == nil && b.Owner == nil {
			block := weights.View(a.First-i, b.First-j, a.Points.Len, b.Points.Len)
			c.Kernel.Pullback(gradient, kernel.Matrix(block), a.Points, b.Points)
			return
		}
		terms, buffer := dense.Borrow(a.Points.Len, b.Points.Len)
		defer buffer.Release()
		for s := range terms.Rows {
			row, left := a.Term(s)
			from, to := weights.Row(row-i), terms.Row(s)
			for t := range to {
				column, right := b.Term(t)
				to[t] = left * right * from[column-j]
			}
		}
		c.Kernel.Pullback(gradient, kernel.Matrix(terms), a.Points, b.Points)
	})
	if c.A.Mixtures != nil || c.B.Mixtures != nil {
		c.pullMixtures(gradient, weights, i, j)
	}
}

// Dot adds to dst the product of the rows from i on with x.
func (c Covariance) Dot(dst []float64, i int, x []float64) {
	const width = 4 * dense.Strip
	if c.A.Mixtures == nil { // where both sides have them, the blocks are the cheaper way
		for _, m := range c.B.Mixtures {
			Covariance{c.Kernel, c.A, *m.Nodes}.Dot(dst, i, m.collapsed(x))
		}
		c.B.Mixtures = nil
	}
	buffer := scratch.Get(len(dst) * width)
	defer buffer.Release()
	for j := 0; j < len(x); j += width {
		block := dense.Matrix{Data: buffer.Data, Rows: len(dst), Cols: min(width, len(x)-j), Stride: width}
		c.Fill(block, i, j)
		for r := range dst {
			dst[r] += simd.Dot(block.Row(r), x[j:])
		}
	}
}

// At returns sum_j x_j (L_j K)(point), for the functionals L_j of a set. Only a mixture allocates.
func (s Set) At(k kernel.Kernel, point kernel.Points, x []float64) (sum float64) {
	const chunk = 1024 // stays in the first-level cache
	buffer := scratch.Get(chunk)
	defer buffer.Release()
	for _, whole := range s.Parts {
		for from := 0; from < whole.Points.Len; from += chunk {
			p := whole.terms(from, min(from+chunk, whole.Points.Len))
			row := buffer.Data[:p.Points.Len]
			k.Block(kernel.Matrix(dense.Vector(row)), point, p.Points)
			if p.Owner == nil {
				sum += simd.Dot(row, x[p.First:])
			}
			for t, owner := range p.Owner {
				sum += row[t] * p.Weight[t] * x[owner]
			}
		}
	}
	for _, m := range s.Mixtures {
		sum += m.Nodes.At(k, point, m.collapsed(x))
	}
	return sum
}

// Variances returns the prior variance of each functional.
func Variances(k kernel.Kernel, s Set) []float64 {
	const side = 4 // a small square costs little more than one entry
	variances, square, self := make([]float64, s.Len), dense.New(side, side), Covariance{k, s, s}
	for i := 0; i < s.Len; {
		n := min(side, s.Len-i)
		if !s.whole(i, i+n) {
			n = 1
		}
		self.Fill(square.View(0, 0, n, n), i, i)
		for r := range n {
			variances[i+r] = square.At(r, r)
		}
		same, ok := k.(interface{ Stationary() bool })
		if ok && same.Stationary() && len(s.Parts) == 1 && s.whole(0, s.Len) {
			return slices.Repeat(variances[:1], s.Len)
		}
		i += n
	}
	return variances
}
