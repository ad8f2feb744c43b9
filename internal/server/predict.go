package server

import (
	"bytes"
	"context"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/kernfit/kernfit/internal/serving"
)

// request is one call of /predict. Small ones are reused, with their buffers.
type request struct {
	model   *model
	ticket  ticket
	options serving.Options
	body    bytes.Buffer
	json    jsonRows
	// These are room for quickMeans.
	point, means []float64
	columns      [][]float64
}

var requests = sync.Pool{New: func() any { return &request{} }}

// smallBody is the most bytes of a request that is reused, and that is read without waiting for a worker.
const smallBody = 16 << 10

func (s *Server) predict(w http.ResponseWriter, r *http.Request) error {
	defer s.meters.seconds.UpdateDuration(time.Now())
	q := requests.Get().(*request)
	defer q.release()
	q.model, q.options = s.model.Load(), serving.Options{}
	if err := s.gate.admit(&q.ticket, r); err != nil {
		return err
	}
	isCSV, err := q.setContentType(r.Header.Get("Content-Type"))
	if err != nil {
		return err
	}
	if err := q.setQuery(r.URL.RawQuery); err != nil {
		return err
	}
	if _, err := q.body.ReadFrom(&q.ticket); err != nil {
		return err
	}
	if isCSV {
		err = s.predictCSV(r.Context(), w, q)
	} else {
		err = s.predictJSON(r.Context(), w, q)
	}
	if err == nil {
		s.meters.rows.Add(q.ticket.rows)
	}
	return err
}

func (q *request) release() {
	q.ticket.release()
	if q.model = nil; q.body.Len() <= smallBody {
		q.body.Reset()
		requests.Put(q)
	}
}

// setQuery takes the options in a query string, without the map that url.ParseQuery would allocate.
func (q *request) setQuery(query string) error {
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "" {
			continue
		}
		pair, err := url.QueryUnescape(pair)
		if err != nil {
			return fmt.Errorf("the query has an %w", err)
		}
		name, value, _ := strings.Cut(pair, "=")
		if err := q.options.Set(name, value); err != nil {
			return err
		}
	}
	return nil
}

// setContentType takes the encoding that a table names, if any.
func (q *request) setContentType(header string) (isCSV bool, err error) {
	if header == jsonType || header == "" {
		return false, nil
	}
	switch mediaType, parameters, _ := mime.ParseMediaType(header); mediaType {
	case csvType, "text/tab-separated-values":
		q.options.Reading.Encoding = parameters["charset"]
		return true, nil
	case jsonType, "application/x-www-form-urlencoded": // which is what curl -d says of any body
		return false, nil
	}
	return false, refuse(http.StatusUnsupportedMediaType,
		"the Content-Type is %q; send %s or %s", header, jsonType, csvType)
}

func (s *Server) predictJSON(ctx context.Context, w http.ResponseWriter, q *request) error {
	small := q.body.Len() <= smallBody
	if small {
		if err := q.json.read(q); err != nil {
			return err
		}
		if q.options.MeanOnly && !q.options.AsksChances() && len(q.json.rows) == 1 {
			if means, ok := q.quickMeans(); ok {
				q.json.write(w, q.model.means, serving.Answer{Columns: means})
				return nil
			}
		}
	}
	var answer serving.Answer
	err := s.gate.work(ctx, s.config.Timeout, func(ctx context.Context) (err error) {
		if !small {
			if err := q.json.read(q); err != nil {
				return err
			}
		}
		answer, err = q.options.Predict(ctx, q.model.Model, &q.json.table)
		return err
	})
	if err == nil {
		q.json.write(w, q.model.results(&q.options), answer)
	}
	return err
}
