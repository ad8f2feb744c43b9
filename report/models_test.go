package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/kernfit/kernfit"
)

// hostile is text that would act, or break the layout, if it were not kept as text.
var hostile = []string{
	`<script>document.title="run"</script>`,
	`"'><img src=x onerror=alert(1)> $1 {{.}} &amp;`,
	`</title></style></svg></pre>強度 قوة (N/mm²)`,
	strings.Repeat("W", 3000),
}

// example is a kind of model, with the parts that its page must have and must lack.
type example struct {
	name, spec string
	rows       *kernfit.Table
	has, lacks []string
}

// smooth returns noisy rows of a positive function of the first two inputs. The last heading is the target's.
func smooth(rows int, headings ...string) *kernfit.Table {
	random, t := rand.New(rand.NewPCG(1, 2)), &kernfit.Table{}
	for _, name := range headings {
		t.Columns = append(t.Columns, kernfit.Column{Name: name, Numbers: each(indices(rows), func(int) float64 { return 10 * random.Float64() })})
	}
	target := t.Columns[len(headings)-1].Numbers
	for i := range target {
		target[i] = 5 + 2*math.Sin(t.Columns[0].Numbers[i]) + 0.1*random.NormFloat64()
		if len(headings) > 2 {
			target[i] += math.Cos(t.Columns[1].Numbers[i] / 2)
		}
	}
	return t
}

func labelled(t *kernfit.Table, column int, levels ...string) *kernfit.Table {
	c := &t.Columns[column]
	c.Labels, c.Numbers = each(c.Numbers, func(v float64) string { return levels[int(v/10*float64(len(levels)))] }), nil
	return t
}

func dated(t *kernfit.Table, unit time.Duration) *kernfit.Table {
	c, start := &t.Columns[0], time.Date(2024, 2, 27, 9, 0, 0, 0, time.UTC)
	c.Times, c.Numbers = each(c.Numbers, func(v float64) time.Time { return start.Add(time.Duration(v * float64(unit))) }), nil
	return t
}

func retargeted(t *kernfit.Table, f func(float64) float64) *kernfit.Table {
	c := &t.Columns[len(t.Columns)-1]
	c.Numbers = each(c.Numbers, f)
	return t
}

func numbered(prefix string, n int) []string {
	return each(indices(n), func(i int) string { return fmt.Sprint(prefix, i+1) })
}

func examples() []example {
	const fixed = "kernel: {matern: {nu: 1.5, length: 3, variance: 4}}\nnoise: {sd: 0.1}\n"
	const modelLine = "the model, over all directions"
	return []example{
		{"one input", "", smooth(60, "load (kN)", "strain"),
			[]string{"The fitted curve", "load (kN)", "Measured against predicted", "Residuals", "Interval calibration", "fit worst", "Spectrum", "Regularization path", "Frequency filter", "strain well"},
			[]string{"Uncertainty", "Which inputs matter"}},
		{"coordinates", "trend: linear", smooth(80, "Easting (m)", "Northing (m)", "zinc"), []string{"The map", "Uncertainty", "Variogram", modelLine}, nil},
		{"sphere", "sphere: {latitude: b, longitude: a}", smooth(80, "a", "b", "rain"), []string{"The map", "distance, km", modelLine}, []string{"Frequency filter"}},
		{"three inputs", fixed, smooth(80, "a", "b", "c", "yield"), []string{"Which inputs matter", "What each input does", "Two inputs together"}, []string{"Variogram"}},
		{"dates", "", dated(smooth(50, "day", "sales"), 30*24*time.Hour), []string{"Jul 2024", "2024-"}, nil},
		{"times", "", dated(smooth(50, "time", "flow"), time.Hour), []string{"time (27 Feb 2024)", "12:00"}, nil},
		{"one category", "", labelled(smooth(40, "line", "yield"), 0, "red", "green", "blue"), []string{"What each input does", "green"}, []string{"The fitted curve"}},
		{"many levels", fixed, labelled(smooth(200, "x", "lot", "yield"), 1, numbered("lot ", 30)...), []string{"The 12 most common of 30 levels"}, nil},
		{"log", "transform: log", retargeted(smooth(60, "x", "y", "count"), func(v float64) float64 { return math.Exp(2 * v) }), []string{"residual of log count", modelLine}, nil},
		{"facts", "kernel: {gaussian: {length: 1, variance: 1}}\nfacts: [{at: {x: 0}, value: 0}, {at: {x: 2}, value: 1}]", nil,
			[]string{"No measurement checks", "The fitted curve"}, []string{"Residuals", "fit worst"}},
		{"one fact", "kernel: {gaussian: {length: 1, variance: 1}}\nfacts: [{at: {a: 0, b: 1}, value: 0}]", nil, []string{"No measurement checks"}, nil},
		{"two rows", fixed, smooth(2, "x", "y"), []string{"Reasons for caution"}, []string{"Regularization path"}},
		{"rough and exact", "kernel: {matern: {nu: 0.5}}\ngamma: 0", smooth(40, "x", "y", "z"), []string{"takes the rows as exact"}, nil},
		{"spline", "kernel: thin_plate\ntrend: linear\ngamma: gcv", smooth(60, "x", "y", "z"), []string{"Variogram", "chosen, "}, []string{modelLine}},
		{"sparse", fixed + "solver: sparse\ncenters: 40", smooth(3000, "x", "y", "z"), []string{"approximate", "a sample of"}, nil},
		{"neighbors", fixed + "solver: neighbors\nneighbors: 10", smooth(300, "x", "y", "z"), []string{"approximate", "Uncertainty"}, []string{"RKHS norm"}},
		{"200 inputs", "kernel: {gaussian: {length: 50, variance: 4}}\nnoise: {sd: 1}", smooth(60, numbered("x", 201)...), []string{"other inputs", "188 more"}, nil},
		{"constant", "", retargeted(smooth(20, "a", "b", "y"), func(float64) float64 { return 7.5 }), []string{"y is 7.5 in every row"}, []string{"<figure>"}},
		{"offset", "", retargeted(smooth(40, "x", "y"), func(v float64) float64 { return 1e9 + v }), []string{"1000000004"}, nil},
		{"hostile", "", labelled(smooth(60, hostile[1], hostile[3], hostile[2], hostile[0]), 2, hostile...), []string{"&lt;script&gt;", "強度 قوة"}, []string{"<script", "<img"}},
	}
}

func (e example) fit(t *testing.T) *kernfit.Model {
	t.Helper()
	spec, err := kernfit.ReadSpec(strings.NewReader(e.spec))
	if err != nil {
		t.Fatal(err)
	}
	var data kernfit.Data
	if e.rows != nil {
		data = e.rows
	}
	model, err := kernfit.Fit(t.Context(), data, spec)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func (e example) page(t *testing.T) string {
	t.Helper()
	var page strings.Builder
	if err := Write(t.Context(), &page, e.fit(t)); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func (e example) study(t *testing.T) *study {
	t.Helper()
	s, err := newStudy(t.Context(), e.fit(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}
