// Package serving answers a request for predictions, whether it came by HTTP or through a pipe:
// named options and a table go in, and named columns come out.
package serving

import (
	"context"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/source"
)

// Answer is the columns that follow a table's own, in the order of [Options.Names].
type Answer struct {
	Columns  [][]float64
	Warnings kernfit.Warnings
}

// Names returns the headings of the model's answer.
func (o *Options) Names(model *kernfit.Model) []string {
	return source.ResultNames(model.Target(), o.MeanOnly)
}

// Predict answers at each row of a table.
func (o *Options) Predict(
	ctx context.Context, model *kernfit.Model, t *kernfit.Table, more ...kernfit.Option,
) (Answer, error) {
	p, err := model.Predict(ctx, t, append(o.Library(), more...)...)
	if err != nil {
		return Answer{}, err
	}
	return Answer{source.Results(p, o.MeanOnly), p.Warnings}, nil
}
