package server

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kernfit/kernfit"
)

var goodTable = &kernfit.Table{Columns: []kernfit.Column{
	{Name: "heat", Numbers: []float64{4.5}}, {Name: "line", Labels: []string{"south"}},
	{Name: "day", Times: []time.Time{time.Date(2025, 3, 4, 0, 0, 0, 0, time.UTC)}},
}}

func TestAnswersEqualTheLibrary(t *testing.T) {
	m := fit(t, plant(0), kernfit.Spec{})
	s := newServer(t, m)
	for _, c := range []struct {
		query, keys string
		options     []kernfit.Option
	}{
		{"", "", nil},
		{"mean_only=true", `"mean_only": true,`, []kernfit.Option{kernfit.MeanOnly()}},
		{"level=0.5&interval=function", `"level": 0.5, "interval": "function",`,
			[]kernfit.Option{kernfit.Level(0.5), kernfit.WithoutNoise()}},
	} {
		p, err := m.Predict(t.Context(), goodTable, c.options...)
		must(t, err)
		headings := []string{"heat", "line", "day", "yield_mean", "yield_sd", "yield_lower", "yield_upper"}
		want := slices.Concat(p.Mean, p.SD, p.Lower, p.Upper)
		check := func(form string, row map[string]any) {
			for k, v := range want {
				if !near(row[headings[3+k]], v) || len(row) != 3+len(want) || row["line"] != "south" {
					t.Fatalf("%s with %q: got %v, want %v", form, c.query, row, want)
				}
			}
		}
		check("query", ask(t, s, newRequest("/predict?"+c.query, goodBody), 200).Rows[0])
		check("keys", ask(t, s, newRequest("/predict", "{"+c.keys+goodBody[1:]), 200).Rows[0])
		many := `{"rows": [` + strings.Repeat(goodRow+",", 999) + goodRow + `]}`
		check("many rows", ask(t, s, newRequest("/predict?"+c.query, many), 200).Rows[999])

		w := send(s, csvRequest("/predict?"+c.query, "heat;line;day\n4,5;south;2025-03-04\n"))
		records, err := csv.NewReader(w.Body).ReadAll()
		must(t, err)
		if len(records) != 2 || !slices.Equal(records[0], headings[:3+len(want)]) {
			t.Fatalf("CSV with %q: got %q", c.query, records)
		}
		row := map[string]any{"line": records[1][1]}
		for k, text := range records[1] {
			if v, err := strconv.ParseFloat(text, 64); err == nil || k == 2 {
				row[headings[k]] = v
			}
		}
		check("CSV", row)
	}
}

// One row of a mean takes a path of its own, so must equal the same row among two.
func TestOneMeanEqualsOneOfTwo(t *testing.T) {
	for _, spec := range []kernfit.Spec{
		{}, {Transform: "log"}, {Shape: &kernfit.Shape{Max: new(13.0)}}, {Solver: "neighbors"},
	} {
		s := newServer(t, fit(t, plant(10), spec))
		for heat := -10.0; heat < 20; heat += 0.7 {
			for _, line := range []string{"south", " SOUTH", "west", ""} {
				row := fmt.Sprintf(`{"heat": %g, "line": %q, "day": "2025-09-04T10:00:00+02:00"}`, heat, line)
				one := ask(t, s, newRequest("/predict?mean_only=1", `{"rows": [`+row+`]}`), 200)
				two := ask(t, s, newRequest("/predict?mean_only=1", `{"rows": [`+row+`,`+goodRow+`]}`), 200)
				want := two.Rows[0]["yield_mean"].(float64)
				if !near(one.Rows[0]["yield_mean"], want) || one.Warnings != two.Warnings {
					t.Fatalf("%v: alone %v, among two %v", spec, one, two)
				}
			}
		}
	}
}

func TestRowsKeepTheirFields(t *testing.T) {
	s := plantServer(t)
	body := `{"rows": [
		{"id": 12345678901234567890, "tags": {"a": [1]}, "HEAT": "4.5", "l\u0069ne": "south", "day": "2025-03-04" },
		{"heat": null, "line": "south", "day": "2025-03-04"},
		{"heat": 1, "line": " ", "day": ""},
		{"heat": 100, "line": "west", "day": "2025-03-04"},
		{"Heat": "passed over", "heat": 4.5, "line": "south", "day": "2025-03-04",
			"yield_sd": "old", "yield_sd_input": "older"}]}`
	a := ask(t, s, newRequest("/predict", body), 200)
	if want := (kernfit.Warnings{Incomplete: 2, Unseen: 1, Outside: 1}); a.Warnings != want {
		t.Errorf("warnings are %+v, want %+v", a.Warnings, want)
	}
	for _, row := range a.Rows[1:3] {
		if sd, _ := row["yield_sd"].(float64); sd < 2*a.Rows[0]["yield_sd"].(float64) {
			t.Errorf("blank inputs gave %v, beside %v", row, a.Rows[0])
		}
	}
	if last := a.Rows[4]; last["yield_sd_input_input"] != "old" || last["yield_sd_input"] != "older" ||
		!near(last["yield_sd"], a.Rows[0]["yield_sd"].(float64)) {
		t.Errorf("clashing names gave %v", last)
	}
	text := send(s, newRequest("/predict", body)).Body.String()
	if !strings.Contains(text, `"id": 12345678901234567890, "tags": {"a": [1]}`) {
		t.Errorf("fields were changed: %s", text)
	}
	if a := ask(t, s, newRequest("/predict", `{"rows": []}`), 200); a.Rows == nil || len(a.Rows) > 0 {
		t.Errorf("no rows gave %v", a)
	}
	w := send(s, csvRequest("/predict", "heat,line,day\n,south,2025-03-04\n"))
	var mean float64
	_, err := fmt.Sscanf(strings.Split(w.Body.String(), "\n")[1], ",south,2025-03-04,%g", &mean)
	if err != nil || !near(a.Rows[1]["yield_mean"], mean) ||
		w.Header().Get("Kernfit-Warnings") != "incomplete=1, unseen=0, outside=0" {
		t.Errorf("a blank cell gave %v %s", w.Header(), w.Body)
	}
}

