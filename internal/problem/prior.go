// Package problem states what is to be solved: a prior, observations and noise.
// It turns them into the matrices that the solvers see.
package problem

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/inputmap"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// Prior is all that is known of f beforehand, but for the kernel, which learning changes.
type Prior struct {
	Mean    functional.Function   // the prior model f0, or nil
	Trend   []functional.Function // terms with a flat prior
	Inputs  inputmap.Chain        // to the coordinates that the kernel reads
	Density *Density
}

// Quantities are functionals of f, as each part of the prior sees them.
type Quantities struct {
	Set    functional.Set // what they ask of the kernel
	Trend  dense.Matrix   // a row for each term of the trend
	Offset []float64      // their values under the prior model, or nil
}

// Quantities applies the prior to functionals of the inputs.
func (p *Prior) Quantities(set functional.Set) Quantities {
	q := Quantities{Set: set, Trend: dense.New(len(p.Trend), set.Len)}
	for t, term := range p.Trend {
		set.Apply(q.Trend.Row(t), term)
	}
	if p.Mean != nil {
		q.Offset = make([]float64, set.Len)
		set.Apply(q.Offset, p.Mean)
	}
	if p.Inputs.Dim() > 0 && len(set.Parts)+len(set.Mixtures) > 0 {
		q.Set = q.Set.Lifted(p.Inputs.Lift)
	}
	if p.Density != nil {
		q.Set = q.Set.Lifted(p.Density.lift)
	}
	return q
}

// Weight is the factor that the density puts on the kernel at one point, as the kernel sees it.
func (p *Prior) Weight(point kernel.Points) float64 {
	if p.Density == nil {
		return 1
	}
	return p.Density.at(point)
}

// Len is the number of quantities.
func (q Quantities) Len() int { return q.Set.Len }

// Slice returns the quantities in [from, to).
func (q Quantities) Slice(from, to int) Quantities {
	return Quantities{q.Set.Slice(from, to), q.Trend.View(0, from, q.Trend.Rows, to-from), cut(q.Offset, from, to)}
}

// Subset copies the listed quantities.
func (q Quantities) Subset(index []int) Quantities {
	trend := dense.New(q.Trend.Rows, len(index))
	for t := range trend.Rows {
		copy(trend.Row(t), Pick(q.Trend.Row(t), index))
	}
	return Quantities{q.Set.Subset(index), trend, Pick(q.Offset, index)}
}

// Concat lists q, then more.
func (q Quantities) Concat(more Quantities) Quantities {
	trend := dense.New(q.Trend.Rows, q.Len()+more.Len())
	for t := range trend.Rows {
		copy(trend.Row(t)[copy(trend.Row(t), q.Trend.Row(t)):], more.Trend.Row(t))
	}
	return Quantities{functional.Concat(q.Set, more.Set), trend, slices.Concat(q.Offset, more.Offset)}
}

// NotFinite returns the first quantity at which the prior model or the trend is not a number, or -1.
func (q Quantities) NotFinite() (index int, inMean bool) {
	bad := func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }
	if i := slices.IndexFunc(q.Offset, bad); i >= 0 {
		return i, true
	}
	for t := range q.Trend.Rows {
		if i := slices.IndexFunc(q.Trend.Row(t), bad); i >= 0 {
			return i, false
		}
	}
	return -1, false
}

// Linear is the trend term (x - Center)/Scale of one column.
type Linear struct {
	Column        int
	Center, Scale float64
}

// Evaluate implements functional.Function.
func (l Linear) Evaluate(dst []float64, p kernel.Points) {
	clear(dst)
	switch {
	case len(p.Derivative) == 0:
		simd.Affine(dst, p.Column(l.Column), -l.Center, 1/l.Scale)
	case len(p.Derivative) == 1 && p.Derivative[0] == l.Column:
		simd.Affine(dst, dst, 1, 1/l.Scale)
	}
}

// Constant is the trend term 1.
type Constant struct{}

// Evaluate implements functional.Function.
func (Constant) Evaluate(dst []float64, p kernel.Points) {
	if clear(dst); len(p.Derivative) == 0 {
		simd.Affine(dst, dst, 1, 1)
	}
}

// CheckSmooth refuses functionals that take a derivative which a kernel's functions do not have.
func CheckSmooth(k kernel.Kernel, set functional.Set) error {
	for _, part := range set.Parts {
		if k.Differentiable(part.Points.Derivative) {
			continue
		}
		what, nu := "a slope", "1.5 or 2.5"
		if len(part.Points.Derivative) == 2 {
			what, nu = "a second derivative", "2.5"
		}
		return fault.Conflict(what, "a kernel that is too rough to have it",
			"fit with matern nu: "+nu+", with gaussian, or with an operator of higher order")
	}
	return nil
}
