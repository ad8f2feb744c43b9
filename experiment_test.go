package kernfit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit"
)

// rowsOfNumbers returns the numeric cells of each row.
func rowsOfNumbers(t *kernfit.Table) [][]float64 {
	rows := make([][]float64, t.Len())
	for _, c := range t.Columns {
		for i, v := range c.Numbers {
			rows[i] = append(rows[i], v)
		}
	}
	return rows
}

// laboratory gives the results y1, y2 and so on of a run at x1, x2 and so on. NaN is blank, and Inf is "failed".
type laboratory func(x []float64) []float64

func (lab laboratory) fit(t *testing.T, runs [][]float64) *kernfit.Model {
	t.Helper()
	var spec kernfit.Spec
	table := &kernfit.Table{}
	for c := range runs[0] {
		table.Columns = append(table.Columns, kernfit.Column{Name: fmt.Sprint("x", c+1)})
	}
	for m := range lab(runs[0]) {
		spec.Targets = append(spec.Targets, fmt.Sprint("y", m+1))
		table.Columns = append(table.Columns, kernfit.Column{Name: spec.Targets[m]})
	}
	for _, x := range runs {
		for c, v := range slices.Concat(x, lab(x)) {
			column, mark := &table.Columns[c], kernfit.Exact
			if math.IsInf(v, 0) {
				v, mark = math.NaN(), kernfit.Failed
			}
			if column.Numbers = append(column.Numbers, v); c >= len(x) {
				column.Marks = append(column.Marks, mark)
			}
		}
	}
	model, err := kernfit.Fit(t.Context(), table, spec)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// loop fits, explores and measures so many times.
func (lab laboratory) loop(t *testing.T, runs [][]float64, goal kernfit.Goal, rounds int) [][]float64 {
	t.Helper()
	for goal.Explore = max(goal.Explore, 1); rounds > 0; rounds-- {
		_, next := suggestPoints(t, lab.fit(t, runs), goal)
		runs = append(runs, next...)
	}
	return runs
}

var unitSquare = kernfit.Region{Over: map[string][2]any{"x1": {0, 1}, "x2": {0, 1}}}

func firstRuns(t *testing.T, n int) [][]float64 {
	t.Helper()
	return rowsOfNumbers(designOf(t, kernfit.Plan{Runs: n, Region: unitSquare}).Settings)
}

func squaredDistance(x []float64, to ...float64) float64 {
	return math.Pow(floats.Distance(x, to, 2), 2)
}

func minimizing(targets ...string) (aims []kernfit.Objective) {
	for _, target := range targets {
		aims = append(aims, kernfit.Objective{Target: target, Aim: kernfit.Minimize})
	}
	return aims
}

func TestSuggestKeepsTheHabitsOfTheRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var runs [][]float64
	for i := range 40 {
		// The shares are apart, and each is rounded.
		a, b, c := rng.ExpFloat64(), rng.ExpFloat64(), rng.ExpFloat64()
		share := func(v float64) float64 { return math.Round(1000*v/(a+b+c)) / 10 }
		passes, coded, dose := float64(1+i%7), float64(i%3-1), math.Pow(10, 4*rng.Float64()-2)
		runs = append(runs, []float64{share(a), passes, share(b), coded, share(c), dose, rng.Float64()})
	}
	model := laboratory(func(x []float64) []float64 {
		u, v := x[1]-3.4, x[3]-0.4
		return []float64{(x[0]+2*x[2]+3*x[4])/100 - 0.2*(u*u) - v*v}
	}).fit(t, runs)
	goal := kernfit.Goal{Aim: kernfit.Maximize}
	s, points := suggestPoints(t, model, goal)
	want := []kernfit.Assumption{
		{Habit: kernfit.LogScale, Inputs: []string{"x6"}},
		{Habit: kernfit.WholeNumbers, Inputs: []string{"x2"}},
		{Habit: kernfit.Shares, Inputs: []string{"x1", "x3", "x5"}, Total: 100},
	}
	if x := points[0]; !reflect.DeepEqual(s.Assumptions, want) || x[1] != 3 || math.Abs(x[0]+x[2]+x[4]-100) > 1e-12 {
		t.Errorf("got %v, assuming %v", x, s.Assumptions)
	}
	goal.Steps, goal.Log, goal.FreeShares = map[string]float64{"x2": 0}, map[string]bool{"x6": false}, true
	if s, points = suggestPoints(t, model, goal); s.Assumptions != nil || points[0][1] == math.Round(points[0][1]) {
		t.Errorf("once lifted, got %v, assuming %v", points[0], s.Assumptions)
	}
}

