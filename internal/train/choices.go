package train

import (
	"context"
	"slices"
)

// tell records what the default chose.
func (d *draft) tell(context.Context) error {
	for _, line := range d.proposal.Choices(d.Spec) {
		if !slices.Contains(d.Record.Choices, line) { // an update keeps those that it has
			d.Record.Choices = append(slices.Clip(d.Record.Choices), line)
		}
	}
	return nil
}
