package problem_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/problem/problemtest"
	"github.com/kernfit/kernfit/kernel"
)

const (
	n      = 30
	length = 0.5
)

var points = problemtest.Uniform(1, n, 2)

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s: %.6g, want %.6g", what, got, want)
	}
}

func tabulate(rows, cols int, f func(i, j int) float64) []float64 {
	cells := make([]float64, rows*cols)
	for at := range cells {
		cells[at] = f(at/cols, at%cols)
	}
	return cells
}

func block(fill dense.Filler, i, j, rows, cols int) []float64 {
	m := dense.New(rows, cols)
	fill(m, i, j)
	return m.Data
}

// everyNoise has uneven errors of each row's own, batches that leave some rows out, and a full covariance.
func everyNoise() *problem.Problem {
	prior := problem.Prior{
		Mean:  problem.Linear{Column: 1, Scale: 2},
		Trend: []functional.Function{problem.Constant{}, problem.Linear{Center: 0.5, Scale: 0.25}},
	}
	p := problemtest.Curve{Truth: floats.Sum, NoiseSD: 0.2, Length: length, Prior: prior}.Measure(points)
	p.Noise.Levels[problem.GroupLevel] = 0.3
	p.Noise.Covariance = dense.Matrix{Data: tabulate(n, n, correlated), Rows: n, Cols: n, Stride: n}
	for i := range n {
		p.Noise.Factor[i] = float64(1 + i%3)
		p.Noise.Group, p.Noise.Row = append(p.Noise.Group, int32(i%4)), append(p.Noise.Row, int32(i+1))
	}
	return p
}

func correlated(i, j int) float64 {
	if i == j {
		return 0
	}
	return 0.01 / float64(1+i+j)
}

func own(i int) float64 { return 0.04 * float64(1+i%3) }

// signal is everyNoise's matrix written out, less each row's own variance.
func signal(i, j int) float64 {
	distance := floats.Distance(functional.Point(points, i), functional.Point(points, j), 2)
	sum := math.Exp(-distance/length) + correlated(i, j)
	if i%4 == j%4 && i%4 > 0 {
		sum += 0.3
	}
	return sum
}

func TestTheMatrixIsTheKernelPlusEveryKindOfNoise(t *testing.T) {
	p, rows, cols := everyNoise(), []int{7, 3, 3, 29, 12}, []int{3, 11, 0, 7}
	near(t, "a block across the diagonal", block(p.Fill, 4, 9, 20, 13), tabulate(20, 13, func(i, j int) float64 {
		if 4+i == 9+j {
			return signal(4+i, 9+j) + own(4+i)
		}
		return signal(4+i, 9+j)
	}), 1e-13)
	picked := tabulate(len(rows), len(cols), func(i, j int) float64 { return signal(rows[i], cols[j]) })
	near(t, "some of the signal", block(p.Signal(rows, cols), 0, 0, len(rows), len(cols)), picked, 1e-13)
	diagonal, noise := p.Diagonals()
	near(t, "the signal's diagonal", diagonal, tabulate(1, n, func(_, i int) float64 { return signal(i, i) }), 1e-13)
	near(t, "the own variances", noise, tabulate(1, n, func(_, i int) float64 { return own(i) }), 1e-13)
}

func TestCuttingAndJoiningKeepEachObservationWhole(t *testing.T) {
	p := everyNoise()
	backward := problem.Span(0, n)
	slices.Reverse(backward)
	for name, q := range map[string]*problem.Problem{
		"slices":  p.Slice(0, 11).Concat(p.Slice(11, n)),
		"subsets": p.Subset(backward).Subset(backward),
	} {
		near(t, name+": the matrix", block(q.Fill, 0, 0, n, n), block(p.Fill, 0, 0, n, n), 1e-14)
		near(t, name+": the trend", q.Trend.Data, p.Trend.Data, 0)
		near(t, name+": the values", q.Observed(), p.Observed(), 0)
		if !slices.Equal(q.Source, p.Source) {
			t.Errorf("%s: the sources are %v", name, q.Source)
		}
	}
}

func TestPullbackMatchesFiniteDifferences(t *testing.T) {
	const i, j, step = 3, 8, 1e-5
	p, weights := everyNoise(), dense.New(17, 20)
	floats.Span(weights.Data, -1, 2)
	before := block(p.Fill, 0, 0, n, n)
	sum := func(parameter int, by float64) float64 {
		values := p.Parameters()
		values[parameter] *= math.Exp(by)
		return floats.Dot(weights.Data, block(p.With(values).Fill, i, j, weights.Rows, weights.Cols))
	}
	got := make([]float64, len(p.Parameters()))
	p.Pullback(got, weights, i, j)
	for k := range got {
		if k != len(p.Kernel.Parameters())+problem.Given { // That level is always 1.
			near(t, "a derivative", got[k:k+1], []float64{(sum(k, step) - sum(k, -step)) / (2 * step)}, 1e-7)
		}
	}
	p.WithLevel(problem.RowLevel, 9)
	p.WithNoiseTimes(9)
	p.WithEqualRows()
	near(t, "the problem that others were made from", block(p.Fill, 0, 0, n, n), before, 0)
}

func TestASmallSampleKeepsEveryFact(t *testing.T) {
	p := everyNoise()
	p.Source[n-2].Kind, p.Source[n-1].Kind = problem.Fact, problem.Fact
	if got := p.Sample(3); !slices.Equal(got, []int{0, 10, 20, n - 2, n - 1}) {
		t.Errorf("the sample is %v", got)
	}
	if p.OnlyRows() || len(p.Rows()) != n-2 {
		t.Errorf("the rows are %v", p.Rows())
	}
}

func TestDensityScalesTheKernelAndFollowsLeibnizsRule(t *testing.T) {
	const width, step = 0.3, 1e-4
	axes := []kernel.Axis{{Column: 0}, {Column: 1}}
	prior := problem.Prior{Density: problem.NewDensity(points, 1, axes, []float64{width, width}, 2)}
	weight := func(x []float64) float64 {
		sum := 0.0
		for i := range n {
			sum += math.Exp(-math.Pow(floats.Distance(x, functional.Point(points, i), 2)/width, 2))
		}
		return 1 + math.Sqrt(sum)
	}
	quantity := func(x []float64, derivative ...int) functional.Set {
		at := kernel.Points{Data: x, Len: 1, Dim: 2, Stride: 1, Derivative: derivative}
		return prior.Quantities(functional.At(at)).Set
	}
	other := []float64{0.7, 0.2}
	covariance := func(x0, x1 float64, derivative ...int) float64 {
		c := functional.Covariance{
			Kernel: kernel.Gaussian(axes), A: quantity([]float64{x0, x1}, derivative...), B: quantity(other),
		}
		return block(c.Fill, 0, 0, 1, 1)[0]
	}
	got := []float64{covariance(0.4, 0.6), covariance(0.4, 0.6, 0), covariance(0.4, 0.6, 0, 1)}
	near(t, "the value, a slope and a second derivative", got, []float64{
		weight([]float64{0.4, 0.6}) * math.Exp(-0.25/2) * weight(other),
		(covariance(0.4+step, 0.6) - covariance(0.4-step, 0.6)) / (2 * step),
		(covariance(0.4, 0.6+step, 0) - covariance(0.4, 0.6-step, 0)) / (2 * step),
	}, 1e-6)
}
