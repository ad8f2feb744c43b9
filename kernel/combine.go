package kernel

import (
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/simd"
)

// Sum is the kernel of a sum of independent functions, one from each part.
func Sum(first Kernel, more ...Kernel) Kernel {
	for _, next := range more {
		first = sum{newPair(first, next)}
	}
	return first
}

// plus is Sum for two kernels of which either may be nil.
func plus(first, second Kernel) Kernel {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return Sum(first, second)
}

// Product multiplies kernels: points are alike only if they are under every part.
func Product(first Kernel, more ...Kernel) Kernel {
	for _, next := range more {
		first = product{newPair(first, next)}
	}
	return first
}

// pair is two kernels, of which the first owns the parameters before split.
type pair struct {
	first, second Kernel
	split         int
}

func newPair(first, second Kernel) pair { return pair{first, second, len(first.Parameters())} }

func (p pair) Parameters() []float64 {
	return slices.Concat(p.first.Parameters(), p.second.Parameters())
}

func (p pair) with(values []float64) pair {
	return pair{p.first.WithParameters(values[:p.split]), p.second.WithParameters(values[p.split:]), p.split}
}

func (p pair) Differentiable(columns []int) bool {
	return p.first.Differentiable(columns) && p.second.Differentiable(columns)
}

type sum struct{ pair }

func (s sum) WithParameters(values []float64) Kernel { return sum{s.with(values)} }

// silent reports whether the second part is one kernel of variance 0, as it is once learning has turned it off.
func (s sum) silent() bool {
	k, ok := s.second.(interface{ off() bool })
	return ok && k.off()
}

func (k *composite) off() bool { return k.variance == 0 }
func (k *additive) off() bool  { return k.variance == 0 }

// adder is a kernel whose block is a product of matrices, and so can be added to another with no further pass.
type adder interface{ addBlock(dst Matrix, a, b Points) }

func (s sum) Block(dst Matrix, a, b Points) {
	if s.first.Block(dst, a, b); s.silent() {
		return
	}
	if k, ok := s.second.(adder); ok {
		k.addBlock(dst, a, b)
		return
	}
	addByCopy(dst, s.second, a, b)
}

func addByCopy(dst Matrix, k Kernel, a, b Points) {
	other, buffer := dense.Borrow(dst.Rows, dst.Cols)
	defer buffer.Release()
	k.Block(Matrix(other), a, b)
	for i := range dst.Rows {
		simd.Axpy(dst.Row(i), 1, other.Row(i))
	}
}

func (s sum) Pullback(gradient []float64, weights Matrix, a, b Points) {
	if s.first.Pullback(gradient[:s.split], weights, a, b); !s.silent() {
		s.second.Pullback(gradient[s.split:], weights, a, b)
	}
}

// SpectralDensity adds those of the parts that have one.
func (s sum) SpectralDensity(frequency []float64) (total float64, found bool) {
	for _, part := range []Kernel{s.first, s.second} {
		if c, ok := part.(Convolution); ok {
			if density, ok := c.SpectralDensity(frequency); ok {
				total, found = total+density, true
			}
		}
	}
	return total, found
}

type product struct{ pair }

func (p product) WithParameters(values []float64) Kernel { return product{p.with(values)} }

// share gives the first kernel the derivatives that the bits of choice pick, and
// the second the rest. Leibniz's rule sums over all choices.
func share(p Points, choice int) (first, second Points) {
	first, second = p, p
	first.Derivative, second.Derivative = nil, nil
	for n, column := range p.Derivative {
		if choice>>n&1 == 1 {
			first.Derivative = append(first.Derivative, column)
		} else {
			second.Derivative = append(second.Derivative, column)
		}
	}
	return first, second
}

func (p product) Block(dst Matrix, a, b Points) {
	work, buffer := dense.Borrow(2*dst.Rows, dst.Cols)
	defer buffer.Release()
	left, right := Matrix(work.View(0, 0, dst.Rows, dst.Cols)), Matrix(work.View(dst.Rows, 0, dst.Rows, dst.Cols))
	dense.Matrix(dst).Clear()
	for choice := range 1 << (len(a.Derivative) + len(b.Derivative)) {
		a1, a2 := share(a, choice)
		b1, b2 := share(b, choice>>len(a.Derivative))
		p.first.Block(left, a1, b1)
		p.second.Block(right, a2, b2)
		simd.Mul(work.Data[:dst.Rows*dst.Cols], left.Data, right.Data)
		for i := range dst.Rows {
			simd.Axpy(dst.Row(i), 1, left.Row(i))
		}
	}
}

func (p product) Pullback(gradient []float64, weights Matrix, a, b Points) {
	work, buffer := dense.Borrow(weights.Rows, weights.Cols)
	defer buffer.Release()
	weightedBy := func(other Kernel, a, b Points) Matrix {
		other.Block(Matrix(work), a, b)
		for i := range work.Rows {
			simd.Mul(work.Row(i), work.Row(i), weights.Row(i))
		}
		return Matrix(work)
	}
	for choice := range 1 << (len(a.Derivative) + len(b.Derivative)) {
		a1, a2 := share(a, choice)
		b1, b2 := share(b, choice>>len(a.Derivative))
		p.first.Pullback(gradient[:p.split], weightedBy(p.second, a2, b2), a1, b1)
		p.second.Pullback(gradient[p.split:], weightedBy(p.first, a1, b1), a2, b2)
	}
}
