package learn

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/optimize"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
)

// Nugget is the share of each diagonal entry that learning adds as noise, so that
// the evidence of so many observations stays clear of rounding error.
func Nugget(observations int) float64 { return 1e-12 + 8*float64(min(observations, 10_000))*solve.Eps }

// padded is a problem with the nugget on its diagonal.
type padded struct {
	*problem.Problem
	nugget float64
	// parameters counts the problem's. Any more of a gradient is by the coordinates of its points.
	parameters int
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
	if len(gradient) == p.parameters {
		p.Problem.Pullback(gradient, weights, i, j)
		return
	}
	moved, points := *p.Problem, p.Set.Locations()
	points.Adjoint = gradient[p.parameters:]
	moved.Set = functional.At(points)
	moved.Pullback(gradient[:p.parameters], weights, i, j)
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

// solvedBlock is a block under some values.
type solvedBlock struct {
	*solve.Direct
	problem padded
	steps   []*Linked
}

func (c *Candidate) solve(ctx context.Context, b block, values []float64) (*solvedBlock, error) {
	p, steps := c.apply(b.data, values)
	if p == nil {
		return nil, solve.ErrSingular
	}
	s := &solvedBlock{problem: padded{p, Nugget(c.Problem.Len()), len(p.Parameters())}, steps: steps}
	b.system.Matrix, b.system.Values = s.problem, p.Values
	var err error
	if s.Direct, err = solve.Cholesky(ctx, b.system); err != nil {
		return nil, err
	}
	return s, nil
}

// differentiate sets gradient to the derivative of a block's log evidence by each
// of the candidate's values: by the logarithm for the problem's own, and by the number for a link's.
func (c *Candidate) differentiate(ctx context.Context, gradient []float64, s *solvedBlock, scale float64) error {
	own := s.problem.parameters
	sums, sensitivity := gradient[:own], Sensitivity{}
	if c.MovesPoints {
		sensitivity.Points = s.problem.Set.Locations()
		sums = make([]float64, own+sensitivity.Points.Stride*sensitivity.Points.Dim)
		sensitivity.Points.Data = sums[own:]
	}
	if err := s.EvidenceGradient(ctx, sums, scale, s.problem.Pullback); err != nil {
		return err
	}
	copy(gradient, sums[:own])
	sensitivity.Values = floats.ScaleTo(make([]float64, len(s.Weights)), -1/scale, s.Weights)
	for k, link := range slices.Backward(c.Links) {
		first := len(gradient) - len(link.Values)
		s.steps[k].Pullback(gradient[first:], sensitivity)
		gradient = gradient[:first]
	}
	return nil
}

// evidence is minus the log evidence of some blocks, taken as independent, and minus the log prior.
func (c *Candidate) evidence(ctx context.Context, blocks []block, evaluated func()) optimize.Objective {
	inner := ctx
	if len(blocks) > 1 && blocks[0].data.Len() < 700 {
		inner = parallel.Serial(ctx)
	}
	return func(x []float64) (float64, optimize.Finish, error) {
		evaluated()
		values, solved := c.valuesAt(x), make([]*solvedBlock, len(blocks))
		release := func([]float64) error {
			for _, s := range solved {
				if s != nil {
					s.Release()
				}
			}
			return nil
		}
		err := parallel.Try(ctx, len(blocks), func(b int) (err error) {
			solved[b], err = c.solve(inner, blocks[b], values)
			return err
		})
		if errors.Is(err, solve.ErrSingular) {
			return math.Inf(1), release, nil
		} else if err != nil {
			return 0, nil, err
		}
		logEvidence, scale := c.total(solved)
		cost := c.penalty() + c.prior(x, nil) - logEvidence
		if math.IsNaN(cost) {
			return math.Inf(1), release, nil
		}
		return cost, func(gradient []float64) error {
			if gradient == nil {
				return release(nil)
			}
			parts := dense.New(len(blocks), len(values))
			err := parallel.Try(ctx, len(blocks), func(b int) error {
				return c.differentiate(inner, parts.Row(b), solved[b], scale)
			})
			total := make([]float64, len(values))
			parts.AddRows(total, -1, slices.Repeat([]float64{1}, len(blocks)))
			c.contract(gradient, total, values)
			c.prior(x, gradient)
			return errors.Join(err, release(nil))
		}, nil
	}
}

// total returns the log evidence of all blocks, and the scale of their matrices that it is taken at.
func (c *Candidate) total(solved []*solvedBlock) (logEvidence, scale float64) {
	var fit solve.Fit
	for _, s := range solved {
		fit.Quadratic, fit.LogDet, fit.Freedom = fit.Quadratic+s.Quadratic, fit.LogDet+s.LogDet, fit.Freedom+s.Freedom
		for _, step := range s.steps {
			logEvidence += step.LogJacobian
		}
	}
	if scale = 1; c.FreeScale {
		scale = max(fit.Scale(), 1e-300)
	}
	return logEvidence + fit.LogEvidence(scale), scale
}

// contract sets the gradient on the search's scale, from what differentiate gives for each value.
func (c *Candidate) contract(gradient, byValue, values []float64) {
	own := len(c.Problem.Parameters())
	for i, free := range c.Free {
		gradient[i] = floats.Sum(problem.Pick(byValue, free.Slots))
		if slot := free.Slots[0]; slot >= own && !free.Linear {
			gradient[i] *= values[slot]
		}
		if c.off[free.Part] {
			gradient[i] = 0
		}
	}
}
