package search

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/space"
)

var (
	// ErrNowhere says that no point of the space has a score.
	ErrNowhere = errors.New("no setting has a finite prediction")
	// errTaken says that every point with a score is barred.
	errTaken = errors.New("every setting is taken")
)

// optimizer maximizes objectives over a space.
type optimizer struct {
	space.Space
	ctx context.Context
	rng *rand.Rand
	// effort, up to 1, scales the number of points that are tried.
	effort float64
	// listed holds every point of a space that has few, and is otherwise nil.
	listed [][]float64
	// starts are promising points of the space, the best first.
	starts [][]float64
	// barred, unless nil, says which points may not be the answer.
	barred func(x []float64) bool
}

func newOptimizer(ctx context.Context, s space.Space, seed uint64, effort float64) optimizer {
	o := optimizer{Space: s, ctx: ctx, rng: rand.New(rand.NewPCG(seed, 3)), effort: effort}
	o.listed = s.List(o.scaled(4096, 512))
	return o
}

func (o optimizer) scaled(count, least int) int { return max(int(o.effort*float64(count)), least) }

func (o optimizer) allows(t trial) bool { return t.scored() && (o.barred == nil || !o.barred(t.x)) }

// maximize returns the best point that is not barred.
func (o optimizer) maximize(f objective) (trial, error) {
	trials, err := o.rank(f)
	if err != nil {
		return trial{}, err
	}
	return o.firstAllowed(trials)
}

func (o optimizer) firstAllowed(trials []trial) (trial, error) {
	if i := slices.IndexFunc(trials, o.allows); i >= 0 {
		return trials[i], nil
	}
	if len(trials) == 0 {
		return trial{}, space.ErrEmpty
	}
	if trials[0].scored() {
		return trial{}, errTaken
	}
	return trial{}, ErrNowhere
}

// rank surveys the space, climbs a little from several good points, and climbs on from the best of those. It
// returns every point that it kept, the best first.
func (o optimizer) rank(f objective) ([]trial, error) {
	trials, err := o.survey(f)
	if err != nil || o.listed != nil {
		return trials, err
	}
	peaks := trials
	for _, stage := range []struct{ climbers, steps int }{{o.scaled(8, 3), 5}, {o.scaled(2, 1), 200}} {
		peaks = o.spreadOut(peaks, stage.climbers)
		for i, start := range peaks {
			if peaks[i], err = o.climb(f, start, stage.steps); err != nil {
				return nil, err
			}
		}
		slices.SortStableFunc(peaks, bestFirst)
		trials = append(trials, peaks...)
	}
	slices.SortStableFunc(trials, bestFirst)
	return trials, nil
}

// survey scores the starts, random points, and points at several distances from the first starts and the best so far.
func (o optimizer) survey(f objective) ([]trial, error) {
	if o.listed != nil {
		return f.ranked(nil, o.listed)
	}
	size := min(128+96*len(o.Axes), 1024)
	points := slices.Clone(o.starts)
	for range o.scaled(size, 128) {
		points = append(points, o.Random(o.rng))
	}
	trials, err := f.ranked(nil, points)
	if err != nil || len(trials) == 0 {
		return nil, err
	}
	centers := slices.Clone(o.starts[:min(len(o.starts), 8)])
	for _, t := range trials[:min(len(trials), 8)] {
		centers = append(centers, t.x)
	}
	points = nil
	for i := range o.scaled(size/2, 64) {
		points = append(points, o.Near(centers[i%len(centers)], 0.3*math.Pow(0.01, o.rng.Float64()), o.rng))
	}
	return f.ranked(trials, points)
}

// ranked scores the points that are not nil, and sorts them in among some trials.
func (f objective) ranked(trials []trial, points [][]float64) ([]trial, error) {
	more, err := f.try(slices.DeleteFunc(slices.Clone(points), func(x []float64) bool { return x == nil }))
	if err != nil {
		return nil, err
	}
	trials = append(trials, more...)
	slices.SortStableFunc(trials, bestFirst)
	return trials, nil
}

// spreadOut picks the first trials that have a score and lie apart from those before them.
func (o optimizer) spreadOut(trials []trial, count int) (picked []trial) {
	var points [][]float64
	for _, t := range trials {
		if len(picked) < count && t.scored() && !o.Within(0.1, t.x, points) {
			picked, points = append(picked, t), append(points, t.x)
		}
	}
	return picked
}
