// Package inputmap holds differentiable maps from the inputs to the coordinates
// that a kernel reads. A map adds columns to the points, and changes none. One
// chain rule carries slopes through them all, so they work with any kernel.
package inputmap

import (
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/kernel"
)

// Map computes further columns from some that a point has.
type Map interface {
	// Reads lists the columns that it depends on.
	Reads() []int
	// Width is the number of columns that it adds.
	Width() int
	// Evaluate sets a row of dst for each new column, to its values or to the
	// derivative that the points ask for, which is by columns that it reads.
	Evaluate(dst dense.Matrix, p kernel.Points)
}

// Chain is maps that are applied in turn, to points of so many Inputs.
type Chain struct {
	Inputs int
	Maps   []Map
}

// Start returns the first column that map k adds.
func (c Chain) Start(k int) int {
	column := c.Inputs
	for _, m := range c.Maps[:k] {
		column += m.Width()
	}
	return column
}

// Dim is the number of columns that the kernel sees.
func (c Chain) Dim() int { return c.Start(len(c.Maps)) }

// Columns views some columns of points as the rows of a matrix.
func Columns(p kernel.Points, first, count int) dense.Matrix {
	return dense.Matrix{Data: p.Data, Rows: p.Dim, Cols: p.Len, Stride: p.Stride}.View(first, 0, count, p.Len)
}

// Complete fills in the maps' columns, of points that have room for them.
func (c Chain) Complete(p kernel.Points) {
	p.Derivative = nil
	column := c.Inputs
	for _, m := range c.Maps {
		m.Evaluate(Columns(p, column, m.Width()), p)
		column += m.Width()
	}
}

// Place returns the points with the maps' columns. Inputs that they lack are 0.
func (c Chain) Place(p kernel.Points) kernel.Points {
	if p.Dim >= c.Dim() {
		return p
	}
	placed := functional.NewPoints(p.Len, c.Dim())
	placed.Derivative = p.Derivative
	for column := range p.Dim {
		copy(placed.Column(column), p.Column(column))
	}
	c.Complete(placed)
	return placed
}

// Lift restates functionals of f as functionals of g, where f(x) = g(x, maps(x)).
func (c Chain) Lift(set functional.Set) functional.Set {
	lifted := functional.Set{Len: set.Len}
	var placed kernel.Points
	for k, part := range set.Parts {
		if k == 0 || !samePlaces(part.Points, set.Parts[k-1].Points) { // The slopes at a point share its place.
			placed = c.Place(part.Points)
		}
		placed.Derivative = part.Points.Derivative
		part.Points = placed
		parts, spare, column := []functional.Part{part}, []functional.Part{}, c.Inputs
		for _, m := range c.Maps {
			next := spare[:0]
			for _, p := range parts {
				next = chainRule(next, p, m, column)
			}
			parts, spare, column = next, parts, column+m.Width()
		}
		lifted.Parts = append(lifted.Parts, parts...)
	}
	return lifted
}

// samePlaces reports whether two lists of points are views of the same memory.
func samePlaces(a, b kernel.Points) bool {
	sameShape := a.Len == b.Len && a.Dim == b.Dim && a.Stride == b.Stride
	return sameShape && len(a.Data) > 0 && len(b.Data) > 0 && &a.Data[0] == &b.Data[0]
}

// chainRule appends to dst a derivative that is rewritten through one map u, whose columns start at first:
// d/da becomes d/da + sum_k (du_k/da) d/du_k, and a second derivative also gets sum_k (d2u_k/da db) d/du_k.
func chainRule(dst []functional.Part, part functional.Part, m Map, first int) []functional.Part {
	by := part.Points.Derivative
	// through adds to parts the terms in which the derivative by some columns falls on the map.
	through := func(
		parts []functional.Part, from functional.Part, columns []int, rest func(u int) []int,
	) []functional.Part {
		points, factors := part.Points, dense.New(m.Width(), part.Points.Len)
		points.Derivative = columns
		m.Evaluate(factors, points)
		for k := range m.Width() {
			scaled := from.Scaled(factors.Row(k))
			scaled.Points.Derivative = rest(first + k)
			parts = append(parts, scaled)
		}
		return parts
	}
	start, read := len(dst), 0
	dst = append(dst, part)
	for n, column := range by {
		if !slices.Contains(m.Reads(), column) {
			continue
		}
		read++
		for _, from := range dst[start:] {
			dst = through(dst, from, by[n:n+1], func(u int) []int {
				return slices.Replace(slices.Clone(from.Points.Derivative), n, n+1, u)
			})
		}
	}
	if read == 2 {
		dst = through(dst, part, by, func(u int) []int { return []int{u} })
	}
	return dst
}
