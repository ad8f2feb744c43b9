package compile

import (
	"maps"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/problem"
)

// Numbers returns each hyperparameter by its name, as a spec has it.
func (c *Candidate) Numbers() map[string]float64 {
	numbers, values := map[string]float64{}, c.Values()
	for name, slots := range c.Slots {
		numbers[name] = c.units[name].number(values[slots[0]])
	}
	return numbers
}

// Draws returns a problem under each of the spec's draws of the hyperparameters.
func (u *Setup) Draws(p *problem.Problem, count int) (draws []*problem.Problem, err error) {
	if len(u.Spec.Draws) == 0 {
		return nil, nil
	}
	c, err := u.Bind(Observed{Problem: p, Count: count}, u.Spec.Kernel, nil)
	if err != nil {
		return nil, err
	}
	var all [][]float64
	for _, name := range sortedKeys(u.Spec.Draws) {
		if c.Slots[name] == nil {
			known := slices.Sorted(maps.Keys(c.Slots))
			return nil, fault.Spec("draws: there is no %q; %s", name, names.Hint(name, known))
		}
		for k, number := range u.Spec.Draws[name] {
			if k == len(all) {
				all = append(all, p.Parameters())
			}
			for _, slot := range c.Slots[name] {
				all[k][slot] = c.units[name].parameter(number)
			}
		}
	}
	for _, parameters := range all {
		draws = append(draws, p.With(parameters))
	}
	return draws, nil
}