func TestSuggestMeetsLimitsWithTheChanceThatItShows(t *testing.T) {
	model := laboratory(func(x []float64) []float64 {
		return []float64{x[0] + x[1], 0.02*math.Sin(1e4*x[0]) - squaredDistance(x, 0.7, 0.7)}
	}).fit(t, firstRuns(t, 60))
	goal := kernfit.Goal{Aims: minimizing("y1")}
	goal.Limits = []kernfit.Limit{{Target: "y2", Relation: kernfit.AtLeast, Value: -0.2}}
	for _, goal.Chance = range []float64{0.5, 0.99} {
		s, points := suggestPoints(t, model, goal)
		margin := distuv.UnitNormal.Quantile(goal.Chance) * s.Predictions[1].SD[0]
		side := 0.7 - math.Sqrt((0.2-margin)/2)
		if math.Abs(s.Chance[0]-goal.Chance) > 2e-3 || math.Abs(floats.Sum(points[0])-2*side) > 0.03 {
			t.Errorf("for %g, got %v with a chance of %g; want both near %g", goal.Chance, points[0], s.Chance[0], side)
		}
	}
	goal.Chance, goal.Limits[0].Value = 0, 3
	for _, goal.Explore = range []int{0, 1} {
		s, points := suggestPoints(t, model, goal)
		if !s.Missed || !slices.Equal(s.Unmet, []string{"y2 >= 3"}) || !suggestNoted(s, "nearest") ||
			goal.Explore == 0 && squaredDistance(points[0], 0.7, 0.7) > 0.01 {
			t.Errorf("out of reach: got %v, with notes %q", points, s.Notes)
		}
	}
}

func TestExploringFindsAnOptimumOnALimit(t *testing.T) {
	lab := laboratory(func(x []float64) []float64 { return []float64{x[0] + x[1], squaredDistance(x, 0.7, 0.6)} })
	goal := kernfit.Goal{Aims: minimizing("y1"), Region: unitSquare}
	goal.Limits = []kernfit.Limit{{Target: "y2", Relation: kernfit.AtMost, Value: 0.08}}
	best := math.Inf(1)
	for _, x := range lab.loop(t, firstRuns(t, 8), goal, 8) {
		if y := lab(x); y[1] <= 0.08 {
			best = min(best, y[0])
		}
	}
	if best > 0.92 {
		t.Errorf("the best run within the limit gave %g, and 0.9 is possible", best)
	}
}

func TestTradeOffsLieAlongTheFront(t *testing.T) {
	lab := laboratory(func(x []float64) []float64 {
		return []float64{squaredDistance(x, 0.2, 0.5), 100 * squaredDistance(x, 0.8, 0.5)}
	})
	goal := kernfit.Goal{Aims: minimizing("y1", "y2"), Region: unitSquare}
	runs := firstRuns(t, 30)
	_, best := suggestPoints(t, lab.fit(t, runs), goal)
	// The runs cover the middle of the front, so exploring must extend it both ways.
	for x := 0.4; x < 0.61; x += 0.04 {
		runs = append(runs, []float64{x, 0.5})
	}
	goal.Explore = 4
	_, next := suggestPoints(t, lab.fit(t, runs), goal)
	for _, points := range [][][]float64{best, next} {
		slices.SortFunc(points, slices.Compare)
		for i, x := range points {
			if x[0] < 0.12 || x[0] > 0.88 || math.Abs(x[1]-0.5) > 0.08 || i > 0 && x[0]-points[i-1][0] < 0.02 {
				t.Errorf("%v is off the front, or crowded, among %.2f", x, points)
			}
		}
		if last := len(points) - 1; last < 3 || points[0][0] > 0.36 || points[last][0] < 0.64 {
			t.Errorf("%.2f covers little of the front", points)
		}
	}
}

func TestExploringKeepsClearOfPendingRuns(t *testing.T) {
	measured := firstRuns(t, 10)
	lab := laboratory(func(x []float64) []float64 {
		if !slices.ContainsFunc(measured, func(run []float64) bool { return slices.Equal(run, x) }) {
			return []float64{math.NaN(), math.NaN()}
		}
		return []float64{math.Sin(5*x[0]) * math.Cos(4*x[1]), x[0]}
	})
	runs := lab.loop(t, slices.Clone(measured), kernfit.Goal{Aims: minimizing("y1"), Explore: 2}, 3)
	for i, x := range runs {
		for _, other := range runs[:i] {
			if floats.Distance(x, other, 2) < 0.01 {
				t.Errorf("%v repeats %v", x, other)
			}
		}
	}
}

