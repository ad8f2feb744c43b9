package kernfit

import (
	"context"
	"fmt"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/train"
)

// Fit learns a model from data and a spec. The data may be nil if the spec has facts.
func Fit(ctx context.Context, data Data, spec Spec, options ...Option) (*Model, error) {
	ctx, s, err := apply(ctx, defaultMemory(), options)
	if err != nil {
		return nil, err
	}
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	targets, err := train.FitAll(ctx, data, spec.Clone(), s.Settings)
	if err != nil {
		return nil, err
	}
	return &Model{targets}, nil
}

// Update returns the model with more rows. Where the model predicts them as well as it claims, it keeps
// its hyperparameters: an exact one then equals a fresh fit of [Model.Spec] to all the rows, and computes
// only the new rows of its factor. Otherwise it leaves out a stray, learns again, gains units or refuses,
// and its notes say which.
func (m *Model) Update(ctx context.Context, data Data, options ...Option) (*Model, error) {
	return m.feed(ctx, data, options, train.UpdateAll)
}

// Shard returns a part: the sums of one piece of data over the units and
// hyperparameters of a sparse model. The model's own rows are not in it. A part
// is a usable model, and [Merge] adds parts up.
func (m *Model) Shard(ctx context.Context, data Data, options ...Option) (*Model, error) {
	return m.feed(ctx, data, options, train.ShardAll)
}

type feeder func(context.Context, []*model.Model, Data, train.Settings) ([]*model.Model, error)

// feed makes a new model of each target's and some data.
func (m *Model) feed(ctx context.Context, data Data, options []Option, feed feeder) (*Model, error) {
	ctx, s, err := apply(ctx, m.first().Memory, options)
	if err != nil {
		return nil, err
	}
	if data == nil {
		return nil, fault.Argument("there is no table")
	}
	targets, err := feed(ctx, m.targets, data, s.Settings)
	if err != nil {
		return nil, err
	}
	return &Model{targets}, nil
}

// remake returns a model with the same targets. An error names its target, where there are several.
func (m *Model) remake(target func(k int) (*model.Model, error)) (*Model, error) {
	next := &Model{}
	for k, old := range m.targets {
		one, err := target(k)
		if err != nil && len(m.targets) > 1 {
			return nil, fmt.Errorf("%s: %w", old.Target(), err)
		}
		if err != nil {
			return nil, err
		}
		next.targets = append(next.targets, one)
	}
	return next, nil
}

// Merge adds parts of one model, in any grouping, into a part that has all their rows.
func Merge(ctx context.Context, parts []*Model, options ...Option) (*Model, error) {
	if len(parts) == 0 {
		return nil, fault.Argument("there are no parts to merge")
	}
	for i, part := range parts {
		if part == nil || len(part.targets) != len(parts[0].targets) {
			return nil, &PartError{Index: i, Cause: "is no part of the same model as the others"}
		}
	}
	ctx, s, err := apply(ctx, parts[0].first().Memory, options)
	if err != nil {
		return nil, err
	}
	return parts[0].remake(func(k int) (*model.Model, error) {
		own := make([]*model.Model, len(parts))
		for i, part := range parts {
			own[i] = part.targets[k]
		}
		return train.Merge(ctx, own, s.Settings)
	})
}
