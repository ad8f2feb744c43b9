package compile

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/internal/warp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// warped is a column's warp, at the numbers that the spec gives or that learning starts from.
type warped struct {
	warp.Warp
	numbers
	column, name string
	family       warp.Family
}

// newWarped binds a warp to a column, of which values is a sample.
func newWarped(column string, w spec.Warp, values []float64) (out warped, err error) {
	out = warped{column: column, name: w.Family}
	out.family, _ = warp.Find(w.Family)
	var guesses []warp.Guess
	for k, key := range out.family.Numbers {
		given, name := w.Numbers[key], WarpName(column)+key
		if given.Fixed {
			out.add(given.Value, nil)
			continue
		}
		if guesses == nil {
			sorted := stats.Sorted(slices.DeleteFunc(slices.Clone(values), math.IsNaN))
			if len(sorted) == 0 || sorted[0] == sorted[len(sorted)-1] {
				return out, fault.Spec("the warp of %s needs its %s, or rows that vary", column, key)
			}
			guesses = out.family.Guess(sorted)
		}
		out.add(guided(name, guesses[k], given))
	}
	if out.Warp, err = out.family.New(out.values); err != nil {
		return out, fault.Spec("the warp of %s: %v", column, err)
	}
	return out, nil
}

// WarpName begins the names of the parameters of a column's warp.
func WarpName(column string) string { return "the warp of " + column + ": " }

// write has the learned spec record the warp at some numbers.
func (w warped) write(out *spec.Spec, values []float64) {
	learned := spec.Warp{Family: w.name, Numbers: map[string]spec.Number{}}
	for k, key := range w.family.Numbers {
		learned.Numbers[key] = spec.Fixed(values[k])
	}
	out.SetWarp(w.column, learned)
}

// guided returns a guess's start and, if it is to be learned, its parameter, under what the spec says of it.
func guided(name string, g warp.Guess, given spec.Number) (float64, *learn.Parameter) {
	p := learn.Parameter{
		Name: name, Linear: !g.Positive, Start: cmp.Or(given.Start, g.Value), Min: cmp.Or(given.Min, g.Min),
		Max: cmp.Or(given.Max, g.Max), Stiffness: 1 / (g.SD * g.SD), Prior: learn.Prior{SD: g.SD},
	}
	if g.SD == 0 {
		return p.Start, nil
	}
	p.Start = min(max(p.Start, p.Min), p.Max)
	return p.Start, &p
}

func (u *Setup) bindTargetWarp() (err error) {
	u.target, err = newWarped(u.Target(), u.Spec.TargetWarp(u.Target()), u.Reference.Targets)
	if err != nil || !u.target.learned() {
		return err
	}
	if family, _ := likelihood.Find(u.Spec.Noise.Distribution); family.OwnScale {
		return fault.Conflict("a learned warp of the target", u.Spec.Noise.Distribution+" noise", "leave it out")
	}
	if len(u.Spec.Facts)+len(u.Spec.Gradients) > 0 {
		return fault.Conflict("a learned warp of the target", "facts or slopes", "give its numbers, or leave it out")
	}
	return nil
}

// bindTargetWarp links the rows' values to the warp's numbers. A site keeps its shift.
func (b *binder) bindTargetWarp() error {
	base, rows := b.target, b.rows
	if len(base.values) == 0 {
		return nil
	}
	marks := b.Marks(rows)
	b.link(base.numbers, base.write, func(p *problem.Problem, values []float64) *learn.Linked {
		w, err := base.family.New(values)
		if err != nil {
			return nil
		}
		sample, next := newTargetSample(p, rows.Targets(), marks, base.Warp), *p
		next.Values, next.Offset = sample.under(w)
		pullback := func(gradient []float64, s learn.Sensitivity) {
			base.differentiate(gradient, values, func(values []float64) float64 {
				w, err := base.family.New(values)
				if err != nil {
					return 0
				}
				moved, _ := sample.under(w)
				simd.Axpy(moved, -1, next.Values)
				return simd.Dot(moved, s.Values) + sample.logJacobian(w)
			})
		}
		return &learn.Linked{Problem: &next, LogJacobian: sample.logJacobian(w), Pullback: pullback}
	})
	return nil
}

// targetSample is some observations, all of rows, in the target's own units.
type targetSample struct {
	recorded, shifts []float64
	prior            []float64 // the prior model, or nil
	exact            []float64 // the recorded values that are no bounds
}

func newTargetSample(p *problem.Problem, targets []float64, marks []frame.Mark, base warp.Warp) (s targetSample) {
	index := p.RowsOf(problem.Span(0, p.Len()))
	s.recorded, s.shifts, s.prior = problem.Pick(targets, index), p.Observed(), slices.Clone(p.Offset)
	values := make([]float64, p.Len())
	base.Forward(values, s.recorded)
	simd.Axpy(s.shifts, -1, values)
	base.Inverse(s.prior, s.prior)
	for k, row := range index {
		if marks == nil || marks[row] == frame.Exact {
			s.exact = append(s.exact, s.recorded[k])
		}
	}
	return s
}

func (s targetSample) under(w warp.Warp) (values, offsets []float64) {
	values, offsets = make([]float64, len(s.recorded)), slices.Clone(s.prior)
	w.Forward(values, s.recorded)
	w.Forward(offsets, offsets)
	simd.Axpy(values, 1, s.shifts)
	simd.Axpy(values[:len(offsets)], -1, offsets)
	return values, offsets
}

func (s targetSample) logJacobian(w warp.Warp) float64 {
	slopes := make([]float64, len(s.exact))
	for i, y := range s.exact {
		slopes[i], _ = w.Derivatives(y)
	}
	simd.Log(slopes, slopes)
	return floats.Sum(slopes)
}

// warpFunction returns w(f).
func warpFunction(f functional.Function, w warp.Warp) functional.Function {
	if w == warp.None {
		return f
	}
	return composed{f, w}
}

type composed struct {
	inner functional.Function
	outer warp.Warp
}

// Evaluate implements functional.Function, by the chain rule.
func (c composed) Evaluate(dst []float64, p kernel.Points) {
	if c.inner.Evaluate(dst, p); len(p.Derivative) == 0 {
		c.outer.Forward(dst, dst)
		return
	}
	inner := func(derivative ...int) []float64 {
		values, at := make([]float64, p.Len), p
		at.Derivative = derivative
		c.inner.Evaluate(values, at)
		return values
	}
	products := make([]float64, p.Len) // of the two first derivatives
	if len(p.Derivative) == 2 {
		simd.Mul(products, inner(p.Derivative[0]), inner(p.Derivative[1]))
	}
	for i, y := range inner() {
		first, second := c.outer.Derivatives(y)
		dst[i] = first*dst[i] + second*products[i]
	}
}
