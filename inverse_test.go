package kernfit_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

const narrow = "kernel: {gaussian: {length: 0.25}}\ntrend: none\n"

// repeated returns rows of which the last six lie on the first six, with other targets.
func repeated(seed uint64) (*mat.Dense, []float64) {
	x, y := measure(seeded(seed), 24, 3, 0.1, wave)
	for i := range 6 {
		x.SetRow(18+i, x.RawRowView(i))
	}
	return x, y
}

func TestPseudoinverseMeetsThePenroseConditions(t *testing.T) {
	for seed := range uint64(3) {
		x, _ := repeated(seed)
		var products mat.Dense
		products.Mul(x, x.T())
		products.Apply(func(_, _ int, p float64) float64 { return (1 + p) * (1 + p) }, &products)
		for yaml, k := range map[string]*mat.Dense{
			narrow: gram(x, x, gaussian(0.25)),
			"kernel: {polynomial: {degree: 2, offset: 1, length: 1}}\ntrend: none\n": &products,
		} {
			plus := mat.NewDense(24, 24, nil)
			for j := range 24 {
				unit := make([]float64, 24)
				unit[j] = 1
				plus.SetCol(j, fit(x, unit, yaml+"gamma: 0").Network().Weights)
			}
			var left, right, outer, inner mat.Dense
			left.Mul(k, plus)
			right.Mul(plus, k)
			outer.Mul(&left, k)
			inner.Mul(&right, plus)
			if !mat.EqualApprox(&outer, k, 1e-8) || !mat.EqualApprox(&inner, plus, 1e-7) ||
				!mat.EqualApprox(&left, left.T(), 1e-8) || !mat.EqualApprox(&right, right.T(), 1e-8) {
				t.Errorf("%s: not the pseudoinverse", yaml)
			}
		}
	}
}

func TestNoOtherMinimizerHasASmallerNorm(t *testing.T) {
	x, y := repeated(4)
	m := fit(x, y, narrow+"gamma: 0")
	mentions(t, notes(m), "pinv", "rows 1, 2, 3, 4, 5, 6, 19,")
	best, rng := m.Network(), seeded(40)
	for range 10 {
		// A function with the same values at the rows, and any value at one more point.
		extra, value := measure(rng, 1, 3, 1, wave)
		var more mat.Dense
		more.Stack(x, extra)
		other := fit(&more, append(predict(m, x).Mean, value...), narrow+"gamma: 0")
		near(t, "the other's values", predict(other, x).Mean, predict(m, x).Mean, 1e-9)
		ratio := must(m.LogDensityRatio(background, best, other.Network()))
		norm := *must(other.Summary(background)).Norm
		least := *must(m.Summary(background)).Norm
		if nearly(t, "the density ratio", ratio, (norm*norm-least*least)/2, 1e-6); ratio <= 0 {
			t.Errorf("another minimizer has the norm %g, below %g", norm, least)
		}
	}
}

func TestRegularizedFitsTendToThePseudoinverse(t *testing.T) {
	x, y := repeated(5)
	z, _ := measure(seeded(6), 30, 3, 0, wave)
	for _, trend := range []string{"none", "linear"} {
		yaml := "kernel: {gaussian: {length: 0.25}}\ntrend: " + trend + "\ngamma: "
		limit := fit(x, y, yaml+"0")
		for _, gamma := range []float64{1e-4, 1e-6, 1e-8} {
			near(t, fmt.Sprint("the fit at ", gamma), predict(fit(x, y, yaml+fmt.Sprint(gamma)), z).Mean,
				predict(limit, z).Mean, 2000*gamma)
		}
	}
}

