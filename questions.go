package kernfit

import (
	"context"
	"maps"

	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/question"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
)

// Questions to a model, and their answers. Packages [spec] and [result] describe each.
type (
	Variation    = spec.Variation
	Distribution = spec.Distribution
	Outcome      = result.Outcome
	Sensitivity  = result.Sensitivity
	SobolIndex   = result.SobolIndex
	Interaction  = result.Interaction
	Cells        = result.Cells
)

// Normal returns a normal distribution.
func Normal(mean, sd float64) Distribution {
	return Distribution{Family: "normal", Parameters: [2]float64{mean, sd}}
}

// LogNormal returns the distribution whose natural logarithm is normal, with this mean and sd.
func LogNormal(mean, sd float64) Distribution {
	return Distribution{Family: "lognormal", Parameters: [2]float64{mean, sd}}
}

// Uniform returns a uniform distribution.
func Uniform(low, high float64) Distribution {
	return Distribution{Family: "uniform", Parameters: [2]float64{low, high}}
}

// ChanceAbove has [Model.Predict] and [Model.Propagate] give the chance of a value greater than a threshold.
func ChanceAbove(threshold float64) Option {
	return particular("ChanceAbove", func(s *settings) { s.Above = &threshold })
}

// ChanceBelow is [ChanceAbove] for a value less than a threshold.
func ChanceBelow(threshold float64) Option {
	return particular("ChanceBelow", func(s *settings) { s.Below = &threshold })
}

// OverCell has [Model.Predict] describe the function's mean over a box around each row, which is block kriging. The
// box has a size along each of some inputs, in days for a date. Its error bars and chances leave out the noise.
func OverCell(sizes map[string]float64) Option {
	own := map[string]float64{}
	maps.Copy(own, sizes)
	return particular("OverCell", func(s *settings) { s.Cell = own })
}

// chancing names the options of a call that can also give chances.
var chancing = append([]string{"ChanceAbove", "ChanceBelow"}, predicting...)

func (s settings) effort() model.Effort {
	return model.Effort{Memory: s.Memory, Seed: s.Seed, MostPoints: s.mostPoints}
}

// Propagate returns the mean result when the inputs scatter, and the chances that [ChanceAbove] and [ChanceBelow] ask.
func (m *Model) Propagate(ctx context.Context, v Variation, options ...Option) (*Outcome, error) {
	ctx, one, s, err := m.begin(ctx, options, chancing...)
	if err != nil {
		return nil, err
	}
	return question.Propagate(ctx, one, v, s.Request, s.Question, s.effort())
}

// Sobol returns each input's share in the variance of the function, when the inputs scatter independently.
func (m *Model) Sobol(ctx context.Context, v Variation, options ...Option) (*Sensitivity, error) {
	ctx, one, s, err := m.begin(ctx, options)
	if err != nil {
		return nil, err
	}
	return question.Sobol(ctx, one, v, s.effort())
}

// schema has the inputs of all the targets, which may have been measured on different rows.
func (m *Model) schema() *dataset.Schema {
	schema := m.first().Schema
	for _, one := range m.targets[1:] {
		schema = schema.Including(one.Schema)
	}
	return schema
}

// Ahead returns a table to predict at: so many steps after the last row, at the data's own step. The series runs along
// the one date or number that at does not hold. Each level of a category that is not held has its own rows.
func (m *Model) Ahead(steps int, at map[string]any) (*Table, error) {
	return question.Ahead(m.schema(), m.targets, steps, at)
}

// Cells covers a region with cells of one size, in the inputs' own units, as the pixels of a map do.
func (m *Model) Cells(r Region, size float64) (*Cells, error) {
	return question.Cells(m.schema(), m.first().Spec.Sphere, r, size)
}
