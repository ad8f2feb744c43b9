package compile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/family"
	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// bindKernel builds the kernel, and says how to judge nearness along each axis.
// One that no kernel measures distance on counts for little beside those that some kernel does.
func (b *binder) bindKernel() (err error) {
	p := b.out.Problem
	if p.Kernel, err = b.kernel(b.out.spec.Kernel, b.Spec.Gamma == nil); err != nil {
		return err
	}
	p.Axes = nil
	for _, d := range b.Dimensions {
		for _, axis := range d.Axes {
			along := problem.MetricAxis{Axis: axis, Parameters: b.distances[axis.Column], Length: 30 * d.Scale}
			p.Axes = append(p.Axes, along)
		}
	}
	return nil
}

// kernel builds one of the spec's. Only one that is scaled has a variance of its own to learn.
func (b *binder) kernel(k *spec.Kernel, scaled bool) (kernel.Kernel, error) {
	if !k.Combines() {
		built, err := b.leaf(k, scaled)
		if err != nil {
			return nil, within("the "+k.Family+" kernel", err)
		}
		return built, nil
	}
	parts := make([]kernel.Kernel, len(k.Parts))
	for i := range k.Parts {
		before := len(b.out.Free)
		var err error
		if parts[i], err = b.kernel(&k.Parts[i], scaled); err != nil {
			return nil, err
		}
		learnsVariance := slices.ContainsFunc(b.out.Free[before:], func(p learn.Parameter) bool {
			return p.Role == learn.Variance
		})
		if k.Family == "product" && learnsVariance {
			scaled = false
		}
	}
	if k.Family == "product" {
		return kernel.Product(parts[0], parts[1:]...), nil
	}
	return kernel.Sum(parts[0], parts[1:]...), nil
}

// leaf is a kernel of one family that is being bound. Its slots hold the variance,
// a length for each axis, then any others.
type leaf struct {
	*binder
	*spec.Kernel
	family.Family
	form   family.Form
	dims   []Dimension
	axesOf [][]int // for each dimension, its places among the axes
	number int     // among the spec's leaves
	first  int     // its first slot
}

func (b *binder) leaf(k *spec.Kernel, scaled bool) (kernel.Kernel, error) {
	l := &leaf{binder: b, Kernel: k, number: b.leaves, first: len(b.values)}
	b.leaves++
	var err error
	if l.Family, err = family.Find(k.Family); err != nil {
		return nil, fault.Spec("%v", err)
	}
	if l.dims, err = b.listed(k.Inputs); err != nil {
		return nil, err
	}
	if l.Takes("knots") {
		if err := l.bindKnots(); err != nil {
			return nil, err
		}
	}
	if err := l.layOut(); err != nil {
		return nil, err
	}
	unit, err := l.Build(l.form)
	if err != nil {
		return nil, fault.Spec("%v", err)
	}
	own, axes := unit.Parameters(), len(l.form.Axes)
	if len(own) <= axes || len(k.Parameters) > len(own)-1-axes {
		return nil, fault.Spec("it has %d parameters, which do not match a variance, %d lengths and %d more",
			len(own), axes, len(k.Parameters))
	}
	b.values = append(b.values, own...)
	if err := l.bindLengths(); err != nil {
		return nil, err
	}
	if err := l.bindOthers(); err != nil {
		return nil, err
	}
	variance := k.Variance
	if variance.IsZero() && (!scaled || l.Takes("variances")) {
		variance = spec.Fixed(1)
	}
	suggest := func() learn.Parameter { return b.guess.variance(unit.WithParameters(b.values[l.first:])) }
	err = l.single(hyperparameter{"variance", variance, asGiven, []int{0}, suggest},
		func(out *spec.Kernel, n spec.Number) { out.Variance = n })
	return unit.WithParameters(b.values[l.first:]), err
}

