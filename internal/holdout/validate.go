package holdout

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
)

// Validate predicts a posterior's rows without their like, and if they are a series, from the past alone.
// Any draws are the same observations under other hyperparameters.
func Validate(
	ctx context.Context, u *compile.Setup, rows dataset.Rows,
	post posterior.Posterior, singly posterior.Held, draws []posterior.Posterior,
) (*posterior.Validation, error) {
	v := &posterior.Validation{}
	if len(singly.Index) == 0 {
		return v, nil
	}
	s, err := Choose(ctx, u, rows, post.Data())
	if err != nil {
		return nil, err
	}
	if v.Apart, v.Groups, err = posterior.LeaveOut(ctx, post, singly, s.Folds); err != nil {
		return nil, err
	}
	if err := averageVariances(ctx, v.Apart, draws, s); err != nil {
		return nil, err
	}
	if s.between.Len > 0 && rows.Sites() == nil {
		if err := matchDifficulty(ctx, v.Apart, post, u.Prior.Quantities(functional.At(s.between))); err != nil {
			return nil, err
		}
	}
	if v.Scheme, v.Column = int(s.Kind), s.Column; len(v.Apart.Index) == 0 { // the trend needs every group
		v.Scheme, v.Apart, v.Groups = int(KnownSettings), singly, len(singly.Index)
	}
	if u.Spec.Measures != nil {
		return v, nil
	}
	return v, forecast(ctx, v, u.Schema, rows, post.Data())
}

// matchDifficulty scales held-out results up to the variance that the posterior has between the rows.
// A gap along a line of rows is easier to bridge than one as wide between two lines.
func matchDifficulty(
	ctx context.Context, held posterior.Held, post posterior.Posterior, between problem.Quantities,
) error {
	_, variances, err := post.Predict(ctx, between, true)
	if err != nil || len(held.Index) == 0 {
		return err
	}
	noise := 0.0
	for _, i := range held.Index {
		noise += post.Data().Noise.Variance(i) / float64(len(held.Index))
	}
	if ratio := (stat.Mean(variances, nil) + noise) / stat.Mean(held.Variances, nil); ratio > 1 && stats.Finite(ratio) {
		floats.Scale(math.Sqrt(ratio), held.Residuals)
		floats.Scale(ratio, held.Variances)
	}
	return nil
}

// averageVariances sets each variance to the mean square error of its prediction over some draws.
func averageVariances(ctx context.Context, held posterior.Held, draws []posterior.Posterior, s *Scheme) error {
	sums, counts := make([]float64, len(held.Index)), make([]float64, len(held.Index))
	for _, draw := range draws {
		singly, err := draw.Diagnose(ctx)
		if err != nil {
			return err
		}
		own, _, err := posterior.LeaveOut(ctx, draw, singly.Held, s.Folds)
		if err != nil {
			return err
		}
		for j, i := range own.Index {
			if k := slices.Index(held.Index, i); k >= 0 {
				gap := own.Residuals[j] - held.Residuals[k]
				sums[k], counts[k] = sums[k]+own.Variances[j]+gap*gap, counts[k]+1
			}
		}
	}
	for k, count := range counts {
		if count > 0 {
			held.Variances[k] = sums[k] / count
		}
	}
	return nil
}

// forecast adds predictions from rolling origins in the later part of a series. They
// reach a tenth of its length ahead, and at most plan.MostSteps of its usual gap.
func forecast(
	ctx context.Context, v *posterior.Validation, schema *dataset.Schema, rows dataset.Rows, p *problem.Problem,
) error {
	const leastTimes, origins = 20, 24
	column := schema.TimeInput()
	if column < 0 {
		return nil
	}
	timeOf := func(i int) float64 { return rows.Inputs.At(int(p.Source[i].Index), column) }
	index := slices.DeleteFunc(p.Rows(), func(i int) bool { return math.IsNaN(timeOf(i)) })
	slices.SortFunc(index, func(i, j int) int { return cmp.Or(cmp.Compare(timeOf(i), timeOf(j)), i-j) })
	var times, gaps []float64
	for k, i := range index {
		if k > 0 && timeOf(i) > times[len(times)-1] {
			gaps = append(gaps, timeOf(i)-times[len(times)-1])
		} else if k > 0 {
			continue
		}
		times = append(times, timeOf(i))
	}
	if len(times) < leastTimes {
		return nil
	}
	steps := min(len(times)/10, plan.MostSteps)
	after := func(t float64) int { return sort.Search(len(index), func(k int) bool { return timeOf(index[k]) > t }) }
	// The origins lie among the latest times, which keep their rows. A sample stands for the earlier ones.
	first, last := max(len(times)*2/5, len(times)-origins*steps), len(times)-1-steps
	recent := after(times[max(first-2*steps, 0)])
	index = slices.Concat(problem.Spaced(index[:recent], plan.ForecastRows/2),
		problem.Spaced(index[recent:], plan.ForecastRows))
	var horizons []solve.Horizon
	reach := (float64(steps) + 0.5) * stats.Median(gaps)
	for _, k := range problem.Spaced(problem.Span(first, last+1), origins) {
		horizons = append(horizons, solve.Horizon{From: after(times[k]), To: after(times[k] + reach)})
	}
	missed, err := solve.Forecast(ctx, p.Subset(index).System(), horizons)
	if errors.Is(err, solve.ErrSingular) {
		return nil
	} else if err != nil {
		return err
	}
	for k, h := range horizons {
		v.Ahead.Add(index[h.From:h.To], missed[k])
	}
	v.Time, v.Steps = column, steps
	return nil
}

// Quantile95 estimates the size below which 95% of new scores will fall, from some held-out
// ones. A quantile of few is erratic, so there it leans on their mean square.
func Quantile95(sizes []float64) float64 {
	n := float64(len(sizes))
	byQuantile := stats.Sorted(sizes)[min(int(math.Ceil(0.95*(n+1))), len(sizes))-1]
	bySquares := stats.RMS(sizes) * distuv.StudentsT{Sigma: 1, Nu: n}.Quantile(0.975)
	trust := n / (n + 40)
	return trust*byQuantile + (1-trust)*bySquares
}

// BeatsMean reports whether held-out errors of some size, on so many independent rows, are clearly below
// the target's sd: twice their gain in log likelihood is over 4, which they seldom reach by chance.
func BeatsMean(size, sd float64, rows int) bool {
	return size < 0.99*sd && 2*float64(rows)*math.Log(sd/size) > 4
}
