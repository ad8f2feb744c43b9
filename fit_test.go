package kernfit_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/kernfit/kernfit"
)

const fixed = "kernel: {gaussian: {length: 0.4, variance: 1}}\nnoise: {sd: 0.1}\n"

func TestFixedSpecIsTextbookKriging(t *testing.T) {
	rng := seeded(1)
	x, y := measure(rng, 130, 2, 0.1, wave)
	z, _ := measure(rng, 110, 2, 0, wave)
	s, cross := shifted(gram(x, x, gaussian(0.4)), 0.01), gram(x, z, gaussian(0.4))

	plain := fit(x, y, fixed+"trend: none")
	means, sds := krige(s, nil, cross, nil, y, 1)
	near(t, "the mean", predict(plain, z).Mean, means, 1e-10)
	near(t, "the sd", predict(plain, z).SD, sds, 1e-10)
	normal, _ := distmv.NewNormal(make([]float64, len(y)), mat.NewSymDense(len(y), s.RawMatrix().Data), nil)
	nearly(t, "the log evidence", must(plain.Summary(background)).LogEvidence, normal.LogProb(y), 1e-10)
	measured := must(plain.Predict(background, kernfit.Matrix(z, nil), kernfit.Level(0.9)))
	nearly(t, "a measurement's upper bound", measured.Upper[0], means[0]+1.6448536269514722*math.Hypot(sds[0], 0.1),
		1e-9)

	universal := fit(x, y, fixed+"trend: linear")
	means, sds = krige(s, linearTerms(x), cross, linearTerms(z), y, 1)
	near(t, "the mean under a trend", predict(universal, z).Mean, means, 1e-10)
	near(t, "the sd under a trend", predict(universal, z).SD, sds, 1e-10)
	near(t, "a trend of formulas", predict(fit(x, y, fixed+`trend: ["1", "x1", "x2 + x1", "x2"]`), z).SD, sds, 1e-9)
	nearly(t, "the mean at one point", must(universal.Mean(z.RawRowView(3))), means[3], 1e-10)
}

func TestLearningFindsAMaximumOfTheEvidence(t *testing.T) {
	x, y := measure(seeded(2), 150, 2, 0.1, wave)
	for _, kernel := range []string{
		"matern", "rational_quadratic", "{sum: [{gaussian: {inputs: [x1]}}, {matern: {nu: 1.5}}]}",
	} {
		m := fit(x, y, "kernel: "+kernel)
		best := must(m.Summary(background)).LogEvidence
		for _, factor := range []float64{0.9, 1.1} {
			for _, change := range []func(s *kernfit.Spec, k *kernfit.Kernel){
				func(s *kernfit.Spec, _ *kernfit.Kernel) { s.Noise.SD.Value *= factor },
				func(_ *kernfit.Spec, k *kernfit.Kernel) { k.Variance.Value *= factor },
				func(_ *kernfit.Spec, k *kernfit.Kernel) {
					k.Length.By["x1"] = kernfit.Fixed(k.Length.By["x1"].Value * factor)
				},
			} {
				spec := m.Spec()
				leaf := spec.Kernel
				if leaf.Parts != nil {
					leaf = &leaf.Parts[0]
				}
				change(&spec, leaf)
				other := must(must(kernfit.Fit(background, kernfit.Matrix(x, y), spec)).Summary(background))
				if other.LogEvidence > best+1e-3 {
					t.Errorf("%s: a factor of %g raises the evidence from %g to %g", kernel, factor, best,
						other.LogEvidence)
				}
			}
		}
	}
}

func TestGuidesHoldAndPeriodsAreFound(t *testing.T) {
	x, y := measure(seeded(3), 120, 1, 0.1, func(x []float64) float64 {
		return math.Exp(math.Sin(2 * math.Pi * x[0] / 0.13))
	})
	for _, period := range []string{"{}", "{min: 0.1, max: 0.2}", "{x1: {start: 0.131}}"} {
		nearly(t, "the period",
			fit(x, y, "kernel: {periodic: {period: "+period+"}}").Spec().Kernel.Period.By["x1"].Value, 0.13, 0.005)
	}
	bounded := fit(x, y, "kernel: {gaussian: {length: {min: 0.035, max: 0.036}}}")
	nearly(t, "a bounded length", bounded.Spec().Kernel.Length.By["x1"].Value, 0.035, 1e-9)
}

