package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/shape"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// constrain makes the posterior obey the spec's shape over the range of the data.
// Where the default kernel's detail would take too many constraints, its lengths are doubled.
func (d *draft) constrain(ctx context.Context) error {
	const longest = 16
	if d.Spec.Shape == nil {
		return nil
	}
	for times := 1; ; times *= 2 {
		infeasible, err := d.impose(ctx)
		switch {
		case err != nil:
			return err
		case infeasible == "" && times > 1:
			d.note("the lengths are %d times those learned, as the shape could not be held with more detail", times)
			return nil
		case infeasible == "":
			return nil
		case d.given.Kernel != nil || times == longest:
			return fault.Data("the shape %q cannot be made to hold over the range of the data; "+
				"use fewer inputs, or a smoother kernel with longer lengths", infeasible)
		}
		if err := d.restate(doubleLengths); err != nil {
			return err
		}
		d.learned.validated = nil
		if err := d.solve(ctx); err != nil {
			return err
		}
	}
}

func doubleLengths(s *spec.Spec) {
	s.Kernel = new(s.Kernel.Clone())
	for _, leaf := range s.Kernel.Leaves() {
		for name, length := range leaf.Length.By {
			if leaf.Family == "blend" {
				leaf.Length.By[name] = spec.Fixed(2 * length.Value)
			}
		}
	}
}

// impose constrains the posterior, or returns the title of a rule that the search could not make it obey.
func (d *draft) impose(ctx context.Context) (infeasible string, err error) {
	p := d.Posterior.Data()
	values := p.Observed()
	_, sd := stats.MeanSD(values[:cmp.Or(d.Rows.Len(), len(values))])
	rules, titles, err := d.Rules(cmp.Or(sd, stats.RMS(values), 1))
	if err != nil {
		return "", err
	}
	for r, rule := range rules {
		if against := contradiction(p, rule); against != nil {
			return "", fault.Data("the shape %q contradicts the exact %s; correct one, or allow some noise",
				titles[r], d.name(p, against))
		}
	}
	s := shape.Shape{Rules: rules, Prior: &d.Prior, Rows: d.Fill(d.Rows.Inputs)}
	for _, in := range d.Schema.Inputs {
		s.Box = append(s.Box, shape.Range{Low: in.Min, High: in.Max, Whole: in.Kind == frame.Categorical})
	}
	shaped, breach, err := s.Impose(ctx, d.Posterior.(*posterior.Exact), d.options.Seed)
	if err != nil || breach == nil || breach.Size < 2.5 {
		d.Posterior = shaped
		return "", err
	}
	if exact := exactOnes(p); len(exact) > 0 {
		return "", fault.Data("the shape %q cannot hold beside the exact %s; correct one, or allow some noise",
			titles[breach.Rule], d.name(p, exact))
	}
	return titles[breach.Rule], nil
}

// contradiction lists the first exact observations at points that plainly break a
// rule: one by itself, or two that lie along its input in the wrong order.
func contradiction(p *problem.Problem, rule shape.Rule) []int {
	type placed struct {
		observation int
		x           float64
	}
	values, lines := p.Observed(), map[string][]placed{} // by the other coordinates
	for _, part := range p.Set.Parts {
		for t := range part.Points.Len {
			i := part.First + t
			if part.Owner != nil || p.Noise.Variance(i) > 0 {
				continue
			}
			breaks := rule.Sign*values[i] < rule.Bound-rule.Tolerance
			if breaks && slices.Equal(part.Points.Derivative, rule.Derivative) {
				return []int{i}
			}
			if len(part.Points.Derivative) > 0 || rule.Derivative == nil {
				continue
			}
			point := functional.Point(part.Points, t)
			x := point[rule.Derivative[0]]
			point[rule.Derivative[0]] = 0
			line := fmt.Sprint(point)
			for _, other := range lines[line] {
				if gap := x - other.x; rule.Sign*(values[i]-values[other.observation])*gap < -rule.Tolerance*gap*gap {
					return []int{other.observation, i}
				}
			}
			lines[line] = append(lines[line], placed{i, x})
		}
	}
	return nil
}
