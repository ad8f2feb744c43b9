package learn

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/optimize"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
)

// Nugget is the share of each diagonal entry that learning adds as noise, so that
// the evidence of so many observations stays clear of rounding error.
func Nugget(observations int) float64 { return 1e-12 + 8*float64(min(observations, 10_000))*solve.Eps }

// padded is a problem with the nugget on its diagonal.
type padded struct {
	*problem.Problem
	nugget float64
}

func (p padded) pad(block dense.Matrix, i, j int) {
	for k := max(i, j); k < min(i+block.Rows, j+block.Cols); k++ {
		block.Row(k - i)[k-j] *= 1 + p.nugget
	}
}

func (p padded) Fill(dst dense.Matrix, i, j int) {
	p.Problem.Fill(dst, i, j)
	p.pad(dst, i, j)
}

func (p padded) Pullback(gradient []float64, weights dense.Matrix, i, j int) {
	p.pad(weights, i, j)
	p.Problem.Pullback(gradient, weights, i, j)
}

// block is some observations, with their trend worked out once.
type block struct {
	data   *problem.Problem
	system solve.System
}

func (c *Candidate) blocks(groups [][]int) []block {
	blocks := make([]block, len(groups))
	for b, index := range groups {
		data := c.Problem.Subset(index)
		blocks[b] = block{data, data.System()}
	}
	return blocks
}

// parameters returns all of the problem's, for logarithms x of the free ones.
func (c *Candidate) parameters(x []float64) []float64 {
	parameters := c.Problem.Parameters()
	for i, free := range c.Free {
		for _, at := range free.Parameters {
			parameters[at] = math.Exp(x[i])
		}
	}
	return parameters
}

// factor solves a block under some parameters.
func (c *Candidate) factor(ctx context.Context, b block, parameters []float64) (padded, *solve.Direct, error) {
	p := padded{b.data.With(parameters), Nugget(c.Problem.Len())}
	b.system.Matrix = p
	d, err := solve.Cholesky(ctx, b.system)
	return p, d, err
}

// evidence is minus the log evidence of some blocks, taken as independent, and of the prior on the lengths.
func (c *Candidate) evidence(ctx context.Context, blocks []block, evaluated func()) optimize.Objective {
	inner := ctx
	if len(blocks) > 1 && blocks[0].data.Len() < 700 {
		inner = parallel.Serial(ctx)
	}
	return func(x []float64) (float64, func([]float64) error, error) {
		evaluated()
		parameters, problems, solved := c.parameters(x), make([]padded, len(blocks)), make([]*solve.Direct, len(blocks))
		release := func([]float64) error {
			for _, d := range solved {
				if d != nil {
					d.Release()
				}
			}
			return nil
		}
		err := parallel.Try(ctx, len(blocks), func(b int) (err error) {
			problems[b], solved[b], err = c.factor(inner, blocks[b], parameters)
			return err
		})
		if errors.Is(err, solve.ErrSingular) {
			return math.Inf(1), release, nil
		} else if err != nil {
			return 0, nil, err
		}
		var fit solve.Fit
		for _, d := range solved {
			fit = solve.Fit{Quadratic: fit.Quadratic + d.Quadratic, LogDet: fit.LogDet + d.LogDet, Freedom: fit.Freedom + d.Freedom}
		}
		scale := 1.0
		if c.FreeScale {
			scale = max(fit.Scale(), 1e-300)
		}
		cost := c.Penalty + c.prior(x, nil) - fit.LogEvidence(scale)
		if math.IsNaN(cost) {
			return math.Inf(1), release, nil
		}
		return cost, func(gradient []float64) error {
			if gradient == nil {
				return release(nil)
			}
			parts := dense.New(len(blocks), len(parameters))
			err := parallel.Try(ctx, len(blocks), func(b int) error {
				return solved[b].EvidenceGradient(inner, parts.Row(b), scale, problems[b].Pullback)
			})
			total := make([]float64, len(parameters))
			parts.AddRows(total, -1, slices.Repeat([]float64{1}, len(blocks)))
			for i, free := range c.Free {
				gradient[i] = floats.Sum(problem.Pick(total, free.Parameters))
			}
			c.prior(x, gradient)
			return errors.Join(err, release(nil))
		}, nil
	}
}

// prior is minus the log prior of the tied lengths: each is normal about the mean
// of its group with sd 1, and that mean about its start with sd 2. It adds to a
// gradient that is not nil.
func (c *Candidate) prior(x, gradient []float64) (cost float64) {
	for tie := 1; ; tie++ {
		var tied []int
		var offsets []float64
		for i, free := range c.Free {
			if free.Tie == tie {
				tied, offsets = append(tied, i), append(offsets, x[i]-math.Log(free.Start))
			}
		}
		if tied == nil {
			return cost
		}
		count := float64(len(tied))
		mean := floats.Sum(offsets) / count
		floats.AddConst(-mean, offsets)
		for k := 0; gradient != nil && k < len(tied); k++ {
			gradient[tied[k]] += offsets[k] + mean/(4*count)
		}
		cost += simd.Dot(offsets, offsets)/2 + mean*mean/8
	}
}
