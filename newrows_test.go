package kernfit_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

func TestSuspectsThatAgreeAreKeptAndATypoBesideThemIsNot(t *testing.T) {
	x, y := measure(seeded(1), 48, 1, 0.5, func([]float64) float64 { return 3 })
	catalysts := kernfit.Column{Name: "catalyst"}
	for i := range y {
		if catalysts.Labels = append(catalysts.Labels, fmt.Sprint("c", i/3)); i/3 == 7 {
			y[i] += 61
		}
	}
	y[2] = 3100
	rows := with(kernfit.Matrix(x, y), catalysts)
	m := must(kernfit.Fit(background, rows, kernfit.Spec{Target: "y"}))
	nearly(t, "the good catalyst", must(m.Predict(background, rows)).Mean[22], 64, 0.05)
	mentions(t, fmt.Sprint(summarized(m).Cautions), "left out row 3,")
}

func TestAWrongSignIsFoundThoughItInflatesTheOtherErrors(t *testing.T) {
	for _, seed := range []uint64{6, 37, 38, 43, 52, 153} {
		x, y := measure(seeded(seed), 120, 2, 0.01, wave)
		y[40] -= 2
		if m := fit(x, y, ""); m.Rows() != 119 {
			t.Errorf("seed %d: %d rows were fitted", seed, m.Rows())
		}
	}
}

func TestTheLearnedSpecLeavesOutTheSameStrays(t *testing.T) {
	x, y := measure(seeded(2), 70, 2, 0.05, wave)
	for i := range 12 {
		y[5*i] = -444
	}
	y[1] = 800
	m := fit(x, y, "")
	again := fit(x, y, m.Spec().String())
	if m.Rows() != 57 || again.Rows() != 57 {
		t.Fatalf("%d and then %d rows were fitted: %s", m.Rows(), again.Rows(), notes(m))
	}
	near(t, "the mean", predict(again, x).Mean, predict(m, x).Mean, 1e-9)
	first, second := summarized(m), summarized(again)
	near(t, "the verdict", []float64{*second.ExpectedRMSE, *second.Coverage},
		[]float64{*first.ExpectedRMSE, *first.Coverage}, 1e-9)
	if !slices.Equal(first.Cautions, second.Cautions) {
		t.Errorf("the cautions were %q, and are %q", first.Cautions, second.Cautions)
	}
	if kept := fit(x.Slice(0, 20, 0, 2), y[:20], "strays: []").Rows(); kept != 20 {
		t.Errorf("an empty list of strays keeps %d of 20 rows", kept)
	}
}

func TestAStrayIsSievedFromAStream(t *testing.T) {
	long(t)
	x, y := measure(seeded(3), 100_000, 1, 0.05, wave)
	y[17_000], y[300], y[99_000] = -1e6, 4e5, 77
	m := fit(x, y, "centers: 30\nsolver: sparse", kernfit.Memory(6<<20))
	mentions(t, notes(m), "rows 301, 17001, 99001 as stray")
	z, truth := measure(seeded(4), 100, 1, 0, wave)
	near(t, "the mean", predict(m, z).Mean, truth, 0.02)
}

func TestAnUpdateChecksItsRows(t *testing.T) {
	x, y := measure(seeded(5), 120, 1, 0.05, wave)
	z, truth := measure(seeded(6), 100, 1, 0, wave)
	lined := func(from, to int, y []float64, line string) *kernfit.Table {
		labels := slices.Repeat([]string{line, "a"}, (to-from)/2)
		return with(part(x, y, from, to), kernfit.Column{Name: "line", Labels: labels})
	}
	old := reloaded(must(kernfit.Fit(background, lined(0, 60, y, "b"), kernfit.Spec{Target: "y"})))
	points := with(kernfit.Matrix(z, nil), kernfit.Column{Name: "line", Labels: slices.Repeat([]string{"a"}, 100)})
	typo, shifted := slices.Clone(y), slices.Clone(y)
	typo[70] = 4321
	for i := 60; i < 120; i += 2 {
		shifted[i] = 3*y[i] + 20
	}
	for note, rows := range map[string]*kernfit.Table{
		"": lined(60, 120, y, "b"), "row 11 as stray": lined(60, 120, typo, "b"),
		"learned again": lined(60, 120, shifted, "c"),
	} {
		m := must(old.Update(background, rows))
		if !strings.Contains(notes(m), note) || note == "" && notes(m) != "" {
			t.Errorf("the notes are %q, want %q", notes(m), note)
		}
		if off := rmse(must(m.Predict(background, points)).Mean, truth); off > 0.04 {
			t.Errorf("%q: the error is %g", note, off)
		}
	}
	fixed := must(kernfit.Fit(background, lined(0, 60, y, "b"), old.Spec()))
	_, err := fixed.Update(background, lined(60, 120, typo, "b"))
	refused(t, err, "11", "cannot learn again")
}

const sparseWave = "kernel: {matern: {nu: 2.5, length: 0.3, variance: 1}}\nnoise: 0.05\nsolver: sparse\ncenters: 30\n"

func TestASparseModelGainsUnitsForANewRegion(t *testing.T) {
	sine := func(x []float64) float64 { return math.Sin(6 * x[0]) }
	x, y := measure(seeded(7), 1000, 1, 0.05, func([]float64) float64 { return 0 })
	for i := range y {
		x.Set(i, 0, x.At(i, 0)+float64(i/500))
		y[i] += sine(x.RawRowView(i))
	}
	m := must(kernfit.Fit(background, part(x, y, 0, 500), specOf(sparseWave)))
	m = must(m.Update(background, part(x, y, 500, 1000)))
	mentions(t, notes(m), "gained")
	exact := fit(x, y, "kernel: {matern: {nu: 2.5, length: 0.3, variance: 1}}\nnoise: 0.05")
	near(t, "the mean", predict(reloaded(m), x).Mean, predict(exact, x).Mean, 0.03)
}

func TestPartsOfSortedDataKeepAnEvenSample(t *testing.T) {
	const n = 40_000
	rng, x, y := seeded(8), mat.NewDense(n, 1, nil), make([]float64, n)
	for i := range y {
		x.Set(i, 0, float64(i)/n)
		y[i] = wave(x.RawRowView(i)) + rng.NormFloat64()*(0.05+float64(i/(n*3/4)))
	}
	z, sample := measure(rng, 200, 1, 0.05, wave)
	m := fit(z, sample, sparseWave)
	var parts []*kernfit.Model
	for _, ends := range [][2]int{{0, 30_000}, {30_000, 39_000}, {39_000, n}} {
		parts = append(parts, must(m.Shard(background, part(x, y, ends[0], ends[1]))))
	}
	forward := *summarized(must(kernfit.Merge(background, parts))).LooRMSE
	nearly(t, "the error", forward, math.Sqrt(0.75*0.05*0.05+0.25*1.05*1.05), 0.08)
	parts = []*kernfit.Model{must(kernfit.Merge(background, []*kernfit.Model{parts[2], parts[1]})), parts[0]}
	nearly(t, "that in another order", *summarized(must(kernfit.Merge(background, parts))).LooRMSE, forward, 1e-9)
}