func TestTheLearnedSpecGivesTheSameModel(t *testing.T) {
	x, y := measure(seeded(4), 80, 2, 0.1, wave)
	for _, yaml := range []string{
		"", "gamma: evidence", "kernel: {polynomial: {degree: 3}}", "kernel: {product: [gaussian, linear]}",
		"kernel: {gaussian: {rho: {start: 2}}}",
	} {
		m := fit(x, y, yaml)
		again := fit(x, y, m.Spec().String())
		near(t, yaml+": the mean", predict(again, x).Mean, predict(m, x).Mean, 1e-8)
		near(t, yaml+": the sd", predict(again, x).SD, predict(m, x).SD, 1e-8)
	}
}

func TestTheDefaultIgnoresUnitsOrderAndNames(t *testing.T) {
	long(t)
	for _, n := range []int{60, 900} {
		rng := seeded(5)
		x, y := measure(rng, n, 3, 0.05, func(x []float64) float64 { return wave(x) + math.Floor(3*x[2]) })
		table := func(order []int, scale, offset float64, labels []string) *kernfit.Table {
			columns := []kernfit.Column{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "y"}}
			for _, i := range order {
				columns[0].Numbers = append(columns[0].Numbers, x.At(i, 0)*scale+offset)
				columns[1].Numbers = append(columns[1].Numbers, x.At(i, 1)/scale)
				columns[2].Labels = append(columns[2].Labels, labels[int(3*x.At(i, 2))])
				columns[3].Numbers = append(columns[3].Numbers, y[i]*scale+offset)
			}
			if scale != 1 {
				columns[0], columns[2] = columns[2], columns[0]
			}
			return &kernfit.Table{Columns: columns}
		}
		first, second, labels := rng.Perm(n), rng.Perm(n), []string{"z", "Ärger", "b"}
		plain := table(first, 1, 0, []string{"p", "q", "r"})
		want := must(must(kernfit.Fit(background, plain, kernfit.Spec{})).Predict(background, plain))
		rescaled := must(kernfit.Fit(background, table(second, 1e6, 1e9, labels), kernfit.Spec{}))
		got := must(rescaled.Predict(background, table(first, 1e6, 1e9, labels)))
		floats.AddConst(-1e9, got.Mean)
		near(t, "the mean", floats.ScaleTo(got.Mean, 1e-6, got.Mean), want.Mean, 1e-3)
		near(t, "the sd", floats.ScaleTo(got.SD, 1e-6, got.SD), want.SD, 1e-4)
	}
}

func TestThreadsMakeNoDifference(t *testing.T) {
	x, y := measure(seeded(6), 850, 2, 0.1, wave)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := saved(fit(x, y, "kernel: gaussian"))
	runtime.GOMAXPROCS(5)
	if !bytes.Equal(one, saved(fit(x, y, "kernel: gaussian"))) {
		t.Error("one thread and five give different models")
	}
}

// Each kind of input here breaks some other tool under its defaults.
func TestAwkwardData(t *testing.T) {
	long(t)
	for name, c := range map[string]struct {
		dim       int
		yaml      string
		change    func(i int, x []float64, y float64) float64
		undo      func(y float64) float64
		tolerance float64
		note      string
	}{
		"a huge target": {
			dim: 1, change: func(_ int, _ []float64, y float64) float64 { return y * 1e12 },
			undo: func(y float64) float64 { return y / 1e12 },
		},
		"a tiny target": {
			dim: 1, change: func(_ int, _ []float64, y float64) float64 { return y * 1e-12 },
			undo: func(y float64) float64 { return y * 1e12 },
		},
		"an offset target": {
			dim: 1, change: func(_ int, _ []float64, y float64) float64 { return y + 1e9 },
			undo: func(y float64) float64 { return y - 1e9 },
		},
		"a known noise": {
			dim: 1, yaml: "noise: {sd: 10}", change: func(_ int, _ []float64, y float64) float64 { return y * 1e3 },
			undo: func(y float64) float64 { return y / 1e3 },
		},
		"idle inputs": {dim: 20},
		"a constant input": {
			dim: 3, note: "x3, which never varies",
			change: func(_ int, x []float64, y float64) float64 { x[2] = 7; return y },
		},
		"replicates": {dim: 1, tolerance: 0.1, change: func(i int, x []float64, _ float64) float64 {
			x[0] = float64(i/6) / 19
			return wave(x) + 0.2*float64(i%3-1)
		}},
		"rows a hair apart": {dim: 1, change: func(i int, x []float64, _ float64) float64 {
			x[0] = float64(i/2)/59 + float64(i%2)*1e-12
			return wave(x) + 1e-4*float64(i%2)
		}},
		"a stray target": {
			dim: 2, note: "row 41 as stray",
			change: func(i int, _ []float64, y float64) float64 { return y + 9999*float64(max(0, 1-(i-40)*(i-40))) },
		},
		"a wrong sign": {
			dim: 2, note: "as stray",
			change: func(i int, _ []float64, y float64) float64 { return y - 2*float64(max(0, 1-(i-40)*(i-40))) },
		},
		"a stray input": {dim: 2, change: func(i int, x []float64, y float64) float64 {
			x[0] += 1e6 * float64(max(0, 1-(i-40)*(i-40)))
			return y
		}},
	} {
		rng := seeded(7)
		x, y := measure(rng, 120, c.dim, 0.01, wave)
		for i := 0; c.change != nil && i < len(y); i++ {
			y[i] = c.change(i, x.RawRowView(i), y[i])
		}
		m := fit(x, y, c.yaml)
		z, want := measure(rng, 200, c.dim, 0, wave)
		got := predict(m, z).Mean
		if c.undo != nil {
			for i := range got {
				got[i] = c.undo(got[i])
			}
		}
		if off := rmse(got, want); !(off < max(c.tolerance, 0.02)) {
			t.Errorf("%s: the error is %g", name, off)
		}
		if stray := strings.Contains(notes(m), "stray"); !strings.Contains(notes(m), c.note) || stray && c.note == "" {
			t.Errorf("%s: the notes are %q, want %q", name, notes(m), c.note)
		}
	}
}

