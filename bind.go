package kernfit

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/problem"
)

// bound is a problem under one form of kernel, with what there is to learn of it.
type bound struct {
	learn.Candidate
	// learned returns the spec with all the given parameters written into it.
	learned func(parameters []float64) Spec
}

// bind gives some observations a kernel and levels of noise. They hold so many of
// the data's rows. With no guesser, the spec must leave nothing to learn.
func (u *setup) bind(observed *problem.Problem, k *Kernel, rowCount int, g *guesser) (*bound, error) {
	spec, b := u.spec, u.blueprint(g)
	made, err := b.build(k, spec.Gamma == nil)
	if err != nil {
		return nil, err
	}
	p := *observed
	p.Kernel, p.Rulers, p.Conditional = made.Kernel, b.measures(), slices.ContainsFunc(k.leaves(), (*Kernel).isSpline)
	slopes := sortedKeys(spec.Gradients)
	p.Noise.Levels = make([]float64, problem.SlopeLevel+len(slopes))
	p.Noise.Levels[problem.Given] = 1
	level := func(level int, key string, sd Number) error {
		return b.set(p.Noise.Levels, b.count, key, sd, squared, func() learn.Free { return noise(g.levelOf(observed, level))() }, level)
	}
	var errs []error
	switch {
	case spec.Gamma != nil && spec.Gamma.By == "":
		p.Noise.Levels[problem.RowLevel] = spec.Gamma.Value * float64(rowCount)
	case spec.Gamma != nil:
		errs = append(errs, b.set(p.Noise.Levels, b.count, "gamma", Number{}, squared, func() learn.Free { return noise(g.size(made.Kernel))() }, problem.RowLevel))
	case spec.rowsShareNoise() && rowCount > 0:
		errs = append(errs, level(problem.RowLevel, "noise sd", spec.Noise.SD))
	}
	if spec.Noise.Group != nil {
		errs = append(errs, level(problem.GroupLevel, "noise group sd", spec.Noise.Group.SD))
	}
	for i, input := range slopes {
		errs = append(errs, level(problem.SlopeLevel+i, "the sd of the gradient by "+input, spec.Gradients[input].SD))
	}
	return &bound{learn.Candidate{Problem: &p, Free: b.free, FreeScale: spec.Gamma != nil}, func(parameters []float64) Spec {
		out, levels, learned := spec, parameters[b.count:], made.learned(parameters)
		settle := func(sd Number, level int) Number {
			if sd.Fixed {
				return sd
			}
			return Fixed(math.Sqrt(levels[level]))
		}
		out.Kernel = &learned
		if spec.Gamma != nil && spec.Gamma.By != "" {
			out.Gamma = &Gamma{Value: levels[problem.RowLevel] / float64(rowCount)}
		} else if spec.Gamma == nil && spec.rowsShareNoise() {
			out.Noise.SD = settle(spec.Noise.SD, problem.RowLevel)
		}
		if group := spec.Noise.Group; group != nil {
			out.Noise.Group = &Group{group.By, settle(group.SD, problem.GroupLevel)}
		}
		out.Gradients = map[string]Gradient{}
		for i, input := range slopes {
			out.Gradients[input] = Gradient{spec.Gradients[input].Column, settle(spec.Gradients[input].SD, problem.SlopeLevel+i)}
		}
		return out
	}}, cmp.Or(errs...)
}

// rowsShareNoise reports whether one variance serves all the rows.
func (s *Spec) rowsShareNoise() bool { return s.Noise.SDColumn == "" && s.Noise.Covariance == nil }
