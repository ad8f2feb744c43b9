package report

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/view"
)

// side is the width and height of a chart's drawing. The page stretches it to fit
// and sets the labels around it as text, so they are as legible on a phone as on paper.
const side = 1000

// mostDots bounds the rows that one chart shows. Past manyDots, they are drawn smaller.
const (
	mostDots = 2000
	manyDots = 300
)

type chart struct {
	Title, Caption string
	X, Y           axis
	Layers         []layer
	// Aspect is width over height, where that has a meaning.
	Aspect float64
	// Image lies under the layers, and Colors reads it.
	Image  template.URL
	Colors *colorBar
}

// layer is some SVG paths of one class of the style sheet. With a label it is in the legend.
type layer struct {
	Class, Label string
	Color        string // in place of the class's
	Paths        []string
}

func (c *chart) add(class, label string, paths ...string) {
	if len(paths) > 0 {
		c.Layers = append(c.Layers, layer{Class: class, Label: label, Paths: paths})
	}
}

// point writes a place in the drawing. One far outside is brought near, where it is still hidden.
func (c *chart) point(x, y float64) string {
	near := func(share float64) float64 { return side * min(max(share, -9), 9) }
	return fmt.Sprintf("%.1f %.1f", near(c.X.place(x)), near(1-c.Y.place(y)))
}

func (c *chart) points(x, y []float64) (all []string) {
	for i := range x {
		all = append(all, c.point(x[i], y[i]))
	}
	return all
}

func (c *chart) line(class, label string, x, y []float64) {
	c.add("line "+class, label, "M"+strings.Join(c.points(x, y), "L"))
}

// across draws a level line.
func (c *chart) across(label string, y float64) {
	c.line("guide", label, []float64{c.X.low, c.X.high}, []float64{y, y})
}

func (c *chart) band(class, label string, x, lower, upper []float64) {
	back := c.points(x, lower)
	slices.Reverse(back)
	c.add("band "+class, label, "M"+strings.Join(append(c.points(x, upper), back...), "L")+"Z")
}

// dot is a stroke of almost no length, whose round ends stay round when the drawing is stretched.
func (c *chart) dot(x, y float64) string { return "M" + c.point(x, y) + "h.01" }

// dots passes over a row that has a blank.
func (c *chart) dots(class, label string, x, y []float64) {
	var paths []string
	for _, i := range spaced(indices(len(x)), mostDots) {
		if !math.IsNaN(x[i] + y[i]) {
			paths = append(paths, c.dot(x[i], y[i]))
		}
	}
	if len(x) > manyDots {
		class += " many"
	}
	c.add("dots "+class, label, paths...)
}

// rug marks values along the foot of the chart.
func (c *chart) rug(x []float64) {
	var paths []string
	for _, v := range spaced(view.Known(x), 200) {
		paths = append(paths, "M"+c.point(v, c.Y.low)+"v-35")
	}
	c.add("rug", "", paths...)
}

// Swatch is the path that stands for a layer in the legend.
func (l layer) Swatch() string {
	switch kind, _, _ := strings.Cut(l.Class, " "); kind {
	case "dots":
		return "M9 5h.01"
	case "band":
		return "M0 0H18V10H0Z"
	}
	return "M0 5H18"
}
