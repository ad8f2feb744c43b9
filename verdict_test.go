package kernfit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

// A kernel whose numbers are all given keeps these tests quick, and lets a refit serve as the truth.
const roughKernel = "kernel: {matern: {nu: 1.5, length: 0.2, variance: 1}}\nnoise: {sd: 0.03}\n"

func ripples(x []float64) float64 { return math.Sin(11*x[0]+3*x[1]) * math.Cos(9*x[1]-4*x[0]) }

func summarized(m *kernfit.Model) *kernfit.Summary { return must(m.Summary(background)) }

func scoredOn(m *kernfit.Model, x mat.Matrix, y []float64, options ...kernfit.Option) *kernfit.Score {
	return must(m.Score(background, kernfit.Matrix(x, y), options...))
}

// laidOut measures a function at the points that place gives for each row.
func laidOut(
	rng *rand.Rand, n int, f func([]float64) float64, place func(i int) []float64,
) (*mat.Dense, []float64) {
	x, y := mat.NewDense(n, 2, nil), make([]float64, n)
	for i := range y {
		x.SetRow(i, place(i))
		y[i] = f(x.RawRowView(i)) + 0.03*rng.NormFloat64()
	}
	return x, y
}

func TestTheHeadlineIsTrueOfNewRowsHoweverTheOldOnesLie(t *testing.T) {
	rng := seeded(1)
	centers, _ := measure(rng, 60, 2, 0, wave)
	z, truth := measure(rng, 500, 2, 0.03, ripples)
	for kind, place := range map[string]func(i int) []float64{
		"a new row":     func(int) []float64 { return []float64{rng.Float64(), rng.Float64()} },
		"a new setting": func(i int) []float64 { return centers.RawRowView(i / 4) },
		"a new cluster of rows": func(i int) []float64 {
			return []float64{centers.At(i/4, 0) + 0.002*rng.NormFloat64(), centers.At(i/4, 1) + 0.002*rng.NormFloat64()}
		},
		"a new point between the rows": func(i int) []float64 { return []float64{float64(i%6) / 5, float64(i/6) / 39} },
	} {
		*rng = *seeded(2)
		x, y := laidOut(rng, 240, ripples, place)
		m := fit(x, y, roughKernel)
		s := summarized(m)
		if ratio := scoredOn(m, z, truth).RMSE / *s.ExpectedRMSE; s.ExpectedFor != kind || ratio < 0.5 || ratio > 1.7 {
			t.Errorf("%s: the real error is %.2f times that claimed for %s", kind, ratio, s.ExpectedFor)
		}
		if again := summarized(reloaded(m)); *again.ExpectedRMSE != *s.ExpectedRMSE || again.ExpectedFor != kind {
			t.Errorf("%s: once saved, the error is %g for %s", kind, *again.ExpectedRMSE, again.ExpectedFor)
		}
	}
}

func TestASubjectIsHeldOutWhole(t *testing.T) {
	const subjects, visits = 15, 4
	rng := seeded(2)
	x, y := measure(rng, subjects*visits, 2, 0.05, wave)
	names := make([]string, len(y))
	for i := range y {
		names[i], y[i] = fmt.Sprint("P", i/visits), y[i]+math.Sin(float64(i/visits*1000))
		x.Set(i, 1, x.At(i/visits*visits, 1))
	}
	rows := func(index []int) *kernfit.Table {
		kept, labels := mat.NewDense(len(index), 2, nil), []string{}
		var targets []float64
		for k, i := range index {
			kept.SetRow(k, x.RawRowView(i))
			targets, labels = append(targets, y[i]), append(labels, names[i])
		}
		return with(kernfit.Matrix(kept, targets), kernfit.Column{Name: "patient", Labels: labels})
	}
	all := slices.Sorted(slices.Values(rng.Perm(len(y))))
	for _, noise := range []string{"{sd: 0.05}", "{sd: 0.05, group: {by: patient, sd: 0.7}}"} {
		s := specOf("target: y\nkernel: {matern: {nu: 2.5, length: 1, variance: 1}}\nnoise: " + noise)
		squares := 0.0
		for first := 0; first < len(y); first += visits {
			rest := must(kernfit.Fit(background, rows(slices.Concat(all[:first], all[first+visits:])), s))
			squares += math.Pow(must(rest.Score(background, rows(all[first:first+visits]))).RMSE, 2) / subjects
		}
		got := summarized(must(kernfit.Fit(background, rows(all), s)))
		nearly(t, noise, *got.ExpectedRMSE, math.Sqrt(squares), 1e-8)
		mentions(t, got.ExpectedFor, "a new patient")
	}
}

