package kernfit

import (
	"context"

	"github.com/kernfit/kernfit/internal/design"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
)

// What to look for, and what was found. Packages [spec] and [result] describe each.
type (
	Aim        = spec.Aim
	Goal       = spec.Goal
	Limit      = spec.Limit
	Objective  = spec.Objective
	Suggestion = result.Suggestion
)

// The aims.
const (
	Maximize = spec.Maximize
	Minimize = spec.Minimize
	Hit      = spec.Hit
)

// Suggest returns the settings that best meet a goal, for any of the model's targets. It charges each setting for
// the variance of its prediction, so it prefers those that the data support. To explore, it seeks the greatest
// expected improvement, clear of the runs that are pending or that failed. The same [Seed] gives the same answer.
func (m *Model) Suggest(ctx context.Context, goal Goal, options ...Option) (*Suggestion, error) {
	ctx, s, err := apply(ctx, m.first().Memory, options, predicting...)
	if err != nil {
		return nil, err
	}
	return design.Suggest(ctx, m.targets, goal, s.Request, s.Seed)
}
