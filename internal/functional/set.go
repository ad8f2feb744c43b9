// Package functional holds linear functionals: weighted sums of a function's
// derivatives at points. Values, slopes and averages are all of this one form,
// so whatever takes a Set takes them all.
package functional

import (
	"slices"
	"sort"

	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// Set is a list of functionals. Its terms are grouped into parts that share one
// derivative, so that a kernel can take a whole part at once.
type Set struct {
	Len   int
	Parts []Part
	// Mixtures hold further terms, of means that share their nodes.
	Mixtures []Mixture
}

// Part is a list of terms, in order of the functional that each belongs to.
type Part struct {
	Points kernel.Points
	// With no Owner, point i is the whole of functional First + i, at weight 1.
	First  int
	Owner  []int
	Weight []float64
}

// At returns one functional for each point: its value, or the derivative that the points name.
func At(points kernel.Points) Set { return Set{Len: points.Len, Parts: []Part{{Points: points}}} }

// NewPoints returns n points at the origin.
func NewPoints(n, dim int) kernel.Points {
	return kernel.Points{Data: make([]float64, n*dim), Len: n, Dim: dim, Stride: n}
}

// Gather copies the listed points.
func Gather(p kernel.Points, index []int) kernel.Points {
	out := NewPoints(len(index), p.Dim)
	out.Derivative = p.Derivative
	for c := range p.Dim {
		from, to := p.Column(c), out.Column(c)
		for i, row := range index {
			to[i] = from[row]
		}
	}
	return out
}

// Join copies two lists of points into one.
func Join(a, b kernel.Points) kernel.Points {
	out := NewPoints(a.Len+b.Len, a.Dim)
	for c := range a.Dim {
		copy(out.Column(c)[copy(out.Column(c), a.Column(c)):], b.Column(c))
	}
	return out
}

// Point copies out point i.
func Point(p kernel.Points, i int) []float64 {
	x := make([]float64, p.Dim)
	for c := range x {
		x[c] = p.At(i, c)
	}
	return x
}

// Term returns the functional that term t belongs to, and its weight there.
func (p Part) Term(t int) (owner int, weight float64) {
	if p.Owner == nil {
		return p.First + t, 1
	}
	return p.Owner[t], p.Weight[t]
}

// Scaled returns the part with each term's weight multiplied by a factor.
func (p Part) Scaled(factors []float64) Part {
	scaled := Part{Points: p.Points, Owner: make([]int, len(factors)), Weight: make([]float64, len(factors))}
	for t, factor := range factors {
		scaled.Owner[t], scaled.Weight[t] = p.Term(t)
		scaled.Weight[t] *= factor
	}
	return scaled
}

// span returns the terms that belong to the functionals in [from, to).
func (p Part) span(from, to int) (first, end int) {
	if p.Owner == nil {
		return min(max(from-p.First, 0), p.Points.Len), min(max(to-p.First, 0), p.Points.Len)
	}
	return sort.SearchInts(p.Owner, from), sort.SearchInts(p.Owner, to)
}

// terms returns some of the part's terms, sharing memory.
func (p Part) terms(first, end int) Part {
	p.Points, p.First = p.Points.Slice(first, end), p.First+first
	if p.Owner != nil {
		p.Owner, p.Weight = p.Owner[first:end], p.Weight[first:end]
	}
	return p
}

// renumbered adds offset to the number of each functional.
func (p Part) renumbered(offset int) Part {
	p.First += offset
	p.Owner = slices.Clone(p.Owner)
	for t := range p.Owner {
		p.Owner[t] += offset
	}
	return p
}

// Concat lists the functionals of each set in turn.
func Concat(sets ...Set) (all Set) {
	for _, s := range sets {
		for _, p := range s.Parts {
			if p.Points.Len > 0 {
				all.Parts = append(all.Parts, p.renumbered(all.Len))
			}
		}
		for _, m := range s.Mixtures {
			m.First += all.Len
			all.Mixtures = append(all.Mixtures, m)
		}
		all.Len += s.Len
	}
	return all
}

// Slice returns the functionals in [from, to).
func (s Set) Slice(from, to int) Set {
	out := Set{Len: to - from, Mixtures: s.mixtures(from, to)}
	for _, p := range s.Parts {
		if first, end := p.span(from, to); first < end {
			out.Parts = append(out.Parts, p.terms(first, end).renumbered(-from))
		}
	}
	return out
}

// Subset copies the listed functionals.
func (s Set) Subset(index []int) Set {
	out := Set{Len: len(index)}
	if len(s.Parts) == 1 && s.Parts[0].Owner == nil && s.Parts[0].Points.Len == s.Len {
		return At(Gather(s.Parts[0].Points, index))
	}
	for _, m := range s.Mixtures {
		if picked, ok := m.subset(index); ok {
			out.Mixtures = append(out.Mixtures, picked)
		}
	}
	for _, p := range s.Parts {
		var picked Part
		var terms []int
		for owner, i := range index {
			for t, end := p.span(i, i+1); t < end; t++ {
				_, weight := p.Term(t)
				terms = append(terms, t)
				picked.Owner, picked.Weight = append(picked.Owner, owner), append(picked.Weight, weight)
			}
		}
		if len(terms) == 0 {
			continue
		}
		if p.Owner == nil && picked.Owner[len(terms)-1]-picked.Owner[0] == len(terms)-1 {
			picked = Part{First: picked.Owner[0]}
		}
		picked.Points = Gather(p.Points, terms)
		out.Parts = append(out.Parts, picked)
	}
	return out
}

// Locations returns a point for each functional: that of its middle term.
func (s Set) Locations() kernel.Points {
	if len(s.Parts) == 1 && s.Parts[0].Owner == nil {
		return s.Parts[0].Points
	}
	out := NewPoints(s.Len, s.Parts[0].Points.Dim)
	for _, p := range s.Parts {
		for t := 0; t < p.Points.Len; {
			owner, _ := p.Term(t)
			_, end := p.span(owner, owner+1)
			for c := range out.Dim {
				out.Column(c)[owner] = p.Points.At((t+end)/2, c)
			}
			t = end
		}
	}
	return out
}

// Function is a function of the inputs that can be differentiated twice.
type Function interface {
	// Evaluate sets dst to the values, or the derivative, that the points ask for.
	Evaluate(dst []float64, points kernel.Points)
}

// Apply sets dst to each functional of f.
func (s Set) Apply(dst []float64, f Function) {
	clear(dst)
	for _, p := range s.Parts {
		if p.Owner == nil {
			f.Evaluate(dst[p.First:][:p.Points.Len], p.Points)
			continue
		}
		if p.vanishes() {
			continue
		}
		values := make([]float64, p.Points.Len)
		f.Evaluate(values, p.Points)
		for t, v := range values {
			dst[p.Owner[t]] += p.Weight[t] * v
		}
	}
	for _, m := range s.Mixtures {
		values := make([]float64, m.Nodes.Len)
		m.Nodes.Apply(values, f)
		simd.Axpy(dst[m.First:][:m.Weights.Rows], 1, m.Weights.Apply(values))
	}
}

// Spread reports whether any functional takes more than one point of a part, as an average does.
func (s Set) Spread() bool {
	return s.Mixtures != nil || slices.ContainsFunc(s.Parts, func(p Part) bool {
		return len(slices.Compact(slices.Clone(p.Owner))) < len(p.Owner)
	})
}

// Simplified returns the set with the plain form for each part that can have it.
func (s Set) Simplified() Set {
	terms := make([]int, s.Len)
	for _, p := range s.Parts {
		for t := range p.Points.Len {
			owner, _ := p.Term(t)
			terms[owner]++
		}
	}
	s.Parts = slices.Clone(s.Parts)
	for k, p := range s.Parts {
		plain := len(p.Owner) > 0
		for t, owner := range p.Owner {
			plain = plain && owner == p.Owner[0]+t && p.Weight[t] == 1 && terms[owner] == 1
		}
		if plain {
			s.Parts[k] = Part{Points: p.Points, First: p.Owner[0]}
		}
	}
	return s
}

// Values returns the points of a set that has only values at points, and reports whether it is such.
func (s Set) Values() (kernel.Points, bool) {
	if len(s.Parts) != 1 || s.Mixtures != nil || !s.whole(0, s.Len) {
		return kernel.Points{}, false
	}
	return s.Parts[0].Points, len(s.Parts[0].Points.Derivative) == 0
}
