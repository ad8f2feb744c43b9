package solve

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/simd"
)

// Batch is some observations, as a sparse network sees them.
type Batch struct {
	Cross     dense.Filler // a row for each observation, a column for each unit
	Terms     dense.Matrix // a row for each term of the trend
	Values    []float64
	Variances []float64
}

// Batches hands every observation to visit, once. It can be called again.
type Batches func(visit func(Batch) error) error

// Sparse is a network with far fewer units than observations. With K_nn = L L',
// an observation has the features u = [L^-1 k; Map h], and the unknowns z solve
// (sum u u'/s + diag(I, 0)) z = sum u v/s. These sums add over observations,
// which gives streaming, updates and merging.
type Sparse struct {
	Units    *dense.Triangle // L
	Map      dense.Matrix    // takes the trend's terms to independent directions
	Baseline []float64       // a rough trend, taken from v to avoid cancellation in the sums
	// Sums is the sum of [u; v][u; v]'/s.
	Sums        *dense.Triangle
	Count       float64 // of observations
	LogVariance float64 // the sum of log s
}

// SparseBytes is the memory that a network of so many units takes to fit.
func SparseBytes(units int) int64 { return 4*dense.TriangleBytes(units) + 8*4096*int64(units) }

// unknowns is the length of z.
func (s *Sparse) unknowns() int { return s.Units.Size() + s.Map.Rows }

// Empty returns a network with the same units and no observations.
func (s *Sparse) Empty(ctx context.Context) (*Sparse, error) {
	empty := &Sparse{Units: s.Units, Map: s.Map, Baseline: s.Baseline, Sums: dense.NewTriangle(s.unknowns() + 1)}
	return empty, empty.Sums.Set(ctx, func(dst dense.Matrix, _, _ int) { dst.Clear() })
}

// Merge adds the sums of a network with the same units.
func (s *Sparse) Merge(other *Sparse) {
	for i := range s.Sums.Size() {
		simd.Axpy(s.Sums.Row(i), 1, other.Sums.Row(i))
	}
	s.Count, s.LogVariance = s.Count+other.Count, s.LogVariance+other.LogVariance
}

// WithUnits returns the network with a factor that extends its own by more units. The features of the first
// units stay as they were, and the observations so far are taken to have none of the others.
func (s *Sparse) WithUnits(ctx context.Context, units *dense.Triangle) (*Sparse, error) {
	grown, err := (&Sparse{Units: units, Map: s.Map, Baseline: s.Baseline}).Empty(ctx)
	if err != nil {
		return nil, err
	}
	old, size := s.Units.Size(), units.Size()
	for i := range s.Sums.Size() {
		row := s.Sums.Row(i)
		if i < old {
			copy(grown.Sums.Row(i), row)
			continue
		}
		copy(grown.Sums.Row(i+size-old), row[:old])
		copy(grown.Sums.Row(i + size - old)[size:], row[old:])
	}
	grown.Count, grown.LogVariance = s.Count, s.LogVariance
	return grown, nil
}

// Features sets each row of dst to the features of a quantity, from the first on.
func (s *Sparse) Features(dst dense.Matrix, cross dense.Filler, first int, terms dense.Matrix) {
	n := s.Units.Size()
	x, buffer := gather(cross, first, dst.Rows, n)
	defer buffer.Release()
	s.Units.Solve(x)
	x.UnpackTransposed(dst.View(0, 0, dst.Rows, n))
	trend := dst.View(0, n, dst.Rows, s.Map.Rows)
	trend.Clear()
	if trend.Cols > 0 {
		dense.AddProduct(trend, 1, terms.View(0, first, terms.Rows, dst.Rows).T(), s.Map.Transposed())
	}
}

// rest returns the values of a batch, less the baseline.
func (s *Sparse) rest(b Batch) []float64 {
	rest := slices.Clone(b.Values)
	b.Terms.AddRows(rest, -1, s.Baseline)
	return rest
}

// Add puts a batch into the sums.
func (s *Sparse) Add(ctx context.Context, b Batch) error {
	const chunk = 8 * dense.Strip
	rest, size := s.rest(b), s.Sums.Size()
	all, buffer := dense.BorrowPanels(min(chunk, len(rest)), s.Sums.Padded())
	defer buffer.Release()
	for first := 0; first < len(rest); first += chunk {
		x := all.Band(0, min(chunk, len(rest)-first))
		err := parallel.Ranges(ctx, x.Rows, dense.Strip, func(from, to int) {
			features, buffer := dense.Borrow(to-from, size)
			defer buffer.Release()
			s.Features(features, b.Cross, first+from, b.Terms)
			for r := range features.Rows {
				features.Row(r)[size-1] = rest[first+from+r]
				simd.Scale(features.Row(r), 1/math.Sqrt(b.Variances[first+from+r]))
			}
			x.Band(from, to).Pack(features)
		})
		if err == nil {
			err = s.Sums.AddGram(ctx, x)
		}
		if err != nil {
			return err
		}
	}
	s.Count += float64(len(rest))
	s.LogVariance += sumOfLogs(b.Variances)
	return nil
}

func sumOfLogs(x []float64) (sum float64) {
	logs := make([]float64, len(x))
	simd.Log(logs, x)
	for _, v := range logs {
		sum += v
	}
	return sum
}

// Solved is a sparse network's solution.
type Solved struct {
	Solution
	Fit
	Norm      float64
	Precision *dense.Triangle // the Cholesky factor of the inverse covariance of z
	unknowns  []float64
}

