package kernfit_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit"
)

type scatters = map[string]kernfit.Distribution

func positiveWave(x []float64) float64 { return math.Exp(wave(x)) }

func TestChancesAgreeWithTheInterval(t *testing.T) {
	x, y := measure(seeded(1), 40, 1, 0.05, positiveWave)
	at := kernfit.Matrix(mat.NewDense(1, 1, []float64{0.3}), nil)
	for _, spec := range []string{"", "transform: log", roughMap + "tails: {dof: 4}"} {
		m := fit(x, y, spec)
		for _, of := range []kernfit.Option{nil, kernfit.WithoutNoise()} {
			p := must(m.Predict(background, at, of, kernfit.Level(0.8)))
			got := must(m.Predict(background, at, of, kernfit.MeanOnly(),
				kernfit.ChanceAbove(p.Upper[0]), kernfit.ChanceBelow(p.Lower[0])))
			near(t, spec+" chances", slices.Concat(got.Above, got.Below), []float64{0.1, 0.1}, 1e-6)
		}
	}
	bounded := fit(x, y, roughMap+"shape: {max: 2.7}")
	p := must(bounded.Predict(background, at, kernfit.ChanceAbove(2.7), kernfit.ChanceBelow(2.71)))
	near(t, "chances at a bound", slices.Concat(p.Above, p.Below), []float64{0, 1}, 0)
	_, err := bounded.Predict(background, at, kernfit.ChanceAbove(math.NaN()))
	refused(t, err, "finite threshold")
}

// known returns a model that all but knows a formula of some inputs, and measures it with noise of some sd.
func known(dim int, formula, noise string, f func([]float64) float64) *kernfit.Model {
	x, y := measure(seeded(2), 12, dim, 0, f)
	return fit(x, y, "mean: '"+formula+"'\ntrend: none\nkernel: {gaussian: {length: 1, variance: 1e-12}}\n"+
		"noise: {sd: "+noise+"}")
}

func TestPropagateMatchesClosedForms(t *testing.T) {
	sum := known(6, "x1 + x2 + x3 + x4 + x5 + x6", "0.1", floats.Sum)
	v := kernfit.Variation{Region: kernfit.Region{At: map[string]any{"x6": 1}}, Vary: scatters{}}
	for _, name := range []string{"x1", "x2", "x3", "x4", "x5"} {
		v.Vary[name] = kernfit.Normal(0.5, 0.2)
	}
	truth := distuv.Normal{Mu: 3.5, Sigma: math.Sqrt(5*0.04 + 0.01)}
	got := must(sum.Propagate(background, v, kernfit.ChanceAbove(4), kernfit.ChanceBelow(truth.Quantile(1e-7))))
	nearly(t, "the mean", got.Mean[0], truth.Mu, 1e-4)
	nearly(t, "the spread", got.Spread, truth.Sigma, 2e-3)
	nearly(t, "a common chance", got.Above[0], truth.Survival(4), 0.01)
	nearly(t, "a rare chance", got.Below[0], 1e-7, 0.1)

	square := known(2, "x1^2 * x2", "0.001", func(x []float64) float64 { return x[0] * x[0] * x[1] })
	v.At, v.Vary = map[string]any{"x2": 1}, scatters{"x1": kernfit.Normal(0, 1)}
	got = must(square.Propagate(background, v, kernfit.ChanceAbove(20), kernfit.WithoutNoise()))
	nearly(t, "the chance of two ways to fail", got.Above[0], distuv.ChiSquared{K: 1}.Survival(20), 0.05)
	if got.Beyond < 0.4 {
		t.Errorf("only %g of the scatter is said to lie outside the data", got.Beyond)
	}
	v = kernfit.Variation{Vary: scatters{"x1": kernfit.Uniform(0, 3), "x2": kernfit.LogNormal(1, 0.5)}}
	nearly(t, "the mean of a product", must(square.Propagate(background, v)).Mean[0], 3*math.Exp(1.125), 2e-3)
}

