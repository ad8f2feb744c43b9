package kernfit_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

const decaySpec = `{mean: "a * exp(-rate * x1)", parameters: {a: {}, rate: {min: 0}}`

func decay(x []float64) float64 { return 1200 * math.Exp(-3.5*x[0]) }

// decayLeastSquares returns a and rate by Gauss-Newton steps, with their covariance s^2 (J'J)^-1.
func decayLeastSquares(x *mat.Dense, y []float64) (a, rate float64, covariance *mat.Dense) {
	a, rate, covariance = 1200, 3.5, &mat.Dense{}
	jacobian, residuals := mat.NewDense(len(y), 2, nil), mat.NewVecDense(len(y), nil)
	for range 30 {
		for i := range y {
			e := math.Exp(-rate * x.At(i, 0))
			jacobian.SetRow(i, []float64{e, -a * x.At(i, 0) * e})
			residuals.SetVec(i, y[i]-a*e)
		}
		var step mat.VecDense
		must(0, step.SolveVec(jacobian, residuals))
		a, rate = a+step.AtVec(0), rate+step.AtVec(1)
	}
	covariance.Mul(jacobian.T(), jacobian)
	must(0, covariance.Inverse(covariance))
	covariance.Scale(mat.Dot(residuals, residuals)/float64(len(y)-2), covariance)
	return a, rate, covariance
}

func TestParametersOfARightFormulaAreThoseOfLeastSquares(t *testing.T) {
	x, y := measure(seeded(1), 40, 1, 20, decay)
	a, rate, covariance := decayLeastSquares(x, y)
	for _, more := range []string{", calibration: 1}", ", calibration: 1, kernel: none}"} {
		first := fit(x, y, decaySpec+more)
		again := fit(x, y, first.Spec().String())
		for _, m := range []*kernfit.Model{first, reloaded(first), again} {
			got := must(m.Summary(background)).Parameters
			nearly(t, "a", got["a"].Value, a, 1e-7)
			nearly(t, "rate", got["rate"].Value, rate, 1e-7)
			nearly(t, "the sd of a", *got["a"].SD, math.Sqrt(covariance.At(0, 0)), 5e-3)
			nearly(t, "the sd of rate", *got["rate"].SD, math.Sqrt(covariance.At(1, 1)), 5e-3)

			// Far from the rows, the parameters' doubt is all of the sd.
			e := math.Exp(rate / 2)
			gradient := mat.NewVecDense(2, []float64{e, a * e / 2})
			p := predict(m, mat.NewDense(1, 1, []float64{-0.5}))
			nearly(t, "the mean", p.Mean[0], a*e, 1e-6)
			nearly(t, "the sd", p.SD[0], math.Sqrt(mat.Inner(gradient, covariance, gradient)), 5e-3)
		}
	}
}

func TestTheKernelCorrectsAWrongFormula(t *testing.T) {
	truth := func(x []float64) float64 { return decay(x) + 60*math.Sin(20*x[0]) }
	x, y := measure(seeded(2), 60, 1, 5, truth)
	points, want := measure(seeded(3), 50, 1, 0, truth)
	m := fit(x, y, decaySpec+"}")
	if off := rmse(predict(m, points).Mean, want); off > 6 {
		t.Errorf("the error is %g", off)
	}
	if rate := must(m.Summary(background)).Parameters["rate"]; math.Abs(rate.Value-3.5) > 2**rate.SD {
		t.Errorf("rate is %g, with sd %g", rate.Value, *rate.SD)
	}
}

func TestAnUpdateMovesTheParameters(t *testing.T) {
	x, y := measure(seeded(4), 200, 1, 20, decay)
	few := must(kernfit.Fit(background, part(x, y, 0, 30), specOf(decaySpec+", kernel: none}")))
	_, want, _ := decayLeastSquares(x, y)
	got := must(must(few.Update(background, part(x, y, 30, 200))).Summary(background)).Parameters["rate"]
	near(t, "rate", []float64{got.Value}, []float64{want}, *got.SD/10)
}

