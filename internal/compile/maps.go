package compile

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/inputmap"
	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/internal/warp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// numberedMap is a map of the inputs that has numbers. Such maps end the chain.
type numberedMap struct {
	numbers
	// build returns the map at some numbers, or nil if there is none.
	build func(values []float64) inputmap.Map
	write func(out *spec.Spec, values []float64)
	// first is the first column that it adds.
	first int
}

func (u *Setup) addNumberedMap(m numberedMap) []kernel.Axis {
	m.first, u.maps = u.Prior.Inputs.Dim(), append(u.maps, m)
	u.maps[len(u.maps)-1].first = m.first
	return u.addMap(m.build(m.values))
}

// number returns the dimension of an input that is a plain number. It reports false for one that is not in use.
func (u *Setup) number(name, key string) (Dimension, bool, error) {
	c, err := u.Schema.Input(name, key)
	if err != nil {
		return Dimension{}, false, err
	}
	at := slices.IndexFunc(u.Dimensions, func(d Dimension) bool { return d.Column == c })
	switch {
	case u.Schema.Inputs[c].Unused:
		return Dimension{}, false, nil
	case at < 0 || u.Dimensions[at].Kind == frame.Categorical:
		err := fault.Spec("%s: %s is a category, wraps around, or is not read by the kernel", key, name)
		return Dimension{}, false, err
	}
	return u.Dimensions[at], true, nil
}

func (u *Setup) bindAngles() error {
	for _, name := range u.Spec.Angles {
		if names.Index(name, []string{u.Target()}) == 0 {
			continue
		}
		d, used, err := u.number(name, "angles")
		if err != nil {
			return err
		}
		if used {
			d.Axes = u.addMap(inputmap.Circle{Column: d.Column})
			d.Column, d.Center, d.Scale = -1, 0, min(d.Scale, 180/math.Pi)
			u.Dimensions = append(u.Dimensions, d)
		}
	}
	return nil
}