func TestRowsMayGiveTheirOwnNoise(t *testing.T) {
	data := plant(0)
	doubts := slices.Repeat([]float64{0.1}, data.Len())
	data.Columns = append(data.Columns, kernfit.Column{Name: "doubt", Numbers: doubts})
	s := newServer(t, fit(t, data, kernfit.Spec{Target: "yield", Noise: kernfit.Noise{SDColumn: "doubt"}}))
	rows := ask(t, s, newRequest("/predict", `{"rows": [`+goodRow+`, {"doubt": 50, `+goodRow[1:]+`]}`), 200).Rows
	if usual, own := rows[0]["yield_sd"].(float64), rows[1]["yield_sd"].(float64); usual > 1 || own < 25 {
		t.Errorf("the sds are %g and %g", usual, own)
	}
}

func TestBadRequestsNameTheirPlace(t *testing.T) {
	s := plantServer(t)
	second := func(from, to string) *http.Request {
		return newRequest("/predict", `{"rows": [`+goodRow+`, `+strings.Replace(goodRow, from, to, 1)+`]}`)
	}
	for want, r := range map[string]*http.Request{
		`row 2: column "heat" is missing; add it, or rename one of ["haet"]`: second("heat", "haet"),
		`row 2: column "heat" is missing`:                                    second(`"heat": 4.5,`, ""),
		`row 2, column "heat": "hot" is not a finite number`:                 second("4.5", `"hot"`),
		`row 2, column "heat": "NaN" is not`:                                 second("4.5", `"NaN"`),
		`row 2, column "heat": true is not`:                                  second("4.5", "true"),
		`row 2, column "heat": 1e999 is not`:                                 second("4.5", "1e999"),
		`row 2, column "heat": 1e+200 is too large`:                          second("4.5", "1e200"),
		`row 2, column "heat": not valid JSON at byte`:                       second("4.5", "NaN"),
		`row 2, column "heat": two keys differ`:                              second(`"heat"`, `"Heat": 1, "HEAT"`),
		`duplicate object member name`:                                       second(`"heat"`, `"heat": 1, "heat"`),
		`row 2, column "line": a cell is one value`:                          second(`"south"`, `["south"]`),
		`row 2, column "day": "soon" is not a date`:                          second("2025-03-04", "soon"),
		`row 2 is not an object`:                                             second(goodRow, "[1]"),

		`unexpected EOF`:                      newRequest("/predict", goodBody[:20]),
		`goes on after`:                       newRequest("/predict", goodBody+goodBody),
		`not a JSON object`:                   newRequest("/predict", "heat,line,day"),
		`has no "rows"`:                       newRequest("/predict", goodRow),
		`"rows" is not an array`:              newRequest("/predict", `{"rows": null}`),
		`did you mean "mean_only"?`:           newRequest("/predict?mean-only=true", goodBody),
		`level is a number between 0 and 1`:   newRequest("/predict", `{"level": 95, "rows": []}`),
		`interval is measurement or function`: newRequest("/predict?interval=wide", goodBody),

		`header row: column "day" is missing`: csvRequest("/predict", "heat,line\n1,south\n"),
		`line 3, column "heat"`: csvRequest("/predict",
			"heat,line,day\n1,south,2025-03-04\nhot,south,2025-03-04\n"),
	} {
		if got := ask(t, s, r, 400).Error; !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// FuzzJSON holds the reader against encoding/json.
func FuzzJSON(f *testing.F) {
	s := plantServer(f)
	f.Add(goodBody)
	f.Add(`{"mean_only": true, "rows": [{"yield_mean": [], "heat": null, "line": 1, "day": ""}]}`)
	for cut := 1; cut < len(goodBody); cut++ {
		f.Add(goodBody[:cut])
		f.Add(goodBody[:cut] + goodBody[cut+1:])
	}
	f.Fuzz(func(t *testing.T, body string) {
		w := send(s, newRequest("/predict", body))
		if !json.Valid(w.Body.Bytes()) || w.Code >= 500 || w.Code == 200 && !json.Valid([]byte(body)) {
			t.Errorf("%q gave %d %s", body, w.Code, w.Body)
		}
	})
}

func BenchmarkOneMean(b *testing.B) {
	data := plant(0)
	s := newServer(b, fit(b, data, kernfit.Spec{Inputs: []string{"heat", "line"}}))
	const text = `{"rows": [{"heat": 4.5, "line": "south"}]}`
	r, w, body := newRequest("/predict?mean_only=true", text), httptest.NewRecorder(), strings.NewReader("")
	r.Body, w.Body = io.NopCloser(body), nil
	b.ReportAllocs()
	for b.Loop() {
		body.Reset(text)
		s.ServeHTTP(w, r)
	}
}