func TestASingularFitMatchesTheTruncatedEigenvectorsInAnyOrder(t *testing.T) {
	const n, yaml = 300, "kernel: {gaussian: {length: 0.3}}\ntrend: none\ngamma: 0"
	rng := seeded(7)
	x, y := measure(rng, n, 2, 0.01, wave)
	var (
		eigen   mat.EigenSym
		vectors mat.Dense
	)
	eigen.Factorize(mat.NewSymDense(n, gram(x, x, gaussian(0.3)).RawMatrix().Data), true)
	eigen.VectorsTo(&vectors)
	values, want, rank := eigen.Values(nil), make([]float64, n), 0
	for k, value := range values {
		if u := mat.Col(nil, k, &vectors); value > n*0x1p-52*values[n-1] {
			floats.AddScaled(want, floats.Dot(u, y), u)
			rank++
		}
	}
	m := fit(x, y, yaml)
	near(t, "the fit", predict(m, x).Mean, want, 5e-4)
	if s := must(m.Spectrum(background)); s.Rank != rank || s.Condition != nil {
		t.Errorf("the rank is %d, want %d", s.Rank, rank)
	}
	shuffled, order := mat.NewDense(n, 2, nil), rng.Perm(n)
	targets := make([]float64, n)
	for i, from := range order {
		shuffled.SetRow(i, x.RawRowView(from))
		targets[i] = y[from]
	}
	near(t, "the shuffled fit", predict(fit(shuffled, targets, yaml), x).Mean, predict(m, x).Mean, 0)
}

func TestConditionFormulaHoldsForMeasuredEigenvalues(t *testing.T) {
	const n, gamma = 70, 1e-3
	x, y := measure(seeded(8), n, 3, 0.1, wave)
	k := gram(x, x, gaussian(0.25))
	s := must(fit(x, y, narrow+"gamma: 1e-3").Spectrum(background))
	least := s.Eigenvalues[n-1]
	nearly(t, "the condition", *s.Condition, mat.Cond(k, 2), 1e-8)
	nearly(t, "the regularized condition", *s.RegularizedCondition, mat.Cond(shifted(k, gamma*n), 2), 1e-10)
	nearly(t, "the formula", *s.RegularizedCondition, 1+(*s.Condition-1)*least/(least+gamma*n), 1e-10)
}

func TestLeaveOneOutEqualsRefitting(t *testing.T) {
	x, y := repeated(9)
	for _, yaml := range []string{
		fixed + "trend: linear", narrow + "gamma: 0", "kernel: {gaussian: {length: 0.25}}\ngamma: 0",
		"kernel: {cubic: {length: 1, variance: 1}}\ntrend: linear\nnoise: {sd: 0.1}",
	} {
		_, held, err := fit(x, y, yaml).HeldOut(background)
		must(0, err)
		for i := range y {
			rest := mat.NewDense(23, 3, slices.Delete(slices.Clone(x.RawMatrix().Data), 3*i, 3*i+3))
			want := must(fit(rest, slices.Delete(slices.Clone(y), i, i+1), yaml).Mean(x.RawRowView(i)))
			near(t, fmt.Sprint(yaml, ": row ", i), held.Mean[i:i+1], []float64{want}, 1e-7)
		}
	}
}

func TestThePathMatchesSeparateFits(t *testing.T) {
	const n = 110
	x, y := measure(seeded(10), n, 2, 0.1, wave)
	for _, yaml := range []string{
		narrow, "kernel: {matern: {nu: 1.5, length: 1}}\ntrend: linear\n",
		"kernel: {thin_plate: {length: 1}}\ntrend: linear\n",
	} {
		for _, at := range must(fit(x, y, yaml+"gamma: 1").Path(background, []float64{1e-6, 1e-3})).Path {
			m := fit(x, y, fmt.Sprint(yaml, "gamma: ", at.Gamma))
			s, freedom := must(m.Summary(background)), 0.0
			for i := range n { // the trace of the smoother
				unit := make([]float64, n)
				unit[i] = 1
				freedom += must(fit(x, unit, fmt.Sprint(yaml, "gamma: ", at.Gamma)).Mean(x.RawRowView(i)))
			}
			nearly(t, "the empirical error", at.EmpiricalError, math.Pow(rmse(predict(m, x).Mean, y), 2), 1e-7)
			nearly(t, "the norm", at.Norm, *s.Norm, 1e-6)
			nearly(t, "the leave-one-out error", at.LooRMSE, *s.LooRMSE, 1e-7)
			nearly(t, "the degrees of freedom", at.Freedom, freedom, 1e-7)
			nearly(t, "GCV", at.GCV, at.EmpiricalError/((1-freedom/n)*(1-freedom/n)), 1e-7)
		}
	}
}

