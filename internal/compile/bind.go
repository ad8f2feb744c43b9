package compile

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/spec"
)

// Candidate is a problem under one form of kernel, with what there is to learn of it.
type Candidate struct {
	learn.Candidate
	// Slots gives, by name, the places of every hyperparameter among the problem's, learned or not.
	Slots  map[string][]int
	units  map[string]conversion
	spec   spec.Spec
	writes []func(out *spec.Spec, values []float64)
}

// Learned returns a new spec, with all the candidate's values written in.
func (c *Candidate) Learned(values []float64) spec.Spec {
	bare := c.spec
	bare.Observations, bare.Noise.Covariance = nil, nil // they are large, and nothing writes to them
	out := bare.Clone()
	out.Observations, out.Noise.Covariance = c.spec.Observations, c.spec.Noise.Covariance
	for _, write := range c.writes {
		write(&out, values)
	}
	return out
}

// Observed is observations that have no kernel yet, with the rows that they came from.
type Observed struct {
	*problem.Problem
	Rows dataset.Rows
	// Count is the number of rows in all the data.
	Count int
}

// binder makes a Candidate, one hyperparameter at a time.
type binder struct {
	*Setup
	out   *Candidate
	rows  dataset.Rows
	count int
	// guess suggests where to start learning. It is nil where all must be given.
	guess *Guesser
	// values holds those of the slots so far.
	values []float64
	// distances holds, for each column, the slots that are lengths along it.
	distances map[int][]int
	// leaves counts the kernels so far, and learnedLeaves those with lengths to learn.
	leaves, learnedLeaves int
}

