package posterior

import (
	"context"

	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
)

// Residuals returns what the values of some observations exceed a posterior's mean by.
func Residuals(ctx context.Context, post Posterior, p *problem.Problem) ([]float64, error) {
	means, _, err := post.Predict(ctx, p.Quantities, false)
	for i := range means {
		means[i] = p.Values[i] - means[i]
	}
	return means, err
}

// Cavities returns a posterior and, for each observation, what its value exceeds its prediction from
// the others by, and the variance of that. Among many observations one has little
// pull, so its residual and its own noise are near enough.
func Cavities(
	ctx context.Context, p *problem.Problem, o Options,
) (post Posterior, residuals, variances []float64, err error) {
	if p.Len() > plan.CheckedRows {
		post, _, err = Solve(ctx, p, o)
		if err != nil {
			return nil, nil, nil, err
		}
		residuals, err = Residuals(ctx, post, p)
		_, variances = p.Diagonals()
		return post, residuals, variances, err
	}
	e, err := solveDirect(ctx, p, plan.Direct, o.Memory)
	if err != nil {
		return nil, nil, nil, err
	}
	residuals, variances, err = e.direct.Peek().LeaveOneOut(ctx)
	return e, residuals, variances, err
}
