package kernfit

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
)

// importance shuffles each input among some rows, the most important first.
func (m *Model) importance(ctx context.Context) ([]Importance, error) {
	inputs, shares := m.setup.schema.Inputs, []Importance{}
	// The work is about rows x inputs^2 x units.
	count := min(300, max(24, 2e8/len(inputs)/len(inputs)/max(m.posterior.Data().Len(), 1)), m.rows.Len)
	if count < 2 {
		return shares, nil
	}
	rows, total := problem.Spaced(problem.Span(0, m.rows.Len), count), 0.0
	used := slices.DeleteFunc(problem.Span(0, len(inputs)), func(c int) bool { return inputs[c].Unused })
	for group := range slices.Chunk(used, 40) {
		// The rows as they are, then a copy for each input. Their order is random, so a rotation is a shuffle.
		points := functional.Gather(m.rows.points(), slices.Repeat(rows, 1+len(group)))
		for k, c := range group {
			column := points.Column(c)
			copy(column[(k+1)*count:], slices.Concat(column[count/2:count], column[:count/2]))
		}
		q := m.setup.prior.Quantities(functional.At(points))
		means, _, err := m.posterior.Predict(ctx, q, false)
		if err != nil {
			return nil, err
		}
		simd.Axpy(means[:len(q.Offset)], 1, q.Offset)
		for k, c := range group {
			share := Importance{Input: inputs[c].Name}
			for i, before := range means[:count] {
				if change := means[(k+1)*count+i] - before; finite(change * change) {
					share.Share += change * change
				}
			}
			shares, total = append(shares, share), total+share.Share
		}
	}
	for i := range shares {
		shares[i].Share /= max(total, 1e-300)
	}
	slices.SortStableFunc(shares, func(a, b Importance) int { return cmp.Compare(b.Share, a.Share) })
	return shares, nil
}