func TestARandomWalkHasItsTextbookForecastError(t *testing.T) {
	rng, days, y := seeded(3), make([]time.Time, 900), make([]float64, 900)
	for i := range y {
		days[i], y[i] = time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC), y[max(i-1, 0)]+rng.NormFloat64()
	}
	series := &kernfit.Table{Columns: []kernfit.Column{{Name: "day", Times: days}, {Name: "y", Numbers: y}}}
	walk := specOf("kernel: {matern: {nu: 0.5, length: 10000, variance: 5000}}\nnoise: 0.01")
	s := summarized(must(kernfit.Fit(background, series, walk)))
	nearly(t, "the error between rows", *s.ExpectedRMSE, math.Sqrt(0.5), 0.1)
	nearly(t, "the forecast's error", s.Forecast.RMSE, math.Sqrt(float64(s.Forecast.Steps+1)/2), 0.3)
}

func TestNoiseAndFewRowsAreNotToBeReliedOn(t *testing.T) {
	x, y := measure(seeded(4), 40, 4, 5, func([]float64) float64 { return 50 })
	s := summarized(fit(x, y, ""))
	nearly(t, "the noise", s.NoiseSD, 5, 0.3)
	x, y = measure(seeded(4), 8, 2, 0.01, wave)
	for _, s := range []*kernfit.Summary{s, summarized(fit(x, y, ""))} {
		if !s.Unreliable || len(s.Importance) > 0 {
			t.Fatalf("%d rows give the importances %v", s.Rows, s.Importance)
		}
		mentions(t, s.Cautions[0], "do not rely")
	}
}

func TestIntervalsHoldAtEveryLevel(t *testing.T) {
	rng := seeded(5)
	peaked := func() float64 { return rng.ExpFloat64() - rng.ExpFloat64() }
	for k, noise := range []func() float64{peaked, rng.Float64} {
		name := []string{"peaked", "flat"}[k]
		x, y := measure(rng, 4000, 1, 0, wave)
		for i := range y {
			y[i] += 0.2 * noise()
		}
		m := fit(x.Slice(0, 1000, 0, 1), y[:1000], "kernel: {matern: {nu: 2.5, length: 1, variance: 1}}")
		for _, level := range []float64{0.5, 0.8, 0.95} {
			got := scoredOn(m, x.Slice(1000, 4000, 0, 1), y[1000:], kernfit.Level(level)).Coverage
			near(t, fmt.Sprint(name, " at ", level), []float64{got}, []float64{level}, 0.02+(1-level)/8)
		}
	}
}

func TestCoverageIsCheckedByRegion(t *testing.T) {
	rng := seeded(6)
	x, y := measure(rng, 500, 1, 0.02, func(x []float64) float64 { return 5 * x[0] })
	for i := range y {
		y[i] += max(x.At(i, 0)-0.75, 0) * rng.NormFloat64()
	}
	s := summarized(fit(x, y, "kernel: {matern: {nu: 2.5, length: 3, variance: 25}}"))
	mentions(t, fmt.Sprint(s.Cautions), "is high, the 95% intervals hold for only")
}

func TestTheVerdictIsOfTheShapedModel(t *testing.T) {
	rng, plane := seeded(7), func(x []float64) float64 { return 4*x[0] + 3*x[1] }
	x, y := measure(rng, 60, 2, 0.1, plane)
	m := fit(x, y, "kernel: {gaussian: {length: 2, variance: 16}}\nshape: {decreasing: [x1], increasing: [x2]}")
	x, y = measure(rng, 300, 2, 0.1, plane)
	s := summarized(m)
	nearly(t, "the error", *s.ExpectedRMSE, scoredOn(m, x, y).RMSE, 0.2)
	mentions(t, fmt.Sprint(s.Cautions), "y decreases with x1, which")
}

