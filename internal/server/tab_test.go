//go:build browser

package server

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/kernfit/kernfit"
)

// tab is the page in a browser, with the steps that a user takes.
type tab struct {
	*testing.T
	ctx context.Context
	url string
}

// visit serves a site and loads its page, at a desktop's size unless the actions say otherwise.
func visit(ctx context.Context, t *testing.T, site http.Handler, before ...chromedp.Action[chromedp.Void]) tab {
	t.Helper()
	web := httptest.NewServer(site)
	b := tab{t, ctx, web.URL}
	t.Cleanup(func() {
		b.do(chromedp.Navigate("about:blank"))
		web.Close()
	})
	b.do(chromedp.EmulateViewport(1200, 800), chromedp.Steps(before...), chromedp.Navigate(web.URL))
	b.await("true")
	return b
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b, chromedp.Do(b.ctx, actions...))
}

func evaluate[T any](b tab, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	must(b, err)
	return value
}

// until waits for a condition.
func (b tab) until(condition string) {
	b.Helper()
	_, err := chromedp.Run(b.ctx, chromedp.PollFunction[bool](`() => Boolean(`+condition+`)`))
	if err != nil {
		page := strings.Join(strings.Fields(b.text("body")), " ")
		b.Fatalf("waiting for %s: %v, on the page:\n%.1500s", condition, err, page)
	}
}

// await waits until a condition holds and the page has nothing left to ask.
func (b tab) await(condition string) {
	b.Helper()
	b.until(`document.body.ariaBusy === "false" && ` + condition)
}

// shows is the condition that an element's text holds some words.
func shows(selector, words string) string {
	return fmt.Sprintf("document.querySelector(%q)?.innerText.includes(%q)", selector, words)
}

func (b tab) text(selector string) string {
	b.Helper()
	return evaluate[string](b, fmt.Sprintf("document.querySelector(%q).innerText", selector))
}

// part returns the selector of something in an input's card.
func (b tab) part(name, selector string) string {
	b.Helper()
	names := `[...document.querySelectorAll(".card .name")]`
	card := evaluate[int](b, fmt.Sprintf(`%s.findIndex(e => e.textContent === %q)`, names, name))
	return fmt.Sprintf(".card:nth-child(%d) %s", card+1, selector)
}

func (b tab) value(name string) string {
	b.Helper()
	field := fmt.Sprintf("document.querySelector(%q)", b.part(name, ".field"))
	return evaluate[string](b, field+".selectedOptions?.[0].text ?? "+field+".value")
}

// enter types over what a field holds.
func (b tab) enter(selector, text string) {
	b.Helper()
	b.do(chromedp.Focus(chromedp.CSS(selector)))
	evaluate[bool](b, "document.activeElement.select(), true")
	b.do(chromedp.KeyEvent(kb.Delete + text + "\r"))
}

func (b tab) press(selector, keys string) {
	b.Helper()
	b.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

type box struct{ Left, Right, Top, Bottom float64 }

func (x box) at(across float64) (float64, float64) {
	return x.Left + across*(x.Right-x.Left), (x.Top + x.Bottom) / 2
}

func (b tab) box(selector string) box {
	b.Helper()
	return evaluate[box](b, fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().toJSON()", selector))
}

// swipe moves a finger from a point by some pixels.
func (b tab) swipe(x, y, right, down float64) {
	b.Helper()
	touch := func(kind input.DispatchTouchEventType, points ...*input.TouchPoint) {
		_, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{
			Type: kind, TouchPoints: append([]*input.TouchPoint{}, points...),
		})
		must(b, err)
	}
	touch("touchStart", &input.TouchPoint{X: x, Y: y})
	for share := 0.05; share < 1.01; share += 0.05 {
		touch("touchMove", &input.TouchPoint{X: x + share*right, Y: y + share*down})
	}
	time.Sleep(150 * time.Millisecond) // so that the page is not flung
	touch("touchEnd")
}

// agreesWith reads the settings from the controls and the prediction from the header, as a user would.
func (b tab) agreesWith(m *kernfit.Model) {
	b.Helper()
	b.await("true")
	row := &kernfit.Table{}
	for _, in := range m.Inputs() {
		if in.Unused {
			continue
		}
		column := kernfit.Column{Name: in.Name, Labels: []string{b.value(in.Name)}}
		if in.Kind != kernfit.Categorical {
			coordinate, err := in.Coordinate(strings.ReplaceAll(column.Labels[0], ",", "."))
			must(b, err)
			column = in.Column([]float64{coordinate})
		}
		row.Columns = append(row.Columns, column)
	}
	for k, one := range m.Each() {
		b.showsAnswer(fmt.Sprintf(".answer:nth-child(%d) ", k+1), one, row)
	}
}

func (b tab) showsAnswer(answer string, m *kernfit.Model, row *kernfit.Table) {
	b.Helper()
	p, err := m.Predict(b.Context(), row)
	must(b, err)
	mean := b.text(answer + "output")
	lower, upper, _ := strings.Cut(b.text(answer+".bounds"), " to ")
	for text, want := range map[string]float64{mean: p.Mean[0], lower: p.Lower[0], upper: p.Upper[0]} {
		got, err := strconv.ParseFloat(strings.NewReplacer(",", "", "−", "-").Replace(text), 64)
		_, decimals, _ := strings.Cut(text, ".")
		if err != nil || math.Abs(got-want) > 0.51*math.Pow10(-len(decimals)) {
			b.Errorf("at %v the page shows %s, and the model gives %g", row.Columns, text, want)
		}
	}
}
