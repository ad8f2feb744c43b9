package kernfit_test

import (
	"fmt"
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit"
)

func TestAKernelMayReadOnlyALaterInput(t *testing.T) {
	x, y := measure(seeded(1), 30, 2, 0.05, func(x []float64) float64 { return wave(x[1:]) })
	for _, family := range []string{"matern", "gaussian", "periodic"} {
		for _, more := range []string{"", "trend: linear", "solver: neighbors", "solver: sparse"} {
			m := reloaded(fit(x, y, fmt.Sprintf("kernel: {%s: {inputs: [x2]}}\n%s", family, more)))
			near(t, family+" with "+more, []float64{must(m.Mean([]float64{0.5, 0.3}))}, []float64{math.Sin(1.8)}, 0.1)
			must(m.Summary(background))
		}
	}
}

func TestFittingNeverChangesTheGivenSpec(t *testing.T) {
	for _, yaml := range []string{
		"inputs: [x1, X2]\ntarget: Y",
		"ignore: [sd]\nkernel: {sum: [{matern: {length: {x1: {start: 0.5}}}}, linear]}\ndensity: {}\n" +
			"noise: {group: {by: kind}}\ngradients: {x1: {column: slope}}\nfacts: [{at: {x1: 0, x2: 0}, value: 1}]",
		"inputs: [x1, x2]\nkernel: gaussian\ngamma: loo\nshape: {max: 2.5}",
		"inputs: [x1, x2]\nkernel: gaussian\nsolver: sparse",
	} {
		given, data := specOf(yaml), everything(24)
		m := must(kernfit.Fit(background, data, given))
		if !reflect.DeepEqual(given, specOf(yaml)) {
			t.Errorf("%q became\n%s", yaml, given)
		}
		// Nor does a model share memory with the specs that go in and out.
		before, learned := m.Spec().String(), m.Spec()
		clear(given.Inputs)
		clear(given.Facts)
		clear(learned.Kernel.Length.By)
		clear(learned.Kernel.Parts)
		if after := m.Spec().String(); after != before {
			t.Errorf("the model's spec became\n%s", after)
		}
	}
}

func TestTheLearnedSpecKeepsItsObservations(t *testing.T) {
	x, y := measure(seeded(1), 10, 1, 0.1, wave)
	spec := specOf(fixed)
	spec.Observations = []kernfit.Observation{{Value: 3, SD: 0.01, Terms: []kernfit.Term{
		{Weight: 1, At: []float64{2}}, {Weight: 0.5, At: []float64{2.5}, Derivative: []int{0}},
	}}}
	m := must(kernfit.Fit(background, kernfit.Matrix(x, y), spec))
	for _, m := range []*kernfit.Model{m, reloaded(m)} {
		again := must(kernfit.Fit(background, kernfit.Matrix(x, y), m.Spec()))
		nearly(t, "the mean", must(again.Mean([]float64{2})), must(m.Mean([]float64{2})), 1e-10)
	}
}

func TestALevelInAFactIsReadAsItIsWritten(t *testing.T) {
	levels := []string{"1.1", "1.10", "8", "010", "true", "1e3"}
	table := tableOf(kernfit.Column{
		Name: "grade", Labels: append(levels, levels...),
	}, numbers("y", make([]float64, 12)...))
	for _, level := range levels {
		spec := specOf(fixed + "facts: [{at: {grade: " + level + "}, value: 5}]")
		m := reloaded(must(kernfit.Fit(background, table, spec)))
		p := must(m.Predict(background, tableOf(kernfit.Column{Name: "grade", Labels: levels})))
		if at := floats.MaxIdx(p.Mean); levels[at] != level || math.Abs(p.Mean[at]-5) > 1e-9 {
			t.Errorf("the fact at %s gives %.3g", level, p.Mean)
		}
	}
}

func TestANoisyFactIsARow(t *testing.T) {
	x, y := measure(seeded(1), 12, 1, 0.1, wave)
	facts := "facts:\n"
	for i := range y {
		facts += fmt.Sprintf("- {at: {x1: %v}, value: %v, noisy: true}\n", x.At(i, 0), y[i])
	}
	const kernel = "kernel: {gaussian: {length: 0.3, variance: 1}}\ncalibration: 1\n"
	for _, noise := range []string{"noise: 0.2\n", ""} {
		got, want := must(kernfit.Fit(background, nil, specOf(kernel+noise+facts))), fit(x, y, kernel+noise)
		near(t, noise+"the means", predict(got, x).Mean, predict(want, x).Mean, 1e-3)
		near(t, noise+"the sds", predict(got, x).SD, predict(want, x).SD, 1e-3)
	}
}

func TestASharedLengthMaximizesTheEvidence(t *testing.T) {
	x, y := measure(seeded(1), 40, 2, 0.1, wave)
	const yaml = "kernel: {gaussian: {variance: 1, length: %v}}\nnoise: 0.1"
	m := fit(x, y, fmt.Sprintf(yaml, "shared"))
	lengths := m.Spec().Kernel.Length
	length, best := max(lengths.All.Value, lengths.By["x1"].Value), must(m.Summary(background)).LogEvidence
	nearly(t, "the evidence at that length", must(fit(x, y, fmt.Sprintf(yaml, length)).Summary(background)).LogEvidence,
		best, 1e-9)
	for _, factor := range []float64{0.97, 1.03} {
		if other := must(fit(x, y, fmt.Sprintf(yaml, factor*length)).Summary(background)); other.LogEvidence > best {
			t.Errorf("%g times the length %g has more evidence", factor, length)
		}
	}
}

