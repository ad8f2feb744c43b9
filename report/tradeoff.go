package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/view"
)

// mostTraded bounds the targets that are drawn against each other.
const mostTraded = 4

// clearCorrelation is that beyond which two targets go together, and so conflict in only two corners of their chart.
const clearCorrelation = 0.4

// corner is one of a chart, as the sign of the way to it along each axis.
type corner struct{ x, y float64 }

// tradeOffs draw each pair of the targets that can be relied on.
func tradeOffs(ctx context.Context, studies []*study) (charts []*chart, err error) {
	studies = slices.DeleteFunc(slices.Clone(studies), func(s *study) bool {
		return s.Trust() != view.Usable || s.Indirect
	})
	studies = first(studies, mostTraded)
	for i, up := range studies {
		for _, across := range studies[i+1:] {
			c, err := tradeOff(ctx, up, across)
			if err != nil {
				return nil, err
			}
			charts = append(charts, c)
		}
	}
	return charts, nil
}

// tradeOff predicts both targets at the settings of the first one's rows, which are known to be possible.
// Only the reader knows which way is better, so it draws the Pareto front toward each corner in which they conflict.
func tradeOff(ctx context.Context, up, across *study) (*chart, error) {
	rows := spaced(indices(len(up.Measured)), mostDots)
	y, err := up.meansAtRowsOf(ctx, up, rows)
	if err != nil {
		return nil, err
	}
	x, err := across.meansAtRowsOf(ctx, up, rows)
	if err != nil {
		return nil, err
	}
	c := &chart{Title: up.target + " against " + across.target}
	c.X, c.Y = across.targetAxis(across.title(), x), up.targetAxis(up.title(), y)
	c.dots("", "predicted at each row's settings", x, y)
	correlation := stat.Correlation(each(x, c.X.place), each(y, c.Y.place), nil)
	corners := []corner{{-1, 1}, {1, -1}, {1, 1}, {-1, -1}}
	switch {
	case correlation > clearCorrelation:
		corners, c.Caption = corners[:2], fmt.Sprintf("More %s mostly comes with more %s.", up.target, across.target)
	case correlation < -clearCorrelation:
		corners, c.Caption = corners[2:], fmt.Sprintf("More %s mostly comes with less %s.", up.target, across.target)
	default:
		c.Caption = fmt.Sprintf("%s and %s can largely be chosen independently.", up.target, across.target)
	}
	words := map[float64]string{1: "most", -1: "least"}
	for k, toward := range corners {
		edge := front(x, y, toward.x, toward.y)
		label := fmt.Sprintf("%s %s with %s %s", words[toward.y], up.target, words[toward.x], across.target)
		c.line(fmt.Sprint("series", k+1), label, pick(x, edge), pick(y, edge))
	}
	return c, nil
}

// meansAtRowsOf predicts at the settings of another target's rows. An input that those lack is at its typical one.
func (s *study) meansAtRowsOf(ctx context.Context, other *study, rows []int) ([]float64, error) {
	varied := view.Varied{}
	for _, in := range s.Inputs {
		varied[in] = slices.Repeat([]float64{in.Typical}, len(rows))
		if theirs := other.Input(in.Name); theirs != nil {
			varied[in] = each(pick(theirs.Values, rows), func(v float64) float64 { return in.Adopt(theirs, v) })
		}
	}
	p, err := s.Predict(ctx, nil, varied, kernfit.MeanOnly())
	if err != nil {
		return nil, err
	}
	return p.Mean, nil
}

// front lists the points that no other beats in both x and y, where a sign of 1 says that more is better.
func front(x, y []float64, xSign, ySign float64) (best []int) {
	order := indices(len(x))
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(xSign*x[b], xSign*x[a]), cmp.Compare(ySign*y[b], ySign*y[a]))
	})
	record := math.Inf(-1)
	for _, i := range order {
		if ySign*y[i] > record {
			best, record = append(best, i), ySign*y[i]
		}
	}
	return best
}
