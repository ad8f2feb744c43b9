package kernel

import (
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/simd"
)

// collapsible is a kernel with parts of few features. A weighted sum of such a part over many
// units is one weight for each feature, and so costs the same at a point however many the units are.
type collapsible interface {
	// Collapse returns the other parts, or nil, and functions that add those sums to dst as the points ask.
	Collapse(units Points, weights []float64) (rest Kernel, sums []func(dst []float64, p Points))
}

// Collapse collapses each part that it can.
func (s sum) Collapse(units Points, weights []float64) (rest Kernel, sums []func(dst []float64, p Points)) {
	for _, part := range []Kernel{s.first, s.second} {
		if c, ok := part.(collapsible); ok {
			var own []func([]float64, Points)
			part, own = c.Collapse(units, weights)
			sums = append(sums, own...)
		}
		rest = plus(rest, part)
	}
	return rest, sums
}

// Collapse leaves nothing. The units have no Derivative.
func (k *additive) Collapse(units Points, weights []float64) (Kernel, []func(dst []float64, p Points)) {
	byFeature, byLevel := make([]float64, k.features), map[int]map[float64]float64{}
	k.eachExpanded(units, func(features dense.Matrix, first int) {
		simd.Axpy(byFeature, k.variance, features.Apply(weights[first:]))
	})
	categories, _ := k.categories(units, units)
	for _, axis := range categories {
		byLevel[axis.Column] = map[float64]float64{}
		for i, level := range units.Column(axis.Column) {
			byLevel[axis.Column][level] += axis.Weight * weights[i]
		}
	}
	add := func(dst []float64, p Points) {
		k.eachExpanded(p, func(features dense.Matrix, first int) { features.AddRows(dst[first:], 1, byFeature) })
		if len(p.Derivative) > 0 {
			return
		}
		for _, axis := range categories {
			for i, level := range p.Column(axis.Column) {
				dst[i] += byLevel[axis.Column][level]
			}
		}
	}
	return nil, []func([]float64, Points){add}
}

// eachExpanded visits the features of the points, some at a time.
func (k *additive) eachExpanded(p Points, visit func(features dense.Matrix, first int)) {
	const some = 4 * dense.Strip
	for first := 0; first < p.Len; first += some {
		features, buffer := k.expand(p.Slice(first, min(first+some, p.Len)))
		visit(features, first)
		buffer.Release()
	}
}