func TestStudentNoiseIsScoredByItsOwnDensity(t *testing.T) {
	x, y := measure(seeded(1), 15, 1, 0.1, wave)
	m := fit(x, y, "kernel: {gaussian: {length: 0.3, variance: 1}}\nnoise: {sd: 0.1, distribution: student}")
	at := mat.NewDense(1, 1, []float64{0.4})
	p, noise := predict(m, at), distuv.StudentsT{Sigma: 0.1, Nu: 4}
	for _, residual := range []float64{0, 0.2, 5} {
		const step = 0.01
		density := 0.0
		for u := -8.0; u < 8; u += step {
			density += step * distuv.UnitNormal.Prob(u) * noise.Prob(residual-u*p.SD[0])
		}
		score := must(m.Score(background, kernfit.Matrix(at, []float64{p.Mean[0] + residual})))
		near(t, "the nlpd", []float64{score.NLPD}, []float64{-math.Log(density)}, 1e-6)
	}
}

func TestUnderTailsTheSDIsThatOfDraws(t *testing.T) {
	x, y := measure(seeded(1), 3, 1, 0.1, wave)
	m, at := fit(x, y, fixed+"tails: {dof: 4}"), mat.NewDense(1, 1, []float64{1.5})
	var draws []float64
	for _, f := range must(m.Sample(background, kernfit.Matrix(at, nil), 40_000)) {
		draws = append(draws, f[0])
	}
	nearly(t, "the sd", predict(m, at).SD[0], stat.StdDev(draws, nil), 0.03)
}

func TestTailsConvergeUnderConjugateGradients(t *testing.T) {
	for seed := range uint64(3) {
		x, y := measure(seeded(seed), 70, 2, 0.1, wave)
		got, want := fit(x, y, fixed+"tails: {dof: 4}\nsolver: cg"), fit(x, y, fixed+"tails: {dof: 4}")
		near(t, "the upper bounds", predict(got, x).Upper, predict(want, x).Upper, 1e-5)
	}
}

func TestTheTrendIsGeneralizedLeastSquares(t *testing.T) {
	x, y := measure(seeded(1), 20, 2, 0.1, wave)
	m, h := fit(x, y, fixed+"trend: linear\nmean: x1^2"), linearTerms(x)
	prior := mat.Col(nil, 0, x)
	floats.Mul(prior, prior)
	var weighted, normal mat.Dense
	var right, coefficients, want mat.VecDense
	must(0, weighted.Solve(shifted(gram(x, x, gaussian(0.4)), 0.01), h))
	normal.Mul(h.T(), &weighted)
	right.MulVec(weighted.T(), mat.NewVecDense(len(y), floats.SubTo(make([]float64, len(y)), y, prior)))
	must(0, coefficients.SolveVec(&normal, &right))
	want.MulVec(h, &coefficients)
	floats.Add(prior, want.RawVector().Data)
	near(t, "the trend", must(m.Trend(background, kernfit.Matrix(x, nil))), prior, 1e-9)
}

func TestTheSemivarianceIsTheKernelsOwn(t *testing.T) {
	x, y := measure(seeded(1), 20, 2, 0.1, wave)
	a, b := mat.NewDense(2, 2, []float64{0, 0, 1, 1}), mat.NewDense(2, 2, []float64{0.3, 0.4, 1, 1})
	for yaml, want := range map[string]float64{
		fixed:                     1 - gaussian(0.4)(0.5),
		fixed + "trend: linear\n": 1 - gaussian(0.4)(0.5),
		"kernel: {spherical: {length: 2, variance: 3}}\nnoise: 0.1": 3 * (1.5*0.25 - 0.5*0.25*0.25*0.25),
	} {
		got := must(fit(x, y, yaml).Semivariance(kernfit.Matrix(a, nil), kernfit.Matrix(b, nil)))
		near(t, yaml, got, []float64{want, 0}, 1e-12)
	}
}

func TestEachOfSeveralTargetsIsSavedAndIsNoInputOfAnother(t *testing.T) {
	x, y := measure(seeded(1), 25, 2, 0.1, wave)
	cost := floats.ScaleTo(make([]float64, len(y)), -2, mat.Col(nil, 0, x))
	cost[3] = math.NaN()
	table := with(kernfit.Matrix(x, y), numbers("cost", cost...))
	m := reloaded(must(kernfit.Fit(background, table, specOf(fixed+"target: [y, cost]"))))
	refused(t, failure(m.Predict(background, table)), "y, cost")
	for target, rows := range map[string]int{"y": 25, "cost": 24} {
		one := must(m.For(target))
		alone := must(kernfit.Fit(background, table, specOf(fixed+"inputs: [x1, x2]\ntarget: "+target)))
		near(t, target, predict(one, x).Upper, predict(alone, x).Upper, 1e-10)
		if one.Rows() != rows {
			t.Errorf("%s has %d rows", target, one.Rows())
		}
	}
}
