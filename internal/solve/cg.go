package solve

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/simd"
)

// operator sets y to a linear function of x.
type operator func(y, x []float64) error

// conjugate improves x, given its residual r, until done says so. done sees the
// iteration and r' M^-1 r, where M is the preconditioner.
func conjugate(apply, precondition operator, x, r []float64, done func(iteration int, energy float64) (bool, error)) error {
	z, direction, image := make([]float64, len(x)), make([]float64, len(x)), make([]float64, len(x))
	for iteration, last := 0, math.Inf(1); ; iteration++ {
		if err := precondition(z, r); err != nil {
			return err
		}
		energy := simd.Dot(r, z)
		if stop, err := done(iteration, energy); stop || err != nil {
			return err
		}
		simd.Scale(direction, energy/last)
		simd.Axpy(direction, 1, z)
		if err := apply(image, direction); err != nil {
			return err
		}
		curvature := simd.Dot(direction, image)
		if !(curvature > 0 && energy > 0) {
			return ErrSingular
		}
		simd.Axpy(x, energy/curvature, direction)
		simd.Axpy(r, -energy/curvature, image)
		last = energy
	}
}

// ErrSlow reports conjugate gradients that did not, or would not, converge in time.
var ErrSlow = errors.New("conjugate gradients did not converge")

// Iterative solves a system by conjugate gradients, on the weights with H c = 0.
// It is preconditioned by the exact solution for F F' + D, where F is a randomly
// pivoted partial Cholesky factor and the diagonal D holds the noise and what F misses.
type Iterative struct {
	system  System
	stored  *dense.Triangle // the matrix, if there is room for it
	store   bool
	columns dense.Matrix    // D^-1/2 [F, the trend's basis]
	roots   []float64       // D^-1/2
	core    *dense.Triangle // the factor of columns' columns + diag(I, 0)
	trace   float64
	// Missed is the sum, over the observations, of what F misses in units of their noise.
	Missed float64
}

// IterativeBytes is the memory for a preconditioner of some rank.
func IterativeBytes(n, rank int) int64 {
	return 8*int64(n)*int64(rank+80) + 2*dense.TriangleBytes(rank) + 8*1024*int64(rank)
}

// NewIterative builds the preconditioner. With store, the first solve keeps the
// matrix; without, every product makes it anew.
func NewIterative(ctx context.Context, s System, rank int, store bool, seed uint64) (*Iterative, error) {
	n, trend := s.Len(), s.Trend.Basis
	signal, own := s.Diagonals()
	it := &Iterative{system: s, store: store, roots: make([]float64, n), trace: floats.Sum(signal) + floats.Sum(own)}
	pivoted := dense.NewPivoted(s.Signal, slices.Clone(signal), rank+trend.Rows, seed)
	report := progress.Large(ctx, "preconditioning", n)
	// Once F misses less than the noise in all, more columns gain nothing.
	tolerance := max(slices.Min(own)/float64(n), 1e-12*slices.Max(signal))
	for grown := 0; grown < rank; {
		grown = min(rank, grown+4*dense.Strip)
		if err := pivoted.Grow(ctx, grown, tolerance); err != nil {
			return nil, err
		}
		report(math.Pow(float64(grown)/float64(rank), 2) / 2)
	}
	rank, it.columns = pivoted.Factor.Cols, pivoted.Factor
	it.columns.Cols += trend.Rows
	dense.Transpose(it.columns.View(0, rank, n, trend.Rows), trend)
	for i := range n {
		noise, missed := max(own[i], 1e-9*signal[i], 1e-300), max(pivoted.Residual[i], 0)
		it.Missed += missed / noise
		it.roots[i] = 1 / math.Sqrt(noise+missed)
		simd.Scale(it.columns.Row(i), it.roots[i])
	}
	gram, err := it.columns.Gram(ctx)
	if err != nil {
		return nil, err
	}
	defer gram.Release()
	it.core, err = factorWithPrior(ctx, gram, gram.Size(), rank)
	return it, err
}

// factorWithPrior factors the corner of some sums plus diag(I, 0): a unit prior
// on the first unknowns, and a flat one on the rest.
func factorWithPrior(ctx context.Context, sums *dense.Triangle, size, first int) (*dense.Triangle, error) {
	// A part of the data may not determine the whole trend, so flat is not quite 0.
	flat := 1e-100
	for k := first; k < size; k++ {
		flat = max(flat, 1e-14*sums.Diagonal(k))
	}
	l, err := dense.Cholesky(progress.Mute(ctx), size, func(dst dense.Matrix, i, j int) {
		sums.Fill(dst, i, j)
		for k := max(i, j); k < min(i+dst.Rows, j+dst.Cols); k++ {
			if k < first {
				dst.Row(k - i)[k-j]++
			} else {
				dst.Row(k - i)[k-j] += flat
			}
		}
	})
	if errors.Is(err, dense.ErrNotPositive) {
		return nil, ErrSingular
	}
	return l, err
}

