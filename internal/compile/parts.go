package compile

import (
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// bindKnots has an additive kernel read each input as it was recorded, and finds its knots.
func (l *leaf) bindKnots() error {
	dims, given := slices.Clone(l.dims), map[string]spec.Numbers{}
	slices.SortStableFunc(dims, func(a, b Dimension) int { return a.Column - b.Column })
	if dims[0].Column < 0 {
		return fault.Conflict("an additive kernel", dims[0].Name+", which wraps around", "list its other inputs")
	}
	for _, name := range sortedKeys(l.Knots) {
		if d, err := l.find(name, Names(dims)); err != nil {
			return within("knots", err)
		} else if d >= 0 {
			given[dims[d].Name] = l.Knots[name]
		}
	}
	for d, dim := range dims {
		categorical := dim.Kind == frame.Categorical
		dims[d].Axes = []kernel.Axis{{Column: dim.Column, Categorical: categorical}}
		if given[dim.Name] == nil && !categorical {
			given[dim.Name] = l.defaultKnots(dim, len(dims))
		}
		l.form.Knots = append(l.form.Knots, given[dim.Name])
	}
	l.dims = dims
	l.write(func(out *spec.Kernel, _ []float64) { out.Knots = given })
	return nil
}

// defaultKnots lie at quantiles. There are more for more rows, and fewer among many inputs, as each costs time.
func (u *Setup) defaultKnots(d Dimension, inputs int) []float64 {
	count := int(min(max(float64(u.Reference.Count)/40, 4), 12, max(200/float64(inputs), 3)))
	values, rows := []float64{d.Min, d.Max}, u.Reference.ForBlanks()
	if rows.Len > 0 {
		values = append(values, rows.Column(d.Column)...)
	}
	if knots := stats.Knots(values, count+1); len(knots) > 1 {
		return knots
	}
	return []float64{d.Min, d.Min + d.Scale}
}

// BlendVariance returns the name, within its kernel, of a blend's variance, counted from 0 at the smoothest.
func BlendVariance(k int) string { return fmt.Sprint("variance ", k+1) }

// bindVariances adds those of a blend, which start at a slot.
func (l *leaf) bindVariances(first int) error {
	given := append(slices.Clone(l.Variances), make([]spec.Number, 4-len(l.Variances))...)
	l.write(func(out *spec.Kernel, _ []float64) { out.Variances = nil })
	for k, n := range given {
		suggest := func() learn.Parameter {
			share := [4]float64{0.4, 0.4, 0.1, 0.1}[k] * l.guess.signal()
			return learn.Parameter{Role: learn.Variance, Start: share, Min: share * 1e-12, Max: share * 1e7}
		}
		h := hyperparameter{BlendVariance(k), n, asGiven, []int{first + k}, suggest}
		err := l.single(h, func(out *spec.Kernel, n spec.Number) { out.Variances = append(out.Variances, n) })
		if err != nil {
			return err
		}
	}
	return nil
}
