package kernfit_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

const blurSpec = `measures: {over: {x: [0, 1]}, weight: "6 * exp(-100 * (x - s)^2)"}` + "\n"

func columnOf(name string, values ...float64) kernfit.Column {
	return kernfit.Column{Name: name, Numbers: values}
}

func sheetOf(columns ...kernfit.Column) *kernfit.Table { return &kernfit.Table{Columns: columns} }

// blurred returns rows of blurSpec for a function, by the midpoint rule.
func blurred(seed uint64, n int, noise float64, f func(x float64) float64) *kernfit.Table {
	rng, centers, y := seeded(seed), make([]float64, n), make([]float64, n)
	for i := range y {
		centers[i], y[i] = (float64(i)+rng.Float64())/float64(n), noise*rng.NormFloat64()
		for x := 0.0005; x < 1; x += 0.001 {
			y[i] += 0.006 * math.Exp(-100*(x-centers[i])*(x-centers[i])) * f(x)
		}
	}
	return sheetOf(columnOf("s", centers...), columnOf("y", y...))
}

func ripple(x float64) float64 { return math.Sin(9 * x) }

var alongX = sheetOf(columnOf("x", floats.Span(make([]float64, 19), 0.05, 0.95)...))

func recovered(m *kernfit.Model, points *kernfit.Table) *kernfit.Prediction {
	return must(m.Predict(background, points, kernfit.WithoutNoise()))
}

func TestMeasuresRecoverABlurredFunctionAndItsNoise(t *testing.T) {
	rows := blurred(1, 40, 0.01, ripple)
	m := must(kernfit.Fit(background, rows, specOf(blurSpec+"kernel: gaussian")))
	got := recovered(m, alongX)
	for i, x := range alongX.Columns[0].Numbers {
		near(t, "the function", got.Mean[i:i+1], []float64{ripple(x)}, min(4*got.SD[i], 0.05))
	}
	s := must(m.Summary(background))
	nearly(t, "the noise", s.Spec.Noise.SD.Value, 0.01, 0.3)
	nearly(t, "the held-out error", *s.LooRMSE, 0.012, 0.3)
	for _, same := range []*kernfit.Model{reloaded(m), must(kernfit.Fit(background, rows, specOf(m.Spec().String())))} {
		near(t, "the mean", recovered(same, alongX).Mean, got.Mean, 1e-9)
		near(t, "the sd", recovered(same, alongX).SD, got.SD, 1e-9)
	}
	nearly(t, "the score on new rows", must(m.Score(background, blurred(2, 60, 0.01, ripple))).RMSE, 0.011, 0.3)
	truth := sheetOf(columnOf("x", 0.3, 0.6), columnOf("y", ripple(0.3), ripple(0.6)))
	near(t, "the score at points", []float64{must(m.Score(background, truth)).RMSE}, []float64{0}, 0.02)
	if spectrum := must(m.Path(background, nil)); len(spectrum.Eigenvalues) != 40 {
		t.Errorf("there are %d eigenvalues", len(spectrum.Eigenvalues))
	}
}

// Under the kernel exp(-(x - x')^2/2), the means over periods have covariances in closed form.
func TestPeriodMeansMatchTheClosedForm(t *testing.T) {
	once := func(d float64) float64 { return math.Sqrt(math.Pi/2) * math.Erf(d/math.Sqrt2) }
	twice := func(d float64) float64 { return d*once(d) + math.Exp(-d*d/2) }
	for _, width := range []float64{0.5, 9} { // periods that lie apart, and periods that overlap
		rng, n := seeded(2), 30
		from, to, y := make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range n {
			from[i], y[i] = 10*rng.Float64(), rng.NormFloat64()/10
			to[i] = from[i] + width
		}
		points := []float64{0, 2.5, 7, 11}
		s, cross := mat.NewDense(n, n, nil), mat.NewDense(len(points), n, nil)
		s.Apply(func(i, j int, _ float64) float64 {
			return (twice(to[i]-from[j]) + twice(from[i]-to[j]) - 2*twice(from[i]-from[j])) / (width * width)
		}, s)
		cross.Apply(func(i, j int, _ float64) float64 {
			return (once(to[j]-points[i]) - once(from[j]-points[i])) / width
		}, cross)
		var weights, want mat.VecDense
		must(0, weights.SolveVec(shifted(s, 0.01), mat.NewVecDense(n, y)))
		want.MulVec(cross, &weights)

		rows := sheetOf(columnOf("from (h)", from...), columnOf("y", y...))
		m := must(kernfit.Fit(background, rows, specOf(fmt.Sprintf(`{trend: none, noise: 0.1,
			kernel: {gaussian: {length: 1, variance: 1}},
			measures: {over: {x: ["from (h)", "'from (h)' + %v"]}}}`, width))))
		near(t, "the mean", recovered(m, sheetOf(columnOf("x", points...))).Mean, want.RawVector().Data, 1e-6)
	}
}

