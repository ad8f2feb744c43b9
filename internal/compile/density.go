package compile

import (
	"cmp"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// densityWidths returns the width for each dimension. One that is left out is the input's range.
func (u *Setup) densityWidths() ([]float64, error) {
	given, err := u.perDimension("density width", u.Spec.Density.Width, u.Dimensions)
	if err != nil {
		return nil, err
	}
	widths := make([]float64, len(given))
	for d, dim := range u.Dimensions {
		switch {
		case given[d].Fixed:
			widths[d] = given[d].Value
		case !given[d].IsZero() || u.Spec.Density.Width.Shared:
			return nil, fault.Spec("density width is not learned; give a number, or leave it out")
		case dim.Kind == frame.Categorical:
			widths[d] = 1
		default:
			widths[d] = cmp.Or(dim.Max-dim.Min, 1)
		}
	}
	return widths, nil
}

func (u *Setup) bindDensity() error {
	if u.Spec.Density == nil {
		return nil
	}
	rows := u.Reference.Inputs
	if rows.Len == 0 {
		return fault.Data("density needs rows of data")
	}
	widths, err := u.densityWidths()
	if err != nil {
		return err
	}
	var (
		axes   []kernel.Axis
		byAxis []float64
	)
	for d, dim := range u.Dimensions {
		for _, axis := range dim.Axes {
			axes, byAxis = append(axes, axis), append(byAxis, widths[d])
		}
	}
	each := float64(u.Reference.Count) / float64(rows.Len)
	u.Prior.Density = problem.NewDensity(u.Prior.Inputs.Place(u.Fill(rows)), each, axes, byAxis, len(u.Dimensions))
	return nil
}

// bindDensity has the learned spec record the widths.
func (b *binder) bindDensity() error {
	if b.Spec.Density == nil {
		return nil
	}
	widths, err := b.densityWidths()
	b.onLearned(func(out *spec.Spec, _ []float64) {
		out.Density.Width = ByInput(b.Dimensions, func(d int) float64 { return widths[d] })
	})
	return err
}
