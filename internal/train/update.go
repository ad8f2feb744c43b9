package train

import (
	"context"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/posterior"
)

// Update returns the model with more rows, and with its hyperparameters kept.
func Update(ctx context.Context, m *model.Model, data frame.Data, s Settings) (*model.Model, error) {
	if m.Spec.Noise.Covariance != nil {
		return nil, fault.Conflict("an update", "a noise covariance",
			"that does not cover new rows, so fit again with the larger matrix")
	}
	if _, sparse := m.Posterior.(*posterior.Sparse); sparse {
		return sum(ctx, m, data, s, m)
	}
	added, err := dataset.LoadMore(ctx, data, m.Schema, m.Spec, m.Rows.Len(), s.Memory)
	if err != nil {
		return nil, err
	}
	before := endOf(m)
	rows := m.Rows.WithSites(nil).Join(after(before, added.Rows))
	d, err := newDraft(m.Spec, added.Schema, rows, m.Record.Rows+added.Rows.Len(), s)
	if err != nil {
		return nil, err
	}
	d.Unmeasured = m.Unmeasured.Join(after(before, added.Unmeasured))
	d.Record.Notes, d.Record.Choices = added.Gaps.Notes(added.Schema.LineUnit), m.Record.Choices
	d.Record.Sources = append(slices.Clone(m.Record.Sources), source(added.Name, before+added.Seen))
	if unused := added.Schema.Unused(); len(unused) > 0 {
		d.note("still left out: %s; if any of them now matters, fit all the data again", strings.Join(unused, ", "))
	}
	d.options.StayExact, d.options.Extends = true, extensible(m)
	return d.run(ctx)
}

// endOf returns the order that the next row will have.
func endOf(m *model.Model) int {
	if sources := m.Record.Sources; len(sources) > 0 {
		return sources[len(sources)-1].End
	}
	return 0
}

// after returns rows whose order follows that of so many others.
func after(before int, rows dataset.Rows) dataset.Rows {
	order := slices.Clone(rows.Columns[dataset.Order])
	floats.AddConst(float64(before), order)
	return rows.With(dataset.Order, order)
}

// extensible returns the posterior if its factor still holds after an update, which
// is only where its observations keep their place and their noise.
func extensible(m *model.Model) *posterior.Exact {
	s := m.Spec
	exact, ok := m.Posterior.(*posterior.Exact)
	unchanged := m.Rows.Sites() == nil && s.Density == nil && s.Tails == nil && (s.Gamma == nil || s.Gamma.Value == 0)
	if !ok || !unchanged || !exact.Data().OnlyRows() || s.Measures != nil {
		return nil
	}
	return exact
}
