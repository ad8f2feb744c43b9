package kernel

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/green"
)

// Operator is G(x, x')/G(0), for the Green's function G of the operator
// 1 + sum_i weight_i^2 (-d^2/dx_i^2)^order. Its lengths are weight^(1/order).
// The order is at most 50, and more than half the number of axes.
//
// box is nil for free space, else a [low, high] for each axis. Functions then
// vanish on its faces, as do their even derivatives, and all points must lie
// inside. The divisor stays the G(0) of free space.
func Operator(order int, box [][2]float64, axes []Axis) (Kernel, error) {
	if err := checkOperator(order, box, axes); err != nil {
		return nil, err
	}
	columns := make([]int, len(axes))
	for i, axis := range axes {
		columns[i] = axis.Column
	}
	k := operator{green.New(order, columns, slices.Clone(box)), slices.Clone(axes), order, box != nil}
	return k.WithParameters(slices.Repeat([]float64{1}, 1+len(axes))), nil
}

func checkOperator(order int, box [][2]float64, axes []Axis) error {
	switch least := len(axes)/2 + 1; {
	case len(axes) == 0:
		return errors.New("the operator kernel has no inputs; give it at least one")
	case hasCategory(axes):
		return errors.New("the operator kernel cannot differentiate by a category; " +
			"list only numeric columns in its inputs")
	case least > green.MaxOrder:
		return fmt.Errorf("the operator kernel takes at most %d inputs, not %d; list fewer in its inputs",
			2*green.MaxOrder-1, len(axes))
	case order < least:
		return fmt.Errorf("order %d is too low for %d inputs: the variance is finite only if "+
			"twice the order exceeds their number; write order: %d or more", order, len(axes), least)
	case order > green.MaxOrder:
		return fmt.Errorf("order %d is past the operator kernel's limit; write order: %d or less",
			order, green.MaxOrder)
	case box != nil && len(box) != len(axes):
		return fmt.Errorf("the box has %d ranges for %d inputs; give a [low, high] for each input", len(box), len(axes))
	}
	for _, side := range box {
		if width := side[1] - side[0]; !(width > 0) || math.IsInf(width, 1) {
			return fmt.Errorf("the box's range [%g, %g] is empty or infinite; "+
				"write a finite [low, high] with low below high", side[0], side[1])
		}
	}
	return nil
}

type operator struct {
	green green.Function
	axes  []Axis
	order int
	boxed bool
}

func (k *operator) Block(dst Matrix, a, b Points) {
	k.green.Block(dense.Matrix(dst), green.Points(a), green.Points(b))
}

func (k *operator) Pullback(gradient []float64, weights Matrix, a, b Points) {
	k.green.Pullback(gradient, dense.Matrix(weights), green.Points(a), green.Points(b))
}

func (k *operator) Parameters() []float64 {
	return slices.Concat([]float64{k.green.Variance}, k.green.Lengths)
}

func (k *operator) WithParameters(values []float64) Kernel {
	next := *k
	next.green.Variance, next.green.Lengths = values[0], slices.Clone(values[1:1+len(k.axes)])
	return &next
}

func (k *operator) Differentiable(columns []int) bool {
	count, _ := order(k.axes, columns)
	return 2*count <= green.MaxDerivative && 2*k.order > len(k.axes)+2*count
}

func (k *operator) SpectralDensity(frequency []float64) (float64, bool) {
	if k.boxed {
		return 0, false
	}
	return k.green.SpectralDensity(frequency), true
}
