package kernfit_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
)

// as returns the error of some type in a chain, and fails if there is none or if it names a command-line flag.
func as[E error](t *testing.T, err error) E {
	t.Helper()
	typed, ok := errors.AsType[E](err)
	if !ok || namesAFlag(err) {
		t.Fatalf("got the %T %v, want a %T", err, err, typed)
	}
	return typed
}

func namesAFlag(err error) bool { return regexp.MustCompile(` --[a-z]`).MatchString(err.Error()) }

func failure[T any](_ T, err error) error { return err }

func TestErrorsAreTypesThatSayWhere(t *testing.T) {
	if e := as[*kernfit.SpecError](t, fitText("gamma: 1\nkernal: matern")); e.Line != 2 {
		t.Errorf("the line is %d", e.Line)
	}
	if e := as[*kernfit.ColumnError](t, fitText("inputs: [x9]")); e.Name != "x9" {
		t.Errorf("the column is %q", e.Name)
	}
	conflict := as[*kernfit.ConflictError](t, fitText("solver: sparse\ntails: {dof: 4}"))
	mentions(t, conflict.Feature+" "+conflict.With, "sparse", "tails")

	table := tableOf(numbers("x", 1, 2, math.Inf(1)), numbers("y", 1, 2, 3))
	table.Name, table.Lines = "runs.csv", []int{5, 6, 9}
	cell := as[*kernfit.CellError](t, failure(kernfit.Fit(background, table, kernfit.Spec{})))
	if cell.Table != "runs.csv" || cell.Line != 9 || cell.Column != "x" {
		t.Errorf("the place is %+v", *cell)
	}
	empty := tableOf(numbers("x"), numbers("y"))
	mentions(t, as[*kernfit.DataError](t, failure(kernfit.Fit(background, empty, kernfit.Spec{}))).Cause, "row")

	file := saved(must(kernfit.Fit(background, kernfit.Matrix(measure(seeded(1), 9, 2, 0.1, wave)), specOf(fixed))))
	file[len(file)/2]++
	if err := failure(kernfit.Load(bytes.NewReader(file))); !errors.Is(err, kernfit.ErrDamaged) {
		t.Errorf("a changed file gives %v", err)
	}
	refused(t, failure(kernfit.ReadSpec(nil)))
	refused(t, failure(kernfit.Load(nil)))
}

func TestEveryRefusalOfASpecHasATypeAndNamesNoFlag(t *testing.T) {
	for _, c := range refusals {
		err := fitText(c[0])
		typed := errors.As(err, new(*kernfit.SpecError)) || errors.As(err, new(*kernfit.ConflictError)) ||
			errors.As(err, new(*kernfit.ColumnError)) || errors.As(err, new(*kernfit.CellError)) ||
			errors.As(err, new(*kernfit.DataError))
		if !typed || namesAFlag(err) {
			t.Errorf("%.60q gives the %T %v", c[0], err, err)
		}
	}
}

func TestAnOptionThatDoesNotApplyIsAnError(t *testing.T) {
	table := kernfit.Matrix(measure(seeded(1), 9, 2, 0.1, wave))
	m := must(kernfit.Fit(background, table, specOf(fixed), kernfit.Seed(1), kernfit.Memory(1e9)))
	for option, errs := range map[string][]error{
		"Level": {
			failure(kernfit.Fit(background, table, specOf(fixed), kernfit.Level(0.9))),
			failure(m.Update(background, table, kernfit.Level(0.9))),
			failure(kernfit.Load(bytes.NewReader(saved(m)), kernfit.Level(0.9))),
		},
		"MeanOnly":     {failure(m.Score(background, table, kernfit.MeanOnly()))},
		"WithoutNoise": {failure(m.Summary(background, kernfit.WithoutNoise()))},
		"MostRows":     {failure(m.Predict(background, table, kernfit.MostRows(5)))},
	} {
		for _, err := range errs {
			mentions(t, as[*kernfit.ArgumentError](t, err).Cause, option)
		}
	}
}

func TestUpdateKeepsToTheLimitOnMemory(t *testing.T) {
	const limit = 5e6
	x, y := measure(seeded(1), 3000, 2, 0.1, wave)
	for _, solver := range []string{"cholesky", "pinv"} {
		m := must(kernfit.Fit(background, part(x, y, 0, 50), specOf(fixed+"solver: "+solver)))
		e := as[*kernfit.MemoryError](t, failure(m.Update(background, part(x, y, 50, 3000), kernfit.Memory(limit))))
		if e.Limit != limit || e.Needed < 4*3000*3000 {
			t.Errorf("%s: %+v", solver, *e)
		}
	}
	m := must(kernfit.Fit(background, part(x, y, 0, 50), specOf(fixed)))
	many := kernfit.Matrix(measure(seeded(2), 200_000, 2, 0.1, wave))
	mentions(t, as[*kernfit.MemoryError](t, failure(m.Update(background, many, kernfit.Memory(limit)))).Work, "rows")
}

func TestValidateSeesWhatNeedsNoData(t *testing.T) {
	minusOne, parts := kernfit.Fixed(-1), []kernfit.Kernel{{Family: "gaussian"}, {Family: "linear"}}
	for word, k := range map[string]kernfit.Kernel{
		"length":   {Family: "gaussian", Length: kernfit.PerInput{All: minusOne}},
		"period":   {Family: "periodic", Period: kernfit.PerInput{By: map[string]kernfit.Number{"x": minusOne}}},
		"alpha":    {Family: "rational_quadratic", Alpha: kernfit.Fixed(math.NaN())},
		"variance": {Family: "sum", Parts: parts, Variance: kernfit.Fixed(2)},
		"inputs":   {Family: "product", Parts: parts, Inputs: []string{"x"}},
	} {
		refused(t, kernfit.Spec{Kernel: &k}.Validate(), word)
	}
}

func TestMistakesInASpecAreExplained(t *testing.T) {
	for _, c := range [][]string{
		{"categorical: [y]", "y"},
		{"inputs: [x1]\ncategorical: [x2]", "categorical", "x2"},
		{"mean: x1//2", "//"},
		{"gamma: 1\nmean: x1 > 1 ? 2 : 3", "line 2", "quote"},
		{"gamma: 1\nmean: `x1` + 1", "line 2", "quote"},
	} {
		refused(t, fitText(c[0]), c[1:]...)
	}
	var facts strings.Builder
	for i := range 40 {
		fmt.Fprintf(&facts, "- {at: {x1: 0, x2: 0}, value: %d}\n", i)
	}
	if err := fitText("facts:\n" + facts.String()); err == nil || len(err.Error()) > 200 {
		t.Errorf("forty facts that contradict each other give %v", err)
	}
}

func TestDrawsThatCouldNotBeUsedAreRefusedByTheFit(t *testing.T) {
	mentions(t, as[*kernfit.SpecError](t, fitText("draws: {noise: [1, 2]}")).Error(), `"noise sd"`)
	x, y := measure(seeded(1), 9000, 2, 0.1, wave)
	err := failure(kernfit.Fit(background, kernfit.Matrix(x, y), specOf(fixed+"\ndraws: {noise sd: [1, 2]}")))
	mentions(t, as[*kernfit.ConflictError](t, err).Error(), "9000 rows", "draws")
}
