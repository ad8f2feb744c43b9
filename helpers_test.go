package kernfit_test

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

var background = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 99)) }

func specOf(yaml string) kernfit.Spec { return must(kernfit.ReadSpec(strings.NewReader(yaml))) }

// wave is a smooth function of one or more inputs in the unit cube.
func wave(x []float64) float64 {
	if len(x) == 1 {
		return math.Sin(6 * x[0])
	}
	return math.Sin(4*x[0]) + x[0]*x[1] + math.Cos(3*x[1])
}

// measure samples f at uniform points, with Gaussian noise.
func measure(rng *rand.Rand, n, dim int, noise float64, f func([]float64) float64) (*mat.Dense, []float64) {
	x, y := mat.NewDense(n, dim, nil), make([]float64, n)
	for i := range n {
		for c := range dim {
			x.Set(i, c, rng.Float64())
		}
		y[i] = f(x.RawRowView(i)) + noise*rng.NormFloat64()
	}
	return x, y
}

func fit(x mat.Matrix, y []float64, yaml string, options ...kernfit.Option) *kernfit.Model {
	return must(kernfit.Fit(background, kernfit.Matrix(x, y), specOf(yaml), options...))
}

// predict describes the function itself.
func predict(m *kernfit.Model, x mat.Matrix) *kernfit.Prediction {
	return must(m.Predict(background, kernfit.Matrix(x, nil), kernfit.WithoutNoise()))
}

func rmse(a, b []float64) float64 { return floats.Distance(a, b, 2) / math.Sqrt(float64(len(a))) }

// near fails unless got is within a tolerance of want, everywhere.
func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if off := floats.Distance(got, want, math.Inf(1)); floats.HasNaN(got) || !(off <= tolerance) {
		t.Errorf("%s is off by %g, over %g", what, off, tolerance)
	}
}

func nearly(t *testing.T, what string, got, want, relative float64) {
	t.Helper()
	if !(math.Abs(got-want) <= relative*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func mentions(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q does not mention %q", text, word)
		}
	}
}

func refused(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("got %v, want an error that mentions %q", err, words)
		return
	}
	mentions(t, err.Error(), words...)
}

func notes(m *kernfit.Model) string { return strings.Join(m.Notes(), "\n") }

func saved(m *kernfit.Model) []byte {
	var file bytes.Buffer
	must(0, m.Save(&file))
	return file.Bytes()
}

func reloaded(m *kernfit.Model) *kernfit.Model { return must(kernfit.Load(bytes.NewReader(saved(m)))) }

func with(t *kernfit.Table, columns ...kernfit.Column) *kernfit.Table {
	return &kernfit.Table{Columns: append(columns, t.Columns...)}
}

func part(x *mat.Dense, y []float64, from, to int) *kernfit.Table {
	return kernfit.Matrix(x.Slice(from, to, 0, x.RawMatrix().Cols), y[from:to])
}

// gram evaluates a function of the distance between the rows of a and b.
func gram(a, b *mat.Dense, k func(r float64) float64) *mat.Dense {
	g := mat.NewDense(a.RawMatrix().Rows, b.RawMatrix().Rows, nil)
	g.Apply(func(i, j int, _ float64) float64 { return k(floats.Distance(a.RawRowView(i), b.RawRowView(j), 2)) }, g)
	return g
}

func gaussian(length float64) func(float64) float64 {
	return func(r float64) float64 { return math.Exp(-r * r / (2 * length * length)) }
}

func shifted(a mat.Matrix, by float64) *mat.Dense {
	b := mat.DenseCopyOf(a)
	for i := range b.RawMatrix().Rows {
		b.Set(i, i, b.At(i, i)+by)
	}
	return b
}

// linearTerms returns 1 and the coordinates, a column each.
func linearTerms(x *mat.Dense) *mat.Dense {
	n, dim := x.Dims()
	h := mat.NewDense(n, dim+1, nil)
	h.Apply(func(i, j int, _ float64) float64 {
		if j == 0 {
			return 1
		}
		return x.At(i, j-1)
	}, h)
	return h
}

// krige solves the textbook system [S H; H' 0] with gonum. cross has a column for
// each point and terms a row; with no trend, h and terms are nil.
func krige(s, h, cross, terms *mat.Dense, y []float64, prior float64) (means, sds []float64) {
	system, right := s, cross
	if h != nil {
		_, p := h.Dims()
		var top, bottom mat.Dense
		top.Augment(s, h)
		bottom.Augment(h.T(), mat.NewDense(p, p, nil))
		system, right = &mat.Dense{}, &mat.Dense{}
		system.Stack(&top, &bottom)
		right.Stack(cross, terms.T())
	}
	var weights mat.Dense
	must(0, weights.Solve(system, right))
	for j := range cross.RawMatrix().Cols {
		w := mat.Col(nil, j, &weights)
		means = append(means, floats.Dot(w[:len(y)], y))
		sds = append(sds, math.Sqrt(prior-floats.Dot(w, mat.Col(nil, j, right))))
	}
	return means, sds
}

// long marks a test that the race detector or the plain Go path would make too slow.
func long(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("long")
	}
}
