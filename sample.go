package kernfit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/posterior"
)

// Sample draws whole functions from the posterior, and returns each one's values
// at the rows of a table. They have no measurement noise. A row that lacks an
// input gets NaN. The same [Seed] gives the same draws.
func (m *Model) Sample(ctx context.Context, t *Table, draws int, options ...Option) (functions [][]float64, err error) {
	defer recovered(&err)
	ctx, s, err := settle(ctx, m.memory, options)
	if err = cmp.Or(err, refuse(draws < 1, "the number of draws must be at least 1")); err != nil {
		return nil, err
	}
	l, err := m.locate(t)
	if err != nil {
		return nil, err
	}
	n := l.points.Len
	if needed := 8 * (float64(n)*float64(2*n+min(m.posterior.Data().Len(), 12_000)) + 3*float64(t.Len())*float64(draws)); needed > float64(s.memory) {
		return nil, fmt.Errorf("%d joint draws at %d points need %.0f MB of memory, and the limit is %d MB; raise --memory, or use fewer", draws, n, needed/1e6, s.memory/1e6)
	}
	means, _, err := m.moments(ctx, functional.At(l.points), false, l.place)
	if err != nil {
		return nil, err
	}
	rng, deviations := rand.New(rand.NewPCG(s.seed, 2)), dense.New(draws, n)
	if n > 0 {
		if err := posterior.Draw(ctx, m.posterior, m.setup.prior.Quantities(functional.At(l.points)), deviations, rng); err != nil {
			return nil, err
		}
	}
	for d := range draws {
		scale := math.Sqrt(m.varianceFactor())
		if m.setup.spec.Tails != nil { // a Student process is a Gaussian one of random scale
			scale *= math.Sqrt(m.freedom() / distuv.ChiSquared{K: m.freedom(), Src: rng}.Rand())
		}
		values := slices.Repeat([]float64{math.NaN()}, t.Len())
		for k, deviation := range deviations.Row(d) {
			if values[l.index[k]] = m.toTarget(means[k] + scale*deviation); !finite(values[l.index[k]]) {
				return nil, l.place(k, "a draw overflows there")
			}
		}
		functions = append(functions, values)
	}
	return functions, nil
}
