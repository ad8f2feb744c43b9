package report

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/view"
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
	const spec = "kernel: {gaussian: {length: 30, variance: 9}}\nnoise: {sd: 1}\nsolver: sparse\ncenters: 40"
	for i, v := range rows.Columns[0].Numbers {
		rows.Columns[29].Numbers[i] += v
	}
	page := example{rows: rows, spec: spec}.page(t)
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
	const spec = "kernel: {gaussian: {length: 2, variance: 4}}\nnoise: {sd: 0.5, distribution: gaussian}"
	worst := example{rows: rows, spec: spec}.study(t).worstRows().Rows[0]
	if worst.Line != 117 || worst.Measured != "12.25" || !worst.Outside {
		t.Errorf("the worst row is %+v", worst)
	}
}

func TestNarrowIntervalsAreNotGreen(t *testing.T) {
	for _, sd := range []string{"0.01", "0.08"} {
		spec := "kernel: {gaussian: {length: 2, variance: 4}}\nnoise: {sd: " + sd + "}"
		v := example{rows: smooth(300, "x", "y"), spec: spec}.study(t).verdict()
		if text := fmt.Sprint(v); v.Tone != "fair" || !strings.Contains(text, "too narrow") {
			t.Errorf("with a noise of %s for 0.1, the verdict is %+v", sd, v)
		}
		if jargon := regexp.MustCompile(`\b(rms|sd|spec|kernel|held-out)\b`).FindString(fmt.Sprint(v)); jargon != "" {
			t.Errorf("the verdict says %q: %+v", jargon, v)
		}
	}
}

// Samples lie along a diagonal bank, and rise across it. Beyond them, a log model's prediction explodes.
func TestAMapShowsOnlySampledGround(t *testing.T) {
	rows := smooth(150, "x", "y", "zinc")
	x, y, zinc := rows.Columns[0].Numbers, rows.Columns[1].Numbers, rows.Columns[2].Numbers
	for i := range x {
		along, across := 300*x[i], 60*y[i]
		x[i], y[i], zinc[i] = 180_000+along, 330_000+along+across, 100*math.Exp(across/200+(zinc[i]-5)/20)
	}
	m, err := example{rows: rows, spec: "transform: log\ntrend: linear"}.study(t).maps(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	value := m.Charts[0]
	if scale := value.Colors.Axis; m.Title != "The map" || scale.high > 1.2*slices.Max(zinc) || !scale.scale.Log {
		t.Errorf("%s has the colors of %+v, and the most measured is %g", m.Title, scale, slices.Max(zinc))
	}
	_, encoded, _ := strings.Cut(string(value.Image), ",")
	picture, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if err != nil {
		t.Fatal(err)
	}
	at := func(x, y int) color.NRGBA { return color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA) }
	if at(5, 5).A > 0 || at(95, 95).A > 0 {
		t.Error("a corner with no sample is painted")
	}
	if high, low := at(50, 43), at(50, 57); high.A < 255 || low.A < 255 || high.G < low.G+80 {
		t.Errorf("the high side of the bank is %v, and the low side %v", high, low)
	}
}

func TestHoursStayInLongSeries(t *testing.T) {
	worst := example{rows: dated(smooth(50, "time", "flow"), 30*24*time.Hour)}.study(t).worstRows()
	if got := worst.Rows[0].Inputs[0]; len(got) != len("2024-03-04 10:30") {
		t.Errorf("a time is written %s", got)
	}
}

