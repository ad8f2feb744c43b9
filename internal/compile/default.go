package compile

import (
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/spec"
)

// Form is a kernel that learning may choose.
type Form struct {
	Kernel  spec.Kernel
	Penalty float64 // the evidence that it must gain to be preferred
	Family  int     // the same for forms that differ only in smoothness
}

// smoothness lists the choices of nu.
var smoothness = []float64{1.5, 2.5, 0.5}

// FormsOf lists a kernel with each choice of the nu that it leaves out. The first
// two kernels that do so choose apart, and any others follow the second.
func FormsOf(k *spec.Kernel) (forms []Form) {
	open := func(k *spec.Kernel) []*spec.Kernel {
		return slices.DeleteFunc(k.Leaves(), func(leaf *spec.Kernel) bool { return leaf.Family != "matern" || leaf.Nu != 0 })
	}
	for choice := range []int{1, 3, 9}[min(len(open(k)), 2)] {
		chosen := k.Clone()
		for i, leaf := range open(&chosen) {
			leaf.Nu = smoothness[[]int{choice % 3, choice / 3}[min(i, 1)]]
		}
		forms = append(forms, Form{Kernel: chosen})
	}
	return forms
}

// partPenalty is the evidence that a further part must bring, so that chance seldom adds one.
const partPenalty = 4

// DefaultForms lists the default's choices: a Matern or Gaussian kernel with a
// length for each input, plus a linear kernel, plus any cycles.
// A field in space or time often varies on two scales, so given the rows to show
// it, that may have a second Matern kernel.
func DefaultForms(dims []Dimension, p *problem.Problem) (forms []Form) {
	matern := func(nu float64) spec.Kernel { return spec.Kernel{Family: "matern", Nu: nu} }
	bases := [][]spec.Kernel{{matern(1.5)}, {matern(2.5)}, {matern(0.5)}, {{Family: "gaussian"}}}
	if len(dims) <= 3 && p.Len() > plan.FewRows {
		bases = append(bases, []spec.Kernel{matern(1.5), matern(1.5)}, []spec.Kernel{matern(0.5), matern(2.5)})
	}
	linear, cycles := DefaultLinear(dims), plausibleCycles(dims, p)
	for subset := range 1 << len(cycles) {
		for _, base := range bases {
			parts := slices.Concat(base, linear)
			for c, cycle := range cycles {
				if subset>>c&1 == 1 {
					parts = append(parts, cycle)
				}
			}
			forms = append(forms, Form{
				spec.Kernel{Family: "sum", Parts: parts}, partPenalty * float64(len(parts)), 2*subset + len(base),
			})
		}
	}
	return forms
}

// DefaultLinear returns the linear kernel on the standardized inputs, if any is a number or a date.
func DefaultLinear(dims []Dimension) []spec.Kernel {
	numeric := slices.DeleteFunc(slices.Clone(dims), func(d Dimension) bool { return d.Kind == frame.Categorical || len(d.Axes) > 1 })
	if len(numeric) == 0 {
		return nil
	}
	linear := spec.Kernel{
		Family: "linear",
		Length: ByInput(numeric, func(d int) float64 { return numeric[d].Scale }),
		Center: ByInput(numeric, func(d int) float64 { return numeric[d].Center }),
	}
	if len(numeric) < len(dims) {
		linear.Inputs = Names(numeric)
	}
	return []spec.Kernel{linear}
}

// plausibleCycles lists the day, week and year where the first date input could
// show them: it spans a few, and falls at several times within one. A lone number
// may be a time as well, so it gets one cycle of a period to be learned.
func plausibleCycles(dims []Dimension, p *problem.Problem) (cycles []spec.Kernel) {
	first := slices.IndexFunc(dims, func(d Dimension) bool { return d.Kind == frame.Temporal })
	if d := dims[0]; first < 0 && len(dims) == 1 && d.Kind == frame.Numeric && len(d.Axes) == 1 && len(p.Rows()) >= 60 {
		return []spec.Kernel{{Family: "periodic", Period: spec.PerInput{All: spec.Number{Max: (d.Max - d.Min) / 4}}}}
	} else if first < 0 {
		return nil
	}
	d := dims[first]
	times := problem.Pick(p.Set.Locations().Column(d.Axes[0].Column), p.Sample(2000))
	for _, period := range []float64{1, 7, 365.25} {
		phases := map[int]bool{}
		for _, t := range times {
			phases[int(7*(t-d.Min)/period+0.5)%7] = true
		}
		if d.Max-d.Min >= 1.8*period && len(phases) >= 4 {
			cycles = append(cycles, spec.Kernel{Family: "periodic", Inputs: []string{d.Name}, Period: spec.PerInput{All: spec.Fixed(period)}})
		}
	}
	return cycles
}
