package model

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/nearby"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/shape"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/kernel"
)

// monotone makes draws at some points rise or fall as the shape says. A draw moves to the nearest function, in the
// posterior's own norm, whose slopes have the right sign at some places, as the fit itself did. What little still
// runs the wrong way between those places is then leveled.
type monotone struct {
	model  *Model
	points kernel.Points
	rules  []shape.Rule
	// slopes are signed so that none may be negative. They are drawn jointly with the values, and come first.
	slopes  functional.Set
	latents []likelihood.Latent
}

// monotone chooses the slopes to hold: those in doubt, at places that spread over the points.
func (m *Model) monotone(ctx context.Context, points kernel.Points) (*monotone, error) {
	const sure = 4.5 // sds above 0, below which lies a chance of 3e-6
	rules, _, err := m.Rules(1)
	rules = slices.DeleteFunc(rules, func(r shape.Rule) bool { return r.Derivative == nil })
	if err != nil || len(rules) == 0 || points.Len == 0 {
		return &monotone{}, err
	}
	tree, err := nearby.New(ctx, m.Prior.Inputs.Place(points), m.Posterior.Data().Metric())
	if err != nil {
		return nil, err
	}
	order, err := tree.MaxMin(ctx)
	if err != nil {
		return nil, err
	}
	s, places := &monotone{model: m, points: points, rules: rules}, order[:min(len(order), 4*plan.MostSlopesHeld)]
	for _, rule := range rules {
		part := functional.Part{Points: functional.Gather(points, places)}
		part.Points.Derivative = rule.Derivative
		signed := part.Scaled(slices.Repeat([]float64{rule.Sign}, len(places)))
		set := functional.Set{Len: len(places), Parts: []functional.Part{signed}}
		means, variances, err := m.Moments(ctx, set, true, nil)
		if err != nil {
			return nil, err
		}
		var held []int
		for i, mean := range means {
			if variances[i] > 0 && mean < sure*math.Sqrt(variances[i]) && len(held) < plan.MostSlopesHeld/len(rules) {
				held = append(held, i)
				s.latents = append(s.latents, likelihood.Latent{Mean: mean, Variance: variances[i]})
			}
		}
		if held != nil {
			s.slopes = functional.Concat(s.slopes, set.Subset(held))
		}
	}
	return s, nil
}

// impose takes a row of slopes and values for each draw, and returns the values alone.
func (s *monotone) impose(ctx context.Context, drawn dense.Matrix) (dense.Matrix, error) {
	if len(s.rules) == 0 {
		return drawn, nil
	}
	values := drawn.View(0, s.slopes.Len, drawn.Rows, s.points.Len)
	if s.slopes.Len > 0 {
		pulls, err := s.pulls(ctx, drawn.View(0, 0, drawn.Rows, s.slopes.Len))
		if err != nil {
			return values, err
		}
		if err := s.move(ctx, values, pulls); err != nil {
			return values, err
		}
	}
	order := shape.NewOrder(s.points, s.rules, s.model.Schema.Used())
	return values, parallel.For(ctx, values.Rows, func(d int) { order.Level(values.Row(d)) })
}

// pulls solves the dual program of each draw: x >= 0 such that slopes + C x >= 0, for the slopes' covariance C.
func (s *monotone) pulls(ctx context.Context, slopes dense.Matrix) (dense.Matrix, error) {
	correlation, err := s.model.Covariance(ctx, s.slopes)
	if err != nil {
		return dense.Matrix{}, err
	}
	scales := make([]float64, s.slopes.Len)
	for j, l := range s.latents {
		// A little give keeps the program well posed where close slopes are nearly one.
		correlation.Row(j)[j] = max(correlation.At(j, j), l.Variance) * (1 + 1e-4)
		scales[j] = 1 / math.Sqrt(correlation.At(j, j))
	}
	for j, scale := range scales {
		simd.MulQuadratic(correlation.Row(j), correlation.Row(j), scales, 0, scale, 0)
	}
	pulls := dense.New(slopes.Rows, slopes.Cols)
	return pulls, parallel.Try(ctx, slopes.Rows, func(d int) error {
		shortfalls := make([]float64, len(scales))
		simd.MulQuadratic(shortfalls, slopes.Row(d), scales, 0, -1, 0)
		err := pull(parallel.Serial(ctx), pulls.Row(d), correlation, shortfalls)
		simd.Mul(pulls.Row(d), pulls.Row(d), scales)
		return err
	})
}

// pull solves the program on the constraints that are broken, and adds those that its answer breaks.
func pull(ctx context.Context, x []float64, correlation dense.Matrix, shortfalls []float64) error {
	const tolerance = 1e-3
	var working []int
	for {
		before := len(working)
		for j, gained := range correlation.Apply(x) {
			if shortfalls[j]-gained > tolerance && !slices.Contains(working[:before], j) {
				working = append(working, j)
			}
		}
		if len(working) == before {
			return nil
		}
		part := dense.New(len(working), len(working))
		correlation.Select(working, working)(part, 0, 0)
		solved, _, err := solve.Nonnegative(ctx, part, problem.Pick(shortfalls, working), tolerance/100)
		if err != nil {
			return err
		}
		for k, j := range working {
			x[j] = solved[k]
		}
	}
}

// move adds to each draw its pulls times the covariance of the slopes with the values.
func (s *monotone) move(ctx context.Context, values, pulls dense.Matrix) error {
	held := s.slopes.Len
	for from := 0; from < s.points.Len; from += plan.MostSlopesHeld {
		some := s.points.Slice(from, min(from+plan.MostSlopesHeld, s.points.Len))
		joint, err := s.model.Covariance(ctx, functional.Concat(s.slopes, functional.At(some)))
		if err != nil {
			return err
		}
		dense.AddOuter(values.View(0, from, values.Rows, some.Len), 1, pulls, joint.View(held, 0, some.Len, held))
	}
	return nil
}