func TestExploringLearnsWhereRunsFail(t *testing.T) {
	lab := laboratory(func(x []float64) []float64 {
		if x[0]+x[1] > 1.3 {
			return []float64{math.Inf(1)}
		}
		return []float64{squaredDistance(x, 0.9, 0.9)}
	})
	goal := kernfit.Goal{Aim: kernfit.Minimize, Region: unitSquare}
	runs, failures := lab.loop(t, firstRuns(t, 8), goal, 10), 0
	for _, x := range runs[8:] {
		if math.IsInf(lab(x)[0], 0) {
			failures++
		}
	}
	// The best that works gives 0.125, and the best settings keep some way back from that edge.
	if _, best := suggestPoints(t, lab.fit(t, runs), goal); failures > 5 || lab(best[0])[0] > 0.23 {
		t.Errorf("%d of 10 runs failed, and the best settings %v give %g", failures, best[0], lab(best[0])[0])
	}
}

func TestExploringNeverRepeatsAndThenStops(t *testing.T) {
	lab := laboratory(func(x []float64) []float64 { return []float64{squaredDistance(x, 2.2, 3)} })
	goal := kernfit.Goal{Aim: kernfit.Minimize, Explore: 3}
	runs := lab.loop(t, [][]float64{{1, 1}, {4, 2}, {2, 4}, {3, 3}, {1, 4}}, goal, 4)
	slices.SortFunc(runs, slices.Compare)
	if len(runs) != 16 || len(slices.CompactFunc(slices.Clone(runs), slices.Equal)) != 16 {
		t.Fatalf("the 16 settings were run as %v", runs)
	}
	if s, next := suggestPoints(t, lab.fit(t, runs), goal); len(next) > 0 || !suggestNoted(s, "nothing new") {
		t.Errorf("got %v, with notes %q", next, s.Notes)
	}
}

func TestExploringSaysWhenMoreRunsWillNotHelp(t *testing.T) {
	lab := laboratory(func(x []float64) []float64 { return []float64{squaredDistance(x, 0.3, 0.6)} })
	goal := kernfit.Goal{Aim: kernfit.Minimize, Explore: 1}
	runs := firstRuns(t, 14)
	if s, _ := suggestPoints(t, lab.fit(t, runs), goal); s.Settled {
		t.Errorf("settled after the first design, with notes %q", s.Notes)
	}
	if s, _ := suggestPoints(t, lab.fit(t, lab.loop(t, runs, goal, 8)), goal); !s.Settled {
		t.Errorf("not settled at the optimum, with notes %q", s.Notes)
	}
}

func TestExploringSpreadsOutWhileResultsAreEqual(t *testing.T) {
	lab := laboratory(func([]float64) []float64 { return []float64{0} })
	goal := kernfit.Goal{Aim: kernfit.Maximize, Region: unitSquare, Explore: 2}
	runs := lab.loop(t, [][]float64{{0.1, 0.1}, {0.2, 0.3}, {0.3, 0.2}}, goal, 3)
	for i, x := range runs {
		for _, other := range runs[:i] {
			if i >= 3 && floats.Distance(x, other, 2) < 0.25 {
				t.Errorf("%v is near %v", x, other)
			}
		}
	}
}

func TestSuggestFromCandidates(t *testing.T) {
	lab := laboratory(func(x []float64) []float64 { return []float64{squaredDistance(x, 0.3, 0.6)} })
	model := lab.fit(t, firstRuns(t, 30))
	stock := &kernfit.Table{Columns: []kernfit.Column{
		{Name: "lot", Labels: []string{"far", "near", "blank", "fair"}},
		{Name: "X1", Numbers: []float64{0.9, 0.31, math.NaN(), 0.5}},
	}}
	goal := kernfit.Goal{Aim: kernfit.Minimize, Choices: kernfit.Choices{From: stock}}
	goal.At = map[string]any{"x2": 0.5}
	s, points := suggestPoints(t, model, goal)
	if s.Rows[0] != 1 || s.Settings.Columns[0].Labels[0] != "near" || !slices.Equal(points[0], []float64{0.31, 0.5}) {
		t.Errorf("got %v", s.Settings.Columns)
	}
	goal.Explore = 4
	if s, _ = suggestPoints(t, model, goal); !slices.Equal(slices.Sorted(slices.Values(s.Rows)), []int{0, 1, 3}) {
		t.Errorf("explored the rows %v", s.Rows)
	}
}

