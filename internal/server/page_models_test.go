//go:build browser

package server

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/kernfit/kernfit"
)

// made returns a table of numbers, whose last column is the target.
func made(rows int, row func(random *rand.Rand) []float64, headings ...string) *kernfit.Table {
	random, t := rand.New(rand.NewPCG(5, 6)), &kernfit.Table{}
	for _, name := range headings {
		t.Columns = append(t.Columns, kernfit.Column{Name: name})
	}
	for range rows {
		for c, v := range row(random) {
			t.Columns[c].Numbers = append(t.Columns[c].Numbers, v)
		}
	}
	return t
}

func specOf(t *testing.T, text string) kernfit.Spec {
	t.Helper()
	spec, err := kernfit.ReadSpec(strings.NewReader(text))
	must(t, err)
	return spec
}

func logModel(ctx context.Context, t *testing.T, _ *kernfit.Model) {
	m := fit(t, made(80, func(r *rand.Rand) []float64 {
		heat, passes := 10*r.Float64(), float64(1+r.IntN(6))
		return []float64{heat, passes, 0.002 * math.Exp(1.3*heat+passes/2+0.1*r.NormFloat64())}
	}, "heat", "passes", "rate"), specOf(t, "transform: log"))
	b := visit(ctx, t, newServer(t, m))
	if _, err := strconv.Atoi(b.value("passes")); err != nil {
		t.Errorf("a whole number opens at %s", b.value("passes"))
	}
	b.enter(b.part("heat", ".field"), "0.4")
	if b.agreesWith(m); len(b.text("output")) < len("0.0164") || strings.HasPrefix(b.text(".bounds"), "0 ") {
		t.Errorf("a small prediction reads %s", b.text(".answer"))
	}
	if curve := b.box(b.part("passes", "polyline")); curve.Bottom-curve.Top < 15 {
		t.Errorf("a rise of 12 times is drawn %g pixels high", curve.Bottom-curve.Top)
	}
}

func cycle(ctx context.Context, t *testing.T, _ *kernfit.Model) {
	day := 0.0
	rows := made(800, func(r *rand.Rand) []float64 {
		day += float64(1 + r.IntN(12))
		return []float64{day, day/200 + 10*math.Sin(2*math.Pi*day/7) + r.NormFloat64()}
	}, "day", "sales")
	rows.Columns[0] = kernfit.Input{Field: kernfit.Field{Name: "day", Kind: kernfit.Temporal}}.
		Column(rows.Columns[0].Numbers)
	b := visit(ctx, t, newServer(t, fit(t, rows, specOf(t, `noise: {sd: 1}
kernel:
  sum: [{periodic: {period: 7, length: 2, variance: 100}}, {gaussian: {length: 9000, variance: 900}}]`))))
	b.await(shows(".charts", "The trend") + "&&" + shows(".charts", "One week") + "&&" + shows(".charts", "Wed"))
	const rises = `[...document.querySelector("polyline").points].every((p, i, all) => !i || p.y <= all[i - 1].y)`
	if !evaluate[bool](b, rises) {
		t.Error("a steady trend is drawn with a cycle")
	}
}

func levels(ctx context.Context, t *testing.T, _ *kernfit.Model) {
	rows := made(140, func(r *rand.Rand) []float64 { return []float64{0, r.NormFloat64()} }, "works", "price")
	rows.Columns[0].Numbers = nil
	for i := range 140 {
		rows.Columns[0].Labels = append(rows.Columns[0].Labels, fmt.Sprint("Upper Valley Cement, works ", i%35))
		rows.Columns[1].Numbers[i] += float64(100_000 + 1000*(i%35))
	}
	m := fit(t, rows, kernfit.Spec{})
	b := visit(ctx, t, newServer(t, m), phone)
	const whole = `[...document.querySelectorAll(".levels button")].filter(row => row.scrollWidth <= row.clientWidth &&
		/works \d+\s+\d{2,3},\d{3}/.test(row.innerText)).length`
	if got := evaluate[int](b, whole); got != 35 {
		t.Errorf("%d of 35 levels show whole, with a value", got)
	}
	b.do(chromedp.Tap(chromedp.CSS(".levels button:nth-child(3)")))
	b.await(`document.querySelector(".card select").selectedIndex === 2`)
	b.agreesWith(m)
}

func noise(ctx context.Context, t *testing.T, _ *kernfit.Model) {
	rows := made(60, func(r *rand.Rand) []float64 { return []float64{r.Float64(), r.Float64(), r.Float64()} },
		"a", "b", "y")
	b := visit(ctx, t, newServer(t, fit(t, rows, kernfit.Spec{})))
	if text := b.text("main"); !strings.Contains(text, "Do not rely") || strings.Contains(text, "of the effect") {
		t.Errorf("on noise the page says %s", text)
	}
}

func twoTargets(ctx context.Context, t *testing.T, _ *kernfit.Model) {
	rows := plant(0)
	cost := kernfit.Column{Name: "cost", Unit: "EUR", Numbers: []float64{math.NaN()}} // so its levels have other codes
	for i := 1; i < rows.Len(); i++ {
		cost.Numbers = append(cost.Numbers, 100*rows.Columns[1].Numbers[i]+float64(300*(i%3)+i%7))
	}
	rows.Columns = append(rows.Columns, cost)
	m := fit(t, rows, kernfit.Spec{Targets: []string{"yield", "cost"}})
	b := visit(ctx, t, newServer(t, m))
	b.press(b.part("line", ".field"), "s")
	b.await(shows(".trade-off", "yield against") + `&& document.querySelector(".trade-off polyline")`)
	b.agreesWith(m)
	b.press("#target", kb.ArrowDown)
	b.await(`location.hash.includes(".target=cost&.against=yield") &&` + shows("#facts", "EUR"))
	b.do(chromedp.Reload())
	b.await(shows(".trade-off", "cost against"))
	b.agreesWith(m)
}

