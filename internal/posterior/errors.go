package posterior

import (
	"context"

	"github.com/kernfit/kernfit/internal/problem"
)

// Misses returns what the values of some observations exceed a posterior's mean by.
func Misses(ctx context.Context, post Posterior, p *problem.Problem) ([]float64, error) {
	means, _, err := post.Predict(ctx, p.Quantities, false)
	for i := range means {
		means[i] = p.Values[i] - means[i]
	}
	return means, err
}

// SquaredErrors returns the posterior mean of the square of each observation's
// own error. Among many observations, the square of its residual is near enough.
func SquaredErrors(ctx context.Context, p *problem.Problem, o Options) ([]float64, error) {
	const few = 3000
	if p.Len() > few {
		post, _, err := Solve(ctx, p, o)
		if err != nil {
			return nil, err
		}
		squares, err := Misses(ctx, post, p)
		for i := range squares {
			squares[i] *= squares[i]
		}
		return squares, err
	}
	e, err := solveDirect(ctx, p, Auto, o.Memory)
	if err != nil {
		return nil, err
	}
	d := e.direct.Peek()
	defer d.Release()
	squares, variances, err := d.LeaveOneOut(ctx)
	for i, residual := range squares {
		own := p.Noise.Own(i)
		share := own / max(variances[i], own, 1e-300)
		squares[i] = share*share*residual*residual + own*(1-share)
	}
	return squares, err
}
