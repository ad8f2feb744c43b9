package kernfit_test

import (
	"context"
	"fmt"
	"iter"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

const rough = "kernel: {matern: {nu: 1.5, length: 0.5, variance: 1}}\n"

// everything has a category, a noise for each row and a column of slopes.
func everything(n int) *kernfit.Table {
	rng := seeded(1)
	x, y := measure(rng, n, 2, 0.1, wave)
	columns := []kernfit.Column{{Name: "kind"}, {Name: "sd"}, {Name: "slope"}}
	for i := range n {
		y[i] += float64(i % 2)
		columns[0].Labels = append(columns[0].Labels, fmt.Sprint("k", i%2))
		columns[1].Numbers = append(columns[1].Numbers, 0.05+0.1*rng.Float64())
		columns[2].Numbers = append(columns[2].Numbers, []float64{
			4*math.Cos(4*x.At(i, 0)) + x.At(i, 1), math.NaN(),
		}[min(i%5, 1)])
	}
	return with(kernfit.Matrix(x, y), columns...)
}

func TestEachApproximationBecomesExact(t *testing.T) {
	const (
		common = rough + "trend: linear\nmean: x1 * x2\nnoise: {sd_column: sd}\n"
		plain  = common + "ignore: [slope]\n"
		facts  = common + "gradients: {x1: {column: slope, sd: 0.1}}\n" +
			"facts: [{at: {kind: k0, x2: 0}, over: {x1: [0, 0.1]}, value: 1.2}]\n"
	)
	data := everything(110)
	for _, c := range [][2]string{
		{plain, "solver: cg"}, {plain, "centers: 110"}, {plain, "neighbors: 110"}, {plain, "solver: pinv"},
		{facts, "solver: cg"}, {facts, "centers: 200"},
	} {
		exact := must(kernfit.Fit(background, data, specOf(c[0])))
		m := reloaded(must(kernfit.Fit(background, data, specOf(c[0]+c[1]))))
		grid := must(exact.Grid(kernfit.Region{}, 4))
		want, got := must(exact.Predict(background, grid)), must(m.Predict(background, grid))
		near(t, c[1]+": the mean", got.Mean, want.Mean, 1e-5)
		near(t, c[1]+": the sd", got.SD, want.SD, 1e-5)
		nearly(t, c[1]+": the evidence", must(m.Summary(background)).LogEvidence,
			must(exact.Summary(background)).LogEvidence, 1e-4)
		nearly(t, c[1]+": the leave-one-out error", *must(m.Summary(background)).LooRMSE,
			*must(exact.Summary(background)).LooRMSE, 2e-2) // neighbors keeps its trend
	}
}

func TestWithLittleMemoryTheMeanIsExactAndTheSDNeverTooSmall(t *testing.T) {
	rng := seeded(2)
	x, y := measure(rng, 1500, 2, 0.1, wave)
	z, _ := measure(rng, 30, 2, 0, wave)
	z.Set(0, 0, 5)
	yaml := rough + "noise: {sd: 0.1}\ntrend: linear\n"
	m := fit(x, y, yaml, kernfit.Memory(8e6))
	mentions(t, notes(m), "cg", "nearby")
	got, want := predict(reloaded(m), z), predict(fit(x, y, yaml), z)
	near(t, "the mean", got.Mean, want.Mean, 1e-6)
	for i, sd := range got.SD {
		if sd < want.SD[i]*(1-1e-9) || sd > 2*want.SD[i] {
			t.Errorf("the sd is %g, and the exact one %g", sd, want.SD[i])
		}
	}
	s := must(m.Summary(background))
	nearly(t, "the held-out error", *s.LooRMSE, 0.1, 0.25)
	mentions(t, fmt.Sprint(s.Estimates), "loo_rmse")
	for _, solver := range []string{"cholesky", "pinv", "sparse\ncenters: 1400"} {
		_, err := kernfit.Fit(background, kernfit.Matrix(x, y), specOf(yaml+"solver: "+solver), kernfit.Memory(8e6))
		refused(t, err, "MB of memory", "use")
	}
}

func TestConjugateGradientsThatCannotConvergeAreAnError(t *testing.T) {
	_, err := kernfit.Fit(background, kernfit.Matrix(repeated(1)), specOf(narrow+"gamma: 0\nsolver: cg"))
	refused(t, err, "another solver")
}

func TestSDsInBulkEqualThoseOfAFewPoints(t *testing.T) {
	long(t)
	x, y := measure(seeded(3), 2000, 3, 0.1, wave)
	z, _ := measure(seeded(4), 3100, 3, 0, wave)
	m := fit(x, y, fixed)
	near(t, "the sd", predict(m, z).SD[2500:], predict(m, z.Slice(2500, 3100, 0, 3)).SD, 1e-11)
}

func TestTheShortcutEqualsCholesky(t *testing.T) {
	long(t)
	x, y := measure(seeded(3), 5200, 3, 0.1, wave)
	z, _ := measure(seeded(4), 50, 3, 0, wave)
	quick := fit(x, y, fixed)
	near(t, "the mean", predict(quick, z).Mean, predict(fit(x, y, fixed+"solver: cholesky"), z).Mean, 1e-9)
	hard := fit(x, y, "kernel: {matern: {nu: 0.5, length: 0.1, variance: 1}}\nnoise: {sd: 0.001}")
	if quick.Solver() != "cg" || hard.Solver() != "cholesky" {
		t.Errorf("the solvers are %s and %s", quick.Solver(), hard.Solver())
	}
}

// batches makes its rows anew on each pass.
type batches struct{ count, size int }

func (batches) Headings() []string { return []string{"x1", "x2", "y"} }

func (b batches) Batches(context.Context, []kernfit.Field) iter.Seq2[*kernfit.Table, error] {
	return func(yield func(*kernfit.Table, error) bool) {
		for k := 0; k < b.count && yield(kernfit.Matrix(measure(seeded(uint64(k)), b.size, 2, 0.1, wave)), nil); k++ {
		}
	}
}

func TestSparseStreamsWhatMemoryCannotHold(t *testing.T) {
	long(t)
	z, want := measure(seeded(99), 200, 2, 0, wave)
	m := must(kernfit.Fit(background, batches{40, 5000}, specOf(fixed), kernfit.Memory(16e6)))
	if off := rmse(predict(m, z).Mean, want); m.Rows() != 200_000 || m.Solver() != "sparse" || off > 0.003 {
		t.Errorf("%d rows by %s, with the error %g", m.Rows(), m.Solver(), off)
	}
	// Among many units, conjugate gradients stand in for the sums that Shard takes.
	m = reloaded(must(kernfit.Fit(background, batches{10, 5000}, specOf(rough+"noise: {sd: 0.1}\ncenters: 420"))))
	summed := must(m.Shard(background, batches{10, 5000}))
	near(t, "the iterated mean", predict(m, z).Mean, predict(summed, z).Mean, 1e-3)
	nearly(t, "the iterated sd", predict(m, z).SD[0], predict(summed, z).SD[0], 0.1)
	nearly(t, "the evidence", must(m.Summary(background)).LogEvidence, must(summed.Summary(background)).LogEvidence,
		1e-3)
}

func TestPartsMergeInAnyGrouping(t *testing.T) {
	x, y := measure(seeded(5), 900, 2, 0.1, wave)
	for _, yaml := range []string{"centers: 30\ntrend: linear", "centers: 30\nkernel: gaussian\ngamma: 1e-4"} {
		base := must(kernfit.Fit(background, part(x, y, 0, 200), specOf(yaml)))
		shard := func(from, to int) *kernfit.Model {
			return reloaded(must(base.Shard(background, part(x, y, from, to))))
		}
		merge := func(parts ...*kernfit.Model) (*kernfit.Model, error) { return kernfit.Merge(background, parts) }
		a, b, c, whole := shard(0, 1), shard(1, 500), shard(500, 900), shard(0, 900)
		empty := reloaded(must(base.Shard(background, &kernfit.Table{
			Columns: []kernfit.Column{{Name: "x1"}, {Name: "x2"}, {Name: "y"}},
		})))
		for _, m := range []*kernfit.Model{
			must(merge(a, b, c)), must(merge(reloaded(must(merge(c, empty, a))), b)),
			must(base.Update(background, part(x, y, 200, 900))),
		} {
			near(t, "the mean", predict(m, x).Mean, predict(whole, x).Mean, 1e-8)
			near(t, "the sd", predict(m, x).SD, predict(whole, x).SD, 1e-8)
			nearly(t, "the rows", float64(must(m.Summary(background)).Rows), 900, 0)
		}
		_, err := merge(must(merge(a, b)), c, b)
		refused(t, err, "part 3", "twice")
		_, err = merge(a, base)
		refused(t, err, "no part")
		_, err = merge(a,
			must(must(kernfit.Fit(background, part(x, y, 200, 400), specOf(yaml))).Shard(background, part(x, y, 1, 9))))
		refused(t, err, "different model")
	}
}

func TestUpdateEqualsAFreshFit(t *testing.T) {
	x, y := measure(seeded(6), 140, 2, 0.1, wave)
	for _, yaml := range []string{
		"", fixed + "trend: linear", narrow + "gamma: loo", fixed + "density: {}\ntails: {dof: 3}",
		fixed + "facts: [{at: {x1: 0, x2: 0}, value: 1}]",
		"kernel: {gaussian: {length: 0.4, variance: 1}}\nnoise: {sd: 0.1, distribution: student}",
		"kernel: cubic\ntrend: linear",
	} {
		m := must(kernfit.Fit(background, part(x, y, 0, 100), specOf(yaml)))
		before := predict(m, x)
		fresh := must(kernfit.Fit(background, kernfit.Matrix(x, y), m.Spec()))
		for _, old := range []*kernfit.Model{m, reloaded(m)} {
			once := must(old.Update(background, part(x, y, 100, 101)))
			updated := reloaded(must(once.Update(background, part(x, y, 101, 140))))
			near(t, yaml+": the mean", predict(updated, x).Mean, predict(fresh, x).Mean, 1e-9)
			near(t, yaml+": the sd", predict(updated, x).SD, predict(fresh, x).SD, 1e-9)
		}
		near(t, "the old model", predict(m, x).SD, before.SD, 0)
	}
}

func TestDrawsHaveThePosteriorsMeanAndCovariance(t *testing.T) {
	const draws = 20_000
	x, y := measure(seeded(7), 15, 1, 0.1, wave)
	z := line(0.1, 0.12, 0.12, 1.3)
	k := gaussian(0.4)
	var weights, want mat.Dense
	must(0, weights.Solve(shifted(gram(x, x, k), 0.01), gram(x, z, k)))
	want.Mul(gram(z, x, k), &weights)
	want.Sub(gram(z, z, k), &want)
	for _, solver := range []string{"", "centers: 15", "neighbors: 15"} {
		m := fit(x, y, fixed+"trend: none\n"+solver)
		functions, p := must(m.Sample(background, kernfit.Matrix(z, nil), draws, kernfit.Seed(1))), predict(m, z)
		near(t, "the same seed's draw", must(m.Sample(background, kernfit.Matrix(z, nil), 1, kernfit.Seed(1)))[0],
			functions[0], 1e-12)
		for at := range 16 {
			i, j, mean, covariance := at/4, at%4, 0.0, 0.0
			for _, f := range functions {
				mean, covariance = mean+f[i]/draws, covariance+(f[i]-p.Mean[i])*(f[j]-p.Mean[j])/draws
			}
			near(t, "the moments", []float64{
				(mean - p.Mean[i]) / p.SD[i], (covariance - want.At(i, j)) / (p.SD[i] * p.SD[j]),
			}, []float64{0, 0}, 0.04)
		}
	}
}
