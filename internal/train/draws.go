package train

import (
	"context"
	"maps"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/spec"
)

// drawsApply reports whether the rows are so few that the default's best hyperparameters are far from certain.
func (l *learner) drawsApply() bool {
	s, n := l.Spec, l.chosen().Problem.Len()
	exact := s.SolverName() == plan.Auto || s.SolverName() == plan.Cholesky
	plain := s.Gamma == nil && s.Tails == nil && s.Shape == nil && len(s.Unknowns()) == 0 && compile.PointsOnly(s)
	few := n <= min(plan.DrawnRows+plan.DrawnRowsPerInput*len(l.Dimensions), plan.MostDrawnRows)
	return l.given.Kernel == nil && l.given.Draws == nil && l.best != nil && exact && plain && few
}

// checkDraws refuses given draws that could not be used, since each takes an exact solve of all the observations.
func (d *draft) checkDraws(p *problem.Problem) error {
	const remedy = "those are for few rows, so leave them out"
	if len(d.given.Draws) == 0 {
		return nil
	}
	if solver := d.Spec.SolverName(); solver == plan.Sparse || solver == plan.Neighbors {
		return fault.Conflict("solver "+solver, "draws", remedy)
	}
	if d.Record.Rows > plan.MostFactoredLazily {
		return fault.Conflict(prose.Plural(d.Record.Rows, "row"), "draws", remedy)
	}
	_, err := d.Draws(p, d.Record.Rows)
	return err
}

// withDraws returns the learned spec at the center of some draws of its hyperparameters, and with those draws.
func (l *learner) withDraws(ctx context.Context) (spec.Spec, error) {
	draws, err := l.best.Draw(ctx, plan.Draws, l.options.Seed)
	if err != nil {
		return spec.Spec{}, err
	}
	byName := map[string]spec.Numbers{}
	for _, values := range draws[:plan.Draws] {
		// The learned spec numbers its kernels anew, once those that are turned off are gone.
		s := l.specAt(l.withNugget(values))
		setup, err := l.With(s)
		if err != nil {
			return s, err
		}
		c, err := setup.Bind(compile.Observed{Problem: l.observed, Count: l.Record.Rows}, s.Kernel, nil)
		if err != nil {
			return s, err
		}
		for name, number := range c.Numbers() {
			byName[name] = append(byName[name], number)
		}
	}
	constant := func(_ string, numbers spec.Numbers) bool { return slices.Min(numbers) == slices.Max(numbers) }
	maps.DeleteFunc(byName, constant)
	central := l.specAt(l.withNugget(draws[plan.Draws]))
	central.Draws = byName
	return central, nil
}
