package docs_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit"
)

// block returns the first fenced block of a language in some text.
func block(text, language string) (code string, found bool) {
	_, rest, found := strings.Cut(text, "```"+language+"\n")
	code, _, _ = strings.Cut(rest, "```")
	return code, found
}

func TestRecipesDoWhatTheyClaim(t *testing.T) {
	page, checked := readText("recipes.md"), 0
	for _, section := range strings.Split(page, "\n### I know ")[1:] {
		heading, _, _ := strings.Cut(section, "\n")
		if text, found := block(section, "yaml"); found {
			checked++
			t.Run(heading, func(t *testing.T) {
				if claims[heading] == nil {
					t.Fatal("no claim is checked")
				}
				claims[heading](t, readSpec(t, text))
			})
		}
	}
	if blocks := strings.Count(page, "```yaml"); checked != blocks || checked != len(claims) {
		t.Errorf("%d recipes, %d blocks and %d claims", checked, blocks, len(claims))
	}
}

func TestDifferentialEquation(t *testing.T) {
	ctx := t.Context()
	spec := kernfit.Spec{
		Inputs: []string{"x"},
		Kernel: &kernfit.Kernel{
			Family: "gaussian", Variance: kernfit.Fixed(1), Length: kernfit.PerInput{All: kernfit.Fixed(0.7)},
		},
		Facts: []kernfit.Fact{
			{Quantity: kernfit.Quantity{At: map[string]any{"x": 0}}, Value: 0},
			{Quantity: kernfit.Quantity{At: map[string]any{"x": 0}, Derivative: []string{"x"}}, Value: 2},
		},
	}
	for i := range 16 {
		at := []float64{0.2 * float64(i)}
		spec.Observations = append(spec.Observations, kernfit.Observation{
			Terms: []kernfit.Term{{Weight: 1, At: at, Derivative: []int{0, 0}}, {Weight: 4, At: at}},
			Value: 0,
		})
	}
	model, err := kernfit.Fit(ctx, nil, spec)
	if err != nil {
		t.Fatal(err)
	}
	between(t, "the error", worst(model, func(x float64) float64 { return math.Sin(2 * x) }, 0, 3), 0, 1e-3)

	code, found := block(readText("recipes.md"), "go")
	if !found || !strings.Contains(strings.ReplaceAll(readText("recipes_test.go"), "\n\t", "\n"), code) {
		t.Error("the page's Go is not the code of this test")
	}
}

type curve = func(float64) float64

func span(n int, low, high float64) []float64 { return floats.Span(make([]float64, n), low, high) }

// measured returns the columns x and y: f with normal noise.
func measured(f curve, x []float64, sd float64) (table *kernfit.Table, y []float64) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, v := range x {
		y = append(y, f(v)+sd*rng.NormFloat64())
	}
	return &kernfit.Table{Columns: []kernfit.Column{{Name: "x", Numbers: x}, {Name: "y", Numbers: y}}}, y
}

func fitCurve(t *testing.T, spec kernfit.Spec, f curve, x []float64, sd float64) *kernfit.Model {
	t.Helper()
	table, _ := measured(f, x, sd)
	return fit(t, table, spec)
}

// with puts a column before the target.
func with(table *kernfit.Table, name string, values []float64) *kernfit.Table {
	return &kernfit.Table{Columns: []kernfit.Column{table.Columns[0], {Name: name, Numbers: values}, table.Columns[1]}}
}

func at(m *kernfit.Model, point ...float64) float64 { return must(m.Mean(point)) }

func predict(t *testing.T, m *kernfit.Model, x []float64, options ...kernfit.Option) *kernfit.Prediction {
	return must(m.Predict(t.Context(), &kernfit.Table{Columns: []kernfit.Column{{Name: "x", Numbers: x}}}, options...))
}

// worst returns a model's largest error over a range.
func worst(m *kernfit.Model, f curve, low, high float64) (miss float64) {
	for _, x := range span(101, low, high) {
		miss = max(miss, math.Abs(at(m, x)-f(x)))
	}
	return miss
}
