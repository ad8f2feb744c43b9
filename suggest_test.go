package kernfit_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit"
)

// suggestHill is greatest, at 3, where x1 = 0.3 and x2 = 0.6.
func suggestHill(x []float64) float64 {
	return 1 + 2*math.Exp(-4*(x[0]-0.3)*(x[0]-0.3)-3*(x[1]-0.6)*(x[1]-0.6))
}

// suggestRows samples a function on the unit cube.
func suggestRows(n, dim int, noise float64, f func([]float64) float64) *kernfit.Table {
	rng, x, y := rand.New(rand.NewPCG(7, 7)), mat.NewDense(n, dim, nil), make([]float64, n)
	x.Apply(func(int, int, float64) float64 { return rng.Float64() }, x)
	for i := range y {
		y[i] = f(x.RawRowView(i)) + noise*rng.NormFloat64()
	}
	return kernfit.Matrix(x, y)
}

func suggestFit(t *testing.T, data kernfit.Data, text string) *kernfit.Model {
	t.Helper()
	spec, err := kernfit.ReadSpec(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	model, err := kernfit.Fit(t.Context(), data, spec)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// suggestPoints returns a suggestion, and its rows as points.
func suggestPoints(t *testing.T, model *kernfit.Model, goal kernfit.Goal) (*kernfit.Suggestion, [][]float64) {
	t.Helper()
	s, err := model.Suggest(t.Context(), goal)
	if err != nil {
		t.Fatal(err)
	}
	points := make([][]float64, s.Settings.Len())
	for _, c := range s.Settings.Columns {
		for i, v := range c.Numbers {
			points[i] = append(points[i], v)
		}
	}
	return s, points
}

func suggestNoted(s *kernfit.Suggestion, words string) bool {
	return strings.Contains(strings.Join(s.Notes, "\n"), words)
}

func TestSuggestWithEveryModel(t *testing.T) {
	data := suggestRows(150, 2, 0.002, suggestHill)
	for spec, tolerance := range map[string]float64{
		"{}":                                      0.01,
		"kernel: {matern: {nu: 0.5}}":             0.07,
		"transform: log":                          0.01,
		"shape: {min: 0, max: 3.5}":               0.01,
		"tails: {dof: 4}":                         0.01,
		"density: {width: 1}":                     0.01,
		"solver: sparse\ncenters: 60":             0.01,
		"solver: neighbors":                       0.02,
		"solver: cg":                              0.01,
		`mean: "0.01*log(x1 + 0.1)"`:              0.01,
		`trend: ["1", "sqrt(x2 + 0.1)"]`:          0.01,
		"kernel: {thin_plate: {}}\ntrend: linear": 0.03,
	} {
		t.Run(spec, func(t *testing.T) {
			model := suggestFit(t, data, spec)
			wide := kernfit.Region{Over: map[string][2]any{"x1": {-0.5, 1}, "x2": {-0.5, 1}}}
			_, x := suggestPoints(t, model, kernfit.Goal{Aim: kernfit.Maximize, Region: wide})
			if !floats.EqualApprox(x[0], []float64{0.3, 0.6}, tolerance) {
				t.Errorf("the maximum is at %v", x[0])
			}
			s, x := suggestPoints(t, model, kernfit.Goal{Aim: kernfit.Hit, Value: 2.5, Region: wide})
			if s.Missed || math.Abs(s.Mean[0]-2.5) > 1e-4 || math.Abs(suggestHill(x[0])-2.5) > tolerance {
				t.Errorf("at %v, predicted %g and measured %g", x[0], s.Mean[0], suggestHill(x[0]))
			}
			_, x = suggestPoints(t, model, kernfit.Goal{Aim: kernfit.Maximize, Region: wide, Explore: 2})
			if len(x) != 2 || floats.Distance(x[0], x[1], 2) < 1e-3 {
				t.Errorf("the experiments are %v", x)
			}
		})
	}
}

func TestSuggestStaysInAnOperatorsBox(t *testing.T) {
	model := suggestFit(t, suggestRows(12, 1, 0, func(x []float64) float64 { return math.Sin(math.Pi * x[0]) }),
		"kernel: {operator: {order: 2, weights: 0.1, variance: 1, box: {x1: [0, 1]}}}\nnoise: {sd: 0.001}\ntrend: none")
	goal := kernfit.Goal{Aim: kernfit.Maximize, Region: kernfit.Region{Over: map[string][2]any{"x1": {-3, 3}}}}
	if _, x := suggestPoints(t, model, goal); math.Abs(x[0][0]-0.5) > 0.01 {
		t.Errorf("the maximum is at %v", x[0])
	}
	goal.Over["x1"] = [2]any{2, 3}
	_, err := model.Suggest(t.Context(), goal)
	if err == nil || !strings.Contains(err.Error(), "outside the kernel's box") {
		t.Errorf("got %v", err)
	}
}

func TestSuggestWithinARegion(t *testing.T) {
	model := suggestFit(t, suggestRows(100, 2, 0, suggestHill), "{}")
	region := kernfit.Region{At: map[string]any{"x2": 0.25}, Over: map[string][2]any{"x1": {0.5, 0.8}}}
	s, x := suggestPoints(t, model, kernfit.Goal{Aim: kernfit.Minimize, Region: region})
	if !slices.Equal(x[0], []float64{0.8, 0.25}) || !suggestNoted(s, "x1 (highest)") {
		t.Errorf("got %v, with notes %q", x[0], s.Notes)
	}
	if p, err := model.Predict(t.Context(), s.Settings); err != nil || !reflect.DeepEqual(*p, s.Prediction) {
		t.Errorf("Predict gives %v, %v, and Suggest %v", p, err, s.Prediction)
	}
	s, _ = suggestPoints(t, model, kernfit.Goal{Aim: kernfit.Hit, Value: 1e50})
	if !s.Missed || !suggestNoted(s, "no settings") || math.Abs(s.Mean[0]-3) > 1e-3 {
		t.Errorf("out of reach: got %+v", s)
	}
}

func TestSuggestPrefersSupport(t *testing.T) {
	model := suggestFit(t, suggestRows(40, 1, 0.02, func(x []float64) float64 { return x[0] + 0.1*math.Sin(12*x[0]) }),
		"kernel: {matern: {nu: 2.5}}\ntrend: linear")
	s, x := suggestPoints(t, model, kernfit.Goal{
		Aim: kernfit.Maximize, Region: kernfit.Region{Over: map[string][2]any{"x1": {0, 100}}},
	})
	if x[0][0] < 0.9 || x[0][0] > 2 || !suggestNoted(s, "support less") {
		t.Errorf("the data end at 1, and got %v with notes %q", x[0], s.Notes)
	}
}

func TestSuggestMixture(t *testing.T) {
	peak := []float64{0.6, 0.5, 0.2, 0.7}
	model := suggestFit(t, suggestRows(120, 4, 0, func(x []float64) float64 {
		return floats.Dot(x, x) - 2*floats.Dot(x, peak)
	}), "kernel: {gaussian: {}}")
	sums := []kernfit.Sum{
		{Inputs: []string{"x1", "x2", "x3", "x4"}, Total: 1.5}, {Inputs: []string{"x1", "x2"}, Total: 0.7},
	}
	for _, explore := range []int{0, 3} {
		_, points := suggestPoints(t, model, kernfit.Goal{Aim: kernfit.Minimize, Sums: sums, Explore: explore})
		for _, x := range points {
			if math.Abs(x[0]+x[1]-0.7) > 1e-15 || math.Abs(floats.Sum(x)-1.5) > 1e-15 {
				t.Errorf("%v misses a sum", x)
			}
		}
		if explore == 0 && !floats.EqualApprox(points[0], []float64{0.4, 0.3, 0.15, 0.65}, 0.005) {
			t.Errorf("the minimum is at %v", points[0])
		}
	}
}

func TestSuggestCategoriesAndDates(t *testing.T) {
	start, rng := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), rand.New(rand.NewPCG(1, 1))
	line, day, yield := kernfit.Column{Name: "line"}, kernfit.Column{Name: "day"}, kernfit.Column{Name: "yield"}
	for i := range 90 {
		d := rng.IntN(100)
		line.Labels = append(line.Labels, []string{"a", "b", "c"}[i%3])
		day.Times = append(day.Times, start.AddDate(0, 0, d))
		yield.Numbers = append(yield.Numbers, []float64{0, 1, 0.5}[i%3]+math.Cos((float64(d)-40.2)/25))
	}
	model := suggestFit(t, &kernfit.Table{Columns: []kernfit.Column{line, day, yield}}, "{}")
	s, _ := suggestPoints(t, model, kernfit.Goal{Aim: kernfit.Maximize})
	if got := s.Settings.Columns; got[0].Labels[0] != "b" || !got[1].Times[0].Equal(start.AddDate(0, 0, 40)) {
		t.Errorf("got %v", got)
	}
	s, _ = suggestPoints(t, model, kernfit.Goal{
		Aim: kernfit.Maximize, Explore: 5, Region: kernfit.Region{At: map[string]any{"day": "2024-02-01"}},
	})
	got := slices.Sorted(slices.Values(s.Settings.Columns[0].Labels))
	if !slices.Equal(got, []string{"a", "b", "c"}) || !suggestNoted(s, "only 3 of the 5") {
		t.Errorf("got %v, with notes %q", got, s.Notes)
	}
}

// Each experiment must be the best of a fine grid by the textbook formula, under
// a model that was fitted again with the earlier ones at their predicted values.
func TestSuggestExploresByExpectedImprovement(t *testing.T) {
	const spec = "kernel: {matern: {nu: 2.5, length: 0.2, variance: 1}}\nnoise: {sd: 0}"
	x, y := []float64{0, 0.2, 0.45, 0.7, 1}, []float64{0.1, 0.9, 0.3, 1, 0.2}
	fit := func() *kernfit.Model { return suggestFit(t, kernfit.Matrix(mat.NewDense(len(x), 1, x), y), spec) }
	goal := kernfit.Goal{Aim: kernfit.Maximize, Explore: 3}
	s, points := suggestPoints(t, fit(), goal)
	if _, again := suggestPoints(t, fit(), goal); !reflect.DeepEqual(points, again) {
		t.Errorf("one seed gave %v, then %v", points, again)
	}
	grid := floats.Span(make([]float64, 2001), 0, 1)
	for k, point := range points {
		p, err := fit().Predict(t.Context(), kernfit.Matrix(mat.NewDense(len(grid), 1, grid), nil))
		if err != nil {
			t.Fatal(err)
		}
		gains := make([]float64, len(grid))
		for i, sd := range p.SD {
			z := (p.Mean[i] - slices.Max(y)) / (sd + 1e-12)
			gains[i] = sd * (distuv.UnitNormal.Prob(z) + z*distuv.UnitNormal.CDF(z))
		}
		if want := grid[floats.MaxIdx(gains)]; math.Abs(point[0]-want) > 1e-3 {
			t.Errorf("experiment %d is at %g, want %g", k+1, point[0], want)
		}
		x, y = append(x, point[0]), append(y, s.Mean[k])
	}
}

func TestSuggestChallengesAPlane(t *testing.T) {
	x := []float64{0, 0, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 1, 1}
	y := []float64{0, 0.01, 0.1, 0.21, 0.29, 0.5, 0.7, 0.79, 0.91, 1, 1.01}
	next := func() float64 {
		model := suggestFit(t, kernfit.Matrix(mat.NewDense(len(x), 1, x), y), "kernel: {linear: {}}")
		_, points := suggestPoints(t, model, kernfit.Goal{Aim: kernfit.Maximize, Explore: 1})
		return points[0][0]
	}
	if got := next(); slices.Contains(x, got) {
		t.Errorf("the run at %g is repeated", got)
	}
	y[5] = 4
	if got := next(); math.Abs(got-0.5) > 0.25 {
		t.Errorf("the peak is at 0.5, and the next run at %g", got)
	}
}

func TestSuggestFromFactsAlone(t *testing.T) {
	model := suggestFit(t, nil, `
inputs: [x]
target: y
kernel: {gaussian: {length: 0.7, variance: 1}}
facts: [{at: {x: 0}, value: 0}, {at: {x: 0.5}, value: 1}, {at: {x: 1}, value: 0}]`)
	if _, x := suggestPoints(t, model, kernfit.Goal{Aim: kernfit.Maximize}); math.Abs(x[0][0]-0.5) > 1e-4 {
		t.Errorf("the maximum is at %v", x[0])
	}
	if _, x := suggestPoints(t, model, kernfit.Goal{Aim: kernfit.Hit, Value: 0.5, Explore: 2}); len(x) != 2 {
		t.Errorf("the experiments are %v", x)
	}
}

func TestSuggestRefuses(t *testing.T) {
	model := suggestFit(t, suggestRows(30, 3, 0.01, suggestHill), "transform: log\nmean: \"x1 + 1\"")
	summing := func(sums ...kernfit.Sum) kernfit.Goal { return kernfit.Goal{Aim: kernfit.Maximize, Sums: sums} }
	sum := func(total float64, inputs ...string) kernfit.Sum { return kernfit.Sum{Inputs: inputs, Total: total} }
	for words, goal := range map[string]kernfit.Goal{
		"needs an aim":        {},
		"must be a finite":    {Aim: kernfit.Hit, Value: math.NaN()},
		"from 1 to 100":       {Aim: kernfit.Maximize, Explore: 101},
		"a finite prediction": {Aim: kernfit.Maximize, Region: kernfit.Region{At: map[string]any{"x1": -2}}},
		"cannot be 5":         summing(sum(5, "x1", "x2")),
		"cannot be 0.6":       summing(sum(0.5, "x1", "x2"), sum(0.6, "x2", "x1")),
		"names x1 twice":      summing(sum(1, "x1", "x1")),
		`no input "x9"`:       summing(sum(1, "x9")),
		"needs some inputs":   summing(sum(1)),
		"finite total":        summing(sum(math.NaN(), "x1")),
	} {
		if _, err := model.Suggest(t.Context(), goal); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an error with %q", err, words)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := model.Suggest(ctx, summing()); !errors.Is(err, context.Canceled) {
		t.Errorf("after canceling: got %v", err)
	}
}

func TestANearlyCertainPassIsNoGuess(t *testing.T) {
	x, y := measure(seeded(1), 80, 1, 0.1, func(x []float64) float64 { return x[0] })
	for i := range y {
		y[i] = min(max(math.Round(y[i]), 0), 1)
	}
	s := must(fit(x, y, "").Suggest(background, kernfit.Goal{Aim: kernfit.Maximize}))
	if s.Mean[0] < 0.98 || suggestNoted(s, "say little") || suggestNoted(s, "support less") {
		t.Errorf("the chance is %g, and the notes are %q", s.Mean[0], s.Notes)
	}
}
