package crossing

import (
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
)

var all = flag.Bool("all", false, "try every pair of features")

// isSampled picks the features, and the pairs of them, that a run tries without the flag.
func isSampled(rng *rand.Rand, alone bool) bool {
	if testing.Short() {
		return alone && rng.Float64() < 0.2
	}
	return alone || rng.Float64() < 0.02
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// solvers are set so that each approximation is exact: a unit for every observation, and every row a neighbor.
var solvers = []feature{
	{"cholesky", solver("cholesky", 0, 0)},
	{"pinv|cholesky", solver("pinv", 0, 0)}, // A rule for gamma ends in Cholesky's factor.
	{"cg", solver("cg", 0, 0)},
	{"sparse", solver("sparse", 100, 0)},
	{"neighbors", solver("neighbors", 0, 100)},
}

// solver sets that of every target.
func solver(name string, centers, neighbors int) func(*kernfit.Spec) {
	return func(s *kernfit.Spec) {
		s.Solver, s.Centers, s.Neighbors = name, centers, neighbors
		for target, own := range s.Each {
			own.Solver, own.Centers, own.Neighbors = name, centers, neighbors
			s.Each[target] = own
		}
	}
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

func fit(features ...feature) (*kernfit.Model, error) {
	return kernfit.Fit(ctx, rows, specFor(features...))
}

func TestEveryPairOfFeaturesWithEverySolverAndCommand(t *testing.T) {
	// The heap is small, so at the usual pace collecting it would take a quarter of the time.
	pace := debug.SetGCPercent(500)
	t.Cleanup(func() { debug.SetGCPercent(pace) })
	rng := rand.New(rand.NewPCG(1, 2))
	for i, a := range features {
		for j, b := range features[i:] {
			// The first feature is the plain spec, so its pairs are the features alone.
			alone := i == 0
			if !alone && (j == 0 || reflect.DeepEqual(specFor(a, b), specFor(b))) { // b takes the place of a
				continue
			}
			if !*all && !isSampled(rng, alone) {
				continue
			}
			t.Run(firstName(a.names)+"+"+firstName(b.names), func(t *testing.T) {
				t.Parallel()
				cross(t, a, b)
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

// cross puts every command to a pair of features, under every solver.
func cross(t *testing.T, a, b feature) {
	// Among so few rows auto takes the exact path, so the answers of its model are the ones to match.
	exact, err := fit(a, b)
	if err != nil {
		combination{a.names, b.names}.checkRefusal(t, err)
		return
	}
	wanted := map[string][]float64{}
	for _, s := range solvers {
		fitted := combination{a.names, b.names, s.names}
		m, err := fit(a, b, s)
		if err != nil {
			fitted.checkRefusal(t, err)
			continue
		}
		exact, wanted := exact, wanted
		if specFor(a, b).Kernel == nil {
			// What the default chooses depends on the solver, so each choice has an exact model of its own.
			learned := m.Spec()
			solver("", 0, 0)(&learned)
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
	}
}
