package server

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// Every route but the page's is described, every described answer can be had, and each fits its schema.
func TestOpenAPIDescribesTheHandlers(t *testing.T) {
	s := plantServer(t, withToken)
	doc, err := openapi3.NewLoader().LoadFromData(send(s, newRequest("/openapi.json", "")).Body.Bytes())
	must(t, err)
	must(t, doc.Validate(t.Context()))
	for name, route := range s.routes {
		item := doc.Paths.Value(name)
		isAsset := path.Ext(name) == ".js" || path.Ext(name) == ".css"
		if isPage := name == "/" || strings.HasPrefix(name, "/explore/") || isAsset; isPage != (item == nil) {
			t.Fatalf("%s: described is %v", name, item != nil)
		} else if !isPage && len(item.Operations()) != 1 || !isPage && item.GetOperation(route.method) == nil {
			t.Fatalf("%s takes only %s", name, route.method)
		}
	}
	for name, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			route := &routers.Route{Spec: doc, Path: name, PathItem: item, Method: method, Operation: operation}
			if open := operation.Security != nil; open != s.routes[name].open {
				t.Errorf("%s is described as open: %v", name, open)
			}
			for code := range operation.Responses.Map() {
				status, err := strconv.Atoi(code)
				must(t, err)
				holdAgainst(t, s, route, provoke(s, name, status), status)
			}
		}
	}
	item := doc.Paths.Value("/predict")
	route := &routers.Route{Spec: doc, Path: "/predict", PathItem: item, Method: http.MethodPost, Operation: item.Post}
	requests := []*http.Request{
		csvRequest("/predict", "heat,line,day\n1,south,2025-03-04\n"),
		newRequest("/predict", `{"mean_only": false, "level": 0.9, "interval": "function", "above": 2, "below": "3",
			"rows": [{"heat": null, "line": "", "day": null}]}`),
	}
	for _, p := range item.Post.Parameters {
		schema := p.Value.Schema.Value
		for _, value := range append(schema.Enum, schema.Default, schema.Example) {
			if value != nil {
				requests = append(requests, newRequest(fmt.Sprintf("/predict?%s=%v", p.Value.Name, value), goodBody))
			}
		}
	}
	for _, r := range requests {
		r.Header.Set("Authorization", "Bearer sesame")
		holdAgainst(t, s, route, r, 200)
	}
	item = doc.Paths.Value("/model")
	route = &routers.Route{Spec: doc, Path: "/model", PathItem: item, Method: http.MethodGet, Operation: item.Get}
	holdAgainst(t, newServer(t, yieldAndCost(t)), route, newRequest("/model", ""), 200)
}

// provoke returns a request that should get a status.
func provoke(s *Server, name string, status int) *http.Request {
	r := newRequest(name, map[string]string{"/predict": goodBody}[name], "Authorization", "Bearer sesame")
	switch status {
	case 400:
		r.Body = io.NopCloser(strings.NewReader("{}"))
	case 401:
		r.Header.Del("Authorization")
	case 403:
		r.Host = "other.example"
	case 408:
		r.Body = io.NopCloser(iotest.ErrReader(os.ErrDeadlineExceeded))
	case 413:
		r.ContentLength = mostBody + 1
	case 415:
		r.Header.Set("Content-Type", "image/png")
	case 503:
		s.gate.mostRequests = 0
	}
	return r
}

func holdAgainst(t *testing.T, s *Server, route *routers.Route, r *http.Request, status int) {
	t.Helper()
	options := &openapi3filter.Options{
		AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true,
		SkipSettingDefaults: true,
	}
	input := &openapi3filter.RequestValidationInput{Request: r, Route: route, Options: options}
	if status == 200 {
		must(t, openapi3filter.ValidateRequest(t.Context(), input))
	}
	w := send(s, r)
	if s.gate.mostRequests = int64(s.config.Requests); w.Code != status {
		t.Fatalf("%s: status %d, want %d: %s", r.URL, w.Code, status, w.Body)
	}
	must(t, openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: w.Code, Header: w.Header(), Body: io.NopCloser(w.Body), Options: options,
	}))
}