func TestAFormulaWithGapsCostsOnlyItsPictures(t *testing.T) {
	rows := smooth(40, "a", "b", "y")
	floats.Add(rows.Columns[1].Numbers, rows.Columns[0].Numbers) // b > a in every row, but not all over the map
	page := example{rows: rows, spec: `mean: "sqrt(b - a)"`}.page(t)
	if !strings.Contains(page, "the maps could not be drawn") || !strings.Contains(page, "Measured against") {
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
	withoutIntervals := Write(t.Context(), &page, model, kernfit.MeanOnly())
	if withoutIntervals == nil || Write(t.Context(), &page, nil) == nil || page.Len() > 0 {
		t.Error("want errors, and no page")
	}
}

func TestSemivariancesOfARamp(t *testing.T) {
	x := span(21, 0, 20)
	distances, halves := semivariances(each(x, func(v float64) []float64 { return []float64{v, 0} }), x)
	want := span(9, 1, 9)
	squares := each(want, func(h float64) float64 { return h * h / 2 })
	if !floats.EqualApprox(distances, want, 1e-12) || !floats.EqualApprox(halves, squares, 1e-12) {
		t.Errorf("got %v at %v, want h^2 / 2 at 1 to 9", halves, distances)
	}
}

func TestTheModelsVariogramIsTheTextbooks(t *testing.T) {
	for _, spec := range []string{"", "sphere: {longitude: east, latitude: north}\n"} {
		spec += "kernel: {matern: {nu: 0.5, length: 300, variance: 2}}\nnoise: {sd: 0.5}"
		s := example{rows: smooth(30, "east", "north", "z"), spec: spec}.study(t)
		p := s.coordinates()
		distances, halves := s.expectedSemivariances(p, 900)
		want := each(distances, func(h float64) float64 { return 0.25 + 2*(1-math.Exp(-h/300)) })
		if len(halves) == 0 || !floats.EqualApprox(halves, want, 1e-5) {
			t.Errorf("%sgot %v, want %v", spec, halves, want)
		}
	}
}

// Under a negligible kernel, the fitted trend is that of least squares.
func TestDetrending(t *testing.T) {
	rows := smooth(50, "x", "y", "z")
	const spec = "trend: ['1', x]\nkernel: {gaussian: {length: 1, variance: 1e-12}}\nnoise: {sd: 1}"
	got, err := example{rows: rows, spec: spec}.study(t).detrended(t.Context(), indices(50))
	x, z := rows.Columns[0].Numbers, rows.Columns[2].Numbers
	offset, slope := stat.LinearRegression(x, z, nil, false)
	want := each(indices(50), func(i int) float64 { return z[i] - offset - slope*x[i] })
	if err != nil || !floats.EqualApprox(got, want, 1e-8) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestRowsAreNamedByTheirFile(t *testing.T) {
	march, april := smooth(60, "x", "y"), smooth(5, "x", "y")
	march.Name, april.Name = "runs/march.csv", "april.csv"
	april.Columns[1].Numbers[2] += 0.6
	const spec = "kernel: {gaussian: {length: 2, variance: 4}}\nnoise: {sd: 0.2}"
	model, err := example{rows: march, spec: spec}.fit(t).Update(t.Context(), april)
	if err != nil {
		t.Fatal(err)
	}
	s, err := newStudy(t.Context(), model, nil)
	if err != nil {
		t.Fatal(err)
	}
	if worst := s.worstRows().Rows[0]; worst.File != "april.csv" || worst.Line != 3 {
		t.Errorf("the worst row is %+v", worst)
	}
	if !strings.HasSuffix(s.basis(), "in march.csv and april.csv") {
		t.Errorf("the basis is %q", s.basis())
	}
}

func TestFront(t *testing.T) {
	x, y := []float64{1, 2, 3, 2, 3}, []float64{1, 4, 5, 2, 3}
	if got := front(x, y, -1, 1); !slices.Equal(got, []int{0, 1, 2}) {
		t.Errorf("the most y for the least x is at %v", got)
	}
}

func TestATradeOffHasAFrontWhereverTheTargetsConflict(t *testing.T) {
	for _, c := range []struct {
		slope  float64
		fronts []string
	}{
		{3, []string{"most y with least z", "least y with most z"}},
		{-3, []string{"most y with most z", "least y with least z"}},
		{0, []string{"most y with least z", "least y with most z", "most y with most z", "least y with least z"}},
	} {
		rows := &kernfit.Table{Columns: []kernfit.Column{{Name: "a"}, {Name: "b"}, {Name: "y"}, {Name: "z"}}}
		for i := range 36 {
			a, b := float64(i%6), float64(i/6)
			for k, v := range []float64{a, b, a, b + c.slope*a} {
				rows.Columns[k].Numbers = append(rows.Columns[k].Numbers, v)
			}
		}
		spec := kernfit.Spec{Targets: []string{"y", "z"}, Kernel: &kernfit.Kernel{Family: "linear"}}
		model, err := kernfit.Fit(t.Context(), rows, spec)
		if err != nil {
			t.Fatal(err)
		}
		var page strings.Builder
		if err := Write(t.Context(), &page, model); err != nil {
			t.Fatal(err)
		}
		got := regexp.MustCompile(`(most|least) y with \w+ z`).FindAllString(page.String(), -1)
		if !slices.Equal(got, c.fronts) {
			t.Errorf("at a slope of %g, the fronts are %q", c.slope, got)
		}
	}
}

func TestAxesHaveAFewDistinctLabels(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	for range 2000 {
		width := math.Pow(10, between(-30, 30))
		low := width * between(-1, 1) * math.Pow(10, between(0, 10))
		day, days := between(-1e5, 1e5), math.Pow(10, between(-4, 5))
		for _, a := range []axis{
			linearAxis("", low, low+width), linearAxis("", low, low), logAxis("", width, width*days*1e4),
			scaledAxis("", view.Scale{Log: true}, width, width*(1+days)),
			timeAxis("", day, day+days, 2*hour, view.Moment), timeAxis("", 0, min(days, 400), 0, view.Clock),
		} {
			labels := each(a.Ticks, func(t tick) string { return t.Label })
			if len(labels) == 0 || len(labels) > 8 || len(slices.Compact(slices.Clone(labels))) < len(labels) {
				t.Fatalf("from %g to %g: %q", a.low, a.high, labels)
			}
		}
	}
}

func TestNumbers(t *testing.T) {
	for _, c := range [][2]string{
		{figure(4.2149), "4.21"}, {figure(-1234.5678), "−1,235"}, {figure(0), "0"}, {figure(6.651e-7), "6.65e−7"},
		{figure(2e5), "200,000"}, {figure(-2.5e17), "−2.50e17"}, {tickLabel(2e7, 7), "20M"},
		{number(1e9+0.26, 10), "1,000,000,000.3"}, {number(-1e-9, 1), "0"}, {datum(22.9, 20), "22.9"},
		{datum(300, 500), "300"}, {unmarked(figure(1958), 1958, 2003), "1958"},
		{percent(0.9996), ">99.9%"}, {percent(0.996), "99.6%"}, {clip(2, "強度です"), "強度…"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
