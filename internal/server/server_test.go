package server

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kernfit/kernfit"
)

func TestGuards(t *testing.T) {
	s := plantServer(t, withToken, func(c *Config) { c.Hosts = []string{"models.example"} })
	for path, route := range s.routes {
		body := map[string]string{http.MethodPost: goodBody}[route.method]
		private := !route.open
		if isFile := path == "/" || strings.Contains(path, "."); route.open != (isFile || path == "/healthz") {
			t.Errorf("%s is open: %v", path, route.open)
		}
		if path == "/explore/curves" {
			body = fmt.Sprintf(`{"stamp": %q, "level": "0.9", "interval": "function"}`, s.explorer.Load().stamp)
		}
		for header, valid := range map[string]bool{
			"": false, "Bearer": false, "Bearer sesam": false, "Basic sesame": false, "bearer sesame": true,
		} {
			want := map[bool]int{true: 200, false: 401}[valid || !private]
			if got := send(s, newRequest(path, body, "Authorization", header)).Code; got != want {
				t.Errorf("%s with %q: status %d, want %d", path, header, got, want)
			}
		}
	}
	for host, want := range map[string]int{
		"localhost:80": 200, "127.0.0.1:8080": 200, "[::1]:8080": 200, "Models.example": 200,
		"other.example": 403, "localhost.other.example": 403, "127.0.0.1.other.example:80": 403, "": 403,
	} {
		r := newRequest("/healthz", "")
		if r.Host = host; send(s, r).Code != want {
			t.Errorf("Host %q: want status %d", host, want)
		}
	}
	ask(t, s, newRequest("/predict", goodBody, "Authorization", "Bearer sesame", "Sec-Fetch-Site", "cross-site"), 403)
}

func TestLimits(t *testing.T) {
	s := plantServer(t)
	large := strings.Repeat(" ", mostBody) + goodBody
	ask(t, s, newRequest("/predict", large), 413)
	unannounced := newRequest("/predict", large)
	unannounced.ContentLength = -1
	ask(t, s, unannounced, 413)
	ask(t, s, newRequest("/predict", large[len(goodBody):]), 200)
	ask(t, s, csvRequest("/predict?mean_only=true", "heat,line,day\n"+strings.Repeat("1,,\n", mostRows+1)), 413)
	ask(t, s, newRequest("/predict", ""), 405)
	ask(t, s, newRequest("/rows", ""), 404)
	if s.gate.requests.Load() != 0 || s.gate.bytes.Load() != 0 {
		t.Errorf("%d requests and %d bytes are still held", s.gate.requests.Load(), s.gate.bytes.Load())
	}
}

func TestOverloadGets503(t *testing.T) {
	s := plantServer(t, func(c *Config) { c.Requests = 1 })
	body, feed := io.Pipe()
	slow, status := newRequest("/predict", goodBody), make(chan int)
	slow.Body = body
	go func() { status <- send(s, slow).Code }()
	_, err := io.WriteString(feed, goodBody) // returns once the request is in hand
	must(t, err)
	if w := send(s, newRequest("/predict", goodBody)); w.Code != 503 || w.Header().Get("Retry-After") == "" {
		t.Errorf("a second request got %d %v", w.Code, w.Header())
	}
	if must(t, feed.Close()); <-status != 200 {
		t.Error("the first request failed")
	}

	s.gate.mostBytes = 100
	ask(t, s, newRequest("/predict", goodBody), 503)

	s.gate.mostBytes, s.config.Timeout = mostHeld, time.Millisecond
	for range cap(s.gate.workers) {
		s.gate.workers <- struct{}{}
	}
	ask(t, s, newRequest("/predict", goodBody), 503)
	ask(t, s, newRequest("/predict?mean_only=true", goodBody), 200)
}

