package learn

import (
	"context"
	"maps"
	"math"
)

// Part is some parameters that a model can do without, such as those of a cycle.
type Part struct {
	Name string
	// Penalty is the evidence that it must bring, so that chance seldom adds it.
	Penalty float64
	// Loss, if not nil, must also be less with it than without.
	Loss Loss
	// Slack is the share by which it may be more, or if negative must be less. Strong evidence widens it.
	Slack float64
	// Late says that it can lead a search astray, so every other start is at first without it.
	Late bool
	// Noisy says that it may only stand in for noise, which needs some steps to take its place.
	Noisy bool
}

// slack returns the Slack under some gain in evidence per observation.
func (p Part) slack(gain float64) float64 { return min(p.Slack, 0) + max(p.Slack, 0)*max(1, 10*gain) }

// penalty is that of the parts that are on.
func (c *Candidate) penalty() (sum float64) {
	for _, part := range c.Parts {
		if !c.off[part.Name] {
			sum += part.Penalty
		}
	}
	return sum
}

// without returns the result with a part turned off, and the other numbers as they are.
func (r *Result) without(part string) *Result {
	candidate := *r.candidate
	candidate.off = map[string]bool{part: true}
	maps.Copy(candidate.off, r.candidate.off)
	next, own := &Result{r.Index, &candidate, r.search.Clone()}, []int{}
	for i, free := range candidate.Free {
		if free.Part == part {
			own = append(own, i)
		}
	}
	next.search.ForgetCurvature(own)
	return next
}

// withoutLateParts returns a start with those turned off.
func (r *Result) withoutLateParts() *Result {
	for _, part := range r.candidate.Parts {
		if part.Late {
			r = r.without(part.Name)
		}
	}
	for i, free := range r.candidate.Free {
		if r.candidate.off[free.Part] {
			r.search.X[i] = free.toSearch(free.Off)
		}
	}
	return r
}

// admitLateParts turns them on, and goes on from there.
func (r *run) admitLateParts(ctx context.Context, at sample) error {
	if len(r.candidate.off) == 0 {
		return nil
	}
	candidate := *r.candidate
	candidate.off, r.candidate = nil, &candidate
	at.steps /= 2
	return r.descend(ctx, at, math.Inf(1))
}

// prune turns off each part that does not bring its penalty, once the other numbers have had some steps
// to make up for it, or that does not win on held-out rows.
func (r *run) prune(ctx context.Context, at sample) (*run, error) {
	at.tolerance, at.steps, at.pace = max(at.tolerance, 0.2), 6, 0
	for _, part := range r.candidate.Parts {
		simpler := &run{r.without(part.Name), r.rows}
		useless, err := r.yieldsTo(ctx, simpler, part, at)
		if err != nil {
			return nil, err
		}
		if useless {
			r = simpler
		}
	}
	return r, nil
}

// yieldsTo reports whether a run does no better with a part than a simpler one does without.
func (r *run) yieldsTo(ctx context.Context, simpler *run, part Part, at sample) (bool, error) {
	cost, finish, err := simpler.objective(ctx, at)(simpler.search.X)
	if err != nil {
		return false, err
	}
	// plain is a loss of evidence that the other numbers seldom make up.
	plain := 10 + float64(at.rows())/50
	needed := cost > r.search.Cost+plain && part.Loss == nil && !part.Noisy
	if simpler.search.Cost = cost; cost <= r.search.Cost || needed {
		return cost <= r.search.Cost, finish(nil)
	}
	if err := finish(nil); err != nil {
		return false, err
	}
	rival := r.search.Cost
	if part.Loss != nil || part.Noisy {
		rival, at.steps = math.Inf(1), 10
	}
	if err := simpler.descend(ctx, at, rival); err != nil || simpler.search.Cost <= r.search.Cost || part.Loss == nil {
		return simpler.search.Cost <= r.search.Cost, err
	}
	// The judges are the stage's compact blocks, which are as dense as the rows, and a sample from everywhere.
	var with, without float64
	for _, judges := range append([][]int{r.candidate.Problem.Sample(800)}, at.groups[1:]...) {
		richer, err := r.loss(ctx, part.Loss, judges)
		if err != nil {
			return false, err
		}
		poorer, err := simpler.loss(ctx, part.Loss, judges)
		if err != nil {
			return false, err
		}
		with, without = with+richer, without+poorer
	}
	gain := (simpler.search.Cost - r.search.Cost) / float64(at.rows())
	return without*(1+part.slack(gain)) <= with, nil
}
