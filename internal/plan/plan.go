// Package plan decides how a problem is solved. It owns what each solver can take
// and every limit on size, and does no work itself.
package plan

import (
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/fault"
)

// The solvers, by the names that users know.
const (
	Auto          = "auto"
	Cholesky      = "cholesky"
	Pseudoinverse = "pinv"
	Iterative     = "cg"
	Sparse        = "sparse"
	Neighbors     = "neighbors"
)

// Solvers lists those that a spec can name.
var Solvers = []string{Auto, Cholesky, Pseudoinverse, Iterative, Sparse, Neighbors}

// The methods that only Auto leads to.
const (
	// Direct is Cholesky, or the pseudoinverse where that is unsafe.
	Direct = "direct"
	// Contest tries the large solvers on held-out rows.
	Contest = "contest"
)

// The features that some solver cannot take, as messages name them.
const (
	Spline       = "a spline"
	Shape        = "shape"
	GammaByRule  = "gamma: loo or gcv"
	Tails        = "tails"
	SharedErrors = "a noise group or covariance"
	Functionals  = "facts or slopes"
	Reweighting  = "student noise"
)

// streaming is the sparse solver on rows that are seen once each.
const streaming = "streaming"

// cannotTake is the one table of what the solvers cannot do.
var cannotTake = map[string][]string{
	Iterative: {Spline, Shape, GammaByRule},
	Sparse:    {Spline, Shape, GammaByRule, Tails, SharedErrors},
	Neighbors: {Spline, Shape, GammaByRule, Tails, SharedErrors, Functionals, Measures},
	streaming: {Spline, Shape, GammaByRule, Tails, SharedErrors, Reweighting},
}

// obstacle returns the first feature that a solver cannot take, or "".
func obstacle(solver string, features []string) string {
	for _, feature := range features {
		if slices.Contains(cannotTake[solver], feature) {
			return feature
		}
	}
	return ""
}

// Check refuses a solver that cannot take some feature, and names one that can.
func Check(solver string, features []string) error {
	feature := obstacle(solver, features)
	if feature == "" {
		return nil
	}
	able := Cholesky
	if obstacle(Iterative, features) == "" {
		able = Iterative
	}
	return fault.Conflict("solver "+solver, feature, "use solver: auto or "+able)
}

// Streams reports whether rows that do not fit in memory can be streamed.
func Streams(solver string, features []string) bool {
	return (solver == Auto || solver == Sparse) && obstacle(streaming, features) == ""
}

// Job is all that the choice of a method depends on.
type Job struct {
	Solver             string
	Features           []string
	Centers, Neighbors int // 0 to choose
	Memory             int64
	// Streamed counts all the rows, where the observations in memory are a sample of them. It is otherwise 0.
	Streamed int
	// Diagnose says that leave-one-out errors will be needed.
	Diagnose bool
	// StayExact keeps Auto from approximating.
	StayExact bool
}

// Method returns the solver for n observations, or Direct or Contest. It refuses
// a job that cannot work or would not fit. noisy says that no row is exact.
func (j Job) Method(n int, noisy bool) (string, error) {
	if err := Check(j.Solver, j.Features); err != nil {
		return "", err
	}
	if slices.Contains(j.Features, Shape) && n > mostShaped {
		return "", fault.Data("shape takes at most %d observations, and there are %d; fit a sample of the rows",
			mostShaped, n)
	}
	method := j.Solver
	if j.Streamed > 0 {
		method = Sparse
	} else if method == Auto {
		method = j.auto(n, noisy)
	}
	return method, j.Fits(method, n)
}

func (j Job) auto(n int, noisy bool) string {
	factorFits, mostExact := CholeskyBytes(n) <= j.Memory, mostFactored
	if j.Diagnose {
		mostExact = MostInverted
	}
	small := n <= MostFactoredLazily || n <= mostExact && factorFits
	exact := small || j.StayExact || obstacle(Sparse, j.Features) != ""
	switch {
	case obstacle(Iterative, j.Features) != "", exact && factorFits && n <= mostFactored:
		return Direct
	case exact:
		return Iterative
	case !noisy:
		return Sparse
	case obstacle(Neighbors, j.Features) == "":
		return Contest
	case n <= mostIterated:
		return Iterative
	}
	return Sparse
}

// Fits refuses a method that would take more than the memory allowed.
func (j Job) Fits(method string, n int) error {
	needed, remedy := int64(0), "use solver: auto, cg, sparse or neighbors"
	switch method {
	case Cholesky, Direct:
		method, needed = Cholesky, CholeskyBytes(n)
	case Pseudoinverse:
		needed = pseudoinverseBytes(n)
	case Iterative:
		needed, remedy = IterativeBytes(n), "use solver: sparse or neighbors"
	case Sparse:
		needed, remedy = SparseBytes(min(n, max(j.Centers, LeastUnits))), "use fewer centers"
	}
	return Within(j.Memory, needed, fmt.Sprintf("%s on %d rows", method, max(n, j.Streamed)), remedy)
}

// Within refuses work that needs more than a limit on memory.
func Within(limit, needed int64, work, remedy string) error {
	if needed <= limit {
		return nil
	}
	return &fault.MemoryError{Work: work, Needed: needed, Limit: limit, Remedy: remedy}
}

// Inverts reports whether the leave-one-out errors of n observations can come from their whole factor.
func (j Job) Inverts(n int) bool { return n <= MostInverted && CholeskyBytes(n) <= j.Memory }

// FactorsForSD reports whether an exact model of n observations takes its sds from the whole factor.
func (j Job) FactorsForSD(n int) bool {
	if j.Solver == Cholesky || j.Solver == Pseudoinverse || slices.Contains(j.Features, Spline) {
		return true
	}
	return n <= MostFactoredLazily && CholeskyBytes(n) <= j.Memory
}

// SampleForSD is the number of observations that an exact model factors for its sds, where it cannot factor all.
func (j Job) SampleForSD() int {
	count := sampledForSD
	for count > LeastUnits && 2*CholeskyBytes(count) > j.Memory {
		count = count * 9 / 10
	}
	return count
}

// GammaByPath reports whether gamma is chosen by evidence after learning, from one reduction of the matrix.
func (j Job) GammaByPath(n int) bool {
	return n <= mostEvidenceByPath && (j.Solver == Auto || j.Solver == Cholesky)
}

// Iterates reports whether a contest may end in conjugate gradients, which need room for a good preconditioner.
// levels counts those of the largest category.
func (j Job) Iterates(n, levels int) bool {
	most := mostIterated
	if levels >= ManyLevels {
		most = MostIteratedForLevels
	}
	return n <= most && 8*IterativeBytes(n) < j.Memory
}
