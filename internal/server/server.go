// Package server answers HTTP requests for one model's predictions, and serves a page to explore it.
//
// A request passes the guards (guard.go) and is admitted (admit.go). Its rows are
// read as JSON or CSV (json.go, csv.go), predicted (predict.go), and answered in kind.
// The page (page.go) asks for an outline of the model (outline.go), and for curves through a setting (curves.go).
package server

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/kernfit/kernfit"
)

// Config says who is served, and for how long.
type Config struct {
	// Token, if not empty, is needed for all that tells of the model or its use.
	Token string
	// CheckHost refuses a request unless its Host is on loopback or among Hosts.
	CheckHost bool
	Hosts     []string
	// Timeout bounds each of reading a request, working on it, and writing the answer.
	Timeout time.Duration
	// Requests is the most requests for predictions that are in hand at once.
	Requests int
	// Log takes the faults of connections.
	Log *log.Logger
}

// Server is an http.Handler. It is safe for concurrent use.
type Server struct {
	config   Config
	model    atomic.Pointer[model]
	explorer atomic.Pointer[explorer]
	routes   map[string]route
	origins  http.CrossOriginProtection
	gate     gate
	meters   *meters
}

// route is the one method of a path. An error from handle becomes the answer, so it comes before any is written.
type route struct {
	method string
	open   bool // needs no token
	handle func(http.ResponseWriter, *http.Request) error
}

// New returns a server of the model, once that is ready to answer.
func New(ctx context.Context, m *kernfit.Model, config Config) (*Server, error) {
	s := &Server{config: config}
	if err := s.adopt(ctx, m); err != nil {
		return nil, err
	}
	s.gate.mostRequests, s.gate.mostBytes = int64(config.Requests), mostHeld
	s.gate.workers = make(chan struct{}, 2*runtime.GOMAXPROCS(0))
	s.routes = map[string]route{
		"/predict":      {http.MethodPost, false, s.predict},
		"/model":        {http.MethodGet, false, s.describe},
		"/metrics":      {http.MethodGet, false, s.metrics},
		"/healthz":      {http.MethodGet, true, health},
		"/openapi.json": {http.MethodGet, true, file("openapi.json", jsonType)},
	}
	s.routePage()
	s.meters = newMeters(s)
	return s, nil
}

// Reload swaps in the model that load returns, once that is ready to answer. Requests
// in hand end with the model that they began with. After an error the old model stays.
func (s *Server) Reload(ctx context.Context, load func() (*kernfit.Model, error)) error {
	m, err := load()
	if err == nil {
		err = s.adopt(ctx, m)
	}
	if err != nil {
		s.meters.failedReloads.Inc()
		return err
	}
	s.meters.reloads.Inc()
	return nil
}

// adopt serves a model from now on, if it can be made ready.
func (s *Server) adopt(ctx context.Context, m *kernfit.Model) error {
	ready, err := prepare(ctx, m)
	if err != nil {
		return err
	}
	explored, err := newExplorer(ctx, ready)
	if err != nil {
		return err
	}
	s.model.Store(ready)
	s.explorer.Store(explored)
	return nil
}

// Serve answers requests until ctx ends, and then finishes those in hand.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	timeout := s.config.Timeout
	web := &http.Server{
		Handler: s, ErrorLog: s.config.Log, MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: min(timeout, 10*time.Second), ReadTimeout: timeout, WriteTimeout: 3 * timeout,
		IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), web.ReadHeaderTimeout+web.WriteTimeout)
	defer cancel()
	return errors.Join(web.Shutdown(drain), web.Close())
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header()["X-Content-Type-Options"] = noSniffing
	status := http.StatusOK
	if err := s.dispatch(w, r); err != nil {
		status = writeError(w, err)
	}
	s.meters.count(r.URL.Path, status)
}

func (s *Server) dispatch(w http.ResponseWriter, r *http.Request) error {
	route, found := s.routes[r.URL.Path]
	if err := s.guard(r, route.open || !found); err != nil {
		return err
	}
	if !found {
		return refuse(http.StatusNotFound, "there is nothing at this path; /openapi.json lists what there is")
	}
	if r.Method != route.method && (r.Method != http.MethodHead || route.method != http.MethodGet) {
		w.Header().Set("Allow", route.method)
		return refuse(http.StatusMethodNotAllowed, "%s takes %s", r.URL.Path, route.method)
	}
	return route.handle(w, r)
}

func health(w http.ResponseWriter, _ *http.Request) error {
	w.Header()["Content-Type"] = textHeader
	_, _ = io.WriteString(w, "ok\n")
	return nil
}

func (s *Server) describe(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Cache-Control", "no-store")
	w.Header()["Content-Type"] = jsonHeader
	_, _ = w.Write(s.model.Load().description)
	return nil
}
