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
	"github.com/kernfit/kernfit/internal/browsertest"
)

func TestPage(t *testing.T) {
	ctx, m := browsertest.Start(t), fit(t, plant(0), kernfit.Spec{})
	for name, test := range map[string]func(context.Context, *testing.T, *kernfit.Model){
		"token": token, "dragging": dragging, "typing": typing, "outside the data": outside, "keyboard": keyboard,
		"touch": touch, "address": address, "another model": anotherModel, "silent server": silentServer,
		"log": logModel, "cycle": cycle, "levels": levels, "noise": noise, "100 inputs": manyInputs,
		"two targets": twoTargets, "time zone": timeZone, "chances": chances, "parameters": parameters,
	} {
		t.Run(name, func(t *testing.T) { test(ctx, t, m) })
	}
}

var phone = chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile, chromedp.EmulateTouch)

const slider = "[type=range]"

func token(ctx context.Context, t *testing.T, m *kernfit.Model) {
	b := visit(ctx, t, newServer(t, m, withToken))
	b.press("#token", "sesam\r")
	b.await(shows("#notices", "token"))
	b.press("#token", "e\r")
	b.await(shows(".levels", markup) + ` && !document.querySelector("#notices p")`)
	b.agreesWith(m)
	if evaluate[int](b, "document.images.length") > 0 {
		t.Error("a level was taken as markup")
	}
	for _, loaded := range evaluate[[]string](b, `performance.getEntriesByType("resource").map(entry => entry.name)`) {
		if !strings.HasPrefix(loaded, b.url+"/") {
			t.Errorf("the page loaded %s", loaded)
		}
	}
}

