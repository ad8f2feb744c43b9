package diagnose

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/result"
)

// importance shuffles each input among some rows. The most important comes first.
func importance(ctx context.Context, m *model.Model) ([]result.Importance, error) {
	inputs, shares := m.Schema.Inputs, []result.Importance{}
	// The work is about rows x inputs^2 x units. Kriging from neighbors costs as much as thousands of units.
	units := max(m.Posterior.Data().Len(), 1)
	if m.Posterior.Network() == nil {
		units = max(units, 2000)
	}
	count := min(300, max(24, 2e8/len(inputs)/len(inputs)/units), m.Rows.Len())
	if count < 2 {
		return shares, nil
	}
	filled, total := m.Fill(m.Rows.Sample(count).Inputs), 0.0
	for group := range slices.Chunk(m.Schema.Used(), 40) {
		// The rows as they are, then a copy for each input. Their order is random, so a rotation is a shuffle.
		points := functional.Gather(filled, slices.Repeat(problem.Span(0, count), 1+len(group)))
		for k, c := range group {
			column := points.Column(c)
			copy(column[(k+1)*count:], slices.Concat(column[count/2:count], column[:count/2]))
		}
		means, _, err := m.Moments(ctx, functional.At(points), false, nil)
		if err != nil {
			return nil, err
		}
		for k, c := range group {
			share := result.Importance{Input: inputs[c].Name}
			for i, before := range means[:count] {
				if change := means[(k+1)*count+i] - before; stats.Finite(change * change) {
					share.Share += change * change
				}
			}
			shares, total = append(shares, share), total+share.Share
		}
	}
	for i := range shares {
		shares[i].Share /= max(total, 1e-300)
	}
	slices.SortStableFunc(shares, func(a, b result.Importance) int { return cmp.Compare(b.Share, a.Share) })
	return shares, nil
}
