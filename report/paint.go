package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
)

// ramp is a scale of colors. Each changes steadily in lightness, so it survives a gray printer.
type ramp [][3]float64

var (
	valueColors = ramp{{38, 32, 96}, {38, 94, 158}, {36, 152, 156}, {126, 200, 116}, {250, 236, 120}}
	doubtColors = ramp{{255, 250, 238}, {252, 208, 146}, {234, 134, 90}, {174, 62, 88}, {84, 26, 78}}
)

func (r ramp) at(share, opacity float64) color.NRGBA {
	position := min(max(share, 0), 1) * float64(len(r)-1)
	i := min(int(position), len(r)-2)
	mix := func(c int) uint8 { return uint8(math.Round(r[i][c] + (position-float64(i))*(r[i+1][c]-r[i][c]))) }
	return color.NRGBA{mix(0), mix(1), mix(2), uint8(math.Round(255 * opacity))}
}

func (r ramp) hex(share float64) string {
	c := r.at(share, 1)
	return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
}

// colorBar is the key to an image.
type colorBar struct {
	Axis  axis
	Stops []string
	// HasBlanks is set if some of the image is left out as unknown.
	HasBlanks bool
}

// pixels returns the centers of the cells of a square image, in reading order.
func (c *chart) pixels(width int) (x, y []float64) {
	for i := range width * width {
		x = append(x, c.X.value((float64(i%width)+0.5)/float64(width)))
		y = append(y, c.Y.value(1-(float64(i/width)+0.5)/float64(width)))
	}
	return x, y
}

// paint colors the chart by the values at its pixels, each as strongly as it is known.
func (c *chart) paint(scale axis, values, known []float64, colors ramp) error {
	c.Colors = &colorBar{scale, each(span(len(colors), 0, 1), colors.hex), slices.Min(known) < 0.5}
	width := int(math.Sqrt(float64(len(values))))
	picture := image.NewNRGBA(image.Rect(0, 0, width, width))
	for i, v := range values {
		if known[i] > 0 {
			picture.SetNRGBA(i%width, i/width, colors.at(scale.place(v), known[i]))
		}
	}
	var encoded bytes.Buffer
	err := png.Encode(&encoded, picture)
	c.Image = template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes()))
	return err
}

// coloredDots draws ringed dots in the colors of values. Each has its share of the way along the scale.
func (c *chart) coloredDots(label string, x, y, shares []float64) {
	const shades = 40
	var byShade [shades + 1][]string
	for i, share := range shares {
		if !math.IsNaN(x[i] + y[i] + share) {
			shade := int(math.Round(shades * min(max(share, 0), 1)))
			byShade[shade] = append(byShade[shade], c.dot(x[i], y[i]))
		}
	}
	size := ""
	if len(x) > manyDots {
		size = " many"
	}
	c.add("dots ring"+size, label, slices.Concat(byShade[:]...)...)
	for shade, paths := range byShade {
		if len(paths) > 0 {
			tint := valueColors.hex(float64(shade) / shades)
			c.Layers = append(c.Layers, layer{Class: "dots tinted" + size, Color: tint, Paths: paths})
		}
	}
}
