package compile

import (
	"slices"

	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/spec"
)

// numbers are those of a warp or a map, as the spec gives them or as learning starts.
type numbers struct {
	values []float64
	// open holds, for each, how to learn it, or nil if it is not learned.
	open []*learn.Parameter
}

func (n *numbers) add(value float64, open *learn.Parameter) {
	n.values, n.open = append(n.values, value), append(n.open, open)
}

func (n numbers) learned() bool {
	return slices.ContainsFunc(n.open, func(p *learn.Parameter) bool { return p != nil })
}

// differentiate adds to gradient the derivative of f by each learned number. The functions here take
// one cheap pass over the rows, so central differences serve, and a new warp or map needs no pullback of its own.
func (n numbers) differentiate(gradient, at []float64, f func(values []float64) float64) {
	for k, open := range n.open {
		if open == nil {
			continue
		}
		step := 1e-4
		if !open.Linear {
			step *= at[k]
		}
		above, below := slices.Clone(at), slices.Clone(at)
		above[k], below[k] = at[k]+step, at[k]-step
		gradient[k] += (f(above) - f(below)) / (2 * step)
	}
}

// link makes the open numbers parameters of a link, if there are any, and has the learned spec record them all.
func (b *binder) link(
	n numbers, write func(out *spec.Spec, values []float64), apply func(*problem.Problem, []float64) *learn.Linked,
) {
	first := b.addLink(learn.Link{Values: n.values, Apply: apply}, n.open, func(k int) string { return n.open[k].Name })
	b.onLearned(func(out *spec.Spec, values []float64) {
		if first < 0 {
			write(out, n.values)
			return
		}
		write(out, values[first:])
	})
}
