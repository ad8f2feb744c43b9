package report

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/view"
)

// curve is a model of one input, drawn through its rows, and one period of each of its cycles.
type curve struct {
	Title  string
	Whole  *chart
	Cycles []*chart
}

func (s *study) curve(ctx context.Context) (*curve, error) {
	in := s.Inputs[0]
	if s.Indirect {
		return s.recovered(ctx, in)
	}
	if s.Trust() == view.Unreliable && !s.hasFewRows() {
		return &curve{Title: "The measurements", Whole: s.bareRows(in)}, nil
	}
	wide := sweep(in)
	wide.Least, wide.Most = 240, 960
	curves, err := s.Curves(ctx, wide)
	if err != nil {
		return nil, err
	}
	if !s.IsChance() { // a new outcome is only ever 0 or 1
		wide.Options = nil
	}
	measurement, err := s.Curve(ctx, wide)
	if err != nil {
		return nil, err
	}
	function := curves[0]
	c := &chart{X: inputAxis(in, in.Min, in.Max), Caption: s.shown(s.Measured)}
	c.Y = s.targetAxis(s.title(), s.Measured, measurement.Lower, measurement.Upper)
	if function.Averaged || !s.IsChance() && !slices.Equal(measurement.Upper, function.Upper) {
		c.band("pale", "95% for a new measurement", measurement.At, measurement.Lower, measurement.Upper)
	}
	if function.Averaged {
		c.Caption = averagedCaption + c.Caption
		c.dots("ink", "measured", in.Values, s.Measured)
		c.line("bold", "trend", function.At, function.Mean)
	} else {
		c.band("", "95% for the curve", function.At, function.Lower, function.Upper)
		s.meanLine(c, "thin", "prediction", function)
		c.dots("ink", "measured", in.Values, s.Measured)
	}
	drawn := &curve{Title: "The fitted curve", Whole: c}
	for _, cycle := range curves[1:] {
		one := s.effectChart(in, cycle, s.targetAxis(s.title(), cycle.Lower, cycle.Upper))
		one.Caption += " From the middle of the data, with the 95% band for the curve."
		drawn.Cycles = append(drawn.Cycles, one)
	}
	return drawn, nil
}

// recovered draws the function of which the rows are means.
func (s *study) recovered(ctx context.Context, in *view.Input) (*curve, error) {
	wide := sweep(in)
	wide.Least, wide.Most = 240, 960
	function, err := s.Curve(ctx, wide)
	if err != nil {
		return nil, err
	}
	c := &chart{X: inputAxis(in, in.Min, in.Max), Y: s.targetAxis(s.title(), function.Lower, function.Upper)}
	c.Caption = "The rows are weighted means of this function, so they do not lie on it."
	c.band("", "95% for the function", function.At, function.Lower, function.Upper)
	c.line("", "recovered", function.At, function.Mean)
	return &curve{Title: "The recovered function", Whole: c}, nil
}

// bareRows leaves the model's curve out, since its shape would be due to chance.
func (s *study) bareRows(in *view.Input) *chart {
	c := &chart{X: inputAxis(in, in.Min, in.Max), Y: s.targetAxis(s.title(), s.Measured)}
	c.Caption = "No curve is drawn, as the model's is not clearly better than the average." + s.shown(s.Measured)
	c.dots("ink", "measured", in.Values, s.Measured)
	c.across("their average", stat.Mean(view.Known(s.Measured), nil))
	return c
}