// layOut finds the kernel's axes, with their centers and box.
func (l *leaf) layOut() error {
	centers, err := l.perDimension("center", l.Center, l.dims)
	if err != nil {
		return err
	}
	boxes := make([]*[2]float64, len(l.dims))
	for name, box := range l.Box {
		if d, err := l.find(name, Names(l.dims)); err != nil {
			return within("box", err)
		} else if d >= 0 {
			boxes[d] = &box
		}
	}
	form := family.Form{Nu: l.Nu, Degree: l.Degree, Order: l.Order, Knots: l.form.Knots}
	for d, dim := range l.dims {
		if dim.Kind == frame.Categorical && (l.Takes("period") || l.Takes("order") || l.HasSpline()) {
			return fault.Conflict("a "+l.Kernel.Family+" kernel", "the category "+dim.Name,
				"list its other inputs, and put the category in another kernel")
		}
		if (l.Takes("period") || l.Takes("order") || l.Takes("parameters")) && l.moves(dim) {
			return fault.Conflict("a "+l.Kernel.Family+" kernel", "a learned warp or rotation of "+dim.Name,
				"give the numbers, or leave them out")
		}
		if len(l.Box) > 0 && boxes[d] == nil {
			return fault.Spec("its box has no range for %s", dim.Name)
		}
		if !centers[d].Fixed && l.Length.IsZero() {
			centers[d].Value = dim.Center
		}
		l.axesOf = append(l.axesOf, problem.Span(len(form.Axes), len(form.Axes)+len(dim.Axes)))
		for _, axis := range dim.Axes {
			form.Axes, form.Center = append(form.Axes, axis), append(form.Center, centers[d].Value)
			if boxes[d] != nil {
				form.Box = append(form.Box, *boxes[d])
			}
		}
	}
	if l.form = form; l.Takes("center") && (l.Length.IsZero() || len(l.Center.By) > 0) {
		l.write(func(out *spec.Kernel, _ []float64) {
			out.Center = ByInput(l.dims, func(d int) float64 { return centers[d].Value })
		})
	}
	return nil
}

// write adds a step to the writing of this kernel in the learned spec.
func (l *leaf) write(step func(out *spec.Kernel, values []float64)) {
	l.onLearned(func(out *spec.Spec, values []float64) { step(out.Kernel.Leaves()[l.number], values) })
}

// KernelName begins the names of the parameters of one of a kernel's leaves, counted from 0.
func KernelName(leaf int) string { return fmt.Sprintf("kernel %d ", leaf+1) }

// place restates a hyperparameter, whose name and slots are the kernel's own, as the whole problem's.
func (l *leaf) place(h hyperparameter) hyperparameter {
	h.name, h.slots = KernelName(l.number)+h.name, slices.Clone(h.slots)
	for i := range h.slots {
		h.slots[i] += l.first
	}
	return h
}

// single adds a hyperparameter that is one number of the spec.
func (l *leaf) single(h hyperparameter, set func(out *spec.Kernel, n spec.Number)) error {
	h = l.place(h)
	l.write(func(out *spec.Kernel, values []float64) { set(out, h.learned(values)) })
	return l.add(h)
}

// perInput is a key of a kernel that has a number for each input, whose slots start at offset.
type perInput struct {
	key   string
	field func(*spec.Kernel) *spec.PerInput
	conversion
	offset  int
	suggest func(d Dimension) learn.Parameter
}

