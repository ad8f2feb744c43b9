package design

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/search"
	"github.com/kernfit/kernfit/spec"
)

// chance is the one with which the best settings must meet each limit.
func (s *study) chance() float64 { return cmp.Or(s.goal.Chance, 0.9) }

// requestFor says what a target's limits are about. For pass or fail, one between 0 and 1 is about the chance itself.
func (s *study) requestFor(w *wish) model.Request {
	fraction := func(l spec.Limit) bool { return l.Value > 0 && l.Value < 1 }
	binary := s.latents[w.model].Spec.Noise.Distribution == likelihood.Bernoulli
	withoutNoise := s.request.WithoutNoise || binary && slices.ContainsFunc(w.limits, fraction)
	return model.Request{Level: s.request.Level, WithoutNoise: withoutNoise}
}

// side is a limit from below or above, as the search keeps it on the fitted scale.
type side struct {
	likelihood.Predictive
	value float64 // in the target's units
	sign  float64 // 1 if results must be at least the value, and -1 if at most
	bound *float64
}

// sides lists those of one of the task's targets.
func (s *study) sides(k int) (sides []side) {
	w, t := s.wishes[k], &s.task.Targets[k]
	d := s.latents[w.model].Distribution(s.requestFor(w))
	sides = []side{{d, w.least, 1, &t.Least}, {d, w.most, -1, &t.Most}}
	return slices.DeleteFunc(sides, func(e side) bool { return math.IsInf(e.value, 0) })
}

// chance is that of meeting the limit.
func (e side) chance(l likelihood.Latent) float64 {
	below, atMost := e.CDF(l, e.value)
	if e.sign > 0 {
		return 1 - below
	}
	return atMost
}

// meanFor returns the mean on the fitted scale at which the limit is met with some chance, by bisection. That serves
// any warp, bound or likelihood. A limit that is always or never met lands far beyond the rows.
func (e side) meanFor(chance float64, l likelihood.Latent, t search.Target) float64 {
	missing, meeting := beyond(t, -e.sign), beyond(t, e.sign)
	for range 64 {
		if l.Mean = (missing + meeting) / 2; e.chance(l) >= chance {
			meeting = l.Mean
		} else {
			missing = l.Mean
		}
	}
	return meeting
}

// placeLimits puts each limit of one of the task's targets where a measurement has an even chance of meeting it.
func (s *study) placeLimits(k int) {
	t, scale := &s.task.Targets[k], s.latents[s.wishes[k].model].Scale()
	for _, e := range s.sides(k) {
		// A bound may be only the default's guess, so experiments head for it if a limit lies beyond.
		if s.goal.Explore > 0 {
			e.value = min(max(e.value, scale.Min), scale.Max)
		}
		*e.bound = e.meanFor(0.5, likelihood.Latent{Noise: t.Noise}, *t)
	}
}

// moveLimits corrects the limits for what the search cannot know: noise that varies, and results that are counts. It
// puts each where the search's margin gives the wanted chance at the nearest of some settings, and reports whether any
// moved enough to search again.
func (s *study) moveLimits(ctx context.Context, settings *frame.Table) (moved bool, err error) {
	for k, w := range s.wishes {
		if w.limits == nil {
			continue
		}
		_, latents, err := s.latents[w.model].Locate(ctx, settings, s.requestFor(w))
		if err != nil {
			return false, err
		}
		t := s.task.Targets[k]
		for _, e := range s.sides(k) {
			l := slices.MinFunc(latents, func(a, b likelihood.Latent) int {
				return cmp.Compare(e.chance(a), e.chance(b))
			})
			margin := e.sign * t.Quantile(distuv.UnitNormal.Quantile(s.chance())) * math.Sqrt(l.Variance+t.Noise)
			binds, surplus := math.Abs(l.Mean-margin-*e.bound) < 1e-3*t.Spread, e.chance(l)-s.chance()
			bound := e.meanFor(s.chance(), l, t) - margin
			if surplus < -0.002 || binds && surplus > 0.01 && math.Abs(bound-*e.bound) > 1e-3*t.Spread {
				*e.bound, moved = bound, true
			}
		}
	}
	return moved, nil
}

// chances returns each row's chance of meeting all the limits, as if the targets were independent.
func (s *study) chances(ctx context.Context, settings *frame.Table) ([]float64, error) {
	chances := slices.Repeat([]float64{1}, settings.Len())
	for k, w := range s.wishes {
		if w.limits == nil {
			continue
		}
		_, latents, err := s.latents[w.model].Locate(ctx, settings, s.requestFor(w))
		if err != nil {
			return nil, err
		}
		for i, l := range latents {
			between := 1.0
			for _, e := range s.sides(k) {
				between -= 1 - e.chance(l)
			}
			chances[i] *= max(between, 0)
		}
	}
	return chances, nil
}
