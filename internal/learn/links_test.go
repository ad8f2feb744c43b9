package learn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/defaults"
	"github.com/kernfit/kernfit/spec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// varied has a column of each kind that the default treats apart.
func varied() *frame.Table {
	rng := rand.New(rand.NewPCG(1, 2))
	numbers := []frame.Column{
		{Name: "a"}, {Name: "b"}, {Name: "dose"}, {Name: "gaps"}, {Name: "wind"}, {Name: "y"}, {Name: "share"},
	}
	kind, day := frame.Column{Name: "kind"}, frame.Column{Name: "day"}
	for i := range 48 {
		a, b, dose, gaps := rng.Float64(), rng.NormFloat64(), math.Exp(2*rng.NormFloat64()), rng.Float64()
		y := math.Exp(math.Sin(3*a+b) + 0.3*rng.NormFloat64())
		if i%6 == 0 {
			gaps = math.NaN()
		}
		for c, v := range []float64{a, b, dose, gaps, 360 * rng.Float64(), y, min(y/2, 1)} {
			numbers[c].Numbers = append(numbers[c].Numbers, v)
		}
		kind.Labels = append(kind.Labels, string(rune('p'+i%3)))
		day.Times = append(day.Times, time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC))
	}
	return &frame.Table{Columns: append(numbers, kind, day)}
}

// bound returns the default's candidate under a spec, with the sites that its rows start from.
func bound(t *testing.T, yaml string) *compile.Candidate {
	t.Helper()
	given := must(spec.Read(strings.NewReader(yaml)))
	data := must(dataset.Load(t.Context(), varied(), given, 1<<30, 1))
	rows, proposal := data.Rows, defaults.Propose(given, data.Schema, data.Rows)
	reference := compile.Reference{Inputs: rows.Inputs, Targets: rows.Targets(), Count: rows.Len()}
	setup := must(compile.New(proposal.Spec, data.Schema, reference))
	observed := must(setup.Observe(rows))
	guess := setup.Guesser(observed)
	guess.Priors = true
	form := compile.Forms(proposal.Kernel)[0]
	c := must(setup.Bind(compile.Observed{Problem: observed, Rows: rows, Count: rows.Len()}, &form, guess))
	proposal.MarkParts(c, setup)
	c.Problem = compile.WithSites(c.Problem, setup.Likelihood.Start(observed.Values, setup.Marks(rows)))
	return c
}

func TestTheGradientThroughLinksMatchesFiniteDifferences(t *testing.T) {
	for _, yaml := range []string{
		"{target: y, inputs: [a, b]}",
		"{target: y, inputs: [a, b, dose, kind]}",
		"{target: share, inputs: [a, dose]}",
		"{target: y, inputs: [a, b, dose, gaps, wind, kind, day], angles: [wind]}",
		"{target: y, inputs: [a, dose], trend: linear, mean: 1 + a, transform: power}",
		"{target: y, inputs: [a, b], kernel: {matern: {nu: 1.5}}, warps: {a: power}, rotation: {inputs: [a, b]}}",
		"{target: y, inputs: [a, b], kernel: {product: [gaussian, linear]}, warps: {a: power, b: logit}}",
	} {
		t.Run(yaml, func(t *testing.T) {
			c, rng := bound(t, yaml), rand.New(rand.NewPCG(3, 4))
			f, x := c.Objective(t.Context())
			for i := range x {
				x[i] += 0.2 * rng.NormFloat64()
			}
			at := func(x, gradient []float64) float64 {
				cost, finish, err := f(x)
				must(0, err)
				return must(cost, finish(gradient))
			}
			gradient := make([]float64, len(x))
			if at(x, gradient); len(c.Links) == 0 {
				t.Error("the candidate has no link")
			}
			for i, got := range gradient {
				above, below := slices.Clone(x), slices.Clone(x)
				above[i], below[i] = x[i]+1e-5, x[i]-1e-5
				want := (at(above, nil) - at(below, nil)) / 2e-5
				if !(math.Abs(got-want) < 1e-4*(1+math.Abs(want))) {
					t.Errorf("by %s: %v, want %v", c.Free[i].Name, got, want)
				}
			}
		})
	}
}