func TestReloadFailsNoRequest(t *testing.T) {
	other := plant(100)
	other.Columns[0], other.Columns[1], other.Columns[2] = other.Columns[2], other.Columns[0], other.Columns[1]
	models := []*kernfit.Model{fit(t, plant(0), kernfit.Spec{}), fit(t, other, kernfit.Spec{})}
	var means []float64
	for _, m := range models {
		p, err := m.Predict(t.Context(), goodTable)
		must(t, err)
		means = append(means, p.Mean[0])
	}
	s := newServer(t, models[0])
	reloading, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	for _, target := range []string{"/predict", "/predict?mean_only=true"} {
		clients.Go(func() {
			for reloading.Err() == nil {
				var a answer
				w := send(s, newRequest(target, goodBody))
				if json.Unmarshal(w.Body.Bytes(), &a) != nil || w.Code != 200 ||
					!near(a.Rows[0]["yield_mean"], means[0]) && !near(a.Rows[0]["yield_mean"], means[1]) {
					t.Errorf("got %d %s", w.Code, w.Body)
					return
				}
			}
		})
	}
	for i := range 20 {
		must(t, s.Reload(t.Context(), func() (*kernfit.Model, error) { return models[i%2], nil }))
	}
	if s.Reload(t.Context(), func() (*kernfit.Model, error) { return nil, errors.New("damaged") }) == nil {
		t.Error("a bad model was taken")
	}
	if got := ask(t, s, newRequest("/predict", goodBody), 200).Rows[0]["yield_mean"]; !near(got, means[1]) {
		t.Errorf("the mean is %v, and the last good model's is %v", got, means[1])
	}
}

// halfSent starts the server, and a request whose handler is waiting for its body.
func halfSent(
	ctx context.Context, t *testing.T, s *Server,
) (connection net.Conn, status func() int, stopped <-chan error) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	done := make(chan error, 1)
	go func() { done <- s.Serve(ctx, listener) }()
	connection, err = net.Dial("tcp", listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	_, err = fmt.Fprintf(connection,
		"POST /predict HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n",
		len(goodBody))
	must(t, err)
	reader := bufio.NewReader(connection)
	status = func() int {
		response, err := http.ReadResponse(reader, nil)
		must(t, err)
		must(t, response.Body.Close())
		return response.StatusCode
	}
	if got := status(); got != http.StatusContinue {
		t.Fatalf("status %d before the body", got)
	}
	return connection, status, done
}

func TestStoppingDrains(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	connection, status, stopped := halfSent(ctx, t, plantServer(t))
	stop()
	select {
	case err := <-stopped:
		t.Fatalf("stopped with a request in hand: %v", err)
	case <-time.After(50 * time.Millisecond):
	}
	_, err := io.WriteString(connection, goodBody)
	if must(t, err); status() != 200 {
		t.Error("the request in hand failed")
	}
	must(t, <-stopped)
}

func TestSlowBodyGets408(t *testing.T) {
	_, status, _ := halfSent(t.Context(), t, plantServer(t, func(c *Config) { c.Timeout = 500 * time.Millisecond }))
	if got := status(); got != 408 {
		t.Errorf("status %d", got)
	}
}

func TestModelTellsRangesButNoRows(t *testing.T) {
	data := plant(0)
	at := map[string]any{"heat": 1.234567, "line": "north", "day": "2025-02-02"}
	facts := []kernfit.Fact{{Quantity: kernfit.Quantity{At: at}, Value: 2.345678, SD: 1}}
	s := newServer(t, fit(t, data, kernfit.Spec{Ignore: []string{"site"}, Facts: facts}))
	text := send(s, newRequest("/model", "")).Body.String()
	var d description
	must(t, json.Unmarshal([]byte(text), &d))
	if d.Target != "yield" || d.Rows != 60 || len(d.Inputs) != 3 || len(d.Inputs[1].Levels) != 3 || d.LooRMSE == nil {
		t.Errorf("got %s", text)
	}
	told := func(values ...float64) (count int) {
		for _, v := range values {
			count += strings.Count(text, strconv.FormatFloat(v, 'f', -1, 64))
		}
		return count
	}
	if told(data.Columns[1].Numbers...) != 2 || told(data.Columns[4].Numbers...) > 0 || told(1.234567, 2.345678) > 0 {
		t.Errorf("only the two ends of a range may be told: %s", text)
	}
}

func TestMetricsCount(t *testing.T) {
	s := plantServer(t)
	ask(t, s, newRequest("/predict", `{"rows": [`+goodRow+`,`+goodRow+`]}`), 200)
	ask(t, s, newRequest("/predict", "{}"), 400)
	ask(t, s, newRequest(`/a"b`, ""), 404)
	text := send(s, newRequest("/metrics", "")).Body.String()
	for _, line := range []string{
		"# TYPE kernfit_requests_total counter", `kernfit_requests_total{path="/predict",code="200"} 1`,
		`kernfit_requests_total{path="/predict",code="400"} 1`, `kernfit_requests_total{path="other",code="404"} 1`,
		"kernfit_predicted_rows_total 2", `kernfit_predict_duration_seconds_bucket{le="+Inf"} 2`,
		"kernfit_model_rows 60",
	} {
		if !strings.Contains(text, line+"\n") {
			t.Errorf("there is no line %s", line)
		}
	}
}
