package functional_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/formula"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/kernel"
)

func ofXY(t *testing.T, text string) *formula.Formula {
	t.Helper()
	f, err := formula.Compile(text, []string{"x", "y"})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestRulesMatchClosedForms(t *testing.T) {
	side := func(low, high float64, weight string) functional.Region {
		r := functional.Region{Point: []float64{0, 0}, Columns: []int{0}, Low: []float64{low}, High: []float64{high}}
		r.Weight = ofXY(t, weight)
		return r
	}
	box := functional.Region{Point: []float64{0, 0}, Columns: []int{0, 1}, Low: []float64{0, 1}, High: []float64{1, 3}}
	line, tilted := box, box
	line.Line, tilted.Weight = true, ofXY(t, "exp(y - 2*x)")
	disc := box
	disc.Weight = ofXY(t, "exp(y - x) * ((x - 0.43)^2 + (y - 2.1)^2 < 0.09)")
	e := math.E
	for name, c := range map[string]struct {
		region          functional.Region
		want, tolerance float64
	}{
		"box":         {box, (e - 1) * (1/e - math.Exp(-3)) / 2, 1e-12},
		"line":        {line, (1 - 1/e) / e, 1e-12},
		"weighted":    {tilted, 1 - 1/e, 1e-12},
		"disc":        {disc, 0.045 * math.Pi, 1e-3 * 0.045 * math.Pi},
		"point":       {side(0.5, 0.5, "2"), 2 * math.Sqrt(e), 1e-10},
		"narrow peak": {side(0, 1, "exp(-((x - 0.3)/0.001)^2)"), 0.001 * math.SqrtPi * math.Exp(0.3+0.25e-6), 1e-12},
		"jump":        {side(0, 1, "x < 1/3"), math.Exp(1.0/3) - 1, 1e-9},
		"oscillating": {side(0, 1, "cos(200*pi*x)"), (e - 1) / (1 + 4e4*math.Pi*math.Pi), 1e-12},
		"singular":    {side(0, 1, "exp(-x)/sqrt(x)"), 2, 1e-6},
	} {
		for _, rule := range []functional.Rule{{Side: 12}, {Shared: true, Side: 30}} {
			wider := c.region
			sides := len(wider.Low)
			wider.Low, wider.High, wider.Weight = []float64{-1, 0}[:sides], []float64{2, 4}[:sides], nil
			set, bad := functional.NewRegions([]functional.Region{c.region, wider}).Means(rule)
			got := make([]float64, 2)
			if set.Apply(got, ofXY(t, "exp(x - y)")); bad >= 0 || !(math.Abs(got[0]-c.want) <= c.tolerance) {
				t.Errorf("%s by %v: got %.15g (bad %d), want %.15g", name, rule, got[0], bad, c.want)
			}
		}
	}
	for _, weight := range []string{"1/(x - 0.3)", "log(x - 0.5)", "1/x"} {
		regions := functional.NewRegions([]functional.Region{side(0, 1, "1"), side(0, 1, weight)})
		if _, bad := regions.Means(functional.Rule{Side: 8}); bad != 1 {
			t.Errorf("the weight %s passes for finite", weight)
		}
	}
}

// randomRays returns lines in the unit square, with a few points among them.
func randomRays(rng *rand.Rand, n int) *functional.Regions {
	list := make([]functional.Region, n)
	for i := range list {
		point := func() []float64 { return []float64{rng.Float64(), rng.Float64()} }
		if list[i].Point = point(); i%7 != 3 {
			list[i].Columns, list[i].Low, list[i].High, list[i].Line = []int{0, 1}, point(), point(), true
		}
	}
	return functional.NewRegions(list)
}

var planeAxes = []kernel.Axis{{Column: 0}, {Column: 1}}

func TestMixturesEqualTheirTermsWrittenOut(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	first, _ := randomRays(rng, 12).Means(functional.Rule{Shared: true, Side: 10})
	second, _ := randomRays(rng, 6).Means(functional.Rule{Shared: true, Side: 4})
	all := functional.Concat(first, second)
	for _, set := range []functional.Set{first, all, all.Slice(5, 16), all.Subset([]int{14, 2, 3, 13, 9, 2})} {
		// These have the same parameters, and must not pass for one another.
		for _, k := range []kernel.Kernel{kernel.Matern(1, planeAxes), kernel.Gaussian(planeAxes)} {
			weights := dense.New(set.Len, set.Len)
			for i := range weights.Data {
				weights.Data[i] = rng.NormFloat64()
			}
			results := func(s functional.Set) []float64 {
				c, block := functional.Covariance{Kernel: k, A: s, B: s}, dense.New(s.Len-2, s.Len-1)
				gradient, product, point := make([]float64, 3), make([]float64, s.Len), functional.NewPoints(1, 2)
				c.Fill(block, 2, 1)
				c.Pullback(gradient, weights, 0, 0)
				c.Pullback(gradient, weights.View(0, 0, 3, 4), 2, 1)
				c.Dot(product, 0, weights.Row(0))
				functional.Covariance{Kernel: k, A: functional.At(point), B: s}.Dot(product[:1], 0, weights.Row(1))
				return append(append(append(block.Data, gradient...), product...), s.At(k, point, weights.Row(0)))
			}
			if got, want := results(set), results(set.Expanded()); !floats.EqualApprox(got, want, 1e-10) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	}
}

func TestTheChosenRuleHasTheErrorThatItStates(t *testing.T) {
	regions := randomRays(rand.New(rand.NewPCG(2, 2)), 200)
	k := kernel.Matern(1, planeAxes).WithParameters([]float64{1, 0.3, 0.3})
	rule, stated, err := regions.Choose(t.Context(), functional.Demand{
		Kernel: k, Lift: func(s functional.Set) (functional.Set, []float64) { return s, nil },
		Block: 200, MostWork: 1e9, Enough: 1e-5, MostShared: 2000,
	})
	if err != nil || stated > 1e-5 {
		t.Fatalf("%v states an error of %g: %v", rule, stated, err)
	}
	coarse, _ := regions.Means(rule)
	fine, _ := regions.Means(functional.Rule{Side: 192})
	actual, cross := 0.0, dense.New(1, 1)
	for i := range 20 {
		a, b := coarse.Slice(i, i+1), fine.Slice(i, i+1)
		functional.Covariance{Kernel: k, A: a, B: b}.Fill(cross, 0, 0)
		actual += (functional.Variances(k, a)[0] - 2*cross.Data[0] + functional.Variances(k, b)[0]) / 20
	}
	if actual > 4*stated || actual < stated/20 {
		t.Errorf("%v states an error of %g, and has %g", rule, stated, actual)
	}
}