func chances(ctx context.Context, t *testing.T, m *kernfit.Model) {
	b := visit(ctx, t, newServer(t, m))
	evaluate[string](b, `location.hash = "heat=4.5&line=south&day=2025-03-04"`)
	p, err := m.Predict(ctx, goodTable)
	must(t, err)
	b.enter("#limit", fmt.Sprintf("%.5f", p.Upper[0]))
	b.await(shows(".chances", ": 2.5%. Below: 97.5%") + `&& document.querySelector("svg .limit")`)
	b.enter("#limit", "high")
	b.await(shows("#notices", "not a number") + `&& !document.querySelector(".chances").textContent`)
}

func parameters(ctx context.Context, t *testing.T, _ *kernfit.Model) {
	m := fit(t, made(40, func(r *rand.Rand) []float64 {
		age := 5 * r.Float64()
		return []float64{age, 3*math.Exp(-0.45*age) + 0.001*r.NormFloat64()}
	}, "age", "left"), specOf(t, "mean: 3 * exp(-rate * age)\nparameters: {rate: {start: 1}}\nkernel: none"))
	b := visit(ctx, t, newServer(t, m))
	b.await(`/rate = 0\.4(49|50)\d+ ± 0\.000\d+/.test(document.querySelector("#about").innerText)`)
}

func passOrFail(ctx context.Context, t *testing.T, _ *kernfit.Model) {
	rows := made(100, func(r *rand.Rand) []float64 {
		load := 10 * r.Float64()
		return []float64{load, load + r.NormFloat64()}
	}, "load", "result")
	result := kernfit.Column{Name: "result"}
	for _, stress := range rows.Columns[1].Numbers {
		result.Labels = append(result.Labels, map[bool]string{true: "pass", false: "fail"}[stress < 5])
	}
	rows.Columns[1] = result
	m := fit(t, rows, kernfit.Spec{})
	b := visit(ctx, t, newServer(t, m))
	b.enter(b.part("load", ".field"), "4,5")
	chance, err := m.Mean([]float64{4.5})
	must(t, err)
	b.await(shows(".answer h1", "chance of “pass”") + "&&" + shows("output", fmt.Sprintf("%.0f%%", 100*chance)))
}

func timeZone(ctx context.Context, t *testing.T, _ *kernfit.Model) {
	rows := &kernfit.Table{Columns: []kernfit.Column{{Name: "when"}, {Name: "flow"}}}
	start := time.Date(2025, 3, 4, 6, 0, 0, 0, time.FixedZone("", 5*3600+1800))
	for i := range 25 {
		rows.Columns[0].Times = append(rows.Columns[0].Times, start.Add(time.Duration(i)*30*time.Minute))
		rows.Columns[1].Numbers = append(rows.Columns[1].Numbers, float64(i)+0.01*float64(i%3))
	}
	b := visit(ctx, t, newServer(t, fit(t, rows, kernfit.Spec{})))
	b.await(shows(".card .unit", "UTC+05:30") + "&&" + shows("output", "12.0"))
	if b.press(slider, kb.ArrowRight); b.value("when") != "2025-03-04T12:30" {
		t.Errorf("a step on from noon is %s", b.value("when"))
	}
}

func manyInputs(ctx context.Context, t *testing.T, _ *kernfit.Model) {
	var headings []string
	for i := range 101 {
		headings = append(headings, fmt.Sprint("measured input ", i))
	}
	s := newServer(t, fit(t, made(300, func(r *rand.Rand) []float64 {
		row := make([]float64, 101)
		for c := range 100 {
			row[c] = r.Float64()
			row[100] += row[c] / float64(1+c)
		}
		return row
	}, headings...), specOf(t, "kernel: {gaussian: {length: 20, variance: 50}}\nnoise: {sd: 0.05}")))
	var moved atomic.Int64
	b := visit(ctx, t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		s.ServeHTTP(answer, r)
		moved.Add(r.ContentLength + int64(answer.Body.Len()))
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		_, _ = answer.Body.WriteTo(w)
	}))
	for range 4 {
		evaluate[bool](b, `document.querySelector("#more").click(), true`)
	}
	b.await(`document.querySelectorAll(".card").length === 100`)
	moved.Store(0)
	b.press(".card "+slider, kb.ArrowRight)
	b.await(`location.hash && !document.querySelector(".card").matches(".stale")`)
	if bytes := moved.Load(); bytes == 0 || bytes > 200_000 {
		t.Errorf("one step of a slider moved %d bytes", bytes)
	}
	t.Logf("one step moved %d bytes in all", moved.Load())
	evaluate[bool](b, "scrollTo(0, 1e6), true")
	b.await(`document.querySelector(".card:last-child:not(.stale) polyline")`)
	evaluate[bool](b, "scrollTo(0, 0), true")
	t.Logf("from a key to the next frame that shows it, in ms: %v", evaluate[[]float64](b, stepTimes))
}

const stepTimes = `(async () => {
	const times = [];
	for (let step = 0; step < 9; step++) {
		const start = performance.now();
		document.querySelector("[type=range]").dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
		await new Promise(drawn => new MutationObserver(drawn).observe(
			document.querySelector("figure > svg"), {childList: true}));
		await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
		times.push(Math.round(performance.now() - start));
	}
	return times.sort((a, b) => a - b);
})()`
