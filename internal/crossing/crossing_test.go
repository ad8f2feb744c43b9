package crossing

import (
	"errors"
	"flag"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
)

var all = flag.Bool("all", false, "try every pair of features under every solver")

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

// combination lists the names of some features, a solver and perhaps a command.
type combination []string

func firstName(names string) string { return strings.Split(names, "|")[0] }

// has reports whether every one of some first names is in the combination.
func (c combination) has(wanted []string) bool {
	for _, name := range wanted {
		if !slices.ContainsFunc(c, func(names string) bool { return firstName(names) == name }) {
			return false
		}
	}
	return true
}

func (c combination) fail(t *testing.T, format string, args ...any) {
	t.Helper()
	t.Errorf("%q"+format, append([]any{c}, args...)...)
}

func (c combination) tolerance() float64 {
	tolerance := usualTolerance
	for _, a := range allowances {
		if c.has(a.names) {
			tolerance = max(tolerance, a.tolerance)
		}
	}
	return tolerance
}

// checkRefusal wants a conflict, or an error of the spec or of a cell, that names two members of the combination.
func (c combination) checkRefusal(t *testing.T, err error) {
	t.Helper()
	if errors.As(err, new(*kernfit.DataError)) && slices.ContainsFunc(contradictions, c.has) {
		return
	}
	typed := errors.As(err, new(*kernfit.ConflictError)) || errors.As(err, new(*kernfit.SpecError)) ||
		errors.As(err, new(*kernfit.CellError))
	if !typed {
		c.fail(t, " fails with %T, which is no refusal: %v", err, err)
		return
	}
	named, sides := 0, strings.Split(err.Error(), ";")[0] // The remedy follows.
	for _, names := range c {
		if slices.ContainsFunc(strings.Split(names, "|"), func(n string) bool { return strings.Contains(sides, n) }) {
			named++
		}
	}
	if named < 2 {
		c.fail(t, " is refused without naming both sides: %v", err)
	}
}

func (c combination) checkAnswer(t *testing.T, got, want []float64) {
	t.Helper()
	tolerance := c.tolerance()
	agree := func(got, want float64) bool {
		// A count's quantile is whole, so any allowance can move it by one.
		nextCount := c.has([]string{"poisson"}) && tolerance > usualTolerance && math.Abs(got-want) == 1
		return nextCount || math.Abs(got-want) <= tolerance*max(math.Abs(want), 1)
	}
	if len(got) == 0 || !slices.EqualFunc(got, want, agree) {
		c.fail(t, ":\n got %.7g\nwant %.7g", got, want)
	}
}

func specFor(features ...feature) kernfit.Spec {
	spec := plainSpec()
	for _, f := range features {
		f.apply(&spec)
	}
	return spec
}

func fit(features ...feature) (*kernfit.Model, error) {
	return kernfit.Fit(ctx, rows, specFor(features...))
}

func TestEveryPairOfFeaturesWithEverySolverAndCommand(t *testing.T) {
	for i, a := range features {
		for j, b := range features[i:] {
			// The first feature is the plain spec, so its pairs are the features alone.
			alone, slow := i == 0, slices.Contains(slowFeatures, a.names) || slices.Contains(slowFeatures, b.names)
			if !alone && (j == 0 || testing.Short() || slow && !*all) {
				continue
			}
			t.Run(firstName(a.names)+"+"+firstName(b.names), func(t *testing.T) {
				t.Parallel()
				first := (2*i + j) % len(solvers)
				cross(t, a, b, slices.Concat(solvers[first:], solvers[:first]), *all || alone && !slow)
			})
		}
	}
}

func TestAnUpdateChoosesGammaAgainWhenRepeatsShowNoise(t *testing.T) {
	spec := plainSpec()
	spec.Kernel, spec.Calibration, spec.Noise, spec.Gamma = nil, nil, kernfit.Noise{}, &kernfit.Gamma{By: "loo"}
	m := must(must(kernfit.Fit(ctx, rows, spec)).Update(ctx, repeats))
	if sd := must(m.Summary(ctx)).NoiseSD; !(sd > 0.05 && sd < 0.2) {
		t.Errorf("the noise sd is %g, want about 0.1", sd)
	}
}

// cross puts every command to a pair of features, under every solver or only the first that takes them.
func cross(t *testing.T, a, b feature, solvers []feature, everySolver bool) {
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
		exact, wanted := exact, wanted
		if given, learned := specFor(a, b), m.Spec(); given.Kernel == nil {
			// What the default chooses depends on the solver, so each choice has an exact model of its own.
			learned.Solver, learned.Centers, learned.Neighbors = "", 0, 0
			exact, wanted = must(kernfit.Fit(ctx, rows, learned)), map[string][]float64{}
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
					asked.fail(t, " has no exact answer: %v", err)
					continue
				}
			}
			asked.checkAnswer(t, got, wanted[c.names])
		}
		if !everySolver {
			return
		}
	}
}
