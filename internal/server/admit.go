package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

// The limits on one request.
const (
	mostBody = 32 << 20
	mostRows = 1_000_000
)

// The memory of all requests in hand is reckoned from their bytes and rows.
const (
	mostHeld    = 512 << 20
	heldPerByte = 4
	heldPerRow  = 128
)

var (
	errBusy     = refuse(http.StatusServiceUnavailable, "the server is busy; try again shortly")
	errTooLarge = refuse(http.StatusRequestEntityTooLarge,
		"the request is over the limit of %d MiB; send its rows in several", mostBody>>20)
	errTooLong = refuse(http.StatusRequestEntityTooLarge,
		"the request is over the limit of %d rows; send them in several", mostRows)
)

// gate bounds the requests in hand, their memory, and how many of them are worked on at once.
type gate struct {
	requests, bytes         atomic.Int64
	mostRequests, mostBytes int64
	workers                 chan struct{}
}

// ticket is one request's share of a gate. It reads the body, and is charged as
// that arrives, so a client cannot reserve memory by only announcing a length.
type ticket struct {
	gate       *gate
	body       io.Reader
	read, rows int
	held       int64
}

// admit fills in a ticket, which must be released even after an error.
func (g *gate) admit(t *ticket, r *http.Request) error {
	*t = ticket{gate: g, body: r.Body}
	if g.requests.Add(1) > g.mostRequests {
		return errBusy
	}
	if r.ContentLength > mostBody {
		return errTooLarge
	}
	return nil
}

func (t *ticket) release() {
	t.gate.bytes.Add(-t.held)
	t.gate.requests.Add(-1)
	*t = ticket{}
}

func (t *ticket) hold(bytes int) error {
	if t.held += int64(bytes); t.gate.bytes.Add(int64(bytes)) > t.gate.mostBytes {
		return errBusy
	}
	return nil
}

func (t *ticket) addRows(count int) error {
	if t.rows += count; t.rows > mostRows {
		return errTooLong
	}
	return t.hold(count * heldPerRow)
}

func (t *ticket) Read(p []byte) (int, error) {
	n, err := t.body.Read(p)
	switch t.read += n; {
	case t.read > mostBody:
		return n, errTooLarge
	case t.hold(n*heldPerByte) != nil:
		return n, errBusy
	case errors.Is(err, io.EOF), err == nil:
		return n, err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return n, refuse(http.StatusRequestTimeout, "the request took too long to arrive")
	}
	return n, refuse(http.StatusBadRequest, "the request was cut short: %v", err)
}

// work runs a job when a worker is free. The timeout covers the wait and the job.
func (g *gate) work(ctx context.Context, timeout time.Duration, job func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	select {
	case g.workers <- struct{}{}:
		defer func() { <-g.workers }()
	case <-ctx.Done():
		return errBusy
	}
	err := job(ctx)
	if err != nil && ctx.Err() != nil {
		return refuse(http.StatusServiceUnavailable,
			"the answer was not ready in %v; send fewer rows, or ask for mean_only", timeout)
	}
	return err
}
