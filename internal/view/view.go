// Package view holds what the report and the explore page both draw: a model's inputs as its rows show them,
// scales that the data support, and curves at the resolution that the model needs.
package view

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/names"
)

// View is a model of one target, made ready for drawing. It is safe for concurrent use.
type View struct {
	Model *kernfit.Model
	// Summary is nil for a model that has not been judged.
	Summary *kernfit.Summary
	// Inputs are those in use, the most important first.
	Inputs []*Input
	// Measured is the target in each row. Low and High span it, or are equal where no row shows the function.
	Measured  []float64
	Low, High float64
	// Scale is that of the target's axes.
	Scale Scale
	// Outcomes are the words for 0 and 1, if the target is one of two. A prediction is then the chance of the second.
	Outcomes []string
	// Indirect is set if the rows are means of the function. They then lie at no point, and do not show its range.
	Indirect bool

	options []kernfit.Option
	// spread is the sd of the rows' targets on that scale.
	spread float64
}

// New describes a model by some of its rows, with the inputs in use and the target. The summary
// may be nil. The options go to every prediction.
func New(model *kernfit.Model, summary *kernfit.Summary, rows *kernfit.Table, options ...kernfit.Option) *View {
	v := &View{Model: model, Summary: summary, options: options}
	spec := model.Spec()
	v.Scale.Wraps = names.Index(model.Target(), spec.Angles) >= 0
	v.Indirect = spec.Measures != nil
	if spec.Noise.Distribution == "bernoulli" {
		v.Outcomes = append(model.TargetField().Levels, "0", "1")[:2]
	}
	columns := map[string]kernfit.Column{}
	for _, column := range rows.Columns {
		columns[column.Name] = column
	}
	for index, described := range model.Inputs() {
		if described.Unused {
			continue
		}
		column := columns[described.Name]
		if names.Index(described.Name, spec.Measures.Inputs()) >= 0 {
			column = kernfit.Column{Numbers: slices.Repeat([]float64{math.NaN()}, rows.Len())}
		}
		in := newInput(described, column)
		in.Index, in.Periods = index, periods(spec.Kernel, in.Name)
		in.Axis = inputScale(spec, described)
		v.Inputs = append(v.Inputs, in)
	}
	if summary != nil {
		v.rank(summary.Importance)
	}
	v.measure(columns[model.Target()].Numbers)
	return v
}

// Input returns the input of a name, or nil.
func (v *View) Input(name string) *Input {
	for _, in := range v.Inputs {
		if in.Name == name {
			return in
		}
	}
	return nil
}

// IsChance reports whether a prediction is the chance of an outcome.
func (v *View) IsChance() bool { return v.Outcomes != nil }

func (v *View) rank(importance []kernfit.Importance) {
	shares := map[string]float64{}
	for _, in := range importance {
		shares[in.Input] = in.Share
	}
	for _, in := range v.Inputs {
		in.Share = shares[in.Name]
	}
	slices.SortStableFunc(v.Inputs, func(a, b *Input) int { return cmp.Compare(b.Share, a.Share) })
}

// Setting gives inputs a coordinate each. One that it leaves out is at its typical setting.
type Setting map[*Input]float64

// Of returns an input's coordinate.
func (s Setting) Of(in *Input) float64 {
	if coordinate, given := s[in]; given {
		return coordinate
	}
	return in.Typical
}

// With returns a copy in which one input is moved.
func (s Setting) With(in *Input, coordinate float64) Setting {
	moved := Setting{}
	maps.Copy(moved, s)
	moved[in] = coordinate
	return moved
}

// Varied gives some inputs a coordinate for each row, equally many to each.
type Varied map[*Input][]float64

// Table returns rows in which some inputs vary and the others are held. If none varies, it has one row.
func (v *View) Table(held Setting, varied Varied) *kernfit.Table {
	t, rows := &kernfit.Table{Name: "the picture's points"}, 1
	for _, coordinates := range varied {
		rows = len(coordinates)
	}
	for _, in := range v.Inputs {
		coordinates, varies := varied[in]
		if !varies {
			coordinates = slices.Repeat([]float64{held.Of(in)}, rows)
		}
		t.Columns = append(t.Columns, in.cells(coordinates))
	}
	return t
}

// Predict returns the prediction at the rows of [View.Table]. An angle is turned to lie among those measured.
func (v *View) Predict(
	ctx context.Context, held Setting, varied Varied, options ...kernfit.Option,
) (*kernfit.Prediction, error) {
	p, err := v.Model.Predict(ctx, v.Table(held, varied), slices.Concat(v.options, options)...)
	if err != nil {
		return nil, err
	}
	v.Turn(p, func(int) float64 { return (v.Low + v.High) / 2 })
	return p, nil
}

// Known returns the values that are finite.
func Known(values []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}