// precondition is Woodbury's identity.
func (it *Iterative) precondition(ctx context.Context, z, r []float64) error {
	const rows = 1024
	n, inner := len(r), make([]float64, it.columns.Cols)
	simd.Mul(z, r, it.roots)
	err := parallel.Sum(ctx, inner, (n+rows-1)/rows, func(task int, sum []float64) {
		it.columns.View(task*rows, 0, min(rows, n-task*rows), len(sum)).AddRows(sum, 1, z[task*rows:])
	})
	if err != nil {
		return err
	}
	it.core.SolveRows(dense.Vector(inner))
	it.core.SolveRowsTransposed(dense.Vector(inner))
	err = parallel.Ranges(ctx, n, rows, func(from, to int) {
		for i := from; i < to; i++ {
			z[i] = (z[i] - simd.Dot(it.columns.Row(i), inner)) * it.roots[i]
		}
	})
	project(z, it.system.Trend.Basis)
	return err
}

// multiply sets y = (G + S) x.
func (it *Iterative) multiply(ctx context.Context, y, x []float64) error {
	n := len(x)
	if it.store && it.stored == nil {
		it.stored = dense.NewTriangle(n)
		if err := it.stored.Set(ctx, it.system.Fill); err != nil {
			return err
		}
	}
	if it.store {
		return it.stored.MulSymmetric(ctx, y, x)
	}
	const height, width = dense.Strip, 3 * dense.Strip
	strips := (n + height - 1) / height
	return parallel.Sum(ctx, y, strips, func(task int, sum []float64) {
		top := (strips - 1 - task) * height
		block, buffer := dense.Borrow(min(height, n-top), width)
		defer buffer.Release()
		for j := 0; j < top+block.Rows; j += width {
			block.Cols = min(width, top+block.Rows-j)
			it.system.Fill(block, top, j)
			for r := range block.Rows {
				i, row := top+r, block.Row(r)
				sum[i] += simd.DotAxpy(row[:min(len(row), i-j)], x[j:], sum[j:], x[i])
				if i-j < len(row) {
					sum[i] += row[i-j] * x[i]
				}
			}
		}
	})
}

// Release gives back the stored matrix.
func (it *Iterative) Release() {
	if it.stored != nil {
		it.stored.Release()
	}
}

// Goal says when to stop.
type Goal struct {
	// Tolerance is the relative residual to reach. Zero asks for the accuracy of
	// a direct solver: a residual within rounding of the matrix times the weights.
	Tolerance  float64
	Iterations int
	// Impatient gives up as soon as the pace shows that Iterations will not do.
	Impatient bool
	// Start holds weights to begin from, or is nil.
	Start []float64
	// Without lists observations to leave out, whose weights stay zero.
	Without []int
}

// Solve returns a solution whose true residual meets the goal.
func (it *Iterative) Solve(ctx context.Context, goal Goal) (solution Solution, err error) {
	s, n := it.system, it.system.Len()
	trend := s.Trend
	leaveOut := func(x []float64) {
		for _, i := range goal.Without {
			x[i] = 0
		}
	}
	if goal.Without != nil {
		kept := trend.Basis.Clone()
		for k := range kept.Rows {
			leaveOut(kept.Row(k))
		}
		trend = NewTrend(kept)
		combined := dense.New(trend.Rank(), s.Trend.Map.Cols)
		dense.AddProduct(combined, 1, trend.Map.N(), s.Trend.Map)
		trend.Map = combined
	}
	// restricted confines an operator to the weights that may be used.
	restricted := func(f func(context.Context, []float64, []float64) error) operator {
		return func(y, x []float64) error {
			err := f(ctx, y, x)
			leaveOut(y)
			project(y, trend.Basis)
			return err
		}
	}
	c, r := make([]float64, n), slices.Clone(s.Values)
	leaveOut(r)
	solution.Coefficients, r = trend.Fit(r)
	size := floats.Norm(r, 2)
	target := func() float64 {
		if goal.Tolerance > 0 {
			return goal.Tolerance * size
		}
		return min(4*Eps*it.trace*floats.Norm(c, 2), 1e-8*size)
	}
	// measure replaces the running residual, which drifts, by the true one.
	measure := func() error {
		if err := it.multiply(ctx, r, c); err != nil {
			return err
		}
		floats.SubTo(r, s.Values, r)
		leaveOut(r)
		solution.Coefficients, r = trend.Fit(r)
		return nil
	}
	if copy(c, goal.Start) > 0 {
		leaveOut(c)
		project(c, trend.Basis)
		err = measure()
	}
	report, used, early := progress.Large(ctx, "iterating", n), 0, 0.0
	for err == nil && floats.Norm(r, 2) > target() {
		err = conjugate(restricted(it.multiply), restricted(it.precondition), c, r, func(int, float64) (bool, error) {
			left := floats.Norm(r, 2)
			if left <= target()*0.9 {
				return true, nil
			}
			report(max(math.Log(left/size)/math.Log(target()/size), 0))
			if used++; used == 3 {
				early = left
			}
			hopeless := goal.Impatient && used >= 8 && math.Log(early/left)*float64(goal.Iterations-3) < math.Log(early/target())*float64(used-3)
			if used > goal.Iterations || hopeless {
				return false, fmt.Errorf("%w: the relative residual is %.1e after %d iterations", ErrSlow, left/size, used-1)
			}
			return false, nil
		})
		if err == nil {
			err = measure()
		}
	}
	solution.Weights = c
	return solution, err
}
