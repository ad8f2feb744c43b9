package search

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/acquire"
	"github.com/kernfit/kernfit/internal/problem"
)

// Batch is the runs to make next.
type Batch struct {
	// Points has fewer runs than were asked for only if the space has no more that are new.
	Points [][]float64
	// Spreading says that the results point nowhere yet, so the runs only fill gaps.
	Spreading bool
	// Settled says that no run is expected to gain much, and Hopeless that none is likely to meet the limits.
	Settled, Hopeless bool
}

// Repeated is the distance within which a run repeats one whose result is known.
const Repeated = 2e-4

// exploration is a search for the next runs.
type exploration struct {
	*search
	known [][]float64 // the runs that were measured or that failed
	// taken lists the runs that await a result, and believed those of them that are treated as known.
	taken, believed [][]float64
	// merits holds those of the known and believed runs that meet the limits.
	merits [][]float64
	// strict holds the beliefs of the models themselves, where guides do the choosing.
	strict objective
	// shortlist holds the points to choose among, where a whole search would cost too much.
	shortlist [][]float64
}

// Explore returns the next runs, each of the greatest expected gain if the pending runs and those before it come out
// as predicted. It reports the share that is done.
func (t *Task) Explore(ctx context.Context, count int, report func(done float64)) (Batch, error) {
	s, err := t.begin(ctx)
	if err != nil {
		return Batch{}, err
	}
	e := &exploration{search: s, known: slices.Concat(s.measured(), t.Failed), taken: slices.Clone(t.Pending)}
	e.strict = e.objective(nil, 0, nil)
	for m, target := range e.targets {
		if target.Guide != nil {
			e.targets[m].Model = target.Guide
		}
	}
	apart := max(min(0.01, 0.25/float64(count+len(t.Pending))), Repeated)
	e.barred = func(x []float64) bool { return e.Within(apart, x, e.taken) || e.Within(Repeated, x, e.known) }
	batch := Batch{Spreading: e.dropFlatTargets()}
	if err := e.recall(); err != nil {
		return Batch{}, err
	}
	for len(batch.Points) < count {
		x, err := e.next(&batch, len(batch.Points) == 0)
		if errors.Is(err, errTaken) {
			break
		} else if err != nil {
			return Batch{}, err
		}
		batch.Points, e.taken = append(batch.Points, x), append(e.taken, x)
		if err := e.believe([][]float64{x}); err != nil {
			return Batch{}, err
		}
		report(float64(len(batch.Points)) / float64(count))
	}
	return batch, nil
}

// dropFlatTargets stops steering by targets whose results are all equal, since their models are sure of what they
// cannot know. It reports whether that leaves no aim, or a limit with no way toward it.
func (e *exploration) dropFlatTargets() (lost bool) {
	aims, steers := len(e.aimed), false
	e.aimed = slices.DeleteFunc(e.aimed, func(m int) bool { return e.targets[m].Flat() })
	for m, t := range e.targets {
		if t.Flat() {
			lost = lost || t.excess(t.Measured[0]) > 0
			e.targets[m].Aim, e.targets[m].Least, e.targets[m].Most = nil, math.Inf(-1), math.Inf(1)
		}
		steers = steers || e.targets[m].limited()
	}
	return lost || len(e.aimed) == 0 && (aims > 0 || !steers)
}

// recall finds the merits to improve on. They are the predictions at the rows, which noise flatters less than the
// measurements. A row outside the space counts where it lands inside, less one sd.
func (e *exploration) recall() error {
	trials, err := e.predict(e.starts)
	if err != nil {
		return err
	}
	for _, t := range trials {
		doubt := 1.0
		if e.Within(Repeated, t.x, e.rows) {
			doubt = 0
		}
		e.count(t.results, doubt)
	}
	const mostBelieved = 200
	return e.believe(e.taken[max(len(e.taken)-mostBelieved, 0):])
}

// count adds a run's merits, less so many sds, if it meets the limits.
func (e *exploration) count(results []acquire.Normal, doubt float64) {
	if !e.feasible(results) {
		return
	}
	merits := make([]float64, len(e.aimed))
	for k, m := range e.aimed {
		t := e.targets[m]
		if merits[k] = t.merit(results[m].Mean) - doubt*results[m].SD; t.Aim.Sign == 0 {
			merits[k] = min(merits[k], -hitTolerance*t.Spread)
		}
	}
	e.merits = append(e.merits, merits)
}

// believe takes some runs to have come out as predicted.
func (e *exploration) believe(points [][]float64) error {
	trials, err := e.predict(points)
	for _, t := range trials {
		e.believed = append(e.believed, t.x)
		if x := slices.Clone(t.x); e.Project(x) && e.Distance(x, t.x) < 0.01 {
			e.count(t.results, 0)
		}
	}
	return err
}

// floor is the merit below which an aim's own limit rules a result out, or -Inf.
func (t Target) floor() float64 {
	if t.Aim == nil || t.Aim.Sign == 0 {
		return math.Inf(-1)
	}
	return min(t.Aim.Merit(t.Least), t.Aim.Merit(t.Most))
}

// front returns the trade-offs to improve on. Where an aim has no limit, its reference lies a little beyond the
// front's worst merit, so that a run which extends the front gains too.
func (e *exploration) front() *acquire.Front {
	aims, spreads := e.aims()
	merits := acquire.Undominated(e.merits)
	reference := beyondWorst(merits, spreads, 0.2)
	for k, m := range e.aimed {
		t := e.targets[m]
		switch {
		case !math.IsInf(t.floor(), -1):
			reference[k] = t.floor()
			if len(merits) > 0 { // from a limit far away, only the ends of the front would count
				reference[k] = max(t.floor(), beyondWorst(merits, spreads, 1)[k])
			}
		case len(merits) == 0: // any run that meets the limits is a gain
			worst := t.merit(0)
			if len(t.Measured) > 0 {
				worst = min(t.merit(slices.Min(t.Measured)), t.merit(slices.Max(t.Measured)))
			}
			reference[k] = worst - t.Spread
		}
	}
	return acquire.NewFront(aims, merits, reference, spreads)
}

