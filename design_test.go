package kernfit_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kernfit/kernfit"
)

func designOf(t *testing.T, plan kernfit.Plan, options ...kernfit.Option) *kernfit.Runs {
	t.Helper()
	runs, err := kernfit.Design(t.Context(), plan, options...)
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

func TestDesignKeepsToEveryKindOfSetting(t *testing.T) {
	plan := kernfit.Plan{
		Runs: 12, Inputs: []string{"passes", "dose"}, Targets: []string{"yield"},
		Region: kernfit.Region{
			At:   map[string]any{"station": "007"},
			Over: map[string][2]any{"passes": {1, 4}, "dose": {1e-3, 1e8}, "day": {"2025-01-01", "2025-01-12"}},
		},
		Choices: kernfit.Choices{
			Steps: map[string]float64{"passes": 1}, Levels: map[string][]any{"solvent": {"A", "B"}},
		},
	}
	runs := designOf(t, plan)
	headings, columns := runs.Settings.Headings(), runs.Settings.Columns
	if want := []string{"passes", "dose", "day", "solvent", "station", "yield"}; !slices.Equal(headings, want) {
		t.Fatalf("the columns are %q", headings)
	}
	passes, doses := slices.Sorted(slices.Values(columns[0].Numbers)), slices.Sorted(slices.Values(columns[1].Numbers))
	days := slices.SortedFunc(slices.Values(columns[2].Times), time.Time.Compare)
	solvents := slices.Sorted(slices.Values(columns[3].Labels))
	for i := range plan.Runs {
		if passes[i] != float64(1+i/3) || math.Abs(math.Log10(doses[i])-float64(i-3)) > 0.21 || days[i].Day() != i+1 ||
			solvents[i] != "AB"[i/6:][:1] || columns[4].Labels[i] != "007" || !math.IsNaN(columns[5].Numbers[i]) {
			t.Fatalf("the values of rank %d are wrong in %v", i, columns)
		}
	}
	if want := []kernfit.Assumption{{Habit: kernfit.LogScale, Inputs: []string{"dose"}}}; !reflect.DeepEqual(
		runs.Assumptions, want) {
		t.Errorf("it assumed %v", runs.Assumptions)
	}
	again, other := designOf(t, plan).Settings.Columns[1], designOf(t, plan, kernfit.Seed(1)).Settings.Columns[1]
	if !slices.Equal(again.Numbers, columns[1].Numbers) || slices.Equal(other.Numbers, columns[1].Numbers) {
		t.Errorf("one seed gave %v and then %v, and another %v", columns[1].Numbers, again.Numbers, other.Numbers)
	}
}

func TestDesignOfAMixture(t *testing.T) {
	runs := designOf(t, kernfit.Plan{
		Runs:    15,
		Region:  kernfit.Region{Over: map[string][2]any{"a": {0, 100}, "b": {0, 100}, "c": {10, 100}, "heat": {0, 1}}},
		Choices: kernfit.Choices{Steps: map[string]float64{"a": 5, "b": 5, "c": 5}},
		Sums: []kernfit.Sum{
			{Inputs: []string{"a", "b", "c"}, Total: 100},
			{Inputs: []string{"a", "b"}, Total: 80, Relation: kernfit.AtMost},
		},
	})
	seen := map[[2]float64]bool{}
	for _, x := range rowsOfNumbers(runs.Settings) {
		if x[0]+x[1]+x[2] != 100 || x[0]+x[1] > 80 || math.Mod(x[0], 5)+math.Mod(x[1], 5) != 0 || seen[[2]float64(x)] {
			t.Errorf("%v breaks a rule, or repeats a mixture", x)
		}
		seen[[2]float64(x)] = true
	}
}

func TestDesignFromCandidates(t *testing.T) {
	stock := &kernfit.Table{Columns: []kernfit.Column{
		{Name: "lot", Numbers: []float64{1, 2, 3, 4, 5, 6, 7}},
		{Name: "name", Labels: []string{"a", "b", "c", "d", "e", "f", "g"}},
		{Name: "weight", Numbers: []float64{10, 11, 50, math.NaN(), 89, 90, 10}},
	}}
	runs := designOf(t, kernfit.Plan{Runs: 3, Choices: kernfit.Choices{From: stock}})
	if got := slices.Sorted(slices.Values(runs.Rows)); !slices.Equal(got, []int{0, 2, 5}) {
		t.Fatalf("it chose the rows %v, with notes %q", got, runs.Notes)
	}
	for i, row := range runs.Rows {
		if got := runs.Settings.Columns[1].Labels[i]; got != stock.Columns[1].Labels[row] {
			t.Errorf("row %d has the name %s", row, got)
		}
	}
	light := kernfit.Region{Over: map[string][2]any{"weight": {0, 60}}}
	runs = designOf(t, kernfit.Plan{Runs: 9, Region: light, Choices: kernfit.Choices{From: stock}})
	if got := slices.Sorted(slices.Values(runs.Rows)); !slices.Equal(got, []int{0, 1, 2}) {
		t.Errorf("of the light ones it chose %v, with notes %q", got, runs.Notes)
	}
}

func TestDesignRefuses(t *testing.T) {
	square := kernfit.Region{Over: map[string][2]any{"a": {0, 10}, "b": {0, 10}}}
	choosing := func(c kernfit.Choices, sums ...kernfit.Sum) kernfit.Plan {
		return kernfit.Plan{Runs: 4, Region: square, Choices: c, Sums: sums}
	}
	steps := func(a, b float64) kernfit.Choices { return kernfit.Choices{Steps: map[string]float64{"a": a, "b": b}} }
	both := []string{"a", "b"}
	tooMuch := kernfit.Sum{Inputs: both, Total: 21, Relation: kernfit.AtLeast}
	ragged := &kernfit.Table{Columns: []kernfit.Column{{Name: "a", Numbers: []float64{1, 2}}, {Name: "b"}}}
	for words, plan := range map[string]kernfit.Plan{
		"from 1 to 10000 runs":   {Region: square},
		"from 1 to 1000 inputs":  {Runs: 1},
		"c needs a range":        {Runs: 1, Region: square, Inputs: []string{"c"}},
		"both an input and":      {Runs: 1, Region: square, Targets: []string{"A"}},
		"two numbers or two":     {Runs: 1, Region: kernfit.Region{Over: map[string][2]any{"a": {"x", math.NaN()}}}},
		"0 or more, and not -1":  choosing(steps(-1, 1)),
		"0 or more, and not NaN": choosing(steps(math.NaN(), 1)),
		"wider than its range":   choosing(steps(11, 1)),
		"a starts at 0":          choosing(kernfit.Choices{Log: map[string]bool{"a": true}}),
		"also held or given":     choosing(kernfit.Choices{Levels: map[string][]any{"a": {1}}}),
		"has 0 cells":            choosing(kernfit.Choices{From: ragged}),
		"meet all the sums":      choosing(steps(2, 2), kernfit.Sum{Inputs: both, Total: 7}),
		"cannot be at least 21":  choosing(steps(0, 0), tooMuch),
	} {
		if _, err := kernfit.Design(t.Context(), plan); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an error with %q", err, words)
		}
	}
}
