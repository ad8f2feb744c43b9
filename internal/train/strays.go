package train

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// leastScreened is the fewest rows among which one can be called stray.
const leastScreened = 12

// findsStrays reports whether a spec leaves it to the fit to find them.
func findsStrays(s spec.Spec) bool {
	return s.Strays == nil && s.Kernel == nil && s.Calibration == nil && s.Gamma == nil && s.Noise.Learned() &&
		s.Noise.Distribution == "" && s.Measures == nil
}

// fitWithoutStrays fits the rows. Under the default kernel and noise, a target that is absurd beside all the
// others, such as a typo, would pass for noise everywhere and spoil the whole fit. So a suspect is left out,
// and stays out if the fit without it shows it to be stray. Suspects that predict one another are a finding.
func (j *job) fitWithoutStrays(ctx context.Context) (*model.Model, error) {
	search := &straySearch{job: j, fits: map[string]*model.Model{}}
	var err error
	if len(j.given.Strays) > 0 {
		err = search.listed(ctx)
	} else if findsStrays(j.given) && j.Rows.Len() >= leastScreened {
		err = search.extremes(ctx)
	}
	if err != nil {
		return nil, err
	}
	m, strays, err := search.finish(ctx)
	if err != nil {
		return nil, err
	}
	parts := m.Parts
	if m.Spec.Calibration != nil && j.given.Calibration == nil {
		parts.Record.Given = new(j.given)
	}
	return withStrays(parts, strays)
}

// straySearch holds the rows that have been found stray so far.
type straySearch struct {
	*job
	strays []int
	// fits holds the models of all the rows but some, by those.
	fits map[string]*model.Model
}

// sampled reports whether suspects are tried on a sample of the rows, as more fits of all would cost too much.
func (s *straySearch) sampled() bool { return s.Streamed > 0 || s.Rows.Len() > plan.ScreenedRows }

// without fits all the rows but some.
func (s *straySearch) without(ctx context.Context, out []int) (m *model.Model, err error) {
	out = slices.Sorted(slices.Values(out))
	key := fmt.Sprint(out)
	if s.fits[key] == nil {
		rows := s.Rows
		if len(out) > 0 {
			rows = rows.Subset(problem.Without(rows.Len(), out))
		}
		s.fits[key], err = s.fit(ctx, rows)
	}
	return s.fits[key], err
}

// trial fits the rows without some, or else a sample of them that has all those to be kept in.
func (s *straySearch) trial(ctx context.Context, out, in []int) (*model.Model, error) {
	if !s.sampled() {
		return s.without(ctx, out)
	}
	index := problem.Spaced(problem.Without(s.Rows.Len(), slices.Sorted(slices.Values(out))), plan.ScreenedRows/2)
	index = slices.Concat(index, problem.Spaced(in, plan.MostStrayRows))
	slices.Sort(index)
	rows := s.Rows.Subset(slices.Compact(index))
	given := s.given
	given.Solver, given.Centers, given.Neighbors = "", 0, 0
	d, err := newDraft(given, s.Schema, rows, rows.Len(), s.Settings)
	if err != nil {
		return nil, err
	}
	return d.run(ctx)
}

// listed leaves out the rows whose value the spec lists, where the others contradict it.
func (s *straySearch) listed(ctx context.Context) error {
	suspects := withValues(s.Rows, s.given.Strays)
	if len(suspects) == 0 || s.Rows.Len()-len(suspects) < 2 {
		return nil
	}
	m, err := s.trial(ctx, suspects, nil)
	if err != nil {
		return err
	}
	found, err := contradicted(ctx, m, s.Rows.Subset(suspects), s.given.Strays)
	s.strays = problem.Pick(suspects, found)
	return err
}

// extremes tries the targets that lie far beyond all the rest, from the nearest of them outward.
func (s *straySearch) extremes(ctx context.Context) error {
	tiers := tiersOf(s.Rows, s.given.Transform == "log")
	var suspects []int
	for t, tier := range tiers {
		if len(tier) > 1 {
			m, err := s.trial(ctx, slices.Concat(suspects, slices.Concat(tiers[t+1:]...)), tier)
			if err != nil {
				return err
			}
			if tier, err = unexplained(ctx, m, s.Rows, tier); err != nil {
				return err
			}
		}
		suspects = append(suspects, tier...)
	}
	_, err := s.confirm(ctx, suspects, func(out []int) (*model.Model, error) { return s.trial(ctx, out, nil) })
	return err
}

