package functional

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/kernel"
)

// term is one term of a functional, written out. The tests compare a Set with plain sums over these.
type term struct {
	weight     float64
	point      []float64
	derivative []int
}

func (t term) points() kernel.Points {
	return kernel.Points{Data: t.point, Len: 1, Dim: len(t.point), Stride: 1, Derivative: t.derivative}
}

func build(functionals [][]term) Set {
	var b Builder
	for _, terms := range functionals {
		for _, t := range terms {
			b.Add(t.weight, t.point, t.derivative)
		}
		b.End()
	}
	return b.Set()
}

// assorted returns values, slopes, short weighted sums and one sum longer than a chunk, as a set and written out.
func assorted() (Set, [][]term) {
	rng := rand.New(rand.NewPCG(1, 2))
	point := func() []float64 { return []float64{rng.Float64(), rng.Float64()} }
	var values, slopes, sums [][]term
	for range 9 {
		values = append(values, []term{{1, point(), nil}})
		slopes = append(slopes, []term{{1, point(), []int{1}}})
	}
	for _, count := range []int{1, 3, 2, chunkCols + 40, 5} {
		var terms []term
		for t := range count {
			derivative := [][]int{nil, {0}, {1, 0}}[min(t, 3)%3]
			terms = append(terms, term{rng.NormFloat64(), point(), derivative})
		}
		sums = append(sums, terms)
	}
	return Concat(build(values), build(sums), Set{}, build(slopes)), slices.Concat(values, sums, slopes)
}

// exponential is exp(rates . x).
type exponential []float64

func (rates exponential) Evaluate(dst []float64, p kernel.Points) {
	for i := range dst {
		dst[i] = math.Exp(floats.Dot(rates, Point(p, i)))
		for _, c := range p.Derivative {
			dst[i] *= rates[c]
		}
	}
}

func apply(s Set, f Function) []float64 {
	values := make([]float64, s.Len)
	s.Apply(values, f)
	return values
}

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s: %v, want %v", what, got, want)
	}
}

func TestSlicesAndSubsetsKeepEachFunctional(t *testing.T) {
	set, written := assorted()
	f, want := exponential{0.7, -1.3}, make([]float64, len(written))
	for i, terms := range written {
		for _, term := range terms {
			want[i] += term.weight * apply(At(term.points()), f)[0]
		}
	}
	near(t, "the set", apply(set, f), want, 1e-13)
	near(t, "the simplified set", apply(set.Simplified(), f), want, 1e-13)
	rng := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		from := rng.IntN(set.Len)
		to := from + rng.IntN(set.Len-from+1)
		near(t, "a slice", apply(set.Slice(from, to), f), want[from:to], 1e-13)

		var index []int
		var picked []float64
		for range rng.IntN(12) { // in any order, and with repeats
			i := rng.IntN(set.Len)
			index, picked = append(index, i), append(picked, want[i])
		}
		near(t, "a subset", apply(set.Subset(index), f), picked, 1e-13)
	}
}

func TestEachFunctionalIsLocatedAtOneOfItsPoints(t *testing.T) {
	set, written := assorted()
	for i, terms := range written {
		at := Point(set.Locations(), i)
		if !slices.ContainsFunc(terms, func(t term) bool { return slices.Equal(t.point, at) }) {
			t.Errorf("functional %d is located at %v", i, at)
		}
	}
	if !set.Spread() || set.Slice(0, 11).Spread() {
		t.Error("only a functional with two terms of one derivative is spread")
	}
}

var smooth = kernel.Gaussian([]kernel.Axis{{Column: 0}, {Column: 1}}).WithParameters([]float64{1.3, 0.6, 0.9})

func covarianceOf(a, b []term) (sum float64) {
	entry := dense.New(1, 1)
	for _, s := range a {
		for _, t := range b {
			smooth.Block(kernel.Matrix(entry), s.points(), t.points())
			sum += s.weight * t.weight * entry.Data[0]
		}
	}
	return sum
}

func TestCovariancesAreDoubleSumsOverTerms(t *testing.T) {
	set, written := assorted()
	n, c := set.Len, Covariance{smooth, set, set}
	want, variances, x := dense.New(n, n), make([]float64, n), floats.Span(make([]float64, n), -1, 2)
	for i := range n {
		for j := range n {
			want.Row(i)[j] = covarianceOf(written[i], written[j])
		}
		variances[i] = want.At(i, i)
	}
	for _, b := range [][4]int{{0, 0, n, n}, {2, 3, 4, 5}, {7, 11, 6, 9}, {15, 1, 8, 7}, {12, 12, 1, 1}} {
		got := dense.New(b[2], b[3])
		floats.AddConst(math.NaN(), got.Data) // Fill must write every entry.
		c.Fill(got, b[0], b[1])
		near(t, "a block", got.Data, want.View(b[0], b[1], b[2], b[3]).Clone().Data, 1e-11)
	}
	near(t, "the variances", Variances(smooth, set), variances, 1e-11)
	near(t, "the variances of values", Variances(smooth, set.Slice(0, 9)), variances[:9], 1e-11)

	product := make([]float64, n-5)
	c.Dot(product, 5, x)
	near(t, "the product", product, want.Apply(x)[5:], 1e-11)
	near(t, "the network at a point", []float64{set.At(smooth, written[0][0].points(), x)}, want.Apply(x)[:1], 1e-11)
}

func TestPullbackMatchesFiniteDifferences(t *testing.T) {
	const i, j, step = 5, 2, 1e-5
	set, _ := assorted()
	weights, block := dense.New(14, 19), dense.New(14, 19)
	floats.Span(weights.Data, -1, 2)
	sum := func(parameter int, by float64) float64 {
		values := slices.Clone(smooth.Parameters())
		values[parameter] *= math.Exp(by)
		Covariance{smooth.WithParameters(values), set, set}.Fill(block, i, j)
		return floats.Dot(block.Data, weights.Data)
	}
	got, want := make([]float64, 3), make([]float64, 3)
	for p := range want {
		want[p] = (sum(p, step) - sum(p, -step)) / (2 * step)
	}
	Covariance{smooth, set, set}.Pullback(got, weights, i, j)
	near(t, "the gradient", got, want, 1e-7)
}
