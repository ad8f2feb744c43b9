package design

import (
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/internal/space"
	"github.com/kernfit/kernfit/spec"
)

// readCandidates returns the complete rows of a table of candidates, and lets each input that has no range take theirs.
func (a *allowed) readCandidates(d description) ([][]float64, error) {
	a.from = d.From
	whole := *d.From
	whole.Columns = slices.Clone(whole.Columns)
	for _, c := range a.schema.Used() {
		in := a.schema.Inputs[c]
		if a.ranged[c] && a.Axes[c].Held() && whole.MatrixWidth() == 0 && names.Index(in.Name, whole.Headings()) < 0 {
			whole.Columns = append(whole.Columns, in.Column(slices.Repeat([]float64{a.Axes[c].Low}, d.From.Len())))
		}
	}
	located, err := dataset.NewEncoder(a.schema, spec.Spec{}, false).Locate(&whole)
	if err != nil {
		return nil, err
	}
	var points [][]float64
	for row, lacking := range located.Lacking {
		if !lacking {
			points, a.rows = append(points, functional.Point(located.Points, row)), append(a.rows, row)
		}
	}
	if len(points) == 0 {
		return nil, fault.Data("every row of %s lacks an input", d.From.Title())
	}
	if blank := d.From.Len() - len(points); blank > 0 {
		a.note("passed over %s with a blank input", prose.Plural(blank, "candidate"))
	}
	for _, c := range a.schema.Used() {
		values := column(points, c)
		if !a.ranged[c] && a.Axes[c].Categorical {
			a.Axes[c] = space.Listed(values, true)
		} else if !a.ranged[c] {
			a.Axes[c] = space.Axis{Low: slices.Min(values), High: slices.Max(values)}
		}
	}
	return points, nil
}

// keepCandidates makes the space those of the candidates that it contains. Of equal ones it keeps the first.
func (a *allowed) keepCandidates(points [][]float64) error {
	order := slices.DeleteFunc(problem.Span(0, len(points)), func(i int) bool { return !a.Contains(points[i]) })
	if len(order) == 0 {
		return fault.Argument("none of the %d candidates lies within the ranges, steps, levels and sums", len(points))
	}
	slices.SortStableFunc(order, func(i, j int) int { return slices.Compare(points[i], points[j]) })
	order = slices.CompactFunc(order, func(i, j int) bool { return slices.Equal(points[i], points[j]) })
	a.Candidates, a.rows = problem.Pick(points, order), problem.Pick(a.rows, order)
	return nil
}

// passThrough returns the candidates' own rows for some of their points, with any inputs that those lack.
func (a *allowed) passThrough(inputs *frame.Table, points [][]float64) (*frame.Table, []int) {
	rows := make([]int, len(points))
	for k, x := range points {
		i, _ := slices.BinarySearchFunc(a.Candidates, x, slices.Compare)
		rows[k] = a.rows[i]
	}
	if a.from.MatrixWidth() > 0 {
		return inputs, rows
	}
	t := &frame.Table{}
	for _, c := range a.from.Columns {
		c.Numbers, c.Labels = problem.Pick(c.Numbers, rows), problem.Pick(c.Labels, rows)
		c.Times, c.Marks = problem.Pick(c.Times, rows), problem.Pick(c.Marks, rows)
		t.Columns = append(t.Columns, c)
	}
	for _, c := range inputs.Columns {
		if names.Index(c.Name, a.from.Headings()) < 0 {
			t.Columns = append(t.Columns, c)
		}
	}
	return t, rows
}

// checkCandidates refuses a table that is empty, too long, or ragged. All of its columns count, since all pass through.
func checkCandidates(t *frame.Table) error {
	switch {
	case t == nil:
		return nil
	case t.Len() == 0:
		return fault.Data("%s has no rows to choose from", t.Title())
	case t.Len() > plan.MostCandidates:
		return fault.Data("%s has more than %d candidates, which is the limit", t.Title(), plan.MostCandidates)
	}
	for _, c := range t.Columns {
		if longest := max(len(c.Numbers), len(c.Labels), len(c.Times)); c.Len() != t.Len() || longest != t.Len() ||
			c.Marks != nil && len(c.Marks) != longest {
			return fault.Data("column %q of %s has %d cells, and the others have %d",
				c.Name, t.Title(), c.Len(), t.Len())
		}
	}
	return nil
}
