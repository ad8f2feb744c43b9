package compile

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/formula"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
)

// A formula f0(x; t) with unknowns t is expanded about their estimates: f0(x; t) + sum_k b_k df0/dt_k. Each
// derivative is a term of the trend. So b_k has a flat prior, its doubt is in every prediction of every solver,
// and the restricted evidence is Laplace's approximation to the integral over t.

// Estimates returns the value that each of the spec's Unknowns has so far.
func (u *Setup) Estimates() (values []float64) {
	for _, name := range u.Spec.Unknowns() {
		p := u.Spec.Parameters[name]
		if given := cmp.Or(p.Estimate, p.Start); given != nil {
			values = append(values, *given)
		} else {
			low, high := p.Bounds()
			values = append(values, Inside(1, low, high))
		}
	}
	return values
}

// Inside returns a start if it is within some bounds, and otherwise a place that is.
func Inside(start, low, high float64) float64 {
	switch size := math.Abs(start); {
	case start > low && start < high:
		return start
	case math.IsInf(high, 1):
		return low + size
	case math.IsInf(low, -1):
		return high - size
	default:
		return low + (high-low)*size/(1+size)
	}
}

// parameters lists the unknowns at some values, then the constants.
func (u *Setup) parameters(values []float64) (list []formula.Parameter) {
	for k, name := range u.Spec.Unknowns() {
		list = append(list, formula.Parameter{Name: name, Value: values[k]})
	}
	for _, name := range sortedKeys(u.Spec.Parameters) {
		if known := u.Spec.Parameters[name].Value; known != nil {
			list = append(list, formula.Parameter{Name: name, Value: *known})
		}
	}
	return list
}

// Expanded lists the unknowns that have the last terms of the trend: those estimated, and not held by a bound.
func (u *Setup) Expanded() (index []int) {
	for k, name := range u.Spec.Unknowns() {
		p := u.Spec.Parameters[name]
		if low, high := p.Bounds(); p.Estimate != nil && *p.Estimate > low && *p.Estimate < high {
			index = append(index, k)
		}
	}
	return index
}

func (u *Setup) bindUnknowns() error {
	values := u.Estimates()
	for _, k := range u.Expanded() {
		u.Prior.Trend = append(u.Prior.Trend, u.sensitivity(values, k))
	}
	return nil
}

// meanAt returns the prior model on the fitted scale, at some values of the unknowns.
func (u *Setup) meanAt(values []float64) functional.Function {
	f, _ := u.formula("mean", u.Spec.Mean, u.parameters(values)...) // bindMean has compiled it
	return warpFunction(f, u.Scale().Warp)
}

// sensitivity is the derivative of the prior model by one unknown.
type sensitivity struct {
	unknown          int
	at, above, below functional.Function
	step             float64
}

func (u *Setup) sensitivity(values []float64, k int) sensitivity {
	step, up, down := 1e-5*cmp.Or(math.Abs(values[k]), 1), slices.Clone(values), slices.Clone(values)
	up[k], down[k] = up[k]+step, down[k]-step
	return sensitivity{k, u.meanAt(values), u.meanAt(up), u.meanAt(down), up[k] - down[k]}
}

// Evaluate implements functional.Function. A formula has two exact derivatives. Central differences give a
// third, and the limit where the chain rule meets 0 times infinity, as for x^n at x = 0.
func (s sensitivity) Evaluate(dst []float64, p kernel.Points) {
	exact := len(p.Derivative) < 2
	if exact {
		by := p
		by.Derivative = append(slices.Clip(p.Derivative), formula.ByParameter(s.unknown))
		s.at.Evaluate(dst, by)
	}
	for i := range dst {
		if exact && stats.Finite(dst[i]) {
			continue
		}
		s.above.Evaluate(dst[i:i+1], p.Slice(i, i+1))
		above := dst[i]
		s.below.Evaluate(dst[i:i+1], p.Slice(i, i+1))
		dst[i] = (above - dst[i]) / s.step
	}
}

// Regression is some observations as a nonlinear least-squares problem in the unknowns.
type Regression struct {
	// Problem has neither the prior model nor its terms of the trend.
	*problem.Problem
	setup *Setup
}

// Regression states some rows and the facts.
func (u *Setup) Regression(rows dataset.Rows) (Regression, error) {
	bare := *u
	bare.Prior.Mean, bare.Prior.Density = nil, nil
	bare.Prior.Trend = u.Prior.Trend[:len(u.Prior.Trend)-len(u.Expanded())]
	p, err := bare.Observe(rows)
	if err != nil {
		return Regression{}, err
	}
	p, _, err = bare.WithFacts(WithSites(p, rows.Sites()), Roughly)
	return Regression{p, u}, err
}

// Fitted returns the observations' values under the formula.
func (r Regression) Fitted(values []float64) []float64 {
	fitted := make([]float64, r.Len())
	r.Set.Apply(fitted, r.setup.meanAt(values))
	return fitted
}

// Jacobian returns the derivative of Fitted, with a row for each unknown.
func (r Regression) Jacobian(values []float64) dense.Matrix {
	jacobian := dense.New(len(values), r.Len())
	for k := range values {
		r.Set.Apply(jacobian.Row(k), r.setup.sensitivity(values, k))
	}
	return jacobian
}