func (u *Setup) bindInputWarps() error {
	for _, name := range sortedKeys(u.Spec.Warps) {
		if u.Spec.Warps[name].Family == "none" || names.Index(name, []string{u.Target()}) == 0 {
			continue
		}
		d, used, err := u.number(name, "warps")
		if err != nil {
			return err
		}
		if used {
			if err := u.warpInput(d, u.Spec.Warps[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (u *Setup) warpInput(d Dimension, given spec.Warp) error {
	column, sample := d.Column, u.Reference.ForBlanks()
	var values []float64
	if sample.Len > 0 {
		values = slices.DeleteFunc(slices.Clone(sample.Column(column)), math.IsNaN)
	}
	w, err := newWarped(d.Name, given, slices.Concat(values, []float64{d.Min, d.Max}))
	if err != nil {
		return err
	}
	build := func(values []float64) inputmap.Map {
		built, err := w.family.New(values)
		if err != nil {
			return nil
		}
		return inputmap.Warped{Column: column, Warp: warp.ForInput(built)}
	}
	d.Axes = u.addNumberedMap(numberedMap{numbers: w.numbers, write: w.write, build: build})
	if w.Forward(values, values); len(values) > 0 {
		center, scale := stats.MeanSD(values)
		d.Center, d.Scale = center, cmp.Or(scale, d.Scale)
	}
	u.Dimensions = append(u.Dimensions, d)
	return nil
}

// RotationName begins the names of a rotation's parameters.
const RotationName = "rotation "

func (u *Setup) bindRotation() error {
	r := u.Spec.Rotation
	if r == nil || len(r.Inputs) == 0 {
		return nil
	}
	var dims []Dimension
	for _, name := range r.Inputs {
		d, used, err := u.number(name, "rotation")
		if err != nil {
			return err
		}
		if !used || slices.Contains(Names(dims), d.Name) {
			return fault.Spec("rotation: %s is not in use, or is listed twice", name)
		}
		dims = append(dims, d)
	}
	given, err := u.perDimension("rotation scale", r.Scale, dims)
	if err != nil {
		return err
	}
	columns, scales := make([]int, len(dims)), make([]float64, len(dims))
	for k, d := range dims {
		columns[k], scales[k] = d.Axes[0].Column, cmp.Or(given[k].Value, d.Scale)
	}
	centers := make([]float64, len(dims))
	for k, d := range dims {
		centers[k] = u.Schema.Inputs[d.Column].Center
	}
	m := numberedMap{numbers: rotationAngles(r)}
	m.build = func(angles []float64) inputmap.Map { return inputmap.NewRotation(columns, centers, scales, angles) }
	m.write = func(out *spec.Spec, angles []float64) {
		if out.Rotation.Scale = ByInput(dims, func(k int) float64 { return scales[k] }); len(r.Degrees) == 0 {
			out.Rotation.Degrees = floats.ScaleTo(make([]float64, len(m.values)), 180/math.Pi, angles[:len(m.values)])
		}
	}
	for k, axis := range u.addNumberedMap(m) {
		dims[k].Axes, dims[k].Center = []kernel.Axis{axis}, centers[k]
		u.Dimensions = append(u.Dimensions, dims[k])
	}
	return nil
}

// rotationAngles returns those that are given, or that are to be learned, in radians.
func rotationAngles(r *spec.Rotation) (n numbers) {
	const reach = 1.1 // a further turn would only swap the axes
	for _, degrees := range r.Degrees {
		n.add(degrees*math.Pi/180, nil)
	}
	for k := len(r.Degrees); k < len(r.Inputs)*(len(r.Inputs)-1)/2; k++ {
		name := fmt.Sprint(RotationName, k+1)
		n.add(0, &learn.Parameter{Name: name, Linear: true, Role: learn.Angle, Min: -reach, Max: reach, Stiffness: 10})
	}
	return n
}

// moves reports whether learning changes where a dimension's points lie.
func (u *Setup) moves(d Dimension) bool {
	at := slices.IndexFunc(u.maps, numberedMap.learned)
	return at >= 0 && d.Axes[0].Column >= u.maps[at].first
}

// bindMaps links the points to the numbers of all the maps.
func (b *binder) bindMaps() error {
	var all numbers
	for _, m := range b.maps {
		all.values, all.open = append(all.values, m.values...), append(all.open, m.open...)
	}
	b.out.MovesPoints = all.learned()
	if s := b.Spec; all.learned() && (!PointsOnly(s) || s.Density != nil) {
		return fault.Conflict("a learned warp or rotation of inputs", "facts, slopes or density",
			"give its numbers, or leave it out")
	}
	b.link(all, func(out *spec.Spec, values []float64) {
		for _, m := range b.maps {
			m.write(out, values)
			values = values[len(m.values):]
		}
	}, b.movePoints)
	return nil
}

// PointsOnly reports whether all of a spec's observations are values at points.
func PointsOnly(s spec.Spec) bool {
	return !slices.Contains(s.Features(), plan.Functionals) && s.Measures == nil
}

// movePoints is the link that places the points anew.
func (u *Setup) movePoints(p *problem.Problem, values []float64) *learn.Linked {
	points, next := p.Set.Locations(), *p
	points.Data = slices.Clone(points.Data)
	next.Set = functional.At(points)
	built, offsets := make([]inputmap.Map, len(u.maps)), make([]int, len(u.maps)+1)
	for k, m := range u.maps {
		offsets[k+1] = offsets[k] + len(m.values)
		if built[k] = m.build(values[offsets[k]:offsets[k+1]]); built[k] == nil {
			return nil
		}
		built[k].Evaluate(inputmap.Columns(points, m.first, built[k].Width()), points)
	}
	return &learn.Linked{Problem: &next, Pullback: func(gradient []float64, s learn.Sensitivity) {
		for k, m := range slices.Backward(u.maps) {
			own := values[offsets[k]:offsets[k+1]]
			m.pullback(gradient[offsets[k]:], own, built[k], points, s.Points, u.maps[0].first)
		}
	}}
}

// pullback adds the derivative by the map's numbers to gradient, and that by each column from movable on to adjoint.
func (m numberedMap) pullback(gradient, at []float64, built inputmap.Map, points, adjoint kernel.Points, movable int) {
	width := built.Width()
	own, placed := inputmap.Columns(adjoint, m.first, width), inputmap.Columns(points, m.first, width)
	work := dense.New(width, points.Len)
	m.differentiate(gradient, at, func(values []float64) (sum float64) {
		if moved := m.build(values); moved != nil {
			moved.Evaluate(work, points)
		}
		for k := range width {
			simd.Axpy(work.Row(k), -1, placed.Row(k))
			sum += simd.Dot(work.Row(k), own.Row(k))
		}
		return sum
	})
	for _, column := range built.Reads() {
		if column < movable {
			continue
		}
		by := points
		by.Derivative = []int{column}
		built.Evaluate(work, by)
		for k := range width {
			simd.Mul(work.Row(k), work.Row(k), own.Row(k))
			simd.Axpy(adjoint.Column(column), 1, work.Row(k))
		}
	}
}
