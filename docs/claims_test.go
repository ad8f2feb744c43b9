package docs_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

func wave(x float64) float64 { return math.Sin(6 * x) }

func cycle(period float64) curve {
	return func(x float64) float64 { return math.Exp(math.Sin(2 * math.Pi * x / period)) }
}

// givesWay checks that a spec follows a wave more closely than it does with a Gaussian prior of even strength.
func givesWay(t *testing.T, spec kernfit.Spec) {
	large := func(x float64) float64 { return 5 * wave(x) }
	relaxed := worst(fitCurve(t, spec, large, span(40, 0, 1), 0.3), large, 0, 1)
	spec.Density, spec.Tails = nil, nil
	between(t, "the error", relaxed, 0, worst(fitCurve(t, spec, large, span(40, 0, 1), 0.3), large, 0, 1)/3)
}

// claims checks each recipe, by the words that follow "I know".
var claims = map[string]func(*testing.T, kernfit.Spec){
	"a formula that is roughly right": func(t *testing.T, spec kernfit.Spec) {
		truth := func(x float64) float64 { return 10*math.Exp(-x) + 0.3*math.Sin(20*x) }
		m := fitCurve(t, spec, truth, span(40, 0, 1), 0.01)
		between(t, "the error among the data", worst(m, truth, 0, 1), 0, 0.05)
		near(t, "the fit far away", at(m, 3), 10*math.Exp(-3), 0.05)
	},
	"the formula, but not its coefficients": func(t *testing.T, spec kernfit.Spec) {
		truth := func(x float64) float64 { return 2 + 3*math.Sqrt(x) }
		near(t, "the fit far away", at(fitCurve(t, spec, truth, span(30, 0, 1), 0.01), 16), truth(16), 0.2)
	},
	"the law, and want its constants": func(t *testing.T, spec kernfit.Spec) {
		law := func(x float64) float64 { return 12 * math.Exp(-0.35*x) }
		rate := must(fitCurve(t, spec, law, span(30, 0, 10), 0.1).Summary(t.Context())).Parameters["rate"]
		near(t, "the rate", rate.Value, 0.35, 3**rate.SD)
		between(t, "its sd", *rate.SD, 0.001, 0.01)
	},
	"that each row is blurred by the instrument": func(t *testing.T, spec kernfit.Spec) {
		peak := func(x float64) float64 { return math.Exp(-100 * (x - 0.5) * (x - 0.5)) }
		blurred := func(s float64) float64 {
			seen := func(x float64) float64 { return 8 * math.Exp(-200*(x-s)*(x-s)) * peak(x) }
			return quad.Fixed(seen, 0, 1, 120, nil, 0)
		}
		table, _ := measured(blurred, span(20, 0.1, 0.9), 0.002)
		table.Columns[0].Name = "s"
		near(t, "the peak, which is blurred to 0.82", at(fit(t, table, spec), 0.5), 1, 0.02)
	},
	"that each row is the mean over a period or a district": func(t *testing.T, spec kernfit.Spec) {
		mean := func(start float64) float64 { return (math.Cos(6*start) - math.Cos(6*(start+0.25))) / 1.5 }
		table, _ := measured(mean, span(12, 0, 2.75), 0.002)
		table.Columns[0].Name = "start"
		between(t, "the error", worst(fit(t, with(table, "end", span(12, 0.25, 3)), spec), wave, 0.2, 2.8), 0, 0.03)
	},
	"that each row is the mean along a ray": func(t *testing.T, spec kernfit.Spec) {
		table := &kernfit.Table{Columns: []kernfit.Column{
			{Name: "x0"}, {Name: "z0"}, {Name: "x1"}, {Name: "z1"}, {Name: "y"},
		}}
		for k := range 20 { // chords of the unit circle, through the field x z
			z0, x0 := math.Sincos(float64(k))
			z1, x1 := math.Sincos(float64(k*k) + 2)
			for c, v := range []float64{x0, z0, x1, z1, (2*x0*z0 + x0*z1 + x1*z0 + 2*x1*z1) / 6} {
				table.Columns[c].Numbers = append(table.Columns[c].Numbers, v)
			}
		}
		near(t, "the field at one point", at(fit(t, table, spec), 0.5, 0.4), 0.2, 0.01)
	},
	"a cheaper quantity that goes with the target": func(t *testing.T, spec kernfit.Spec) {
		x, costly := span(25, 0, 2), func(x float64) float64 { return 2*wave(x) + x }
		_, cheap := measured(wave, x, 0.01)
		table, y := measured(costly, x, 0)
		for i := range y {
			if i%6 > 0 {
				y[i] = math.NaN()
			}
		}
		spec.Target = "y"
		between(t, "the error from five rows", worst(fit(t, with(table, "cheap", cheap), spec), costly, 0, 2), 0, 0.1)
	},
	"that the target is positive, and its errors are percentages": func(t *testing.T, spec kernfit.Spec) {
		table, y := measured(func(x float64) float64 { return 4 * wave(x) }, span(40, 0, 1), 0.05)
		for i := range y {
			y[i] = math.Exp(y[i])
		}
		p := predict(t, fit(t, table, spec), []float64{math.Pi / 12, math.Pi / 4})
		between(t, "the lower bound at the trough", p.Lower[1], 0.01, math.Exp(-4))
		for i := range p.Mean {
			between(t, "the relative sd", p.SD[i]/p.Mean[i], 0.03, 0.09)
		}
	},
	"that it only rises, and stays within bounds": func(t *testing.T, spec kernfit.Spec) {
		step := func(x float64) float64 { return 1 / (1 + math.Exp(20-40*x)) }
		mean := predict(t, fitCurve(t, spec, step, span(30, 0, 1), 0.05), span(200, 0, 1)).Mean
		between(t, "the first value", mean[0], -1e-4, 0.1)
		between(t, "the last value", mean[199], 0.9, 1+1e-4)
		between(t, "the least step", floats.Min(floats.SubTo(make([]float64, 199), mean[1:], mean[:199])), -1e-5, 1)
	},
	"that it is very smooth": func(t *testing.T, spec kernfit.Spec) {
		between(t, "the error", worst(fitCurve(t, spec, wave, span(12, 0, 1), 0), wave, 0, 1), 0, 1e-3)
	},
	"that it is rough, and how far a row's influence reaches": func(t *testing.T, spec kernfit.Spec) {
		spec.Trend, spec.Facts = kernfit.Trend{"none"}, readSpec(t, "facts: [{at: {x: 0}, value: 1}]").Facts
		p := predict(t, fit(t, nil, spec), []float64{0.2, 10})
		near(t, "the correlation", p.Mean[0], 1/math.E, 1e-9)
		near(t, "the sd far away", p.SD[1], 2, 1e-9)
	},
	"that it repeats": func(t *testing.T, spec kernfit.Spec) {
		cyclic := fitCurve(t, spec, cycle(7), span(40, 0, 20), 0.02)
		between(t, "the error ten cycles on", worst(cyclic, cycle(7), 70, 77), 0, 0.1)
	},
	"that it repeats, but only roughly how often": func(t *testing.T, spec kernfit.Spec) {
		period := fitCurve(t, spec, cycle(8.3), span(60, 0, 40), 0.02).Spec().Kernel.Period
		near(t, "the period", max(period.All.Value, period.By["x"].Value), 8.3, 0.05)
	},
	"that it has a cycle that slowly changes": func(t *testing.T, spec kernfit.Spec) {
		fading := func(x float64) float64 { return cycle(7)(x) * math.Exp(-x/60) }
		m := fitCurve(t, spec, fading, span(100, 0, 60), 0.02)
		between(t, "the error in the next cycle", worst(m, fading, 60, 67), 0, 0.15)
		near(t, "the swing far away", at(m, 1000), at(m, 1003), 1e-6)
	},
	"that the inputs' effects add up": func(t *testing.T, spec kernfit.Spec) {
		x, z := slices.Concat(span(15, 0, 1), make([]float64, 15)), slices.Concat(make([]float64, 15), span(15, 0, 1))
		table, y := measured(wave, x, 0.01)
		for i := range y {
			y[i] += 2 * z[i] * z[i]
		}
		near(t, "an untried combination", at(fit(t, with(table, "z", z), spec), 0.8, 0.9), wave(0.8)+2*0.81, 0.05)
	},
	"that a column of numbers is only labels": func(t *testing.T, spec kernfit.Spec) {
		table, y := measured(wave, span(30, 0, 1), 0.02)
		floats.Add(y, slices.Repeat([]float64{0, 1, 0.3}, 10))
		evidence := func(labels ...float64) float64 {
			return must(fit(t, with(table, "line", slices.Repeat(labels, 10)), spec).Summary(t.Context())).LogEvidence
		}
		near(t, "the evidence with other labels", evidence(9, 1, 2), evidence(1, 2, 9), 0.01)
	},
	"that two columns are a place on Earth": func(t *testing.T, spec kernfit.Spec) {
		truth := func(lon float64) float64 { return math.Sin(lon * math.Pi / 180) }
		table, _ := measured(truth, span(40, -170, 170), 0.01)
		table.Columns[0].Name = "lon"
		m := fit(t, with(table, "lat", slices.Repeat([]float64{-20, 0, 20, 40}, 10)), spec)
		near(t, "the fit across the date line", at(m, 180, 10), at(m, -180, 10), 1e-9)
		near(t, "the fit on the date line", at(m, 180, 10), 0, 0.05)
	},
	"which derivative is small, and that it is zero at the ends": func(t *testing.T, spec kernfit.Spec) {
		m := fitCurve(t, spec, math.Exp, span(15, 0.2, 0.8), 0.01)
		near(t, "the left end", at(m, 0), 0, 1e-8)
		near(t, "the right end", at(m, 1), 0, 1e-8)
		near(t, "the middle", at(m, 0.5), math.Exp(0.5), 0.05)
	},
	"that the prior should give way where the data are dense": givesWay,
	"the size of the variation, but I may be far off":         givesWay,
	"the instrument's accuracy": func(t *testing.T, spec kernfit.Spec) {
		m, x := fitCurve(t, spec, wave, span(30, 0, 1), 0.05), []float64{0.5}
		whole, own := predict(t, m, x).SD[0], predict(t, m, x, kernfit.WithoutNoise()).SD[0]
		near(t, "the noise in the sd", math.Sqrt(whole*whole-own*own), 0.05, 1e-9)
	},
	"each row's accuracy": func(t *testing.T, spec kernfit.Spec) {
		table, y := measured(wave, span(30, 0, 1), 0.01)
		sds := slices.Repeat([]float64{0.01}, 30)
		y[15], sds[15] = y[15]+3, 3
		between(t, "the error", worst(fit(t, with(table, "error", sds), spec), wave, 0, 1), 0, 0.03)
	},
	"that the rows of a batch share an error": func(t *testing.T, spec kernfit.Spec) {
		table, y := measured(wave, span(60, 0, 1), 0.01)
		offsets := slices.Repeat([]float64{0.5, -0.4, 0.2, -0.6, 0.3}, 12)
		floats.Add(y, offsets)
		m := fit(t, with(table, "batch", slices.Repeat(span(5, 1, 5), 12)), spec)
		between(t, "the error", worst(m, wave, 0, 1), 0, 0.03)
		near(t, "the batches' sd", m.Spec().Noise.Group.SD.Value, 0.47, 0.1)
	},
	"how all the errors are correlated": func(t *testing.T, spec kernfit.Spec) {
		covariance := mat.NewDense(30, 30, slices.Repeat([]float64{0.25}, 900))
		for i := range 30 {
			covariance.Set(i, i, 0.25+1e-4)
		}
		spec.Noise.Covariance = covariance
		m := fitCurve(t, spec, wave, span(30, 0, 1), 0.01)
		between(t, "the function's sd", predict(t, m, []float64{0.5}, kernfit.WithoutNoise()).SD[0], 0.45, 0.8)
	},
	"that a few rows are plain wrong": func(t *testing.T, spec kernfit.Spec) {
		table, y := measured(wave, span(60, 0, 1), 0.02)
		y[16], y[42] = y[16]+3, y[42]-2
		m := fit(t, table, spec)
		between(t, "the error", worst(m, wave, 0, 1), 0, 0.06)
		if notes := strings.Join(m.Notes(), " "); !strings.Contains(notes, "17") || !strings.Contains(notes, "43") {
			t.Errorf("the notes do not list rows 17 and 43: %q", notes)
		}
	},
	"the slopes at some rows": func(t *testing.T, spec kernfit.Spec) {
		x := span(7, 0, 1)
		table, _ := measured(wave, x, 0.01)
		_, slopes := measured(func(x float64) float64 { return 6 * math.Cos(6*x) }, x, 0)
		slopes[3] = math.NaN()
		m := fit(t, with(table, "slope", slopes), spec)
		near(t, "the slope", (at(m, 1e-4)-at(m, -1e-4))/2e-4, 6, 0.03)
	},
	"a value, a slope or a curvature at one point": func(t *testing.T, spec kernfit.Spec) {
		m := fitCurve(t, spec, func(x float64) float64 { return math.Sin(math.Pi * x / 2) }, span(10, 0.1, 0.9), 0.05)
		const h = 1e-3
		near(t, "the value", at(m, 0), 0, 1e-8)
		near(t, "the slope", (at(m, 1+h)-at(m, 1-h))/(2*h), 0, 1e-4)
		near(t, "the curvature", (at(m, 0.5+h)-2*at(m, 0.5)+at(m, 0.5-h))/(h*h), -1.7, 0.01)
	},
	"an average": func(t *testing.T, spec kernfit.Spec) {
		m := fitCurve(t, spec, wave, span(20, 0, 1), 0.02)
		near(t, "the average", quad.Fixed(func(x float64) float64 { return at(m, x) }, 0, 2, 200, nil, 0)/2, 0.5, 0.003)
	},
	"Fourier coefficients": func(t *testing.T, spec kernfit.Spec) {
		series := func(x float64) float64 { return 1 + 0.5*math.Cos(2*math.Pi*x) - 0.3*math.Sin(2*math.Pi*x) }
		between(t, "the error", worst(fit(t, nil, spec), series, 0, 1), 0, 1e-6)
	},
}
