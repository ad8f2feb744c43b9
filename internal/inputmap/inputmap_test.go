package inputmap

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/warp"
	"github.com/kernfit/kernfit/kernel"
)

func point(x []float64, derivative ...int) kernel.Points {
	return kernel.Points{Data: x, Len: 1, Dim: len(x), Stride: 1, Derivative: derivative}
}

// image returns the columns that one map adds to a point.
func image(m Map, x ...float64) []float64 {
	return functional.Point(Chain{len(x), []Map{m}}.Place(point(x)), 0)[len(x):]
}

func TestMapsKeepTheirDistances(t *testing.T) {
	turn := NewRotation([]int{0, 1, 2}, []float64{1, 2, 3}, []float64{1, 1, 1}, []float64{0.3, -0.8, 1})
	for name, c := range map[string]struct {
		m    Map
		a, b []float64
		want float64
	}{
		"across north":    {Circle{0}, []float64{359.5}, []float64{720.5}, 2 * math.Sin(degree/2) / degree},
		"pole to equator": {Sphere{0, 1}, []float64{90, 10}, []float64{0, -140}, math.Sqrt2 * earthRadius},
		"turned":          {turn, []float64{0, 0, 0}, []float64{1, 2, 2}, 3},
	} {
		if got := floats.Distance(image(c.m, c.a...), image(c.m, c.b...), 2); !(math.Abs(got/c.want-1) < 1e-12) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestARotationTurnsTheFirstAxisTowardTheSecond(t *testing.T) {
	turn := NewRotation([]int{0, 1}, []float64{5, 7}, []float64{2, 10}, []float64{30 * degree})
	got := image(turn, 5+2*math.Cos(30*degree), 7+10*math.Sin(30*degree))
	if want := []float64{5 + 2, 7}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("one scale along the turned axis is at %v, want %v", got, want)
	}
}

func TestLiftedDerivativesMatchFiniteDifferences(t *testing.T) {
	chain := Chain{Inputs: 5, Maps: []Map{
		Sphere{0, 1}, Circle{2}, Warped{3, warp.Log},
		NewRotation([]int{10, 4}, []float64{1, 2}, []float64{0.5, 3}, []float64{0.6}),
	}}
	// The function is exp(rates . x) of all columns, so each derivative is a factor.
	rates := []float64{0.01, -0.02, 0.01, 0.2, -0.1, 1e-3, -5e-4, 4e-4, 0.03, -0.02, 0.5, -0.7, 0.3}
	lifted := func(x []float64, derivative ...int) (sum float64) {
		for _, part := range chain.Lift(functional.At(point(x, derivative...))).Parts {
			term := math.Exp(floats.Dot(rates, functional.Point(part.Points, 0)))
			for _, column := range part.Points.Derivative {
				term *= rates[column]
			}
			if part.Weight != nil {
				term *= part.Weight[0]
			}
			sum += term
		}
		return sum
	}
	x := []float64{40, -70, 350, 1.5, 0.8}
	for a := range x {
		above, below := slices.Clone(x), slices.Clone(x)
		above[a], below[a] = x[a]+1e-5, x[a]-1e-5
		for _, by := range [][]int{nil, {0}, {1}, {2}, {3}, {4}} {
			got, want := lifted(x, append(by, a)...), (lifted(above, by...)-lifted(below, by...))/2e-5
			if !(math.Abs(got-want) < 1e-7*lifted(x)) {
				t.Errorf("by %v and %d: %v, want %v", by, a, got, want)
			}
		}
	}
}
