package report

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/view"
)

// mostSites bounds the rows whose distance to each pixel is taken.
const mostSites = 4000

// atlas is the pictures over two inputs.
type atlas struct {
	Title string
	// Leads is set where they show all that the model does, or a place, and so come first.
	Leads  bool
	Charts []*chart
	// variogram is for experts, and is shown with their other charts.
	variogram *chart
}

// mapWidth is in pixels. An sd costs the square of the rows, unless it comes from a few neighbors.
func (s *study) mapWidth() int {
	if s.Summary.Solver == "neighbors" && s.Summary.Rows > 2000 && len(s.Inputs) == 2 {
		return 160
	}
	if s.Summary.Rows > 2000 || len(s.Inputs) > 50 {
		return 64
	}
	return 100
}

// maps draw the prediction and its margin of error. Where the rows say nothing, both are left blank.
func (s *study) maps(ctx context.Context) (*atlas, error) {
	p, err := s.plane(ctx)
	if p == nil {
		return nil, err
	}
	value := &chart{Title: "Prediction", Aspect: p.aspect()}
	value.X, value.Y = p.axes()
	width := s.mapWidth()
	x, y := value.pixels(width)
	predicted, err := s.Predict(ctx, nil, view.Varied{p.x: x, p.y: y}, kernfit.WithoutNoise())
	if err != nil {
		return nil, err
	}
	ownSpread := stat.StdDev(predicted.Mean, nil) // which is less than the true function's
	known := p.coverage(value, x, y)
	for i := range known {
		doubt := s.Doubt(predicted.Lower[i], predicted.Upper[i])
		if s.Indirect {
			doubt = s.DoubtBeside(2*ownSpread, predicted.Lower[i], predicted.Upper[i])
		}
		known[i] *= fade(doubt / view.Guesswork)
	}
	m := &atlas{Title: "The map", Leads: p.spatial || len(s.Inputs) == 2}
	if !p.spatial {
		m.Title = inputName(p.x) + " and " + inputName(p.y) + " together"
	}
	if s.Indirect && m.Leads {
		m.Title = "The recovered function"
	}
	if slices.Max(known) < 0.5 {
		return nil, nil
	}
	margin := &chart{Title: "Margin of error", X: value.X, Y: value.Y, Aspect: value.Aspect}
	m.Charts = []*chart{value, margin}
	if err := s.paintValues(value, p, m.Leads, predicted, known); err != nil {
		return nil, err
	}
	if err := s.paintMargins(margin, p, predicted, known); err != nil {
		return nil, err
	}
	m.variogram, err = s.variogram(ctx, p)
	return m, err
}

// paintValues also colors the rows by what was measured, if the map is one that they can be compared with.
func (s *study) paintValues(c *chart, p *plane, withRows bool, predicted *kernfit.Prediction, known []float64) error {
	shown := mostlyKnown(predicted.Mean, known)
	if s.varies() && !s.Indirect { // differences far below the error must not look vivid
		middle := quantile(shown, 0.5)
		shown = append(shown, max(middle-s.Error(), s.Low), min(middle+s.Error(), s.High))
	}
	withRows = withRows && !s.Indirect && len(s.Measured) <= 1000
	if measured := view.Known(s.Measured); withRows && len(measured) > 0 { // a stray row must not set the colors
		shown = append(shown, quantile(measured, 0.02), quantile(measured, 0.98))
	}
	low, high := extent(shown)
	// A prediction beyond all that was measured gets the color of the end.
	if s.Low < s.High && low < s.High && high > s.Low {
		low, high = max(low, s.Low), min(high, s.High)
	}
	colors := paddedAxis(s.title(), s.Scale, low, high)
	if s.IsChance() {
		colors = shareAxis(s.title())
	}
	if len(s.Inputs) > 2 {
		c.Caption = "The other inputs are held at their typical settings."
	}
	if withRows {
		c.coloredDots("measured, in the same colors", p.x.Values, p.y.Values, each(s.Measured, colors.place))
	} else if len(s.Measured) <= 500 { // more would hide the colors
		p.markRows(c)
	}
	return c.paint(colors, predicted.Mean, known, valueColors)
}

