package solve

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/dense"
)

// This file holds small problems on a line, and their textbook solutions by gonum.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// near compares in units of the largest wanted value, or of 1 if that is more.
func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	off := floats.Distance(got, want, math.Inf(1)) / max(floats.Norm(want, math.Inf(1)), 1)
	if floats.HasNaN(got) || !(off <= tolerance) {
		t.Errorf("%s: off by %g, over %g", what, off, tolerance)
	}
}

func nearFit(t *testing.T, got, want Fit, tolerance float64) {
	t.Helper()
	terms := func(f Fit) []float64 { return []float64{f.Quadratic, f.LogDet, float64(f.Freedom)} }
	near(t, "the terms of the evidence", terms(got), terms(want), tolerance)
}

func tabulate(rows, cols int, f func(i, j int) float64) dense.Matrix {
	m := dense.New(rows, cols)
	for at := range m.Data {
		m.Data[at] = f(at/cols, at%cols)
	}
	return m
}

func diagonalOf(m dense.Matrix) []float64 {
	return tabulate(1, m.Rows, func(_, i int) float64 { return m.At(i, i) }).Data
}

func toGonum(m dense.Matrix) *mat.Dense { return mat.NewDense(m.Rows, m.Cols, m.Clone().Data) }

func solveWithGonum(a dense.Matrix, b []float64) []float64 {
	var x mat.VecDense
	must(0, x.SolveVec(toGonum(a), mat.NewVecDense(len(b), b)))
	return x.RawVector().Data
}

func matern(a, b float64) float64 { r := 4 * math.Abs(a-b); return (1 + r) * math.Exp(-r) }

func cubic(a, b float64) float64 { return math.Pow(math.Abs(a-b), 3) }

// curve is noisy values on a line, under a polynomial trend of so many terms.
type curve struct {
	kernel           func(a, b float64) float64
	x, values, noise []float64
	terms            int
}

func newCurve(n, terms int, kernel func(a, b float64) float64) curve {
	rng, c := rand.New(rand.NewPCG(1, 5)), curve{kernel: kernel, terms: terms}
	for range n {
		x := rng.Float64()
		c.x, c.values = append(c.x, x), append(c.values, 3+2*x+math.Sin(7*x)+0.1*rng.NormFloat64())
		c.noise = append(c.noise, 0.01+0.02*rng.Float64())
	}
	return c
}

func (c curve) slice(from, to int) curve {
	c.x, c.values, c.noise = c.x[from:to], c.values[from:to], c.noise[from:to]
	return c
}

func (c curve) cross(a, b []float64) dense.Matrix {
	return tabulate(len(a), len(b), func(i, j int) float64 { return c.kernel(a[i], b[j]) })
}

func (c curve) trend(x []float64) dense.Matrix {
	return tabulate(c.terms, len(x), func(t, j int) float64 { return math.Pow(x[j], float64(t)) })
}

func (c curve) system() System {
	return System{
		Matrix: stored{c.cross(c.x, c.x), c.noise}, Values: c.values, Trend: NewTrend(c.trend(c.x)),
		Noisy: floats.Min(c.noise) > 0,
	}
}

// stored is a Matrix that is held in full.
type stored struct {
	signal dense.Matrix
	own    []float64
}

func (s stored) Len() int { return len(s.own) }

func (s stored) Signal(rows, cols []int) dense.Filler { return s.signal.Select(rows, cols) }

func (s stored) Fill(dst dense.Matrix, i, j int) {
	s.signal.Fill(dst, i, j)
	for k := max(i, j); k < min(i+dst.Rows, j+dst.Cols); k++ {
		dst.Row(k - i)[k-j] += s.own[k]
	}
}

func (s stored) Diagonals() (signal, own []float64) {
	return diagonalOf(s.signal), slices.Clone(s.own)
}

// reference is the solution of the bordered system [G + S, H'; H, 0], from its explicit inverse.
type reference struct {
	Solution
	Fit
	curve   curve
	inverse dense.Matrix
}

func (c curve) reference() reference {
	n, size, h := len(c.x), len(c.x)+c.terms, c.trend(c.x)
	bordered := dense.New(size, size)
	c.system().Fill(bordered.View(0, 0, n, n), 0, 0)
	h.Fill(bordered.View(n, 0, c.terms, n), 0, 0)
	dense.Transpose(bordered.View(0, n, n, c.terms), h)
	var inverse mat.Dense
	must(0, inverse.Inverse(toGonum(bordered)))
	r := reference{curve: c, inverse: tabulate(size, size, inverse.At)}
	z := r.inverse.View(0, 0, size, n).Apply(c.values)
	r.Solution = Solution{z[:n], z[n:]}

	// The determinant on the weights with H c = 0 is that of the bordered matrix over that of H H'.
	r.Fit = Fit{Quadratic: floats.Dot(r.Weights, c.values), Freedom: n - c.terms}
	r.LogDet, _ = mat.LogDet(toGonum(bordered))
	if c.terms > 0 {
		var gram mat.Dense
		gram.Mul(toGonum(h), toGonum(h).T())
		r.LogDet -= math.Log(mat.Det(&gram))
	}
	return r
}

// covariance is the posterior covariance of the function's values at a and b.
func (r reference) covariance(a, b float64) float64 {
	side := func(x ...float64) []float64 {
		return append(r.curve.cross(x, r.curve.x).Data, r.curve.trend(x).Data...)
	}
	return r.curve.kernel(a, b) - floats.Dot(side(a), r.inverse.Apply(side(b)))
}

func (r reference) leaveOneOut() (residuals, variances []float64) {
	for i, weight := range r.Weights {
		residuals, variances = append(residuals, weight/r.inverse.At(i, i)), append(variances, 1/r.inverse.At(i, i))
	}
	return residuals, variances
}

// mean evaluates a network that has its units at some points.
func (c curve) mean(s Solution, units, at []float64) []float64 {
	means := c.cross(at, units).Apply(s.Weights)
	c.trend(at).AddRows(means, 1, s.Coefficients)
	return means
}

var probes = []float64{-0.2, 0.13, 0.5, 0.77, 1.1}
