package kernfit

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/nearby"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
)

// explainSolver notes a solver that is not the plain one, and records an approximation in the spec.
func (m *Model) explainSolver(ctx context.Context, post posterior.Posterior) error {
	spec := &m.setup.spec
	switch post := post.(type) {
	case *posterior.Sparse:
		units, why := post.Network().Units.Len, ""
		if units < spec.Centers {
			why = ", as more would only repeat them"
		}
		spec.Solver, spec.Centers = post.Solver(), units
		m.note("solver sparse: an approximation by %d kernel units%s", units, why)
	case *posterior.Neighbors:
		spec.Solver, spec.Neighbors = post.Solver(), post.Count
		m.note("solver neighbors: an approximation from the %d nearest rows", post.Count)
	case *posterior.Exact:
		if post.Nearby {
			m.note("solver %s: the mean is exact; the sd comes from nearby rows, which can only overstate it", post.Solver())
		}
		if post.Solver() != posterior.Pseudoinverse || spec.Solver == posterior.Pseudoinverse {
			return nil
		}
		p := post.Data()
		later, earlier, err := repeats(ctx, p)
		cause := ""
		if len(later) > 0 {
			involved := slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier, later))))
			cause = fmt.Sprintf("; %s repeat or nearly repeat one another", m.rows.lines(m.setup.schema.Unit, involved))
		}
		m.note("solver pinv: the kernel matrix is singular, so this is the pseudoinverse fit, of least squares and then least norm%s", cause)
		return err
	}
	return nil
}

// repeats lists the rows that lie within a thousandth of a length of an earlier one, and those earlier ones.
func repeats(ctx context.Context, p *problem.Problem) (later, earlier []int, err error) {
	count := len(p.Rows()) // they come first
	if count == 0 {
		return nil, nil, nil
	}
	points, metric := p.Set.Locations().Slice(0, count), p.Metric()
	tree, err := nearby.New(ctx, points, metric)
	if err != nil {
		return nil, nil, err
	}
	searcher := tree.Searcher()
	for i := 1; i < count; i++ {
		j, squared := searcher.Nearest(nil, points, i, 1, i)[0], 0.0
		for _, axis := range metric {
			gap := points.At(i, axis.Column) - points.At(j, axis.Column)
			squared += axis.Weight * min(gap*gap, axis.Cap)
		}
		if squared < 1e-6 {
			later, earlier = append(later, i), append(earlier, j)
		}
	}
	return later, earlier, ctx.Err()
}

// checkFacts refuses exact facts that the fit cannot meet, as they contradict each other or exact rows.
func (m *Model) checkFacts(ctx context.Context, post posterior.Posterior, p *problem.Problem) error {
	exact := slices.DeleteFunc(problem.Span(0, p.Len()), func(i int) bool { return p.Source[i] > problem.FirstFact || p.Noise.Variance(i) > 0 })
	if len(exact) == 0 {
		return nil
	}
	facts := p.Subset(exact)
	missed, err := posterior.Misses(ctx, post, facts)
	if err != nil {
		return err
	}
	// Each is measured in its own prior sd, against the largest value so measured.
	size, sample := 0.0, p.Subset(p.Sample(200))
	for _, part := range []*problem.Problem{sample, facts} {
		for i, variance := range functional.Variances(p.Kernel, part.Set) {
			size = max(size, math.Abs(part.Values[i])/unitOf(variance))
		}
	}
	var broken []int
	for i, variance := range functional.Variances(p.Kernel, facts.Set) {
		if math.Abs(missed[i])/unitOf(variance) > 1e-4*size {
			broken = append(broken, i)
		}
	}
	return refuse(broken != nil, "%s cannot hold exactly: they contradict each other, the exact rows or the kernel; correct them, or give them an sd", m.nameAll(facts, broken))
}

// unitOf is a prior sd, or 1 where a spline or a box leaves none.
func unitOf(variance float64) float64 {
	if variance > 0 {
		return math.Sqrt(variance)
	}
	return 1
}