func TestParametersWorkUnderALogarithmAndAtZero(t *testing.T) {
	x, y := measure(seeded(5), 30, 1, 0.01, func(x []float64) float64 { return math.Log(1 + 4*math.Pow(x[0], 1.7)) })
	x.Set(0, 0, 0)
	y[0] = 0
	for i := range y {
		y[i] = math.Exp(y[i])
	}
	m := fit(x, y, `{mean: "c + k * x1^n", parameters: {c: 1, k: {}, n: {}}, transform: log, kernel: none}`)
	got := must(m.Summary(background)).Parameters
	nearly(t, "n", got["n"].Value, 1.7, 0.02)
	slope := must(m.Slope(background, kernfit.Matrix(mat.NewDense(1, 1, []float64{1}), nil), "x1"))
	nearly(t, "the slope", slope.Mean[0], got["k"].Value*got["n"].Value, 1e-3)
}

func TestParametersThatCannotBePinnedDownAreNamed(t *testing.T) {
	x, y := measure(seeded(6), 30, 1, 0.05, func(x []float64) float64 { return 2 * x[0] })
	for spec, want := range map[string]string{
		`{mean: "a * b * x1 + c", parameters: {a: {}, b: {}, c: {}}`:             "pin down a and b;",
		`{mean: "top * x1 / (half + x1)", parameters: {top: {}, half: {min: 0}}`: "pin down half and top;",
		`{mean: "a * x1", parameters: {a: {max: 1}}`:                             "a is held at its bound of 1",
		`{mean: "a * x1 + (x1 > 5 ? step : 0)", parameters: {a: {}, step: {}}`:   "pin down step;",
		`{mean: "a * x1 + offset", parameters: {a: {}, offset: {}}`:              "",
	} {
		cautions := strings.Join(must(fit(x, y, spec+", kernel: none}").Summary(background)).Cautions, "\n")
		if mentions(t, cautions, want); want == "" && strings.Contains(cautions, "pin down") {
			t.Errorf("%s: %s", spec, cautions)
		}
	}
}

func TestTrendCoefficientsAreThoseOfRegression(t *testing.T) {
	x, y := measure(seeded(7), 50, 2, 0.1, func(x []float64) float64 { return 3 + 2*x[0] - x[1] })
	terms := mat.NewDense(50, 3, nil)
	for i := range y {
		terms.SetRow(i, []float64{1, x.At(i, 0), x.At(i, 1)})
	}
	var want, inverse mat.Dense
	must(0, want.Solve(terms, mat.NewDense(50, 1, y)))
	inverse.Mul(terms.T(), terms)
	must(0, inverse.Inverse(&inverse))
	const weak = "kernel: {matern: {nu: 1.5, length: 1, variance: 1e-12}}"
	for _, more := range []string{"kernel: none", weak + ", solver: sparse", weak + ", solver: neighbors"} {
		got := must(fit(x, y, "{trend: linear, noise: 0.1, "+more+"}").Summary(background)).Parameters
		for k, name := range []string{"constant", "x1", "x2"} {
			nearly(t, name, got[name].Value, want.At(k, 0), 1e-6)
			nearly(t, "the sd of "+name, *got[name].SD, 0.1*math.Sqrt(inverse.At(k, k)), 1e-4)
		}
	}
	if slope := must(fit(x, y, "trend: linear").Summary(background)).Parameters["x1"]; *slope.SD > 0.15 {
		t.Errorf("under the default kernel the slope has an sd of %g", *slope.SD)
	}
}

func TestBadParametersAreRefused(t *testing.T) {
	x, y := measure(seeded(8), 10, 1, 1, decay)
	for spec, want := range map[string]string{
		`{parameters: {a: {}}}`:                                    "need one",
		`{mean: "rate * x1", parameters: {rat: {}}}`:               `did you mean "rate"`,
		`{mean: "a * x1", parameters: {a: {}, x1: {}}}`:            "both a parameter and a column",
		`{mean: "a * x1", parameters: {a: {start: 0, min: 1}}}`:    "start between",
		`{mean: "a * x1", parameters: {a: {value: 2, min: 1}}}`:    "is known",
		`{mean: "a * log(-x1)", parameters: {a: {}}}`:              "not finite",
		`{mean: "a * x1", parameters: {a: {}}, trend: ["a + x1"]}`: `no column "a"`,
	} {
		_, err := kernfit.Fit(background, kernfit.Matrix(x, y), specOf(spec))
		refused(t, err, want)
	}
}
