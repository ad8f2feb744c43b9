//go:build browser

package server

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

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
		"pass or fail": passOrFail,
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
