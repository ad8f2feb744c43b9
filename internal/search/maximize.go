package search

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
)

// ErrNowhere says that no point of the space has a score.
var ErrNowhere = errors.New("no setting has a finite prediction")

// objective scores a batch of points. A score that is not finite rules its point out.
type objective func(points [][]float64) ([]float64, error)

// trial is a point with its score. Points are never changed once they are scored.
type trial struct {
	x     []float64
	score float64
}

func (t trial) scored() bool { return !math.IsInf(t.score, -1) }

// bestOf returns the first of the best trials.
func bestOf(trials []trial) trial {
	best := trial{score: math.Inf(-1)}
	for _, t := range trials {
		if t.score > best.score {
			best = t
		}
	}
	return best
}

func bestFirst(a, b trial) int { return cmp.Compare(b.score, a.score) }

// try scores points, in batches of bounded size.
func (f objective) try(points [][]float64) ([]trial, error) {
	trials := make([]trial, 0, len(points))
	for batch := range slices.Chunk(points, 4096) {
		scores, err := f(batch)
		if err != nil {
			return nil, err
		}
		for i, score := range scores {
			if math.IsNaN(score) || math.IsInf(score, 1) {
				score = math.Inf(-1)
			}
			trials = append(trials, trial{batch[i], score})
		}
	}
	return trials, nil
}

// tryEach scores the points that each climber asks for, all together.
func (f objective) tryEach(climbers []*climber, ask func(i int) [][]float64) ([][]trial, error) {
	asked, answers := make([][][]float64, len(climbers)), make([][]trial, len(climbers))
	for i := range climbers {
		asked[i] = ask(i)
	}
	trials, err := f.try(slices.Concat(asked...))
	for i := 0; err == nil && i < len(asked); i++ {
		answers[i], trials = trials[:len(asked[i])], trials[len(asked[i]):]
	}
	return answers, err
}

// optimizer maximizes objectives over a space.
type optimizer struct {
	Space
	rng *rand.Rand
	// effort, up to 1, scales the number of points that are tried.
	effort float64
}

func (o optimizer) scaled(count, least int) int { return max(int(o.effort*float64(count)), least) }

// maximize surveys the space, climbs a little from many good points, and climbs on from the best few.
func (o optimizer) maximize(f objective, starts [][]float64) (trial, error) {
	trials, err := o.survey(f, starts)
	if err != nil {
		return trial{}, err
	}
	var climbers []*climber
	for _, t := range o.spreadOut(trials, o.scaled(min(24, 200/len(o.Axes)), 3), 0.1) {
		climbers = append(climbers, &climber{trial: t, space: o.Space, radius: widestRadius})
	}
	if len(climbers) == 0 {
		return trial{}, ErrNowhere
	}
	for _, stage := range []struct{ rounds, kept int }{{6, 5}, {12, 1}} {
		if err := o.climb(f, climbers, stage.rounds); err != nil {
			return trial{}, err
		}
		slices.SortStableFunc(climbers, func(a, b *climber) int { return bestFirst(a.trial, b.trial) })
		climbers = climbers[:min(len(climbers), stage.kept, (len(climbers)+1)/2)]
	}
	return o.finish(f, climbers[0])
}

// survey scores the starts, random points, and points at several distances from the first starts and the best so far.
func (o optimizer) survey(f objective, starts [][]float64) ([]trial, error) {
	points := slices.Clone(starts)
	for range o.scaled(1536, 128) {
		points = append(points, o.random(o.rng))
	}
	trials, err := f.try(points)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(trials, bestFirst)
	centers := slices.Clone(starts[:min(len(starts), 8)])
	for _, t := range trials[:8] {
		centers = append(centers, t.x)
	}
	points = nil
	for i := range o.scaled(768, 64) {
		points = append(points, o.near(centers[i%len(centers)], 0.3*math.Pow(0.01, o.rng.Float64()), o.rng))
	}
	more, err := f.try(points)
	trials = append(trials, more...)
	slices.SortStableFunc(trials, bestFirst)
	return trials, err
}

// spreadOut picks the first trials that have a score and lie apart from those before them.
func (o optimizer) spreadOut(trials []trial, count int, apart float64) (picked []trial) {
	for _, t := range trials {
		if len(picked) < count && t.scored() && !slices.ContainsFunc(picked, func(p trial) bool { return o.distance(p.x, t.x) < apart }) {
			picked = append(picked, t)
		}
	}
	return picked
}

// shortlist surveys the space under one objective, and returns a stand-in for
// maximize that only chooses among the best points of that survey.
func (o optimizer) shortlist(f objective, starts [][]float64, choices int) (func(objective, [][]float64) (trial, error), error) {
	trials, err := o.survey(f, starts)
	var points [][]float64
	for _, t := range o.spreadOut(trials, 64+2*choices, 0.1/float64(choices)) {
		points = append(points, t.x)
	}
	return func(f objective, _ [][]float64) (trial, error) {
		trials, err := f.try(points)
		best := bestOf(trials)
		if err == nil && !best.scored() {
			err = ErrNowhere
		}
		return best, err
	}, err
}

// climb advances the climbers in step, so that their points are scored together.
func (o optimizer) climb(f objective, climbers []*climber, rounds int) error {
	for range rounds {
		if climbers = slices.DeleteFunc(slices.Clone(climbers), (*climber).done); len(climbers) == 0 {
			break
		}
		polls, err := f.tryEach(climbers, func(i int) [][]float64 { return climbers[i].poll(o.rng) })
		if err != nil {
			return err
		}
		lines, err := f.tryEach(climbers, func(i int) [][]float64 { return climbers[i].line(polls[i]) })
		if err != nil {
			return err
		}
		for i, k := range climbers {
			k.advance(polls[i], lines[i])
		}
	}
	return nil
}

// finish climbs to the top, then tries every level of the large categories, and climbs again if one is better.
func (o optimizer) finish(f objective, k *climber) (trial, error) {
	for range 3 {
		if err := o.climb(f, []*climber{k}, o.scaled(80, 30)); err != nil {
			return trial{}, err
		}
		top := k.score
		for c, axis := range o.Axes {
			if !axis.Categorical || axis.width() < polledLevels {
				continue
			}
			trials, err := f.try(relabeled(k.x, c, axis, math.MaxInt, o.rng))
			if err != nil {
				return trial{}, err
			}
			k.advance(trials, nil)
		}
		if k.score == top {
			break
		}
	}
	return k.trial, nil
}

// refine climbs from one point.
func (o optimizer) refine(f objective, x []float64) (trial, error) {
	start, err := f.try([][]float64{x})
	if err != nil {
		return trial{}, err
	}
	k := &climber{trial: start[0], space: o.Space, radius: widestRadius / 64}
	if k.scored() {
		err = o.climb(f, []*climber{k}, o.scaled(80, 30))
	}
	return k.trial, err
}
