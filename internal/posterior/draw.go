package posterior

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
)

// ForDrawing returns the posterior whose correlations a draw of many quantities should have. One that is too large to
// factor takes each covariance from other rows, and in a smooth draw their small disagreements would show as ripples.
// But there a sample of the rows, with less noise, says all that they do. It stands in if its variances are the same.
func ForDrawing(ctx context.Context, post Posterior, q problem.Quantities) (Posterior, error) {
	const probes, tolerance = 64, 1.25
	var locate func(context.Context) (*locality, error)
	switch post := post.(type) {
	case *Neighbors:
		locate = post.locality
	case *Exact:
		if post.Nearby {
			locate = post.locality
		}
	}
	n := post.Data().Len()
	if locate == nil || n <= plan.StandInRows {
		return post, nil
	}
	l, err := locate(ctx)
	if err != nil {
		return nil, err
	}
	sample := problem.Spaced(problem.Span(0, n), plan.StandInRows)
	standIn, err := l.solveOn(ctx, nil, sample, float64(n)/plan.StandInRows)
	if err != nil {
		return nil, err
	}
	q = q.Subset(problem.Spaced(problem.Span(0, q.Len()), probes))
	_, ratios, err := standIn.Predict(ctx, q, true)
	if err != nil {
		return nil, err
	}
	_, variances, err := post.Predict(ctx, q, true)
	if err != nil {
		return nil, err
	}
	if floats.Div(ratios, variances); stats.Median(ratios) < tolerance {
		return standIn, nil
	}
	return post, nil
}
