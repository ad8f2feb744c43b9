package dense

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const eps = 0x1p-52

// edges are sizes on both sides of every tile, block and chunk boundary.
var edges = []int{1, 2, 3, 5, 11, 12, 13, 23, 24, 25, 47, 48, 49, 95, 96, 97, 191, 192, 193, 255, 257, 313}

func random(rng *rand.Rand, rows, cols int) Matrix {
	m := Matrix{slices.Repeat([]float64{math.NaN()}, rows*(cols+3)), rows, cols, cols + 3}
	for i := range rows {
		for j := range cols {
			m.Row(i)[j] = rng.NormFloat64()
		}
	}
	return m
}

func asGonum(m Matrix) *mat.Dense { return mat.NewDense(m.Rows, m.Cols, m.Clone().Data) }

// conditioned returns a dense matrix with eigenvalues from 1 down to 1/condition.
func conditioned(rng *rand.Rand, n int, condition float64) (Matrix, []float64) {
	a, values := New(n, n), make([]float64, n)
	for i := range n {
		values[i] = math.Pow(condition, -float64(i)/float64(max(n-1, 1)))
		a.Row(i)[i] = values[i]
	}
	for range 6 {
		v := random(rng, 1, n).Row(0)
		floats.Scale(math.Sqrt2/floats.Norm(v, 2), v)
		w := a.Apply(v)
		floats.AddScaled(w, -floats.Dot(w, v)/2, v)
		for i := range n {
			floats.AddScaled(a.Row(i), -v[i], w)
			floats.AddScaled(a.Row(i), -w[i], v)
		}
	}
	return a, values
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestProductsMatchGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 60 {
		m, n, k := edges[rng.IntN(len(edges))], edges[rng.IntN(len(edges))], edges[rng.IntN(len(edges))]
		a, b, c := random(rng, m, k), random(rng, k, n), random(rng, m, n)
		var want mat.Dense
		want.Mul(asGonum(a), asGonum(b))
		want.Add(&want, asGonum(c))
		AddProduct(c, 2, a.N(), b)
		AddProduct(c, -0.5, a.Transposed().T(), b)
		AddOuter(c, -0.5, a, b.Transposed())
		if !mat.EqualApprox(asGonum(c), &want, 1e-11) || !math.IsNaN(c.Data[n]) {
			t.Fatalf("wrong product of %d x %d by %d x %d", m, k, k, n)
		}
	}
}

func TestSolvesMeetLAPACKsResidualTest(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, n := range append(edges, 1499, 1537) {
		if n > 1000 && testing.Short() {
			continue
		}
		for _, condition := range []float64{1e2, 1e12} {
			a, _ := conditioned(rng, n, condition)
			l := must(Cholesky(t.Context(), n, a.Fill))
			for _, count := range []int{1, 9} {
				b := random(rng, count, n)
				x := b.Clone()
				l.SolveRows(x)
				l.SolveRowsTransposed(x)
				for k := range count {
					rounding := mat.Norm(mat.NewDense(n, n, a.Data), 1) * floats.Norm(x.Row(k), 1) * eps
					ratio := floats.Distance(a.Apply(x.Row(k)), b.Row(k), 1) / rounding
					if !(ratio < 30) {
						t.Fatalf("size %d, condition %g: residual ratio %g", n, condition, ratio)
					}
				}
			}
		}
	}
}

func TestBulkSolvesEqualPlainOnes(t *testing.T) {
	if testing.Short() {
		t.Skip("large")
	}
	const n = 5*Wide + 100
	rng := rand.New(rand.NewPCG(9, 9))
	a, _ := conditioned(rng, n, 1e6)
	l, want := must(Cholesky(t.Context(), n, a.Fill)), random(rng, Wide, n).Clone()
	x, _ := BorrowPanels(l.Padded(), Wide)
	x.PackTransposed(want)
	must(l.Bulk(t.Context())).Solve(x)
	got := New(Wide, n)
	x.UnpackTransposed(got)
	l.SolveRows(want)
	if off := floats.Distance(got.Data, want.Data, 2) / floats.Norm(want.Data, 2); !(off < 1e-12) {
		t.Errorf("off by %g", off)
	}
}

