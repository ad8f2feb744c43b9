package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit"
)

const mostWorstRows = 10

// chance is two standard errors of the share of n rows that lie in intervals of probability p.
func chance(p float64, n int) float64 { return 2 * math.Sqrt(p*(1-p)/float64(n)) }

func (s *study) inside(p *kernfit.Prediction, row int) bool {
	return p.Lower[row] <= s.measured[row] && s.measured[row] <= p.Upper[row]
}

// residuals are measured less predicted, on the fitted scale.
func (s *study) residuals() []float64 {
	residuals := each(s.measured, s.fitted)
	floats.Sub(residuals, each(s.held.Mean, s.fitted))
	return residuals
}

// checks compare the held-out predictions with the measurements.
func (s *study) checks(ctx context.Context) ([]*chart, error) {
	if !s.varies() {
		return nil, nil
	}
	calibration, err := s.calibration(ctx)
	if err != nil {
		return nil, err
	}
	return []*chart{s.agreement(), s.residualChart(), calibration}, nil
}

// targetAxis holds values of the target, by their logarithms if those were fitted and the values differ widely.
func (s *study) targetAxis(title string, series ...[]float64) axis {
	if low, high := extent(series...); s.logged() && low > 0 && high > 100*low {
		return logAxis(title, low, high)
	}
	return axisAround(title, series...)
}

// rowDots draws a dot for each row, and marks those that lie outside their interval.
func (s *study) rowDots(c *chart, x, y []float64) {
	var in, out struct{ x, y []float64 }
	for _, row := range spaced(indices(len(s.measured)), mostDots) {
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
	if dots := min(len(s.measured), mostDots); dots < s.Rows {
		return fmt.Sprintf(" The dots are a sample of %s.", count(dots, "row"))
	}
	return ""
}

func (s *study) agreement() *chart {
	c := &chart{
		Title:   "Measured against predicted",
		Caption: "The closer to the diagonal, the better." + s.shown(),
		X:       s.targetAxis("predicted "+s.target, s.measured, s.held.Mean),
	}
	c.Y = c.X
	c.Y.Title = "measured " + s.target
	ends := []float64{c.X.low, c.X.high}
	s.rowDots(c, s.held.Mean, s.measured)
	c.line("guide", "", ends, ends)
	return c
}

func (s *study) residualChart() *chart {
	residuals := s.residuals()
	reach := floats.Norm(residuals, math.Inf(1))
	c := &chart{
		Title:   "Residuals",
		Caption: "Measured less predicted. A bend or a funnel in the cloud is something that the model misses.",
		X:       s.targetAxis("predicted "+s.target, s.held.Mean),
		Y:       axisAround("residual of "+s.fittedName(), []float64{-reach, reach}),
	}
	s.rowDots(c, s.held.Mean, residuals)
	c.across("", 0)
	return c
}

func (s *study) calibration(ctx context.Context) (*chart, error) {
	claimed := []float64{0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99}
	held := make([]float64, len(claimed))
	for k := 1; k < len(claimed); k++ {
		_, p, err := s.model.HeldOut(ctx, s.with(kernfit.Level(claimed[k]/100))...)
		if err != nil {
			return nil, err
		}
		for row := range s.measured {
			if s.inside(p, row) {
				held[k] += 100 / float64(len(s.measured))
			}
		}
	}
	c := &chart{
		Title:   "Interval calibration",
		Caption: "Below the diagonal, intervals are too narrow. Above it, they are cautious.",
		X:       linearAxis("interval's probability, %", 0, 102),
		Y:       linearAxis("rows inside it, %", 0, 102),
	}
	diagonal := span(101, 0, 100)
	edge := func(sign float64) []float64 {
		return each(diagonal, func(p float64) float64 { return min(p+sign*100*chance(p/100, len(s.measured)), 100) })
	}
	c.band("neutral", "within chance", diagonal, edge(-1), edge(1))
	c.line("guide", "", diagonal, diagonal)
	c.line("", "this model", claimed, held)
	c.dots("solid", "", claimed[1:], held[1:])
	return c, nil
}

// worstRows is the table of the rows that the others predict worst.
type worstRows struct {
	Inputs []string
	Rows   []worstRow
	// Among is the size of the sample that was searched, if not all rows were.
	Among string
}

type worstRow struct {
	Line                          int
	Measured, Predicted, Interval string
	Outside                       bool
	Inputs                        []string
}

func (s *study) worstRows() *worstRows {
	if !s.varies() {
		return nil
	}
	rows, residuals, inputs := indices(len(s.measured)), s.residuals(), first(s.inputs, 3)
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(math.Abs(residuals[b]), math.Abs(residuals[a])) })
	worst := &worstRows{Inputs: each(inputs, (*input).name)}
	if len(rows) < s.Rows {
		worst.Among = count(len(rows), "row")
	}
	for _, row := range first(rows, mostWorstRows) {
		lower, upper := s.held.Lower[row], s.held.Upper[row]
		worst.Rows = append(worst.Rows, worstRow{
			Line:      s.lines[row],
			Measured:  datum(s.measured[row], min(s.TargetSD, 10*(upper-lower))),
			Predicted: number(s.held.Mean[row], upper-lower),
			Interval:  number(lower, upper-lower) + " to " + number(upper, upper-lower),
			Outside:   !s.inside(s.held, row),
			Inputs:    each(inputs, func(in *input) string { return in.cell(in.values[row]) }),
		})
	}
	return worst
}