// Solve solves the sums.
func (s *Sparse) Solve(ctx context.Context) (*Solved, error) {
	size := s.unknowns()
	l, err := factorWithPrior(ctx, s.Sums, size, s.Units.Size())
	if err != nil {
		return nil, err
	}
	moments := s.Sums.Row(size)
	z := dense.Vector(slices.Clone(moments[:size]))
	l.SolveRows(z)
	quadratic := max(moments[size]-simd.Dot(z.Data, z.Data), 0)
	l.SolveRowsTransposed(z)
	b := z.Data[:s.Units.Size()]
	solved := &Solved{Solution: s.expand(z.Data), Precision: l, Norm: math.Sqrt(simd.Dot(b, b)), unknowns: z.Data}
	solved.Fit = Fit{quadratic, l.LogDet() + s.LogVariance, int(s.Count) - s.Map.Rows}
	simd.Axpy(solved.Coefficients, 1, s.Baseline)
	return solved, nil
}

// expand turns unknowns into the weights of the units and the terms.
func (s *Sparse) expand(z []float64) Solution {
	n := s.Units.Size()
	solution := Solution{slices.Clone(z[:n]), make([]float64, s.Map.Cols)}
	s.Units.SolveRowsTransposed(dense.Vector(solution.Weights))
	s.Map.AddRows(solution.Coefficients, 1, z[n:])
	return solution
}

// pass sets y = (sum u u'/s + diag(I, 0)) z - withValues (sum u v/s), and returns
// sum (u'z - withValues v)^2/s. It costs one kernel entry for each observation
// and unit, where the sums cost one for each pair of units.
func (s *Sparse) pass(
	ctx context.Context, all Batches, y, z []float64, withValues float64, each func(Batch),
) (squares float64, err error) {
	const height = 2 * dense.Unit
	n, terms, x := s.Units.Size(), s.Map.Cols, s.expand(z)
	total, part := make([]float64, n+terms+1), make([]float64, n+terms+1)
	err = all(func(b Batch) error {
		each(b)
		residuals := s.rest(b)
		simd.Scale(residuals, -withValues)
		b.Terms.AddRows(residuals, 1, x.Coefficients)
		err := parallel.Sum(ctx, part, (len(residuals)+height-1)/height, func(task int, sum []float64) {
			first := task * height
			block, buffer := dense.Borrow(min(height, len(residuals)-first), n|8)
			defer buffer.Release()
			block.Cols = n
			residual := residuals[first:][:block.Rows]
			for j := 0; j < n; j += 4 * dense.Strip {
				piece := block.View(0, j, block.Rows, min(4*dense.Strip, n-j))
				b.Cross(piece, first, j)
				for r := range residual {
					residual[r] += simd.Dot(piece.Row(r), x.Weights[j:])
				}
			}
			for r := range residual {
				sum[n+terms] += residual[r] * residual[r] / b.Variances[first+r]
				residual[r] /= b.Variances[first+r]
			}
			block.AddRows(sum, 1, residual)
		})
		copy(part[n:], b.Terms.Apply(residuals))
		simd.Axpy(total, 1, part)
		return err
	})
	s.Units.SolveRows(dense.Vector(total[:n]))
	copy(y, total[:n])
	simd.Axpy(y[:n], 1, z)
	copy(y[n:], s.Map.Apply(total[n:n+terms]))
	return total[n+terms], err
}

// Refine turns the sums of a sample into those of all the observations, of which
// there are so many times more. Their scaled matrix stays, as an estimate and as
// the preconditioner; conjugate gradients find z to 1% of its own uncertainty;
// and the moments are set so that Solve returns that z.
func (s *Sparse) Refine(ctx context.Context, all Batches, times float64, report func(done float64)) error {
	size := s.unknowns()
	for i := range size + 1 {
		simd.Scale(s.Sums.Row(i), times)
	}
	start, err := s.Solve(ctx)
	if err != nil {
		return err
	}
	z, r := start.unknowns, make([]float64, size)
	s.Count, s.LogVariance = 0, 0
	quadratic, err := s.pass(ctx, all, r, z, 1, func(b Batch) {
		s.Count, s.LogVariance = s.Count+float64(len(b.Values)), s.LogVariance+sumOfLogs(b.Variances)
	})
	if err != nil {
		return err
	}
	simd.Scale(r, -1)
	z0, r0, b := slices.Clone(z), slices.Clone(r), z[:s.Units.Size()]
	quadratic += simd.Dot(b, b)
	// The misfit per observation puts the goal in units of the true noise.
	goal, first := 1e-4*float64(size)*quadratic/s.Count, 0.0
	err = conjugate(func(y, x []float64) error {
		_, err := s.pass(ctx, all, y, x, 0, func(Batch) {})
		return err
	}, func(y, x []float64) error {
		copy(y, x)
		start.Precision.SolveRows(dense.Vector(y))
		start.Precision.SolveRowsTransposed(dense.Vector(y))
		return nil
	}, z, r, func(iteration int, energy float64) (bool, error) {
		first = max(first, energy)
		report(max(0, math.Log(first/energy)/math.Log(first/goal)))
		if iteration > 60 {
			return false, fmt.Errorf("%w in %d passes", ErrSlow, iteration)
		}
		return energy <= goal, nil
	})
	if err != nil {
		return err
	}
	for i := range z { // the objective fell by (z - z0)'(r0 + r)
		quadratic -= (z[i] - z0[i]) * (r0[i] + r[i])
	}
	moments := make([]float64, size+1)
	if err := s.Sums.MulSymmetric(ctx, moments, append(z, 0)); err != nil {
		return err
	}
	simd.Axpy(moments[:len(b)], 1, b)
	moments[size] = quadratic + simd.Dot(z, moments)
	copy(s.Sums.Row(size), moments)
	return nil
}
