package kernfit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
)

// Update returns the model with more rows, and with its hyperparameters kept. An
// exact model equals a fresh fit of [Model.Spec] to all the rows, and computes
// only the new rows of its factor. A sparse one keeps its units.
func (m *Model) Update(ctx context.Context, data Data, options ...Option) (updated *Model, err error) {
	defer recovered(&err)
	ctx, s, err := settle(ctx, m.memory, options)
	spec := m.setup.spec
	if err = cmp.Or(err, refuse(data == nil, "there is no table"),
		refuse(spec.Noise.Covariance != nil, "the noise covariance does not cover new rows; fit again with the larger matrix")); err != nil {
		return nil, err
	}
	if sparse, ok := m.posterior.(*posterior.Sparse); ok {
		return m.sum(ctx, sparse, data, s, m)
	}
	schema := m.setup.schema.clone()
	e, left := newEncoder(schema, &spec, true), gaps{}
	limit := int(min(s.memory/int64(32*m.rows.Dim), 1<<31-1))
	columns, sampled, err := e.load(ctx, data, limit, s.seed)
	if err = cmp.Or(err, refuse(sampled, "the new rows do not fit in memory; raise --memory, or fit all the data again")); err != nil {
		return nil, err
	}
	if _, err := e.screen(columns, nil); err != nil {
		return nil, err
	}
	added := gather(schema, columns, e.complete(columns, &left))
	if added.Len == 0 {
		return nil, errors.Join(errors.New("there is no complete row to add"), noteAsError(left.note(schema.Unit)))
	}
	last := slices.Max(append(slices.Clone(m.rows.Column(m.rows.Dim-1)), -1))
	for i := range added.Len {
		added.Column(added.Dim - 1)[i] += last + 1
	}
	schema.widenTo(added)
	updated = &Model{rows: m.rows.join(added), memory: s.memory, record: record{Rows: m.Rows() + added.Len, Scale: 1, Notes: left.note(schema.Unit)}}
	if updated.setup, err = newSetup(spec, schema, updated.rows.points(), updated.Rows()); err != nil {
		return nil, err
	}
	updated.setup.bulk = m.setup.bulk
	if unused := schema.unused(); len(unused) > 0 {
		updated.note("still left out: %s; if any of them now matters, fit all the data again", strings.Join(unused, ", "))
	}
	o := posterior.Options{Solver: spec.solver(), Neighbors: spec.Neighbors, Memory: s.memory, Seed: s.seed}
	o.StayExact = true
	if spec.student() {
		if _, err := updated.learn(ctx, o); err != nil {
			return nil, err
		}
	}
	// Only where the old observations keep their place and their noise does the old factor hold.
	unchanged := !spec.student() && spec.Density == nil && spec.Tails == nil && (spec.Gamma == nil || spec.Gamma.Value == 0)
	if exact, ok := m.posterior.(*posterior.Exact); ok && unchanged && slices.Min(exact.Data().Source) > problem.Slope {
		o.Extends = exact
	}
	return updated, updated.solve(ctx, o, "")
}
