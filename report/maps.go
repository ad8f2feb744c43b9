package report

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/kernfit/kernfit"
)

// plane is the two inputs of a map.
type plane struct {
	x, y *input
	// spatial is set where they are coordinates, and sphere where those are degrees under the spec's sphere.
	spatial, sphere bool
}

// coordinateNames are the first words of headings that are taken for coordinates, east then north.
var coordinateNames = [][2]string{{"x", "y"}, {"east", "north"}, {"easting", "northing"}, {"lon", "lat"}, {"long", "lat"}, {"lng", "lat"}, {"longitude", "latitude"}}

// plane picks the coordinates if there are any, and otherwise the two inputs that matter most.
func (s *study) plane() (p plane, ok bool) {
	inputs := s.ranging()
	if len(inputs) < 2 || s.constant() {
		return p, false
	}
	find := func(names [2]string, matches func(heading, name string) bool) bool {
		x := slices.IndexFunc(inputs, func(in *input) bool { return matches(in.Name, names[0]) })
		y := slices.IndexFunc(inputs, func(in *input) bool { return matches(in.Name, names[1]) })
		if x >= 0 && y >= 0 {
			p = plane{x: inputs[x], y: inputs[y], spatial: true}
		}
		return p.spatial
	}
	if sphere := s.Spec.Sphere; sphere != nil && find([2]string{sphere.Longitude, sphere.Latitude}, strings.EqualFold) {
		p.sphere = true
		return p, true
	}
	for _, names := range coordinateNames {
		if find(names, startsWithWord) {
			return p, true
		}
	}
	if inputs[0].index > inputs[1].index {
		return plane{x: inputs[1], y: inputs[0]}, true
	}
	return plane{x: inputs[0], y: inputs[1]}, true
}

func startsWithWord(heading, word string) bool {
	words := strings.FieldsFunc(heading, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return len(words) > 0 && strings.EqualFold(words[0], word)
}

// aspect keeps a map of coordinates to scale, unless that would make it a sliver.
func (p plane) aspect() float64 {
	if !p.spatial {
		return 0
	}
	aspect := (p.x.Max - p.x.Min) / (p.y.Max - p.y.Min)
	if p.sphere {
		aspect *= math.Cos((p.y.Min + p.y.Max) / 2 * math.Pi / 180)
	}
	return min(max(aspect, 0.6), 2.5)
}

// pixels returns the centers of the cells of a square image, in reading order.
func (p plane) pixels(width int) settings {
	var x, y []float64
	for i := range width * width {
		x = append(x, p.x.Min+(p.x.Max-p.x.Min)*(float64(i%width)+0.5)/float64(width))
		y = append(y, p.y.Max-(p.y.Max-p.y.Min)*(float64(i/width)+0.5)/float64(width))
	}
	return settings{p.x: x, p.y: y}
}

// maps draw the prediction and its sd over two inputs.
func (s *study) maps(ctx context.Context) ([]*chart, error) {
	p, ok := s.plane()
	if !ok {
		return nil, nil
	}
	width := 100
	if s.Rows > 2000 || len(s.inputs) > 50 { // an sd costs the square of the rows
		width = 50
	}
	predicted, err := s.predict(ctx, p.pixels(width), kernfit.WithoutNoise())
	if err != nil {
		return nil, err
	}
	value := &chart{Title: "Prediction", X: p.x.axis(), Y: p.y.axis(), Aspect: p.aspect()}
	doubt := &chart{Title: "Uncertainty", X: value.X, Y: value.Y, Aspect: value.Aspect, Caption: "The darker, the less is known. Measurement noise is not included." + s.shown()}
	if len(s.inputs) > 2 {
		value.Caption = "The other inputs are held at their typical settings."
	}
	if len(s.measured) <= 500 { // more would hide the colors
		p.markRows(value)
	}
	p.markRows(doubt)
	if err := value.paint(s.targetAxis(s.target, predicted.Mean), predicted.Mean, width, valueColors); err != nil {
		return nil, err
	}
	sds, title := predicted.SD, "sd of "+s.target
	if s.logged() { // or the map of sds would only repeat that of values
		sds, title = each(indices(len(sds)), func(i int) float64 { return 100 * predicted.SD[i] / predicted.Mean[i] }), title+", % of the prediction"
	}
	return []*chart{value, doubt}, doubt.paint(axisAround(title, sds), sds, width, doubtColors)
}

func (p plane) markRows(c *chart) {
	c.dots("halo", "", p.x.values, p.y.values)
	c.dots("site", "rows", p.x.values, p.y.values)
}

// ramp is a scale of colors. Each changes steadily in lightness, so it survives a gray printer.
type ramp []color.RGBA

var (
	valueColors = ramp{{38, 32, 96, 255}, {38, 94, 158, 255}, {36, 152, 156, 255}, {126, 200, 116, 255}, {250, 236, 120, 255}}
	doubtColors = ramp{{255, 250, 238, 255}, {252, 208, 146, 255}, {234, 134, 90, 255}, {174, 62, 88, 255}, {84, 26, 78, 255}}
)

func (r ramp) at(share float64) color.RGBA {
	position := min(max(share, 0), 1) * float64(len(r)-1)
	i := min(int(position), len(r)-2)
	mix := func(a, b uint8) uint8 {
		return uint8(math.Round(float64(a) + (position-float64(i))*(float64(b)-float64(a))))
	}
	return color.RGBA{mix(r[i].R, r[i+1].R), mix(r[i].G, r[i+1].G), mix(r[i].B, r[i+1].B), 255}
}

// colorBar is the key to an image.
type colorBar struct {
	Axis  axis
	Stops []string
}

// paint colors the chart by the values at its pixels.
func (c *chart) paint(scale axis, values []float64, width int, colors ramp) error {
	c.Colors = &colorBar{scale, each(colors, func(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) })}
	picture := image.NewRGBA(image.Rect(0, 0, width, width))
	for i, v := range values {
		picture.SetRGBA(i%width, i/width, colors.at(scale.place(v)))
	}
	var encoded bytes.Buffer
	err := png.Encode(&encoded, picture)
	c.Image = template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes()))
	return err
}