func TestWrongVariationsAreRefused(t *testing.T) {
	m := known(2, "log(x1) + x2", "0.1", func(x []float64) float64 { return math.Log(x[0]) + x[1] })
	held := kernfit.Region{At: map[string]any{"x1": 1}}
	for words, v := range map[string]kernfit.Variation{
		"no input \"x3\"": {Vary: scatters{"x3": kernfit.Normal(0, 1)}},
		"positive sd":     {Vary: scatters{"x1": kernfit.Normal(1, 0)}},
		"low to high":     {Vary: scatters{"x1": kernfit.Uniform(1, 0)}},
		"logarithm":       {Vary: scatters{"x1": kernfit.LogNormal(500, 20)}},
		"no answer":       {Vary: scatters{"x1": kernfit.Normal(0, 1)}},
		"given twice":     {Region: held, Vary: scatters{"x1": kernfit.Normal(1, 1)}},
	} {
		_, err := m.Propagate(background, v)
		refused(t, err, words)
		_, err = m.Sobol(background, v)
		refused(t, err, words)
	}
}

// One cell, the same box as an average, and that box as uniform scatter must all describe the mean of draws over it.
func TestMeansOverABoxAgreeWithDraws(t *testing.T) {
	long(t)
	x, y := measure(seeded(3), 12, 2, 0.01, positiveWave)
	box := kernfit.Region{Over: map[string][2]any{"x1": {0.6, 1.1}, "x2": {0.2, 0.7}}}
	for _, spec := range []string{"", "transform: log", "transform: log\nneighbors: 11"} {
		m, function := fit(x, y, roughMap+spec), kernfit.WithoutNoise()
		var means []float64
		for _, draw := range must(m.Sample(background, must(m.Cells(box, 0.05)).Centers, 20_000)) {
			means = append(means, stat.Mean(draw, nil))
		}
		slices.Sort(means)
		cell, limit := must(m.Cells(box, 0.5)), kernfit.ChanceAbove(means[16_000])
		block := must(m.Predict(background, cell.Centers, kernfit.OverCell(cell.Sizes()), function, limit))
		nearly(t, spec+" the cell's chance", block.Above[0], 0.2, 0.1)
		answers := []*kernfit.Prediction{block}
		if m.Solver() != "neighbors" {
			answers = append(answers, must(m.Estimate(background, []kernfit.Quantity{must(m.Average(box))}, function)),
				&must(m.Propagate(background, kernfit.Variation{Region: box}, function)).Prediction)
		}
		mean, sd := stat.MeanStdDev(means, nil)
		for _, p := range answers {
			near(t, spec+" the mean and sd", slices.Concat(p.Mean, p.SD), []float64{mean, sd}, 0.06*sd)
			near(t, spec+" the interval", slices.Concat(p.Lower, p.Upper),
				[]float64{means[500], means[19_500]}, 0.2*sd)
		}
	}
}

func TestATinyCellIsItsCenter(t *testing.T) {
	x, y := measure(seeded(4), 20, 2, 0.01, positiveWave)
	m, at := fit(x, y, roughMap+"transform: log"), mat.NewDense(2, 2, []float64{0.5, 0.5, 3, 3})
	want := predict(m, at)
	got := must(m.Predict(background, kernfit.Matrix(at, nil), kernfit.WithoutNoise(),
		kernfit.OverCell(map[string]float64{"x1": 1e-6, "x2": 1e-6})))
	ratios := slices.Concat(got.Mean, got.SD, got.Lower, got.Upper, got.Median)
	floats.Div(ratios, slices.Concat(want.Mean, want.SD, want.Lower, want.Upper, want.Median))
	near(t, "the ratios", ratios, slices.Repeat([]float64{1}, 10), 2e-3)
}

func ishigami(u []float64) float64 {
	a, b, c := math.Pi*(2*u[0]-1), math.Pi*(2*u[1]-1), math.Pi*(2*u[2]-1)
	return math.Sin(a)*(1+0.1*c*c*c*c) + 7*math.Sin(b)*math.Sin(b)
}

