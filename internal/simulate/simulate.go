// Package simulate draws a Gaussian field at many points, in time and memory linear in their number.
//
// It asks only for the covariance of some hundreds of points at a time, so it serves any kernel and solver. A first
// block of points, spread over all, is drawn exactly. The rest follow from coarse to fine, in compact blocks. Each is
// drawn given the nearest points before it, and some of the first block that carry the long range. This is Vecchia's
// approximation, which geostatistics calls sequential Gaussian simulation.
package simulate

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/plan"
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
	// fewAnchors is the number of points that carry the long range.
	fewAnchors = 128
	// A first block of a rank up to lowRank determines the whole field. Its pivots are then all that a block needs.
	lowRank       = 600
	largestSystem = blockSize + lowRank
	// probes is the number of draws that are made only to test each block's conditioning.
	probes = 16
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
	results := float64(n) * float64(draws+probes+2*len(f.Metric)+8)
	normals := 2 * float64(min(n, plan.MostDrawnExactly)) * float64(draws)
	return int64(min(8*(results+normals), 1e18)) + f.systemBytes(min(n, largestSystem))
}

// Draw returns a row for each joint draw, in which each quantity is divided by its own sd.
func (f *Field) Draw(ctx context.Context, draws int, memory int64, rng *rand.Rand) (dense.Matrix, error) {
	n, spare := f.Places.Len, memory-f.Bytes(draws)
	all, exact := dense.New(probes+draws, n), min(n, plan.MostDrawnExactly)
	values := all.View(probes, 0, draws, n)
	if n == 0 {
		return values, nil
	}
	for exact > largestSystem && f.systemBytes(exact) > spare/2 {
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
	first.draw(all, rng)
	anchors, near := first.anchors()
	report, quiet := progress.Large(ctx, "drawing", n/4), parallel.Serial(progress.Mute(ctx))
	atOnce := min(max(int(spare/2/f.systemBytes(largestSystem)), 1), 4*runtime.GOMAXPROCS(0))
	for spans := range slices.Chunk(layout.blocks, atOnce) {
		blocks := make([]*block, len(spans))
		err := parallel.Try(ctx, len(spans), func(k int) (err error) {
			own := layout.order[spans[k].from:spans[k].to]
			blocks[k], err = f.factor(quiet, layout.given(spans[k], anchors, near), own, blockTolerance)
			return err
		})
		if err != nil {
			return values, err
		}
		for _, b := range blocks {
			b.draw(all, rng)
		}
		report(float64(spans[len(spans)-1].to) / float64(n))
	}
	return values, nil
}
