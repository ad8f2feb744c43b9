package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kernfit/kernfit"
)

const (
	mostShares  = 12
	mostEffects = 24
	mostLevels  = 12
	// leastShare is what an input must carry to be drawn, where there are more than mostShares.
	leastShare = 0.005
)

// share is a bar of the chart of importance. Its Width is a percentage of the longest.
type share struct {
	Name, Percent string
	Width         float64
}

// notable lists up to so many inputs that are worth drawing.
func (s *study) notable(most int) []*input {
	n := slices.IndexFunc(s.inputs, func(in *input) bool { return in.share < leastShare })
	if n <= 0 || len(s.inputs) <= mostShares {
		n = len(s.inputs)
	}
	return first(s.inputs, min(n, most))
}

func (s *study) shares() (bars []share) {
	if len(s.inputs) < 2 || s.inputs[0].share == 0 || !s.varies() {
		return nil
	}
	notable, rest := s.notable(mostShares), 0.0
	for _, in := range s.inputs[len(notable):] {
		rest += in.share
	}
	bar := func(name string, part float64) share {
		return share{name, percent(part), 100 * part / max(s.inputs[0].share, rest)}
	}
	bars = each(notable, func(in *input) share { return bar(in.name(), in.share) })
	if others := len(s.inputs) - len(notable); others > 0 {
		bars = append(bars, bar(count(others, "other input"), rest))
	}
	return bars
}

// heldAt lists the typical settings.
func (s *study) heldAt() string {
	if len(s.inputs) < 2 {
		return ""
	}
	named := first(s.inputs, mostShares)
	text := strings.Join(each(named, func(in *input) string { return in.name() + "\u00a0=\u00a0" + in.cell(in.typical) }), ", ")
	if len(named) < len(s.inputs) {
		text += fmt.Sprintf(", and %d more", len(s.inputs)-len(named))
	}
	return text
}

// curve draws a model of one input through its rows.
func (s *study) curve(ctx context.Context) ([]*chart, error) {
	in := s.inputs[0]
	x := span(1200, in.Min, in.Max)
	function, err := s.predict(ctx, settings{in: x}, kernfit.WithoutNoise())
	if err != nil {
		return nil, err
	}
	measurement, err := s.predict(ctx, settings{in: x})
	if err != nil {
		return nil, err
	}
	c := &chart{X: in.axis(), Y: s.targetAxis(s.target, s.measured, measurement.Lower, measurement.Upper), Caption: s.shown()}
	if s.NoiseSD > 0 {
		c.band("pale", "95% for a new measurement", x, measurement.Lower, measurement.Upper)
	}
	c.band("", "95% for the curve", x, function.Lower, function.Upper)
	c.line("thin", "prediction", x, function.Mean)
	c.dots("ink", "measured", in.values, s.measured)
	return []*chart{c}, nil
}

// effects vary one input at a time. They share one axis of the target, so their sizes compare.
func (s *study) effects(ctx context.Context) (charts []*chart, err error) {
	type effect struct {
		*kernfit.Prediction
		in *input
		at []float64
	}
	var effects []effect
	var ends [][]float64
	for _, in := range s.notable(mostEffects) {
		e := effect{in: in, at: slices.Sorted(slices.Values(first(in.common, mostLevels)))}
		if in.ranges() {
			e.at = span(max(80, 600/len(s.inputs)), in.Min, in.Max)
		}
		if len(e.at) == 0 || s.constant() {
			continue
		}
		if e.Prediction, err = s.predict(ctx, settings{in: e.at}, kernfit.WithoutNoise()); err != nil {
			return nil, err
		}
		effects, ends = append(effects, e), append(ends, e.Lower, e.Upper)
	}
	for _, e := range effects {
		c := &chart{Y: s.targetAxis(s.target, ends...)}
		if e.in.ranges() {
			c.X = e.in.axis()
			c.band("", "", e.at, e.Lower, e.Upper)
			c.line("", "", e.at, e.Mean)
			c.rug(e.in.values)
		} else {
			c = levelChart(e.in, e.at, e.Prediction, c.Y)
		}
		c.Title = e.in.name()
		charts = append(charts, c)
	}
	return charts, nil
}

// levelChart gives each of some levels a row, the highest prediction on top.
func levelChart(in *input, levels []float64, p *kernfit.Prediction, target axis) *chart {
	c := &chart{X: target, Y: axis{low: -0.5, high: float64(len(levels)) - 0.5}}
	order := indices(len(levels))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Mean[a], p.Mean[b]) })
	heights := make([]float64, len(levels))
	for height, i := range order {
		heights[i] = float64(height)
		c.Y.mark(heights[i], in.cell(levels[i]))
		c.line("interval", "", []float64{p.Lower[i], p.Upper[i]}, []float64{heights[i], heights[i]})
	}
	c.dots("solid", "", p.Mean, heights)
	if len(levels) < len(in.Levels) {
		c.Caption = fmt.Sprintf("The %d most common of %s.", len(levels), count(len(in.Levels), "level"))
	}
	return c
}
