package kernfit_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
)

// ovenRuns has a smooth target, and any further columns that are given.
func ovenRuns(more ...kernfit.Column) *kernfit.Table {
	const rows = 24
	heat, y := make([]float64, rows), make([]float64, rows)
	for i := range heat {
		heat[i] = 40 + 50*math.Mod(float64(i)*math.Phi, 1)
		y[i] = 20*math.Sin(heat[i]/15) + 0.3*math.Sin(float64(i*i))
	}
	more = append(more, kernfit.Column{Name: "heat", Numbers: heat}, kernfit.Column{Name: "y", Numbers: y})
	return &kernfit.Table{Columns: more}
}

func meansAt(t *testing.T, data, points *kernfit.Table, s kernfit.Spec) (*kernfit.Model, []float64) {
	t.Helper()
	fitted, err := kernfit.Fit(t.Context(), data, s)
	if err != nil {
		t.Fatal(err)
	}
	var saved bytes.Buffer
	if err := fitted.Save(&saved); err != nil {
		t.Fatal(err)
	}
	m, err := kernfit.Load(&saved)
	if err != nil {
		t.Fatal(err)
	}
	p, err := m.Predict(t.Context(), points)
	if err != nil {
		t.Fatal(err)
	}
	return m, p.Mean
}

func TestCodesForMissingAreBlanks(t *testing.T) {
	marked := func(mark float64) *kernfit.Table {
		data := ovenRuns()
		data.Columns[0].Numbers[3], data.Columns[1].Numbers[5] = mark, mark
		return data
	}
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	_, want := meansAt(t, marked(math.NaN()), marked(math.NaN()), kernfit.Spec{})
	for _, code := range []float64{-999, 9999} {
		m, got := meansAt(t, marked(code), marked(code), kernfit.Spec{})
		found := m.Spec().Missing
		if !slices.EqualFunc(got, want, same) || !slices.Equal(found["heat"], []float64{code}) {
			t.Errorf("with %v, found %v and got %v, want %v", code, found, got, want)
		}
	}
	stated := kernfit.Spec{Missing: map[string][]float64{"HEAT": {-1}, "y": {-1}}}
	if _, got := meansAt(t, marked(-1), marked(-1), stated); !slices.EqualFunc(got, want, same) {
		t.Errorf("with a stated code got %v, want %v", got, want)
	}
	kept := kernfit.Spec{Missing: map[string][]float64{"heat": {}, "y": {}}}
	for code, s := range map[float64]kernfit.Spec{-999: kept, 99: {}} {
		if m, _ := meansAt(t, marked(code), marked(code), s); len(m.Spec().Missing["heat"]) > 0 {
			t.Errorf("%v was taken for a code", code)
		}
	}
}

func TestCountersAndOldResultsAreNoInputs(t *testing.T) {
	counter, y := make([]float64, ovenRuns().Len()), ovenRuns().Columns[1].Numbers
	for i := range counter {
		counter[i] = float64(i + 1)
	}
	for headings, used := range map[string]int{
		"Run,StdOrder,sample no.,SampleID,y_mean,y_sd,chance,y_upper,dy_dheat_mean": 1, "ACID,day,y_lower,y_1": 5,
	} {
		var more []kernfit.Column
		for heading := range strings.SplitSeq(headings, ",") {
			more = append(more, kernfit.Column{Name: heading, Numbers: counter})
		}
		m, _ := meansAt(t, ovenRuns(more...), ovenRuns(more...), kernfit.Spec{})
		if got := slices.DeleteFunc(m.Inputs(), func(in kernfit.Input) bool { return in.Unused }); len(got) != used {
			t.Errorf("of %s, these are used: %v", headings, got)
		}
	}
	series := &kernfit.Table{Columns: []kernfit.Column{{Name: "Run", Numbers: counter}, {Name: "y", Numbers: y}}}
	meansAt(t, series, series, kernfit.Spec{})
}

func TestInputsThatDifferInCaseNeedTheirOwnColumns(t *testing.T) {
	data := ovenRuns(kernfit.Column{Name: "HEAT", Numbers: ovenRuns().Columns[1].Numbers})
	m, _ := meansAt(t, data, data, kernfit.Spec{})
	if _, err := m.Predict(t.Context(), ovenRuns()); err == nil || !strings.Contains(err.Error(), `no column "HEAT"`) {
		t.Errorf("got %v", err)
	}
}