func TestEachRuleFindsItsOwnOptimum(t *testing.T) {
	x, y := measure(seeded(11), 150, 2, 0.1, wave)
	for _, yaml := range []string{
		narrow, "kernel: {cubic: {length: 1}}\ntrend: linear\n",
		narrow + "facts: [{at: {x1: 0, x2: 0}, value: 1, sd: 0.1}]\n",
	} {
		for _, rule := range []string{"loo", "gcv", "evidence"} {
			m := fit(x, y, yaml+"gamma: "+rule)
			gamma := m.Spec().Gamma.Value
			near(t, "the fit", predict(m, x).Mean, predict(fit(x, y, fmt.Sprint(yaml, "gamma: ", gamma)), x).Mean, 1e-8)
			var costs []float64
			for _, at := range must(m.Path(background, []float64{gamma, gamma / 1.03, gamma * 1.03})).Path {
				evidence := must(fit(x, y, fmt.Sprint(yaml, "gamma: ", at.Gamma)).Summary(background)).LogEvidence
				costs = append(costs, map[string]float64{"loo": at.LooRMSE, "gcv": at.GCV, "evidence": -evidence}[rule])
			}
			if floats.MinIdx(costs) != 0 {
				t.Errorf("%s by %s: the costs at and beside %g are %v", yaml, rule, gamma, costs)
			}
		}
	}
}

func TestSplinesSolveTheirSaddlePointSystem(t *testing.T) {
	for _, dim := range []int{1, 2, 12} {
		rng := seeded(12)
		x, y := measure(rng, 40, dim, 0.1, wave)
		z, _ := measure(rng, 10, dim, 0, wave)
		for name, k := range map[string]func(float64) float64{
			"thin_plate": func(r float64) float64 { return r * r * math.Log(max(r, 1e-300)) },
			"cubic":      func(r float64) float64 { return r * r * r },
		} {
			means, sds := krige(shifted(gram(x, x, k), 0.01), linearTerms(x), gram(x, z, k), linearTerms(z), y, 0)
			p := predict(fit(x, y, "kernel: {"+name+": {length: 1, variance: 1}}\ntrend: linear\nnoise: {sd: 0.1}"), z)
			near(t, name+"'s mean", p.Mean, means, 1e-8)
			near(t, name+"'s sd", p.SD, sds, 1e-7)
			near(t, name+"'s interpolant",
				predict(fit(x, y, "kernel: {"+name+": {length: 1}}\ntrend: linear\ngamma: 0"), x).Mean, y, 1e-5)
		}
	}
}

func TestGammaSetsTheScaleOfTheErrorBars(t *testing.T) {
	x, y := measure(seeded(13), 40, 2, 0.1, wave)
	m := fit(x, y, narrow+"gamma: 1e-3")
	_, sds := krige(shifted(gram(x, x, gaussian(0.25)), 0.04), nil, gram(x, x, gaussian(0.25)), nil, y, 1)
	floats.Scale(math.Sqrt(floats.Dot(y, m.Network().Weights)/40), sds)
	near(t, "the sd", predict(m, x).SD, sds, 1e-10)
	nearly(t, "the spectral density", must(m.SpectralDensity([]float64{4, 0})), 2*math.Pi*0.0625*math.Exp(-0.5), 1e-12)
	_, err := kernfit.Fit(background, kernfit.Matrix(repeated(1)), specOf(narrow+"gamma: 0\nsolver: cholesky"))
	refused(t, err, "singular", "pinv")
}

func TestASingularFitClaimsNoMoreThanRoundingAllows(t *testing.T) {
	rng := seeded(14)
	x, y := measure(rng, 400, 2, 0, wave)
	m := fit(x, y, "kernel: gaussian\nnoise: 0")
	s := must(m.Score(background, kernfit.Matrix(measure(rng, 400, 2, 0, wave))))
	if m.Solver() != "pinv" || s.Coverage < 0.9 || s.RMSE > 1e-5 {
		t.Errorf("by %s: %+v", m.Solver(), s)
	}
}
