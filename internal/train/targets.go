package train

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/spec"
)

// targets is one call of FitAll.
type targets struct {
	Settings
	data frame.Data
	// specs holds one for each target, then one for each other column that some target follows.
	specs  []spec.Spec
	models []*model.Model
	begun  []bool
}

// FitAll learns a model of each of a spec's targets. One may follow others, as the spec says or where that helps.
func FitAll(ctx context.Context, data frame.Data, given spec.Spec, s Settings) ([]*model.Model, error) {
	t := &targets{Settings: s, data: data, specs: given.Split()}
	count := len(t.specs)
	if err := t.addFollowed(); err != nil {
		return nil, err
	}
	t.models, t.begun = make([]*model.Model, len(t.specs)), make([]bool, len(t.specs))
	for k := range t.specs {
		if err := t.fit(ctx, k); err != nil {
			return nil, err
		}
	}
	if err := t.share(ctx, count); err != nil {
		return nil, err
	}
	return t.models[:count], nil
}

func (t *targets) index(target string) int {
	return slices.IndexFunc(t.specs, func(s spec.Spec) bool { return s.Target == target })
}

// spelled returns a column's name as the table has it, if any target follows another by name.
func (t *targets) spelled(name string) string {
	if t.data == nil || !slices.ContainsFunc(t.specs, func(s spec.Spec) bool { return len(s.Related) > 0 }) {
		return name
	}
	if at := names.Index(name, t.data.Headings()); at >= 0 && name != "" {
		return t.data.Headings()[at]
	}
	return name
}

// addFollowed finds each related column. One that is no target gets the default, and is no input.
func (t *targets) addFollowed() error {
	var known, others []string
	for k, s := range t.specs {
		t.specs[k].Target = t.spelled(s.Target)
		known = append(known, t.specs[k].Target)
	}
	for k, s := range t.specs {
		if len(s.Related) == 0 {
			continue
		}
		if s.Target == "" || t.data == nil {
			return fault.Spec("related needs a table, and the name of the target")
		}
		t.specs[k].Related = spec.Related{}
		for _, name := range s.Related.Names() {
			at := names.Index(name, known)
			if at < 0 {
				at, known, others = len(known), append(known, t.spelled(name)), append(others, t.spelled(name))
			}
			if at != k {
				t.specs[k].Related[known[at]] = s.Related[name]
			}
		}
	}
	if len(others) == 0 {
		return nil
	}
	first := t.specs[0]
	wanted, err := dataset.WantedColumns(first, t.data.Headings())
	ignored := slices.Clone(first.Ignore)
	for _, column := range wanted {
		ignored = append(ignored, column.Name)
	}
	for _, name := range others {
		t.specs = append(t.specs, spec.Spec{
			Target: name, Inputs: first.Inputs, Categorical: first.Categorical, Sphere: first.Sphere,
			Angles: first.Angles, Ignore: ignored,
		})
	}
	for k, s := range t.specs {
		own := slices.DeleteFunc(slices.Concat(s.Ignore, others), func(name string) bool { return name == s.Target })
		t.specs[k].Ignore = slices.Compact(slices.Sorted(slices.Values(own)))
	}
	return err
}

// fit learns target k, after those that it follows.
func (t *targets) fit(ctx context.Context, k int) error {
	s := t.specs[k]
	if t.models[k] != nil {
		return nil
	}
	if t.begun[k] {
		return fault.Spec("related: %s would follow itself by way of another; let only one of them follow", s.Target)
	}
	t.begun[k] = true
	for _, name := range s.Related.Names() {
		if err := t.fit(ctx, t.index(name)); err != nil {
			return err
		}
	}
	m, err := Fit(ctx, t.data, s, t.following(t.models))
	if err != nil && len(t.specs) > 1 {
		return fmt.Errorf("%s: %w", s.Target, err)
	}
	t.models[k] = m
	return err
}

// following returns the settings under which a spec can follow some models.
func (s Settings) following(models []*model.Model) Settings {
	s.related = map[string]compile.Fitted{}
	for _, m := range models {
		if m != nil {
			s.related[m.Target()] = m
		}
	}
	return s
}

