package server

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/kernfit/kernfit"
)

// markup is a level that must stay text wherever it is shown.
const markup = `<img src=x onerror="alert(1)">`

// plant returns rows with an input of each kind, and one that never varies.
func plant(offset float64) *kernfit.Table {
	random := rand.New(rand.NewPCG(1, 2))
	t := &kernfit.Table{Columns: []kernfit.Column{
		{Name: "site"}, {Name: "heat"}, {Name: "line"}, {Name: "day"}, {Name: "yield"},
	}}
	for i := range 60 {
		heat, day, c := 10*random.Float64(), random.IntN(300), t.Columns
		c[0].Numbers = append(c[0].Numbers, 7)
		c[1].Numbers = append(c[1].Numbers, heat)
		c[2].Labels = append(c[2].Labels, []string{"north", "south", markup}[i%3])
		c[3].Times = append(c[3].Times, time.Date(2025, 1, 1+day, 0, 0, 0, 0, time.UTC))
		yield := offset + 3*math.Sin(heat/2) + float64(i%3) + float64(day)/100
		c[4].Numbers = append(c[4].Numbers, yield+0.1*random.NormFloat64())
	}
	return t
}

func fit(t testing.TB, data *kernfit.Table, spec kernfit.Spec) *kernfit.Model {
	t.Helper()
	m, err := kernfit.Fit(t.Context(), data, spec)
	must(t, err)
	return m
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newServer has the command's defaults, after any adjustments.
func newServer(t testing.TB, m *kernfit.Model, adjustments ...func(*Config)) *Server {
	t.Helper()
	config := Config{CheckHost: true, Timeout: 30 * time.Second, Requests: 1024}
	for _, adjust := range adjustments {
		adjust(&config)
	}
	s, err := New(t.Context(), m, config)
	must(t, err)
	return s
}

func plantServer(t testing.TB, adjustments ...func(*Config)) *Server {
	t.Helper()
	return newServer(t, fit(t, plant(0), kernfit.Spec{}), adjustments...)
}

func withToken(c *Config) { c.Token = "sesame" }

const (
	goodRow  = `{"heat": 4.5, "line": "south", "day": "2025-03-04"}`
	goodBody = `{"rows": [` + goodRow + `]}`
)

// newRequest is a GET if it has no body, and otherwise a POST of JSON. Headers come in pairs.
func newRequest(target, body string, headers ...string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, "http://localhost"+target, strings.NewReader(body))
	if body != "" {
		r.Method = http.MethodPost
		r.Header.Set("Content-Type", jsonType)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

func csvRequest(target, body string) *http.Request {
	return newRequest(target, body, "Content-Type", csvType)
}

func send(s *Server, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

type answer struct {
	Rows     []map[string]any
	Warnings kernfit.Warnings
	Error    string
}

func ask(t testing.TB, s *Server, r *http.Request, status int) (a answer) {
	t.Helper()
	w := send(s, r)
	if err := json.Unmarshal(w.Body.Bytes(), &a); err != nil || w.Code != status {
		t.Fatalf("%s: status %d, want %d; %v in %.300s", r.URL, w.Code, status, err, w.Body)
	}
	return a
}

func near(got any, want float64) bool {
	v, ok := got.(float64)
	return ok && math.Abs(v-want) <= 1e-9*(1+math.Abs(want))
}
