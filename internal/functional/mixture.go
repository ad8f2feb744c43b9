package functional

import (
	"context"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// Mixture adds to each of a run of functionals a weighted sum W over nodes that they all share. Their covariance is
// then W K W', which takes the kernel once for each pair of nodes, and is otherwise matrix products.
//
// Each such functional also has one term of weight 0 in a Part, which says where it lies.
type Mixture struct {
	First int
	// Weights has a row for each functional, and a column for each node.
	Weights dense.Matrix
	Nodes   *Set

	// whole is the mixture that this one is a slice of, from row skipped on.
	whole   *product
	skipped int
}

// product remembers W K for the last kernel, since a solver asks for W K W' block by block.
type product struct {
	weights dense.Matrix
	mutex   sync.Mutex
	// kernel tells one from another by its parameters and its first row on the nodes.
	kernel []float64
	values dense.Matrix
}

func newMixture(first int, weights dense.Matrix, nodes *Set) Mixture {
	return Mixture{First: first, Weights: weights, Nodes: nodes, whole: &product{weights: weights}}
}

// slice returns the rows that belong to the functionals in [from, to), counted from there.
func (m Mixture) slice(from, to int) (Mixture, bool) {
	first, end := max(from-m.First, 0), min(to-m.First, m.Weights.Rows)
	if first >= end {
		return m, false
	}
	m.Weights, m.skipped = m.Weights.View(first, 0, end-first, m.Weights.Cols), m.skipped+first
	m.First += first - from
	return m, true
}

// mixtures returns those of the functionals in [from, to), counted from there.
func (s Set) mixtures(from, to int) (cut []Mixture) {
	for _, m := range s.Mixtures {
		if m, ok := m.slice(from, to); ok {
			cut = append(cut, m)
		}
	}
	return cut
}

// subset copies the rows of the listed functionals. Any others that lie between them get zeros.
func (m Mixture) subset(index []int) (Mixture, bool) {
	var places []int
	for k, i := range index {
		if i >= m.First && i < m.First+m.Weights.Rows {
			places = append(places, k)
		}
	}
	if places == nil {
		return m, false
	}
	weights := dense.New(places[len(places)-1]+1-places[0], m.Weights.Cols)
	for _, k := range places {
		copy(weights.Row(k-places[0]), m.Weights.Row(index[k]-m.First))
	}
	return newMixture(places[0], weights, m.Nodes), true
}

// Lifted applies a restatement of functionals, which knows only of parts, to those and to the nodes of each mixture.
func (s Set) Lifted(lift func(Set) Set) Set {
	lifted := lift(s.plain())
	for _, m := range s.Mixtures {
		lifted.Mixtures = append(lifted.Mixtures, newMixture(m.First, m.Weights, new(lift(*m.Nodes))))
	}
	return lifted
}

func (s Set) plain() Set { return Set{Len: s.Len, Parts: s.Parts} }

// Expanded returns the same functionals with every term written out in parts.
func (s Set) Expanded() Set {
	expanded := Set{Len: s.Len, Parts: slices.Clone(s.Parts)}
	for _, m := range s.Mixtures {
		for _, nodes := range m.Nodes.Parts {
			part, terms := Part{}, []int{}
			for r := range m.Weights.Rows {
				for t := range nodes.Points.Len {
					if node, weight := nodes.Term(t); m.Weights.At(r, node) != 0 {
						part.Owner = append(part.Owner, m.First+r)
						part.Weight, terms = append(part.Weight, weight*m.Weights.At(r, node)), append(terms, t)
					}
				}
			}
			if part.Points = Gather(nodes.Points, terms); len(terms) > 0 {
				expanded.Parts = append(expanded.Parts, part)
			}
		}
	}
	return expanded
}

// collapsed returns W' x, given a number for each functional of the set.
func (m Mixture) collapsed(x []float64) []float64 {
	weights := make([]float64, m.Weights.Cols)
	m.Weights.AddRows(weights, 1, x[m.First:])
	return weights
}

// timesKernel returns W K.
func (m Mixture) timesKernel(k kernel.Kernel) dense.Matrix {
	// threaded is the work, in multiplications, that is worth sharing among the cores.
	const threaded = 1e9
	p, n, self := m.whole, m.Nodes.Len, Covariance{k, *m.Nodes, *m.Nodes}
	row := dense.New(1, n)
	self.Fill(row, 0, 0)
	identity := slices.Concat(k.Parameters(), row.Data)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !slices.Equal(p.kernel, identity) {
		ctx := context.Background()
		p.kernel, p.values = identity, dense.New(p.weights.Rows, n)
		if float64(p.weights.Rows*n)*float64(n) < threaded {
			ctx = parallel.Serial(ctx)
		}
		// A kernel cannot fail, and this context is never canceled.
		_ = parallel.Ranges(ctx, n, dense.Strip, func(from, to int) {
			strip, buffer := dense.Borrow(to-from, n)
			defer buffer.Release()
			self.Fill(strip, from, 0)
			dense.AddOuter(p.values.View(0, from, p.values.Rows, to-from), 1, p.weights, strip)
		})
	}
	return p.values.View(m.skipped, 0, m.Weights.Rows, n)
}

// vanishes reports whether the part only says where some mixtures lie.
func (p Part) vanishes() bool {
	return p.Owner != nil && !slices.ContainsFunc(p.Weight, func(w float64) bool { return w != 0 })
}

func (s Set) hasTerms() bool {
	return slices.ContainsFunc(s.Parts, func(p Part) bool { return !p.vanishes() })
}

func rowsOf(block dense.Matrix, m Mixture) dense.Matrix {
	return block.View(m.First, 0, m.Weights.Rows, block.Cols)
}

func columnsOf(block dense.Matrix, m Mixture) dense.Matrix {
	return block.View(0, m.First, block.Rows, m.Weights.Rows)
}

// addMixtures adds to a block all that has a mixture on either side.
func (c Covariance) addMixtures(dst dense.Matrix, i, j int) {
	a, b := c.A.Slice(i, i+dst.Rows), c.B.Slice(j, j+dst.Cols)
	for _, right := range b.Mixtures {
		others, shared := a.apartFrom(right.Nodes)
		for _, left := range shared {
			dense.AddOuter(columnsOf(rowsOf(dst, left), right), 1, left.timesKernel(c.Kernel), right.Weights)
		}
		if others.hasTerms() || others.Mixtures != nil {
			atNodes, buffer := dense.Borrow(dst.Rows, right.Nodes.Len)
			Covariance{c.Kernel, others, *right.Nodes}.Fill(atNodes, 0, 0)
			dense.AddOuter(columnsOf(dst, right), 1, atNodes, right.Weights)
			buffer.Release()
		}
	}
	if !b.hasTerms() {
		return
	}
	for _, left := range a.Mixtures {
		atNodes, buffer := dense.Borrow(left.Nodes.Len, dst.Cols)
		Covariance{c.Kernel, *left.Nodes, b.plain()}.Fill(atNodes, 0, 0)
		dense.AddProduct(rowsOf(dst, left), 1, left.Weights.N(), atNodes)
		buffer.Release()
	}
}

// apartFrom takes out the mixtures of some nodes.
func (s Set) apartFrom(nodes *Set) (others Set, shared []Mixture) {
	others = s.plain()
	for _, m := range s.Mixtures {
		if m.Nodes == nodes {
			shared = append(shared, m)
		} else {
			others.Mixtures = append(others.Mixtures, m)
		}
	}
	return others, shared
}

// pullMixtures is the pullback of addMixtures. Each call costs a pass over the nodes, so blocks should be large.
func (c Covariance) pullMixtures(gradient []float64, weights dense.Matrix, i, j int) {
	a, b := c.A.Slice(i, i+weights.Rows), c.B.Slice(j, j+weights.Cols)
	for _, right := range b.Mixtures {
		others := a
		same := slices.IndexFunc(a.Mixtures, func(m Mixture) bool {
			return m.whole == right.whole && m.skipped == right.skipped && m.Weights.Rows == right.Weights.Rows
		})
		if same >= 0 {
			right.pullSquare(gradient, c.Kernel, columnsOf(rowsOf(weights, a.Mixtures[same]), right))
			others.Mixtures = slices.Delete(slices.Clone(a.Mixtures), same, same+1)
		}
		if others.hasTerms() || len(others.Mixtures) > 0 {
			atNodes := dense.New(weights.Rows, right.Nodes.Len)
			dense.AddProduct(atNodes, 1, columnsOf(weights, right).N(), right.Weights)
			Covariance{c.Kernel, others, *right.Nodes}.Pullback(gradient, atNodes, 0, 0)
		}
	}
	if !b.hasTerms() {
		return
	}
	for _, left := range a.Mixtures {
		atNodes := dense.New(left.Nodes.Len, weights.Cols)
		dense.AddProduct(atNodes, 1, left.Weights.T(), rowsOf(weights, left))
		Covariance{c.Kernel, *left.Nodes, b.plain()}.Pullback(gradient, atNodes, 0, 0)
	}
}

// pullSquare gives the kernel the weights W' M W. As K is symmetric, the lower half of W' (M + M') W serves.
func (m Mixture) pullSquare(gradient []float64, k kernel.Kernel, weights dense.Matrix) {
	n, both := m.Nodes.Len, weights.Transposed()
	for r := range both.Rows {
		simd.Axpy(both.Row(r), 1, weights.Row(r))
	}
	half, buffer := dense.Borrow(both.Rows, n)
	defer buffer.Release()
	half.Clear()
	dense.AddProduct(half, 1, both.N(), m.Weights)
	for from := 0; from < n; from += dense.Strip {
		width := min(dense.Strip, n-from)
		strip, buffer := dense.Borrow(n-from, width)
		strip.Clear()
		dense.AddProduct(strip, 1, m.Weights.View(0, from, both.Rows, n-from).T(), half.View(0, from, both.Rows, width))
		simd.Scale(strip.Data[:width*width], 0.5)
		Covariance{k, *m.Nodes, *m.Nodes}.Pullback(gradient, strip, from, from)
		buffer.Release()
	}
}