// logChance is the log of the chance that the function meets every limit. With floors false it leaves out those
// that the front's reference already accounts for.
func (e *exploration) logChance(results []acquire.Normal, floors bool) (sum float64) {
	for m, t := range e.targets {
		if t.Aim != nil && !floors && t.Aim.Sign > 0 {
			t.Least = math.Inf(-1)
		} else if t.Aim != nil && !floors && t.Aim.Sign < 0 {
			t.Most = math.Inf(1)
		}
		if t.limited() {
			sum += results[m].LogChance(t.Least, t.Most)
		}
	}
	return sum
}

// gain returns the log of the expected gain: on the front, times the chance of meeting the limits.
func (e *exploration) gain() formula {
	if len(e.aimed) == 0 {
		return func(results []acquire.Normal) float64 { return e.logChance(results, true) }
	}
	front, aimed := e.front(), make([]acquire.Normal, len(e.aimed))
	return func(results []acquire.Normal) float64 {
		for k, m := range e.aimed {
			aimed[k] = results[m]
		}
		return front.LogGain(aimed) + e.logChance(results, false)
	}
}

// logWorth is the log of the mean discount on the measurements of a run, for what their noise would drown. Several
// aims get none, since a run that fills a gap in the front is a gain however surely it is predicted.
func (e *exploration) logWorth(results []acquire.Normal) float64 {
	if len(e.aimed) > 1 {
		return 0
	}
	sum, count := 0.0, 0.0
	for m, t := range e.targets {
		if len(t.Rows) > 0 && !t.Flat() {
			// Noise under a hundredth of the spread is as likely the model's misfit, which a run would mend.
			noise := max(t.Noise-1e-4*t.Spread*t.Spread, 0)
			sum, count = sum+math.Exp(results[m].LogWorth(noise)), count+1
		}
	}
	if count == 0 {
		return 0
	}
	return math.Log(sum / count)
}

// next chooses one run. The first of a batch also tells what there is left to gain.
func (e *exploration) next(batch *Batch, first bool) ([]float64, error) {
	if batch.Spreading {
		return e.widestGap(e.anywhere(64))
	}
	gain := e.gain()
	score := func(results []acquire.Normal) float64 { return gain(results) + e.logWorth(results) }
	trials, err := e.rankGivenPending(score)
	if err != nil {
		return nil, err
	}
	best, err := e.firstAllowed(trials)
	if err != nil || !first {
		return best.x, err
	}
	if len(e.merits) == 0 {
		batch.Hopeless = e.logChance(best.results, true) < math.Log(0.01)
	} else if len(e.taken) == 0 {
		if batch.Settled, err = e.settled(gain, best, trials); err != nil {
			return nil, err
		}
	}
	return e.challenge(best, trials[0])
}

// rankGivenPending ranks points as if the believed runs were known. That takes joint covariances, which a large model
// or a long list can afford only for a shortlist: the best of one survey that takes no account of those runs.
func (e *exploration) rankGivenPending(score formula) ([]trial, error) {
	const tolerance, longList, mostBelieved = 1e-4, 4096, 32
	if len(e.believed) == 0 || e.effort >= 0.5 && len(e.listed) <= longList {
		return e.rank(e.objective(score, tolerance, e.believed))
	}
	if e.shortlist = slices.DeleteFunc(e.shortlist, e.barred); len(e.shortlist) < 16 {
		trials, err := e.survey(e.objective(score, tolerance, nil))
		if err != nil {
			return nil, err
		}
		e.shortlist = nil
		for _, t := range trials {
			if len(e.shortlist) < e.scaled(256, 48) && !e.Within(0.01, t.x, e.shortlist) && e.allows(t) {
				e.shortlist = append(e.shortlist, t.x)
			}
		}
		if e.shortlist == nil {
			return trials, nil
		}
	}
	latest := e.believed[max(len(e.believed)-mostBelieved, 0):]
	return e.objective(score, tolerance, latest).ranked(nil, e.shortlist)
}

// settled reports whether the gain to expect is slight: under a thousandth of the spread, or a fiftieth of the noise.
// That must hold at the best trial, and by the models themselves at a sample of all. It takes enough rows for a model
// to be believed.
func (e *exploration) settled(gain formula, best trial, trials []trial) (bool, error) {
	if len(e.aimed) == 0 {
		return false, nil
	}
	slight := math.Log(1e-3)
	for _, m := range e.aimed {
		t := e.targets[m]
		if len(t.Rows) < 4*e.Dimension()+4 {
			return false, nil
		}
		size := t.Spread
		if len(e.aimed) == 1 {
			size = max(size, 20*math.Sqrt(t.Noise))
		}
		slight += t.Aim.LogUnits(best.results[m].Mean, size)
	}
	if !(gain(best.results) < slight) {
		return false, nil
	}
	points := [][]float64{best.x}
	for _, i := range problem.Spaced(problem.Span(0, len(trials)), 128) {
		points = append(points, trials[i].x)
	}
	e.strict.score = gain
	judged, err := e.strict.try(points)
	return !slices.ContainsFunc(judged, func(t trial) bool { return t.score >= slight && e.allows(t) }), err
}
