package solve

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/dense"
)

func TestDirectSolversMatchTheBorderedSystem(t *testing.T) {
	solvers := map[string]func(context.Context, System) (*Direct, error){"cholesky": Cholesky, "pinv": Pseudoinverse}
	for name, solver := range solvers {
		for _, c := range []struct {
			n, terms int
			spline   bool
		}{{1, 0, false}, {23, 0, false}, {64, 1, false}, {97, 3, false}, {65, 2, true}} {
			t.Run(fmt.Sprint(name, c), func(t *testing.T) {
				data := newCurve(c.n, c.terms, matern)
				if c.spline {
					data.kernel = cubic
				}
				s := data.system()
				s.Conditional = c.spline
				checkDirect(t, must(solver(t.Context(), s)), data)
			})
		}
	}
}

func checkDirect(t *testing.T, d *Direct, c curve) {
	const tolerance = 1e-8
	want := c.reference()
	near(t, "the weights", d.Weights, want.Weights, tolerance)
	near(t, "the coefficients", d.Coefficients, want.Coefficients, tolerance)
	nearFit(t, d.Fit, want.Fit, tolerance)

	residuals, variances, err := d.LeaveOneOut(t.Context())
	must(0, err)
	wantResiduals, wantVariances := want.leaveOneOut()
	near(t, "the leave-one-out residuals", residuals, wantResiduals, tolerance)
	near(t, "the leave-one-out variances", variances, wantVariances, tolerance)

	e := d.Explain(c.cross(probes, c.x).Fill, 0, c.trend(probes))
	defer e.Release()
	n, covariance := len(probes), c.cross(probes, probes)
	variances = slices.Repeat([]float64{c.kernel(0, 0)}, n)
	e.ConditionWith(e, covariance)
	e.Condition(variances)
	wantCovariance := tabulate(n, n, func(i, j int) float64 { return want.covariance(probes[i], probes[j]) })
	near(t, "the covariance", covariance.Data, wantCovariance.Data, tolerance)
	near(t, "the variances", variances, diagonalOf(wantCovariance), tolerance)

	moved := d.Toward(c.cross(probes[:1], c.x).Data, c.trend(probes[:1]).Data)
	moved.Weights = append(moved.Weights, 1)
	change := c.mean(moved, slices.Concat(c.x, probes[:1]), probes)
	floats.Sub(change, c.mean(d.Solution, c.x, probes))
	near(t, "the move toward a point", change, wantCovariance.Row(0), tolerance)
}

func TestAnExtendedFactorSolvesTheWholeSystem(t *testing.T) {
	c := newCurve(130, 2, matern)
	for _, first := range []int{5, 96, 129} {
		d := must(Cholesky(t.Context(), c.slice(0, first).system()))
		checkDirect(t, must(d.Extend(t.Context(), c.system())), c)
	}
}

func TestTheEvidenceGradientMatchesFiniteDifferences(t *testing.T) {
	const scale, step = 1.7, 1e-5
	c := newCurve(110, 2, matern)
	evidence := func(logVariance float64) float64 {
		scaled := c
		scaled.kernel = func(a, b float64) float64 { return math.Exp(logVariance) * matern(a, b) }
		return scaled.reference().LogEvidence(scale)
	}
	gradient, signal := make([]float64, 1), c.cross(c.x, c.x)
	pullback := func(sum []float64, weights dense.Matrix, i, j int) {
		sum[0] += floats.Dot(weights.Clone().Data, signal.View(i, j, weights.Rows, weights.Cols).Clone().Data)
	}
	must(0, must(Cholesky(t.Context(), c.system())).EvidenceGradient(t.Context(), gradient, scale, pullback))
	near(t, "the gradient", gradient, []float64{(evidence(step) - evidence(-step)) / (2 * step)}, 1e-6)
}

