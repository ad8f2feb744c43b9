package search

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/acquire"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/space"
)

// known is a model that is sure of a function.
type known func(x []float64) float64

func (f known) Predict(q Query, _ bool) (means, variances []float64, err error) {
	for _, x := range q.Points {
		means = append(means, f(x))
	}
	return means, make([]float64, len(means)), nil
}

func (known) Covariance(q Query) (dense.Matrix, error) {
	return dense.New(len(q.Points), len(q.Points)), nil
}

func (known) Smooth([]int) bool { return false }

// waves is the function sum_k (1 + N_k) sin(k x_0 + x_1/k), for k from 1 to 6 and standard normal N.
type waves struct{ smooth bool }

func (waves) features(q Query) *mat.Dense {
	features := mat.NewDense(len(q.Points)+len(q.Along), 6, nil)
	features.Apply(func(i, j int, _ float64) float64 {
		x, k := q.Points[min(i, len(q.Points)-1)], float64(j+1)
		if i < len(q.Points) {
			return math.Sin(k*x[0] + x[1]/k)
		}
		return []float64{k, 1 / k}[q.Along[i-len(q.Points)]] * math.Cos(k*x[0]+x[1]/k)
	}, features)
	return features
}

func (w waves) Predict(q Query, _ bool) (means, variances []float64, err error) {
	features := w.features(q)
	for i := range features.RawMatrix().Rows {
		row := features.RawRowView(i)
		means, variances = append(means, floats.Sum(row)), append(variances, floats.Dot(row, row))
	}
	return means, variances, nil
}

func (w waves) Covariance(q Query) (dense.Matrix, error) {
	var product mat.Dense
	product.Mul(w.features(q), w.features(q).T())
	raw := product.RawMatrix()
	return dense.Matrix{Data: raw.Data, Rows: raw.Rows, Cols: raw.Cols, Stride: raw.Stride}, nil
}

func (w waves) Smooth([]int) bool { return w.smooth }

func square(v float64) float64 { return v * v }

func cube(n int, low, high float64) []space.Axis {
	return slices.Repeat([]space.Axis{{Low: low, High: high}}, n)
}

func aimed(f known, sign float64) Target {
	return Target{Model: f, Aim: &acquire.Aim{Sign: sign}, Least: math.Inf(-1), Most: math.Inf(1), Spread: 1}
}

func atMost(f known, most float64) Target {
	return Target{Model: f, Least: math.Inf(-1), Most: most, Spread: 1}
}

