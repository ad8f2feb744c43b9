package train

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/levels"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/prose"
)

// updateSparse adds rows to a network, which gains units where they lie beyond the reach of its own. It has
// only the sums of its old rows, so it cannot learn again, and refuses rows that its kernel cannot follow.
func updateSparse(ctx context.Context, m *model.Model, data frame.Data, s Settings) (*model.Model, error) {
	if err := checkSummable(m); err != nil {
		return nil, err
	}
	grown, sample, err := survey(ctx, m, data, s)
	if err != nil {
		return nil, err
	}
	gained := 0
	if m.Record.Pieces == nil { // a part keeps the units that it shares with the other parts
		if grown, gained, err = withUnitsFor(ctx, grown, sample, s); err != nil {
			return nil, err
		}
	}
	next, err := sum(ctx, grown, data, s, grown)
	if err != nil {
		return nil, err
	}
	// The sums keep each row's first site, and the old density. Among few rows that is rough, and all are at hand.
	rough := next.Rows.Sites() != nil || next.Spec.Density != nil
	if rough && next.Rows.Len() == next.Record.Rows && next.Record.Pieces == nil {
		if next, err = solveAgain(ctx, next, s); err != nil {
			return nil, err
		}
	}
	parts := next.Parts
	if gained > 0 {
		parts.Record.Notes = append(parts.Record.Notes,
			"the network gained "+prose.Plural(gained, "unit")+", for new rows that lie beyond the reach of its own")
	}
	if passed := beyondBounds(m, sample, withValues(sample, next.Spec.Strays)); len(passed) > 0 {
		unbounded := parts.Spec
		unbounded.Bounds = nil
		if parts.Setup, err = parts.With(unbounded); err != nil {
			return nil, err
		}
		parts.Record.Choices = without(parts.Record.Choices, "bounds")
		parts.Record.Notes = append(parts.Record.Notes, fmt.Sprintf("dropped the bounds of %s, which it passes at %s",
			m.Target(), sample.Lines(m.Schema.LineUnit, passed)))
	}
	c, err := checkSummed(ctx, m, next, sample)
	switch {
	case err != nil:
		return nil, err
	case len(c.odd) > 0 && m.Spec.Calibration != nil:
		return nil, c.refusal(m, sample)
	case len(c.odd) > 0:
		parts.Record.Notes = append(parts.Record.Notes,
			c.finding(m, sample, c.odd)+"; they are added under the numbers that the spec gives")
	}
	return model.New(parts)
}

// survey returns an even sample of some data, and the model with any new levels of theirs in its schema.
func survey(ctx context.Context, m *model.Model, data frame.Data, s Settings) (*model.Model, dataset.Rows, error) {
	sample, novel := newEvenSample(m.Rows.WithSites(nil)), false
	_, err := m.Encoder.Stream(ctx, data, func(rows dataset.Rows) error {
		sample.add(rows)
		novel = novel || len(unseenIn(m.Schema, rows)) > 0
		return nil
	})
	if err != nil || !novel || m.Record.Pieces != nil {
		return m, sample.prune(), err
	}
	added, err := dataset.LoadMore(ctx, data, m.Schema, m.Spec, 0, s.Memory)
	if _, tooMany := errors.AsType[*fault.MemoryError](err); tooMany {
		return m, sample.prune(), nil
	} else if err != nil {
		return nil, dataset.Rows{}, err
	}
	parts := m.Parts
	if parts.Setup, err = compile.New(m.Spec, added.Schema, m.Reference); err != nil {
		return nil, dataset.Rows{}, err
	}
	sample = newEvenSample(sample.rows)
	sample.add(added.Rows)
	m, err = model.New(parts)
	return m, sample.prune(), err
}

// unseenIn lists the categories of which some rows have a level that the schema lacks.
func unseenIn(schema *dataset.Schema, rows dataset.Rows) (names []string) {
	for _, c := range schema.Used() {
		in := schema.Inputs[c]
		if in.Kind == frame.Categorical && slices.Contains(rows.Inputs.Column(c), levels.Unseen) {
			names = append(names, in.Name)
		}
	}
	return names
}

// withUnitsFor returns a sparse model with units for those of some rows that its own miss, and how many it gained.
func withUnitsFor(ctx context.Context, m *model.Model, rows dataset.Rows, s Settings) (*model.Model, int, error) {
	sparse := m.Posterior.(*posterior.Sparse)
	if rows.Len() == 0 {
		return m, 0, nil
	}
	p, err := m.Observe(rows)
	if err != nil {
		return nil, 0, err
	}
	units := sparse.Network().Units.Len
	most := min(max(units, plan.LeastUnits), plan.MostUnits)
	for most > 0 && plan.SparseBytes(units+most) > s.Memory {
		most /= 2
	}
	grown, err := sparse.Grow(ctx, sparse.Data().Observing(p.Slice(0, rows.Len())), most, s.Seed)
	if err != nil || grown == sparse {
		return m, 0, err
	}
	parts := m.Parts
	parts.Posterior, parts.Checked = grown, nil
	m, err = model.New(parts)
	return m, grown.Network().Units.Len - units, err
}

// checkSummed finds the odd ones among some rows that a network has taken in: those that it
// still misses by far, or all of them if they have pulled it off its old rows.
func checkSummed(ctx context.Context, old, next *model.Model, rows dataset.Rows) (c check, err error) {
	if rows.Len() == 0 || old.Rows.Len() < leastScreened || old.Spec.Measures != nil {
		return c, nil
	}
	list, err := surprises(ctx, next, rows)
	if err != nil {
		return c, err
	}
	sizes := make([]float64, len(list))
	for i, s := range list {
		if !slices.Contains(next.Spec.Strays, rows.Targets()[i]) {
			sizes[i] = s.sds / 2 // noisier rows do a network no harm
		}
	}
	if c.odd = oddOnes(sizes); len(c.odd) > 0 {
		return c, nil
	}
	var squares [2]float64
	for k, m := range []*model.Model{old, next} {
		list, err := surprises(ctx, m, old.Rows.Sample(plan.CheckedRows/3))
		if err != nil {
			return c, err
		}
		for _, s := range list {
			squares[k] += s.sds * s.sds / float64(len(list))
		}
	}
	if squares[1] > 3*max(squares[0], 1) {
		c.odd = problem.Span(0, rows.Len())
	}
	return c, nil
}
