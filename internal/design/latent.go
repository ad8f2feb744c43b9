package design

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/levels"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/search"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// unite returns the schema of every input of some models, with all their levels and the range of all their runs.
func unite(models []*model.Model) *dataset.Schema {
	schema := &dataset.Schema{MatrixWidth: models[0].Schema.MatrixWidth, Columns: models[0].Schema.Columns[:1]}
	for _, m := range models {
		own := m.Schema.Clone()
		own.Widen(m.Unmeasured)
		own.Widen(m.Strays)
		for _, in := range own.Inputs {
			c := names.Index(in.Name, schema.InputNames())
			switch {
			case c < 0:
				schema.Inputs = append(schema.Inputs, in)
			case schema.Inputs[c].Unused:
				schema.Inputs[c] = in
			case !in.Unused:
				joint := &schema.Inputs[c]
				joint.Min, joint.Max = min(joint.Min, in.Min), max(joint.Max, in.Max)
				if joint.Kind == frame.Categorical {
					joint.Levels = levelsOf(slices.Concat(joint.Levels, in.Levels))
					joint.Max = float64(len(joint.Levels) - 1)
				}
			}
		}
	}
	return schema
}

// latent is one model's function on its fitted scale, at points of the united schema. It is a [search.Model].
type latent struct {
	*model.Model
	ctx context.Context
	// columns holds the model's own column for each united input, or -1 if it has no use for that.
	columns []int
	// own and united translate the codes of each category, to the model's and from them.
	own, united [][]float64
	smooth      []bool
}

func newLatent(ctx context.Context, m *model.Model, schema *dataset.Schema) *latent {
	count := len(schema.Inputs)
	f := &latent{Model: m, ctx: ctx, columns: slices.Repeat([]int{-1}, count)}
	f.own, f.united, f.smooth = make([][]float64, count), make([][]float64, count), make([]bool, count)
	for _, k := range m.Schema.Used() {
		in := m.Schema.Inputs[k]
		c := names.Index(in.Name, schema.InputNames())
		if f.columns[c] = k; in.Kind == frame.Categorical {
			all := schema.Inputs[c].Levels
			f.own[c], f.united[c] = codesOf(all, in.Levels), codesOf(in.Levels, all)
		}
	}
	middle := make([]float64, count)
	for c, in := range schema.Inputs {
		middle[c] = math.Floor((in.Min + in.Max) / 2)
	}
	for c, k := range f.columns {
		if k >= 0 && f.own[c] == nil {
			slope := f.functionals(search.Query{Points: [][]float64{middle}, Along: []int{c}})
			f.smooth[c] = m.CheckSmooth(slope) == nil
		}
	}
	return f
}

// codesOf returns the code of each label among some levels.
func codesOf(labels, among []string) []float64 {
	dictionary, codes := levels.New(among, false), make([]float64, len(labels))
	for i, label := range labels {
		codes[i] = dictionary.Code(label)
	}
	return codes
}

// translate looks up a category's code. Anything else, such as a number or an unseen level, stays as it is.
func translate(v float64, codes []float64) float64 {
	if v >= 0 && v < float64(len(codes)) {
		return codes[int(v)]
	}
	return v
}

// points returns united points as the model's own.
func (f *latent) points(list [][]float64) kernel.Points {
	points := functional.NewPoints(len(list), len(f.Schema.Inputs))
	for c, k := range f.columns {
		if k < 0 {
			continue
		}
		for i, x := range list {
			points.Column(k)[i] = translate(x[c], f.own[c])
		}
	}
	return points
}

// runs returns the model's own points as united ones. An input that only other models use is blank.
func (f *latent) runs(points kernel.Points, schema *dataset.Schema) [][]float64 {
	count := len(f.columns)
	list, cells := make([][]float64, points.Len), make([]float64, points.Len*count)
	for i := range list {
		list[i] = cells[i*count:][:count:count]
		for c, k := range f.columns {
			if k >= 0 {
				list[i][c] = translate(points.At(i, k), f.united[c])
			} else if !schema.Inputs[c].Unused {
				list[i][c] = math.NaN()
			}
		}
	}
	return list
}

