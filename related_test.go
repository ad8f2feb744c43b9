package kernfit_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

func cheapRun(x float64) float64  { return math.Sin(14*x) + x }
func costlyRun(x float64) float64 { return 3*cheapRun(x) - 2*x + 5 }

// twoFidelities has n evenly spaced cheap runs, and a costly one at every so many of them.
func twoFidelities(n, every int, cheap func(float64) float64) *kernfit.Table {
	rng, x, low, high := seeded(uint64(n)), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		x[i], high[i] = float64(i)/float64(n-1), math.NaN()
		if low[i] = cheap(x[i]) + 0.01*rng.NormFloat64(); i%every == 0 {
			high[i] = costlyRun(x[i]) + 0.01*rng.NormFloat64()
		}
	}
	return sheetOf(columnOf("x", x...), columnOf("cheap", low...), columnOf("costly", high...))
}

func TestATargetFollowsAnotherWhereThatHelps(t *testing.T) {
	rows := twoFidelities(31, 5, cheapRun)
	m := must(kernfit.Fit(background, rows, specOf("target: [costly, cheap]")))
	costly := must(m.For("costly"))
	got := recovered(costly, alongX)
	for i, x := range alongX.Columns[0].Numbers {
		near(t, "the costly run", got.Mean[i:i+1], []float64{costlyRun(x)}, min(4*got.SD[i], 0.15))
	}
	s := must(costly.Summary(background))
	nearly(t, "the factor", s.Parameters["cheap"].Value, 3, 0.02)
	mentions(t, strings.Join(s.Choices, "\n"), "follows cheap")
	for name, same := range map[string]*kernfit.Model{
		"saved":        must(reloaded(m).For("costly")),
		"saved alone":  reloaded(costly),
		"learned spec": must(must(kernfit.Fit(background, rows, specOf(m.Spec().String()))).For("costly")),
		"its own spec": must(kernfit.Fit(background, rows, specOf(costly.Spec().String()))),
	} {
		near(t, name+": the mean", recovered(same, alongX).Mean, got.Mean, 1e-8)
		near(t, name+": the sd", recovered(same, alongX).SD, got.SD, 1e-8)
	}

	unrelated := twoFidelities(31, 3, func(x float64) float64 { return math.Cos(31 * x) })
	for spec, rows := range map[string]*kernfit.Table{"": unrelated, "related: none": rows} {
		apart := must(kernfit.Fit(background, rows, specOf("target: [costly, cheap]\n"+spec)))
		if related := apart.Spec().Each["costly"].Related; len(related) > 0 {
			t.Errorf("under %q it follows %v", spec, related)
		}
	}
}

const relatedSpec = `{target: [cheap, costly], each: {
	cheap: {trend: none, noise: 0, kernel: {matern: {nu: 2.5, length: 0.2, variance: 1}}},
	costly: {related: cheap, trend: none, noise: 0, kernel: {gaussian: {length: 0.3, variance: 4}}}}}`

// Where the cheap runs are exact and include the costly places, the answer is that of one joint system.
func TestFollowingIsCoKriging(t *testing.T) {
	rows := twoFidelities(10, 3, cheapRun)
	m := must(must(kernfit.Fit(background, rows, specOf(relatedSpec))).For("costly"))
	factor := must(m.Summary(background)).Parameters["cheap"]
	type site struct{ x, costly float64 }
	covariance := func(a, b site) float64 {
		r := math.Abs(a.x - b.x)
		s := math.Sqrt(5) * r / 0.2
		shared := math.Pow(factor.Value, a.costly+b.costly) * (1 + s + s*s/3) * math.Exp(-s)
		return shared + a.costly*b.costly*4*gaussian(0.3)(r)
	}
	var (
		sites  []site
		values []float64
	)
	for k, column := range rows.Columns[1:] {
		for i, y := range column.Numbers {
			if !math.IsNaN(y) {
				sites, values = append(sites, site{rows.Columns[0].Numbers[i], float64(k)}), append(values, y)
			}
		}
	}
	joint, cross := mat.NewDense(len(sites), len(sites), nil), mat.NewVecDense(len(sites), nil)
	joint.Apply(func(i, j int, _ float64) float64 { return covariance(sites[i], sites[j]) }, joint)
	got := recovered(m, alongX)
	for k, x := range alongX.Columns[0].Numbers {
		var weights mat.VecDense
		for i, s := range sites {
			cross.SetVec(i, covariance(s, site{x, 1}))
		}
		must(0, weights.SolveVec(joint, cross))
		near(t, "the mean", got.Mean[k:k+1], []float64{mat.Dot(&weights, mat.NewVecDense(len(values), values))}, 1e-7)
		// The model's sd also has the doubt in the factor.
		if known := math.Sqrt(covariance(site{x, 1}, site{x, 1}) - mat.Dot(&weights, cross)); got.SD[k] < known-1e-7 ||
			got.SD[k] > known+3**factor.SD {
			t.Errorf("at %g the sd is %g, and with the factor known %g", x, got.SD[k], known)
		}
	}

	step := sheetOf(columnOf("x", 0.3-1e-5, 0.3+1e-5))
	ends := recovered(m, step).Mean
	nearly(t, "the slope", must(m.Slope(background, step, "x")).Mean[0], (ends[1]-ends[0])/2e-5, 1e-3)
	draws, square := must(m.Sample(background, sheetOf(columnOf("x", 0.05)), 2000)), 0.0
	for _, draw := range draws {
		square += (draw[0] - got.Mean[0]) * (draw[0] - got.Mean[0]) / 2000
	}
	nearly(t, "the sd of draws", math.Sqrt(square), got.SD[0], 0.06)
}

func TestCheapRunsAloneUpdateTheCostlyTarget(t *testing.T) {
	rows := twoFidelities(10, 3, cheapRun)
	more := sheetOf(columnOf("x", 0.15, 0.5), columnOf("cheap", cheapRun(0.15), cheapRun(0.5)))
	all := sheetOf()
	for c, column := range append(slices.Clone(more.Columns), columnOf("costly", math.NaN(), math.NaN())) {
		column.Numbers = slices.Concat(rows.Columns[c].Numbers, column.Numbers)
		all.Columns = append(all.Columns, column)
	}
	m := must(kernfit.Fit(background, rows, specOf(relatedSpec)))
	want := recovered(must(must(kernfit.Fit(background, all, m.Spec())).For("costly")), alongX)
	for _, updated := range []*kernfit.Model{
		must(must(m.Update(background, more)).For("costly")),
		must(reloaded(must(m.For("costly"))).Update(background, more)),
	} {
		got := recovered(reloaded(updated), alongX)
		near(t, "the mean", got.Mean, want.Mean, 1e-7)
		near(t, "the sd", got.SD, want.SD, 1e-7)
	}
}

func TestBadRelationsAreRefused(t *testing.T) {
	rows := twoFidelities(10, 3, cheapRun)
	for spec, want := range map[string]string{
		"{target: [cheap, costly], related: [cheap, costly]}": "would follow itself",
		"{target: costly, related: chep}":                     `did you mean "cheap"`,
		"{target: costly, related: {cheap: log}}":             "measured",
	} {
		_, err := kernfit.Fit(background, rows, specOf(spec))
		refused(t, err, want)
	}
	rough := must(kernfit.Fit(background, rows, specOf(strings.Replace(relatedSpec, "2.5", "0.5", 1))))
	_, err := must(rough.For("costly")).Slope(background, alongX, "x")
	refused(t, err, "too rough")
}
