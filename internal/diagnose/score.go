package diagnose

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/result"
)

// tally holds the sums behind a score.
type tally struct {
	model   *model.Model
	request model.Request
	result.Score
	// mean and squares are those of the targets, by Welford's updates.
	mean, squares float64
	// right counts the outcomes that had the greater chance.
	right float64
	// deviance is Poisson's, and saturated the sum of y log y.
	deviance, saturated float64
}

// Score predicts the rows of some data, and compares with their targets.
func Score(ctx context.Context, m *model.Model, data frame.Data, r model.Request) (*result.Score, error) {
	sums := tally{model: m, request: r}
	if err := sums.addData(ctx, data); err != nil {
		return nil, err
	}
	if sums.Rows == 0 {
		return nil, fault.Data("no row has both its inputs and its target, so there is nothing to score")
	}
	s := sums.score()
	if !stats.Finite(s.RMSE) {
		return nil, fault.Data("some prediction overflows")
	}
	return s, nil
}

func (s *tally) addData(ctx context.Context, data frame.Data) error {
	if s.model.AreMeans(data) {
		return s.model.PredictMeans(ctx, data, s.request, s.add)
	}
	for t, err := range data.Batches(ctx, s.model.Schema.Fields(dataset.Target, dataset.SD)) {
		if err != nil {
			return err
		}
		if err := s.addTable(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func (s *tally) addTable(ctx context.Context, t *frame.Table) error {
	located, latents, err := s.model.Locate(ctx, t, s.request)
	if err != nil {
		return err
	}
	targets, err := located.Column(dataset.Target)
	if err != nil {
		return err
	}
	located.Incomplete = 0 // a score counts only the rows that lack the target
	s.Add(located.Warnings)
	s.add(latents, targets, located.Marks())
	return ctx.Err()
}

// add takes in some rows. marks is nil if all are exact.
func (s *tally) add(latents []likelihood.Latent, targets, marks []float64) {
	p, distribution := s.model.Describe(latents, s.request), s.model.Distribution(s.request)
	// The interval of pass or fail is that of its chance, and that of an angle may wrap.
	ranked := s.model.PassFail() || s.model.Spec.IsAngle(s.model.Target())
	for k, y := range targets {
		if math.IsNaN(y) {
			s.Incomplete++
			continue
		}
		mark := frame.Exact
		if marks != nil {
			mark = frame.Mark(marks[k])
		}
		miss := model.Miss(s.model.Likelihood.Nearest(y, p.Mean[k]), p.Mean[k], mark)
		s.Rows, s.RMSE, s.MAE = s.Rows+1, s.RMSE+miss*miss, s.MAE+math.Abs(miss)
		covered := y >= p.Lower[k] && y <= p.Upper[k]
		if mark == frame.Exact {
			s.NLPD -= distribution.LogDensity(latents[k], y)
		} else {
			below, atMost := model.Ranks(distribution, latents[k], y, mark)
			s.Bounds, s.NLPD = s.Bounds+1, s.NLPD-math.Log(max(atMost-below, 1e-300))
			covered = mark == frame.Below && p.Lower[k] <= y || mark == frame.Above && p.Upper[k] >= y
		}
		if ranked {
			below, atMost := distribution.CDF(latents[k], y)
			covered = math.Abs(model.LeastRare(k, below, atMost)-0.5) <= s.request.Level/2
		}
		if covered {
			s.Coverage++
		}
		s.addDiscrete(y, p.Mean[k])
		y = s.model.Likelihood.Nearest(y, s.mean)
		step := y - s.mean
		s.mean += step / float64(s.Rows)
		s.squares += step * (y - s.mean)
	}
}

func (s *tally) addDiscrete(y, mean float64) {
	if s.model.PassFail() && (mean > 0.5) == (y == 1) {
		s.right++
	}
	if s.model.Counts() {
		s.deviance += 2 * (xLogY(y, y/max(mean, 1e-300)) - y + mean)
		s.saturated += xLogY(y, y)
	}
}

// xLogY is 0 where x is.
func xLogY(x, y float64) float64 {
	if x == 0 {
		return 0
	}
	return x * math.Log(y)
}

func (s *tally) score() *result.Score {
	score, n := s.Score, float64(s.Rows)
	if score.Target = s.model.Target(); s.squares > 0 {
		score.R2 = new(1 - s.RMSE/s.squares)
	}
	score.RMSE, score.MAE, score.Coverage = math.Sqrt(s.RMSE/n), s.MAE/n, s.Coverage/n
	score.NLPD = min(s.NLPD/n, math.MaxFloat64)
	if s.model.Counts() {
		score.Counts = &result.Counts{
			Deviance: s.deviance / n, NullDeviance: max(2*(s.saturated/n-xLogY(s.mean, s.mean)), 0),
		}
	}
	if rate := s.mean; s.model.PassFail() {
		score.PassFail = &result.PassFail{
			LogLoss: score.NLPD, Brier: s.RMSE / n, Accuracy: s.right / n, BaseRate: rate,
			NullLogLoss: math.Abs(xLogY(rate, rate) + xLogY(1-rate, 1-rate)),
		}
	}
	return &score
}
