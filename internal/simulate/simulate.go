// Package simulate draws a Gaussian field at many points, in time and memory linear in their number.
//
// It asks only for the covariance of some hundreds of points at a time, so it serves any kernel and solver. A first
// block of points, spread over all, is drawn exactly. The rest follow from coarse to fine, in compact blocks. Each is
// drawn given the nearest points before it, and some of the first block that carry the long range. This is Vecchia's
// approximation, which geostatistics calls sequential Gaussian simulation.
package simulate

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// Field is jointly normal quantities of mean 0, each at a place.
type Field struct {
	Places kernel.Points
	Metric []simd.Axis
	// Leading counts the quantities, at the start of the list, that must be in the first block.
	Leading int
	// Covariance returns that of the listed quantities, and the variance below which it is only rounding error.
	// It is called from several goroutines.
	Covariance func(ctx context.Context, index []int) (covariance dense.Matrix, rounding float64, err error)
	// Width is the count of numbers that Covariance holds for each quantity while it works.
	Width int
}

const (
	blockSize = 256
	// mostNear is the number of nearby points that a block is conditioned on.
	mostNear = 288
	// Where the first block has a rank of at most lowRank, all its pivots are anchors. Otherwise fewAnchors are.
	lowRank, fewAnchors = 320, 128
	largestSystem       = blockSize + mostNear + lowRank
)

// The shares of a variance that a factor may leave out. Earlier blocks have their joint law only approximately,
// so conditioning on their last digits would magnify that error.
const (
	exactTolerance = 1e-10
	blockTolerance = 1e-7
)

// systemBytes is the memory that factoring n quantities takes.
func (f *Field) systemBytes(n int) int64 { return 8 * int64(n) * int64(3*n+f.Width) }

// Bytes is the least memory that Draw needs.
func (f *Field) Bytes(draws int) int64 {
	n := f.Places.Len
	results := float64(n)*float64(draws+2*len(f.Metric)+8) + float64(min(n, plan.MostDrawnExactly))*2*float64(draws)
	return int64(min(8*results, 1e18)) + f.systemBytes(min(n, largestSystem))
}

// Draw returns a row for each joint draw, in which each quantity is divided by its own sd.
func (f *Field) Draw(ctx context.Context, draws int, memory int64, rng *rand.Rand) (dense.Matrix, error) {
	n, spare := f.Places.Len, memory-f.Bytes(draws)
	values, exact := dense.New(draws, n), min(n, plan.MostDrawnExactly)
	if n == 0 {
		return values, nil
	}
	for exact > largestSystem && f.systemBytes(exact) > spare {
		exact = max(exact*3/4, largestSystem)
	}
	layout, err := f.arrange(ctx, exact)
	if err != nil {
		return values, err
	}
	first, err := f.factor(ctx, nil, layout.order[:exact], exactTolerance)
	if err != nil {
		return values, err
	}
	first.draw(values, rng)
	anchors := first.anchors()
	report, quiet := progress.Large(ctx, "drawing", n/4), parallel.Serial(progress.Mute(ctx))
	atOnce := min(max(int(spare/2/f.systemBytes(largestSystem)), 1), 4*runtime.GOMAXPROCS(0))
	for spans := range slices.Chunk(layout.blocks, atOnce) {
		blocks := make([]*block, len(spans))
		err := parallel.Try(ctx, len(spans), func(k int) (err error) {
			own := layout.order[spans[k].from:spans[k].to]
			blocks[k], err = f.factor(quiet, layout.given(spans[k], anchors), own, blockTolerance)
			return err
		})
		if err != nil {
			return values, err
		}
		for _, b := range blocks {
			b.draw(values, rng)
		}
		report(float64(spans[len(spans)-1].to) / float64(n))
	}
	return values, nil
}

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
		scales[i] = 1 / math.Sqrt(max(variance, rounding/tolerance))
		b.sds[i] = math.Sqrt(variance) * scales[i]
	}
	for i, scale := range scales {
		simd.MulQuadratic(covariance.Row(i), covariance.Row(i), scales, 0, scale, 0)
	}
	// A quantity can be a pivot only once its variance is in the diagonal.
	b.Pivoted = dense.NewPivoted(covariance.Select, diagonal, n, 0)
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
		for k := b.known; k < rank; k++ {
			z[k] = rng.NormFloat64()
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

// anchors lists the quantities of a first block that say most about the others.
func (b *block) anchors() []int {
	if len(b.Pivots) <= lowRank {
		return problem.Pick(b.index, b.Pivots)
	}
	return problem.Pick(b.index, b.Pivots[:fewAnchors])
}
