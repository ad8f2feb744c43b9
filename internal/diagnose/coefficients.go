package diagnose

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/result"
)

// coefficients returns, by name, the formula's unknowns, the coefficients of a trend that the spec asks for, and
// the factors on related targets. Its cautions name those that the data cannot pin down.
func coefficients(ctx context.Context, m *model.Model) (map[string]result.Coefficient, []string, error) {
	all := map[string]result.Coefficient{}
	if len(m.Spec.Trend)+len(m.Related) == 0 {
		return all, nil, nil
	}
	names, combinations := namedTerms(m)
	sds, err := coefficientSDs(ctx, m, combinations)
	if err != nil {
		return nil, nil, err
	}
	var loose, cautions []string
	for t, value := range combinations.Apply(m.Posterior.Coefficients()) {
		if all[names[t]] = (result.Coefficient{Value: value, SD: sds[t]}); sds[t] == nil {
			loose = append(loose, names[t])
		}
	}
	estimates := m.Estimates()
	for k, name := range m.Spec.Unknowns() {
		c, expanded := all[name]
		low, high := m.Spec.Parameters[name].Bounds()
		c.Value = min(max(estimates[k]+c.Value, low), high)
		if all[name] = c; !expanded {
			cautions = append(cautions, fmt.Sprintf("%s is held at its bound of %g, so it has no sd", name, c.Value))
		}
	}
	vague, err := vagueUnknowns(m, all)
	if loose = append(loose, vague...); len(loose) > 0 {
		cautions = append(cautions, fmt.Sprintf("the data cannot pin down %s; "+
			"give a value, simplify the formula, or measure over a wider range", prose.List(loose, prose.MostListed)))
	}
	return all, cautions, err
}

// namedTerms returns a name for each term of the trend, and in each row the combination of the posterior's
// coefficients that is its own in the data's units. The constant is then the value where every input is 0.
func namedTerms(m *model.Model) (names []string, combinations dense.Matrix) {
	terms, unknowns, expanded := m.Prior.Trend, m.Spec.Unknowns(), m.Expanded()
	combinations = dense.New(len(terms), len(terms))
	for t, term := range terms[:len(terms)-len(expanded)] {
		name := "constant"
		combinations.Row(t)[t] = 1
		if line, ok := term.(problem.Linear); ok {
			name = m.Schema.Inputs[line.Column].Name
			combinations.Row(t)[t], combinations.Row(0)[t] = 1/line.Scale, -line.Center/line.Scale
		} else if m.Spec.Trend.Word() == "" && t < len(m.Spec.Trend) {
			name = m.Spec.Trend[t]
		} else if related, ok := term.(*compile.Related); ok {
			name = related.Compiled().Target()
		}
		for slices.Contains(names, name) || slices.Contains(unknowns, name) {
			name = "trend " + name
		}
		names = append(names, name)
	}
	for _, k := range expanded {
		combinations.Row(len(names))[len(names)] = 1
		names = append(names, unknowns[k])
	}
	return names, combinations
}

// coefficientSDs predicts quantities that ask nothing of the kernel. Noise that was learned has set their scale
// already, as in least squares, so only noise that was given leaves them to be widened by the calibration.
func coefficientSDs(ctx context.Context, m *model.Model, combinations dense.Matrix) ([]*float64, error) {
	p, count := m.Posterior.Data(), combinations.Rows
	if count == 0 {
		return nil, nil
	}
	somewhere := functional.Gather(p.Set.Slice(0, 1).Locations(), make([]int, count))
	nothing := functional.Part{Points: somewhere}.Scaled(make([]float64, count))
	q := problem.Quantities{Set: functional.Set{Len: count, Parts: []functional.Part{nothing}}}
	q.Trend = combinations.Transposed()
	_, variances, err := m.Posterior.Predict(ctx, q, true)
	if err != nil {
		return nil, err
	}
	c, sds := m.Spec.Calibration.Factors(), make([]*float64, count)
	rank := solve.NewTrend(p.Trend).Rank()
	for t, variance := range variances {
		if rank == p.Trend.Rows || estimable(p.Trend, rank, combinations.Row(t)) {
			sds[t] = new(math.Sqrt(m.Record.Scale*variance) * c.Function / c.Noise)
		}
	}
	return sds, nil
}

// estimable reports whether the observations determine a combination of the coefficients. They do if to observe
// it as well, on the scale of the terms, would add nothing to their rank.
func estimable(terms dense.Matrix, rank int, combination []float64) bool {
	extended, size := dense.New(terms.Rows, terms.Cols+1), 0.0
	for t, weight := range combination {
		norm := floats.Norm(terms.Row(t), 2)
		if weight != 0 && norm == 0 {
			return false
		} else if weight != 0 {
			size = max(size, math.Abs(weight)/norm)
		}
	}
	for t, weight := range combination {
		extended.Row(t)[copy(extended.Row(t), terms.Row(t))] = weight / size
	}
	return solve.NewTrend(extended).Rank() == rank
}

// vagueUnknowns lists those whose sd is over half their value, unless they are simply near 0. They are not if the
// formula bends within one sd, or if that sd alone would move it by more than the observations vary.
func vagueUnknowns(m *model.Model, all map[string]result.Coefficient) (vague []string, err error) {
	if len(m.Expanded()) == 0 {
		return nil, nil
	}
	r, err := m.Regression(m.Rows.Sample(plan.StartRows))
	if err != nil {
		return nil, err
	}
	_, spread := stats.MeanSD(r.Values)
	for k, name := range m.Spec.Unknowns() {
		c := all[name]
		if c.SD == nil || *c.SD < math.Abs(c.Value)/2 {
			continue
		}
		moved := func(step float64) []float64 {
			values := m.Estimates()
			values[k] += step
			return r.Fitted(values)
		}
		here, up, down := moved(0), moved(*c.SD), moved(-*c.SD)
		floats.Sub(up, here)
		floats.Sub(down, here)
		change := min(stats.RMS(up), stats.RMS(down))
		if floats.Add(up, down); !(stats.RMS(up) <= change/2 && change < spread) {
			vague = append(vague, name)
		}
	}
	return vague, nil
}
