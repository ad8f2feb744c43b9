//go:build browser

package report

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/kernfit/kernfit/internal/browsertest"
)

// layoutFaults is a function that lists what is wrong with the page in a window, as it is laid out.
const layoutFaults = `({document}) => {
	const faults = [], all = selector => [...document.querySelectorAll(selector)], box = e => e.getBoundingClientRect();
	const page = document.documentElement;
	if (page.scrollWidth > page.clientWidth) faults.push("the page scrolls sideways");
	if (all("h2").length === 0) faults.push("the page is empty");
	for (const e of all("script, img, [onerror]")) faults.push("text became " + e.outerHTML);
	for (const chart of all(".chart")) {
		const plot = box(chart.querySelector(".plot"));
		if (plot.width < 100 || plot.height < 50) faults.push("a chart has no room");
		if (box(chart.lastElementChild).bottom > box(chart.nextElementSibling).top + 1) {
			faults.push("a chart runs into its caption");
		}
	}
	for (const ticks of all(".x-ticks")) {
		const shown = [...ticks.children].filter(e => box(e).width > 0);
		const overlaps = (e, i) =>
			shown.slice(0, i).some(f => box(e).left < box(f).right && box(f).left < box(e).right);
		if (shown.some(overlaps)) faults.push("labels overlap: " + shown.map(e => e.textContent));
	}
	for (const e of all("td, th, .y-ticks span")) {
		const isCut = e.scrollWidth > e.clientWidth + 1 || box(e).right > page.clientWidth;
		if (isCut) faults.push("cut off: " + e.textContent);
	}
	return faults;
}`

func served(page string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) })
}

func TestInFirefox(t *testing.T) {
	rows := labelled(smooth(120, "east", "north", "depth", "soil", "zinc"), 3, numbered(longName, 4)...)
	for _, fault := range browsertest.InFirefox(t, served(example{rows: rows}.page(t)), layoutFaults) {
		t.Error(fault)
	}
}

// open serves a page, and returns the action that loads it.
func open(t *testing.T, page string) chromedp.Action[chromedp.Void] {
	t.Helper()
	server := httptest.NewServer(served(page))
	t.Cleanup(server.Close)
	return chromedp.Navigate(server.URL + "/report.html")
}

func TestInABrowser(t *testing.T) {
	ctx := browsertest.Start(t)
	var mutex sync.Mutex
	var requests, messages []string
	err := chromedp.Listen(ctx, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, "data:") {
				requests = append(requests, e.Request.URL)
			}
		case *log.EventEntryAdded:
			messages = append(messages, e.Entry.Text)
		case *runtime.EventExceptionThrown:
			messages = append(messages, e.ExceptionDetails.Text)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range examples() {
		t.Run(e.name, func(t *testing.T) {
			if err := chromedp.Do(ctx, open(t, e.page(t))); err != nil {
				t.Fatal(err)
			}
			for _, width := range []int64{360, 768, 1280} {
				if err := chromedp.Do(ctx, chromedp.EmulateViewport(width, 800)); err != nil {
					t.Fatal(err)
				}
				faults, err := chromedp.Run(ctx, chromedp.Evaluate[[]string]("("+layoutFaults+")(window)"))
				if err != nil || len(faults) > 0 {
					t.Errorf("at %d pixels: %q, %v", width, faults, err)
				}
			}
			text, err := chromedp.Run(ctx, chromedp.Evaluate[string](`document.body.innerText`))
			for _, name := range hostile {
				if err != nil || e.name == "hostile" && !strings.Contains(text, clip(mostNameLetters, name)) {
					t.Errorf("%.50q does not show as it was written: %v", name, err)
				}
			}
		})
	}
	mutex.Lock()
	defer mutex.Unlock()
	if len(requests) != len(examples()) || len(messages) > 0 {
		t.Errorf("want one request a page and a silent console, got %q and %q", requests, messages)
	}
}
