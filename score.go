package kernfit

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Score says how well a model predicts rows with a known target.
type Score struct {
	Rows int     `json:"rows"`
	RMSE float64 `json:"rmse"`
	MAE  float64 `json:"mae"`
	// R2 is the share of the target's variance that is explained. It is nil if the target does not vary.
	R2 *float64 `json:"r2"`
	// NLPD is the mean negative log predictive density, in the target's units.
	NLPD float64 `json:"nlpd"`
	// Coverage is the share of the rows that lie in their interval.
	Coverage float64 `json:"coverage"`
	// Warnings count as incomplete the rows with no target, too.
	Warnings `json:"-"`
}

// Add counts more warnings.
func (w *Warnings) Add(more Warnings) {
	*w = Warnings{w.Incomplete + more.Incomplete, w.Unseen + more.Unseen, w.Outside + more.Outside}
}

// Score predicts the rows of some data and compares with their targets.
func (m *Model) Score(ctx context.Context, data Data, options ...Option) (score *Score, err error) {
	defer recovered(&err)
	ctx, s, err := settle(ctx, m.memory, options)
	if err = cmp.Or(err, refuse(data == nil, "there is no table")); err != nil {
		return nil, err
	}
	score, s.meanOnly = &Score{}, false
	schema, mean, squares := m.setup.schema, 0.0, 0.0
	for t, err := range data.Batches(ctx, append(m.Fields(), schema.Columns[0].Field)) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		l, means, variances, err := m.predict(ctx, t, s)
		if err != nil {
			return nil, err
		}
		targets, err := m.setup.reader.column(t, t.Headings(), &schema.Columns[0], len(schema.Inputs))
		if err != nil {
			return nil, err
		}
		score.Add(l.Warnings)
		p := m.values(means, variances, s)
		for k, i := range l.index {
			y := targets[i]
			if math.IsNaN(y) {
				score.Incomplete++
				continue
			} else if y <= 0 && m.setup.spec.logged() {
				return nil, t.errorAt(i, m.Target(), "%g has no logarithm; transform: log needs a target above 0", y)
			}
			score.Rows++
			score.RMSE += (y - p.Mean[k]) * (y - p.Mean[k])
			score.MAE += math.Abs(y - p.Mean[k])
			score.NLPD -= m.logDensity(y, means[k], variances[k])
			if y >= p.Lower[k] && y <= p.Upper[k] {
				score.Coverage++
			}
			step := y - mean // Welford's update
			mean += step / float64(score.Rows)
			squares += step * (y - mean)
		}
	}
	if score.Rows == 0 {
		return nil, errors.New("no row has both its inputs and its target, so there is nothing to score")
	}
	if squares > 0 {
		score.R2 = new(1 - score.RMSE/squares)
	}
	n := float64(score.Rows)
	score.RMSE, score.MAE, score.NLPD, score.Coverage = math.Sqrt(score.RMSE/n), score.MAE/n, min(score.NLPD/n, math.MaxFloat64), score.Coverage/n
	return score, refuse(!finite(score.RMSE), "some prediction overflows")
}

// logDensity is the predictive density of a target, given moments on the fitted scale.
func (m *Model) logDensity(y, mean, variance float64) (log float64) {
	if m.setup.spec.logged() {
		y = math.Log(y)
		log = -y
	}
	sd := math.Sqrt(max(m.varianceFactor()*variance, 1e-300))
	if m.setup.spec.Tails != nil {
		return log + distuv.StudentsT{Mu: mean, Sigma: sd, Nu: m.freedom()}.LogProb(y)
	}
	return log + distuv.Normal{Mu: mean, Sigma: sd}.LogProb(y)
}
