package kernfit

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
)

// dimension is an input as a kernel sees it: one axis, or three for a position.
type dimension struct {
	Input
	axes []kernel.Axis
}

// blueprint builds a kernel from its spec, notes which of its parameters are to
// be learned, and can write them back into a spec.
type blueprint struct {
	dims   []dimension
	unused []string // inputs that were left out, which a spec may still name
	// guess suggests where to start learning. It is nil where all must be given.
	guess *guesser

	count  int // of parameters so far
	free   []learn.Free
	rulers map[int][]int // for each column, the parameters that are distances along it
	leaves int           // that have lengths to learn
}

// built is a kernel, with the function that writes all of a problem's parameters into its spec.
type built struct {
	kernel.Kernel
	learned func(parameters []float64) Kernel
}

// build builds a kernel. Only one that is scaled has a variance of its own to learn.
func (b *blueprint) build(k *Kernel, scaled bool) (built, error) {
	if !k.combines() {
		leaf, err := b.leaf(k, scaled)
		if err != nil {
			return leaf, fmt.Errorf("the %s kernel: %w", k.Family, err)
		}
		return leaf, nil
	}
	parts, kernels := make([]built, len(k.Parts)), make([]kernel.Kernel, len(k.Parts))
	for i := range k.Parts {
		before := len(b.free)
		var err error
		if parts[i], err = b.build(&k.Parts[i], scaled); err != nil {
			return built{}, err
		}
		kernels[i] = parts[i].Kernel
		if k.Family == "product" && slices.ContainsFunc(b.free[before:], func(f learn.Free) bool { return f.Role == learn.Variance }) {
			scaled = false
		}
	}
	combine := kernel.Sum
	if k.Family == "product" {
		combine = kernel.Product
	}
	return built{combine(kernels[0], kernels[1:]...), func(parameters []float64) Kernel {
		whole := Kernel{Family: k.Family}
		for _, part := range parts {
			whole.Parts = append(whole.Parts, part.learned(parameters))
		}
		return whole
	}}, nil
}

// choose returns the dimensions that a kernel lists, or all, in order of column.
func (b *blueprint) choose(listed []string) ([]dimension, error) {
	if len(listed) == 0 {
		return b.dims, nil
	}
	index, known := []int{}, dimensionNames(b.dims)
	for _, name := range listed {
		i, err := b.find(name, known)
		if err != nil {
			return nil, err
		} else if i >= 0 {
			index = append(index, i)
		}
	}
	slices.Sort(index)
	return problem.Pick(b.dims, slices.Compact(index)), refuse(len(index) == 0, "none of its inputs varies")
}

func dimensionNames(dims []dimension) (list []string) {
	for _, d := range dims {
		list = append(list, d.Name)
	}
	return list
}

// find returns the position of a name among those of some dimensions, or -1 for an input that was left out.
func (b *blueprint) find(name string, known []string) (int, error) {
	i := names.Index(name, known)
	if i < 0 && names.Index(name, b.unused) < 0 {
		return i, fmt.Errorf("it has no input %q; %s", name, names.Hint(name, known))
	}
	return i, nil
}

// spread returns a number for each dimension.
func (b *blueprint) spread(key string, p PerInput, dims []dimension) ([]Number, error) {
	isGuide, known := len(p.By) > 0, dimensionNames(dims)
	for name := range p.By {
		isGuide = isGuide && slices.Contains([]string{"start", "min", "max"}, name) && !slices.Contains(known, name)
	}
	if isGuide {
		p = PerInput{All: guide{p.By["start"], p.By["min"], p.By["max"]}.number()}
	}
	numbers := slices.Repeat([]Number{p.All}, len(dims))
	for _, name := range sortedKeys(p.By) {
		if i, err := b.find(name, known); err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		} else if i >= 0 {
			numbers[i] = p.By[name]
		}
	}
	for i, n := range numbers {
		if n.duration && dims[i].Kind != Temporal {
			return nil, fmt.Errorf("%s has a unit of time, but %s is not a date; give a plain number for it", key, dims[i].Name)
		}
	}
	return numbers, nil
}

// byInput is the inverse of spread.
func byInput(dims []dimension, value func(d int) float64) PerInput {
	p := PerInput{By: map[string]Number{}}
	for d := range dims {
		p.By[dims[d].Name] = Fixed(value(d))
	}
	return p
}

// scale converts between a spec's number and a parameter, which is factor number^power.
type scale struct{ factor, power float64 }

