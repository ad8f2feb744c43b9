package search

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/dense"
)

// The expected values in the next two tests are from mpmath, at 80 digits.
func TestLogImprovement(t *testing.T) {
	for _, c := range [][2]float64{
		{30, 3.4011973816621554}, {2, 0.69738354578822831}, {0, -0.91893853320467274}, {-1, -2.4851210257126413},
		{-3.9, -11.410393270072435}, {-4, -11.849061577550663}, {-4.1, -12.296899546413045}, {-10, -55.553122036122356},
		{-40, -808.29856835661996}, {-1000, -500014.73445209116}, {-1e6, -500000000028.54996}, {-1e10, -5e19},
	} {
		if got := logImprovement(c[0]); !(math.Abs(got/c[1]-1) < 1e-14) {
			t.Errorf("at %g: got %.17g, want %.17g", c[0], got, c[1])
		}
	}
}

func TestLogApproach(t *testing.T) {
	for _, c := range [][3]float64{
		{0, 1, -0.99764618731524753}, {2, 0.5, -4.2454331355213753}, {-3, 5, 0.69700293456879534}, {50, 0.1, -1253.7587192063964},
		{1, 1e-5, -24.444789463145129}, {1, 0.001, -15.234449091168952}, {300, 2, -44414.313159287146},
	} {
		if got := logApproach(c[0], c[1]); !(math.Abs(got-c[2]) < 1e-7) {
			t.Errorf("at %v: got %.17g", c, got)
		}
	}
}

func TestConditionIsTheSchurComplement(t *testing.T) {
	const n, known = 9, 4
	rng, root := rand.New(rand.NewPCG(1, 1)), mat.NewDense(n, n, nil)
	root.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, root)
	var joint, weights, explained mat.Dense
	joint.Mul(root, root.T())
	if err := weights.Solve(joint.Slice(0, known, 0, known), joint.Slice(0, known, known, n)); err != nil {
		t.Fatal(err)
	}
	explained.Mul(joint.Slice(known, n, 0, known), &weights)
	// Knowing the first variable twice changes nothing.
	covariance := dense.New(n+1, n+1)
	for i := range n + 1 {
		for j := range n + 1 {
			covariance.Row(i)[j] = joint.At(max(i-1, 0), max(j-1, 0))
		}
	}
	for i, got := range condition(covariance, known+1) {
		if want := joint.At(known+i, known+i) - explained.At(i, i); !(math.Abs(got-want) < 1e-10) {
			t.Errorf("variable %d: got %g, want %g", i, got, want)
		}
	}
}

func TestProjectionMeetsSums(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		space, sum := Space{}, Sum{}
		for c := range 1 + rng.IntN(8) {
			low := rng.NormFloat64()
			space.Axes = append(space.Axes, Axis{Low: low, High: low + float64(rng.IntN(4))*math.Exp(3*rng.NormFloat64())})
			sum.Members = append(sum.Members, c)
		}
		least, most := space.Reach(sum.Members)
		sum.Total = least + (most-least)*min(max(1.4*rng.Float64()-0.2, 0), 1)
		space.Sums = []Sum{sum}
		x := space.random(rng)
		for c, axis := range space.Axes {
			if !(axis.room(x[c]) >= 0) || math.Abs(sum.shortfall(x)) > 1e-15*(1+floats.Norm(x, 1)) {
				t.Fatalf("%v is not in %+v", x, space)
			}
		}
	}
}

func square(v float64) float64 { return v * v }

func cube(n int, low, high float64) []Axis { return slices.Repeat([]Axis{{Low: low, High: high}}, n) }

func maximizeFunction(space Space, f func(x []float64) float64) (trial, error) {
	return optimizer{space, rand.New(rand.NewPCG(3, 3)), 1}.maximize(func(points [][]float64) (scores []float64, _ error) {
		for _, x := range points {
			scores = append(scores, f(x))
		}
		return scores, nil
	}, nil)
}

func TestMaximizeFindsKnownOptima(t *testing.T) {
	nearest := func(to []float64, norm float64) func([]float64) float64 {
		return func(x []float64) float64 { return -math.Pow(floats.Distance(x, to, norm), norm) }
	}
	ramp := floats.Span(make([]float64, 200), 0.1, 0.9)
	for name, c := range map[string]struct {
		space Space
		f     func(x []float64) float64
		want  []float64
	}{
		"curved valley": {Space{Axes: cube(2, -2, 2)}, func(x []float64) float64 { return -100*square(x[1]-x[0]*x[0]) - square(1-x[0]) }, []float64{1, 1}},
		"kinks":         {Space{Axes: cube(4, 0, 1)}, nearest([]float64{0.1, 0.7, 0.3, 0.5}, 1), []float64{0.1, 0.7, 0.3, 0.5}},
		"bounds":        {Space{Axes: cube(3, 0, 1)}, nearest([]float64{-1, 0.4, 3}, 2), []float64{0, 0.4, 1}},
		"many inputs":   {Space{Axes: cube(200, 0, 1)}, nearest(ramp, 2), ramp},
		"steps":         {Space{Axes: []Axis{{High: 900, Step: 1}, {High: 1}}}, nearest([]float64{417.3, 0.2}, 2), []float64{417, 0.2}},
		"face of a mixture": {
			Space{cube(5, 0, 1), []Sum{{[]int{0, 1, 2, 3, 4}, 1}}}, nearest([]float64{0.7, 0.5, 0.4, 0, -1}, 2), []float64{0.5, 0.3, 0.2, 0, 0},
		},
		"corner of a mixture": {
			Space{cube(5, 0, 0.5), []Sum{{[]int{0, 1, 2, 3, 4}, 1}}}, func(x []float64) float64 { return floats.Dot(x, []float64{1, 5, 2, 4, 3}) }, []float64{0, 0.5, 0, 0.5, 0},
		},
		"edge of the domain": {Space{Axes: cube(2, -1, 1)}, func(x []float64) float64 { return -math.Pow(x[0]-0.2, 1.5) - x[1]*x[1] }, []float64{0.2, 0}},
		"many levels": {
			Space{Axes: []Axis{{High: 9999, Categorical: true}, {High: 1}}},
			func(x []float64) float64 { return -math.Mod(37*math.Abs(x[0]-6021), 10007) - square(x[1]-0.3) }, []float64{6021, 0.3},
		},
	} {
		if got, err := maximizeFunction(c.space, c.f); err != nil || !floats.EqualApprox(got.x, c.want, 1e-4) {
			t.Errorf("%s: got %v, %v; want %v", name, got.x, err, c.want)
		}
	}
}

func TestMaximizeWithNoScore(t *testing.T) {
	if _, err := maximizeFunction(Space{Axes: cube(2, 0, 1)}, func([]float64) float64 { return math.NaN() }); !errors.Is(err, ErrNowhere) {
		t.Errorf("got %v", err)
	}
}
