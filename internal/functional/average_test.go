package functional

import (
	"math"
	"slices"
	"testing"
)

// meanOfExponential is the mean of exp(rate x) over [low, high].
func meanOfExponential(rate, low, high float64) float64 {
	return (math.Exp(rate*high) - math.Exp(rate*low)) / (rate * (high - low))
}

func averageOf(r Region, f Function, tolerance float64) (mean, disagreement float64, nodes int) {
	rule, disagreement := r.Average(func(s Set) float64 { return apply(s, f)[0] }, tolerance, 4096)
	return apply(rule, f)[0], disagreement, rule.Parts[0].Points.Len
}

func TestAWeightedAverageOfASlopeMatchesItsClosedForm(t *testing.T) {
	r := Region{
		Point: []float64{0, 0.4, 0}, Columns: []int{0, 2}, Low: []float64{-1, 2}, High: []float64{3, 2.5},
		Derivative: []int{1}, Weight: exponential{1, 0, -2},
	}
	want := -1.5 * math.Exp(-1.5*0.4) * meanOfExponential(2+1, -1, 3) * meanOfExponential(0.5-2, 2, 2.5)
	got, disagreement, _ := averageOf(r, exponential{2, -1.5, 0.5}, 1e-10)
	if math.Abs(got/want-1) > 1e-10 || disagreement > 1e-10 {
		t.Errorf("got %v, want %v, with a disagreement of %v", got, want, disagreement)
	}
}

func TestAnAverageOverNothingIsAValue(t *testing.T) {
	if got, _, nodes := averageOf(Region{Point: []float64{0.5}}, exponential{2}, 1e-9); got != math.E || nodes != 1 {
		t.Errorf("got %v from %d nodes", got, nodes)
	}
}

// With no tolerance a rule grows to its limit, which is a product rule up to 6 dimensions and a lattice beyond.
func TestRulesStayWithinTheirNodesInEveryDimension(t *testing.T) {
	for dim := 1; dim <= 12; dim++ {
		r := Region{Point: make([]float64, dim), Low: make([]float64, dim), High: slices.Repeat([]float64{1}, dim)}
		for c := range dim {
			r.Columns = append(r.Columns, c)
		}
		want, tolerance := math.Pow(meanOfExponential(0.5, 0, 1), float64(dim)), 1e-9
		if dim > 6 {
			tolerance = 1e-2 // about that of as many random nodes
		}
		got, _, nodes := averageOf(r, exponential(slices.Repeat([]float64{0.5}, dim)), -1)
		if !(math.Abs(got/want-1) < tolerance) || nodes > 4096 {
			t.Errorf("%d dimensions: %v from %d nodes, want %v", dim, got, nodes, want)
		}
	}
}