// Bind gives some observations a kernel and levels of noise. With no guesser, the spec must leave nothing to learn.
func (u *Setup) Bind(observed Observed, k *spec.Kernel, guess *Guesser) (*Candidate, error) {
	p, s := *observed.Problem, u.Spec
	s.Kernel, p.Conditional = k, k.HasSpline()
	out := &Candidate{Slots: map[string][]int{}, units: map[string]conversion{}, spec: s}
	out.Problem, out.FreeScale = &p, s.Gamma != nil
	b := &binder{Setup: u, out: out, rows: observed.Rows, count: observed.Count, guess: guess}
	b.distances = map[int][]int{}
	for _, bind := range []func() error{b.bindKernel, b.bindNoise, b.bindDensity, b.bindTargetWarp, b.bindMaps} {
		if err := bind(); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// onLearned adds a step to the writing of the learned spec.
func (b *binder) onLearned(write func(out *spec.Spec, values []float64)) {
	b.out.writes = append(b.out.writes, write)
}

// conversion relates a spec's number to a parameter, which is factor number^power.
type conversion struct{ factor, power float64 }

var (
	asGiven = conversion{1, 1}
	squared = conversion{1, 2}
	fromRho = conversion{math.Sqrt2 / 2, -0.5}
)

func (c conversion) parameter(number float64) float64 { return c.factor * math.Pow(number, c.power) }
func (c conversion) number(parameter float64) float64 { return math.Pow(parameter/c.factor, 1/c.power) }

// hyperparameter is one positive number of the spec.
type hyperparameter struct {
	name  string
	given spec.Number
	conversion
	slots []int
	// suggest says how to search for it, where the number itself does not.
	suggest func() learn.Parameter
}

// learned returns the number as the learned spec has it.
func (h hyperparameter) learned(values []float64) spec.Number {
	if h.given.Fixed {
		return spec.Fixed(h.given.Value)
	}
	return spec.Fixed(h.number(values[h.slots[0]]))
}

// add gives a hyperparameter's slots its value, or its start if it is to be learned.
func (b *binder) add(h hyperparameter) error {
	value := h.parameter(h.given.Value)
	if !h.given.Fixed && b.guess == nil {
		return fault.Spec("%s is not given", h.name)
	}
	if !h.given.Fixed {
		free := h.guided()
		b.out.Free, value = append(b.out.Free, free), free.Start
	}
	for _, slot := range h.slots {
		b.values[slot] = value
	}
	b.out.Slots[h.name], b.out.units[h.name] = h.slots, h.conversion
	return nil
}

// guided returns the suggested search, under the start and the bounds that the spec gives.
func (h hyperparameter) guided() learn.Parameter {
	free, low, high := h.suggest(), h.given.Min, h.given.Max
	if h.given.Start > 0 {
		free.Start, free.Stays = h.parameter(h.given.Start), true
	}
	if h.power < 0 {
		low, high = high, low
	}
	free.Min, free.Max = min(free.Min, free.Start), max(free.Max, free.Start)
	if low > 0 {
		free.Min = h.parameter(low)
		free.Max = max(free.Max, free.Min*1e3)
	}
	if high > 0 {
		free.Max = h.parameter(high)
	}
	if low == 0 {
		free.Min = min(free.Min, free.Max/1e3)
	}
	free.Name, free.Slots, free.Start = h.name, h.slots, min(max(free.Start, free.Min), free.Max)
	return free
}

// addLink adds a link if any of its values is open to learning, and returns its first slot.
func (b *binder) addLink(link learn.Link, open []*learn.Parameter, name func(k int) string) (first int) {
	if !slices.ContainsFunc(open, func(p *learn.Parameter) bool { return p != nil }) {
		return -1
	}
	first = len(b.values)
	b.values, b.out.Links = append(b.values, link.Values...), append(b.out.Links, link)
	for k, p := range open {
		if p != nil {
			free := *p
			free.Name, free.Slots = name(k), []int{first + k}
			b.out.Free = append(b.out.Free, free)
		}
	}
	return first
}

// NoiseName is that of the rows' noise, among the parameters.
const NoiseName = "noise sd"

// bindNoise adds a slot for each level of noise.
func (b *binder) bindNoise() error {
	s, p, first, slopes := b.Spec, b.out.Problem, len(b.values), sortedKeys(b.Spec.Gradients)
	b.values = append(b.values, make([]float64, problem.SlopeLevel+len(slopes))...)
	b.values[first+problem.Given] = 1
	level := func(name string, level int, sd spec.Number, write func(*spec.Spec, spec.Number)) error {
		guess := func() learn.Parameter { return b.guess.noise(p, level) }
		h := hyperparameter{name, sd, squared, []int{first + level}, guess}
		b.onLearned(func(out *spec.Spec, values []float64) { write(out, h.learned(values)) })
		return b.add(h)
	}
	var errs []error
	if s.Gamma != nil {
		errs = append(errs, b.bindGamma(first+problem.RowLevel))
	} else if s.Noise.Uniform() {
		sd := s.Noise.SD
		if b.count == 0 && !sd.Fixed && !slices.ContainsFunc(s.Facts, func(f spec.Fact) bool { return f.Noisy }) {
			sd = spec.Fixed(0) // nothing has this noise
		}
		write := func(out *spec.Spec, n spec.Number) { out.Noise.SD = n }
		errs = append(errs, level(NoiseName, problem.RowLevel, sd, write))
	}
	if group := s.Noise.Group; group != nil {
		errs = append(errs, level("noise group sd", problem.GroupLevel, group.SD, func(out *spec.Spec, n spec.Number) {
			out.Noise.Group.SD = n
		}))
	}
	for k, input := range slopes {
		g := s.Gradients[input]
		errs = append(errs, level("the sd of the gradient by "+input, problem.SlopeLevel+k, g.SD,
			func(out *spec.Spec, n spec.Number) { out.Gradients[input] = spec.Gradient{Column: g.Column, SD: n} }))
	}
	p.Noise.Levels = slices.Clone(b.values[first:])
	return cmp.Or(errs...)
}

// bindGamma makes the rows' noise variance gamma m.
func (b *binder) bindGamma(slot int) error {
	gamma, rows := b.Spec.Gamma, float64(b.count)
	if gamma.By == "" {
		b.values[slot] = gamma.Value * rows
		return nil
	}
	b.onLearned(func(out *spec.Spec, values []float64) { out.Gamma = &spec.Gamma{Value: values[slot] / rows} })
	return b.add(hyperparameter{"gamma", spec.Number{}, squared, []int{slot}, func() learn.Parameter {
		return noiseAbout(b.guess.size(b.out.Problem.Kernel))
	}})
}

// Problem states some rows, out of count, under a spec that leaves nothing to learn. It has no facts.
func (u *Setup) Problem(rows dataset.Rows, count int) (*problem.Problem, error) {
	observed, err := u.Observe(rows)
	if err != nil {
		return nil, err
	}
	c, err := u.Bind(Observed{WithSites(observed, rows.Sites()), rows, count}, u.Spec.Kernel, nil)
	if err != nil {
		return nil, err
	}
	return c.Problem, problem.CheckSmooth(c.Problem.Kernel, c.Problem.Set)
}
