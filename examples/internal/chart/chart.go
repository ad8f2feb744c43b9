// Package chart draws the examples' figures in one style.
package chart

import (
	"bytes"
	"image"
	"image/color"
	imagedraw "image/draw"
	"image/png"
	"math"
	"os"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// Colors that stay distinct under color blindness.
var (
	Blue   = color.RGBA{0, 114, 178, 255}
	Orange = color.RGBA{213, 94, 0, 255}
	Gray   = color.RGBA{150, 150, 150, 255}
	Black  = color.RGBA{0, 0, 0, 255}
	navy   = color.RGBA{15, 60, 135, 255}
)

// Panel is one plot of a figure. An empty label stays out of its legend.
type Panel struct{ *plot.Plot }

// New returns an empty panel with a title and the names of its axes.
func New(title, x, y string) Panel {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	p.Title.Padding = 6
	p.Legend.Top = true
	p.Legend.TextStyle.Font.Size = 11
	p.Legend.Padding = 2
	return Panel{p}
}

// Log makes an axis logarithmic, with ticks as for [Ticks]. All that is drawn on it must be positive.
func Log(axis *plot.Axis, ticks ...float64) {
	axis.Scale = plot.LogScale{}
	Ticks(axis, ticks...)
}

// Ticks marks an axis at some rising values, and widens it to hold them.
func Ticks(axis *plot.Axis, values ...float64) {
	var ticks plot.ConstantTicks
	for _, v := range values {
		ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'g', -1, 64)})
	}
	axis.Tick.Marker = ticks
	axis.Min, axis.Max = min(axis.Min, values[0]), max(axis.Max, values[len(values)-1])
}

// Line joins points.
func (p Panel) Line(label string, c color.Color, x, y []float64) {
	p.add(label, &plotter.Line{XYs: points(x, y), LineStyle: draw.LineStyle{Color: c, Width: 1}})
}

// Dots marks points.
func (p Panel) Dots(label string, c color.Color, x, y []float64) {
	dot := draw.GlyphStyle{Color: c, Radius: 2, Shape: draw.CircleGlyph{}}
	p.add(label, &plotter.Scatter{XYs: points(x, y), GlyphStyle: dot})
}

// Map colors a square grid over the unit square, from white at low to dark blue
// at high. The values run along y first.
func (p Panel) Map(values []float64, low, high float64) {
	colors := tints(navy)
	heat := plotter.NewHeatMap(square{values, int(math.Sqrt(float64(len(values))))}, colors)
	heat.Min, heat.Max, heat.Rasterized = low, high, true
	heat.Underflow, heat.Overflow = colors[0], colors[len(colors)-1]
	p.Add(heat)
}

// Save writes rows of panels as a PNG.
func Save(path string, rows ...[]Panel) error {
	plots := make([][]*plot.Plot, len(rows))
	for i, row := range rows {
		for _, p := range row {
			plots[i] = append(plots[i], p.Plot)
		}
	}
	const side, gap = 260, 10
	tiles := draw.Tiles{
		Rows: len(rows), Cols: len(rows[0]),
		PadX: gap, PadY: gap, PadTop: gap, PadRight: gap, PadBottom: gap, PadLeft: gap,
	}
	picture := vgimg.New(vg.Length(tiles.Cols)*side*1.2, vg.Length(tiles.Rows)*side)
	for i, row := range plot.Align(plots, tiles, draw.New(picture)) {
		for j, canvas := range row {
			plots[i][j].Draw(canvas)
		}
	}
	var file bytes.Buffer
	if err := png.Encode(&file, paletted(picture.Image())); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o644)
}

func (p Panel) add(label string, mark interface {
	plot.Plotter
	plot.Thumbnailer
}) {
	p.Add(mark)
	if label != "" {
		p.Legend.Add(label, mark)
	}
}

func points(x, y []float64) plotter.XYs {
	xys := make(plotter.XYs, len(x))
	for i := range xys {
		xys[i] = plotter.XY{X: x[i], Y: y[i]}
	}
	return xys
}

type ramp []color.Color

func (r ramp) Colors() []color.Color { return r }

// tints runs from white to a color.
func tints(c color.RGBA) (r ramp) {
	const steps = 24
	for i := range steps + 1 {
		mix := func(full uint8) uint8 { return uint8(255 - (255-int(full))*i/steps) }
		r = append(r, color.RGBA{mix(c.R), mix(c.G), mix(c.B), 255})
	}
	return r
}

// paletted keeps only the tints of this package's colors, which makes the file far smaller.
func paletted(full image.Image) image.Image {
	colors := slices.Concat(tints(Black), tints(Blue), tints(Orange), tints(navy))
	small := image.NewPaletted(full.Bounds(), color.Palette(colors))
	imagedraw.Draw(small, small.Rect, full, image.Point{}, imagedraw.Src)
	return small
}

type square struct {
	values []float64
	side   int
}

func (s square) Dims() (columns, rows int) { return s.side, s.side }
func (s square) Z(column, row int) float64 { return s.values[column*s.side+row] }
func (s square) X(column int) float64      { return (float64(column) + 0.5) / float64(s.side) }
func (s square) Y(row int) float64         { return s.X(row) }
