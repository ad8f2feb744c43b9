package server

import (
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
)

//go:embed page openapi.json
var files embed.FS

// contentPolicy has a browser refuse all that is not from this server.
const contentPolicy = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// routePage adds the page's files, and the paths under /explore/ that it alone calls.
func (s *Server) routePage() {
	s.routes["/"] = route{http.MethodGet, true, file("page/index.html", "text/html; charset=utf-8")}
	for ending, mediaType := range map[string]string{"css": "text/css", "js": "text/javascript"} {
		names, _ := fs.Glob(files, "page/*."+ending) // only a malformed pattern is an error
		for _, name := range names {
			s.routes["/"+path.Base(name)] = route{http.MethodGet, true, file(name, mediaType+"; charset=utf-8")}
		}
	}
	s.routes["/explore/stamp"] = route{http.MethodGet, false, s.stamp}
	s.routes["/explore/model"] = route{http.MethodGet, false, s.outline}
	s.routes["/explore/curves"] = route{http.MethodPost, false, s.curves}
}

func file(name, mediaType string) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, _ *http.Request) error {
		content, err := files.ReadFile(name)
		if err != nil {
			return fmt.Errorf("reading %s: %w", name, err)
		}
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Cache-Control", "no-cache")
		_, _ = w.Write(content)
		return nil
	}
}
