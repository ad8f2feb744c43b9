package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/view"
)

// chance is two standard errors of the share of n rows that lie in intervals of probability p.
func chance(p float64, n int) float64 { return 2 * math.Sqrt(p*(1-p)/float64(n)) }

// mark says whether a row's target is only a bound.
func (s *study) mark(row int) frame.Mark {
	if marks := s.written().Marks; marks != nil {
		return marks[row]
	}
	return frame.Exact
}

// inside reports whether a row agrees with its interval. A bound does so if any value beyond it would.
func (s *study) inside(p *kernfit.Prediction, row int) bool {
	return (p.Lower[row] <= s.checked[row] || s.mark(row) == frame.Above) &&
		(s.checked[row] <= p.Upper[row] || s.mark(row) == frame.Below)
}

// miss is how far a row lies from the middle of its prediction, where the ends of its interval are -1 and 1.
// That is fair to rows of any size, whatever the model's warp and noise. Of an outcome, it is 1 less its chance.
func (s *study) miss(row int) float64 {
	middle := s.held.Mean[row]
	if s.IsChance() {
		return s.checked[row] - middle
	}
	if s.held.Median != nil {
		middle = s.held.Median[row]
	}
	isBelow := s.checked[row] < middle
	if isBelow && s.mark(row) == frame.Above || !isBelow && s.mark(row) == frame.Below {
		return 0
	}
	end := s.held.Upper[row]
	if isBelow {
		end = s.held.Lower[row]
	}
	reach := math.Abs(s.Scale.To(end) - s.Scale.To(middle))
	if !positive(reach) { // the interval has shrunk onto a bound
		reach = (s.Scale.To(s.High) - s.Scale.To(s.Low)) / 20
	}
	return (s.Scale.To(s.checked[row]) - s.Scale.To(middle)) / reach
}

// checks compare the held-out predictions with the measurements.
func (s *study) checks(ctx context.Context) ([]*chart, error) {
	if !s.varies() {
		return nil, nil
	}
	if s.IsChance() && s.hasFewRows() {
		return []*chart{s.separation()}, nil
	}
	if s.IsChance() {
		return []*chart{s.separation(), s.reliability()}, nil
	}
	if s.hasFewRows() {
		return []*chart{s.agreement()}, nil
	}
	calibration, err := s.calibration(ctx)
	if err != nil {
		return nil, err
	}
	return []*chart{s.agreement(), s.errorChart(), calibration}, nil
}

// rowDots draws a dot for each row, and marks those that lie outside their interval.
func (s *study) rowDots(c *chart, x, y []float64) {
	var in, out, bound struct{ x, y []float64 }
	for _, row := range spaced(indices(len(s.checked)), mostDots) {
		group := &out
		if s.inside(s.held, row) {
			group = &in
		}
		if group == &in && s.mark(row) != frame.Exact {
			group = &bound
		}
		group.x, group.y = append(group.x, x[row]), append(group.y, y[row])
	}
	c.dots("", "in its 95% interval", in.x, in.y)
	c.dots("bound", "only a limit is known", bound.x, bound.y)
	c.dots("missed", "outside", out.x, out.y)
}

// shown returns a sentence for the caption of a chart that has fewer dots than the model has rows, and otherwise "".
func (s *study) shown(rows []float64) string {
	if dots := min(len(rows), mostDots); dots < s.Summary.Rows {
		return fmt.Sprintf(" The dots are a sample of %s.", count(dots, "row"))
	}
	return ""
}

func (s *study) agreement() *chart {
	c := &chart{
		Title:   "Measured against predicted",
		Caption: "The closer to the diagonal, the better." + s.shown(s.checked),
		X:       s.targetAxis("predicted "+s.title(), s.checked, s.held.Mean),
	}
	c.Y = c.X
	c.Y.Title = "measured " + s.title()
	ends := []float64{c.X.low, c.X.high}
	s.rowDots(c, s.held.Mean, s.checked)
	c.line("guide", "", ends, ends)
	return c
}

// errorChart is in the target's units, unless the model expects errors of very different sizes.
func (s *study) errorChart() *chart {
	c := &chart{
		Title:   "Errors",
		Caption: "Measured less predicted. A bend or a funnel in the cloud is something that the model misses.",
		X:       s.targetAxis("predicted "+s.title(), s.checked, s.held.Mean),
	}
	title, errors := "error in "+s.title(), floats.SubTo(make([]float64, len(s.checked)), s.checked, s.held.Mean)
	if s.Scale.Log || quantile(s.held.SD, 0.9) > 2*quantile(s.held.SD, 0.1) {
		title, errors = "error, as a share of the margin", each(indices(len(errors)), s.miss)
		c.Caption += " At ±1 are the ends of a row's own interval."
	}
	_, reach := extent(each(errors, math.Abs))
	c.Y = paddedAxis(title, view.Scale{}, -reach, reach)
	s.rowDots(c, s.held.Mean, errors)
	c.across("", 0)
	return c
}

func (s *study) calibration(ctx context.Context) (*chart, error) {
	claimed := []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99}
	held := make([]float64, len(claimed))
	for k := range claimed {
		_, p, err := s.Model.HeldApart(ctx, s.with(kernfit.Level(claimed[k]))...)
		if err != nil {
			return nil, err
		}
		s.Turn(p, s.checkedAt)
		for row := range s.checked {
			if s.inside(p, row) {
				held[k] += 1 / float64(len(s.checked))
			}
		}
	}
	c := &chart{
		Title:   "Do the intervals hold?",
		Caption: "Below the diagonal, intervals are too narrow. Above it, they are cautious.",
		X:       shareAxis("rows that an interval should hold"),
		Y:       shareAxis("rows that it holds"),
	}
	if s.hasTies() {
		c.Caption += " Counts, and values on a bound, make the short ones hold more."
	}
	c.withinChance(len(s.checked))
	c.line("", "this model", claimed, held)
	c.dots("solid", "", claimed, held)
	return c, nil
}

// hasTies reports whether the model gives single values a chance of their own, as it does counts and bounds.
func (s *study) hasTies() bool {
	onBound := func(row int) bool { return s.mark(row) != frame.Exact || s.held.Lower[row] == s.checked[row] }
	return s.Summary.Counts != nil || slices.ContainsFunc(indices(len(s.checked)), onBound)
}

// withinChance draws the diagonal, and the band about it in which a share of so many rows falls by chance.
func (c *chart) withinChance(rows int) {
	diagonal := span(101, 0, 1)
	edge := func(sign float64) []float64 {
		return each(diagonal, func(p float64) float64 { return min(max(p+sign*chance(p, rows), 0), 1) })
	}
	c.band("neutral", "within chance", diagonal, edge(-1), edge(1))
	c.line("guide", "", diagonal, diagonal)
}
