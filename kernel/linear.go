package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

// Linear is p = sum_i (x_i - center_i)(x'_i - center_i)/length_i^2. A categorical
// axis adds 1/length^2 where the levels are the same.
func Linear(center []float64, axes []Axis) Kernel {
	return newLinear(newComposite(identity{}, &inner{axes: slices.Clone(axes), center: slices.Clone(center)}, axes))
}

// linear takes values straight from a metric, and leaves derivatives to the composite.
type linear struct {
	*composite
	// whole is the kernel as a metric: its lengths are divided by the root of the variance.
	whole *inner
}

func newLinear(k Kernel) linear {
	c := k.(*composite)
	lengths := floats.ScaleTo(make([]float64, len(c.lengths)), 1/math.Sqrt(c.variance), c.lengths)
	return linear{c, c.metric.with(lengths, nil).(*inner)}
}

func (k linear) WithParameters(values []float64) Kernel {
	return newLinear(k.composite.WithParameters(values))
}

func (k linear) addBlock(dst Matrix, a, b Points) {
	if len(a.Derivative)+len(b.Derivative) > 0 {
		addByCopy(dst, k, a, b)
		return
	}
	a, aMemory := k.whole.view(a)
	defer aMemory.Release()
	b, bMemory := k.whole.view(b)
	defer bMemory.Release()
	k.whole.add(dense.Matrix(dst), a, b)
}

func (k linear) Pullback(gradient []float64, weights Matrix, a, b Points) {
	if a.Adjoint == nil {
		k.composite.Pullback(gradient, weights, a, b)
		return
	}
	byLength := scratch.Get(len(k.axes))
	defer byLength.Release()
	clear(byLength.Data)
	k.whole.move(byLength.Data, dense.Matrix(weights), a, b)
	gradient[0] -= floats.Sum(byLength.Data) / 2
	floats.Add(gradient[1:1+len(k.axes)], byLength.Data)
}

type identity struct{}

func (identity) Derivatives(dst Matrix, s []float64) {
	copy(dst.Row(0), s)
	for k := 1; k < dst.Rows; k++ {
		simd.Affine(dst.Row(k), s, 0, 0)
	}
	if dst.Rows > 1 {
		simd.Affine(dst.Row(1), dst.Row(1), 1, 1)
	}
}

func (identity) Smoothness() int { return infinitelySmooth }

// SplitAffine returns the kernel as a sum of two, of which the second has only
// affine functions. Either may be nil. A network needs no units for that part.
func (k linear) SplitAffine() (curved, affine Kernel) {
	if hasCategory(k.axes) {
		return k, nil
	}
	return nil, k
}

// SplitAffine splits each part.
func (s sum) SplitAffine() (curved, affine Kernel) {
	for _, part := range []Kernel{s.first, s.second} {
		var flat Kernel
		if splitter, ok := part.(interface{ SplitAffine() (Kernel, Kernel) }); ok {
			part, flat = splitter.SplitAffine()
		}
		curved, affine = plus(curved, part), plus(affine, flat)
	}
	return curved, affine
}
