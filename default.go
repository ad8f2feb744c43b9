package kernfit

import (
	"slices"

	"github.com/kernfit/kernfit/internal/problem"
)

// form is a kernel that learning may choose.
type form struct {
	kernel  Kernel
	penalty float64 // the evidence that it must gain to be preferred
	family  int     // the same for forms that differ only in smoothness
}

// smoothness lists the choices of nu.
var smoothness = []float64{1.5, 2.5, 0.5}

// forms lists a kernel with each choice of the nu that it leaves out. The first
// two kernels that do so choose apart, and any others follow the second.
func (k *Kernel) forms() (forms []form) {
	open := func(k *Kernel) []*Kernel {
		return slices.DeleteFunc(k.leaves(), func(leaf *Kernel) bool { return leaf.Family != "matern" || leaf.Nu != 0 })
	}
	for choice := range []int{1, 3, 9}[min(len(open(k)), 2)] {
		chosen := k.clone()
		for i, leaf := range open(&chosen) {
			leaf.Nu = smoothness[[]int{choice % 3, choice / 3}[min(i, 1)]]
		}
		forms = append(forms, form{kernel: chosen})
	}
	return forms
}

// clone copies the tree of kernels, but shares their maps.
func (k *Kernel) clone() Kernel {
	c := *k
	c.Parts = slices.Clone(k.Parts)
	for i := range c.Parts {
		c.Parts[i] = k.Parts[i].clone()
	}
	return c
}

// partPenalty is the evidence that a further part must bring, so that chance seldom adds one.
const partPenalty = 4

// defaultForms lists the default's choices: a Matern or Gaussian kernel with a
// length for each input, plus a linear kernel, plus any cycles.
// A field in space or time often varies on two scales, so given the rows to show
// it, that may have a second Matern kernel.
func defaultForms(dims []dimension, p *problem.Problem) (forms []form) {
	matern := func(nu float64) Kernel { return Kernel{Family: "matern", Nu: nu} }
	bases := [][]Kernel{{matern(1.5)}, {matern(2.5)}, {matern(0.5)}, {{Family: "gaussian"}}}
	if len(dims) <= 3 && p.Len() > fewRows {
		bases = append(bases, []Kernel{matern(1.5), matern(1.5)}, []Kernel{matern(0.5), matern(2.5)})
	}
	linear, cycles := defaultLinear(dims), plausibleCycles(dims, p)
	for subset := range 1 << len(cycles) {
		for _, base := range bases {
			parts := slices.Concat(base, linear)
			for c, cycle := range cycles {
				if subset>>c&1 == 1 {
					parts = append(parts, cycle)
				}
			}
			forms = append(forms, form{Kernel{Family: "sum", Parts: parts}, partPenalty * float64(len(parts)), 2*subset + len(base)})
		}
	}
	return forms
}

// defaultLinear returns the linear kernel on the standardized inputs, if any is a number or a date.
func defaultLinear(dims []dimension) []Kernel {
	numeric := slices.DeleteFunc(slices.Clone(dims), func(d dimension) bool { return d.Kind == Categorical || len(d.axes) > 1 })
	if len(numeric) == 0 {
		return nil
	}
	linear := Kernel{
		Family: "linear",
		Length: byInput(numeric, func(d int) float64 { return numeric[d].Scale }),
		Center: byInput(numeric, func(d int) float64 { return numeric[d].Center }),
	}
	if len(numeric) < len(dims) {
		linear.Inputs = dimensionNames(numeric)
	}
	return []Kernel{linear}
}

// plausibleCycles lists the day, week and year where the first date input could
// show them: it spans a few, and falls at several times within one. A lone number
// may be a time as well, so it gets one cycle of a period to be learned.
func plausibleCycles(dims []dimension, p *problem.Problem) (cycles []Kernel) {
	first := slices.IndexFunc(dims, func(d dimension) bool { return d.Kind == Temporal })
	if d := dims[0]; first < 0 && len(dims) == 1 && d.Kind == Numeric && len(d.axes) == 1 && len(p.Rows()) >= 60 {
		return []Kernel{{Family: "periodic", Period: PerInput{All: Number{Max: (d.Max - d.Min) / 4}}}}
	} else if first < 0 {
		return nil
	}
	d := dims[first]
	times := problem.Pick(p.Set.Locations().Column(d.axes[0].Column), p.Sample(2000))
	for _, period := range []float64{1, 7, 365.25} {
		phases := map[int]bool{}
		for _, t := range times {
			phases[int(7*(t-d.Min)/period+0.5)%7] = true
		}
		if d.Max-d.Min >= 1.8*period && len(phases) >= 4 {
			cycles = append(cycles, Kernel{Family: "periodic", Inputs: []string{d.Name}, Period: PerInput{All: Fixed(period)}})
		}
	}
	return cycles
}
