package model

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/stats"
)

// Sample draws whole functions from the posterior, and returns each one's values at the rows of a table.
func (m *Model) Sample(ctx context.Context, t *frame.Table, draws int, memory int64, seed uint64) ([][]float64, error) {
	if draws < 1 {
		return nil, fault.Argument("the number of draws must be at least 1")
	}
	located, err := m.Encoder.Locate(t)
	if err != nil {
		return nil, err
	}
	n, set := located.Points.Len, functional.At(located.Points)
	needed := 8 * (float64(n)*float64(2*n+min(m.Posterior.Data().Len(), plan.MostInverted)) +
		3*float64(t.Len())*float64(draws))
	work := fmt.Sprintf("making %d joint draws at %d points", draws, n)
	if err := plan.Within(memory, int64(min(needed, 1e18)), work, "use fewer"); err != nil {
		return nil, err
	}
	means, _, err := m.Moments(ctx, set, false, located.ErrorAt)
	if err != nil {
		return nil, err
	}
	rng, values := rand.New(rand.NewPCG(seed, 2)), dense.New(draws, n)
	if n > 0 {
		if err := posterior.Draw(ctx, m.Posterior, m.Prior.Quantities(set), values, rng); err != nil {
			return nil, err
		}
	}
	functions := make([][]float64, draws)
	for d := range functions {
		row, scale := values.Row(d), m.drawScale(rng)
		for k, deviation := range row {
			if row[k] = m.ToTarget(means[k] + scale*deviation); !stats.Finite(row[k]) {
				return nil, located.ErrorAt(k, "a draw overflows there")
			}
		}
		functions[d] = located.Scatter(row)
	}
	return functions, nil
}

// drawScale returns the factor on one draw from the posterior. A Student process is a Gaussian one of random scale.
func (m *Model) drawScale(rng *rand.Rand) float64 {
	freedom := m.Freedom()
	if math.IsInf(freedom, 1) {
		return math.Sqrt(m.functionFactor)
	}
	mixing := freedom / distuv.ChiSquared{K: freedom, Src: rng}.Rand()
	return math.Sqrt(m.functionFactor / likelihood.StudentT(freedom).Variance() * mixing)
}