func TestSharpFeaturesAreNotStray(t *testing.T) {
	for name, f := range map[string]func(x float64) float64{
		"step":   func(x float64) float64 { return 3 * math.Floor(2*x) },
		"pole":   func(x float64) float64 { return 1 / (x + 0.02) },
		"peak":   func(x float64) float64 { return math.Exp(-math.Abs(x-0.5) * 30) },
		"growth": func(x float64) float64 { return math.Exp(12 * x) },
	} {
		x, y := mat.NewDense(41, 1, floats.Span(make([]float64, 41), 0, 1)), make([]float64, 41)
		for i := range y {
			y[i] = f(x.At(i, 0))
		}
		if m := fit(x, y, ""); m.Rows() != 41 {
			t.Errorf("%s: %s", name, notes(m))
		}
	}
}

func TestDegenerateData(t *testing.T) {
	rng := seeded(8)
	x, y := measure(rng, 60, 3, 0, func(x []float64) float64 {
		floats.Scale(1/floats.Sum(x), x)
		return wave(x)
	})
	near(t, "shares that sum to one", predict(fit(x, y, "trend: linear"), x).Mean, y, 1e-3)
	for _, level := range []float64{0, 4.2} {
		flat := slices.Repeat([]float64{level}, 60)
		near(t, "a constant target", predict(fit(x, flat, ""), x).Upper, flat, 1e-9)
	}
	for n := 2; n < 6; n++ {
		m := must(kernfit.Fit(background, part(x, y, 0, n), kernfit.Spec{}))
		mentions(t, fmt.Sprint(must(m.Summary(background)).Cautions), "few")
	}
	_, err := kernfit.Fit(background, part(x, y, 0, 1), kernfit.Spec{})
	refused(t, err, "1 row")

	x, y = measure(rng, 60, 2, 0.2, wave)
	var twice mat.Dense
	twice.Stack(x, x)
	s := must(fit(&twice, slices.Concat(y, y), "").Summary(background))
	nearly(t, "the noise of a table pasted twice", s.NoiseSD, 0.2, 0.3)
	nearly(t, "its expected error", *s.ExpectedRMSE, 0.25, 0.3)
}

func TestTheDefaultNeverLosesClearlyToALinearFit(t *testing.T) {
	long(t)
	for _, shape := range []struct{ rows, dim, factors int }{{80, 18, 18}, {150, 100, 4}} {
		ours, theirs := 0.0, 0.0
		for seed := range uint64(3) {
			rng := seeded(seed)
			mix, _ := measure(rng, shape.factors, shape.dim, 0, wave)
			slopes := mat.Row(nil, 0, mix)
			draw := func(n int) (*mat.Dense, []float64) {
				x, _ := measure(rng, n, shape.dim, 0, wave)
				if hidden, _ := measure(rng, n, shape.factors, 0, wave); shape.factors < shape.dim {
					var shared mat.Dense
					shared.Mul(hidden, mix)
					x.Scale(0.01, x)
					x.Add(x, &shared)
				}
				y := make([]float64, n)
				for i := range y {
					y[i] = floats.Dot(x.RawRowView(i), slopes) + 0.3*rng.NormFloat64()
				}
				return x, y
			}
			x, y := draw(shape.rows)
			z, want := draw(500)
			var coefficients, line mat.VecDense
			must(0, coefficients.SolveVec(linearTerms(x), mat.NewVecDense(len(y), y)))
			line.MulVec(linearTerms(z), &coefficients)
			ours, theirs = ours+rmse(predict(fit(x, y, ""), z).Mean, want), theirs+rmse(line.RawVector().Data, want)
		}
		if ours > 1.05*theirs {
			t.Errorf("%+v: the error is %g, and a linear fit's %g", shape, ours/3, theirs/3)
		}
	}
}