func (f *latent) functionals(q search.Query) functional.Set {
	points := f.points(q.Points)
	set := functional.At(points)
	for _, c := range q.Along {
		slope := points.Slice(points.Len-1, points.Len)
		slope.Derivative = []int{f.columns[c]}
		set.Parts, set.Len = append(set.Parts, functional.Part{Points: slope, First: set.Len}), set.Len+1
	}
	return set
}

// Predict implements search.Model.
func (f *latent) Predict(q search.Query, withVariance bool) (means, variances []float64, err error) {
	return f.Moments(f.ctx, f.functionals(q), withVariance, nil)
}

// Covariance implements search.Model.
func (f *latent) Covariance(q search.Query) (dense.Matrix, error) {
	return f.Model.Covariance(f.ctx, f.functionals(q))
}

// Smooth implements search.Model.
func (f *latent) Smooth(along []int) bool {
	return !slices.ContainsFunc(along, func(c int) bool { return !f.smooth[c] })
}

// target returns the model's target, with no aim or limit yet.
func (f *latent) target(schema *dataset.Schema) search.Target {
	t := search.Target{
		Model: f, Least: math.Inf(-1), Most: math.Inf(1), Noise: f.Noise(),
		Rows: f.runs(f.Rows.Inputs, schema), Measured: make([]float64, f.Rows.Len()),
	}
	t.Quantile = f.Predictive.Function().Standard.FromNormal
	f.Likelihood.Values(t.Measured, f.Rows.Targets())
	// A model of facts alone has no rows to take a spread from.
	t.Spread = 1
	for _, values := range [][]float64{f.Posterior.Data().Values, t.Measured} {
		if len(values) > 1 && slices.Min(values) < slices.Max(values) {
			t.Spread = stat.StdDev(values, nil)
		}
	}
	return t
}

// place returns a value of the target on the fitted scale. One that the model cannot reach is put far beyond its rows.
func (f *latent) place(y float64, t search.Target) float64 {
	z, scale := f.FromTarget(y), f.Scale()
	if math.Abs(z) < math.Inf(1) && y >= scale.Min && y <= scale.Max {
		return z
	}
	return beyond(t, math.Copysign(1, y-f.ToTarget(beyond(t, 0))))
}

// ideal returns the bound on the fitted scale that an aim cannot pass, or nil if there is none.
func (f *latent) ideal(aim spec.Aim) *float64 {
	bound, ok := map[spec.Aim]float64{spec.Maximize: f.Scale().Max, spec.Minimize: f.Scale().Min}[aim]
	if z := f.FromTarget(bound); ok && stats.Finite(bound) && stats.Finite(z) {
		return &z
	}
	return nil
}

// beyond returns a value far above a target's rows, far below them, or for a sign of 0 among them.
func beyond(t search.Target, sign float64) float64 {
	if len(t.Measured) == 0 {
		return sign * 1e6 * t.Spread
	}
	return t.Measured[0] + sign*1e6*t.Spread
}

// guide returns the model that steers experiments. It has no draws of the hyperparameters, which cost several times as
// much and steer no better. Nor is it widened by calibration: one surprise among few rows can widen every interval
// tenfold, which would send each experiment to a corner.
func (f *latent) guide() (*latent, error) {
	parts, setup, calibration, guide := f.Parts, *f.Setup, f.Spec.Calibration.Factors(), *f
	calibration.Function, calibration.Noise = min(calibration.Function, 1), min(calibration.Noise, 1)
	setup.Spec.Draws, setup.Spec.Calibration, parts.Setup = nil, &calibration, &setup
	var err error
	guide.Model, err = model.New(parts)
	return &guide, err
}

// domain lists the boxes of the model's kernels, by united column.
func (f *latent) domain() []compile.Box {
	boxes := f.Boxes()
	for i, box := range boxes {
		boxes[i].Column = slices.Index(f.columns, box.Column)
	}
	return boxes
}

// cost is roughly the number of multiplications behind one mean and variance.
func (f *latent) cost() float64 {
	units, perInput := 3000.0, 1.0 // about as costly as a prediction from neighbors
	if network := f.Posterior.Network(); network != nil {
		units = float64(network.Units.Len)
	}
	if len(f.Boxes()) > 0 {
		perInput = 1e5 // each value of the kernel sums a series at each node of an integral
	}
	return units * (units + perInput*float64(len(f.Schema.Used())))
}
