package inputmap

import (
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/warp"
	"github.com/kernfit/kernfit/kernel"
)

// Warped adds a warp of one column.
type Warped struct {
	Column int
	Warp   warp.Warp
}

// Reads implements Map.
func (w Warped) Reads() []int { return []int{w.Column} }

// Width implements Map.
func (Warped) Width() int { return 1 }

// Evaluate implements Map.
func (w Warped) Evaluate(dst dense.Matrix, p kernel.Points) {
	if len(p.Derivative) == 0 {
		w.Warp.Forward(dst.Row(0), p.Column(w.Column))
		return
	}
	for i, x := range p.Column(w.Column) {
		first, second := w.Warp.Derivatives(x)
		dst.Row(0)[i] = [2]float64{first, second}[len(p.Derivative)-1]
	}
}
