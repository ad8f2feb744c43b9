package posterior

import (
	"context"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/archive"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/problem/problemtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if off := floats.Distance(got, want, math.Inf(1)); floats.HasNaN(got) || !(off <= tolerance) {
		t.Errorf("%s: off by %g, over %g", what, off, tolerance)
	}
}

var wave = problemtest.Curve{
	Truth:   func(x []float64) float64 { return 3 + math.Sin(4*x[0]) + x[0]*x[1] },
	NoiseSD: 0.1, Smoothness: 1, Length: 0.5,
	Prior: problem.Prior{Trend: []functional.Function{problem.Constant{}, problem.Linear{Scale: 1}}},
}

func valuesAt(n int) problem.Quantities {
	return wave.Prior.Quantities(functional.At(problemtest.Uniform(2, n, 2)))
}

func options(solver string) Options { return Options{Job: plan.Job{Solver: solver, Memory: 4e9}} }

func solved(p *problem.Problem, o Options) Posterior {
	post, _, err := Solve(context.Background(), p, o)
	return must(post, err)
}

// textbook solves the textbook system [G + S, H'; H, 0] with gonum, and returns the posterior of some quantities.
func textbook(p *problem.Problem, q problem.Quantities) (means []float64, covariance *mat.Dense) {
	n, terms := p.Len(), p.Trend.Rows
	system, sides, prior := dense.New(n+terms, n+terms), dense.New(q.Len(), n+terms), dense.New(q.Len(), q.Len())
	p.Fill(system.View(0, 0, n, n), 0, 0)
	p.Trend.Fill(system.View(n, 0, terms, n), 0, 0)
	dense.Transpose(system.View(0, n, n, terms), p.Trend)
	p.Cross(q).Fill(sides.View(0, 0, q.Len(), n), 0, 0)
	dense.Transpose(sides.View(0, n, q.Len(), terms), q.Trend)
	functional.Covariance{Kernel: p.Kernel, A: q.Set, B: q.Set}.Fill(prior, 0, 0)

	gonum := func(m dense.Matrix) *mat.Dense { return mat.NewDense(m.Rows, m.Cols, m.Data) }
	var weights, explained mat.Dense
	must(0, weights.Solve(gonum(system), gonum(sides).T()))
	for j := range q.Len() {
		means = append(means, floats.Dot(mat.Col(nil, j, &weights)[:n], p.Values))
	}
	explained.Mul(gonum(sides), &weights)
	explained.Sub(gonum(prior), &explained)
	return means, &explained
}

func checkAgainstKriging(t *testing.T, post Posterior, p *problem.Problem) {
	t.Helper()
	const tolerance = 1e-6
	q := valuesAt(dense.Strip + 5)
	wantMeans, want := textbook(p, q)
	means, variances, err := post.Predict(t.Context(), q, true)
	near(t, "the means", must(means, err), wantMeans, tolerance)
	wantVariances := make([]float64, q.Len())
	for j := range wantVariances {
		wantVariances[j] = want.At(j, j)
	}
	near(t, "the variances", variances, wantVariances, tolerance)
	means, _, err = post.Predict(t.Context(), q, false)
	near(t, "the means alone", must(means, err), wantMeans, tolerance)
	near(t, "the covariance", must(post.Covariance(t.Context(), q)).Clone().Data, want.RawMatrix().Data, tolerance)
}

// With a unit for every row, and every row a neighbor, the approximations are exact too.
func TestEveryPosteriorMatchesKrigingAndSavesItself(t *testing.T) {
	const n = 50
	p := wave.Measure(problemtest.Uniform(1, n, 2))
	for _, solver := range plan.Solvers {
		t.Run(solver, func(t *testing.T) {
			o := options(solver)
			o.Centers, o.Neighbors = n, n
			post, store := solved(p, o), archive.NewStore()
			checkAgainstKriging(t, post, p)
			post.Save(store)
			loaded := must(Load(t.Context(), Saved{Store: store, Data: post.Data(), Dim: 2, Job: o.Job}))
			checkAgainstKriging(t, loaded, p)
		})
	}
}

func TestAnExtendedPosteriorMatchesKriging(t *testing.T) {
	p, o := wave.Measure(problemtest.Uniform(1, 50, 2)), options(plan.Auto)
	o.Extends = solved(p.Slice(0, 31), o).(*Exact)
	checkAgainstKriging(t, solved(p, o), p)
}

func TestHeldOutResultsMatchRefitting(t *testing.T) {
	const n = 25
	p := wave.Measure(problemtest.Uniform(1, n, 2))
	for _, solver := range []string{plan.Cholesky, plan.Pseudoinverse, plan.Iterative, plan.Sparse} {
		o := options(solver)
		o.Centers = n
		post := solved(p, o)
		data, got := post.Data(), must(post.Diagnose(t.Context()))
		residuals, variances := make([]float64, n), make([]float64, n)
		for k, i := range got.Index {
			means, covariance := textbook(data.Subset(problem.Without(n, []int{i})), data.Quantities.Slice(i, i+1))
			residuals[k], variances[k] = data.Values[i]-means[0], covariance.At(0, 0)+data.Noise.Own(i)
		}
		near(t, solver+": the residuals", got.Residuals, residuals, 1e-6)
		near(t, solver+": the variances", got.Variances, variances, 1e-6)
	}
}

// The memory leaves room to factor under half of the rows.
func TestVariancesFromASampleAreNearTheExactOnes(t *testing.T) {
	exact, q := solved(wave.Measure(problemtest.Uniform(1, 1200, 2)), options(plan.Cholesky)).(*Exact), valuesAt(20)
	_, want, err := exact.Predict(t.Context(), q, true)
	must(0, err)
	exact.Nearby, exact.memory = true, 2*plan.CholeskyBytes(550)
	_, got, err := exact.Predict(t.Context(), q, true)
	must(0, err)
	covariance := must(exact.Covariance(t.Context(), q))
	for i, variance := range got {
		near(t, "the covariance's diagonal", []float64{covariance.At(i, i) / variance}, []float64{1}, 1e-9)
	}
	if floats.Div(got, want); floats.Min(got) < 0.85 || floats.Max(got) > 1.15 || floats.Max(got) == 1 {
		t.Errorf("the ratios to the exact variances are %.4f", got)
	}
}

func TestEachRuleFindsItsBestGamma(t *testing.T) {
	p := wave.Measure(problemtest.Uniform(1, 60, 2))
	path := must(NewPath(t.Context(), p, 1e9))
	for name, rule := range Rules {
		post, _, err := SolveByRule(t.Context(), p, rule, options(plan.Auto))
		checkAgainstKriging(t, must(post, err), post.Data())
		chosen := post.Data().Noise.Own(0)
		for _, factor := range []float64{0.01, 0.9, 1.1, 100} {
			if rule(must(path.At(t.Context(), factor*chosen, 1))) < rule(must(path.At(t.Context(), chosen, 1))) {
				t.Errorf("%s: %g times the chosen variance is better", name, factor)
			}
		}
	}
}
