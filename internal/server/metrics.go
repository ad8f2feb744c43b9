package server

import (
	"fmt"
	"net/http"

	"github.com/VictoriaMetrics/metrics"
)

// meters are what /metrics shows, beside the figures of the process.
type meters struct {
	set                          *metrics.Set
	answered                     map[string]*metrics.Counter // with status 200, by path
	rows, reloads, failedReloads *metrics.Counter
	seconds                      *metrics.PrometheusHistogram
}

const requestsName = `kernfit_requests_total{path=%q,code="%d"}`

var secondsBuckets = []float64{1e-5, 1e-4, 1e-3, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 30}

func newMeters(s *Server) *meters {
	metrics.ExposeMetadata(true)
	set := metrics.NewSet()
	m := &meters{
		set: set, answered: map[string]*metrics.Counter{},
		rows:          set.NewCounter("kernfit_predicted_rows_total"),
		reloads:       set.NewCounter(`kernfit_reloads_total{result="ok"}`),
		failedReloads: set.NewCounter(`kernfit_reloads_total{result="failed"}`),
		seconds:       set.NewPrometheusHistogramExt("kernfit_predict_duration_seconds", secondsBuckets),
	}
	for path := range s.routes {
		m.answered[path] = set.NewCounter(fmt.Sprintf(requestsName, path, http.StatusOK))
	}
	set.NewGauge("kernfit_requests_in_flight", func() float64 { return float64(s.gate.requests.Load()) })
	set.NewGauge("kernfit_model_rows", func() float64 { return float64(s.model.Load().Rows()) })
	set.NewGauge("kernfit_model_loaded_timestamp_seconds", func() float64 {
		return float64(s.model.Load().loaded.UnixMilli()) / 1000
	})
	return m
}

// count puts all unknown paths under one label, so that clients cannot add series.
func (m *meters) count(path string, status int) {
	counter, known := m.answered[path]
	if !known {
		path = "other"
	}
	if !known || status != http.StatusOK {
		counter = m.set.GetOrCreateCounter(fmt.Sprintf(requestsName, path, status))
	}
	counter.Inc()
}

func (s *Server) metrics(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	s.meters.set.WritePrometheus(w)
	metrics.WriteProcessMetrics(w)
	return nil
}