var (
	asGiven = scale{1, 1}
	squared = scale{1, 2}
	fromRho = scale{math.Sqrt2 / 2, -0.5}
)

func (s scale) parameter(number float64) float64 { return s.factor * math.Pow(number, s.power) }
func (s scale) number(parameter float64) float64 { return math.Pow(parameter/s.factor, 1/s.power) }

// set gives some parameters the value of a number, or its start if it is to be
// learned. suggest says how to search where the number does not.
func (b *blueprint) set(values []float64, first int, key string, n Number, s scale, suggest func() learn.Free, at ...int) error {
	if err := n.check(key, key == "offset" || s == squared); err != nil {
		return err
	}
	value := s.parameter(n.Value)
	if !n.Fixed {
		if b.guess == nil {
			return fmt.Errorf("%s is not given", key)
		}
		free := suggest()
		if n.Start > 0 {
			free.Start, free.Stays = s.parameter(n.Start), true
		}
		low, high := n.Min, n.Max
		if s.power < 0 {
			low, high = high, low
		}
		free.Min, free.Max = min(free.Min, free.Start), max(free.Max, free.Start)
		if low > 0 {
			free.Min = s.parameter(low)
			free.Max = max(free.Max, free.Min*1e3)
		}
		if high > 0 {
			free.Max = s.parameter(high)
		}
		if low == 0 {
			free.Min = min(free.Min, free.Max/1e3)
		}
		free.Start = min(max(free.Start, free.Min), free.Max)
		for _, i := range at {
			free.Parameters = append(free.Parameters, first+i)
		}
		b.free, value = append(b.free, free), free.Start
	}
	for _, i := range at {
		values[i] = value
	}
	return nil
}

// around suggests a search from start, to so many times less or more.
func around(start, times float64) func() learn.Free {
	return func() learn.Free { return learn.Free{Start: start, Min: start / times, Max: start * times} }
}

// lay finds a kernel's axes, with their centers and box. It also returns each dimension's axes.
func (b *blueprint) lay(k *Kernel, dims []dimension) (on layout, axesOf [][]int, err error) {
	centers, err := b.spread("center", k.Center, dims)
	if err != nil {
		return on, nil, err
	}
	boxes := make([]*[2]float64, len(dims))
	for name, box := range k.Box {
		if i, err := b.find(name, dimensionNames(dims)); err != nil {
			return on, nil, fmt.Errorf("box: %w", err)
		} else if i >= 0 {
			boxes[i] = &box
		}
	}
	for d, dim := range dims {
		axesOf = append(axesOf, problem.Span(len(on.axes), len(on.axes)+len(dim.axes)))
		on.axes = append(on.axes, dim.axes...)
		center := centers[d].Value
		if !centers[d].Fixed && k.Length.IsZero() {
			center = dim.Center
		}
		on.center = append(on.center, slices.Repeat([]float64{center}, len(dim.axes))...)
		switch {
		case dim.Kind == Categorical && (k.Family == "periodic" || k.Family == "operator" || k.isSpline()):
			return on, nil, fmt.Errorf("it cannot take the category %s; list its other inputs, and put the category in another kernel", dim.Name)
		case len(k.Box) > 0 && boxes[d] == nil:
			return on, nil, fmt.Errorf("its box has no range for %s", dim.Name)
		case len(k.Box) > 0:
			on.box = append(on.box, slices.Repeat([][2]float64{*boxes[d]}, len(dim.axes))...)
		}
	}
	return on, axesOf, nil
}

