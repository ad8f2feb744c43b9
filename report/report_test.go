package report

import (
	"context"
	"errors"
	"html"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit"
)

func TestEveryKindOfModel(t *testing.T) {
	images := regexp.MustCompile(`base64,[^"]*`)
	for _, e := range examples() {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			page := images.ReplaceAllString(e.page(t), "")
			for _, part := range append(e.has, "The learned spec") {
				if !strings.Contains(page, part) {
					t.Errorf("the page lacks %q", part)
				}
			}
			for _, part := range append(e.lacks, "NaN", "Inf", "ZgotmplZ", "%!", "could not be drawn") {
				if at := strings.Index(page, part); at >= 0 {
					t.Errorf("the page has %.150q", page[at:])
				}
			}
		})
	}
}

func TestLongNamesLeaveThePageSmall(t *testing.T) {
	rows := smooth(2100, numbered(strings.Repeat(`"`, 4000), 30)...)
	page := example{rows: rows, spec: "kernel: {gaussian: {length: 30, variance: 1}}\nnoise: {sd: 1}\nsolver: sparse\ncenters: 20"}.page(t)
	if len(page) > 3e6 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestTheSpecOnThePageIsTheModels(t *testing.T) {
	e := example{rows: smooth(40, hostile[1], hostile[2], hostile[0])}
	shown := regexp.MustCompile(`(?s)<pre[^>]*>(.*)</pre>`).FindStringSubmatch(e.page(t))[1]
	if want := e.fit(t).Spec().String(); html.UnescapeString(shown) != want {
		t.Errorf("the page shows\n%s\nwant\n%s", shown, want)
	}
}

func TestASlipIsTheWorstRow(t *testing.T) {
	rows := smooth(80, "x", "y")
	rows.Lines = each(indices(80), func(i int) int { return 100 + i })
	rows.Columns[1].Numbers[17] = 12.25
	if worst := (example{rows: rows, spec: "kernel: {gaussian: {length: 2, variance: 4}}\nnoise: {sd: 0.5, distribution: gaussian}"}).study(t).worstRows().Rows[0]; worst.Line != 117 || worst.Measured != "12.25" || !worst.Outside {
		t.Errorf("the worst row is %+v", worst)
	}
}

func TestTheVerdictOwnsUp(t *testing.T) {
	noise := smooth(100, "x", "unrelated", "other", "y")
	noise.Columns = noise.Columns[2:]
	if v := (example{rows: noise}).study(t).verdict(); v.Tone != "poor" {
		t.Errorf("on noise the verdict is %+v", v)
	}
	cocksure := example{rows: smooth(100, "x", "y"), spec: "kernel: {gaussian: {length: 2, variance: 4}}\nnoise: {sd: 0.01}"}
	if v := cocksure.study(t).verdict(); v.Tone != "fair" || !slices.Contains(v.Sentences, "Its 95% intervals are too narrow.") {
		t.Errorf("with too little noise the verdict is %+v", v)
	}
}

func TestAFormulaWithGapsCostsOnlyItsPictures(t *testing.T) {
	rows := smooth(40, "a", "b", "y")
	floats.Add(rows.Columns[1].Numbers, rows.Columns[0].Numbers) // b > a in every row, but not all over the map
	page := example{rows: rows, spec: `mean: "sqrt(b - a)"`}.page(t)
	if !strings.Contains(page, "the maps could not be drawn") || !strings.Contains(page, "Residuals") {
		t.Error("the page should keep its checks, and say why it has no map")
	}
}

func TestAFailureWritesNothing(t *testing.T) {
	model := example{rows: smooth(20, "x", "y")}.fit(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	var page strings.Builder
	if err := Write(cancelled, &page, model); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %v", err)
	}
	if Write(t.Context(), &page, model, kernfit.MeanOnly()) == nil || Write(t.Context(), &page, nil) == nil || page.Len() > 0 {
		t.Error("want errors, and no page")
	}
}

func TestSemivariancesOfARamp(t *testing.T) {
	x := span(21, 0, 20)
	distances, halves := semivariances(each(x, func(v float64) []float64 { return []float64{v, 0} }), x)
	want := span(9, 1, 9)
	if !floats.EqualApprox(distances, want, 1e-12) || !floats.EqualApprox(halves, each(want, func(h float64) float64 { return h * h / 2 }), 1e-12) {
		t.Errorf("got %v at %v, want h^2 / 2 at 1 to 9", halves, distances)
	}
}

func TestTheModelsVariogramIsTheTextbooks(t *testing.T) {
	for _, spec := range []string{"", "sphere: {longitude: x, latitude: y}\n"} {
		s := example{rows: smooth(30, "x", "y", "z"), spec: spec + "kernel: {matern: {nu: 0.5, length: 300, variance: 2}}\nnoise: {sd: 0.5}"}.study(t)
		p, _ := s.plane()
		distances, halves := s.expectedSemivariances(t.Context(), p, 900)
		want := each(distances, func(h float64) float64 { return 0.25 + 2*(1-math.Exp(-h/300)) })
		if len(halves) == 0 || !floats.EqualApprox(halves, want, 1e-5) {
			t.Errorf("%sgot %v, want %v", spec, halves, want)
		}
	}
}

func TestDetrendingIsLeastSquares(t *testing.T) {
	rows := smooth(50, "x", "y", "z")
	got, err := example{rows: rows, spec: `trend: ["1", "x"]`}.study(t).detrended(t.Context())
	x, z := rows.Columns[0].Numbers, rows.Columns[2].Numbers
	offset, slope := stat.LinearRegression(x, z, nil, false)
	if want := each(indices(50), func(i int) float64 { return z[i] - offset - slope*x[i] }); err != nil || !floats.EqualApprox(got, want, 1e-8) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestAxesHaveAFewDistinctLabels(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	for range 2000 {
		width := math.Pow(10, between(-30, 30))
		low := width * between(-1, 1) * math.Pow(10, between(0, 10))
		day, days := between(-1e5, 1e5), math.Pow(10, between(-4, 5))
		for _, a := range []axis{linearAxis("", low, low+width), linearAxis("", low, low), logAxis("", width, width*days*1e4), timeAxis("", day, day+days)} {
			labels := each(a.Ticks, func(t tick) string { return t.Label })
			if len(labels) == 0 || len(labels) > 7 || len(slices.Compact(slices.Clone(labels))) < len(labels) {
				t.Fatalf("from %g to %g: %q", a.low, a.high, labels)
			}
		}
	}
}

func TestNumbers(t *testing.T) {
	for _, c := range [][2]string{
		{figure(4.2149), "4.21"}, {figure(-1234.5678), "−1235"}, {figure(0), "0"}, {figure(6.651e-5), "6.65e−5"}, {figure(-2.5e12), "−2.50e12"},
		{number(1e9+0.26, 10), "1000000000.3"}, {number(-1e-9, 1), "0"}, {datum(22.9, 20), "22.9"}, {datum(300, 500), "300"},
		{percent(0.9996), ">99.9%"}, {percent(0.996), "99.6%"}, {clip(2, "強度です"), "強度…"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
