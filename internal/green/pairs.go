package green

import (
	"math"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// batchSize is the number of pairs that are integrated together.
const batchSize = 512

// The rows of working memory.
const (
	rowOnes    = iota
	rowSquared // the sum of the squared gaps
	rowSum
	rowProduct
	rowDirect
	rowMirrored
	rowSpare
)

// pairs is a batch of the pairs of points from a and b, one to a column.
type pairs struct {
	*Function
	a, b  Points
	spare int // rows of work that the caller needs

	scale     float64 // the variance, and the lengths and signs that derivatives bring out
	tolerance float64
	live      int          // columns still in use
	places    dense.Matrix // the index of each pair's point in a, and in b
	gaps      dense.Matrix // (x - x')/l for each axis, then what the box adds
	work      dense.Matrix
	logWidest []float64 // log2 of each axis's widest gap
	// Bounds on the sum of a pair's squared gaps, and of their sizes.
	widestSquared, widestSum float64
	series                   []float64
}

func (p *pairs) row(i int) []float64 { return p.work.Data[i*p.work.Stride:][:p.live] }

func (p *pairs) gap(i int) []float64 { return p.gaps.Data[i*p.gaps.Stride:][:p.live] }

// offset locates pair e in a matrix.
func (p *pairs) offset(e int, m dense.Matrix) int {
	return int(p.places.At(0, e))*m.Stride + int(p.places.At(1, e))
}

// derivatives counts those along an axis, in a and in b.
func (p *pairs) derivatives(axis int) (left, right int) {
	return count(p.a.Derivative, p.columns[axis]), count(p.b.Derivative, p.columns[axis])
}

func count(columns []int, column int) (n int) {
	for _, c := range columns {
		if c == column {
			n++
		}
	}
	return n
}

// integrate hands visit each part of the quadrature rule, for each batch of pairs.
func (p *pairs) integrate(tolerance float64, visit func(rule []node)) {
	p.scale, p.tolerance = p.Variance, tolerance
	order := 0
	for axis, length := range p.Lengths {
		left, right := p.derivatives(axis)
		p.scale *= math.Pow(length, -float64(left)) * math.Pow(-length, -float64(right))
		order += left + right
	}
	if order < len(p.a.Derivative)+len(p.b.Derivative) {
		return // the function is constant along a column that it does not read
	}
	m, dim, total := p.measures[order], len(p.columns), p.a.Len*p.b.Len
	gaps, first := dim, 0
	if p.box != nil {
		gaps, first = boxRows*dim, p.firstBoxNode()
		p.tolerance *= min(m.tail(first), 1)
	}
	memory, buffer := dense.Borrow(2+gaps+rowSpare+p.spare, batchSize+8) // the padding spreads rows over the cache
	defer buffer.Release()
	p.places, p.gaps = memory.View(0, 0, 2, batchSize), memory.View(2, 0, gaps, batchSize)
	p.work = memory.View(2+gaps, 0, rowSpare+p.spare, batchSize)
	small := scratch.Get(dim + p.psi.fitSize(p.psi.reach))
	defer small.Release()
	p.logWidest, p.series = small.Data[:dim], small.Data[dim:]

	for from := 0; from < total; from += batchSize {
		p.load(from, min(batchSize, total-from))
		for j := first; j < maxOctaves*m.perOctave; j += m.perOctave - j%m.perOctave {
			dropped := p.prune(m.rate(j), m.tail(j))
			if p.live == 0 {
				break
			}
			if dropped || j == first {
				p.measureGaps()
			}
			if o := m.octave(j / m.perOctave); p.box == nil {
				visit(o.rule(p.psi, p.widestSquared, p.widestSum, p.tolerance))
			} else {
				visit(o.nodes[j%m.perOctave:]) // a box's factors are too steep in r for a Gauss rule
			}
		}
	}
}

// load starts a batch at some place in the row-major order of pairs.
func (p *pairs) load(from, size int) {
	p.live = size
	for e := 0; e < size; {
		i, j := (from+e)/p.b.Len, (from+e)%p.b.Len
		run := min(p.b.Len-j, size-e)
		for axis, column := range p.columns {
			x, others := p.a.Data[column*p.a.Stride+i], p.b.Data[column*p.b.Stride+j:][:run]
			simd.Affine(p.gap(axis)[e:e+run], others, -x, -1/p.Lengths[axis])
			if p.box != nil {
				p.loadBox(axis, e, x, others)
			}
		}
		for k := range run {
			p.places.Row(0)[e], p.places.Row(1)[e], p.row(rowOnes)[e] = float64(i), float64(j+k), 1
			e++
		}
	}
}

// prune drops the pairs to which the mass beyond some rate adds nothing, and
// reports whether there were any. It relies on psi(u)^2 <= 1/(1 + u^2 mean(w^2)).
// A box at most doubles each factor.
func (p *pairs) prune(rate, mass float64) bool {
	dim := len(p.columns)
	decay, squared, ones := p.row(rowProduct), p.row(rowSquared), p.row(rowOnes)
	copy(decay, ones)
	clear(squared)
	for axis := range dim {
		simd.MulQuadratic(decay, decay, p.gap(axis), 1, 0, rate*rate*p.psi.moments[0])
		simd.Mul(p.row(rowSum), p.gap(axis), p.gap(axis))
		simd.Axpy(squared, 1, p.row(rowSum))
	}
	margin, reach := mass/p.tolerance, p.psi.reach/rate
	if p.box != nil {
		margin = math.Ldexp(margin, dim)
	}
	var kept [batchSize]int
	live := 0
	for e := range decay {
		if decay[e] < margin*margin && squared[e] < float64(dim)*reach*reach {
			kept[live] = e
			live++
		}
	}
	if live == p.live {
		return false
	}
	p.live = live
	keep := func(row []float64) {
		for to, from := range kept[:live] {
			row[to] = row[from]
		}
	}
	keep(squared)
	keep(p.places.Row(0))
	keep(p.places.Row(1))
	for i := range p.gaps.Rows {
		keep(p.gaps.Row(i))
	}
	return true
}

// measureGaps bounds the gaps of the pairs that prune has kept.
func (p *pairs) measureGaps() {
	p.widestSquared, p.widestSum = widest(p.row(rowSquared)), 0
	for axis := range p.columns {
		width := widest(p.gap(axis))
		p.logWidest[axis] = math.Log2(width)
		p.widestSum += width
	}
}

func widest(x []float64) (size float64) {
	for _, v := range x {
		if math.Abs(v) > size {
			size = math.Abs(v)
		}
	}
	return size
}

// multiply sets dst to x times an axis's factor at a node, or with a stretch of
// 1 its derivative by log length.
func (p *pairs) multiply(dst, x []float64, axis int, n node, stretch int) {
	const share = 1.0 / 8 // of the tolerance, as the errors of nodes add up
	left, right := p.derivatives(axis)
	v := variant{left + right, stretch}
	if p.box == nil {
		fit := p.psi.fit(v, n.logRate+p.logWidest[axis])
		fit.multiply(dst, x, p.gap(axis), n.rate, share*p.tolerance/n.weight, p.series)
		return
	}
	p.reflect(axis, v, n.rate)
	simd.Axpy(p.row(rowDirect), float64(2*(right%2)-1), p.row(rowMirrored))
	simd.Mul(dst, x, p.row(rowDirect))
}
