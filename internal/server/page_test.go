//go:build browser

package server

import (
	"context"
	"math"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/browsertest"
)

func evaluate[T any](ctx context.Context, t *testing.T, expression string) T {
	t.Helper()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression))
	must(t, err)
	return value
}

// await waits until the page has no request in flight and a condition holds.
func await(ctx context.Context, t *testing.T, condition string) {
	t.Helper()
	_, err := chromedp.Run(ctx, chromedp.PollFunction[bool](`() => document.body.ariaBusy !== "true" && Boolean(`+condition+`)`))
	if err != nil {
		t.Fatalf("waiting for %s: %v", condition, err)
	}
}

func TestPage(t *testing.T) {
	m := fit(t, plant(0), kernfit.Spec{})
	web := httptest.NewServer(newServer(t, m, withToken))
	defer web.Close()
	ctx := browsertest.Start(t)
	const token = chromedp.CSS("#token")
	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(1200, 800), chromedp.Navigate(web.URL), chromedp.WaitVisible(token), chromedp.SendKeys(token, "sesam\r")))
	await(ctx, t, `document.querySelector("#problem").textContent.includes("token")`)
	must(t, chromedp.Do(ctx, chromedp.SendKeys(token, "e\r")))
	await(ctx, t, `document.querySelectorAll(".card .mark").length === 3`)

	// shownMeanIsTheModels reads the settings from the controls, as a user would.
	shownMeanIsTheModels := func() {
		t.Helper()
		settings := evaluate[map[string]string](ctx, t, `Object.fromEntries([...document.querySelectorAll(".card label")].map(l => [l.firstChild.textContent, l.lastChild.value]))`)
		point := make([]float64, len(m.Inputs()))
		for i, in := range m.Inputs() {
			if !in.Unused {
				var err error
				point[i], err = in.Coordinate(settings[in.Name])
				must(t, err)
			}
		}
		want, err := m.Mean(point)
		must(t, err)
		got, err := strconv.ParseFloat(evaluate[string](ctx, t, `document.querySelector("#mean").value`), 64)
		if must(t, err); math.Abs(got-want) > 0.0051 {
			t.Errorf("at %v the page shows %g, and the model gives %g", settings, got, want)
		}
	}
	shownMeanIsTheModels()

	// Dragging the first input's slider redraws the others' curves before the button is let go.
	const lastCurve = `[...document.querySelectorAll("polyline")].at(-1).getAttribute("points")`
	before := evaluate[string](ctx, t, lastCurve)
	box := evaluate[map[string]float64](ctx, t, `document.querySelector("[type=range]").getBoundingClientRect().toJSON()`)
	y := box["y"] + box["height"]/2
	must(t, chromedp.Do(ctx,
		chromedp.MouseEvent("mousePressed", box["x"]+box["width"]/2, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent("mouseMoved", box["right"]-20, y, chromedp.ButtonLeft)))
	await(ctx, t, `document.querySelector("[type=number]").valueAsNumber > 9 && `+lastCurve+` !== `+strconv.Quote(before))
	shownMeanIsTheModels()
	must(t, chromedp.Do(ctx, chromedp.MouseEvent("mouseReleased", box["right"]-20, y, chromedp.ButtonLeft, chromedp.ClickCount(1))))

	must(t, chromedp.Do(ctx, chromedp.SendKeys(chromedp.CSS(".card select"), "s")))
	await(ctx, t, `document.querySelector(".card select").value === "south"`)
	shownMeanIsTheModels()

	if evaluate[bool](ctx, t, `document.images.length > 0 || !document.querySelector(".card select").textContent.includes(`+strconv.Quote(markup)+`)`) {
		t.Error("a level was taken as markup")
	}
	for _, address := range evaluate[[]string](ctx, t, `performance.getEntriesByType("resource").map(entry => entry.name)`) {
		if !strings.HasPrefix(address, web.URL+"/") {
			t.Errorf("the page loaded %s", address)
		}
	}
	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(360, 700)))
	await(ctx, t, `innerWidth === 360 && document.documentElement.scrollWidth <= 360`)
}
