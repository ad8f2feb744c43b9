package crossing

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/kernfit/kernfit"
)

var ctx = context.Background()

// question asks something of a model, and returns the numbers of the answer.
type question func(m *kernfit.Model) ([]float64, error)

// command is a question for each solver's model, and the one whose answer from the exact model it must match.
// Where it can, that one reaches the answer by another way.
type command struct {
	names      string // as for a feature
	ask, exact question
}

var commands = []command{
	{"predict", predict, predict},
	{"mean at a point", meanAtAPoint, meanOnly},
	{"slope", slope, differences},
	{"average", average, average},
	{"sample", drawsBelowQuartiles, quartiles},
	{"score", score, score},
	{"summary", summary, summary},
	{"held out", heldOut, heldOut},
	{"suggest", suggest, suggest},
	{"path", path, path},
	{"save", reloaded, predict},
	{"learned spec", refitted, predict},
	{"update|rows", updated, exactOnAllRows},
	{"shard|part", merged, exactOnAllRows},
}

func numbersOf(p *kernfit.Prediction, err error) ([]float64, error) {
	if err != nil {
		return nil, err
	}
	return slices.Concat(p.Mean, p.Median, p.SD, p.Lower, p.Upper, p.Above), nil
}

func predict(m *kernfit.Model) ([]float64, error) {
	return numbersOf(m.Predict(ctx, points, kernfit.ChanceAbove(3.5)))
}

func predictWith(m *kernfit.Model, err error) ([]float64, error) {
	if err != nil {
		return nil, err
	}
	return predict(m)
}

func meanOnly(m *kernfit.Model) ([]float64, error) {
	return numbersOf(m.Predict(ctx, points, kernfit.MeanOnly()))
}

func inputNames(m *kernfit.Model) (names []string) {
	for _, in := range m.Inputs() {
		names = append(names, in.Name)
	}
	return names
}

func meanAtAPoint(m *kernfit.Model) (means []float64, err error) {
	for i := range points.Len() {
		var point []float64
		for _, in := range m.Inputs() {
			point = append(point, must(in.Coordinate(setting(inputNames(m), i)[in.Name])))
		}
		mean, err := m.Mean(point)
		if err != nil {
			return nil, err
		}
		means = append(means, mean)
	}
	return means, nil
}

func slope(m *kernfit.Model) ([]float64, error) {
	p, err := m.Slope(ctx, points, "x")
	if err != nil {
		return nil, err
	}
	return p.Mean, nil
}

// differences returns central differences of the mean along x.
func differences(m *kernfit.Model) ([]float64, error) {
	const step = 1e-4
	slopes := make([]float64, points.Len())
	for _, by := range []float64{-step, step} {
		moved := joined(&kernfit.Table{}, points)
		moved.Columns[0].Numbers = []float64{points.Columns[0].Numbers[0] + by, points.Columns[0].Numbers[1] + by}
		p, err := m.Predict(ctx, moved, kernfit.MeanOnly())
		if err != nil {
			return nil, err
		}
		for i, value := range p.Mean {
			slopes[i] += value / (2 * by)
		}
	}
	return slopes, nil
}

// alongX lets x range, and holds every other input.
func alongX(m *kernfit.Model) kernfit.Region {
	at := setting(inputNames(m), 1)
	delete(at, "x")
	return kernfit.Region{At: at, Over: map[string][2]any{"x": {0.3, 0.5}}}
}

func average(m *kernfit.Model) ([]float64, error) {
	quantity, err := m.Average(alongX(m))
	if err != nil {
		return nil, err
	}
	return numbersOf(m.Estimate(ctx, []kernfit.Quantity{quantity}))
}

// drawsBelowQuartiles returns the shares of the draws at a point that lie below its predicted quartiles.
func drawsBelowQuartiles(m *kernfit.Model) ([]float64, error) {
	draws, err := m.Sample(ctx, points, 1000)
	if err != nil {
		return nil, err
	}
	p, shares := must(m.Predict(ctx, points, kernfit.WithoutNoise(), kernfit.Level(0.5))), make([]float64, 2)
	for _, draw := range draws {
		for k, quartile := range []float64{p.Lower[1], p.Upper[1]} {
			if draw[1] < quartile {
				shares[k] += 1 / float64(len(draws))
			}
		}
	}
	return shares, nil
}

func quartiles(*kernfit.Model) ([]float64, error) { return []float64{0.25, 0.75}, nil }

func score(m *kernfit.Model) ([]float64, error) {
	s, err := m.Score(ctx, unseen)
	if err != nil {
		return nil, err
	}
	return []float64{s.RMSE, s.NLPD}, nil
}

func summary(m *kernfit.Model) ([]float64, error) {
	s, err := m.Summary(ctx)
	if err != nil {
		return nil, err
	}
	if s.LooRMSE == nil {
		return nil, errors.New("the summary has no leave-one-out error")
	}
	return []float64{*s.LooRMSE, s.NoiseSD, s.LogEvidence}, nil
}

// heldOut sorts its numbers, since the order of the rows is the solver's own.
func heldOut(m *kernfit.Model) ([]float64, error) {
	_, p, err := m.HeldOut(ctx)
	numbers, err := numbersOf(p, err)
	slices.Sort(numbers)
	return numbers, err
}

func suggest(m *kernfit.Model) ([]float64, error) {
	s, err := m.Suggest(ctx, kernfit.Goal{Aim: kernfit.Maximize, Region: alongX(m)})
	if err != nil {
		return nil, err
	}
	return s.Mean[:1], nil
}

func path(m *kernfit.Model) ([]float64, error) {
	s, err := m.Path(ctx, []float64{0.01})
	if err != nil {
		return nil, err
	}
	return []float64{s.Eigenvalues[0], s.Path[0].LooRMSE}, nil
}

func reloaded(m *kernfit.Model) ([]float64, error) {
	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		return nil, err
	}
	return predictWith(kernfit.Load(&file))
}

func refitted(m *kernfit.Model) ([]float64, error) {
	return predictWith(kernfit.Fit(ctx, rows, m.Spec()))
}

func updated(m *kernfit.Model) ([]float64, error) { return predictWith(m.Update(ctx, repeats)) }

func merged(m *kernfit.Model) ([]float64, error) {
	var parts []*kernfit.Model
	for _, piece := range []*kernfit.Table{rows, repeats} {
		part, err := m.Shard(ctx, piece)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return predictWith(kernfit.Merge(ctx, parts))
}

func exactOnAllRows(m *kernfit.Model) ([]float64, error) {
	return predictWith(kernfit.Fit(ctx, joined(rows, repeats), m.Spec()))
}
