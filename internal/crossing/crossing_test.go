package crossing

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// solvers are set so that each approximation is exact: a unit for every observation, and every row a neighbor.
var solvers = []feature{
	{"cholesky", func(s *kernfit.Spec) { s.Solver = "cholesky" }},
	{"pinv|cholesky", func(s *kernfit.Spec) { s.Solver = "pinv" }}, // A rule for gamma ends in Cholesky's factor.
	{"cg", func(s *kernfit.Spec) { s.Solver = "cg" }},
	{"sparse", func(s *kernfit.Spec) { s.Solver, s.Centers = "sparse", 100 }},
	{"neighbors", func(s *kernfit.Spec) { s.Solver, s.Neighbors = "neighbors", 100 }},
}

// usualTolerance is relative to the larger of a number and 1.
const usualTolerance = 1e-5

// allowances widen the tolerance for the combinations that have all the listed names. Each gives its reason.
var allowances = []struct {
	names     []string
	tolerance float64
}{
	{[]string{"shape"}, 2e-4},                   // A shape holds to 1e-4 of the target's sd.
	{[]string{"student", "learned spec"}, 2e-3}, // Learning and reweighting alternate, and stop short of their limit.
	// Without a table's own sd, the mean under a warp is that for the usual noise.
	{[]string{"log", "sd_column", "mean at a point"}, 0.02},
	{[]string{"log", "sd_column", "slope"}, 0.02},
	// A held-out row keeps its share in the global trend, which among so few rows is large.
	{[]string{"neighbors", "summary"}, 0.1},
	{[]string{"neighbors", "held out"}, 0.1},
	// The sums of a sparse model fix gamma m, where an exact one keeps gamma.
	{[]string{"sparse", "gamma", "update"}, 0.1},
	{[]string{"sparse", "gamma", "shard"}, 0.1},
	// The sums also fix the density of the first rows, where an exact model counts the new ones too.
	{[]string{"sparse", "density", "update"}, anyFinite},
	{[]string{"sparse", "density", "shard"}, anyFinite},
	// A sparse model keeps a sample of its rows, and its spectrum is that of those alone.
	{[]string{"sparse", "gradients", "path"}, anyFinite},
	{[]string{"sparse", "facts", "path"}, anyFinite},
}

// anyFinite is the tolerance where a solver's answer means something else than the exact one.
const anyFinite = 1e100

// combination lists the names of some features, a solver and perhaps a command.
type combination []string

func firstName(names string) string { return strings.Split(names, "|")[0] }

func (c combination) has(name string) bool {
	return slices.ContainsFunc(c, func(names string) bool { return firstName(names) == name })
}

func (c combination) tolerance() float64 {
	tolerance := usualTolerance
	for _, a := range allowances {
		if !slices.ContainsFunc(a.names, func(name string) bool { return !c.has(name) }) {
			tolerance = max(tolerance, a.tolerance)
		}
	}
	return tolerance
}

// checkRefusal wants an error of the spec, or a conflict, that names two members of the combination.
func (c combination) checkRefusal(t *testing.T, err error) {
	t.Helper()
	if !errors.As(err, new(*kernfit.ConflictError)) && !errors.As(err, new(*kernfit.SpecError)) {
		t.Errorf("%q fails with %T, which is no refusal: %v", c, err, err)
		return
	}
	named, sides := 0, strings.Split(err.Error(), ";")[0] // The remedy follows.
	for _, names := range c {
		if slices.ContainsFunc(strings.Split(names, "|"), func(n string) bool { return strings.Contains(sides, n) }) {
			named++
		}
	}
	if named < 2 {
		t.Errorf("%q is refused without naming both sides: %v", c, err)
	}
}

func (c combination) checkAnswer(t *testing.T, got, want []float64) {
	t.Helper()
	tolerance := c.tolerance()
	agree := func(got, want float64) bool { return math.Abs(got-want) <= tolerance*max(math.Abs(want), 1) }
	if len(got) == 0 || !slices.EqualFunc(got, want, agree) {
		t.Errorf("%q:\n got %.7g\nwant %.7g", c, got, want)
	}
}

func fit(features ...feature) (*kernfit.Model, error) {
	spec := plainSpec()
	for _, f := range features {
		f.apply(&spec)
	}
	return kernfit.Fit(ctx, rows, spec)
}

func TestEveryPairOfFeaturesWithEverySolverAndCommand(t *testing.T) {
	for i, a := range features {
		for _, b := range features[i:] {
			if testing.Short() && i > 0 || i > 0 && a.names == b.names {
				continue // The first feature is the plain spec, so its pairs are the features alone.
			}
			t.Run(firstName(a.names)+"+"+firstName(b.names), func(t *testing.T) {
				t.Parallel()
				cross(t, a, b)
			})
		}
	}
}

func cross(t *testing.T, a, b feature) {
	// Among so few rows auto takes the exact path, so the answers of its model are the ones to match.
	exact, err := fit(a, b)
	if err != nil {
		combination{a.names, b.names}.checkRefusal(t, err)
		return
	}
	wanted := map[string][]float64{}
	for _, solver := range solvers {
		fitted := combination{a.names, b.names, solver.names}
		m, err := fit(a, b, solver)
		if err != nil {
			fitted.checkRefusal(t, err)
			continue
		}
		for _, c := range commands {
			asked := slices.Concat(fitted, combination{c.names})
			got, err := c.ask(m)
			if err != nil {
				asked.checkRefusal(t, err)
				continue
			}
			if wanted[c.names] == nil {
				if wanted[c.names], err = c.exact(exact); err != nil {
					t.Errorf("%q has no exact answer: %v", asked, err)
					continue
				}
			}
			asked.checkAnswer(t, got, wanted[c.names])
		}
	}
}
