package compile

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/learn"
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
	column, name string
	family       warp.Family
	numbers      []float64
	// open holds, for each number, how to learn it, or nil if it is not learned.
	open []*learn.Parameter
}

// newWarped binds a warp to a column, of which values is a sample.
func newWarped(column string, w spec.Warp, values []float64) (out warped, err error) {
	out = warped{column: column, name: w.Family}
	out.family, _ = warp.Find(w.Family)
	var guesses []warp.Guess
	for k, key := range out.family.Numbers {
		given := w.Numbers[key]
		if given.Fixed {
			out.numbers, out.open = append(out.numbers, given.Value), append(out.open, nil)
			continue
		}
		if guesses == nil {
			sorted := stats.Sorted(slices.DeleteFunc(slices.Clone(values), math.IsNaN))
			if len(sorted) == 0 || sorted[0] == sorted[len(sorted)-1] {
				return out, fault.Spec("the warp of %s needs its %s, or rows that vary", column, key)
			}
			guesses = out.family.Guess(sorted)
		}
		start, open := guided(guesses[k], given)
		out.numbers, out.open = append(out.numbers, start), append(out.open, open)
	}
	if out.Warp, err = out.family.New(out.numbers); err != nil {
		return out, fault.Spec("the warp of %s: %v", column, err)
	}
	return out, nil
}

// guided returns a guess's start and, if it is to be learned, its parameter, under what the spec says of it.
func guided(g warp.Guess, given spec.Number) (float64, *learn.Parameter) {
	p := learn.Parameter{
		Linear: !g.Positive, Start: cmp.Or(given.Start, g.Value), Min: cmp.Or(given.Min, g.Min),
		Max: cmp.Or(given.Max, g.Max), Stiffness: 1 / (g.SD * g.SD), Prior: learn.Prior{SD: g.SD},
	}
	if g.SD == 0 {
		return p.Start, nil
	}
	p.Start = min(max(p.Start, p.Min), p.Max)
	return p.Start, &p
}

func (w warped) learned() bool {
	return slices.ContainsFunc(w.open, func(p *learn.Parameter) bool { return p != nil })
}

// differences calls visit with the warps a small step above and below each learned
// number, and the step. A warp is a cheap function of one variable, so central
// differences serve as its pullback, and a new family needs to give none.
func (w warped) differences(numbers []float64, visit func(k int, above, below warp.Warp, step float64)) {
	for k, open := range w.open {
		if open == nil {
			continue
		}
		step := 1e-5
		if !open.Linear {
			step *= numbers[k]
		}
		up, down := slices.Clone(numbers), slices.Clone(numbers)
		up[k], down[k] = up[k]+step, down[k]-step
		above, errAbove := w.family.New(up)
		below, errBelow := w.family.New(down)
		if errAbove == nil && errBelow == nil {
			visit(k, above, below, 2*step)
		}
	}
}

// addWarp makes a warp's open numbers parameters of a link, and has the learned spec record them all.
func (b *binder) addWarp(w warped, apply func(p *problem.Problem, numbers []float64) *learn.Linked) {
	if len(w.numbers) == 0 {
		return
	}
	first := b.addLink(learn.Link{Values: w.numbers, Apply: apply}, w.open, func(k int) string {
		return "the warp of " + w.column + ": " + w.family.Numbers[k]
	})
	b.onLearned(func(out *spec.Spec, values []float64) {
		numbers, learned := w.numbers, spec.Warp{Family: w.name, Numbers: map[string]spec.Number{}}
		if w.learned() {
			numbers = values[first:]
		}
		for k, key := range w.family.Numbers {
			learned.Numbers[key] = spec.Fixed(numbers[k])
		}
		out.SetWarp(w.column, learned)
	})
}

func (u *Setup) bindTargetWarp() (err error) {
	u.target, err = newWarped(u.Target(), u.Spec.TargetWarp(u.Target()), u.Reference.Targets)
	if err == nil && u.target.learned() && len(u.Spec.Facts)+len(u.Spec.Gradients) > 0 {
		return fault.Conflict("a learned warp of the target", "facts or slopes", "give its numbers, or leave it out")
	}
	return err
}

// bindTargetWarp links the rows' values to the warp's numbers. A site keeps its shift.
func (b *binder) bindTargetWarp() error {
	base, rows := b.target, b.rows
	b.addWarp(base, func(p *problem.Problem, numbers []float64) *learn.Linked {
		w, err := base.family.New(numbers)
		if err != nil {
			return nil
		}
		sample := newTargetSample(p, rows, base.Warp)
		next := *p
		next.Values, next.Offset = sample.under(w)
		return &learn.Linked{
			Problem: &next, LogJacobian: sample.logJacobian(w),
			Pullback: func(gradient []float64, s learn.Sensitivity) {
				base.differences(numbers, func(k int, above, below warp.Warp, step float64) {
					high, _ := sample.under(above)
					low, _ := sample.under(below)
					simd.Axpy(high, -1, low)
					gradient[k] += (simd.Dot(high, s.Values) + sample.logJacobian(above) - sample.logJacobian(below)) / step
				})
			},
		}
	})
	return nil
}

// targetSample is some observations, all of rows, in the target's own units.
type targetSample struct {
	recorded, shifts []float64
	prior            []float64 // the prior model, or nil
	exact            []float64 // the recorded values that are no bounds
}

func newTargetSample(p *problem.Problem, rows dataset.Rows, base warp.Warp) (s targetSample) {
	index := p.RowsOf(problem.Span(0, p.Len()))
	s.recorded, s.shifts, s.prior = problem.Pick(rows.Targets(), index), p.Observed(), slices.Clone(p.Offset)
	values := make([]float64, p.Len())
	base.Forward(values, s.recorded)
	simd.Axpy(s.shifts, -1, values)
	base.Inverse(s.prior, s.prior)
	for k, row := range index {
		if rows.Mark(row) == frame.Exact {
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

func (s targetSample) logJacobian(w warp.Warp) (sum float64) {
	for _, y := range s.exact {
		slope, _ := w.Derivatives(y)
		sum += math.Log(slope)
	}
	return sum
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
