package train

import (
	"context"
	"fmt"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/spec"
)

// FitAll learns a model of each of a spec's targets.
func FitAll(ctx context.Context, data frame.Data, given spec.Spec, s Settings) (models []*model.Model, err error) {
	specs := given.Split()
	for _, one := range specs {
		m, err := Fit(ctx, data, one, s)
		if err != nil && len(specs) > 1 {
			return nil, fmt.Errorf("%s: %w", one.Target, err)
		}
		if err != nil {
			return nil, err
		}
		models = append(models, m)
	}
	return models, nil
}