// A quadratic kernel has rank 3, so on exact data the pseudoinverse is the least-squares parabola.
func TestASingularMatrixTakesThePseudoinverse(t *testing.T) {
	c := newCurve(40, 0, func(a, b float64) float64 { return (1 + a*b) * (1 + a*b) })
	clear(c.noise)
	if d, err := Cholesky(t.Context(), c.system()); !errors.Is(err, ErrSingular) && d.Safe() {
		t.Error("Cholesky's factor of a singular matrix passes as safe")
	}
	var svd mat.SVD
	var want mat.VecDense
	svd.Factorize(toGonum(c.cross(c.x, c.x)), mat.SVDThin)
	svd.SolveVecTo(&want, mat.NewVecDense(len(c.x), c.values), 3)
	d := must(Pseudoinverse(t.Context(), c.system()))
	near(t, "the weights", d.Weights, want.RawVector().Data, 1e-9)
	if d.Rank() != 3 {
		t.Errorf("the rank is %d", d.Rank())
	}

	residuals, _, err := d.LeaveOneOut(t.Context())
	must(0, err)
	others := c.slice(1, 40)
	predicted := c.mean(must(Pseudoinverse(t.Context(), others.system())).Solution, others.x, c.x[:1])
	near(t, "a leave-one-out residual", residuals[:1], []float64{c.values[0] - predicted[0]}, 1e-9)
}

func TestDependentTrendTermsGiveFewerDirections(t *testing.T) {
	c := newCurve(30, 2, matern)
	terms := tabulate(4, 30, func(t, j int) float64 { return []float64{1, 1e6 * c.x[j], 0, 2 - 3*c.x[j]}[t] })
	trend := NewTrend(terms)
	if trend.Rank() != 2 {
		t.Fatalf("the rank is %d", trend.Rank())
	}
	coefficients, rest := trend.Fit(c.values)
	near(t, "the residual's products with 1 and x", c.trend(c.x).Apply(rest), []float64{0, 0}, 1e-12)
	terms.AddRows(rest, 1, coefficients)
	near(t, "the trend plus the residual", rest, c.values, 1e-12)
}

func TestASplinesPathHoldsUnderATinyShift(t *testing.T) {
	c := newCurve(6, 2, cubic)
	c.x, c.noise = []float64{0, 1, 2, 3, 4, 5}, slices.Repeat([]float64{1e-12}, 6)
	s := c.system()
	s.Conditional = true
	path := must(NewPath(t.Context(), s))
	want, _ := c.reference().leaveOneOut()
	near(t, "the residuals", must(path.At(t.Context(), 1e-12, 1)).Residuals, want, 1e-8)

	var projected mat.Dense
	var svd mat.SVD
	q := s.Trend.Basis
	p := toGonum(tabulate(6, 6, func(i, j int) float64 { return -q.At(0, i)*q.At(0, j) - q.At(1, i)*q.At(1, j) }))
	p.Add(p, mat.NewDiagDense(6, slices.Repeat([]float64{1}, 6)))
	projected.Product(p, toGonum(c.cross(c.x, c.x)), p)
	svd.Factorize(&projected, mat.SVDNone)
	near(t, "the eigenvalues", must(path.Eigenvalues(t.Context())), svd.Values(nil), 1e-12)
}

func TestThePathMatchesASolveAtEachShift(t *testing.T) {
	for _, spline := range []bool{false, true} {
		c := newCurve(75, 2, matern)
		if spline {
			c.kernel = cubic
		}
		s := c.system()
		s.Conditional = spline
		path := must(NewPath(t.Context(), s))
		for _, shift := range []float64{1e-3, 0.5} {
			c.noise = slices.Repeat([]float64{shift}, len(c.x))
			got, want := must(path.At(t.Context(), shift, 1)), c.reference()
			residuals, variances := want.leaveOneOut()
			near(t, "the weights", got.Weights, want.Weights, 1e-8)
			near(t, "the residuals", got.Residuals, residuals, 1e-8)
			near(t, "the variances", got.Variances, variances, 1e-8)
			nearFit(t, got.Fit, want.Fit, 1e-8)
		}
		if !spline {
			var svd mat.SVD
			svd.Factorize(toGonum(c.cross(c.x, c.x)), mat.SVDNone)
			near(t, "the eigenvalues", must(path.Eigenvalues(t.Context())), svd.Values(nil), 1e-12)
		}
	}
}
