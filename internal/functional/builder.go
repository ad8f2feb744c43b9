package functional

import (
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
)

// Builder makes a Set one functional at a time. The zero value is empty.
type Builder struct {
	count int
	parts []Part // with their points stored by row
}

// Add puts a term into the current functional.
func (b *Builder) Add(weight float64, point []float64, derivative []int) {
	derivative = slices.Sorted(slices.Values(derivative))
	i := slices.IndexFunc(b.parts, func(p Part) bool { return slices.Equal(p.Points.Derivative, derivative) })
	if i < 0 {
		i, b.parts = len(b.parts), append(b.parts, Part{})
		b.parts[i].Points.Derivative, b.parts[i].Points.Dim = derivative, len(point)
	}
	p := &b.parts[i]
	p.Points.Data = append(p.Points.Data, point...)
	p.Owner, p.Weight = append(p.Owner, b.count), append(p.Weight, weight)
}

// AddPart puts all of a part's terms into the current functional.
func (b *Builder) AddPart(p Part) {
	for t := range p.Points.Len {
		_, weight := p.Term(t)
		b.Add(weight, Point(p.Points, t), p.Points.Derivative)
	}
}

// End closes the current functional.
func (b *Builder) End() { b.count++ }

// Set returns the functionals that have been closed.
func (b *Builder) Set() Set {
	s := Set{Len: b.count, Parts: slices.Clone(b.parts)}
	for i := range s.Parts {
		p, n := &s.Parts[i].Points, len(s.Parts[i].Owner)
		byRow := dense.Matrix{Data: p.Data, Rows: n, Cols: p.Dim, Stride: p.Dim}
		p.Data, p.Len, p.Stride = byRow.Transposed().Data, n, n
	}
	return s.Simplified()
}
