package impute

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/kernel"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.6g, want %.6g", what, got, want)
	}
}

func copies(n int, x ...float64) kernel.Points {
	p := functional.NewPoints(n, len(x))
	for c, v := range x {
		copy(p.Column(c), slices.Repeat([]float64{v}, n))
	}
	return p
}

func TestBlanksFollowTheConditionalGaussian(t *testing.T) {
	rng, blank := rand.New(rand.NewPCG(1, 2)), math.NaN()
	covariance := mat.NewSymDense(3, []float64{1, 0.8, -0.4, 0.8, 1, -0.7, -0.4, -0.7, 1})
	normal, _ := distmv.NewNormal(make([]float64, 3), covariance, rng)
	rows := functional.NewPoints(3000, 3)
	for i := range rows.Len {
		x := normal.Rand(nil)
		x[2] = math.Exp(3 * x[2]) // The scale must not matter.
		for c, v := range x {
			if rows.Column(c)[i] = v; rng.Float64() < 0.2 {
				rows.Column(c)[i] = blank
			}
		}
	}
	im := New(rows, []int{0, 1, 2})
	want, _ := normal.ConditionNormal([]int{0}, []float64{1}, nil)
	var spread mat.SymDense
	want.CovarianceMatrix(&spread)

	filled := copies(1, 1, blank, blank)
	im.Fill(filled, 0)
	near(t, "the given input", filled.At(0, 0), 1, 0)
	near(t, "the first median", filled.At(0, 1), want.Mean(nil)[0], 0.06)
	near(t, "the second median", math.Log(filled.At(0, 2))/3, want.Mean(nil)[1], 0.06)

	drawn := copies(Draws, 1, blank, blank)
	im.Scatter(drawn, 0)
	draws := [][]float64{drawn.Column(1), drawn.Column(2)}
	for d, v := range draws[1] {
		draws[1][d] = math.Log(v) / 3
	}
	for a := range draws {
		near(t, "a mean of the draws", stat.Mean(draws[a], nil), want.Mean(nil)[a], 0.06)
		for b := range draws {
			got := stat.Covariance(draws[a], draws[b], nil) * (Draws - 1) / Draws
			near(t, "a covariance of the draws", got, spread.At(a, b), 0.06)
		}
	}
}

func TestTheDesignIsUncorrelated(t *testing.T) {
	for a := range design {
		near(t, "a sum", floats.Sum(design[a][:]), 0, 1e-12)
		near(t, "a variance", floats.Dot(design[a][:], design[a][:])/Draws, 1, 1e-12)
		for b := range a {
			near(t, "a covariance", floats.Dot(design[a][:], design[b][:]), 0, 1e-12)
		}
	}
}

func TestFillingsStayWithinOddData(t *testing.T) {
	blank := math.NaN()
	// One column is a copy, one is constant, and one is all blank.
	rows := kernel.Points{Len: 4, Dim: 4, Stride: 4, Data: []float64{
		1, 2, 3, 4, 1, blank, 3, 4, 7, 7, 7, 7, blank, blank, blank, blank,
	}}
	if got := Incomplete(kernel.Points{Len: 4, Dim: 3, Stride: 4, Data: rows.Data}); !slices.Equal(got, []int{1}) {
		t.Errorf("rows %v are incomplete, want only 1", got)
	}
	drawn := copies(Draws, 1e9, blank, blank, blank)
	New(rows, []int{0, 1, 2, 3}).Scatter(drawn, 0)
	for d := range Draws {
		near(t, "the copy", drawn.At(d, 1), 2.5, 1.5)
		near(t, "the constant", drawn.At(d, 2), 7, 0)
		near(t, "the empty column", drawn.At(d, 3), 0, 0)
	}
}
