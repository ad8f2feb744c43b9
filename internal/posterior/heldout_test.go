package posterior

import (
	"slices"
	"testing"

	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/problem/problemtest"
	"github.com/kernfit/kernfit/internal/solve"
)

// refit returns the residual of one observation when it is kriged from some others, and its variance.
func refit(p *problem.Problem, from []int, i int) (residual, variance float64) {
	means, covariance := textbook(p.Subset(from), p.Quantities.Slice(i, i+1))
	return p.Values[i] - means[0], covariance.At(0, 0) + p.Noise.Own(i)
}

func TestLeavingOutAFoldEqualsRefitting(t *testing.T) {
	const n = 70
	folds := []solve.Fold{
		{Out: []int{5, 1, 60, 33}, Tested: 4}, {Out: []int{33, 2, 69}, Tested: 1},
		{Out: problem.Span(10, 50), Tested: 7},
	}
	for _, solver := range []string{plan.Cholesky, plan.Pseudoinverse, plan.Iterative, plan.Neighbors} {
		post := solved(wave.Measure(problemtest.Uniform(1, n, 2)), options(solver))
		for f, got := range must(leaveOut(t.Context(), post, folds)) {
			rest := problem.Without(n, slices.Sorted(slices.Values(folds[f].Out)))
			for k, i := range folds[f].Test() {
				residual, variance := refit(post.Data(), rest, i)
				near(t, solver, []float64{got.Residuals[k], got.Variances[k]}, []float64{residual, variance}, 1e-8)
			}
		}
	}
}

func TestAForecastEqualsRefittingOnThePast(t *testing.T) {
	p := wave.Measure(problemtest.Uniform(1, 70, 2))
	horizons := []solve.Horizon{{From: 20, To: 31}, {From: 64, To: 70}}
	for h, got := range must(solve.Forecast(t.Context(), p.System(), horizons)) {
		for k, i := range problem.Span(horizons[h].From, horizons[h].To) {
			residual, _ := refit(p, problem.Span(0, horizons[h].From), i)
			near(t, "the residual", got.Residuals[k:k+1], []float64{residual}, 1e-8)
		}
	}
}

func TestConjugateGradientsFitAConstant(t *testing.T) {
	p := wave.Measure(problemtest.Uniform(1, 500, 2))
	p.Values = slices.Repeat([]float64{0.1}, p.Len())
	means, _, err := solved(p, options(plan.Iterative)).Predict(t.Context(), valuesAt(3), false)
	near(t, "the mean", must(means, err), []float64{0.1, 0.1, 0.1}, 1e-14)
}
