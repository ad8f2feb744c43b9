package model

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/quadrature"
	"github.com/kernfit/kernfit/kernel"
)

// cell is a box around a point.
type cell struct {
	columns []int
	sides   []float64
}

func (m *Model) cell(sides map[string]float64) (c cell, err error) {
	for _, name := range slices.Sorted(maps.Keys(sides)) {
		column, err := m.Schema.Input(name, "the cell")
		if err != nil {
			return c, err
		}
		side := sides[name]
		if m.Schema.Inputs[column].Kind == frame.Categorical || !(side > 0 && side <= plan.LargestNumber) {
			return c, fault.Argument("a cell needs a positive size along %s, which cannot be a category", name)
		}
		if !m.Schema.Inputs[column].Unused {
			c.columns, c.sides = append(c.columns, column), append(c.sides, side)
		}
	}
	if c.nodes(2) > plan.MostCellNodes {
		return c, fault.Argument("a cell spans at most %.0f inputs", math.Log2(plan.MostCellNodes))
	}
	return c, nil
}

// nodes counts those of the rule with so many on each side.
func (c cell) nodes(perSide int) float64 { return math.Pow(float64(perSide), float64(len(c.columns))) }

// rule returns the Gauss-Legendre nodes of each center's cell in turn, and the weights that they share.
func (c cell) rule(centers kernel.Points, perSide int) (kernel.Points, []float64) {
	size := int(c.nodes(perSide))
	index, weights := make([]int, centers.Len*size), slices.Repeat([]float64{1}, size)
	for i := range index {
		index[i] = i / size
	}
	nodes, run := functional.Gather(centers, index), 1
	x, w := quadrature.Legendre(perSide)
	for d, column := range c.columns {
		for i := range nodes.Len {
			nodes.Column(column)[i] += (x[i/run%perSide] - 0.5) * c.sides[d]
		}
		for i := range weights {
			weights[i] *= w[i/run%perSide]
		}
		run *= perSide
	}
	return nodes, weights
}

// cellMeans returns the function's mean over the cell around each point. That is block kriging.
func (m *Model) cellMeans(
	ctx context.Context, located *dataset.Located, sides map[string]float64, r Request,
) ([]WeightedMean, error) {
	c, err := m.cell(sides)
	if err != nil || located.Points.Len == 0 {
		return nil, err
	}
	perSide, err := m.nodesPerSide(progress.Mute(ctx), c, located)
	if err != nil {
		return nil, err
	}
	return m.overCells(ctx, c, perSide, located.Points, r, located.ErrorAt)
}

// nodesPerSide grows the rule until, in a sample of the cells, a finer one would move the means and sds by under a
// fiftieth of an sd.
func (m *Model) nodesPerSide(ctx context.Context, c cell, located *dataset.Located) (int, error) {
	const probes, tolerance = 12, 0.02
	var (
		index   = problem.Spaced(problem.Span(0, located.Points.Len), probes)
		centers = functional.Gather(located.Points, index)
		place   = func(i int, cause string) error { return located.ErrorAt(index[i], cause) }
		coarse  = 2
	)
	before, err := m.overCells(ctx, c, coarse, centers, Request{}, place)
	for err == nil && len(c.columns) > 0 && c.nodes(2*coarse) <= plan.MostCellNodes {
		var after []WeightedMean
		if after, err = m.overCells(ctx, c, 2*coarse, centers, Request{}, place); err != nil {
			break
		}
		moved := 0.0
		for i, fine := range after {
			moved += math.Hypot(fine.Mean-before[i].Mean, fine.SD-before[i].SD) / max(fine.SD, 1e-300)
		}
		if moved < tolerance*float64(len(after)) {
			break
		}
		coarse, before = 2*coarse, after
	}
	return coarse, err
}

// overCells takes a few cells at a time, whose nodes fill one strip of a solve.
func (m *Model) overCells(
	ctx context.Context, c cell, perSide int, centers kernel.Points, r Request, place compile.Place,
) ([]WeightedMean, error) {
	size, means := int(c.nodes(perSide)), make([]WeightedMean, centers.Len)
	atOnce := max(1, dense.Strip/size)
	report, quiet := progress.Large(ctx, "averaging", centers.Len), parallel.Serial(progress.Mute(ctx))
	some := func(ctx context.Context, task int) error {
		from, to := task*atOnce, min((task+1)*atOnce, centers.Len)
		nodes, weights := c.rule(centers.Slice(from, to), perSide)
		found, err := m.WeightedMeans(ctx, nodes, weights, r, func(i int, cause string) error {
			return place(from+i/size, cause)
		})
		copy(means[from:], found)
		report(float64(to) / float64(centers.Len))
		return err
	}
	// The first has all the cores, since it may be the one that factors the model.
	if err := some(ctx, 0); err != nil {
		return nil, err
	}
	return means, parallel.Try(ctx, (centers.Len-1)/atOnce, func(task int) error { return some(quiet, task+1) })
}
