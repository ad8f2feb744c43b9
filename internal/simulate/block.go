package simulate

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
)

// block is the factor F F' of the covariance of some quantities that are given, and then of some to draw.
type block struct {
	*dense.Pivoted
	index []int
	// given counts the quantities that are given, and known the pivots among them, which come first.
	given, known int
	// sds holds that of each quantity, in the units of the factor.
	sds []float64
}

// factor works on correlations, so that a small variance keeps its digits beside a large one. A variance near the
// rounding error is scaled less, to keep that error below the tolerance.
func (f *Field) factor(ctx context.Context, given, own []int, tolerance float64) (*block, error) {
	b := &block{index: slices.Concat(given, own), given: len(given)}
	covariance, rounding, err := f.Covariance(ctx, b.index)
	if err != nil {
		return nil, err
	}
	n, rounding := len(b.index), max(rounding, 1e-290)
	scales, diagonal := make([]float64, n), make([]float64, n)
	b.sds = make([]float64, n)
	for i := range n {
		variance := max(covariance.At(i, i), rounding)
		// Scales that differ a little keep rounding from choosing among equal pivots.
		_, tilt := math.Modf(float64(i) * math.Phi)
		scales[i] = (1 - tilt/20) / math.Sqrt(max(variance, rounding/tolerance))
		b.sds[i] = math.Sqrt(variance) * scales[i]
	}
	for i, scale := range scales {
		simd.MulQuadratic(covariance.Row(i), covariance.Row(i), scales, 0, scale, 0)
	}
	// A quantity can be a pivot only once its variance is in the diagonal.
	b.Pivoted = dense.NewPivoted(covariance.SelectSymmetric, diagonal, n, 0)
	for _, stage := range []span{{0, b.given}, {b.given, n}} {
		b.known = len(b.Pivots)
		clear(diagonal[:stage.from])
		for i := stage.from; i < stage.to; i++ {
			diagonal[i] += covariance.At(i, i)
		}
		if err := b.Grow(ctx, n, tolerance); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// draw finds the normal variables z that give the known pivots their values, adds fresh ones, and stores F z.
func (b *block) draw(values dense.Matrix, rng *rand.Rand) {
	own, rank := len(b.index)-b.given, len(b.Pivots)
	normal, drawn := dense.New(values.Rows, rank), dense.New(values.Rows, own)
	for d := range values.Rows {
		z := normal.Row(d)
		for k, i := range b.Pivots[:b.known] {
			row := b.Factor.Row(i)
			z[k] = (values.At(d, b.index[i])*b.sds[i] - simd.Dot(row[:k], z)) / row[k]
		}
	}
	trusted := plausible(normal.View(0, 0, probes, b.known))
	// With a stream for each draw, none depends on the rank of an earlier block, or on how many draws follow.
	seed := rng.Uint64()
	for d := range values.Rows {
		fresh := rand.New(rand.NewPCG(seed, uint64(d)))
		for k := trusted; k < rank; k++ {
			normal.Row(d)[k] = fresh.NormFloat64()
		}
	}
	if rank > 0 {
		dense.AddOuter(drawn, 1, normal, b.Factor.View(b.given, 0, own, rank))
	}
	for d := range values.Rows {
		row := values.Row(d)
		for k, value := range drawn.Row(d) {
			row[b.index[b.given+k]] = value / b.sds[b.given+k]
		}
	}
}

// plausible counts the leading columns that look standard normal. Where the given values come from blocks that did
// not see each other, the last ones do not, and conditioning on them would magnify the error from block to block.
func plausible(z dense.Matrix) int {
	// Normal variables exceed this mean square, over so many columns of the probes, with a chance of 1e-7.
	const window, limit = 8, 1.8
	for k := range z.Cols {
		from, sum := max(k+1-window, 0), 0.0
		for d := range z.Rows {
			sum += simd.Dot(z.Row(d)[from:k+1], z.Row(d)[from:])
		}
		if !(sum < limit*window*probes) {
			return from
		}
	}
	return z.Cols
}

// anchors lists the quantities of a first block that say most about the others, and counts the nearby points that a
// block needs beside them.
func (b *block) anchors() (anchors []int, near int) {
	rank := len(b.Pivots)
	for rank > 0 && math.Pow(b.Factor.At(b.Pivots[rank-1], rank-1), 2) < blockTolerance {
		rank--
	}
	if rank <= lowRank {
		return problem.Pick(b.index, b.Pivots[:rank]), 0
	}
	return problem.Pick(b.index, b.Pivots[:fewAnchors]), mostNear
}