// leaf builds a kernel of one family. Its parameters are the variance, a length
// for each axis, then any others.
func (b *blueprint) leaf(k *Kernel, scaled bool) (built, error) {
	f, err := findFamily(k.Family)
	if err != nil {
		return built{}, err
	}
	dims, err := b.choose(k.Inputs)
	if err != nil {
		return built{}, err
	}
	on, axesOf, err := b.lay(k, dims)
	if err != nil {
		return built{}, err
	}
	unit, err := f.build(k, on)
	if err != nil {
		return built{}, err
	}
	values, first, axes, out := slices.Clone(unit.Parameters()), b.count, len(on.axes), *k
	if len(values) <= axes || len(k.Parameters) > len(values)-1-axes {
		return built{}, fmt.Errorf("it has %d parameters, which do not match a variance, %d lengths and %d more", len(values), axes, len(k.Parameters))
	}
	b.count += len(values)
	var (
		errs   []error
		writes []func(own []float64, out *Kernel)
	)
	single := func(key string, field func(*Kernel) *Number, s scale, suggest func() learn.Free, at ...int) {
		given := *field(&out)
		errs = append(errs, b.set(values, first, key, given, s, suggest, at...))
		if !given.Fixed {
			writes = append(writes, func(own []float64, out *Kernel) { *field(out) = Fixed(s.number(own[at[0]])) })
		}
	}
	each := func(key string, field func(*Kernel) *PerInput, s scale, offset int, suggest func(d dimension) learn.Free) {
		numbers, err := b.spread(key, *field(k), dims)
		errs = append(errs, err)
		for d, n := range numbers {
			at := problem.Span(offset+axesOf[d][0], offset+axesOf[d][0]+len(axesOf[d]))
			errs = append(errs, b.set(values, first, key+" of "+dims[d].Name, n, s, func() learn.Free { return suggest(dims[d]) }, at...))
		}
		if !field(k).All.Fixed || len(field(k).By) > 0 {
			writes = append(writes, func(own []float64, out *Kernel) {
				*field(out) = byInput(dims, func(d int) float64 {
					if numbers[d].Fixed {
						return numbers[d].Value
					}
					return s.number(own[offset+axesOf[d][0]])
				})
			})
		}
	}

	before := len(b.free)
	length := func(d dimension) learn.Free { return b.guess.length(k, d, len(dims), b.leaves) }
	switch {
	case !k.Rho.IsZero():
		single("rho", func(k *Kernel) *Number { return &k.Rho }, fromRho, func() learn.Free { return length(dims[0]) }, problem.Span(1, 1+axes)...)
	case f.takes("weights"):
		each("the weight", func(k *Kernel) *PerInput { return &k.Weights }, scale{1, 1 / float64(k.Order)}, 1, length)
	default:
		each("the length", func(k *Kernel) *PerInput { return &k.Length }, asGiven, 1, length)
	}
	if !f.takes("period") && !f.takes("center") {
		for a, axis := range on.axes {
			b.rulers[axis.Column] = append(b.rulers[axis.Column], first+1+a)
		}
		b.leaves += min(len(b.free)-before, 1)
	}
	switch last := len(values) - 1; {
	case f.takes("period"):
		each("the period", func(k *Kernel) *PerInput { return &k.Period }, asGiven, 1+axes, func(d dimension) learn.Free { return b.guess.period(k, d) })
	case f.takes("alpha"):
		single("alpha", func(k *Kernel) *Number { return &k.Alpha }, asGiven, around(1, 1e3), last)
	case f.takes("offset"):
		single("offset", func(k *Kernel) *Number { return &k.Offset }, asGiven, around(1, 1e6), last)
	default:
		out.Parameters = append(slices.Clone(k.Parameters), make([]Number, last-axes-len(k.Parameters))...)
		for i := range out.Parameters {
			single(fmt.Sprint("parameter ", i+1), func(k *Kernel) *Number { return &k.Parameters[i] }, asGiven, around(values[1+axes+i], 1e4), 1+axes+i)
		}
	}
	if out.Variance.IsZero() && !scaled {
		out.Variance = Fixed(1)
	}
	if err := cmp.Or(errs...); err != nil {
		return built{}, err
	}
	single("variance", func(k *Kernel) *Number { return &k.Variance }, asGiven, func() learn.Free { return b.guess.variance(unit.WithParameters(values)) }, 0)
	if f.takes("center") && (k.Length.IsZero() || len(k.Center.By) > 0) {
		out.Center = byInput(dims, func(d int) float64 { return on.center[axesOf[d][0]] })
	}
	return built{unit.WithParameters(values), func(parameters []float64) Kernel {
		learned := out
		learned.Parameters = slices.Clone(out.Parameters)
		for _, write := range writes {
			write(parameters[first:], &learned)
		}
		return learned
	}}, cmp.Or(errs...)
}

// measures returns how to judge nearness along each axis. One that no kernel
// measures distance on counts for little beside those that some kernel does.
func (b *blueprint) measures() (rulers []problem.Ruler) {
	for _, d := range b.dims {
		for _, axis := range d.axes {
			rulers = append(rulers, problem.Ruler{Axis: axis, Parameters: b.rulers[axis.Column], Length: 30 * d.Scale})
		}
	}
	return rulers
}
