package design

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/internal/search"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
)

// noteBatch tells what there is to know of the next experiments.
func (s *study) noteBatch(batch search.Batch) {
	if pending := len(s.task.Pending); pending > 0 {
		s.note("kept clear of %s with no result yet", prose.Plural(pending, "run"))
	}
	if failed := len(s.task.Failed); failed > 0 {
		s.note("steered away from %s that failed", prose.Plural(failed, "run"))
	}
	switch found := len(batch.Points); {
	case found == 0:
		s.note("every allowed setting has been run or is pending, so there is nothing new to propose")
	case found < s.goal.Explore:
		s.note("the allowed settings have room for only %d of the %d new experiments", found, s.goal.Explore)
	}
	if batch.Spreading {
		s.note("the results so far are all equal, so these experiments spread out to look for a difference")
	}
	if batch.Settled {
		s.note("more runs are unlikely to help: none is expected to do noticeably better than the best so far")
	}
}

// noteHopeless tells which limits no experiment is likely to meet, and where they are nearest to being met.
func (s *study) noteHopeless(ctx context.Context, suggestion *result.Suggestion) error {
	found, err := s.task.Best(ctx, 0.5, 1)
	if err != nil || found.Unmet == nil {
		return err
	}
	nearest, err := s.describe(ctx, found.Points)
	if err != nil {
		return err
	}
	s.noteUnmet(nearest, found, "the nearest settings, "+s.spell(found.Points[0])+",")
	suggestion.Missed, suggestion.Unmet = true, nearest.Unmet
	return nil
}

// spell writes a point as in "a = 1 and b = tin".
func (s *study) spell(x []float64) string {
	var settings []string
	for _, c := range s.schema.Used() {
		in := s.schema.Inputs[c]
		format := "%s = %v"
		if _, number := in.Setting(x[c]).(float64); number {
			format = "%s = %.5g"
		}
		settings = append(settings, fmt.Sprintf(format, in.Name, in.Setting(x[c])))
	}
	return prose.List(settings, prose.MostListed)
}

// noteUnmet names the limits that cannot be met, and what the nearest settings give.
func (s *study) noteUnmet(nearest *result.Suggestion, found search.Result, subject string) {
	var results []string
	for _, k := range found.Unmet {
		w := s.wishes[k]
		nearest.Unmet = append(nearest.Unmet, w.limitTexts()...)
		mean := nearest.Predictions[w.model].Mean[0]
		results = append(results, fmt.Sprintf("%s = %.4g", nearest.Targets[w.model], mean))
	}
	nearest.Missed = true
	limits := prose.List(nearest.Unmet, prose.MostListed)
	if found.Conflict && len(found.Unmet) > 1 {
		limits += " together, though each can be met alone"
	} else if found.Conflict && len(s.task.Failed) > 0 {
		limits += " away from the runs that failed"
	}
	s.note("no allowed settings are predicted to meet %s; %s give %s",
		limits, subject, prose.List(results, prose.MostListed))
}

// noteBest tells what a user should know before acting on the best settings.
func (s *study) noteBest(suggestion *result.Suggestion, found search.Result) error {
	first := s.wishes[0]
	if found.Unmet != nil {
		s.noteUnmet(suggestion, found, "these settings are the nearest, and")
	}
	if found.Missed {
		suggestion.Missed = true
		s.note("no settings within the ranges give %s = %g; the nearest that the data support give %.6g",
			suggestion.Targets[first.model], first.value, suggestion.Mean[0])
	}
	if stray, err := s.promisingStray(); err != nil {
		return err
	} else if stray != nil {
		s.note("repeat the run at %s, which %s", s.spell(stray.x), stray)
	}
	if found.Doubtful {
		s.note("no settings have a %.4g%% chance of meeting each limit, so these make do with less", 100*s.chance())
	}
	if found.Risky {
		s.note("runs near these settings have failed")
	}
	if found.Forgone && !s.nearlyCertain(suggestion) {
		s.note("the model predicts better at settings that the data support less; explore to test those")
	}
	if s.aims() > 1 && len(found.Points) == 1 && found.Unmet == nil && s.goal.TradeOffs != 1 {
		s.note("these settings are the best for every aim at once, so there is no trade-off to choose")
	}
	if len(found.Points) > 1 {
		return nil
	}
	pushes := suggestion.Missed || first.aim == spec.Maximize || first.aim == spec.Minimize
	if ends := s.atEnds(found.Points[0]); len(ends) > 0 && pushes && s.from == nil {
		s.note("a wider range might do better, since these are at an end of theirs: %s", strings.Join(ends, ", "))
	}
	return s.noteSupport(found.Points[0])
}

// nearlyCertain reports whether the aim is a chance of passing, and the suggestion leaves little of it to gain.
func (s *study) nearlyCertain(suggestion *result.Suggestion) bool {
	const little = 0.02
	first, chance := s.wishes[0], suggestion.Mean[0]
	return s.latents[first.model].PassFail() &&
		(first.aim == spec.Maximize && chance > 1-little || first.aim == spec.Minimize && chance < little)
}

// isGuess reports whether an sd on the fitted scale is over half the results' spread. A chance is judged
// as itself, since near 0 or 1 a wide doubt on that scale hardly moves it.
func (f *latent) isGuess(mean, sd float64, t search.Target) bool {
	if f.PassFail() {
		return f.ToTarget(mean+sd)-f.ToTarget(mean-sd) > stat.StdDev(f.Rows.Targets(), nil)
	}
	return sd > t.Spread/2
}

// noteSupport tells of the first target whose prediction at a point is a guess.
func (s *study) noteSupport(x []float64) error {
	for k, t := range s.task.Targets {
		if len(t.Measured) == 0 {
			continue
		}
		means, variances, err := t.Model.Predict(search.Query{Points: [][]float64{x}}, true)
		if err != nil {
			return err
		}
		f := s.latents[s.wishes[k].model]
		if t.Flat() && len(t.Measured) > 1 {
			s.note("every result for %s is the same, so the data favor no settings; explore to spread out", f.Target())
			return nil
		}
		if f.isGuess(means[0], math.Sqrt(variances[0]), t) {
			s.note("the data say little about %s at these settings; measure it before you rely on it", f.Target())
			return nil
		}
		measured, y := f.Rows.Targets(), f.ToTarget(means[0])
		outside := y < slices.Min(measured) || y > slices.Max(measured)
		if outside && max(slices.Min(t.Measured)-means[0], means[0]-slices.Max(t.Measured)) > t.Spread/4 {
			s.note("the prediction of %s lies beyond the measured values, %.6g to %.6g; "+
				"measure it before you rely on it", f.Target(), slices.Min(measured), slices.Max(measured))
			return nil
		}
	}
	return nil
}

// atEnds names the inputs that range, and are at an end of their range.
func (s *study) atEnds(x []float64) (ends []string) {
	for c, axis := range s.Axes {
		switch name := s.schema.Inputs[c].Name; {
		case axis.Levels != nil || axis.Held():
		case x[c] == axis.Low:
			ends = append(ends, name+" (lowest)")
		case x[c] == axis.High:
			ends = append(ends, name+" (highest)")
		}
	}
	if len(ends) > prose.MostListed {
		return append(ends[:prose.MostListed], fmt.Sprint("and ", len(ends)-prose.MostListed, " more"))
	}
	return ends
}
