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
// Which way is better is the reader's to say, so it draws both edges along which one is bought with the other.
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
	against, words := 1.0, [2]string{"most", "least"}
	if correlation > 0 {
		against, words = -1, [2]string{"least", "most"}
	}
	for side, sign := range []float64{1, -1} {
		edge := front(x, y, sign*against, sign)
		label := [2]string{"most ", "least "}[side] + up.target + " with " + words[side] + " " + across.target
		c.line(fmt.Sprint("series", side+1), label, pick(x, edge), pick(y, edge))
	}
	switch {
	case !(math.Abs(correlation) > 0.4):
		c.Caption = fmt.Sprintf("%s and %s can largely be set apart.", up.target, across.target)
	case correlation > 0:
		c.Caption = fmt.Sprintf("More %s mostly comes with more %s.", up.target, across.target)
	default:
		c.Caption = fmt.Sprintf("More %s mostly comes with less %s.", up.target, across.target)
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
