package server

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
)

// yieldAndCost returns a model of yield from heat alone, and of cost, on a log scale, from the other inputs.
func yieldAndCost(t testing.TB) *kernfit.Model {
	data := plant(0)
	cost := kernfit.Column{Name: "cost"}
	for i, day := range data.Columns[3].Times {
		cost.Numbers = append(cost.Numbers, math.Exp(float64(i%3)+float64(day.YearDay())/200+0.2*math.Sin(float64(i))))
	}
	data.Columns = append(data.Columns, cost)
	return fit(t, data, kernfit.Spec{Targets: []string{"yield", "cost"}, Each: map[string]kernfit.Spec{
		"yield": {Inputs: []string{"heat"}, Kernel: &kernfit.Kernel{Family: "gaussian"}},
		"cost":  {Inputs: []string{"day", "line"}, Kernel: &kernfit.Kernel{Family: "gaussian"}, Transform: "log"},
	}})
}

func TestEachTargetHasItsColumns(t *testing.T) {
	m := yieldAndCost(t)
	s := newServer(t, m)
	var want []float64
	for _, one := range m.Each() {
		p, err := one.Predict(t.Context(), goodTable)
		must(t, err)
		want = slices.Concat(want, p.Mean, p.SD, p.Lower, p.Upper, p.Median)
	}
	headings := strings.Fields(`heat line day yield_mean yield_sd yield_lower yield_upper
		cost_mean cost_sd cost_lower cost_upper cost_median`)

	row := ask(t, s, newRequest("/predict", goodBody), 200).Rows[0]
	w := send(s, csvRequest("/predict", "heat,line,day\n4.5,south,2025-03-04\n"))
	records, err := csv.NewReader(w.Body).ReadAll()
	must(t, err)
	if len(row) != len(headings) || !slices.Equal(records[0], headings) {
		t.Fatalf("got %v and %q, want %q", row, records[0], headings)
	}
	for k, name := range headings[3:] {
		cell, err := strconv.ParseFloat(records[1][3+k], 64)
		if err != nil || !near(cell, want[k]) || !near(row[name], want[k]) {
			t.Errorf("%s is %v in JSON and %v in CSV, want %v", name, row[name], cell, want[k])
		}
	}

	means := ask(t, s, newRequest("/predict?mean_only=true", goodBody), 200).Rows[0]
	if len(means) != 5 || !near(means["yield_mean"], want[0]) || !near(means["cost_mean"], want[4]) {
		t.Errorf("the means are %v, want %v and %v", means, want[0], want[4])
	}
}

func TestChances(t *testing.T) {
	s := newServer(t, yieldAndCost(t))
	usual := ask(t, s, newRequest("/predict?level=0.8", goodBody), 200).Rows[0]
	// By the meaning of an interval, a tenth lies beyond each end.
	above := fmt.Sprintf("yield=%v,cost=%v", usual["yield_upper"], usual["cost_upper"])
	below := fmt.Sprint("cost=", usual["cost_lower"])
	clashing := `{"rows": [{"cost_below": "own", ` + goodRow[1:] + `], "below": "` + below + `"}`
	for _, query := range []string{"", "&mean_only=true"} {
		row := ask(t, s, newRequest("/predict?above="+url.QueryEscape(above)+query, clashing), 200).Rows[0]
		if !near(row["yield_above"], 0.1) || !near(row["cost_above"], 0.1) || !near(row["cost_below"], 0.1) ||
			row["yield_below"] != nil || row["cost_below_input"] != "own" {
			t.Errorf("with %q, got %v", query, row)
		}
	}
	const table = "heat,line,day\n4.5,south,2025-03-04\n"
	text := send(s, csvRequest("/predict?mean_only=true&below=cost=1e9", table)).Body.String()
	if !strings.Contains(text, "cost_mean,cost_below\n") || !strings.HasSuffix(text, ",1\n") {
		t.Errorf("CSV got %q", text)
	}
	for want, r := range map[string]*http.Request{
		"name one":      newRequest("/predict?above=2", goodBody),
		`no target "z"`: csvRequest("/predict?above=z=2", table),
		"given twice":   newRequest("/predict?below=cost=2", clashing),
		"high":          newRequest("/predict?above=cost=high", goodBody),
	} {
		if got := ask(t, s, r, 400).Error; !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestARowNeedsTheInputsOfAllTargetsAndCountsOnce(t *testing.T) {
	s := newServer(t, yieldAndCost(t))
	refusal := ask(t, s, newRequest("/predict", `{"rows": [{"heat": 1, "line": "south"}]}`), 400).Error
	if !strings.Contains(refusal, `"day" is missing`) {
		t.Errorf("got %q", refusal)
	}
	a := ask(t, s, newRequest("/predict", `{"rows": [{"heat": 99, "line": "west", "day": "2040-01-01"}]}`), 200)
	if want := (kernfit.Warnings{Unseen: 1, Outside: 1}); a.Warnings != want {
		t.Errorf("the warnings are %+v, want %+v", a.Warnings, want)
	}
}

func TestEachTargetIsDescribed(t *testing.T) {
	var got struct{ Targets []description }
	must(t, json.Unmarshal(send(newServer(t, yieldAndCost(t)), newRequest("/model", "")).Body.Bytes(), &got))
	if len(got.Targets) != 2 {
		t.Fatalf("got %+v", got)
	}
	yield, cost := got.Targets[0], got.Targets[1]
	if len(yield.Inputs) != 1 || len(cost.Inputs) != 2 || cost.Target != "cost" || cost.Columns[4] != "cost_median" {
		t.Errorf("got %+v", got)
	}
}
