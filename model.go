package kernfit

import (
	"context"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/names"
)

// Model is a fitted function with its uncertainty. It is immutable and safe for concurrent use.
//
// A model of several targets is a list of models of one each, which [Model.Each] and
// [Model.For] return. Its methods that predict or judge one target return an error,
// and those that only describe one describe the first.
type Model struct{ targets []*model.Model }

func (m *Model) first() *model.Model { return m.targets[0] }

// only returns the model of the one target.
func (m *Model) only() (*model.Model, error) {
	if len(m.targets) > 1 {
		return nil, fault.Argument("this is about one target, and the model has %s; choose one",
			strings.Join(m.Targets(), ", "))
	}
	return m.first(), nil
}

// begin starts a call about one target, which takes some particular options.
func (m *Model) begin(
	ctx context.Context, options []Option, takes ...string,
) (context.Context, *model.Model, settings, error) {
	ctx, s, err := apply(ctx, m.first().Memory, options, takes...)
	if err != nil {
		return ctx, nil, s, err
	}
	one, err := m.only()
	return ctx, one, s, err
}

// Target returns the name of the column that the model predicts.
func (m *Model) Target() string { return m.first().Target() }

// Targets returns the names of all the columns that it predicts.
func (m *Model) Targets() (list []string) {
	for _, one := range m.targets {
		list = append(list, one.Target())
	}
	return list
}

// Each returns a model for each target.
func (m *Model) Each() (models []*Model) {
	for k := range m.targets {
		models = append(models, &Model{m.targets[k : k+1]})
	}
	return models
}

// For returns the model of one target.
func (m *Model) For(target string) (*Model, error) {
	k := names.Index(target, m.Targets())
	if k < 0 {
		return nil, fault.Column(target, "the model has no target %q; %s", target, names.Hint(target, m.Targets()))
	}
	return m.Each()[k], nil
}

// Spec returns the spec with all that was learned written in. Fitting it to the same rows gives the same model.
func (m *Model) Spec() Spec {
	if len(m.targets) == 1 {
		return m.first().Spec.Clone()
	}
	s := Spec{Targets: m.Targets(), Each: map[string]Spec{}}
	for _, one := range m.targets {
		s.Each[one.Target()] = one.Spec.Clone()
	}
	return s
}

func cloned(in Input) Input {
	in.Levels = slices.Clone(in.Levels)
	return in
}

// Inputs returns the coordinates of a point, in order.
func (m *Model) Inputs() (inputs []Input) {
	for _, in := range m.first().Schema.Inputs {
		inputs = append(inputs, cloned(in))
	}
	return inputs
}

// TargetField describes the target's column. For pass or fail, its Levels are the words for 0 and 1, if it has words.
func (m *Model) TargetField() Input { return cloned(m.first().Schema.Target().Input) }

// Fields lists the columns that a prediction of any target reads: the inputs in use,
// then those that a table may lack: the rows' sds, and inputs that never varied.
// A reader of files takes their kinds from here.
func (m *Model) Fields() (fields []Field) {
	for _, one := range m.targets {
		read := one.Schema.Fields(dataset.SD)
		for _, c := range one.Schema.Constants() {
			read = append(read, one.Schema.Inputs[c].Field)
		}
		for _, field := range read {
			if !slices.ContainsFunc(fields, func(f Field) bool { return f.Name == field.Name }) {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

// Rows returns the number of rows that the model was fitted to.
func (m *Model) Rows() int { return m.first().Record.Rows }

// Table returns the training rows that the model keeps, in the order of the data:
// the inputs in use, then the target. A sparse model keeps a sample.
func (m *Model) Table() *Table {
	one := m.first()
	kept := one.Kept()
	slices.SortStableFunc(kept, func(i, j int) int { return one.Rows.Order(i) - one.Rows.Order(j) })
	return one.Table(kept)
}

// Sources returns the names of the tables that were fitted, and then added, without their folders.
func (m *Model) Sources() (list []string) {
	for _, source := range m.first().Record.Sources {
		list = append(list, source.Name)
	}
	return list
}

// Solver names the solver that was used.
func (m *Model) Solver() string { return m.first().Posterior.Solver() }

// Notes tell what fitting left out or decided by itself, a sentence each. With several targets, each names its own.
func (m *Model) Notes() (notes []string) {
	if len(m.targets) == 1 {
		return slices.Clone(m.first().Record.Notes)
	}
	for _, one := range m.targets {
		for _, note := range one.Record.Notes {
			notes = append(notes, one.Target()+": "+note)
		}
	}
	return notes
}

// Diagnosed reports whether the model holds its held-out results already. If not,
// the first call of [Model.Summary] or [Model.HeldOut] can cost as much as the fit.
func (m *Model) Diagnosed() bool {
	return !slices.ContainsFunc(m.targets, func(one *model.Model) bool { return one.Diagnostics() == nil })
}
