package kernfit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/shape"
)

// mostShapedRows is the limit on observations under a shape.
const mostShapedRows = 8000

// clamp holds a value within the bounds, if there are any.
func (s *Shape) clamp(v float64) float64 {
	if s != nil && s.Min != nil {
		v = max(v, *s.Min)
	}
	if s != nil && s.Max != nil {
		v = min(v, *s.Max)
	}
	return v
}

// rules states the spec's shape on the fitted scale, with a name for each rule.
// The tolerances are for a target of the given spread.
func (u *setup) rules(spread float64) (rules []shape.Rule, titles []string, err error) {
	s := u.spec.Shape
	if s == nil {
		return nil, nil, nil
	}
	tolerance := 2e-5 * spread
	for i, name := range slices.Concat(s.Increasing, s.Decreasing) {
		sign, title := 1.0, "increasing in "+name
		if i >= len(s.Increasing) {
			sign, title = -1, "decreasing in "+name
		}
		derivative, err := u.derivative([]string{name}, "shape")
		if err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(rules, func(r shape.Rule) bool { return r.Derivative[0] == derivative[0] }) {
			return nil, nil, fmt.Errorf("shape names %s twice", name)
		}
		in := u.schema.Inputs[derivative[0]]
		rules, titles = append(rules, shape.Rule{Derivative: derivative, Sign: sign, Tolerance: 2 * tolerance / cmp.Or(in.Max-in.Min, in.Scale)}), append(titles, title)
	}
	for i, given := range []*float64{s.Min, s.Max} {
		if given == nil || u.spec.logged() && i == 0 && *given <= 0 {
			continue
		}
		sign, bound := float64(1-2*i), *given
		if u.spec.logged() {
			bound = math.Log(bound)
		}
		if !finite(bound) || s.Min != nil && s.Max != nil && *s.Min >= *s.Max {
			return nil, nil, fmt.Errorf("shape needs a finite min below its max, which under transform: log is above 0")
		}
		rules, titles = append(rules, shape.Rule{Sign: sign, Bound: sign * bound, Tolerance: tolerance}), append(titles, fmt.Sprint([]string{"min ", "max "}[i], *given))
	}
	return rules, titles, nil
}

// shapeSlopes returns a slope of each kind that the shape constrains, as the kernel sees it.
func (u *setup) shapeSlopes() (set functional.Set) {
	rules, _, _ := u.rules(1) // checkShape reports any error
	for _, rule := range rules {
		if point := functional.NewPoints(1, len(u.schema.Inputs)); rule.Derivative != nil {
			point.Derivative = rule.Derivative
			set = functional.Concat(set, u.prior.Quantities(functional.At(point)).Set)
		}
	}
	return set
}

func (u *setup) checkShape(p *problem.Problem) error {
	_, _, err := u.rules(1)
	return cmp.Or(err, refuse(u.spec.Shape != nil && p.Len() > mostShapedRows, "shape takes at most %d observations, and there are %d; fit a sample of the rows", mostShapedRows, p.Len()))
}

// constrain makes a posterior obey the spec's shape over the range of the data.
func (m *Model) constrain(ctx context.Context, post posterior.Posterior, o posterior.Options) (posterior.Posterior, error) {
	u, p := m.setup, post.Data()
	if u.spec.Shape == nil {
		return post, nil
	}
	values := withOffsets(p)
	_, spread := moments(values[:cmp.Or(m.rows.Len, len(values))])
	rules, titles, err := u.rules(cmp.Or(spread, math.Sqrt(meanSquare(values)), 1))
	if err = cmp.Or(err, u.checkShape(p)); err != nil {
		return nil, err
	}
	for r, rule := range rules {
		if against := m.contradictions(p, rule); against != "" {
			return nil, fmt.Errorf("the shape %q contradicts %s; correct one, or allow some noise", titles[r], against)
		}
	}
	s := shape.Shape{Rules: rules, Prior: &u.prior, Rows: m.rows.points()}
	for _, in := range u.schema.Inputs {
		s.Box = append(s.Box, shape.Range{Low: in.Min, High: in.Max, Whole: in.Kind == Categorical})
	}
	shaped, breach, err := s.Impose(ctx, post.(*posterior.Exact), o.Seed)
	if err != nil || breach == nil || breach.Size < 2.5 {
		return shaped, err
	}
	if exact := exactOnes(p); len(exact) > 0 {
		return nil, fmt.Errorf("the shape %q cannot hold beside the exact %s; correct one, or allow some noise", titles[breach.Rule], m.nameAll(p, exact))
	}
	return nil, fmt.Errorf("the shape %q %w; use fewer inputs, or a smoother kernel with longer lengths", titles[breach.Rule], errUnruly)
}

var errUnruly = errors.New("cannot be made to hold over the range of the data")

// lengthen doubles the learned lengths of the default kernel, whose detail would
// otherwise take too many constraints to hold down.
func (m *Model) lengthen() {
	for _, leaf := range m.setup.spec.Kernel.leaves() {
		for name, length := range leaf.Length.By {
			if leaf.Family != "linear" {
				leaf.Length.By[name] = Fixed(2 * length.Value)
			}
		}
	}
}

// withOffsets returns the observed values, with the prior model put back.
func withOffsets(p *problem.Problem) []float64 {
	values := slices.Clone(p.Values)
	for i, offset := range p.Offset {
		values[i] += offset
	}
	return values
}

func exactOnes(p *problem.Problem) []int {
	return slices.DeleteFunc(problem.Span(0, p.Len()), func(i int) bool { return p.Noise.Variance(i) > 0 })
}

// nameAll names some observations for a message.
func (m *Model) nameAll(p *problem.Problem, index []int) string {
	var (
		names []string
		rows  []int
	)
	for _, i := range index {
		if source := int(p.Source[i]); source >= 0 {
			rows = append(rows, source)
		} else if source <= problem.FirstFact && len(names) < mostListed {
			names = append(names, m.setup.nameFact(problem.FirstFact-source))
		}
	}
	if rows != nil {
		names = append(names, m.rows.lines(m.setup.schema.Unit, rows))
	}
	return cmp.Or(strings.Join(names, " and "), "gradients")
}

// contradictions names the first exact observations at points that plainly break
// a rule: one by itself, or two that lie along its input in the wrong order.
func (m *Model) contradictions(p *problem.Problem, rule shape.Rule) string {
	values := withOffsets(p)
	along := map[string][][3]float64{} // by the other coordinates: position, value and observation
	for _, part := range p.Set.Parts {
		for t := 0; part.Owner == nil && t < part.Points.Len; t++ {
			i := part.First + t
			if p.Noise.Variance(i) > 0 {
				continue
			}
			if slices.Equal(part.Points.Derivative, rule.Derivative) && rule.Sign*values[i] < rule.Bound-rule.Tolerance {
				return "the exact " + m.nameAll(p, []int{i})
			}
			if len(part.Points.Derivative) > 0 || rule.Derivative == nil {
				continue
			}
			point := functional.Point(part.Points, t)
			x := point[rule.Derivative[0]]
			point[rule.Derivative[0]] = 0
			line := fmt.Sprint(point)
			for _, other := range along[line] {
				if gap := x - other[0]; rule.Sign*(values[i]-other[1])*gap < -rule.Tolerance*gap*gap {
					return "the exact " + m.nameAll(p, []int{int(other[2]), i})
				}
			}
			along[line] = append(along[line], [3]float64{x, values[i], float64(i)})
		}
	}
	return ""
}
