package warp

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func near(t *testing.T, what string, got, want, relative float64) {
	t.Helper()
	if !(math.Abs(got-want) <= relative*max(math.Abs(want), 1)) {
		t.Errorf("%s is %.12g, want %.12g", what, got, want)
	}
}

func build(t *testing.T, name string, numbers ...float64) Warp {
	t.Helper()
	family, _ := Find(name)
	w, err := family.New(numbers)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// curves holds warps that bend from 1 to 9.
func curves(t *testing.T) map[string]Warp {
	t.Helper()
	all := map[string]Warp{"log": Log, "none": None, "logit": build(t, "logit", 0.1, 0.5, 1, 9)}
	for _, exponent := range []float64{-0.25, 0, 1e-9, 0.009, 0.011, 0.5, 1, 2} {
		name := fmt.Sprint("power ", exponent)
		all[name] = build(t, "power", exponent, 0.2, 1, 3, 9)
		all[name+" of an input"] = ForInput(all[name])
	}
	return all
}

func TestInversesAndDerivativesWithinTheRangeAndBeyond(t *testing.T) {
	const step = 1e-5
	values := []float64{0.3, 1.01, 2, 3, 8.9, 40}
	for name, w := range curves(t) {
		inPlace := slices.Clone(values)
		w.Forward(inPlace, inPlace)
		for i, y := range values {
			what := fmt.Sprintf("%s at %g: the ", name, y)
			first, second := w.Derivatives(y)
			before, _ := w.Derivatives(y - step)
			after, _ := w.Derivatives(y + step)
			near(t, what+"value among others", inPlace[i], Forward(w, y), 1e-13)
			near(t, what+"way back", Inverse(w, inPlace[i]), y, 1e-11)
			near(t, what+"slope", first, (Forward(w, y+step)-Forward(w, y-step))/(2*step), 1e-6)
			near(t, what+"curvature", second, (after-before)/(2*step), 1e-6)
		}
		if !math.IsNaN(Forward(w, math.NaN())) || !math.IsNaN(Inverse(w, math.NaN())) {
			t.Errorf("%s makes a number of a blank", name)
		}
	}
}

func TestValuesMatchTheirFormulas(t *testing.T) {
	all, odds := curves(t), func(y float64) float64 { return math.Log((y - 0.9) / (9.5 - y)) }
	near(t, "the root", Forward(all["power 0.5"], 5), 3+2.2*(math.Sqrt(4.2/2.2)-1)/0.5, 1e-13)
	near(t, "the logarithm", Forward(all["power 0"], 5), 3+2.2*math.Log(4.2/2.2), 1e-13)
	near(t, "the logit", Forward(all["logit"], 5), 1+8*(odds(5)-odds(1))/(odds(9)-odds(1)), 1e-13)
}

func TestAWarpGoesOnAlongItsTangents(t *testing.T) {
	for _, name := range []string{"power 0", "power 2", "logit"} {
		w := curves(t)[name]
		secant := (Forward(w, 9) - Forward(w, 1)) / 8
		for end, by := range map[float64]float64{1: -100, 9: 100} {
			slope, _ := w.Derivatives(end)
			near(t, name+" far out", Forward(w, end+by), Forward(w, end)+slope*by, 1e-12)
			near(t, name+" of an input", Forward(ForInput(w), end+by), Forward(w, end)+min(slope, secant)*by, 1e-12)
		}
	}
}

func TestThePowerIsGuessedFromSkew(t *testing.T) {
	for want, shape := range map[float64]func(float64) float64{
		0: math.Exp, 0.5: func(u float64) float64 { return (4 + u) * (4 + u) }, 1: func(u float64) float64 { return u },
	} {
		sorted := make([]float64, 200)
		for i := range sorted {
			sorted[i] = shape(distuv.UnitNormal.Quantile((float64(i) + 0.5) / 200))
		}
		near(t, "the exponent", guessPower(sorted)[0].Value, want, 0.15)
	}
}

func TestImpossibleNumbersAreRefused(t *testing.T) {
	for name, cases := range map[string][][]float64{
		"power": {{0.5, 0, 1, 3, 9}, {0.5, 1, 1, 10, 9}, {11, 1, 1, 3, 9}, {math.NaN(), 1, 1, 3, 9}},
		"logit": {{0, 1, 0, 1}, {1, 1, 2, 2}},
	} {
		for _, numbers := range cases {
			if _, err := families[name].New(numbers); err == nil {
				t.Errorf("%s takes %v", name, numbers)
			}
		}
	}
}
