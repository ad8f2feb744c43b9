package report

import (
	"context"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/view"
)

// plane is the two inputs of a map.
type plane struct {
	x, y *view.Input
	// spatial is set where they are coordinates, degrees where those are longitude and latitude, and sphere where
	// the spec says so too.
	spatial, degrees, sphere bool
}

// The first words of headings that are taken for coordinates, east then north.
var (
	gridNames   = [][2]string{{"east", "north"}, {"easting", "northing"}}
	degreeNames = [][2]string{{"lon", "lat"}, {"long", "lat"}, {"lng", "lat"}, {"longitude", "latitude"}}
)

// plane picks the coordinates if there are any, and otherwise the first two candidates. It passes over an
// input along which the prediction swings faster than the pixels. It returns nil if two are not left.
func (s *study) plane(ctx context.Context) (*plane, error) {
	if p := s.coordinates(); p != nil {
		return p, nil
	}
	var inputs []*view.Input
	for _, in := range first(s.candidates(), mostShares) {
		across := sweep(in)
		across.Least, across.Most = s.mapWidth(), s.mapWidth()
		curve, err := s.Curve(ctx, across)
		if err != nil {
			return nil, err
		}
		if curve.Averaged {
			continue
		}
		if inputs = append(inputs, in); len(inputs) == 2 {
			slices.SortFunc(inputs, func(a, b *view.Input) int { return a.Index - b.Index })
			return &plane{x: inputs[0], y: inputs[1]}, nil
		}
	}
	return nil, nil
}

// candidates lists the inputs that range: those of the strongest interaction among them, and then by importance.
func (s *study) candidates() []*view.Input {
	for _, pair := range s.pairs {
		if p := (plane{x: s.Input(pair.Inputs[0]), y: s.Input(pair.Inputs[1])}); p.x.Ranges() && p.y.Ranges() {
			return append([]*view.Input{p.x, p.y}, slices.DeleteFunc(s.ranging(), p.has)...)
		}
	}
	return s.ranging()
}

// coordinates returns the inputs that give a place, or nil.
func (s *study) coordinates() *plane {
	inputs := slices.DeleteFunc(s.ranging(), func(in *view.Input) bool { return in.Kind != kernfit.Numeric })
	find := func(names [2]string, matches func(heading, name string) bool) *plane {
		x := slices.IndexFunc(inputs, func(in *view.Input) bool { return matches(in.Name, names[0]) })
		y := slices.IndexFunc(inputs, func(in *view.Input) bool { return matches(in.Name, names[1]) })
		if x < 0 || y < 0 {
			return nil
		}
		return &plane{x: inputs[x], y: inputs[y], spatial: true}
	}
	if sphere := s.Summary.Spec.Sphere; sphere != nil {
		if p := find([2]string{sphere.Longitude, sphere.Latitude}, strings.EqualFold); p != nil {
			p.degrees, p.sphere = true, true
			return p
		}
	}
	for _, names := range degreeNames {
		if p := find(names, startsWithWord); p != nil && max(-p.y.Min, p.y.Max) <= 90 {
			p.degrees = true
			return p
		}
	}
	for _, names := range gridNames {
		if p := find(names, startsWithWord); p != nil {
			return p
		}
	}
	// Means along lines are rays through a plane.
	if m := s.Summary.Spec.Measures; m != nil && len(m.Along) == 2 {
		if p := find([2]string(m.Inputs()), strings.EqualFold); p != nil && p.isSquarish() {
			return p
		}
	}
	if p := find([2]string{"x", "y"}, startsWithWord); p != nil && p.isSurveyGrid() {
		return p
	}
	return nil
}

// isSurveyGrid tells coordinates from anything else that is called x and y, such as sizes. A national grid counts
// meters from an origin that lies far outside the site, and a site is about as wide as it is long.
func (p *plane) isSurveyGrid() bool {
	isFar := func(in *view.Input) bool { return max(-in.Min, in.Max) >= 10_000 }
	return isFar(p.x) && isFar(p.y) && p.isSquarish()
}

func (p *plane) isSquarish() bool {
	shape := (p.x.Max - p.x.Min) / (p.y.Max - p.y.Min)
	return shape > 0.05 && shape < 20
}

func startsWithWord(heading, word string) bool {
	words := strings.FieldsFunc(heading, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return len(words) > 0 && strings.EqualFold(words[0], word)
}

// aspect keeps a map of coordinates to scale, unless that would make it a sliver.
func (p *plane) aspect() float64 {
	if !p.spatial {
		return 0
	}
	aspect := (p.x.Max - p.x.Min) / (p.y.Max - p.y.Min)
	if p.degrees {
		aspect *= math.Cos((p.y.Min + p.y.Max) / 2 * math.Pi / 180)
	}
	return min(max(aspect, 0.6), 2.5)
}

// axes span the plane. Those of coordinates are always even.
func (p *plane) axes() (x, y axis) {
	if p.spatial {
		return linearAxis(inputTitle(p.x), p.x.Min, p.x.Max), linearAxis(inputTitle(p.y), p.y.Min, p.y.Max)
	}
	return inputAxis(p.x, p.x.Min, p.x.Max), inputAxis(p.y, p.y.Min, p.y.Max)
}

// placed lists the rows that have both inputs.
func (p *plane) placed() []int {
	return slices.DeleteFunc(indices(len(p.x.Values)), func(row int) bool {
		return math.IsNaN(p.x.Values[row] + p.y.Values[row])
	})
}