func TestSobolFindsIshigamisIndicesWithinItsSDs(t *testing.T) {
	long(t)
	cube := kernfit.Variation{Vary: scatters{}}
	for _, name := range []string{"x1", "x2", "x3"} {
		cube.Vary[name] = kernfit.Uniform(0, 1)
	}
	truth := map[string][2]float64{"x1": {0.3139, 0.5576}, "x2": {0.4424, 0.4424}, "x3": {0, 0.2437}}
	var got *kernfit.Sensitivity
	for _, c := range []struct {
		rows        int
		least, most float64
	}{{50, 0.03, 0.3}, {250, 1e-4, 0.02}} {
		x, y := measure(seeded(5), c.rows, 3, 0, ishigami)
		got = must(fit(x, y, "kernel: gaussian").Sobol(background, cube))
		for _, in := range got.Indices {
			near(t, in.Input+" first", []float64{in.First}, []float64{truth[in.Input][0]}, 3*in.FirstSD)
			near(t, in.Input+" total", []float64{in.Total}, []float64{truth[in.Input][1]}, 3*in.TotalSD)
			if in.TotalSD < c.least || in.TotalSD > c.most {
				t.Errorf("from %d rows, %s has the sd %g", c.rows, in.Input, in.TotalSD)
			}
		}
	}
	if len(got.Interactions) != 1 || got.Interactions[0].Inputs != [2]string{"x1", "x3"} {
		t.Fatalf("the interactions are %v", got.Interactions)
	}
	nearly(t, "the interaction", got.Interactions[0].Share, 0.2437, 0.1)
}

func TestSobolOfManyInputsGivesEachItsOwnSD(t *testing.T) {
	long(t)
	const inputs = 40
	// On the unit cube the three terms have the variances 1/12, 4/12 and 36/144.
	x, y := measure(seeded(5), 200, inputs, 0.3, func(x []float64) float64 {
		return x[0] + 2*x[39] + 6*(x[20]-0.5)*(x[30]-0.5)
	})
	m := fit(x, y, `{kernel: none, noise: 0.3, trend: ["1", x1, x40, "(x21 - 0.5)*(x31 - 0.5)"]}`)
	got := must(m.Sobol(background, kernfit.Variation{}))
	want := map[string]float64{"x1": 1, "x40": 4, "x21": 3, "x31": 3}
	for _, in := range got.Indices {
		near(t, in.Input, []float64{in.Total}, []float64{want[in.Input] / 8}, 3*in.TotalSD+1e-6)
		if matters := want[in.Input] > 0; matters != (in.TotalSD > 0.005) || in.TotalSD > 0.1 {
			t.Errorf("%s has the sd %g", in.Input, in.TotalSD)
		}
	}
	if len(got.Interactions) != 1 || got.Interactions[0].Inputs != [2]string{"x21", "x31"} {
		t.Fatalf("the interactions are %v", got.Interactions)
	}
	between(t, "the interaction's sd", got.Interactions[0].SD, 0.005, 0.1)
}

func TestTheErrorOfFewPointsIsPartOfEachSD(t *testing.T) {
	x, y := measure(seeded(5), 30, 2, 0, func(x []float64) float64 { return x[0] + 2*x[1] })
	m, few := fit(x, y, "{kernel: none, trend: linear, noise: 1e-6}"), kernfit.MostPoints(16)
	square := kernfit.Variation{Vary: scatters{"x1": kernfit.Uniform(0, 1), "x2": kernfit.Uniform(0, 1)}}
	leading := must(m.Sobol(background, square, few)).Indices[0]
	near(t, "the total index", []float64{leading.Total}, []float64{0.8}, 3*leading.TotalSD)
	between(t, "its sd", leading.TotalSD, 1e-3, 0.1)
	outcome := must(m.Propagate(background, square, few))
	near(t, "the mean", outcome.Mean, []float64{1.5}, 3*outcome.SD[0])
	between(t, "its sd", outcome.SD[0], 1e-3, 0.1)
}

