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
		numbers := each(indices(rows), func(int) float64 { return 10 * random.Float64() })
		t.Columns = append(t.Columns, kernfit.Column{Name: name, Numbers: numbers})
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
	c.Labels = each(c.Numbers, func(v float64) string { return levels[int(v/10*float64(len(levels)))] })
	c.Numbers = nil
	return t
}

func dated(t *kernfit.Table, unit time.Duration) *kernfit.Table {
	return timed(t, time.Date(2024, 2, 27, 9, 0, 0, 0, time.UTC), unit)
}

// timed turns the first column into times, to the minute.
func timed(t *kernfit.Table, start time.Time, unit time.Duration) *kernfit.Table {
	c := &t.Columns[0]
	c.Times = each(c.Numbers, func(v float64) time.Time {
		return start.Add(time.Duration(v * float64(unit)).Round(time.Minute))
	})
	c.Numbers = nil
	return t
}

// crossed makes the target the first input plus the product of the next two.
func crossed(t *kernfit.Table) *kernfit.Table {
	a, b, c := t.Columns[0].Numbers, t.Columns[1].Numbers, t.Columns[2].Numbers
	t.Columns[3].Numbers = each(indices(t.Len()), func(i int) float64 { return a[i]/2 + (b[i]-5)*(c[i]-5)/8 })
	return t
}

// elapsed turns the first column into durations of up to 50 hours, as a reader gives them.
func elapsed(t *kernfit.Table) *kernfit.Table {
	c := &t.Columns[0]
	c.Numbers = each(c.Numbers, func(v float64) float64 { return 60 * math.Round(300*v) })
	c.Unit, c.Format = "s", "duration"
	return t
}

func inUnits(t *kernfit.Table, units ...string) *kernfit.Table {
	for c, unit := range units {
		t.Columns[c].Unit = unit
	}
	return t
}

// costed adds a second target, which rises with the first and with the second input.
func costed(t *kernfit.Table) *kernfit.Table {
	b, strength := t.Columns[1].Numbers, t.Columns[2].Numbers
	cost := each(indices(t.Len()), func(i int) float64 { return 10*strength[i] + 2*b[i] })
	t.Columns = append(t.Columns, kernfit.Column{Name: "cost", Numbers: cost})
	return t
}

// unrelated returns rows whose target has nothing to do with the inputs.
func unrelated(rows int, headings ...string) *kernfit.Table {
	t := smooth(rows, append([]string{"cause", "other cause"}, headings...)...)
	t.Columns = t.Columns[2:]
	return t
}

const longName = "Upper Valley Cement and Aggregates, works "

const weeklySpec = `noise: {sd: 0.1}
kernel: {sum: [{periodic: {period: 7, length: 2, variance: 9}}, {gaussian: {length: 9000, variance: 99}}]}`

// series returns 120 days in a row.
func series() *kernfit.Table {
	t := smooth(120, "day", "sales")
	for i, noise := range t.Columns[0].Numbers {
		t.Columns[0].Numbers[i], t.Columns[1].Numbers[i] = float64(i), float64(i)/10+noise/10
	}
	return timed(t, time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), 24*time.Hour)
}

