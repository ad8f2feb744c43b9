package kernfit_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit"
)

const roughMap = "kernel: {matern: {nu: 1.5, length: 0.3, variance: 1}}\nnoise: {sd: 0.2}\n"

func TestDrawsHaveTheTextbookCovariance(t *testing.T) {
	x, y := measure(seeded(1), 8, 1, 0.1, wave)
	m := fit(x, y, "kernel: {gaussian: {length: 0.2, variance: 1}}\nnoise: {sd: 0.1}\ntrend: none")
	at, k := mat.NewDense(4, 1, []float64{0.1, 0.25, 1.2, 1.2}), gaussian(0.2)
	draws := must(m.Sample(background, kernfit.Matrix(at, nil), 20_000))
	var (
		got           mat.SymDense
		weights, want mat.Dense
	)
	stat.CovarianceMatrix(&got, mat.NewDense(len(draws), 4, slices.Concat(draws...)), nil)
	must(0, weights.Solve(shifted(gram(x, x, k), 0.01), gram(x, at, k)))
	want.Mul(gram(at, x, k), &weights)
	want.Sub(gram(at, at, k), &want)
	for i := range 4 {
		for j := range 4 {
			scale := math.Sqrt(want.At(i, i) * want.At(j, j))
			near(t, "a correlation", []float64{got.At(i, j) / scale}, []float64{want.At(i, j) / scale}, 0.04)
		}
	}
	near(t, "a repeated point", draws[0][2:3], draws[0][3:], 1e-6)
}

func TestDrawsAtManyPointsHaveThePredictedSD(t *testing.T) {
	long(t)
	x, y := measure(seeded(2), 300, 2, 0.2, wave)
	for _, solver := range []string{"solver: cholesky", "centers: 40", "neighbors: 20"} {
		m := fit(x, y, roughMap+solver)
		grid := must(m.Grid(kernfit.Region{}, 56))
		p, squares := must(m.Predict(background, grid, kernfit.WithoutNoise())), 0.0
		for _, draw := range must(m.Sample(background, grid, 60, kernfit.Memory(40e6))) {
			floats.Div(floats.SubTo(draw, draw, p.Mean), p.SD)
			squares += floats.Dot(draw, draw) / float64(60*len(draw))
		}
		nearly(t, solver+": the variance over the predicted", squares, 1, 0.08)
	}
}

func TestTooManyDrawsAreRefused(t *testing.T) {
	x, y := measure(seeded(2), 20, 2, 0.2, wave)
	m := fit(x, y, roughMap)
	_, err := m.Sample(background, must(m.Grid(kernfit.Region{}, 100)), 1e6, kernfit.Memory(1e8))
	if _, short := errors.AsType[*kernfit.MemoryError](err); !short {
		t.Errorf("got %v", err)
	}
}

func TestDrawsObeyTheShape(t *testing.T) {
	x, y := measure(seeded(3), 30, 2, 0.2, func(x []float64) float64 { return max(2*x[0]-1, 0) - x[1]*x[1] })
	m := fit(x, y, "kernel: {matern: {nu: 2.5, length: 0.4, variance: 0.5}}\nnoise: {sd: 0.2}\n"+
		"shape: {increasing: [x1], decreasing: [x2], max: 0.7}")
	at, _ := measure(seeded(4), 200, 2, 0, wave)
	draws := must(m.Sample(background, kernfit.Matrix(at, nil), 20))
	for _, draw := range draws {
		for i, low := range draw {
			for j, high := range draw {
				if at.At(j, 0) >= at.At(i, 0) && at.At(j, 1) <= at.At(i, 1) && high < low || high > 0.7 {
					t.Fatalf("a draw goes from %g at %v to %g at %v", low, at.RawRowView(i), high, at.RawRowView(j))
				}
			}
		}
	}
	// They stay near the fit, and do not collapse on it.
	if off := rmse(draws[0], predict(m, at).Mean); off < 0.03 || off > 0.3 {
		t.Errorf("a draw is %g from the mean", off)
	}
}

// Leveling alone would leave a flat stretch wherever a free draw falls.
func TestMonotoneDrawsStaySmooth(t *testing.T) {
	x, y := measure(seeded(5), 15, 1, 0.2, func(x []float64) float64 { return max(2*x[0]-1, 0) })
	m := fit(x, y, "kernel: {gaussian: {length: 0.15, variance: 0.3}}\nnoise: {sd: 0.2}\nshape: {increasing: [x1]}")
	flat := 0
	for _, draw := range must(m.Sample(background, must(m.Grid(kernfit.Region{}, 100)), 20)) {
		if flat += len(draw) - len(slices.Compact(slices.Clone(draw))); !slices.IsSorted(draw) {
			t.Fatalf("a draw falls: %.3f", draw)
		}
	}
	if flat > 200 {
		t.Errorf("%d of 2000 steps are flat", flat)
	}
}

func TestTheDrawsOfTwoTargetsAreIndependent(t *testing.T) {
	x, y := measure(seeded(6), 20, 1, 0.2, wave)
	data := with(kernfit.Matrix(x, y), kernfit.Column{Name: "twin", Numbers: y})
	m := must(kernfit.Fit(background, data, specOf(roughMap+"target: [y, twin]")))
	var draws [][]float64
	for _, one := range m.Each() {
		at := &kernfit.Table{Columns: []kernfit.Column{{Name: "x1", Numbers: []float64{0.5}}}}
		draws = append(draws, slices.Concat(must(one.Sample(background, at, 2000))...))
	}
	near(t, "their correlation", []float64{stat.Correlation(draws[0], draws[1], nil)}, []float64{0}, 0.08)
}

// Correlations taken from other rows in each block would leave a ripple from one point to the next.
func TestDrawsOfALargeSmoothModelAreSmooth(t *testing.T) {
	long(t)
	x, y := measure(seeded(7), 4000, 1, 0.2, wave)
	m := fit(x, y, "kernel: {gaussian: {length: 0.1, variance: 1}}\nnoise: {sd: 0.2}\nneighbors: 30")
	grid := must(m.Grid(kernfit.Region{}, 4000))
	p, draw := must(m.Predict(background, grid, kernfit.WithoutNoise())), must(m.Sample(background, grid, 1))[0]
	floats.Div(floats.SubTo(draw, draw, p.Mean), p.SD)
	near(t, "each step", draw[1:], draw[:len(draw)-1], 0.02)
}