func TestMeasuresEqualTheSameRowsAsFacts(t *testing.T) {
	const prior = "kernel: {matern: {nu: 2.5, length: 0.2, variance: 1}}\ntarget: y\n"
	for _, n := range []int{4, 25} { // a few facts take another way than many
		rows, facts := blurred(3, n, 0.01, ripple), "facts:\n"
		for i, s := range rows.Columns[0].Numbers {
			facts += fmt.Sprintf("- {over: {x: [0, 1]}, weight: \"6 * exp(-100 * (x - %v)^2)\", value: %v, sd: 0.01}\n",
				s, rows.Columns[1].Numbers[i])
		}
		got := recovered(must(kernfit.Fit(background, rows, specOf(prior+blurSpec+"noise: 0.01"))), alongX)
		want := recovered(reloaded(must(kernfit.Fit(background, nil, specOf(prior+facts)))), alongX)
		near(t, "the mean", got.Mean, want.Mean, 1e-6)
		near(t, "the sd", got.SD, want.SD, 1e-6)
	}
}

func TestRaysEqualTheirSumsWrittenOut(t *testing.T) {
	const prior = "kernel: {gaussian: {length: 0.3, variance: 1}}\ntarget: y\n"
	ends, y := measure(seeded(4), 60, 4, 0.1, wave)
	written := specOf(prior + "inputs: [a, b]")
	for i, value := range y { // Simpson's rule
		o, e := kernfit.Observation{Value: value, SD: 0.1}, ends.RawRowView(i)
		for k := range 41 {
			u, weight := float64(k)/40, float64(2+2*(k%2))/120
			if k%40 == 0 {
				weight /= 2
			}
			at := []float64{e[0] + u*(e[1]-e[0]), e[2] + u*(e[3]-e[2])}
			o.Terms = append(o.Terms, kernfit.Term{Weight: weight, At: at})
		}
		written.Observations = append(written.Observations, o)
	}
	points := sheetOf(columnOf("a", 0.2, 0.5, 0.9), columnOf("b", 0.7, 0.5, 0.1))
	want := recovered(must(kernfit.Fit(background, nil, written)), points)
	for _, solver := range []string{"auto", "cg", "sparse\ncenters: 60"} {
		rays := specOf(prior + "measures: {along: {a: [x1, x2], b: [x3, x4]}}\nnoise: 0.1\nsolver: " + solver)
		m := reloaded(must(kernfit.Fit(background, kernfit.Matrix(ends, y), rays)))
		near(t, "the mean by "+solver, recovered(m, points).Mean, want.Mean, 1e-4)
	}
}

func TestMeasuresGoWithOtherFeatures(t *testing.T) {
	const prior = blurSpec + "kernel: {matern: {nu: 2.5, length: 0.3}}\n"
	step := func(x float64) float64 { return math.Tanh(20 * (x - 0.5)) }
	rows, more := blurred(5, 20, 0.02, step), blurred(6, 10, 0.02, step)

	rising := recovered(must(kernfit.Fit(background, rows, specOf(prior+"shape: {increasing: [x]}"))), alongX).Mean
	for i := range len(rising) - 1 {
		if rising[i+1] < rising[i]-1e-3 {
			t.Errorf("the function falls from %g to %g", rising[i], rising[i+1])
		}
	}

	chosen := must(kernfit.Fit(background, rows, specOf(prior+"gamma: loo")))
	near(t, "the ends", recovered(reloaded(chosen), sheetOf(columnOf("x", 0.2, 0.8))).Mean, []float64{-1, 1}, 0.2)

	all := sheetOf()
	for c, column := range rows.Columns {
		column.Numbers = slices.Concat(column.Numbers, more.Columns[c].Numbers)
		all.Columns = append(all.Columns, column)
	}
	m := must(kernfit.Fit(background, rows, specOf(prior)))
	near(t, "the update", recovered(must(m.Update(background, more)), alongX).Mean,
		recovered(must(kernfit.Fit(background, all, m.Spec())), alongX).Mean, 1e-6)

	law := blurSpec + "mean: \"tanh(steep * (x - at))\"\n" +
		"parameters: {steep: {start: 5}, at: {start: 0.4}}\nkernel: none"
	learned := must(kernfit.Fit(background, rows, specOf(law))).Spec()
	nearly(t, "the steepness", *learned.Parameters["steep"].Estimate, 20, 0.2)
}