func TestSuggestUnitesTargetsMeasuredAtOtherLevels(t *testing.T) {
	blank := math.NaN()
	table := &kernfit.Table{Columns: []kernfit.Column{{Name: "metal"}, {Name: "x"}, {Name: "cost"}, {Name: "strength"}}}
	for i := range 36 {
		metal, x := i%3, float64(i)/35
		table.Columns[0].Labels = append(table.Columns[0].Labels, []string{"gold", "iron", "tin"}[metal])
		for c, v := range []float64{x, []float64{blank, 1, 3}[metal] + x, []float64{1, 2, 5}[metal] + x} {
			table.Columns[c+1].Numbers = append(table.Columns[c+1].Numbers, v)
		}
	}
	model, err := kernfit.Fit(t.Context(), table, kernfit.Spec{Targets: []string{"cost", "strength"}})
	if err != nil {
		t.Fatal(err)
	}
	for least, metal := range map[float64]string{2.5: "iron", 5.5: "tin"} {
		limit := kernfit.Limit{Target: "strength", Relation: kernfit.AtLeast, Value: least}
		s, x := suggestPoints(t, model, kernfit.Goal{Aims: minimizing("cost"), Limits: []kernfit.Limit{limit}})
		if got := s.Settings.Columns[0].Labels[0]; got != metal || math.Abs(x[0][0]-0.5) > 0.03 {
			t.Errorf("for %v, got %s at %v", limit, got, x[0])
		}
	}
}

func TestExploringReachesTheLowDecadesBesideAControl(t *testing.T) {
	doses := []float64{0, 1e-8, 1e-7, 1e-6, 1e-4, 1e-2, 1}
	table := &kernfit.Table{Columns: []kernfit.Column{{Name: "dose", Numbers: doses}, {Name: "y"}}}
	for _, dose := range doses {
		u := 1e5 * dose
		table.Columns[1].Numbers = append(table.Columns[1].Numbers, u/((1+u)*(1+u)))
	}
	model := suggestFit(t, table, `mean: "1e5 * dose / (1 + 1e5 * dose)^2"`)
	for _, explore := range []int{0, 1} {
		s, x := suggestPoints(t, model, kernfit.Goal{Aim: kernfit.Maximize, Explore: explore})
		if math.Abs(math.Log10(x[0][0])+5) > 0.1 {
			t.Errorf("the peak is at 1e-5, and got %v, assuming %v", x[0], s.Assumptions)
		}
	}
}
func TestExploringRepeatsALoneStrayThatWouldBeTheBest(t *testing.T) {
	runs, calls := firstRuns(t, 40), 0
	lab := laboratory(func(x []float64) []float64 {
		y := x[0] + x[1] + 0.01*math.Sin(1e4*x[0])
		if slices.Equal(x, runs[7]) {
			if calls++; calls == 1 {
				y = 5000
			}
		}
		return []float64{y}
	})
	model := lab.fit(t, runs)
	for aim, repeats := range map[kernfit.Aim]bool{kernfit.Maximize: true, kernfit.Minimize: false} {
		s, next := suggestPoints(t, model, kernfit.Goal{Aim: aim, Explore: 2})
		if len(next) != 2 || slices.Equal(next[0], runs[7]) != repeats || suggestNoted(s, "stray") != repeats {
			t.Errorf("the stray is at %v; aim %d gave %v, with notes %q", runs[7], aim, next, s.Notes)
		}
	}
	calls = 0
	s, _ := suggestPoints(t, lab.fit(t, append(runs, runs[7])), kernfit.Goal{Aim: kernfit.Maximize, Explore: 1})
	if suggestNoted(s, "stray") {
		t.Errorf("the repeat showed it up, and the notes are %q", s.Notes)
	}
}

func TestSuggestNeverChoosesABlankLevel(t *testing.T) {
	table := &kernfit.Table{Columns: []kernfit.Column{{Name: "metal"}, {Name: "y"}}}
	for i := range 12 {
		table.Columns[0].Labels = append(table.Columns[0].Labels, []string{"iron", "tin", ""}[i%3])
		table.Columns[1].Numbers = append(table.Columns[1].Numbers, float64(i%3)+0.01*float64(i))
	}
	s, _ := suggestPoints(t, suggestFit(t, table, "{}"), kernfit.Goal{Aim: kernfit.Maximize})
	if got := s.Settings.Columns[0].Labels[0]; got != "tin" {
		t.Errorf("got %q", got)
	}
}
