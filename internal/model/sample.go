package model

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc64"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/simulate"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
)

// Effort is what work that is random and may be large takes from its call.
type Effort struct {
	Memory int64
	Seed   uint64
	// MostPoints, unless it is 0, bounds a rule of integration.
	MostPoints int
}

// Points returns the size of a rule that would otherwise have the usual one.
func (e Effort) Points(usual int) int { return min(usual, cmp.Or(e.MostPoints, usual)) }

// Random returns a stream of its own for each target, so that the draws of two are independent under one seed.
func (m *Model) Random(seed uint64) *rand.Rand {
	return rand.New(rand.NewPCG(seed, crc64.Checksum([]byte(m.Target()), crc64.MakeTable(crc64.ISO))))
}

// Sample draws whole functions from the posterior, and returns each one's values at the rows of a table.
func (m *Model) Sample(ctx context.Context, t *frame.Table, draws int, e Effort) ([][]float64, error) {
	if draws < 1 {
		return nil, fault.Argument("the number of draws must be at least 1")
	}
	located, err := m.Encoder.Locate(t)
	if err != nil {
		return nil, err
	}
	return m.Draw(ctx, located.Cells, draws, e, located.ErrorAt)
}

const fewerDraws = "use fewer draws or points"

func drawing(draws, points int) string {
	return fmt.Sprintf("making %d draws at %d points", draws, points)
}

// Draw returns the values of some draws at some points, in the target's units. The mean and sd at each point are
// those of a prediction, and the posterior gives the correlations. Then each draw is made to obey the shape.
func (m *Model) Draw(
	ctx context.Context, points kernel.Points, draws int, e Effort, place compile.Place,
) ([][]float64, error) {
	filled := m.Fill(points)
	monotone, err := m.monotone(ctx, filled)
	if err != nil {
		return nil, err
	}
	field, err := m.field(ctx, functional.Concat(monotone.slopes, functional.At(filled)))
	if err != nil {
		return nil, err
	}
	field.Leading = monotone.slopes.Len
	held := 8 * int64(points.Len) * int64(points.Dim+field.Places.Dim+5)
	if err := plan.Within(e.Memory, held+field.Bytes(draws), drawing(draws, points.Len), fewerDraws); err != nil {
		return nil, err
	}
	latents, err := m.Latents(ctx, points, nil, Request{WithoutNoise: true}, place)
	if err != nil {
		return nil, err
	}
	latents = slices.Concat(monotone.latents, latents)
	rng := m.Random(e.Seed)
	values, err := field.Draw(ctx, draws, e.Memory-held, rng)
	if err != nil {
		return nil, err
	}
	for d := range draws {
		row, standard := values.Row(d), m.drawStandard(rng)
		for k, l := range latents {
			row[k] = l.Mean + math.Sqrt(l.Variance)*standard(row[k])
		}
	}
	if values, err = monotone.impose(ctx, values); err != nil {
		return nil, err
	}
	functions := make([][]float64, draws)
	for d := range functions {
		functions[d] = slices.Clip(values.Row(d))
		for k, z := range functions[d] {
			if functions[d][k] = m.ToTarget(z); !stats.Finite(functions[d][k]) {
				return nil, place(k, "a draw overflows there")
			}
		}
	}
	return functions, nil
}

// field describes the deviations of some functionals from their means.
func (m *Model) field(ctx context.Context, set functional.Set) (*simulate.Field, error) {
	data, q := m.Posterior.Data(), m.Prior.Quantities(set)
	rounding := func(index []int) float64 {
		return 1e-14 * slices.Max(functional.Variances(data.Kernel, q.Set.Subset(index)))
	}
	field := &simulate.Field{Places: q.Set.Locations(), Metric: data.Metric(), Width: m.Width()}
	if set.Len <= plan.MostDrawnExactly || len(m.Related) > 0 {
		field.Covariance = func(ctx context.Context, index []int) (dense.Matrix, float64, error) {
			covariance, err := m.Covariance(ctx, set.Subset(index))
			return covariance, m.functionFactor * rounding(index), err
		}
		return field, nil
	}
	// Whatever else widens a covariance matters little to the correlations, and would be paid for in each block.
	post, err := posterior.ForDrawing(ctx, m.Posterior, q)
	field.Covariance = func(ctx context.Context, index []int) (dense.Matrix, float64, error) {
		covariance, err := post.Covariance(ctx, q.Subset(index))
		return covariance, rounding(index), err
	}
	return field, err
}

// Width is about the number of observations or units that one variance involves.
func (m *Model) Width() int {
	width := m.Posterior.Data().Len()
	if network := m.Posterior.Network(); network != nil {
		width = network.Units.Len
	}
	return min(max(width, 1), plan.MostFactoredLazily)
}

// drawStandard returns what gives one draw's normal deviations the tails of a prediction. A Student process is a
// Gaussian one of random scale.
func (m *Model) drawStandard(rng *rand.Rand) func(u float64) float64 {
	freedom := m.Freedom()
	if math.IsInf(freedom, 1) {
		return m.Predictive.Function().Standard.FromNormal
	}
	mixing := freedom / distuv.ChiSquared{K: freedom, Src: rng}.Rand()
	scale := math.Sqrt(mixing / likelihood.StudentT(freedom).Variance())
	return func(u float64) float64 { return scale * u }
}