func TestIntervalsHoldOnSmallSamples(t *testing.T) {
	long(t)
	coverage := 0.0
	for seed := range uint64(12) {
		rng := seeded(seed)
		x, y := measure(rng, 40, 6, 0.15, wave)
		z, want := measure(rng, 300, 6, 0.15, wave)
		coverage += must(fit(x, y, "").Score(background, kernfit.Matrix(z, want))).Coverage / 12
	}
	if coverage < 0.92 || coverage > 0.985 {
		t.Errorf("95%% intervals cover %.3f", coverage)
	}
}

func TestScoreMatchesItsDefinitions(t *testing.T) {
	x, y := measure(seeded(9), 50, 2, 0.1, wave)
	m := must(kernfit.Fit(background, part(x, y, 0, 30), specOf(fixed)))
	s, p := must(m.Score(background, part(x, y, 30, 50))), must(m.Predict(background, part(x, y, 30, 50)))
	nlpd, mean := 0.0, slices.Repeat([]float64{floats.Sum(y[30:]) / 20}, 20)
	for i, v := range y[30:] {
		z := (v - p.Mean[i]) / p.SD[i]
		nlpd += (z*z/2 + math.Log(p.SD[i]*math.Sqrt(2*math.Pi))) / 20
	}
	ratio := rmse(p.Mean, y[30:]) / rmse(mean, y[30:])
	near(t, "the score", []float64{s.RMSE, s.MAE, *s.R2, s.NLPD}, []float64{
		rmse(p.Mean, y[30:]), floats.Distance(p.Mean, y[30:], 1) / 20, 1 - ratio*ratio, nlpd,
	}, 1e-12)
}

func TestCancelingStopsAFit(t *testing.T) {
	x, y := measure(seeded(10), 900, 2, 0.1, wave)
	ctx, cancel := context.WithCancel(background)
	_, err := kernfit.Fit(ctx, kernfit.Matrix(x, y), kernfit.Spec{},
		kernfit.Progress(func(string, float64) { cancel() }))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAModelIsSafeForConcurrentUse(t *testing.T) {
	x, y := measure(seeded(11), 200, 2, 0.1, wave)
	fresh := fit(x, y, fixed)
	want, m := predict(fresh, x), reloaded(fresh)
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() {
			near(t, "the sd", predict(m, x).SD, want.SD, 1e-12)
			near(t, "the mean", []float64{must(m.Mean(x.RawRowView(0)))}, want.Mean[:1], 1e-12)
			must(m.Summary(background))
			must(m.Update(background, part(x, y, 0, 3)))
		})
	}
	group.Wait()
}

func TestMeanAllocatesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector's pools drop memory at random")
	}
	x, y := measure(seeded(12), 100, 2, 0.1, wave)
	for _, yaml := range []string{
		"", fixed + "trend: linear\nmean: exp(x1)", fixed + "density: {}", "sphere: {latitude: x1, longitude: x2}",
	} {
		m := fit(x, y, yaml)
		if count := testing.AllocsPerRun(100, func() { must(m.Mean([]float64{0.3, 0.4})) }); count > 0 {
			t.Errorf("%q: %v allocations", yaml, count)
		}
		nearly(t, "the mean", must(m.Mean(x.RawRowView(0))), predict(m, x).Mean[0], 1e-8)
	}
}

func TestCalibrationLeavesGivenNoiseAlone(t *testing.T) {
	x, y := measure(seeded(13), 80, 2, 0.07, wave)
	m := reloaded(fit(x, y, "noise: 0.05"))
	measured, function := must(m.Predict(background, kernfit.Matrix(x, nil))).SD[0], predict(m, x).SD[0]
	nearly(t, "the noise in a measurement's sd", math.Sqrt(measured*measured-function*function), 0.05, 1e-9)
	if c := m.Spec().Calibration; c.Function <= 1 {
		t.Errorf("the calibration is %+v", c)
	}
}