func best(t *testing.T, s space.Space, count int, targets ...Target) Result {
	t.Helper()
	r, err := (&Task{Targets: targets, Space: s}).Best(t.Context(), 0.9, count)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestPendingRunsLeaveTheSchurComplement(t *testing.T) {
	pending, x := [][]float64{{0.1, 0.2}, {0.9, 0.4}, {0.5, 1}}, []float64{0.3, 0.7}
	features := waves{}.features(Query{Points: append(pending, x)})
	var joint, weights mat.Dense
	joint.Mul(features, features.T())
	if err := weights.Solve(joint.Slice(0, 3, 0, 3), joint.Slice(0, 3, 3, 4)); err != nil {
		t.Fatal(err)
	}
	want := joint.At(3, 3) - floats.Dot(joint.RawRowView(3)[:3], weights.RawMatrix().Data)
	// Knowing the first point twice changes nothing.
	got, err := belief{Model: waves{}, pending: slices.Insert(pending, 0, pending[0])}.at([][]float64{x})
	if err != nil || !(math.Abs(square(got[0].SD)-want) < 1e-10) {
		t.Errorf("got %v, %v; want a variance of %g", got, err, want)
	}
}

func TestSlopesMatchDifferencesOfTheScore(t *testing.T) {
	front := acquire.NewFront([]acquire.Aim{{Sign: 1}}, nil, []float64{6}, []float64{1})
	for _, smooth := range []bool{true, false} {
		b := belief{Model: waves{smooth}, pending: [][]float64{{0.1, 0.2}, {0.9, 0.4}}, leastSD: 1e-9}
		f := objective{beliefs: []belief{b}, score: front.LogGain}
		trials, _ := f.try([][]float64{{0.3, 0.7}, {0.3 + 1e-7, 0.7}, {0.3, 0.7 + 1e-7}})
		want := []float64{(trials[1].score - trials[0].score) / 1e-7, (trials[2].score - trials[0].score) / 1e-7}
		got, err := f.slopes(space.Space{Axes: cube(2, 0, 1)}, trials[0], []int{0, 1})
		if err != nil || !floats.EqualApprox(got, want, 1e-4) {
			t.Errorf("smooth %t: got %v, %v; want %v", smooth, got, err, want)
		}
	}
}

func nearest(norm float64, to ...float64) known {
	return func(x []float64) float64 { return math.Pow(floats.Distance(x, to, norm), norm) }
}

func TestBestFindsKnownMinima(t *testing.T) {
	ramp := floats.Span(make([]float64, 200), 0.1, 0.9)
	shares := func(least, most float64, axes []space.Axis) space.Space {
		return space.Space{Axes: axes, Sums: []space.Sum{{Members: []int{0, 1, 2, 3, 4}, Least: least, Most: most}}}
	}
	box := func(axes ...space.Axis) space.Space { return space.Space{Axes: axes} }
	levels := space.Listed(floats.Span(make([]float64, 10_000), 0, 9999), true)
	for name, c := range map[string]struct {
		space space.Space
		f     known
		want  []float64
	}{
		"curved valley": {
			box(cube(2, -2, 2)...),
			func(x []float64) float64 { return 100*square(x[1]-x[0]*x[0]) + square(1-x[0]) }, []float64{1, 1},
		},
		"kinks":       {box(cube(4, 0, 1)...), nearest(1, 0.1, 0.7, 0.3, 0.5), []float64{0.1, 0.7, 0.3, 0.5}},
		"bounds":      {box(cube(3, 0, 1)...), nearest(2, -1, 0.4, 3), []float64{0, 0.4, 1}},
		"many inputs": {box(cube(200, 0, 1)...), nearest(2, ramp...), ramp},
		"steps": {
			box(space.Stepped(0, 900, 1), space.Axis{High: 1}), nearest(2, 417.3, 0.2), []float64{417, 0.2},
		},
		"log scale": {
			box(space.Axis{Low: 1e-9, High: 1e3, Log: true}, space.Axis{High: 1}),
			func(x []float64) float64 { return square(math.Log(x[0]/1e-7)) + square(x[1]-1e7*x[0]/2) },
			[]float64{0, 0.5},
		},
		"face of a mixture": {
			shares(1, 1, cube(5, 0, 1)), nearest(2, 0.7, 0.5, 0.4, 0, -1), []float64{0.5, 0.3, 0.2, 0, 0},
		},
		"corner of a mixture": {
			shares(1, 1, cube(5, 0, 0.5)),
			func(x []float64) float64 { return -floats.Dot(x, []float64{1, 5, 2, 4, 3}) }, []float64{0, 0.5, 0, 0.5, 0},
		},
		"a cap that binds": {
			shares(0, 1, cube(5, 0, 1)), nearest(2, 0.7, 0.5, 0.4, 0, -1), []float64{0.5, 0.3, 0.2, 0, 0},
		},
		"a cap that does not": {
			shares(0, 1, cube(5, 0, 1)), nearest(2, 0.3, 0.1, 0.4, 0.1, -1), []float64{0.3, 0.1, 0.4, 0.1, 0},
		},
		"whole shares": {
			shares(100, 100, slices.Repeat([]space.Axis{space.Stepped(0, 100, 1)}, 5)),
			nearest(2, 10.45, 20.3, 30.25, 39, -5), []float64{11, 20, 30, 39, 0},
		},
		"edge of the domain": {
			box(cube(2, -1, 1)...),
			func(x []float64) float64 { return math.Pow(x[0]-0.2, 1.5) + x[1]*x[1] }, []float64{0.2, 0},
		},
		"many levels": {
			box(levels, space.Axis{High: 1}),
			func(x []float64) float64 { return math.Mod(37*math.Abs(x[0]-6021), 10007) + square(x[1]-0.3) },
			[]float64{6021, 0.3},
		},
	} {
		if got := best(t, c.space, 1, aimed(c.f, -1)).Points[0]; !floats.EqualApprox(got, c.want, 1e-3) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestBestWithNoScore(t *testing.T) {
	nowhere := aimed(func([]float64) float64 { return math.NaN() }, 1)
	task := Task{Targets: []Target{nowhere}, Space: space.Space{Axes: cube(2, 0, 1)}}
	if _, err := task.Best(t.Context(), 0.9, 1); !errors.Is(err, ErrNowhere) {
		t.Errorf("got %v", err)
	}
}

func TestBestKeepsAMarginFromLimits(t *testing.T) {
	plane, disk := space.Space{Axes: cube(2, -2, 2)}, atMost(nearest(2, 0, 0), 1)
	disk.Noise = 0.01
	side := math.Sqrt((1 - 0.1*1.2815516) / 2)
	r := best(t, plane, 1, aimed(floats.Sum, 1), disk)
	if !floats.EqualApprox(r.Points[0], []float64{side, side}, 1e-4) || r.Doubtful {
		t.Errorf("got %+v, want both at %g", r, side)
	}
	disk.Noise = 1
	if r := best(t, plane, 1, aimed(floats.Sum, 1), disk); !r.Doubtful || r.Unmet != nil {
		t.Errorf("with much noise: got %+v", r)
	}
}

func TestBestNamesLimitsThatCannotBeMet(t *testing.T) {
	plane, easy := space.Space{Axes: cube(2, -2, 2)}, atMost(floats.Sum, 3)
	r := best(t, plane, 1, aimed(floats.Sum, 1), easy, atMost(nearest(2, 0.5, 1), -1))
	if !slices.Equal(r.Unmet, []int{2}) || r.Conflict || !floats.EqualApprox(r.Points[0], []float64{0.5, 1}, 1e-4) {
		t.Errorf("out of reach: got %+v", r)
	}
	r = best(t, plane, 1, atMost(nearest(2, -1, 0), 0.5), easy, atMost(nearest(2, 1, 0), 0.5))
	if !slices.Equal(r.Unmet, []int{0, 2}) || !r.Conflict || !floats.EqualApprox(r.Points[0], []float64{0, 0}, 1e-4) {
		t.Errorf("two disks apart: got %+v", r)
	}
}

func TestTradeOffsSpreadAlongTheFront(t *testing.T) {
	plane, left := space.Space{Axes: cube(2, -2, 2)}, aimed(nearest(2, 0, 1), -1)
	points := best(t, plane, 7, left, aimed(nearest(2, 1, 1), -1)).Points
	if len(points) != 7 || points[0][0] > 0.01 || points[6][0] < 0.99 {
		t.Fatalf("the front runs from 0 to 1, and got %v", points)
	}
	for i, x := range points[1:] {
		if gap := x[0] - points[i][0]; gap < 0.08 || gap > 0.3 || math.Abs(x[1]-1) > 0.01 {
			t.Errorf("%v follows %v", x, points[i])
		}
	}
	if points = best(t, plane, 7, left, aimed(nearest(1, 0, 1), -1)).Points; len(points) != 1 {
		t.Errorf("the aims agree, and got %v", points)
	}
}

func TestSuccessLearnsWhichInputFails(t *testing.T) {
	rng, s := rand.New(rand.NewPCG(5, 5)), space.Space{Axes: cube(6, 0, 1)}
	var worked, failed [][]float64
	for range 40 {
		if x := s.Random(rng); x[2] > 0.6 {
			failed = append(failed, x)
		} else {
			worked = append(worked, x)
		}
	}
	m, err := newSuccess(t.Context(), s, worked, failed)
	if err != nil {
		t.Fatal(err)
	}
	wrong := 0
	for range 500 {
		x := s.Random(rng)
		if odds, _, _ := m.Predict(Query{Points: [][]float64{x}}, false); odds[0] < 0 != (x[2] > 0.6) {
			wrong++
		}
	}
	if wrong > 40 {
		t.Errorf("%d of 500 are wrong, with weights %.2g", wrong, m.weights)
	}
	logs, got := []float64{0.1, -0.3, 1, 0, 0.5, -1}, make([]float64, 6)
	cost, finish, _ := m.heldOutCost(logs)
	if err := finish(got); err != nil {
		t.Fatal(err)
	}
	for k := range logs {
		moved := slices.Clone(logs)
		moved[k] += 1e-7
		if next, _, _ := m.heldOutCost(moved); math.Abs((next-cost)/1e-7-got[k]) > 1e-4 {
			t.Errorf("slope %d is %g, want %g", k, got[k], (next-cost)/1e-7)
		}
	}
}