// weekly returns days over 15 years, with a steady rise and a weekly cycle.
func weekly() *kernfit.Table {
	t := smooth(200, "day", "sales")
	for i, v := range t.Columns[0].Numbers {
		days := math.Round(550 * v)
		t.Columns[0].Numbers[i], t.Columns[1].Numbers[i] = days, days/1000+3*math.Sin(2*math.Pi*days/7)
	}
	return timed(t, time.Date(2010, 1, 1, 0, 0, 0, 0, time.UTC), 24*time.Hour)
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
	const unit = "kernel: {gaussian: {length: 1, variance: 1}}\n"
	const modelLine = "the model, over all directions"
	type words = []string
	return []example{
		{"one input", "", smooth(60, "load (kN)", "strain"), words{
			"The fitted curve", "load (kN)", "Measured against predicted", "Errors", "Do the intervals hold?",
			"fit worst", "Spectrum", "Regularization path", "Frequency filter", "strain well",
		}, words{"Margin of error", "Which inputs matter"}},
		{"coordinates", "trend: linear", smooth(80, "Easting (m)", "Northing (m)", "zinc"),
			words{"The map", "Margin of error", "in the same colors", "Variogram", modelLine}, nil},
		{"sizes", fixed, smooth(80, "x", "y", "price"), words{"x and y together"}, words{"The map"}},
		{"sphere", "sphere: {latitude: b, longitude: a}", smooth(80, "a", "b", "rain"),
			words{"The map", "distance, km", modelLine}, words{"Frequency filter"}},
		{"three inputs", fixed, smooth(80, "a", "b", "c", "yield"),
			words{"Which inputs matter", "What each input does", "a and b together"},
			words{"Variogram", "act together"}},
		{"interaction", fixed, crossed(smooth(100, "a", "b", "c", "yield")),
			words{"What b does depends on c", "b and c together"}, words{"What a does"}},
		{"parameters", "mean: level + swing * sin(x)\nparameters: {level: {}, swing: {}}\nkernel: none",
			smooth(60, "x", "y"), words{"The fitted parameters", "<td>swing</td><td>1.9", "<td>level</td><td>"}, nil},
		{"means", "measures: {over: {x: [s - 0.5, s + 0.5]}}", smooth(40, "s", "y"),
			words{"The recovered function", "Measured against"}, words{">measured<", "blank"}},
		{"series", "", series(), words{"The forecast", "the last row, 2024-04-29", "steps after the last row"}, nil},
		{"pass or fail", "", labelled(retargeted(smooth(120, "load", "result"), func(v float64) float64 {
			return v + math.Sin(1000*v)
		}), 1, "fail", "pass"),
			words{"of new rows right", "Do the chances hold?", "chance of “pass”"}, words{"Typical error", "(noise)"}},
		{"angle", "angles: [bearing]\nkernel: {gaussian: {length: 2, variance: 900}}\nnoise: {sd: 2}",
			retargeted(smooth(60, "x", "bearing"), func(v float64) float64 { return math.Mod(260+20*v, 360) }),
			words{"bearing well", ">340<", ">20<"}, words{">380<", ">180<"}},
		{"dates", "", dated(smooth(50, "day", "sales"), 30*24*time.Hour), words{"Jul 2024", "2024-"}, nil},
		{"times", "", dated(smooth(50, "time", "flow"), time.Hour), words{"time (27 Feb 2024)", "12:00"}, nil},
		{"zone", "", timed(smooth(50, "time", "flow"), time.Date(2024, 2, 27, 0, 0, 0, 0, time.FixedZone("", 7200)),
			time.Hour), words{"time, UTC&#43;02:00 (27 Feb 2024)", "06:00"}, words{"26 Feb", "02-26"}},
		{"units", "", inUnits(smooth(50, "heat", "strength"), "°C", "MPa"),
			words{"heat (°C)", "predicted strength (MPa)", "\u00a0MPa."}, nil},
		{"two targets", "target: [strength, cost]", costed(smooth(60, "a", "b", "strength")),
			words{"The trade-off", "More strength mostly comes with more cost", "cost well", "strength well"}, nil},
		{"time of day", "", timed(smooth(50, "time", "flow"), time.Unix(0, 0), 2*time.Hour),
			words{"12:00"}, words{"1970", "Jan"}},
		{"elapsed", "", elapsed(smooth(50, "soak", "flow")), words{"soak (h:mm)", ">24:00<"}, words{"soak (s)"}},
		{"weekly", weeklySpec, weekly(), words{"moving average", "day: one week", ">Wed<"}, nil},
		{"one category", "", labelled(smooth(40, "line", "yield"), 0, "red", "green", "blue"),
			words{"What each input does", "green"}, words{"The fitted curve"}},
		{"many levels", fixed, labelled(smooth(200, "x", "lot", "yield"), 1, numbered(longName, 35)...),
			numbered(longName, 35), words{"…"}},
		{"log", "transform: log", retargeted(smooth(60, "x", "y", "count"), func(v float64) float64 {
			return math.Exp(2 * v)
		}), words{"share of the margin", modelLine, "% of the prediction"}, nil},
		{"prices", "", retargeted(smooth(40, "x", "price"), func(v float64) float64 { return 1e5 * v }),
			words{">400,000<"}, words{"e5<"}},
		{"noise", "", unrelated(100, "a", "b", "y"),
			words{"Do not rely on this"}, words{"Which inputs matter", "What each input does", "<image", "Frequency"}},
		{"noise in one input", "", unrelated(70, "a", "y"), words{"Do not rely on this"}, words{"The fitted curve"}},
		{"eight rows", "", smooth(8, "a", "b", "y"),
			words{"Do not rely on this", "8 rows"}, words{"well,", "Which inputs matter", "<image"}},
		{"facts", unit + "facts: [{at: {x: 0}, value: 0}, {at: {x: 2}, value: 1}]", nil,
			words{"No measurement checks", "The fitted curve"}, words{"Errors", "fit worst"}},
		{"one fact", unit + "facts: [{at: {a: 0, b: 1}, value: 0}]", nil, words{"No measurement checks"}, nil},
		{"two rows", fixed, smooth(2, "x", "y"), words{"Do not rely on this"}, words{"Regularization path"}},
		{"rough and exact", "kernel: {matern: {nu: 0.5}}\ngamma: 0", smooth(40, "x", "y", "z"),
			words{"takes the rows as exact"}, nil},
		{"spline", "kernel: thin_plate\ntrend: linear\ngamma: gcv", smooth(60, "x", "y", "z"),
			words{"Variogram", "chosen, "}, words{modelLine}},
		{"sparse", fixed + "solver: sparse\ncenters: 40", smooth(3000, "x", "y", "z"),
			words{"approximate", "a sample of"}, nil},
		{"neighbors", fixed + "solver: neighbors\nneighbors: 10", smooth(300, "x", "y", "z"),
			words{"approximate", "Margin of error"}, words{"RKHS norm"}},
		{"200 inputs", "noise: {sd: 0.1}\nkernel: {sum: [{gaussian: {inputs: [x1, x2], length: 2, variance: 4}}, " +
			"{gaussian: {length: 50, variance: 0.01}}]}",
			smooth(60, numbered("x", 201)...), words{"other inputs", "188 more"}, nil},
		{"constant", "", retargeted(smooth(20, "a", "b", "y"), func(float64) float64 { return 7.5 }),
			words{"y is 7.5 in every row"}, words{"<figure>"}},
		{"offset", "", retargeted(smooth(40, "x", "y"), func(v float64) float64 { return 1e9 + v }),
			words{"1,000,000,004"}, nil},
		{"hostile", "", labelled(smooth(60, hostile[1], hostile[3], hostile[2], hostile[0]), 2, hostile...),
			words{"&lt;script&gt;", "強度 قوة"}, words{"<script", "<img"}},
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
