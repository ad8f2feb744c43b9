package server

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	jsonType = "application/json"
	csvType  = "text/csv"
)

// Headers of the frequent answers are shared, to save allocating them.
var (
	jsonHeader = []string{jsonType}
	textHeader = []string{"text/plain; charset=utf-8"}
	noSniffing = []string{"nosniff"}
)

// refusal is an error with a status of its own. Any other is a fault in the rows or options, and gets 400.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// writeError answers with {"error": "..."}, and returns the status. Here and in every
// handler, a failed write means that the client has gone, and there is no one to tell.
func writeError(w http.ResponseWriter, err error) (status int) {
	status = http.StatusBadRequest
	if r, ok := errors.AsType[*refusal](err); ok {
		status = r.status
	}
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	w.Header()["Content-Type"] = jsonHeader
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "{\"error\":%s}\n", quote(fmt.Sprintf("%.1000s", err)))
	return status
}

// quote returns text as a JSON string.
func quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // what is not UTF-8 is replaced
	return quoted
}