// Dragging a slider redraws the other curves before the button is let go.
func dragging(ctx context.Context, t *testing.T, m *kernfit.Model) {
	b := visit(ctx, t, newServer(t, m))
	curve := fmt.Sprintf(`document.querySelector(%q).getAttribute("points")`, b.part("day", "polyline"))
	before := evaluate[string](b, curve)
	track := b.box(b.part("heat", slider))
	from, y := track.at(0.5)
	to, _ := track.at(0.95)
	b.do(chromedp.MouseEvent("mousePressed", from, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent("mouseMoved", to, y, chromedp.ButtonLeft))
	b.await(fmt.Sprintf("document.querySelector(%q).value > 9 && %s !== %q", b.part("heat", ".field"), curve, before))
	b.agreesWith(m)
	b.do(chromedp.MouseEvent("mouseReleased", to, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

func typing(ctx context.Context, t *testing.T, m *kernfit.Model) {
	b := visit(ctx, t, newServer(t, m))
	heat, message := b.part("heat", ".field"), b.part("heat", ".message")
	for typed, want := range map[string]string{
		"2,5": "2.5", "350,5": "350.5", "0,125": "0.125", "1 234,5": "1234.5", "1,234.5": "1234.5",
		"1.234,5": "1234.5", "-3e-1": "-0.3",
	} {
		b.enter(heat, typed)
		b.await(fmt.Sprintf(`new URLSearchParams(location.hash.slice(1)).get("heat") === %q`, want))
	}
	b.enter(heat, "2,5")
	b.agreesWith(m)
	for typed, complaint := range map[string]string{
		"": "Type a number", "hot": "not a number", "1,234": "1234 or 1.234", "1,2,3": "not a number",
		"1e999": "too large",
	} {
		b.enter(heat, typed)
		b.await(shows(message, complaint) + "&&" + shows("#notices", complaint) + "&&" + shows("output", "–"))
	}
	b.enter(heat, "4")
	b.agreesWith(m)
	b.press(b.part("day", ".field"), "02302025\r")
	b.await(shows(b.part("day", ".message"), "calendar") + "&&" + shows("output", "–"))
}

func outside(ctx context.Context, t *testing.T, m *kernfit.Model) {
	b := visit(ctx, t, newServer(t, m))
	b.enter(b.part("heat", ".field"), "40")
	b.await(shows("#notices", "Outside the data: heat") + "&&" + shows(".flag", "outside"))
	b.agreesWith(m)
	chart, end := b.box(b.part("heat", ".grid")), b.box(b.part("heat", "line.end"))
	if want, _ := chart.at(0.25); math.Abs(end.Left-want) > 5 {
		t.Errorf("the data end at 10 of 40, at %g pixels, and the mark is at %g", want, end.Left)
	}
	evaluate[string](b, `location.hash = "line=west"`)
	b.await(shows("#notices", "Outside the data: line") + "&&" + shows(b.part("line", ".message"), "“west”"))
	b.agreesWith(m)
}

func keyboard(ctx context.Context, t *testing.T, m *kernfit.Model) {
	b := visit(ctx, t, newServer(t, m), phone)
	evaluate[string](b, `location.hash = "day=2025-03-30"`)
	b.await(fmt.Sprintf(`document.querySelector(%q).value === "2025-03-30"`, b.part("day", ".field")))
	b.press(b.part("day", slider), kb.ArrowRight+kb.ArrowRight+kb.ArrowRight+kb.ArrowLeft)
	if got := b.value("day"); got != "2025-04-01" {
		t.Errorf("two days on from 30 March is %s", got)
	}
	b.press(b.part("line", ".field"), "s")
	b.agreesWith(m)

	// Going back through the controls, none is left under the header.
	b.do(chromedp.Focus(chromedp.CSS("footer a")))
	for range 12 {
		b.do(chromedp.KeyEvent("\t", chromedp.KeyModifiers(chromedp.ModifierShift)))
		b.until(`!document.activeElement.closest("main") ||
			document.activeElement.getBoundingClientRect().top >= document.querySelector("header").offsetHeight`)
	}
}

func touch(ctx context.Context, t *testing.T, m *kernfit.Model) {
	b := visit(ctx, t, newServer(t, m), phone)
	start := b.value("heat")
	for _, control := range []string{"figure > svg", slider} {
		b.until("(scrollTo(0, 0), scrollY === 0)")
		x, y := b.box(b.part("heat", control)).at(0.8)
		b.swipe(x, y, 15, -150)
		if b.await("scrollY > 50"); b.value("heat") != start {
			t.Errorf("scrolling over %s moved heat from %s to %s", control, start, b.value("heat"))
		}
	}
	b.until("(scrollTo(0, 0), scrollY === 0)")
	x, y := b.box(b.part("heat", slider)).at(0.55)
	b.swipe(x, y, 110, 4)
	b.await(fmt.Sprintf("document.querySelector(%q).value > 8", b.part("heat", ".field")))
	x, y = b.box(b.part("heat", "figure > svg")).at(0.8)
	b.swipe(x, y, -170, 4)
	b.await(fmt.Sprintf("document.querySelector(%q).value < 3", b.part("heat", ".field")))
	b.agreesWith(m)
	if !evaluate[bool](b, "document.documentElement.scrollWidth <= 360") {
		t.Error("the page scrolls sideways")
	}
}

func address(ctx context.Context, t *testing.T, m *kernfit.Model) {
	b := visit(ctx, t, newServer(t, m))
	start := b.text(".answer")
	b.enter(b.part("heat", ".field"), "7.25")
	b.press(b.part("line", ".field"), "<")
	b.press("#level", "8")
	b.await(`location.hash.includes(".level=0.8")`)
	want := b.text(".answer")
	b.do(chromedp.Reload())
	if b.await(shows(".answer", want)); b.value("heat") != "7.25" || b.value("line") != markup || want == start {
		t.Errorf("after a reload: heat %s, line %s, %q", b.value("heat"), b.value("line"), want)
	}
	b.press("#reset", "\r")
	b.await(`location.hash === "" && ` + shows(".answer", start))
}

func anotherModel(ctx context.Context, t *testing.T, m *kernfit.Model) {
	s, other := newServer(t, m), fit(t, plant(100), kernfit.Spec{})
	b := visit(ctx, t, s)
	b.enter(b.part("heat", ".field"), "7.25")
	b.agreesWith(m)
	must(t, s.Reload(ctx, func() (*kernfit.Model, error) { return other, nil }))
	if b.await(shows("#notices", "another model")); b.value("heat") != "7.25" {
		t.Errorf("heat became %s", b.value("heat"))
	}
	b.agreesWith(other)

	// A move may come before the page has noticed by itself.
	b.press("#notices button", "\r")
	must(t, s.Reload(ctx, func() (*kernfit.Model, error) { return m, nil }))
	b.press(b.part("heat", slider), kb.ArrowLeft)
	b.await(shows("#notices", "another model"))
	b.agreesWith(m)
}

func silentServer(ctx context.Context, t *testing.T, m *kernfit.Model) {
	s, resume := newServer(t, m), make(chan struct{})
	var stalled, down atomic.Bool
	b := visit(ctx, t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if stalled.Load() {
			<-resume
		}
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		s.ServeHTTP(w, r)
	}), phone)
	const inSight = `document.querySelector("#notices p")?.getBoundingClientRect().bottom <= innerHeight`
	stalled.Store(true)
	defer func() { stalled.Store(false) }()
	b.enter(b.part("heat", ".field"), "1")
	b.until(shows("output", "–") + "&&" + shows("#notices", "keeps trying") + "&&" + inSight)
	close(resume)
	b.await(`!document.querySelector("#notices p")`)
	b.agreesWith(m)

	down.Store(true)
	b.await(shows("output", "–") + "&&" + shows("#notices", "not answering") + "&&" + inSight)
	b.enter(b.part("heat", ".field"), "2")
	down.Store(false)
	b.await(`!document.querySelector("#notices p")`)
	b.agreesWith(m)
}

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

const pageProbe = `async ({document, Event, getComputedStyle}) => {
	const faults = [], one = selector => document.querySelector(selector), box = s => one(s).getBoundingClientRect();
	const until = async condition => {
		for (let tries = 0; !condition(); tries++) {
			if (tries === 600) throw new Error("waiting for " + condition + " on: " + document.body.innerText);
			await new Promise(later => setTimeout(later, 50));
		}
	};
	await until(() => document.querySelectorAll("polyline").length === 2 && one(".levels b")?.textContent);
	const before = one("output").value;
	one("input[type=text].field").value = "9,5";
	one("input[type=text].field").dispatchEvent(new Event("change"));
	await until(() => one("output").value !== before && document.location.hash.includes("heat=9.5"));
	if (document.documentElement.scrollWidth > document.documentElement.clientWidth) faults.push("it scrolls sideways");
	if (box("polyline").width < 200 || box("polyline").right > box(".card").right) faults.push("a curve is misplaced");
	if (getComputedStyle(one("polyline")).stroke === "none") faults.push("a curve has no color");
	return faults;
}`

func TestPageInFirefox(t *testing.T) {
	for _, fault := range browsertest.InFirefox(t, plantServer(t), pageProbe) {
		t.Error(fault)
	}
}
