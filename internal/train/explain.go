package train

import (
	"context"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/spec"
)

// explain notes a solver that is not the plain one, and records an approximation in the spec.
func (d *draft) explain(ctx context.Context) error {
	switch post := d.Posterior.(type) {
	case *posterior.Sparse:
		units, why := post.Network().Units.Len, ""
		if units < d.Spec.Centers {
			why = ", as more would only repeat them"
		}
		d.note("solver sparse: an approximation by %d kernel units%s", units, why)
		return d.restate(func(s *spec.Spec) { s.Solver, s.Centers = post.Solver(), units })
	case *posterior.Neighbors:
		d.note("solver neighbors: an approximation from the %d nearest rows", min(post.Count, post.Data().Len()))
		return d.restate(func(s *spec.Spec) { s.Solver, s.Neighbors = post.Solver(), post.Count })
	case *posterior.Exact:
		if post.Nearby {
			d.note("solver %s: the mean is exact; the sd is estimated from a sample and nearby rows", post.Solver())
		}
		if post.Solver() == plan.Pseudoinverse && d.Spec.Solver != plan.Pseudoinverse {
			return d.explainSingular(ctx)
		}
	}
	return nil
}

func (d *draft) explainSingular(ctx context.Context) error {
	involved, err := repeats(ctx, d.Posterior.Data())
	cause := ""
	if len(involved) > 0 {
		cause = fmt.Sprintf("; %s repeat or nearly repeat one another", d.Rows.Lines(d.Schema.LineUnit, involved))
	}
	d.note("solver pinv: the kernel matrix is singular, so this is the pseudoinverse fit, "+
		"of least squares and then least norm%s", cause)
	return err
}

// repeats lists the rows that lie within a thousandth of a length of another.
func repeats(ctx context.Context, p *problem.Problem) (rows []int, err error) {
	count := len(p.Rows()) // they come first
	if count == 0 {
		return nil, nil
	}
	points, metric := p.Set.Locations().Slice(0, count), p.Metric()
	twins := slices.Repeat([]int{-1}, count)
	err = parallel.Ranges(ctx, count, dense.Strip, func(from, to int) {
		squares := make([]float64, to)
		for i := max(from, 1); i < to && len(metric) > 0; i++ {
			simd.Distances(squares[:i], metric, points.Data[i:], points.Stride, points.Data, points.Stride)
			twins[i] = slices.IndexFunc(squares[:i], func(square float64) bool { return square < 1e-6 })
		}
	})
	for i, j := range twins {
		if j >= 0 {
			rows = append(rows, i, j)
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows), err
}
