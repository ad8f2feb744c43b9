package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/internal/view"
)

// forecast continues a series in time as far as its error was checked, after twice as long a stretch of its past.
func (s *study) forecast(ctx context.Context) (*chart, error) {
	checked := s.Summary.Forecast
	if checked == nil || s.Trust() != view.Usable || s.Indirect {
		return nil, nil
	}
	in := s.Input(checked.Input)
	steps, err := s.Model.Ahead(checked.Steps, nil)
	if err != nil {
		return nil, err
	}
	_, end := extent(view.Coordinates(steps.Columns[0]))
	ahead := end - in.Max
	stretch := view.Sweep{Input: in, Low: max(in.Min, in.Max-2*ahead), High: end, Least: 240, Most: 960}
	if s.IsChance() {
		stretch.Options = sweep(in).Options
	}
	curve, err := s.Curve(ctx, stretch)
	if err != nil {
		return nil, err
	}
	recent := slices.DeleteFunc(indices(len(in.Values)), func(row int) bool { return !(in.Values[row] >= stretch.Low) })
	x, y := pick(in.Values, recent), pick(s.Measured, recent)
	low, high := extent(y, curve.Lower, curve.Upper) // a series may well go on beyond all that was measured
	c := &chart{X: inputAxis(in, stretch.Low, stretch.High), Y: paddedAxis(s.title(), s.Scale, low, high)}
	if s.IsChance() {
		c.Y = shareAxis(s.title())
	}
	c.Caption = fmt.Sprintf("Forecasts of up to %s that were made from earlier rows had a typical error of %s.",
		count(checked.Steps, "step"), s.amount(checked.RMSE))
	if curve.Averaged {
		c.Caption += " " + averagedCaption
	}
	c.band("", "95% interval", curve.At, curve.Lower, curve.Upper)
	c.line("thin", "prediction", curve.At, curve.Mean)
	c.dots("ink", "measured", x, y)
	c.line("guide", "the last row, "+cell(in, in.Max), []float64{in.Max, in.Max}, []float64{c.Y.low, c.Y.high})
	return c, nil
}
