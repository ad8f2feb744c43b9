// Package kerneltest checks what every kernel must do. A new kernel's test calls [Run].
package kerneltest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/kernel"
)

// Run checks a kernel on points in the unit cube of dim columns: symmetry,
// definiteness, and its slopes and gradients against finite differences, at
// zero distance too. The listed columns hold categories.
func Run(t *testing.T, k kernel.Kernel, dim int, categorical ...int) {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, 2))
	points := kernel.Points{Data: make([]float64, (dim+14)*dim), Len: dim + 11, Dim: dim, Stride: dim + 14}
	for c := range dim {
		for i := range points.Len {
			points.Column(c)[i] = 0.05 + 0.9*rng.Float64()
			if slices.Contains(categorical, c) {
				points.Column(c)[i] = float64(rng.IntN(3))
			}
		}
	}
	var sets []kernel.Points
	for _, columns := range [][]int{nil, {0}, {dim - 1}, {0, 0}, {0, dim - 1}} {
		if points.Derivative = columns; k.Differentiable(columns) {
			sets = append(sets, points)
		}
	}
	for _, a := range sets {
		checkDefinite(t, k, a)
		for _, b := range sets {
			name := fmt.Sprintf("derivatives %v and %v", a.Derivative, b.Derivative)
			if !mat.EqualApprox(block(k, a, b), block(k, b, a).T(), 1e-10) {
				t.Errorf("%s: not symmetric", name)
			}
			checkSlope(t, name, k, a, b)
			checkPullback(t, name, k, a, b.Slice(3, b.Len), rng)
		}
	}
}

// block fills a padded matrix that starts out as NaN.
func block(k kernel.Kernel, a, b kernel.Points) *mat.Dense {
	stride := b.Len + 2
	data := slices.Repeat([]float64{math.NaN()}, a.Len*stride)
	k.Block(kernel.Matrix{Data: data, Rows: a.Len, Cols: b.Len, Stride: stride}, a, b)
	return mat.DenseCopyOf(mat.NewDense(a.Len, stride, data).Slice(0, a.Len, 0, b.Len))
}

// checkDefinite allows for a spline, by testing only weights that cancel a linear trend.
func checkDefinite(t *testing.T, k kernel.Kernel, a kernel.Points) {
	t.Helper()
	trend := mat.NewDense(a.Len, a.Dim+1, slices.Repeat([]float64{1}, a.Len*(a.Dim+1)))
	for c := range a.Dim {
		trend.SetCol(c, a.Column(c))
	}
	var (
		qr         mat.QR
		q, reduced mat.Dense
		eigen      mat.EigenSym
	)
	qr.Factorize(trend)
	qr.QTo(&q)
	free, gram := q.Slice(0, a.Len, a.Dim+1, a.Len), block(k, a, a)
	reduced.Product(free.T(), gram, free)
	n, _ := reduced.Dims()
	if !eigen.Factorize(mat.NewSymDense(n, reduced.RawMatrix().Data), false) ||
		!(eigen.Values(nil)[0] > -1e-9*mat.Norm(gram, 1)-1e-300) {
		t.Errorf("derivative %v: not positive semidefinite", a.Derivative)
	}
}

// checkSlope compares a's last derivative with a central difference. At zero
// distance the highest derivative of a rough kernel has a kink, so the error
// there is of the order of the step.
func checkSlope(t *testing.T, name string, k kernel.Kernel, a, b kernel.Points) {
	t.Helper()
	if len(a.Derivative) == 0 {
		return
	}
	const step = 5e-7
	last := len(a.Derivative) - 1
	moved := func(by float64) *mat.Dense {
		p := a
		p.Data, p.Derivative = slices.Clone(a.Data), a.Derivative[:last]
		floats.AddConst(by, p.Column(a.Derivative[last]))
		return block(k, p, b)
	}
	got, want := block(k, a, b).RawMatrix().Data, moved(step).RawMatrix().Data
	floats.Sub(want, moved(-step).RawMatrix().Data)
	floats.Scale(0.5/step, want)
	off := floats.Distance(got, want, math.Inf(1))
	if floats.HasNaN(got) || !(off <= 3e-5*(floats.Norm(want, math.Inf(1))+1e-3)) {
		t.Errorf("%s: off by %g from a finite difference", name, off)
	}
}

func checkPullback(t *testing.T, name string, k kernel.Kernel, a, b kernel.Points, rng *rand.Rand) {
	t.Helper()
	const step = 1e-5
	weights := make([]float64, a.Len*b.Len)
	for i := range weights {
		weights[i] = rng.NormFloat64()
	}
	got := slices.Repeat([]float64{1}, len(k.Parameters()))
	k.Pullback(got, kernel.Matrix{Data: weights, Rows: a.Len, Cols: b.Len, Stride: b.Len}, a, b)
	size := mat.Norm(block(k, a, b), 2)
	for p := range got {
		moved := func(by float64) float64 {
			values := k.Parameters()
			values[p] *= math.Exp(by)
			return floats.Dot(weights, block(k.WithParameters(values), a, b).RawMatrix().Data)
		}
		want := (moved(step) - moved(-step)) / (2 * step)
		if !(math.Abs(got[p]-1-want) <= 1e-6*(math.Abs(want)+size+1e-6)) {
			t.Errorf("%s: the gradient by parameter %d is %g, want %g", name, p, got[p]-1, want)
		}
	}
}
