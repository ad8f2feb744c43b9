package search

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/optimize"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/space"
)

// success is a [Model] of the log odds that a run gives a result. Each past run votes for its own outcome with weight
// 1/distance^4. That has no length of its own, so the boundary between runs that worked and runs that failed grows as
// sharp as they are close, and a search can bisect its way to it. Each input's share of the distance is learned.
type success struct {
	metric  space.Metric
	runs    [][]float64 // placed in the metric, those that worked first
	worked  int
	weights []float64
}

// newSuccess learns from the runs that worked and those that failed.
func newSuccess(ctx context.Context, s space.Space, worked, failed [][]float64) (*success, error) {
	const mostVoters, mostTeachers = 1000, 120 // of each outcome
	metric := s.Metric(slices.Concat(worked, failed))
	gather := func(most int) *success {
		m := &success{metric: metric}
		for _, points := range [][][]float64{worked, failed} {
			m.worked = len(m.runs)
			points = slices.CompactFunc(slices.SortedFunc(slices.Values(points), slices.Compare), slices.Equal)
			for _, i := range problem.Spaced(problem.Span(0, len(points)), most) {
				m.runs = append(m.runs, metric.Place(points[i]))
			}
		}
		return m
	}
	m, teachers := gather(mostVoters), gather(mostTeachers)
	dim := len(m.runs[0])
	d := optimize.Descent{
		X: make([]float64, dim), Low: slices.Repeat([]float64{-8}, dim), High: slices.Repeat([]float64{8}, dim),
	}
	if err := d.Run(ctx, teachers.heldOutCost, slices.Repeat([]float64{1}, dim), 30, 1e-3, math.Inf(1)); err != nil {
		return nil, err
	}
	m.weights = exponentials(d.X)
	return m, nil
}

func exponentials(logs []float64) []float64 {
	values := make([]float64, len(logs))
	for k, v := range logs {
		values[k] = math.Exp(v)
	}
	return values
}

// squared is the weighted squared distance between two placed points. It is never quite 0.
func (m *success) squared(weights, u, v []float64) float64 {
	sum := 1e-12
	for k, weight := range weights {
		sum += weight * m.metric.Square(u, v, k)
	}
	return sum
}

// heldOutCost is the negative log chance of each run's outcome by the votes of the others, as in neighborhood
// components analysis, under a normal prior on the log weights.
func (m *success) heldOutCost(logs []float64) (float64, optimize.Finish, error) {
	const priorVariance = 2
	weights, slopes := exponentials(logs), floats.ScaleTo(make([]float64, len(logs)), 1.0/priorVariance, logs)
	cost := floats.Dot(logs, slopes) / 2
	for i, u := range m.runs {
		var all, same float64
		ofAll, ofSame := make([]float64, len(logs)), make([]float64, len(logs))
		for j, v := range m.runs {
			if j == i {
				continue
			}
			squared := m.squared(weights, u, v)
			vote, agrees := 1/(squared*squared), (i < m.worked) == (j < m.worked)
			if all += vote; agrees {
				same += vote
			}
			for k, weight := range weights {
				rate := -2 * vote / squared * weight * m.metric.Square(u, v, k)
				if ofAll[k] += rate; agrees {
					ofSame[k] += rate
				}
			}
		}
		if same > 0 {
			cost += math.Log(all / same)
			floats.AddScaled(slopes, 1/all, ofAll)
			floats.AddScaled(slopes, -1/same, ofSame)
		}
	}
	return cost, func(gradient []float64) error { copy(gradient, slopes); return nil }, nil
}

// successVariance blurs the log odds, which gives a search a slope on either side of their limit.
const successVariance = 1

// target returns the target whose limit is that a run works. Even odds would not do: the other models expect most
// where runs fail, since no result ever comes from there to correct them. So the odds must be better the more often
// runs have failed, which shortens the steps toward the boundary. Where failures strike anywhere, they are only asked
// to be nearly as good as at a typical run that worked.
func (m *success) target() Target {
	failing := 1 - float64(m.worked)/float64(len(m.runs))
	least := 2 + 10*failing
	if m.worked > 0 {
		odds := make([]float64, m.worked)
		for i := range odds {
			odds[i] = m.logOdds(m.runs[i])
		}
		slices.Sort(odds)
		least = min(least, odds[len(odds)/2]-3)
	}
	return Target{Model: m, Least: least, Most: math.Inf(1), Spread: 10}
}

// standOff caps the vote of a run that worked, as if it were this far away. That keeps a search from creeping up to
// the very edge of failure.
const standOff = 0.015

// logOdds compares the votes at a placed point.
func (m *success) logOdds(u []float64) float64 {
	logVotes := func(runs [][]float64, least float64) float64 {
		votes := 1e-300
		for _, v := range runs {
			squared := m.squared(m.weights, u, v) + least*least
			votes += 1 / (squared * squared)
		}
		return math.Log(votes)
	}
	return logVotes(m.runs[:m.worked], standOff) - logVotes(m.runs[m.worked:], 0)
}

// Predict implements Model.
func (m *success) Predict(q Query, _ bool) (means, variances []float64, err error) {
	for _, x := range q.Points {
		means = append(means, m.logOdds(m.metric.Place(x)))
	}
	return means, slices.Repeat([]float64{successVariance}, len(means)), nil
}

// Covariance implements Model. A pending run tells nothing about another.
func (m *success) Covariance(q Query) (dense.Matrix, error) {
	covariance := dense.New(len(q.Points), len(q.Points))
	for i := range q.Points {
		covariance.Row(i)[i] = successVariance
	}
	return covariance, nil
}

// Smooth implements Model. Differences of the votes cost no more than their slopes would.
func (m *success) Smooth([]int) bool { return false }