func TestSobolTakesCategoriesAndFlagsAtTheirLevels(t *testing.T) {
	metal, flag := kernfit.Column{Name: "metal"}, kernfit.Column{Name: "flag"}
	y := kernfit.Column{Name: "y"}
	for i := range 24 {
		metal.Labels = append(metal.Labels, []string{"tin", "zinc", "lead"}[i%3])
		flag.Numbers, y.Numbers = append(flag.Numbers, float64(i%2)), append(y.Numbers, float64(i%3+2*(i%2)))
	}
	data := &kernfit.Table{Columns: []kernfit.Column{metal, flag, y}}
	m := must(kernfit.Fit(background, data, specOf("target: y\nkernel: gaussian\nnoise: {sd: 0.01}")))
	got := must(m.Sobol(background, kernfit.Variation{})).Indices
	near(t, "the indices", []float64{got[0].First, got[1].Total}, []float64{0.6, 0.4}, 0.01)
}

func TestQuestionsFollowTheKindOfTarget(t *testing.T) {
	long(t)
	rng := seeded(6)
	const smooth = "kernel: {matern: {nu: 2.5, length: 0.5}}\n"
	for name, c := range map[string]struct {
		f    func(x float64) float64
		most float64
	}{
		"bounds: {min: 0, censor: true}": {func(x float64) float64 { return max(3*x-1.5+0.3*rng.NormFloat64(), 0) }, 9},
		"noise: {distribution: poisson}": {func(x float64) float64 {
			return distuv.Poisson{Lambda: 4 * x, Src: rng}.Rand()
		}, 9},
		"noise: {distribution: bernoulli}": {func(x float64) float64 { return math.Floor(x + rng.Float64()) }, 1},
	} {
		*rng = *seeded(6) // whatever the order of the map
		x, y := measure(rng, 150, 1, 0, func(x []float64) float64 { return c.f(x[0]) })
		m, region := fit(x, y, smooth+name), kernfit.Region{Over: map[string][2]any{"x1": {0, 1}}}
		centers, limit := must(m.Cells(region, 0.01)).Centers, kernfit.ChanceAbove(0.5)
		draws := slices.Concat(must(m.Sample(background, centers, 50))...)
		if floats.Min(draws) < 0 || floats.Max(draws) > c.most {
			t.Errorf("%s: the draws go from %g to %g", name, floats.Min(draws), floats.Max(draws))
		}
		p := must(m.Predict(background, centers, limit))
		outcome := must(m.Propagate(background, kernfit.Variation{Region: region}, limit))
		cell := must(m.Cells(region, 1))
		block := must(m.Predict(background, cell.Centers, kernfit.OverCell(cell.Sizes())))
		mean := stat.Mean(p.Mean, nil)
		near(t, name+" means", slices.Concat(outcome.Mean, block.Mean), []float64{mean, mean}, 0.05*block.SD[0])
		nearly(t, name+" chance", outcome.Above[0], stat.Mean(p.Above, nil), 0.01)
		if !(block.Lower[0] > 0 && block.Lower[0] < mean && block.Upper[0] > mean) {
			t.Errorf("%s: the interval of the mean %g is from %g to %g", name, mean, block.Lower[0], block.Upper[0])
		}
	}
}

func TestAnglesAverageAcrossNorth(t *testing.T) {
	x, y := measure(seeded(7), 40, 1, 0, func(x []float64) float64 { return math.Mod(320+60*x[0], 360) })
	m, region := fit(x, y, "angles: [y]"), kernfit.Region{Over: map[string][2]any{"x1": {0, 1}}}
	got := must(m.Propagate(background, kernfit.Variation{Region: region}))
	near(t, "the mean and spread", []float64{got.Mean[0], got.Spread}, []float64{350, 60 / math.Sqrt(12)}, 0.5)
}