func TestCholeskyRefuses(t *testing.T) {
	for _, bad := range []float64{-1, math.NaN(), math.Inf(1)} {
		a, _ := conditioned(rand.New(rand.NewPCG(3, 3)), 200, 10)
		a.Row(130)[130] = bad
		if _, err := Cholesky(t.Context(), 200, a.Fill); !errors.Is(err, ErrNotPositive) {
			t.Errorf("a diagonal of %v gives %v", bad, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Cholesky(ctx, 200, func(Matrix, int, int) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("a canceled factorization gives %v", err)
	}
}

func TestExtendEqualsAFreshFactor(t *testing.T) {
	a, _ := conditioned(rand.New(rand.NewPCG(4, 4)), 314, 1e3)
	want := must(Cholesky(t.Context(), 314, a.Fill))
	for _, n := range edges {
		for _, longer := range []int{n + 1, min(n+5, 314), 314} {
			x := a.View(longer-1, 0, 1, longer).Clone() // L^-1 of the last row of A is the last row of L
			got := must(must(Cholesky(t.Context(), n, a.Fill)).Extend(t.Context(), longer, a.Fill, x))
			for i := range longer {
				if !floats.EqualApprox(got.Row(i), want.Row(i), 1e-12) ||
					!floats.EqualApprox(x.Data, want.Row(longer-1), 1e-12) {
					t.Fatalf("from %d to %d rows: row %d differs", n, longer, i)
				}
			}
		}
	}
}

func TestInverseMatchesGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for _, n := range edges {
		a, values := conditioned(rng, n, 100)
		var want mat.Dense
		if err := want.Inverse(asGonum(a)); err != nil {
			t.Fatal(err)
		}
		l, total := must(Cholesky(t.Context(), n, a.Fill)), make([]float64, 2)
		err := l.SumOverInverse(t.Context(), total, func(sum []float64, block Matrix, i, j int) {
			for r := range block.Rows {
				for c := range min(block.Cols, i+r-j+1) {
					sum[0] += math.Abs(block.At(r, c) - want.At(i+r, j+c))
					sum[1]++
				}
			}
		})
		if err != nil || !(total[0] < 1e-8) || int(total[1]) != n*(n+1)/2 {
			t.Errorf("size %d: error %g over %g entries (%v)", n, total[0], total[1], err)
		}
		logDet := 0.0
		for i, d := range must(l.InverseDiagonal(t.Context())) {
			logDet += math.Log(values[i])
			if !(math.Abs(d-want.At(i, i)) < 1e-10) {
				t.Fatalf("size %d: wrong diagonal at %d", n, i)
			}
		}
		if math.Abs(l.LogDet()-logDet) > 1e-9 {
			t.Errorf("size %d: log det %g, want %g", n, l.LogDet(), logDet)
		}
	}
}

func TestReductionKeepsEigenvaluesAndSolves(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	for _, n := range append(edges, 500) {
		a, values := conditioned(rng, n, 1e6)
		r := must(Reduce(t.Context(), n, a.Fill))
		if got := must(r.Eigenvalues(t.Context())); !(floats.Distance(got, values, math.Inf(1)) < 1e-13) {
			t.Errorf("size %d: eigenvalues are off by %g", n, floats.Distance(got, values, math.Inf(1)))
		}
		b := random(rng, 1, n)
		x, l := b.Clone(), must(r.Factor(t.Context(), 0.1))
		r.ToBand(x)
		basis := New(n, n)
		must(r.Basis(t.Context())).Unpack(basis)
		if !floats.EqualApprox(basis.Apply(b.Row(0)), x.Data, 1e-12) {
			t.Errorf("size %d: the basis is not Q'", n)
		}
		l.SolveRows(x)
		want := b.Clone()
		must(Cholesky(t.Context(), n, Shifted(a.Fill, 0.1))).SolveRows(want)
		if !(math.Abs(floats.Norm(x.Data, 2)-floats.Norm(want.Data, 2)) < 1e-12) {
			t.Errorf("size %d: wrong shifted solve", n)
		}
	}
}

func TestPivotedFindsTheRank(t *testing.T) {
	const n, rank = 400, 130
	f := random(rand.New(rand.NewPCG(7, 7)), n, rank)
	a, diagonal := New(n, n), make([]float64, n)
	AddOuter(a, 1, f, f)
	for i := range n {
		diagonal[i] = a.At(i, i)
	}
	p := NewPivoted(a.Select, diagonal, n, 0)
	if err := p.Grow(t.Context(), n, 1e-8); err != nil || len(p.Pivots) != rank {
		t.Fatalf("rank %d (%v)", len(p.Pivots), err)
	}
	AddOuter(a, -1, p.Factor, p.Factor)
	if left := floats.Norm(a.Data, math.Inf(1)); !(left < 1e-8) {
		t.Errorf("F F' misses %g", left)
	}
	x, got, want := f.Row(0), make([]float64, rank), make([]float64, rank)
	f.AddRows(want, 1, f.Apply(x))
	gram := must(f.Gram(t.Context()))
	if err := gram.MulSymmetric(t.Context(), got, x); err != nil || !floats.EqualApprox(got, want, 1e-10) {
		t.Errorf("wrong F'F x (%v)", err)
	}
}

func TestPivotedFactorOfFullRankHasTheMatrixsTraces(t *testing.T) {
	const n = 700
	a, values := conditioned(rand.New(rand.NewPCG(9, 9)), n, 100)
	diagonal := make([]float64, n)
	for i := range n {
		diagonal[i] = a.At(i, i)
	}
	p, gram := NewPivoted(a.SelectSymmetric, diagonal, n, 0), New(n, n)
	must(0, p.Grow(t.Context(), n, 0))
	must(p.Factor.Gram(t.Context())).Fill(gram, 0, 0)
	// F'F has the eigenvalues of F F'.
	if got, want := floats.Norm(gram.Data, 2), floats.Norm(values, 2); !(math.Abs(got-want) < 1e-12*want) {
		t.Errorf("F'F has the norm %v, want %v", got, want)
	}
	if AddOuter(a, -1, p.Factor, p.Factor); !(floats.Norm(a.Data, math.Inf(1)) < 1e-13) {
		t.Errorf("F F' misses %g", floats.Norm(a.Data, math.Inf(1)))
	}
}

func TestSinglePrecisionProductsAreOffOnlyByRounding(t *testing.T) {
	rng := rand.New(rand.NewPCG(10, 10))
	for _, n := range append(edges, 1300) {
		f, a, x, got := random(rng, n, 5), New(n, n), random(rng, 1, n).Row(0), make([]float64, n)
		AddOuter(a, 1, f, f)
		check := func(name string, got, want []float64) {
			if off := floats.Distance(got, want, 2); !(off < 1e-6*floats.Norm(want, 2)) {
				t.Errorf("size %d: %s is off by %g", n, name, off)
			}
		}
		must(0, must(NewRounded(t.Context(), n, a.Fill)).Mul(t.Context(), got, x))
		check("the symmetric product", got, a.Apply(x))

		padded, inner := random(rng, n, 8).View(0, 0, n, 5), make([]float64, 8)
		f.Fill(padded, 0, 0)
		single := padded.Narrow()
		must(0, single.MulTransposed(t.Context(), inner, x))
		must(0, single.Mul(t.Context(), got, inner))
		check("F F' x", got, a.Apply(x))
	}
}

// cheap describes a well-conditioned matrix at almost no cost.
func cheap(n int) Filler {
	row := random(rand.New(rand.NewPCG(8, 8)), 1, 2*n).Row(0)
	return Shifted(func(dst Matrix, i, j int) {
		for r := range dst.Rows {
			copy(dst.Row(r), row[i+r+j:])
		}
	}, float64(n))
}

func BenchmarkFactorizations(b *testing.B) {
	ctx := b.Context()
	for _, n := range []int{250, 1000, 2000, 4000, 8000} {
		fill := cheap(n)
		run := func(name string, cubes float64, work func()) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					work()
				}
				b.ReportMetric(cubes*math.Pow(float64(n), 3)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
			})
		}
		run("cholesky", 1.0/3, func() { must(Cholesky(ctx, n, fill)).Release() })
		if n > 4000 {
			continue
		}
		l, r := must(Cholesky(ctx, n, fill)), must(Reduce(ctx, n, fill))
		run("inverse", 2.0/3, func() { must(0, l.SumOverInverse(ctx, nil, func([]float64, Matrix, int, int) {})) })
		run("reduce", 4.0/3, func() { must(Reduce(ctx, n, fill)) })
		run("basis", 4.0/3, func() { must(0, r.formBasis(ctx)) })
		run("eigenvalues", 0, func() { must(r.Eigenvalues(ctx)) })
	}
}