// UpdateAll adds rows to the models of some targets, and to those that they follow. Where there are several, the
// rows need not measure them all.
func UpdateAll(ctx context.Context, models []*model.Model, data frame.Data, s Settings) ([]*model.Model, error) {
	if len(models) == 1 && len(models[0].Related) == 0 {
		m, err := Update(ctx, models[0], data, s)
		return []*model.Model{m}, err
	}
	u := &updates{Settings: s, data: data, done: map[*model.Model]*model.Model{}}
	next, err := u.all(ctx, models)
	if err == nil && !u.added {
		return nil, fault.Data("there is no complete row to add, for any target")
	}
	return next, err
}

// updates is one call of UpdateAll.
type updates struct {
	Settings
	data  frame.Data
	done  map[*model.Model]*model.Model
	added bool
}

func (u *updates) all(ctx context.Context, models []*model.Model) (next []*model.Model, err error) {
	for _, m := range models {
		if u.done[m] == nil {
			followed, err := u.all(ctx, m.Followed())
			if err != nil {
				return nil, err
			}
			if u.done[m], err = u.one(ctx, m, u.following(followed)); err != nil {
				return nil, fmt.Errorf("%s: %w", m.Target(), err)
			}
		}
		next = append(next, u.done[m])
	}
	return next, nil
}

func (u *updates) one(ctx context.Context, m *model.Model, s Settings) (*model.Model, error) {
	none, err := m.Encoder.Unmeasured(ctx, u.data)
	if err != nil {
		return nil, err
	}
	if m, err = refollow(ctx, m, s); err != nil {
		return nil, err
	}
	if none == nil {
		u.added = true
		return Update(ctx, m, u.data, s)
	}
	parts, before := m.Parts, endOf(m)
	parts.Checked = m.Diagnostics()
	if none.Unmeasured.Len() > 0 {
		parts.Unmeasured = m.Unmeasured.Join(after(before, none.Unmeasured))
	}
	parts.Record.Sources = append(slices.Clone(m.Record.Sources), source(none.Name, before+none.Seen))
	return model.New(parts)
}

// refollow solves a model again, beside new models of the targets that it follows.
func refollow(ctx context.Context, m *model.Model, s Settings) (*model.Model, error) {
	if len(m.Related) == 0 {
		return m, nil
	}
	if m.Rows.Len() < m.Record.Rows {
		return nil, fault.Conflict("an update", "related, in a model that keeps only some rows",
			"fit all the data again")
	}
	return solveAgain(ctx, m, s)
}

// solveAgain fits the learned spec of a model that holds all its rows, and keeps its record.
func solveAgain(ctx context.Context, m *model.Model, s Settings) (*model.Model, error) {
	d, err := newDraft(m.Spec, m.Schema, m.Rows.WithSites(nil), m.Record.Rows, s)
	if err != nil {
		return nil, err
	}
	if d.options.StayExact = true; m.Posterior.Solver() == plan.Sparse { // it keeps any units that it has gained
		d.options.Centers = max(d.options.Centers, m.Posterior.Network().Units.Len)
	}
	solved, err := d.run(ctx)
	if err != nil {
		return nil, err
	}
	parts := m.Parts
	parts.Setup, parts.Posterior, parts.Rows, parts.Checked = solved.Setup, solved.Posterior, solved.Rows, nil
	parts.Record.Scale = solved.Record.Scale
	return model.New(parts)
}

// withRelated returns a spec that also follows another target.
func withRelated(s spec.Spec, target, scale string) spec.Spec {
	related := spec.Related{target: scale}
	maps.Copy(related, s.Related)
	s.Related = related
	return s
}

// ShardAll returns a part for each of some targets.
func ShardAll(ctx context.Context, models []*model.Model, data frame.Data, s Settings) ([]*model.Model, error) {
	var parts []*model.Model
	for _, m := range models {
		part, err := Shard(ctx, m, data, s.following(m.Followed()))
		if err != nil && len(models) > 1 {
			return nil, fmt.Errorf("%s: %w", m.Target(), err)
		}
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}
