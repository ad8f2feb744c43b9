package design

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/space"
)

// mixture returns so many shares of a total, each rounded to a step.
func mixture(rng *rand.Rand, count int, total, step float64) []float64 {
	x := make([]float64, count)
	for c := range x {
		x[c] = rng.ExpFloat64()
	}
	floats.Scale(total/floats.Sum(x), x)
	for c := range x {
		x[c] = math.Round(x[c]/step) * step
	}
	return x
}

func TestSharesAreFoundAndNotInvented(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	between := func(low, high float64) []float64 { return []float64{low + (high-low)*rng.Float64()} }
	sum := func(total float64, members ...int) space.Sum {
		return space.Sum{Members: members, Least: total, Most: total}
	}
	for name, c := range map[string]struct {
		rows int
		run  func() []float64
		want []space.Sum
	}{
		"beside small numbers": {18, func() []float64 {
			return slices.Concat(mixture(rng, 3, 100, 1e-9), between(0.3, 0.6))
		}, []space.Sum{sum(100, 0, 1, 2)}},
		"rounded, after large numbers": {12, func() []float64 {
			return slices.Concat(between(200, 900), mixture(rng, 4, 100, 0.1))
		}, []space.Sum{sum(100, 1, 2, 3, 4)}},
		"two mixtures": {30, func() []float64 {
			return slices.Concat(mixture(rng, 2, 1, 0.001), between(0, 1), mixture(rng, 3, 2370, 1))
		}, []space.Sum{sum(1, 0, 1), sum(2370, 3, 4, 5)}},
		"with a trace": {20, func() []float64 {
			trace := between(0.1, 0.5)
			return slices.Concat(trace, mixture(rng, 3, 100-trace[0], 0.01))
		}, []space.Sum{sum(100, 0, 1, 2, 3)}},
		"independent": {10, func() []float64 {
			return slices.Concat(between(0, 1), between(0, 1), between(1000, 1001), between(20, 80))
		}, nil},
		"one falls as another rises": {40, func() []float64 {
			x := between(20, 80)
			return slices.Concat(x, between(90-x[0], 110-x[0]))
		}, nil},
	} {
		*rng = *rand.New(rand.NewPCG(1, 1)) // whatever the order of the map
		for range 30 {
			runs := make([][]float64, c.rows)
			for i := range runs {
				runs[i] = c.run()
			}
			if got := shares(runs, problem.Span(0, len(runs[0]))); !reflect.DeepEqual(got, c.want) {
				t.Errorf("%s: got %v, want %v", name, got, c.want)
				break
			}
		}
	}
}

func TestDecadesNeedValuesThatCrowdLow(t *testing.T) {
	for _, c := range []struct {
		values []float64
		want   bool
	}{
		{[]float64{0.001, 0.01, 0.1, 1, 10}, true},
		{[]float64{0.001, 0.2, 0.5, 0.7, 1}, false},
		{[]float64{1, 2, 4, 8, 16}, false},
		{[]float64{0.01, 10, 0.01, 10}, false},
	} {
		axis := space.Axis{Low: slices.Min(c.values), High: slices.Max(c.values)}
		if got := spansDecades(axis, c.values); got != c.want {
			t.Errorf("%v: got %t", c.values, got)
		}
	}
}
