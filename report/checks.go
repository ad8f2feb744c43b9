package report

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/view"
)

// chance is two standard errors of the share of n rows that lie in intervals of probability p.
func chance(p float64, n int) float64 { return 2 * math.Sqrt(p*(1-p)/float64(n)) }

func (s *study) inside(p *kernfit.Prediction, row int) bool {
	return p.Lower[row] <= s.Measured[row] && s.Measured[row] <= p.Upper[row]
}

// residuals are measured less predicted, on the fitted scale.
func (s *study) residuals() []float64 {
	residuals := each(s.Measured, s.Warp)
	floats.Sub(residuals, each(s.held.Mean, s.Warp))
	return residuals
}

// checks compare the held-out predictions with the measurements.
func (s *study) checks(ctx context.Context) ([]*chart, error) {
	if !s.varies() {
		return nil, nil
	}
	if s.Trust() == view.TooFew {
		return []*chart{s.agreement()}, nil
	}
	calibration, err := s.calibration(ctx)
	if err != nil {
		return nil, err
	}
	return []*chart{s.agreement(), s.residualChart(), calibration}, nil
}

// rowDots draws a dot for each row, and marks those that lie outside their interval.
func (s *study) rowDots(c *chart, x, y []float64) {
	var in, out struct{ x, y []float64 }
	for _, row := range spaced(indices(len(s.Measured)), mostDots) {
		group := &out
		if s.inside(s.held, row) {
			group = &in
		}
		group.x, group.y = append(group.x, x[row]), append(group.y, y[row])
	}
	c.dots("", "in its 95% interval", in.x, in.y)
	c.dots("missed", "outside", out.x, out.y)
}

// shown owns up to a chart that has fewer dots than the model has rows.
func (s *study) shown() string {
	if dots := min(len(s.Measured), mostDots); dots < s.Summary.Rows {
		return fmt.Sprintf(" The dots are a sample of %s.", count(dots, "row"))
	}
	return ""
}

func (s *study) agreement() *chart {
	c := &chart{
		Title:   "Measured against predicted",
		Caption: "The closer to the diagonal, the better." + s.shown(),
		X:       s.targetAxis("predicted "+s.target, s.Measured, s.held.Mean),
	}
	c.Y = c.X
	c.Y.Title = "measured " + s.target
	ends := []float64{c.X.low, c.X.high}
	s.rowDots(c, s.held.Mean, s.Measured)
	c.line("guide", "", ends, ends)
	return c
}

func (s *study) residualChart() *chart {
	residuals := s.residuals()
	_, reach := extent(each(residuals, math.Abs))
	c := &chart{
		Title:   "Errors",
		Caption: "Measured less predicted. A bend or a funnel in the cloud is something that the model misses.",
		X:       s.targetAxis("predicted "+s.target, s.Measured, s.held.Mean),
		Y:       paddedAxis("error in "+s.fittedName(), view.Scale{}, -reach, reach),
	}
	s.rowDots(c, s.held.Mean, residuals)
	c.across("", 0)
	return c
}

func (s *study) calibration(ctx context.Context) (*chart, error) {
	claimed := []float64{0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99}
	held := make([]float64, len(claimed))
	for k := 1; k < len(claimed); k++ {
		_, p, err := s.Model.HeldOut(ctx, s.with(kernfit.Level(claimed[k]/100))...)
		if err != nil {
			return nil, err
		}
		for row := range s.Measured {
			if s.inside(p, row) {
				held[k] += 100 / float64(len(s.Measured))
			}
		}
	}
	c := &chart{
		Title:   "Do the intervals hold?",
		Caption: "Below the diagonal, intervals are too narrow. Above it, they are cautious.",
		X:       linearAxis("interval's probability, %", 0, 102),
		Y:       linearAxis("rows inside it, %", 0, 102),
	}
	diagonal := span(101, 0, 100)
	edge := func(sign float64) []float64 {
		return each(diagonal, func(p float64) float64 {
			return min(p+sign*100*chance(p/100, len(s.Measured)), 100)
		})
	}
	c.band("neutral", "within chance", diagonal, edge(-1), edge(1))
	c.line("guide", "", diagonal, diagonal)
	c.line("", "this model", claimed, held)
	c.dots("solid", "", claimed[1:], held[1:])
	return c, nil
}
