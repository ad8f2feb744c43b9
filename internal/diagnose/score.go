package diagnose

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/result"
)

// tally holds the sums behind a score.
type tally struct {
	result.Score
	// mean and squares are those of the targets, by Welford's updates.
	mean, squares float64
}

// Score predicts the rows of some data, and compares with their targets.
func Score(ctx context.Context, m *model.Model, data frame.Data, r model.Request) (*result.Score, error) {
	var sums tally
	for t, err := range data.Batches(ctx, m.Schema.Fields(dataset.Target, dataset.SD)) {
		if err != nil {
			return nil, err
		}
		if err := sums.add(ctx, m, t, r); err != nil {
			return nil, err
		}
	}
	s, n := &sums.Score, float64(sums.Rows)
	if s.Rows == 0 {
		return nil, fault.Data("no row has both its inputs and its target, so there is nothing to score")
	}
	if sums.squares > 0 {
		s.R2 = new(1 - s.RMSE/sums.squares)
	}
	s.RMSE, s.MAE, s.NLPD, s.Coverage = math.Sqrt(s.RMSE/n), s.MAE/n, min(s.NLPD/n, math.MaxFloat64), s.Coverage/n
	if !stats.Finite(s.RMSE) {
		return nil, fault.Data("some prediction overflows")
	}
	return s, nil
}

func (s *tally) add(ctx context.Context, m *model.Model, t *frame.Table, r model.Request) error {
	located, latents, err := m.Locate(ctx, t, r)
	if err != nil {
		return err
	}
	targets, err := located.Column(dataset.Target)
	if err != nil {
		return err
	}
	s.Add(located.Warnings)
	p, distribution := m.Describe(latents, r), m.Distribution(r)
	for k, y := range targets {
		if math.IsNaN(y) {
			s.Incomplete++
			continue
		}
		s.Rows++
		s.RMSE += (y - p.Mean[k]) * (y - p.Mean[k])
		s.MAE += math.Abs(y - p.Mean[k])
		s.NLPD -= distribution.LogDensity(latents[k], y)
		if y >= p.Lower[k] && y <= p.Upper[k] {
			s.Coverage++
		}
		step := y - s.mean
		s.mean += step / float64(s.Rows)
		s.squares += step * (y - s.mean)
	}
	return ctx.Err()
}
