package posterior

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/lazy"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/kernel"
)

// Network is f = sum_k c_k (L_k K) + trend.
type Network struct {
	Kernel kernel.Kernel
	Units  functional.Set
	solve.Solution
	folded lazy.Value[folded]
}

// cross describes the covariance of some quantities with the units.
func (n *Network) cross(q problem.Quantities) functional.Covariance {
	return functional.Covariance{Kernel: n.Kernel, A: q.Set, B: n.Units}
}

// Mean applies the network to some quantities.
func (n *Network) Mean(ctx context.Context, q problem.Quantities) (means []float64, err error) {
	means, f := make([]float64, q.Len()), n.fold()
	if f.slopes != nil || f.sums != nil {
		q.Set.Apply(means, f)
	}
	if f.curved != nil {
		cross := functional.Covariance{Kernel: f.curved, A: q.Set, B: n.Units}
		err = parallel.Ranges(ctx, len(means), dense.Strip, func(from, to int) {
			cross.Dot(means[from:to], from, n.Weights)
		})
	}
	q.Trend.AddRows(means, 1, n.Coefficients)
	return means, err
}

// At returns the sum of the units at one point, and allocates nothing.
func (n *Network) At(point kernel.Points) float64 {
	f := n.fold()
	sum := f.value
	for c, slope := range f.slopes {
		if slope != 0 { // an unused input may hold anything
			sum += slope * (point.At(0, c) - f.origin[c])
		}
	}
	for _, add := range f.sums {
		value := scratch.Get(1)
		value.Data[0] = sum
		add(value.Data, point)
		sum = value.Data[0]
		value.Release()
	}
	if f.curved != nil {
		sum += n.Units.At(f.curved, point, n.Weights)
	}
	return sum
}

// folded is a network whose linear kernel has been summed, over all the units, into one plane,
// and its additive kernel into a curve for each input.
type folded struct {
	curved         kernel.Kernel // the rest of the kernel, or nil
	value          float64
	origin, slopes []float64
	sums           []func(dst []float64, p kernel.Points)
}

func (n *Network) fold() *folded {
	if f := n.folded.Peek(); f != nil {
		return f
	}
	f, affine := &folded{curved: n.Kernel}, kernel.Kernel(nil)
	if splitter, ok := n.Kernel.(interface {
		SplitAffine() (kernel.Kernel, kernel.Kernel)
	}); ok && n.Units.Len > 0 {
		f.curved, affine = splitter.SplitAffine()
	}
	if affine != nil { // a plane is known from a point, and a step along each column
		some := n.Units.Parts[0].Points
		some.Derivative = nil
		probes, values := functional.Gather(some, make([]int, some.Dim+1)), make([]float64, some.Dim+1)
		f.origin, f.slopes = functional.Point(some, 0), make([]float64, some.Dim)
		for c, at := range f.origin {
			column := some.Column(c)[:min(some.Len, 100)]
			probes.Column(c)[c+1] += cmp.Or(slices.Max(column)-slices.Min(column), at, 1)
		}
		functional.Covariance{Kernel: affine, A: functional.At(probes), B: n.Units}.Dot(values, 0, n.Weights)
		f.value = values[0]
		for c, at := range f.origin {
			f.slopes[c] = (values[c+1] - f.value) / (probes.At(c+1, c) - at)
		}
	}
	collapsible, ok := f.curved.(interface {
		Collapse(kernel.Points, []float64) (kernel.Kernel, []func([]float64, kernel.Points))
	})
	if points, plain := n.Units.Values(); ok && plain {
		f.curved, f.sums = collapsible.Collapse(points, n.Weights)
	}
	n.folded.Set(f)
	return f
}

// Evaluate implements functional.Function for the plane and the curves.
func (f *folded) Evaluate(dst []float64, points kernel.Points) {
	clear(dst)
	switch len(points.Derivative) {
	case 0:
		for c, slope := range f.slopes {
			for i, x := range points.Column(c) {
				dst[i] += slope * (x - f.origin[c])
			}
		}
		simd.Affine(dst, dst, f.value, 1)
	case 1:
		if f.slopes != nil {
			simd.Affine(dst, dst, f.slopes[points.Derivative[0]], 1)
		}
	}
	for _, add := range f.sums {
		add(dst, points)
	}
}
