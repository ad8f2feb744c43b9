package diagnose

import (
	"context"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/result"
)

// HeldOut returns training rows in the order of the data, and the prediction of each from the others.
func HeldOut(ctx context.Context, m *model.Model, r model.Request) (*frame.Table, *result.Prediction, error) {
	held, err := m.HeldOut(ctx)
	if err != nil {
		return nil, nil, err
	}
	return inOrder(m, held, r)
}

// HeldApart is HeldOut for predictions that were made without each row's like.
func HeldApart(ctx context.Context, m *model.Model, r model.Request) (*frame.Table, *result.Prediction, error) {
	validated, err := m.Validate(ctx)
	if err != nil {
		return nil, nil, err
	}
	return inOrder(m, validated.HeldOut, r)
}

func inOrder(m *model.Model, held model.HeldOut, r model.Request) (*frame.Table, *result.Prediction, error) {
	order := m.Rows.Subset(held.Rows).InOrder()
	latents := problem.Pick(held.Latents, order)
	for i := range latents {
		if r.WithoutNoise {
			latents[i].Noise = 0
		}
	}
	return m.Table(problem.Pick(held.Rows, order)), m.Describe(latents, r), nil
}
