package space

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func cube(n int, low, high float64) []Axis { return slices.Repeat([]Axis{{Low: low, High: high}}, n) }

func total(value float64, members ...int) Sum { return Sum{members, value, value} }

func TestStepsAreWrittenAsTyped(t *testing.T) {
	got := slices.Concat(Space{Axes: []Axis{Stepped(-0.3, 0.75, 0.1)}}.List(100)...)
	if want := []float64{-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestProjectionMeetsSums(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for trial := range 3000 {
		var s Space
		for range 1 + rng.IntN(8) {
			low := rng.NormFloat64()
			axis := Axis{Low: low, High: low + float64(rng.IntN(4))*math.Exp(rng.NormFloat64())}
			if trial%3 == 0 {
				axis = Stepped(float64(rng.IntN(5)), float64(5+rng.IntN(20)), 0.5)
			}
			s.Axes = append(s.Axes, axis)
		}
		// Sums that hold at a point of the box can be met.
		inside, all := s.Random(rng), rng.Perm(len(s.Axes))
		for _, size := range []int{len(all) / 2, len(all)} {
			sum := Sum{Members: all[:size]}
			sum.Least, sum.Most = sum.total(inside), sum.total(inside)
			if rng.IntN(2) == 0 {
				sum.Least = math.Inf(-1)
			}
			if _, _, ok := s.AddSum(sum); !ok {
				t.Fatalf("%+v refuses %+v", s, sum)
			}
		}
		if x := s.Random(rng); x == nil || !s.Contains(x) {
			t.Fatalf("%v is not in %+v", x, s)
		}
	}
}

func TestChartKeepsSumsAndPullsBackSlopes(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	s := Space{
		Axes: append(cube(4, 0, 1), Axis{Low: 0.001, High: 1, Log: true}, Stepped(0, 1, 0.25)),
		Sums: []Sum{{[]int{1, 2}, math.Inf(-1), 0.9}, total(2, 0, 1, 2, 4, 5), total(1, 2, 3)},
	}
	x, weights := []float64{0.7, 0.2, 0.4, 0.6, 0.2, 0.5}, []float64{1, -2, 3, 5, 7, 11}
	for _, relaxed := range []bool{false, true} {
		chart := s.Chart(x, relaxed, rng)
		gradient := make([]float64, len(chart.Start))
		chart.Pullback(gradient, x, weights[:len(chart.Moving)])
		for i, got := range gradient {
			place := slices.Clone(chart.Start)
			place[i] += 1e-6
			moved := chart.Point(place)
			want := (floats.Dot(moved, weights) - floats.Dot(x, weights)) / 1e-6
			if !s.meetsSums(moved) || math.Abs(got-want) > 1e-5 {
				t.Errorf("coordinate %d leads to %v, with slope %g and not %g", i, moved, want, got)
			}
		}
	}
}

func fill(t *testing.T, s Space, n int) [][]float64 {
	t.Helper()
	points, err := s.Fill(t.Context(), n, rand.New(rand.NewPCG(4, 4)))
	if err != nil || len(points) != n {
		t.Fatalf("got %d points, %v", len(points), err)
	}
	for _, x := range points {
		if !s.Contains(x) {
			t.Errorf("%v is not allowed", x)
		}
	}
	return points
}

func nearestPair(points [][]float64, dim int) float64 {
	least := math.Inf(1)
	for i, x := range points {
		for _, y := range points[:i] {
			least = min(least, floats.Distance(x[:dim], y[:dim], 2))
		}
	}
	return least
}

func column(points [][]float64, c int) (values []float64) {
	for _, x := range points {
		values = append(values, x[c])
	}
	slices.Sort(values)
	return values
}

func TestFillSpreadsAndBalances(t *testing.T) {
	axes := append(cube(4, 0, 1), Listed([]float64{0, 1}, true), Stepped(1, 4, 1), Axis{Low: 1e-4, High: 1, Log: true})
	// A random Latin hypercube of this size has a nearest pair near 0.2.
	if points := fill(t, Space{Axes: axes[:5]}, 20); nearestPair(points, 4) < 0.45 {
		t.Errorf("the nearest pair is %g apart", nearestPair(points, 4))
	}
	points := fill(t, Space{Axes: axes}, 20)
	for i := range points {
		got := []float64{column(points, 0)[i], column(points, 4)[i], column(points, 5)[i], column(points, 6)[i]}
		got[3] = 1 + math.Log10(got[3])/4
		want := []float64{float64(i) / 19, float64(i / 10), float64(1 + i/5), float64(i) / 19}
		if floats.Distance(got, want, math.Inf(1)) > 0.012 {
			t.Errorf("the values of rank %d are %v, want %v", i, got, want)
		}
	}
}

func TestFillOfFewCombinationsIsAFactorial(t *testing.T) {
	s := Space{Axes: []Axis{Listed([]float64{0, 1, 2}, true), Stepped(0, 1, 1), Listed([]float64{1, 2, 10}, false)}}
	for _, replicates := range []int{1, 2} {
		counts := map[[3]float64]int{}
		for _, x := range fill(t, s, 18*replicates) {
			counts[[3]float64(x)]++
		}
		for x, count := range counts {
			if count != replicates {
				t.Errorf("%v is run %d times, want %d", x, count, replicates)
			}
		}
	}
}

func TestFillOfMixtures(t *testing.T) {
	s := Space{Axes: cube(3, 0, 100), Sums: []Sum{total(100, 0, 1, 2)}}
	// Ten points of a lattice on the triangle are 47 apart.
	if points := fill(t, s, 10); nearestPair(points, 3) < 33 {
		t.Errorf("the nearest pair of %v is %g apart", points, nearestPair(points, 3))
	}
	s.Axes = []Axis{Stepped(0, 100, 5), Stepped(0, 100, 2), {High: 10}, {High: 1}}
	s.Sums = append(s.Sums, Sum{[]int{0, 2}, math.Inf(-1), 60})
	if points := fill(t, s, 25); nearestPair(points, 4) == 0 {
		t.Errorf("%v repeats a run", points)
	}
	s = Space{Axes: slices.Repeat([]Axis{Stepped(0, 10, 2)}, 2), Sums: []Sum{total(7, 0, 1)}}
	if _, err := s.Fill(t.Context(), 3, rand.New(rand.NewPCG(1, 1))); !errors.Is(err, ErrEmpty) {
		t.Errorf("even numbers that add up to 7: got %v", err)
	}
}

func TestFillFromCandidates(t *testing.T) {
	s := Space{Axes: cube(1, 0, 1)}
	for i := range 101 {
		s.Candidates = append(s.Candidates, []float64{math.Pow(float64(i)/100, 2)})
	}
	if got := column(fill(t, s, 5), 0); floats.Distance(got, []float64{0, 0.25, 0.5, 0.75, 1}, math.Inf(1)) > 0.04 {
		t.Errorf("got %v", got)
	}
}