// confirm adds the suspects that are stray to the list, and returns the fit without them, or nil if none is.
// One that is cleared joins the others, whose errors are the measure of the rest.
func (s *straySearch) confirm(
	ctx context.Context, suspects []int, without func(out []int) (*model.Model, error),
) (*model.Model, error) {
	const rounds = 3
	for round := 0; round < rounds && len(suspects) > 0; round++ {
		m, err := without(slices.Concat(s.strays, suspects))
		if err != nil {
			return nil, err
		}
		found, err := contradicted(ctx, m, s.Rows.Subset(suspects), nil)
		if err != nil {
			return nil, err
		}
		if len(found) == len(suspects) {
			s.strays = append(s.strays, suspects...)
			return m, nil
		}
		suspects = problem.Pick(suspects, found)
	}
	return nil, nil
}

// finish fits the rows that are left, and returns the strays. It looks for more in a stream as that passes,
// or else among the held-out errors, where a wrong sign or digit shows though its value is not extreme.
func (s *straySearch) finish(ctx context.Context) (*model.Model, dataset.Rows, error) {
	finds := findsStrays(s.given) && s.Rows.Len() >= leastScreened
	if s.Streamed > 0 && (finds || len(s.given.Strays) > 0) {
		strays := s.Rows.Subset(s.strays)
		sieve := newSieve(s.Rows.Subset(problem.Without(s.Rows.Len(), slices.Sorted(slices.Values(s.strays)))),
			slices.Concat(s.given.Strays, strays.Targets()), finds,
			func() (*model.Model, error) { return s.trial(ctx, s.strays, nil) })
		s.sieve = sieve.sift
		m, err := s.without(ctx, s.strays)
		return m, sieve.strays, err
	}
	m, err := s.without(ctx, s.strays)
	if err == nil && finds {
		m, err = s.worst(ctx, m)
	}
	return m, s.Rows.Subset(s.strays), err
}

// worst tries the few rows that hold much of a model's held-out error. If they are stray, it fits without them.
func (s *straySearch) worst(ctx context.Context, m *model.Model) (*model.Model, error) {
	held, err := m.HeldOut(ctx)
	if err != nil || len(held.Rows) == 0 || m.PassFail() {
		return m, err
	}
	kept := problem.Without(s.Rows.Len(), slices.Sorted(slices.Values(s.strays)))
	low, high := bulkOf(m.Rows.Targets())
	errors := m.Errors(held)
	least := max((high-low)/4, leastSuspect(errors))
	sets := dominant(errors, least)
	if len(sets) > 0 {
		// A fit that bends to a stray can miss the rows beside it by more, though not in their own sds.
		scores := m.Scores(held, m.Predictive, model.LeastRare)
		floats.Mul(scores, scores)
		if rarest := floats.MaxIdx(scores); math.Abs(errors[rarest]) > least {
			sets = append(sets, []int{rarest})
		}
	}
	for _, positions := range sets {
		suspects := problem.Pick(kept, problem.Pick(held.Rows, positions))
		cleaner, err := s.confirm(ctx, suspects, func(out []int) (*model.Model, error) { return s.without(ctx, out) })
		if cleaner != nil || err != nil {
			return cleaner, err
		}
	}
	return m, nil
}

// unexplained returns the suspects, less those that agree with one another: a model that has them all misses
// each by under half of its distance from the usual targets. If most agree, so do all of them.
func unexplained(ctx context.Context, m *model.Model, all dataset.Rows, suspects []int) ([]int, error) {
	held, err := m.HeldOut(ctx)
	if err != nil {
		return nil, err
	}
	suspected, agrees := map[int]bool{}, map[int]bool{}
	for _, row := range suspects {
		suspected[all.Order(row)] = true
	}
	usual := problem.Spaced(problem.Without(all.Len(), slices.Sorted(slices.Values(suspects))), plan.ScreenedRows)
	middle, tried := stats.Median(problem.Pick(all.Targets(), usual)), 0
	for k, row := range held.Rows {
		y, order := m.Rows.Targets()[row], m.Rows.Order(row)
		if !suspected[order] {
			continue
		}
		if tried++; math.Abs(y-m.ToTarget(held.Latents[k].Mean)) < math.Abs(y-middle)/2 {
			agrees[order] = true
		}
	}
	if 2*len(agrees) > tried {
		return nil, nil
	}
	return slices.DeleteFunc(slices.Clone(suspects), func(row int) bool { return agrees[all.Order(row)] }), nil
}
