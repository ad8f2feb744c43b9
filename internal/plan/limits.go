package plan

import (
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/solve"
)

// The limits on a table.
const (
	// MostColumns keeps the work that grows with the square of the inputs within reach.
	MostColumns = 5000
	// MostLevels bounds a category's dictionary, which a model file holds whole.
	MostLevels = 10_000
	// LargestNumber is small enough that no square overflows.
	LargestNumber = 1e100
	// mostHeldCells is the size past which a table is streamed where it can be, to keep memory flat.
	mostHeldCells = 20_000_000
	// StreamSample is the rows of a streamed table that learning and the choice of units see.
	StreamSample = 200_000
	// MostUnmeasuredRows bounds the pending and failed runs that a model keeps.
	MostUnmeasuredRows = 10_000
	// MostGridPoints keeps a grid, which is made whole, to some hundreds of megabytes.
	MostGridPoints = 4_000_000
)

// The sizes, in observations, at which Auto changes its way.
const (
	// MostFactoredLazily is what a first prediction can factor within two seconds.
	MostFactoredLazily = 8000
	// sampledForSD is what it factors of more, beside a smaller sample, in half that time.
	sampledForSD = 6000
	// MostInverted is what a fit can factor and invert, for leave-one-out errors, in some seconds.
	MostInverted = 12_000
	// mostFactored is what a fit with no diagnostics can factor in the same time.
	mostFactored = 20_000
	// mostIterated is what conjugate gradients solve in minutes.
	mostIterated = 60_000
	// ManyLevels is where a category's effects are too many for units, and its rows too scattered for neighbors.
	// Only the exact fit then keeps its accuracy, so up to MostIteratedForLevels it is worth a longer wait.
	ManyLevels, MostIteratedForLevels = 200, 120_000
	// LeastShortcut is where a partial factor first costs little beside the whole one.
	LeastShortcut = 5000
)

// The limits of single solvers and features.
const (
	// DefaultNeighbors is where more neighbors stop helping a rough function.
	DefaultNeighbors = 60
	// MostNeighbors bounds the cubic cost of each prediction.
	MostNeighbors = 2000
	// LeastUnits and MostUnits bound the search for a sparse network's size, whose cost grows as its square.
	LeastUnits, MostUnits = 125, 4000
	// mostShaped bounds the observations under a shape, whose every round needs the whole factor.
	mostShaped = 8000
	// MostReferenceRows bounds the rows that a density or a warp is measured on, and so the density's cost at a point.
	MostReferenceRows = 20_000
	// mostEvidenceByPath is where one band reduction stops being cheaper than learning gamma with the rest.
	mostEvidenceByPath = 4000
	// SpectrumRows is the default sample for a spectrum, whose reduction costs several factors.
	SpectrumRows = 6000
)

// The sizes of checks.
const (
	// FewRows is the most observations at which learning overfits enough to be cross-validated itself.
	FewRows = 300
	// CheckedRows is the sample that a large fit is judged on. It gives the error to about 2%.
	CheckedRows = 3000
	// MostLinearRows bounds the cost of the linear fit that the verdict compares with.
	MostLinearRows = 20_000
)

// CholeskyBytes is the memory that a factor of n observations takes, with its work space.
func CholeskyBytes(n int) int64 { return dense.TriangleBytes(n) + 8*8*dense.Strip*int64(n) }

// pseudoinverseBytes is the memory that the pseudoinverse takes at full rank.
func pseudoinverseBytes(n int) int64 { return 4 * dense.TriangleBytes(n) }

// PathBytes is the memory that the band reduction takes, with its basis.
func PathBytes(n int) int64 { return 5 * dense.TriangleBytes(n) }

// IterativeBytes is the least memory that conjugate gradients need.
func IterativeBytes(n int) int64 { return solve.PreconditionerBytes(n, min(n, 50)) }

// SparseBytes is the memory that choosing and fitting so many units takes.
func SparseBytes(units int) int64 { return solve.SparseBytes(units) + 24*int64(units)*int64(units) }

// RowBytes is the memory that a fit takes to hold rows, of which it makes a few copies.
func RowBytes(rows, columns int) int64 { return 32 * int64(rows) * int64(columns) }

// HeldRows is the number of rows that a fit holds in memory. Past it they are streamed, or refused.
func HeldRows(columns int, memory int64, streams bool) int {
	limit := int(min(memory/RowBytes(1, columns), 1<<31-1))
	if streams {
		return min(limit, max(mostHeldCells/columns, StreamSample))
	}
	return limit
}