func TestMeasuresTakeDatesAndFurtherInputs(t *testing.T) {
	rows := sheetOf(columnOf("start"), columnOf("end"), columnOf("site"), columnOf("y"))
	first := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range 24 { // the monthly means of a line that rises by 1 a day, and is 50 higher at one site
		start, end := first.AddDate(0, i/2, 0), first.AddDate(0, i/2+1, 0)
		c := rows.Columns
		c[0].Times, c[1].Times = append(c[0].Times, start), append(c[1].Times, end)
		c[2].Labels = append(c[2].Labels, "ab"[i%2:][:1])
		c[3].Numbers = append(c[3].Numbers, (start.Sub(first)+end.Sub(first)).Hours()/48+float64(50*(i%2)))
	}
	periods := specOf("{measures: {over: {day: [start, end]}}, kernel: gaussian}")
	m := reloaded(must(kernfit.Fit(background, rows, periods)))
	day := first.AddDate(0, 0, 100)
	points := sheetOf(kernfit.Column{Name: "day", Times: []time.Time{day, day}},
		kernfit.Column{Name: "site", Labels: []string{"a", "b"}})
	near(t, "the value on one day", recovered(m, points).Mean, []float64{100, 150}, 0.1)
}

func TestBadMeasuresAreRefusedByLine(t *testing.T) {
	rows := sheetOf(columnOf("low", 0, 1, 5), columnOf("high", 1, 3, 4), columnOf("y", 1, 2, 3))
	for spec, want := range map[string][]string{
		"measures:\n  over:\n    x: [low, hihg]":                  {"line 3", `did you mean "high"`},
		"measures:\n  over: {x: [0, 1]}\n  weight: exp(q)":        {"line 3", `no column "q"`},
		"measures: {over: {x: [0, high]}, weight: sqrt(3.5 - x)}": {"row 3", "not finite"},
		"measures: {over: {x: [0, high]}, weight: 1 / (x - 3.3)}": {"row 3", "not finite"},
		"measures: {over: {x: [low, high]}}":                      {"row 3", "from 5 down to 4"},
		"measures: {over: {x: [log(low), high]}}":                 {"row 1", "not finite"},
		"measures: {over: {low: [0, 1]}}":                         {"line 1", "cannot also be a column"},
		"measures: {weight: low}":                                 {"over and along"},
		"measures: {over: {x: [0, high]}}\ntransform: log":        {"measures cannot go with transform: log"},
		"measures: {over: {x: [0, high]}}\nsolver: neighbors":     {"neighbors cannot go with measures"},
	} {
		_, err := kernfit.Fit(background, rows, specOf(spec))
		refused(t, err, want...)
		if _, isCell := errors.AsType[*kernfit.CellError](err); isCell != (want[0][:3] == "row") {
			t.Errorf("%v is of type %T", err, err)
		}
	}
}

func TestAnAverageOverManyInputsIsThatOfThePredictions(t *testing.T) {
	const inputs, length = 8, 0.7
	x, y := measure(seeded(7), 40, inputs, 0, wave)
	m := fit(x, y, fmt.Sprintf("{kernel: {gaussian: {length: %v, variance: 1}}, noise: 0, trend: none}", length))
	want, network, box := 0.0, m.Network(), kernfit.Quantity{Over: map[string][2]any{}}
	for k, unit := range network.Units { // the mean of a Gaussian unit is a product of error functions
		mean := network.Weights[k]
		for c, at := range unit[0].At[:inputs] {
			box.Over[fmt.Sprint("x", c+1)] = [2]any{0, 1}
			mean *= length * math.Sqrt(math.Pi/2) *
				(math.Erf((1-at)/length/math.Sqrt2) + math.Erf(at/length/math.Sqrt2))
		}
		want += mean
	}
	got := must(m.Estimate(background, []kernfit.Quantity{box}))
	near(t, "the average", got.Mean, []float64{want}, min(2e-5, got.SD[0]))

	// As a fact, it is known only as well as its quadrature allows.
	s := m.Spec()
	s.Facts = []kernfit.Fact{{Quantity: box, Value: want + 0.05}}
	stated := reloaded(must(kernfit.Fit(background, kernfit.Matrix(x, y), s)))
	known := must(stated.Estimate(background, []kernfit.Quantity{box}))
	near(t, "the stated average", known.Mean, []float64{want + 0.05}, 3*known.SD[0])
	if known.SD[0] > got.SD[0]/3 {
		t.Errorf("the fact takes the sd from %g only to %g", got.SD[0], known.SD[0])
	}
}
