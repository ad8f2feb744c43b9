package model

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/holdout"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
)

// Validated is how the model predicts rows that are new in more than their noise.
type Validated struct {
	// HeldOut has each row predicted without its like, as if the kernel, too, had been learned without them.
	HeldOut
	Kind holdout.Kind
	// For names that kind of new row, and Groups counts the independent ones that were tried.
	For    string
	Groups int
	// Ahead has rows predicted from the past alone, by up to so many Steps of the input Time.
	Ahead       HeldOut
	Time, Steps int
}

// Validate holds out whole settings, groups or neighborhoods, whichever the rows call for.
func (m *Model) Validate(ctx context.Context) (*Validated, error) {
	g, err := m.validated.Get(func() (*posterior.Diagnostics, error) {
		singly, err := m.Diagnose(ctx)
		if err != nil || singly.Validation != nil {
			return singly, err
		}
		draws, err := m.Draws(ctx)
		if err != nil {
			return nil, err
		}
		g, rows, post := *singly, m.Rows, m.Posterior
		if sparse, ok := post.(*posterior.Sparse); ok && slices.Contains(m.Spec.Features(), plan.Functionals) {
			p, err := m.Observations()
			if err != nil {
				return nil, err
			}
			rows, post = m.Rows.Subset(m.Kept()), sparse.WithSample(p)
		}
		g.Validation, err = holdout.Validate(ctx, m.Setup, rows, post, singly.Held, draws)
		return &g, err
	})
	if err != nil {
		return nil, err
	}
	v, kind := g.Validation, holdout.Kind(g.Validation.Scheme)
	return &Validated{
		HeldOut: m.relearned(v.Apart), Kind: kind, For: holdout.Describe(kind, v.Column, m.Schema), Groups: v.Groups,
		Ahead: m.relearned(v.Ahead), Time: min(v.Time, len(m.Schema.Inputs)-1), Steps: v.Steps,
	}, nil
}

// Observations returns the model's. A sparse posterior keeps only rows, so their slopes and the facts are stated anew,
// after them.
func (m *Model) Observations() (*problem.Problem, error) {
	if m.Posterior.Solver() != plan.Sparse {
		return m.Posterior.Data(), nil
	}
	p, err := m.Problem(m.Rows.Subset(m.Kept()), max(m.Record.Rows, 1))
	if err != nil {
		return nil, err
	}
	p, _, err = m.WithFacts(p, compile.Finely)
	return p, err
}

// Optimism is the factor by which held-out errors grow when the kernel is learned without the rows.
func (m *Model) Optimism() float64 { return max(m.Spec.Calibration.Factors().Optimism, 1) }

// relearned moves each prediction away from its row by the optimism. A site that says little has a huge
// residual, so the move is that of a residual of the same rarity under the prediction's own variance.
func (m *Model) relearned(h posterior.Held) HeldOut {
	p := m.Posterior.Data()
	held, excess := m.Held(p.RowsOf(h.Index), h.Residuals, h.Variances), m.Optimism()-1
	held.Residuals = make([]float64, len(h.Index))
	for k, i := range h.Index {
		move := excess * h.Residuals[k]
		if site := p.Noise.Own(i) - m.ownNoise(i); site > 0 {
			move *= math.Sqrt(max(1-site/h.Variances[k], 0))
		}
		held.Latents[k].Mean -= move
		held.Residuals[k] = h.Residuals[k] + move
	}
	return held
}

// Ranks returns the chances that a measurement falls short of what was recorded, and that it does not exceed it.
// They differ for a count, for a value on a natural bound, and for a cell that is itself a bound.
func Ranks(d likelihood.Predictive, l likelihood.Latent, y float64, mark frame.Mark) (below, atMost float64) {
	below, atMost = d.CDF(l, y)
	switch mark {
	case frame.Below:
		return 0, atMost
	case frame.Above:
		return below, 1
	}
	return below, atMost
}

// Scores returns each held-out row's error in its own sds, under a likelihood. Where a row
// leaves its rank open, pick chooses one from that range. k is the row's position in the list.
func (m *Model) Scores(
	held HeldOut, under likelihood.Likelihood, pick func(k int, below, atMost float64) float64,
) []float64 {
	const rarest = 1e-15
	scores, d, standard := make([]float64, len(held.Rows)), under.Measurement(), under.Function().Standard
	for k, row := range held.Rows {
		l := held.Latents[k]
		if below, atMost := Ranks(d, l, m.Rows.Targets()[row], m.Rows.Mark(row)); below < atMost {
			rank := min(max(pick(k, below, atMost), rarest), 1-rarest)
			scores[k] = standard.FromNormal(distuv.UnitNormal.Quantile(rank))
		} else {
			scores[k] = held.Residuals[k] / math.Sqrt(max(l.Variance+l.Noise, 1e-300))
		}
	}
	return scores
}

// LeastRare picks the rank nearest the middle, so that a row is outside an interval only if all its ranks are.
func LeastRare(_ int, below, atMost float64) float64 { return min(max(0.5, below), atMost) }

// Miss returns what a recorded value exceeds a predicted mean by. A bound is missed only on its wrong side.
func Miss(y, mean float64, mark frame.Mark) float64 {
	switch mark {
	case frame.Below:
		return min(y-mean, 0)
	case frame.Above:
		return max(y-mean, 0)
	}
	return y - mean
}