func TestAnInputThatIsTheTargetIsNamed(t *testing.T) {
	x, y := measure(seeded(8), 50, 2, 0.2, func(x []float64) float64 { return 20 + 5*wave(x) })
	for name, convert := range map[string]func(y, other float64) float64{
		"fahrenheit": func(y, _ float64) float64 { return math.Round(18*y+320) / 10 },
		"decibels":   func(y, _ float64) float64 { return 10 * math.Log10(y) },
		"":           func(y, other float64) float64 { return y + 0.05*other }, // a good sensor is no leak
	} {
		column := kernfit.Column{Name: "other " + name}
		for i, v := range y {
			column.Numbers = append(column.Numbers, convert(v, math.Sin(float64(1000*i))))
		}
		rows := with(kernfit.Matrix(x, y), column)
		s := summarized(must(kernfit.Fit(background, rows, specOf(roughKernel+"target: y"))))
		if named := strings.Contains(fmt.Sprint(s.Cautions), column.Name+" is y"); named != (name != "") {
			t.Errorf("%s: the cautions are %q", column.Name, s.Cautions)
		}
	}
}

func TestAnotherValueOfAConstantInputIsOutside(t *testing.T) {
	x, y := measure(seeded(9), 20, 3, 0.03, wave)
	x.SetCol(2, slices.Repeat([]float64{7}, 20))
	m := reloaded(fit(x, y, roughKernel))
	if got := predict(m, mat.NewDense(2, 3, []float64{0.5, 0.5, 7, 0.5, 0.5, 8})).Outside; got != 1 {
		t.Errorf("%d rows are outside, want 1", got)
	}
}

func TestChancesAndCountsHaveTheirOwnMeasures(t *testing.T) {
	const kernel = "kernel: {matern: {nu: 2.5, length: 1, variance: 4}}\n"
	x, y := measure(seeded(10), 80, 1, 0.25, func(x []float64) float64 { return x[0] })
	outcomes, counts := make([]float64, len(y)), make([]float64, len(y))
	for i, v := range y {
		outcomes[i], counts[i] = min(max(math.Round(v), 0), 1), math.Round(6*v*v)
	}
	m := fit(x, outcomes, kernel+"noise: {distribution: bernoulli}")
	var want [3]float64
	for i, p := range must(m.Predict(background, kernfit.Matrix(x, nil))).Mean {
		happened := 1 - math.Abs(outcomes[i]-p)
		brier := (1 - happened) * (1 - happened)
		floats.AddScaled(want[:], 1.0/80, []float64{-math.Log(happened), brier, math.Round(happened)})
	}
	c := scoredOn(m, x, outcomes).PassFail
	near(t, "log loss, Brier and accuracy", []float64{c.LogLoss, c.Brier, c.Accuracy}, want[:], 1e-9)
	if held := summarized(m).PassFail; !(held.LogLoss > c.LogLoss && held.LogLoss < held.NullLogLoss) {
		t.Errorf("held out, the measures are %+v", held)
	}

	m = fit(x, counts, kernel+"noise: {distribution: poisson, sd: 0.1}")
	deviance := 0.0
	for i, rate := range must(m.Predict(background, kernfit.Matrix(x, nil))).Mean {
		deviance += 2 * (counts[i]*math.Log(max(counts[i], 1)/rate) - counts[i] + rate) / 80
	}
	nearly(t, "the deviance", scoredOn(m, x, counts).Counts.Deviance, deviance, 1e-9)
}

func TestABoundIsMissedOnlyOnItsWrongSide(t *testing.T) {
	x, y := measure(seeded(11), 30, 1, 0.03, wave)
	m, point := fit(x, y, roughKernel), mat.NewDense(2, 1, []float64{0.5, 0.5})
	mean := must(m.Mean([]float64{0.5}))
	rows := kernfit.Matrix(point, []float64{mean + 5, mean + 5})
	rows.Columns[1].Marks = []kernfit.Mark{kernfit.Below, kernfit.Above}
	s := must(m.Score(background, rows))
	near(t, "the bounds, error and coverage", []float64{float64(s.Bounds), s.MAE, s.Coverage},
		[]float64{2, 2.5, 0.5}, 1e-9)
}
