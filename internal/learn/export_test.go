package learn

import (
	"context"

	"github.com/kernfit/kernfit/internal/optimize"
	"github.com/kernfit/kernfit/internal/problem"
)

// Objective returns what the search minimizes over two blocks that overlap, and the point where it starts.
func (c *Candidate) Objective(ctx context.Context) (f optimize.Objective, start []float64) {
	for _, free := range c.Free {
		start = append(start, free.toSearch(free.Start))
	}
	n := c.Problem.Len()
	return c.evidence(ctx, c.blocks([][]int{problem.Span(0, n), problem.Span(n/3, n)}), func() {}), start
}
