package crossing

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/server"
	"github.com/kernfit/kernfit/report"
)

// reported counts the pictures in a report that has no flaw.
func reported(m *kernfit.Model) ([]float64, error) {
	var page strings.Builder
	if err := report.Write(ctx, &page, m, fewPoints); err != nil {
		return nil, err
	}
	text, rest, _ := strings.Cut(page.String(), "base64,")
	for image := range strings.SplitSeq(rest, "base64,") { // Encoded pixels can spell anything.
		_, after, _ := strings.Cut(image, `"`)
		text += after
	}
	for _, sign := range []string{"could not be drawn:", "NaN", "+Inf", "-Inf"} {
		if _, rest, found := strings.Cut(text, sign); found {
			return nil, errors.New("the report has " + sign + rest[:min(len(rest), 200)])
		}
	}
	return []float64{float64(strings.Count(text, "<svg"))}, nil
}

// request hands a server a request, with no network between them, and decodes the answer.
func request(s *server.Server, method, path string, body, answer any) error {
	w := httptest.NewRecorder()
	r := httptest.NewRequestWithContext(ctx, method, path, bytes.NewReader(must(json.Marshal(body))))
	r.Header.Set("Content-Type", "application/json")
	if s.ServeHTTP(w, r); w.Code != http.StatusOK {
		return errors.New(path + ": " + w.Body.String())
	}
	return json.Unmarshal(w.Body.Bytes(), answer)
}

// served returns the server's intervals at the points, once it has described the model to clients and to its page.
func served(m *kernfit.Model) (numbers []float64, err error) {
	s, err := server.New(ctx, m, server.Config{Timeout: time.Minute, Requests: 1})
	if err != nil {
		return nil, err
	}
	var fields []string
	for _, field := range m.Fields() {
		fields = append(fields, field.Name)
	}
	var answer struct{ Rows []map[string]any }
	body := map[string]any{"rows": []any{setting(fields, 0), setting(fields, 1)}}
	err = errors.Join(
		request(s, http.MethodGet, "/model", nil, new(any)),
		request(s, http.MethodGet, "/explore/model", nil, new(any)),
		request(s, http.MethodPost, "/predict", body, &answer),
	)
	for _, target := range m.Targets() {
		for _, ending := range []string{"_mean", "_lower", "_upper"} {
			for _, row := range answer.Rows {
				numbers = append(numbers, row[target+ending].(float64))
			}
		}
	}
	return numbers, err
}

func interval(m *kernfit.Model) ([]float64, error) {
	p, err := m.Predict(ctx, points)
	if err != nil {
		return nil, err
	}
	return slices.Concat(p.Mean, p.Lower, p.Upper), nil
}
