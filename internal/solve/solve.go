// Package solve finds the weights c and trend coefficients b of
//
//	(G + S) c + H' b = v,    H c = 0,
//
// with a file for each way of doing so. It sees only matrices that hand out
// blocks, and knows nothing of kernels, slopes or averages.
package solve

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/simd"
)

// Eps is the spacing of floating-point numbers at 1.
const Eps = 0x1p-52

// Matrix is a symmetric matrix G + S.
type Matrix interface {
	Len() int
	Fill(dst dense.Matrix, i, j int)
	// Signal describes some rows and columns (nil for all), less the noise that
	// each observation has to itself.
	Signal(rows, cols []int) dense.Filler
	// Diagonals returns the diagonal of Signal, and that noise.
	Diagonals() (signal, own []float64)
}

// System is a matrix with its trend and values.
type System struct {
	Matrix
	Values []float64
	Trend  Trend
	// Conditional says that the matrix is positive only on weights with H c = 0.
	Conditional bool
	// Mixed says that the observations are not all in one unit.
	Mixed bool
	// Noisy says that every observation has noise of its own.
	Noisy bool
}

// Trend is an orthonormal basis of the trend's terms at the observations.
type Trend struct {
	Basis dense.Matrix // a row for each direction
	Map   dense.Matrix // Basis = Map H
}

// NewTrend finds the basis for terms H, which have a row each. Terms that depend
// on one another are ordinary: they give fewer directions.
func NewTrend(terms dense.Matrix) Trend {
	count := terms.Rows
	if count == 0 || terms.Cols == 0 {
		return Trend{dense.New(0, terms.Cols), dense.New(0, count)}
	}
	q, scales := terms.Clone(), make([]float64, count)
	for t := range count {
		if norm := math.Sqrt(simd.Dot(q.Row(t), q.Row(t))); norm > 0 {
			scales[t] = 1 / norm
		}
		simd.Scale(q.Row(t), scales[t])
	}
	l, plain := orthonormalize(q, 1e-14), true
	for t := range count {
		plain = plain && l.At(t, t) > 1e-3
	}
	if plain { // the scaled H = L q has full rank by a wide margin
		inverse := dense.New(count, count)
		for t, scale := range scales {
			inverse.Row(t)[t] = scale
		}
		substitute(inverse, l)
		return Trend{q, inverse}
	}
	// With L = U diag(s) V', the basis is V' q.
	var svd mat.SVD
	if !svd.Factorize(mat.NewDense(count, count, l.Data), mat.SVDThin) {
		return Trend{dense.New(0, terms.Cols), dense.New(0, count)}
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	singular := slices.DeleteFunc(svd.Values(nil), func(s float64) bool { return s < 1e-9 })
	trend := Trend{dense.New(len(singular), terms.Cols), dense.New(len(singular), count)}
	for k, s := range singular {
		q.AddRows(trend.Basis.Row(k), 1, mat.Col(nil, k, &v))
		for t := range count {
			trend.Map.Row(k)[t] = u.At(t, k) * scales[t] / s
		}
	}
	return trend
}

// orthonormalize replaces the rows of q by orthonormal ones, or by zeros where
// less than tolerance is left, and returns the lower triangular L with old q = L q.
func orthonormalize(q dense.Matrix, tolerance float64) dense.Matrix {
	l := dense.New(q.Rows, q.Rows)
	for t := range q.Rows {
		row, earlier := q.Row(t), q.View(0, 0, t, q.Cols)
		for range 2 { // the second pass removes what rounding left
			simd.Axpy(l.Row(t)[:t], 1, project(row, earlier))
		}
		if norm := math.Sqrt(simd.Dot(row, row)); norm > tolerance {
			l.Row(t)[t] = norm
			simd.Scale(row, 1/norm)
		} else {
			clear(row)
		}
	}
	return l
}

// substitute replaces x by L^-1 x.
func substitute(x, l dense.Matrix) {
	for k := range x.Rows {
		x.View(0, 0, k, x.Cols).AddRows(x.Row(k), -1, l.Row(k))
		simd.Scale(x.Row(k), 1/l.At(k, k))
	}
}

// project removes from x its components along orthonormal rows, and returns them.
func project(x []float64, basis dense.Matrix) []float64 {
	along := basis.Apply(x)
	basis.AddRows(x, -1, along)
	return along
}

// Rank is the number of directions.
func (t Trend) Rank() int { return t.Map.Rows }

// Fit returns the least-squares coefficients of the terms, and what they leave of v.
func (t Trend) Fit(v []float64) (coefficients, rest []float64) {
	rest, coefficients = slices.Clone(v), make([]float64, t.Map.Cols)
	for range 2 {
		t.Map.AddRows(coefficients, 1, project(rest, t.Basis))
	}
	return coefficients, rest
}

// plusProduct describes A + alpha u' v.
func plusProduct(fill dense.Filler, alpha float64, u, v dense.Matrix) dense.Filler {
	if u.Rows == 0 || alpha == 0 {
		return fill
	}
	return func(dst dense.Matrix, i, j int) {
		fill(dst, i, j)
		dense.AddProduct(dst, alpha, u.View(0, i, u.Rows, dst.Rows).T(), v.View(0, j, v.Rows, dst.Cols))
	}
}

// Fit holds the terms of the log evidence.
type Fit struct {
	Quadratic float64 // v' A v, with A the inverse restricted to H c = 0
	LogDet    float64 // of the matrix so restricted
	Freedom   int     // the observations that the trend leaves over
}

// Scale is the factor on G + S that makes the values most likely.
func (f Fit) Scale() float64 { return f.Quadratic / float64(max(f.Freedom, 1)) }

// LogEvidence is the restricted log marginal likelihood under scale (G + S).
func (f Fit) LogEvidence(scale float64) float64 {
	return -(f.Quadratic/scale + f.LogDet + float64(f.Freedom)*math.Log(2*math.Pi*scale)) / 2
}

// Solution is what every solver finds.
type Solution struct {
	Weights      []float64
	Coefficients []float64 // of the trend's terms
}

// regress projects the other rows out of the first, leaving them orthonormal. It
// adds the trend so found to coefficients and its terms to the fit, and returns
// the map from the trend's terms to the orthonormal rows' coordinates.
func (f *Fit) regress(white, trendMap dense.Matrix, coefficients []float64) dense.Matrix {
	residual, basis, toUnit := white.Row(0), white.View(1, 0, white.Rows-1, white.Cols), trendMap.Clone()
	l := orthonormalize(basis, 0)
	substitute(toUnit, l)
	for k := range basis.Rows {
		f.LogDet += 2 * math.Log(l.At(k, k))
	}
	toUnit.AddRows(coefficients, 1, project(residual, basis))
	f.Quadratic = simd.Dot(residual, residual)
	return toUnit
}
