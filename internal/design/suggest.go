package design

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/acquire"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/search"
	"github.com/kernfit/kernfit/internal/space"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
)

const defaultTradeOffs = 7

// study is a goal, stated for the models of some targets.
type study struct {
	*allowed
	goal    spec.Goal
	request model.Request
	latents []*latent // of every target
	// wishes has an entry for each of the task's targets.
	wishes []*wish
	task   search.Task
}

// Suggest returns the settings that best meet a goal, or the experiments to make next, under a model of each target.
func Suggest(
	ctx context.Context, models []*model.Model, goal spec.Goal, r model.Request, seed uint64,
) (*result.Suggestion, error) {
	if err := checkCandidates(goal.From); err != nil {
		return nil, err
	}
	s, err := newStudy(progress.Mute(ctx), models, goal, r)
	if err != nil {
		return nil, err
	}
	s.task.Seed = seed
	answer := s.best
	if goal.Explore > 0 {
		answer = s.explore
	}
	suggestion, err := answer(ctx)
	switch {
	case errors.Is(err, search.ErrNowhere):
		return nil, fault.Argument("%v; choose a region in which the spec's mean and trend are finite", err)
	case errors.Is(err, space.ErrEmpty):
		return nil, s.unsolvable(err)
	case err != nil:
		return nil, err
	}
	suggestion.Notes = s.told.Notes
	return suggestion, nil
}

func newStudy(ctx context.Context, models []*model.Model, goal spec.Goal, r model.Request) (*study, error) {
	s, schema := &study{goal: goal, request: r}, unite(models)
	var (
		targets []search.Target
		names   []string
		runs    [][]float64
		domain  []compile.Box
	)
	for _, m := range models {
		f := newLatent(ctx, m, schema)
		t := f.target(schema)
		s.latents, targets, names = append(s.latents, f), append(targets, t), append(names, f.Target())
		runs, domain = append(runs, t.Rows...), append(domain, f.domain()...)
	}
	var err error
	if s.wishes, err = wishes(goal, names); err != nil {
		return nil, err
	}
	for _, w := range s.wishes {
		if err := s.addTarget(w, targets[w.model]); err != nil {
			return nil, err
		}
	}
	s.task.Pending, s.task.Failed = s.unfinished(schema)
	runs = slices.Concat(runs, s.task.Pending, s.task.Failed)
	if len(models) > 1 {
		slices.SortFunc(runs, slices.Compare)
		runs = slices.CompactFunc(runs, slices.Equal)
	}
	s.allowed, err = allow(description{goal.Region, goal.Sums, goal.Choices}, schema, runs, domain)
	if err != nil {
		return nil, err
	}
	s.task.Space = s.Space
	return s, nil
}

// addTarget states a wish on its model's fitted scale.
func (s *study) addTarget(w *wish, t search.Target) error {
	f := s.latents[w.model]
	if w.aim != 0 {
		t.Aim = &acquire.Aim{Sign: w.sign(), Ideal: f.ideal(w.aim)}
		if w.aim == spec.Hit {
			t.Aim.Value = f.place(w.value, t)
		}
		if !f.Scale().Linear() {
			t.Aim.Unwarp = f.ToTarget
		}
	}
	if s.goal.Explore > 0 {
		guide, err := f.guide()
		if err != nil {
			return err
		}
		t.Guide, t.Noise = guide, guide.Noise()
	} else if s.requestFor(w).WithoutNoise {
		t.Noise = 0
	}
	s.task.Targets, s.task.Cost = append(s.task.Targets, t), s.task.Cost+f.cost()
	s.placeLimits(len(s.task.Targets) - 1)
	return nil
}

// explore proposes the next experiments.
func (s *study) explore(ctx context.Context) (*result.Suggestion, error) {
	stray, err := s.promisingStray()
	if err != nil {
		return nil, err
	}
	task, repeats := s.task, [][]float64{}
	if stray != nil {
		repeats, task.Pending = append(repeats, stray.x), append(slices.Clip(task.Pending), stray.x)
		s.note("the first experiment repeats a run that %s", stray)
	}
	batch, err := task.Explore(ctx, s.goal.Explore-len(repeats), progress.Stage(ctx, "choosing experiments"))
	if err != nil {
		return nil, err
	}
	batch.Points = append(repeats, batch.Points...)
	suggestion, err := s.describe(ctx, batch.Points)
	if err != nil {
		return nil, err
	}
	suggestion.Settled = batch.Settled
	s.noteBatch(batch)
	if batch.Hopeless {
		return suggestion, s.noteHopeless(ctx, suggestion)
	}
	return suggestion, nil
}

// best finds the best settings, or the trade-offs. It searches again while what it found calls for a correction.
func (s *study) best(ctx context.Context) (*result.Suggestion, error) {
	for round := 0; ; round++ {
		found, err := s.task.Best(ctx, s.chance(), cmp.Or(s.goal.TradeOffs, defaultTradeOffs))
		if err != nil {
			return nil, err
		}
		suggestion, err := s.describe(ctx, found.Points)
		if err != nil {
			return nil, err
		}
		if round > 0 && found.Unmet != nil { // they were met before they were moved
			found.Unmet, found.Doubtful = nil, true
		}
		if round == 4 || found.Unmet != nil || found.Doubtful {
			return suggestion, s.noteBest(suggestion, found)
		}
		moved, err := s.moveLimits(ctx, suggestion.Settings)
		if err != nil {
			return nil, err
		}
		if reaimed := !found.Missed && s.reaim(suggestion); !moved && !reaimed {
			return suggestion, s.noteBest(suggestion, found)
		}
	}
}

// reaim corrects a value to hit for the gap that a warp opens between the median, which the search hits, and the
// mean. It reports whether the gap was wide enough to search again.
func (s *study) reaim(suggestion *result.Suggestion) bool {
	w, t := s.wishes[0], s.task.Targets[0]
	if w.aim != spec.Hit || s.aims() > 1 || t.Aim.Unwarp == nil {
		return false
	}
	f := s.latents[w.model]
	gap := f.place(w.value, t) - f.place(suggestion.Mean[0], t)
	t.Aim.Value += gap
	return math.Abs(gap) > 1e-5*t.Spread
}

func (s *study) aims() (count int) {
	for _, w := range s.wishes {
		if w.aim != 0 {
			count++
		}
	}
	return count
}

// describe predicts every target at some points, as Predict would.
func (s *study) describe(ctx context.Context, points [][]float64) (*result.Suggestion, error) {
	suggestion := &result.Suggestion{Runs: s.tabulate(points)}
	suggestion.Settings.Name = "the suggested settings"
	for _, f := range s.latents {
		prediction, err := f.Model.Predict(ctx, suggestion.Settings, s.request)
		if err != nil {
			return nil, err
		}
		suggestion.Targets = append(suggestion.Targets, f.Target())
		suggestion.Predictions = append(suggestion.Predictions, *prediction)
	}
	first := s.wishes[0].model
	suggestion.Target, suggestion.Prediction = suggestion.Targets[first], suggestion.Predictions[first]
	if len(s.goal.Limits) == 0 {
		return suggestion, nil
	}
	var err error
	suggestion.Chance, err = s.chances(ctx, suggestion.Settings)
	return suggestion, err
}