// paintMargins shows half the width of the function's interval. On a logarithmic scale it is relative to the
// prediction, or it would only repeat the map of that.
func (s *study) paintMargins(c *chart, p *plane, predicted *kernfit.Prediction, known []float64) error {
	title, unit := "± "+s.title(), func(int) float64 { return 1 }
	if s.IsChance() {
		title, unit = "± percentage points", func(int) float64 { return 0.01 }
	} else if s.Scale.Log && s.Scale.Shift == 0 {
		title, unit = "± % of the prediction", func(i int) float64 { return predicted.Mean[i] / 100 }
	}
	margins := each(indices(len(known)), func(i int) float64 {
		return (predicted.Upper[i] - predicted.Lower[i]) / 2 / unit(i)
	})
	c.Caption = "Half the width of the 95% interval, without the noise of measuring."
	if !s.Indirect {
		c.Caption += s.shown(s.Measured)
	}
	p.markRows(c)
	return c.paint(linearAxis(title, 0, slices.Max(mostlyKnown(margins, known))), margins, known, doubtColors)
}

func mostlyKnown(values, known []float64) (some []float64) {
	for i, v := range values {
		if known[i] >= 0.5 {
			some = append(some, v)
		}
	}
	return some
}

// fade goes from 1 to 0 as a ratio passes 1.
func fade(ratio float64) float64 { return min(max(0.5+(1-ratio)/0.3, 0), 1) }

// coverage is 1 at points that have a row near, and 0 at those that have none. Near is judged by the usual distance
// between neighboring rows, as the chart shows them. An input that is set at a few values is covered between them.
func (p *plane) coverage(c *chart, x, y []float64) []float64 {
	// As shares of the chart's height. Ground changes from place to place faster than a response does with a setting.
	const leastOnGround, leastOfSettings = 0.04, 0.15
	stretch := cmp.Or(c.Aspect, 1)
	spot := func(x, y float64) [2]float64 { return [2]float64{stretch * c.X.place(x), c.Y.place(y)} }
	sites := each(spaced(p.placed(), mostSites), func(row int) [2]float64 {
		return spot(p.x.Values[row], p.y.Values[row])
	})
	slices.SortFunc(sites, func(a, b [2]float64) int { return slices.Compare(a[:], b[:]) })
	if sites = slices.Compact(sites); len(sites) < 2 {
		return slices.Repeat([]float64{1}, len(x))
	}
	nearest := func(to [2]float64, except int) float64 {
		least := math.Inf(1)
		for i, site := range sites {
			if dx, dy := site[0]-to[0], site[1]-to[1]; dx*dx+dy*dy < least && i != except {
				least = dx*dx + dy*dy
			}
		}
		return math.Sqrt(least)
	}
	spacings := each(indices(len(sites)), func(i int) float64 { return nearest(sites[i], i) })
	reach := max(leastOnGround, 1.7*quantile(spacings, 0.8))
	if !p.spatial {
		reach = max(reach, leastOfSettings, 0.65*widestGap(sites, 0), 0.65*widestGap(sites, 1))
	}
	return each(indices(len(x)), func(i int) float64 { return fade(nearest(spot(x[i], y[i]), -1) / reach) })
}

// widestGap is between the settings of an input that has only a few. It is 0 for any other.
func widestGap(sites [][2]float64, side int) (widest float64) {
	const fewSettings = 15
	settings := each(sites, func(site [2]float64) float64 { return site[side] })
	slices.Sort(settings)
	if settings = slices.Compact(settings); len(settings) > fewSettings {
		return 0
	}
	for i := 1; i < len(settings); i++ {
		widest = max(widest, settings[i]-settings[i-1])
	}
	return widest
}

func (p *plane) markRows(c *chart) {
	c.dots("halo", "", p.x.Values, p.y.Values)
	c.dots("site", "rows", p.x.Values, p.y.Values)
}
