// Package green evaluates the Green's function G of 1 + sum_i (-l_i^2 d^2/dx_i^2)^s.
//
// Writing 1/(1 + S) as the integral of exp(-t (1 + S)) separates the axes:
//
//	G(x)/G(0) = mean of prod_i psi(r x_i/l_i),   r = t^(-1/2s),   t ~ Gamma(1 - D/2s),
//
// where psi is the Fourier transform of exp(-w^2s), scaled to psi(0) = 1. The
// mean is taken an octave of r at a time, over a batch of pairs of points. Each
// octave drops the pairs whose product has died out, and takes as few nodes and
// as short a series for psi as the rest allow.
package green

import (
	"math"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/simd"
)

// MaxOrder is the highest s.
const MaxOrder = 50

// Points is kernel.Points.
type Points struct {
	Data             []float64
	Len, Dim, Stride int
	Derivative       []int
	Adjoint          []float64
}

// Function is Variance G/G(0), with the G(0) of free space. Copies share their tables.
type Function struct {
	Variance float64
	Lengths  []float64

	columns  []int
	box      [][2]float64
	psi      *factor
	measures [MaxDerivative + 1]*measure
}

// New returns the function over some columns, on a box unless that is nil.
// Twice the order exceeds the number of columns.
func New(order int, columns []int, box [][2]float64) Function {
	g := Function{columns: columns, box: box, psi: newFactor(order)}
	for derivatives := range g.measures {
		g.measures[derivatives] = newMeasure(order, len(columns), derivatives)
	}
	return g
}

// SpectralDensity is the Fourier transform in free space, at a frequency given by column.
func (g *Function) SpectralDensity(frequency []float64) float64 {
	volume, symbol := g.Variance/math.Gamma(g.measures[0].exponent), 1.0
	for i, length := range g.Lengths {
		volume *= math.Pi * length / g.psi.area
		symbol += math.Pow(length*frequency[g.columns[i]], g.psi.power)
	}
	return volume / symbol
}

// Block sets dst to the function between a and b, differentiated as they ask.
func (g *Function) Block(dst dense.Matrix, a, b Points) {
	dst.Clear()
	p := pairs{Function: g, a: a, b: b}
	p.integrate(g.tolerance(), func(rule []node) {
		sum, product := p.row(rowSum), p.row(rowProduct)
		clear(sum)
		for _, n := range rule {
			x := p.row(rowOnes)
			for axis := range g.columns {
				p.multiply(product, x, axis, n, 0)
				x = product
			}
			simd.Axpy(sum, n.weight, product)
		}
		for e, value := range sum {
			dst.Data[p.offset(e, dst)] += p.scale * value
		}
	})
}

// Pullback adds to gradient the derivative of sum(weights Block) by the
// logarithms of the variance and of each length.
func (g *Function) Pullback(gradient []float64, weights dense.Matrix, a, b Points) {
	const slack = 1000 // an optimizer needs fewer digits than a factorization
	p := pairs{Function: g, a: a, b: b, spare: 2 * len(g.columns)}
	p.integrate(slack*g.tolerance(), func(rule []node) {
		// Each axis has its factor, and the weights times all factors before it.
		factor := func(axis int) []float64 { return p.row(rowSpare + 2*axis) }
		before := func(axis int) []float64 { return p.row(rowSpare + 2*axis + 1) }
		for e, row := 0, before(0); e < len(row); e++ {
			row[e] = p.scale * weights.Data[p.offset(e, weights)]
		}
		ones, product, stretched, last := p.row(rowOnes), p.row(rowProduct), p.row(rowSum), len(g.columns)-1
		for _, n := range rule {
			for axis := range g.columns {
				p.multiply(factor(axis), ones, axis, n, 0)
				if axis < last {
					simd.Mul(before(axis+1), before(axis), factor(axis))
				}
			}
			gradient[0] += n.weight * simd.Dot(before(last), factor(last))
			for axis, after := last, ones; axis >= 0; axis, after = axis-1, product {
				p.multiply(stretched, after, axis, n, 1)
				gradient[1+axis] += n.weight * simd.Dot(before(axis), stretched)
				simd.Mul(product, after, factor(axis))
			}
		}
	})
}

// tolerance is the error allowed to each approximation. Few axes make for
// ill-conditioned matrices and cheap entries, so they get more digits.
func (g *Function) tolerance() float64 {
	dim := float64(min(len(g.columns), 20))
	return 1e-14 * dim * dim
}
