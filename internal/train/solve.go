package train

import (
	"context"

	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/spec"
)

// solve finds the posterior under a spec that leaves nothing to learn but, if there is a rule to choose it by, gamma.
func (d *draft) solve(ctx context.Context) error {
	count := d.Record.Rows
	if err := d.finishMeans(ctx); err != nil {
		return err
	}
	p, err := d.problem()
	if err != nil {
		return err
	}
	if err := d.checkDraws(p); err != nil {
		return err
	}
	if tails := d.Spec.Tails; tails != nil {
		var w float64
		if p, w, err = posterior.Tails(ctx, p, tails.DOF, d.options); err != nil {
			return err
		}
		d.Record.Scale = 1 / w
	}
	d.stated = p
	if rule := d.learned.rule; rule != nil {
		d.Posterior, d.Checked, err = posterior.SolveByRule(ctx, p, rule, d.options)
	} else {
		d.Posterior, d.Checked, err = posterior.Solve(ctx, p, d.options)
	}
	if err != nil || d.Spec.Gamma == nil {
		return err
	}
	if d.Record.Scale = scaleOf(d.Posterior); d.learned.rule == nil && count == d.Record.Rows {
		return nil
	}
	return d.restate(func(s *spec.Spec) { s.Gamma = gammaOf(d.Posterior, d.Record.Rows) })
}

// problem states the rows and the facts.
func (d *draft) problem() (*problem.Problem, error) {
	p, err := d.Problem(d.Rows, d.Record.Rows)
	if err != nil {
		return nil, err
	}
	p, quadratureError, err := d.WithFacts(p, compile.Finely)
	if err == nil && !(quadratureError <= 1e-6) {
		d.note("the averages among the facts are good to about %.0e of their variance, at the limit of %d nodes each",
			quadratureError, compile.Finely.Nodes)
	}
	return p, err
}

// scaleOf returns the factor on every variance under gamma, which leaves that to the fit.
func scaleOf(post posterior.Posterior) float64 { return max(post.Scale(), 1e-300) }

// gammaOf returns the gamma at which so many rows have a posterior's noise.
func gammaOf(post posterior.Posterior, rows int) *spec.Gamma {
	return &spec.Gamma{Value: post.Data().Noise.Levels[problem.RowLevel] / float64(max(rows, 1))}
}

// stream hands over all the data's observations, under the draft's spec at the time. Each pass counts the rows anew.
func (j *job) stream(ctx context.Context, d *draft) posterior.Stream {
	return func(visit func(*problem.Problem) error) (err error) {
		count := 0
		j.Gaps, err = j.batches(ctx, d.Encoder, func(rows dataset.Rows) error {
			rows, err := d.sited(ctx, rows)
			if err != nil {
				return err
			}
			p, err := d.Problem(rows, j.Streamed)
			if err == nil && count == 0 {
				p, _, err = d.WithFacts(p, compile.Finely)
			}
			if err != nil {
				return err
			}
			count += rows.Len()
			d.Schema.Widen(rows)
			return posterior.StreamOf(p)(visit)
		})
		d.Record.Rows = count
		return err
	}
}
