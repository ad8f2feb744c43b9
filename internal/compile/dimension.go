package compile

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/inputmap"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// Dimension is an input as a kernel sees it: one axis, or three for a position.
type Dimension struct {
	frame.Input
	Axes []kernel.Axis
	// Column is that of the input as it was recorded, or -1 for one that wraps around.
	Column int
}

// bindDimensions lists the inputs in use, less any that only a formula needs, and maps them.
func (u *Setup) bindDimensions() error {
	for _, c := range u.Schema.Used() {
		if in := u.Schema.Inputs[c]; len(u.Spec.Inputs) == 0 || names.Index(in.Name, u.Spec.Inputs) >= 0 {
			axis := kernel.Axis{Column: c, Categorical: in.Kind == frame.Categorical}
			u.Dimensions = append(u.Dimensions, Dimension{Input: in, Axes: []kernel.Axis{axis}, Column: c})
		}
	}
	for _, bind := range []func() error{u.bindBlanks, u.bindSphere, u.bindAngles, u.bindInputWarps, u.bindRotation} {
		if err := bind(); err != nil {
			return err
		}
	}
	if len(u.Dimensions) == 0 {
		return fault.Data("none of the columns under inputs varies")
	}
	return nil
}

// addMap appends a map, which takes the place of the dimensions that it reads. It returns its own axes.
func (u *Setup) addMap(m inputmap.Map) (axes []kernel.Axis) {
	u.Dimensions = slices.DeleteFunc(u.Dimensions, func(d Dimension) bool {
		return slices.Contains(m.Reads(), d.Axes[0].Column)
	})
	for k := range m.Width() {
		axes = append(axes, kernel.Axis{Column: u.Prior.Inputs.Dim() + k})
	}
	u.Prior.Inputs.Maps = append(u.Prior.Inputs.Maps, m)
	return axes
}

func (u *Setup) bindSphere() error {
	const kmPerDegree = 111.2
	if u.Spec.Sphere == nil {
		return nil
	}
	inputs, known := u.Schema.Inputs, u.Schema.InputNames()
	north, east := names.Index(u.Spec.Sphere.Latitude, known), names.Index(u.Spec.Sphere.Longitude, known)
	numeric := func(c int) bool { return c >= 0 && inputs[c].Kind == frame.Numeric }
	if north == east || !numeric(north) || !numeric(east) {
		return fault.Spec("sphere needs two different columns of numbers, in degrees")
	}
	// Longitudes that straddle the date line look far more spread than they are.
	lat, lon := inputs[north], inputs[east]
	scale := kmPerDegree * math.Hypot(lat.Scale, min(lon.Scale*math.Cos(lat.Center*math.Pi/180), 5*lat.Scale, 60))
	position := frame.Input{Field: frame.Field{Name: dataset.Position, Kind: frame.Numeric}}
	position.Scale, position.Max = scale, 3.5*scale
	axes := u.addMap(inputmap.Sphere{Latitude: north, Longitude: east})
	u.Dimensions = append(u.Dimensions, Dimension{Input: position, Axes: axes, Column: -1})
	return nil
}

// Names lists those of some dimensions.
func Names(dims []Dimension) (list []string) {
	for _, d := range dims {
		list = append(list, d.Name)
	}
	return list
}

// find returns the position of a name among those of some dimensions, or -1 for an input that was left out.
func (u *Setup) find(name string, known []string) (int, error) {
	i := names.Index(name, known)
	if i < 0 && names.Index(name, u.Schema.Unused()) < 0 {
		return i, fault.Column(name, "it has no input %q; %s", name, names.Hint(name, known))
	}
	return i, nil
}

// listed returns the dimensions that a kernel lists, or all, in order of column.
func (u *Setup) listed(inputs []string) ([]Dimension, error) {
	if len(inputs) == 0 {
		return u.Dimensions, nil
	}
	all := slices.Concat(u.Dimensions, u.flags())
	slices.SortStableFunc(all, func(a, b Dimension) int { return a.Axes[0].Column - b.Axes[0].Column })
	index, known := []int{}, Names(all)
	for _, name := range inputs {
		i, err := u.find(name, known)
		if err != nil {
			return nil, err
		}
		if i >= 0 {
			index = append(index, i)
		}
	}
	if len(index) == 0 {
		return nil, fault.Data("none of its inputs varies")
	}
	slices.Sort(index)
	return problem.Pick(all, slices.Compact(index)), nil
}

// perDimension returns a key's number for each of some dimensions.
func (u *Setup) perDimension(key string, p spec.PerInput, dims []Dimension) ([]spec.Number, error) {
	known := Names(dims)
	p = p.Among(known)
	numbers := slices.Repeat([]spec.Number{p.All}, len(dims))
	for _, name := range sortedKeys(p.By) {
		i, err := u.find(name, known)
		if err != nil {
			return nil, within(key, err)
		}
		if i >= 0 {
			numbers[i] = p.By[name]
		}
	}
	for i, n := range numbers {
		if n.IsDuration() && dims[i].Kind != frame.Temporal {
			return nil, fault.Spec("%s has a unit of time, but %s is not a date; give a plain number for it",
				key, known[i])
		}
	}
	return numbers, nil
}

// ByInput is the inverse of perDimension, for fixed numbers.
func ByInput(dims []Dimension, value func(d int) float64) spec.PerInput {
	p := spec.PerInput{By: map[string]spec.Number{}}
	for d := range dims {
		p.By[dims[d].Name] = spec.Fixed(value(d))
	}
	return p
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// within says where in the spec an error arose.
func within(place string, err error) error { return fmt.Errorf("%s: %w", place, err) }