func (l *leaf) each(p perInput) error {
	given := *p.field(l.Kernel)
	numbers, err := l.perDimension("the "+p.key, given, l.dims)
	if err != nil {
		return err
	}
	if given.Shared {
		slots := problem.Span(p.offset, p.offset+len(l.form.Axes))
		suggest := func() learn.Parameter { return p.suggest(typical(l.dims)) }
		return l.single(hyperparameter{p.key, given.All, p.conversion, slots, suggest},
			func(out *spec.Kernel, n spec.Number) { *p.field(out) = spec.PerInput{All: n} })
	}
	all := make([]hyperparameter, len(l.dims))
	for d, dim := range l.dims {
		slots := problem.Span(p.offset+l.axesOf[d][0], p.offset+l.axesOf[d][0]+len(dim.Axes))
		suggest := func() learn.Parameter { return p.suggest(dim) }
		all[d] = l.place(hyperparameter{p.key + " of " + dim.Name, numbers[d], p.conversion, slots, suggest})
		if err := l.add(all[d]); err != nil {
			return err
		}
	}
	if !given.All.Fixed || len(given.By) > 0 {
		l.write(func(out *spec.Kernel, values []float64) {
			*p.field(out) = ByInput(l.dims, func(d int) float64 { return all[d].learned(values).Value })
		})
	}
	return nil
}

// typical returns the dimension of median scale.
func typical(dims []Dimension) Dimension {
	byScale := func(a, b Dimension) int { return cmp.Compare(a.Scale, b.Scale) }
	return slices.SortedStableFunc(slices.Values(dims), byScale)[len(dims)/2]
}

func (l *leaf) bindLengths() (err error) {
	before := len(l.out.Free)
	length := func(d Dimension) learn.Parameter { return l.guess.length(l.Kernel, d, len(l.dims), l.learnedLeaves) }
	switch {
	case !l.Rho.IsZero():
		suggest := func() learn.Parameter { return length(l.dims[0]) }
		err = l.single(hyperparameter{"rho", l.Rho, fromRho, problem.Span(1, 1+len(l.form.Axes)), suggest},
			func(out *spec.Kernel, n spec.Number) { out.Rho = n })
	case l.Takes("weights"):
		weights := func(k *spec.Kernel) *spec.PerInput { return &k.Weights }
		err = l.each(perInput{"weight", weights, conversion{1, 1 / float64(l.Order)}, 1, length})
	default:
		err = l.each(perInput{"length", func(k *spec.Kernel) *spec.PerInput { return &k.Length }, asGiven, 1, length})
	}
	if !l.Takes("period") && !l.Takes("center") && !l.Takes("knots") {
		for a, axis := range l.form.Axes {
			l.distances[axis.Column] = append(l.distances[axis.Column], l.first+1+a)
		}
		l.learnedLeaves += min(len(l.out.Free)-before, 1)
	}
	return err
}

// bindOthers adds the parameters that follow the lengths.
func (l *leaf) bindOthers() error {
	next, count := 1+len(l.form.Axes), len(l.values)-l.first
	about := func(start, times float64) func() learn.Parameter {
		return func() learn.Parameter { return around(start, times) }
	}
	switch {
	case l.Takes("period"):
		periods := func(k *spec.Kernel) *spec.PerInput { return &k.Period }
		return l.each(perInput{"period", periods, asGiven, next, func(d Dimension) learn.Parameter {
			return l.guess.period(l.Kernel, d, l.dims)
		}})
	case l.Takes("variances"):
		return l.bindVariances(next)
	case l.Takes("alpha"):
		return l.single(hyperparameter{"alpha", l.Alpha, asGiven, []int{next}, about(1, 1e3)},
			func(out *spec.Kernel, n spec.Number) { out.Alpha = n })
	case l.Takes("offset"):
		return l.single(hyperparameter{"offset", l.Offset, asGiven, []int{next}, about(1, 1e6)},
			func(out *spec.Kernel, n spec.Number) { out.Offset = n })
	}
	given := append(slices.Clone(l.Parameters), make([]spec.Number, count-next-len(l.Parameters))...)
	l.write(func(out *spec.Kernel, _ []float64) { out.Parameters = nil })
	for i, n := range given {
		guess := about(l.values[l.first+next+i], 1e4)
		h := hyperparameter{fmt.Sprint("parameter ", i+1), n, asGiven, []int{next + i}, guess}
		err := l.single(h, func(out *spec.Kernel, n spec.Number) { out.Parameters = append(out.Parameters, n) })
		if err != nil {
			return err
		}
	}
	return nil
}
