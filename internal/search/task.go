// Package search finds the settings at which some models promise most: the best that their data support, the
// trade-offs among several aims, or the runs to make next. All of it is on the scale where the models are Gaussian.
package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/acquire"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/space"
)

// Target is one result of a run, and what is wanted of it. Targets are taken to be independent.
type Target struct {
	Model Model
	// Guide, unless nil, stands in for the Model in choosing the next runs.
	Guide Model
	// Aim is nil for a target that only has limits.
	Aim *acquire.Aim
	// Least and Most are its limits, which may be infinite.
	Least, Most float64
	// Measured holds the results at Rows.
	Rows     [][]float64
	Measured []float64
	// Spread is the sd of the measured values, and Noise the variance of a measurement's error.
	Spread, Noise float64
	// Quantile, unless errors are normal, turns a normal quantile into that of an error, in its sds.
	Quantile func(z float64) float64
}

func (t Target) limited() bool { return !math.IsInf(t.Least, -1) || !math.IsInf(t.Most, 1) }

// Flat reports whether the results so far are all the same, so that they point nowhere.
func (t Target) Flat() bool {
	return len(t.Measured) > 0 && slices.Min(t.Measured) == slices.Max(t.Measured)
}

// excess is how far a result is outside the limits, or if negative inside them.
func (t Target) excess(result float64) float64 { return max(t.Least-result, result-t.Most) }

// merit ranks results by the aim, or else by the limits.
func (t Target) merit(result float64) float64 {
	if t.Aim == nil {
		return -t.excess(result)
	}
	return t.Aim.Merit(result)
}

// Task is a search over a space.
type Task struct {
	Targets []Target
	Space   space.Space
	// Pending lists the runs that have no result yet, and Failed those that gave none.
	Pending, Failed [][]float64
	// Cost is the number of multiplications that a prediction of every target takes.
	Cost float64
	Seed uint64
}

// hitTolerance is the miss, as a share of the spread, that counts as a hit.
const hitTolerance = 1e-4

// search is a task that is under way.
type search struct {
	optimizer
	// targets are the task's, and then, if any run failed, one whose limit is that a run works.
	targets []Target
	aimed   []int // the targets that have an aim
	// rows holds the best measured points in order and then a sample of the rest, where they were measured.
	rows [][]float64
}

func (t *Task) begin(ctx context.Context) (*search, error) {
	const affordable = 4e6
	s := &search{targets: slices.Clone(t.Targets)}
	s.optimizer = newOptimizer(ctx, t.Space, t.Seed, min(affordable/t.Cost, 1))
	for m, target := range t.Targets {
		if target.Aim != nil {
			s.aimed = append(s.aimed, m)
		}
	}
	s.chooseStarts()
	if len(t.Failed) == 0 {
		return s, nil
	}
	works, err := newSuccess(ctx, t.Space, s.measured(), t.Failed)
	if err != nil {
		return nil, err
	}
	s.targets = append(s.targets, works.target())
	return s, nil
}

// leading lists the targets whose rows count as known runs: those with an aim, or all if none has one.
func (s *search) leading() []Target {
	if len(s.aimed) == 0 {
		return s.targets
	}
	return problem.Pick(s.targets, s.aimed)
}

// measured lists the points whose result is known. One with several results is there several times.
func (s *search) measured() (points [][]float64) {
	for _, target := range s.leading() {
		points = append(points, target.Rows...)
	}
	return points
}

// chooseStarts takes the rows of the leading targets in turn, and moves a copy of each into the space.
func (s *search) chooseStarts() {
	var orders [][]int
	leading := s.leading()
	for _, t := range leading {
		order := problem.Span(0, len(t.Measured))
		slices.SortStableFunc(order, func(i, j int) int {
			return cmp.Compare(t.merit(t.Measured[j]), t.merit(t.Measured[i]))
		})
		count := min(s.scaled(512, 64)/len(leading), len(order))
		orders = append(orders, slices.Concat(order[:count], problem.Spaced(order[count:], count)))
	}
	for rank := range 2 * s.scaled(512, 64) {
		for m, order := range orders {
			if rank >= len(order) {
				continue
			}
			row := leading[m].Rows[order[rank]]
			if len(orders) > 1 && slices.ContainsFunc(s.rows, func(x []float64) bool { return slices.Equal(x, row) }) {
				continue
			}
			s.rows = append(s.rows, row)
			if x := slices.Clone(row); s.Project(x) {
				s.starts = append(s.starts, x)
			}
		}
	}
}

// objective scores by a formula, under the targets' models given some pending points.
func (s *search) objective(score formula, tolerance float64, pending [][]float64) objective {
	f := objective{score: score, tolerance: tolerance}
	for _, t := range s.targets {
		// Under its whole noise a pending run would settle so little that a batch would crowd around it.
		b := belief{Model: t.Model, pending: pending, noise: t.Noise / 4, leastSD: 1e-9 * t.Spread}
		f.beliefs = append(f.beliefs, b)
	}
	return f
}

// predict returns the points at which every target has a prediction, with those predictions.
func (s *search) predict(points [][]float64) ([]trial, error) {
	trials, err := s.objective(func([]acquire.Normal) float64 { return 0 }, 0, nil).try(points)
	return slices.DeleteFunc(trials, func(t trial) bool { return !t.scored() }), err
}

// aims lists the aims, and the spread of each.
func (s *search) aims() (aims []acquire.Aim, spreads []float64) {
	for _, m := range s.aimed {
		aims, spreads = append(aims, *s.targets[m].Aim), append(spreads, s.targets[m].Spread)
	}
	return aims, spreads
}

// feasible reports whether every mean is within its limits.
func (s *search) feasible(results []acquire.Normal) bool {
	for m, t := range s.targets {
		if t.excess(results[m].Mean) > 0 {
			return false
		}
	}
	return true
}
