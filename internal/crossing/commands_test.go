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
	{"predict", each(predict), each(predict)},
	{"mean at a point", each(meanAtAPoint), each(meanOnly)},
	{"slope", each(slope), each(differences)},
	{"average", each(average), each(average)},
	{"cell", each(overCell), each(overCell)},
	{"ahead", ahead, ahead},
	{"sample", each(drawsBelowQuartiles), each(quartiles)},
	{"propagate", each(propagate), each(propagate)},
	{"sobol", each(sobol), each(sobol)},
	{"score", each(score), each(score)},
	{"summary", each(summary), each(summary)},
	{"held out", each(heldOut), each(heldOut)},
	{"path", each(path), each(path)},
	{"design", designed, designed},
	{"suggest", suggest, suggest},
	{"explore", explore, explore},
	{"report", reported, reported},
	{"serve", served, each(interval)},
	{"save", reloaded, each(predict)},
	{"learned spec", refitted, each(predict)},
	{"update|rows", updated, onAllRows(predict)},
	{"shard|part", merged, onAllRows(errorBars)},
}

// each puts a question about one target to all in turn.
func each(ask question) question {
	return func(m *kernfit.Model) (all []float64, err error) {
		for _, one := range m.Each() {
			numbers, err := ask(one)
			if err != nil {
				return nil, err
			}
			all = append(all, numbers...)
		}
		return all, nil
	}
}

func numbersOf(p *kernfit.Prediction, err error) ([]float64, error) {
	if err != nil {
		return nil, err
	}
	return slices.Concat(p.Mean, p.Median, p.SD, p.Lower, p.Upper, p.Above, p.Below), nil
}

func predictAt(t *kernfit.Table) question {
	return func(m *kernfit.Model) ([]float64, error) {
		return numbersOf(m.Predict(ctx, t, kernfit.ChanceAbove(3.5), kernfit.ChanceBelow(0.5)))
	}
}

var predict = predictAt(points)

func predictWith(m *kernfit.Model, err error) ([]float64, error) {
	if err != nil {
		return nil, err
	}
	return each(predict)(m)
}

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
	if s.LooRMSE == nil || s.ExpectedRMSE == nil {
		return nil, errors.New("the summary has no held-out error")
	}
	return []float64{*s.LooRMSE, *s.ExpectedRMSE, s.NoiseSD, s.LogEvidence}, nil
}

// heldOut sorts its numbers, since the order of the rows is the solver's own.
func heldOut(m *kernfit.Model) ([]float64, error) {
	_, p, err := m.HeldOut(ctx)
	numbers, err := numbersOf(p, err)
	slices.Sort(numbers)
	return numbers, err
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

// merged takes its parts from a model of all the rows, since a part keeps that model's density and related targets.
func merged(m *kernfit.Model) ([]float64, error) {
	if _, err := m.Shard(ctx, rows); err != nil {
		return nil, err
	}
	whole := must(kernfit.Fit(ctx, joined(rows, repeats), m.Spec()))
	var parts []*kernfit.Model
	for _, piece := range []*kernfit.Table{rows, repeats} {
		part, err := whole.Shard(ctx, piece)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	all, err := kernfit.Merge(ctx, parts)
	if err != nil {
		return nil, err
	}
	return each(errorBars)(all)
}

func errorBars(m *kernfit.Model) ([]float64, error) { return numbersOf(m.Predict(ctx, points)) }

// onAllRows puts a question to a fresh fit of the learned spec to the rows and their repeats.
func onAllRows(ask question) question {
	return func(m *kernfit.Model) ([]float64, error) {
		fresh, err := kernfit.Fit(ctx, joined(rows, repeats), m.Spec())
		if err != nil {
			return nil, err
		}
		return each(ask)(fresh)
	}
}
