package kernfit

import (
	"context"

	"github.com/kernfit/kernfit/internal/design"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
)

// The settings at which a run can be made, and a table of runs. Packages [spec] and [result] describe each.
type (
	Choices    = spec.Choices
	Plan       = spec.Plan
	Relation   = spec.Relation
	Sum        = spec.Sum
	Assumption = result.Assumption
	Habit      = result.Habit
	Runs       = result.Runs
)

// The relations.
const (
	Equal   = spec.Equal
	AtMost  = spec.AtMost
	AtLeast = spec.AtLeast
)

// The habits.
const (
	WholeNumbers = result.WholeNumbers
	LogScale     = result.LogScale
	Shares       = result.Shares
)

// Design returns a first set of runs, which needs no model. They spread evenly over the allowed settings, with
// levels balanced, in random order. The same [Seed] gives the same runs.
func Design(ctx context.Context, p Plan, options ...Option) (*Runs, error) {
	ctx, s, err := apply(ctx, defaultMemory(), options)
	if err != nil {
		return nil, err
	}
	return design.First(ctx, p, s.Seed)
}
