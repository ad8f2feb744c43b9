package shape

import (
	"context"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/problem/problemtest"
)

const tolerance = 1e-4

var (
	increasing = Rule{Derivative: []int{0}, Sign: 1, Tolerance: tolerance}
	prior      = problem.Prior{Mean: problem.Linear{Scale: 2}, Trend: []functional.Function{problem.Constant{}}}
)

func atLeast(bound float64) Rule { return Rule{Sign: 1, Bound: bound, Tolerance: tolerance} }
func atMost(bound float64) Rule  { return Rule{Sign: -1, Bound: -bound, Tolerance: tolerance} }

// step is flat at 0 and at 1, so that a free fit of it dips and overshoots.
func step(x []float64) float64 { return 1 / (1 + math.Exp(-30*(x[0]-0.5))) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func impose(dim int, rules ...Rule) (free, shaped posterior.Posterior, breach *Breach) {
	s := Shape{Rules: rules, Prior: &prior, Rows: problemtest.Uniform(1, 25, dim)}
	for range dim {
		s.Box = append(s.Box, Range{Low: 0, High: 1})
	}
	p := problemtest.Curve{Truth: step, NoiseSD: 0.05, Smoothness: 2, Length: 0.4, Prior: prior}.Measure(s.Rows)
	o := posterior.Options{Job: plan.Job{Solver: plan.Cholesky, Memory: 1e9}}
	free, _, err := posterior.Solve(context.Background(), p, o)
	shaped, breach, err = s.Impose(context.Background(), must(free, err).(*posterior.Exact), 1)
	return free, must(shaped, err), breach
}

// violation is the most by which a mean breaks a rule, at points that the search has not seen.
func violation(post posterior.Posterior, rule Rule, dim int) float64 {
	points := problemtest.Uniform(7, 5000, dim)
	points.Derivative = rule.Derivative
	q := prior.Quantities(functional.At(points))
	means, _, err := post.Predict(context.Background(), q, false)
	floats.Add(must(means, err), q.Offset)
	floats.Scale(rule.Sign, means)
	return rule.Bound - floats.Min(means)
}

func TestRulesHoldAllOverTheBox(t *testing.T) {
	rules := []Rule{increasing, atLeast(0), atMost(1)}
	for dim := 1; dim <= 2; dim++ {
		free, shaped, breach := impose(dim, rules...)
		if breach != nil {
			t.Errorf("%d inputs: %+v remains", dim, *breach)
		}
		for r, rule := range rules {
			before, after := violation(free, rule, dim), violation(shaped, rule, dim)
			if before < 0.01 || after > tolerance {
				t.Errorf("%d inputs: rule %d is broken by %g before and by %g after", dim, r, before, after)
			}
		}
		// A constant would obey the rules too.
		residuals := must(posterior.Residuals(t.Context(), shaped, free.Data()))
		if rmse := floats.Norm(residuals, 2) / math.Sqrt(float64(len(residuals))); rmse > 0.1 {
			t.Errorf("%d inputs: the rows are missed by %g", dim, rmse)
		}
	}
}

func TestAFitThatObeysIsLeftAlone(t *testing.T) {
	if free, shaped, breach := impose(1, atLeast(-1), atMost(2)); shaped != free || breach != nil {
		t.Errorf("the fit was changed, with the breach %v", breach)
	}
}

func TestRulesThatCannotBeMetLeaveABreach(t *testing.T) {
	if _, _, breach := impose(1, atLeast(0.6), atMost(0.4)); breach == nil || breach.Size < 0.09/tolerance {
		t.Errorf("the breach is %v", breach)
	}
}
