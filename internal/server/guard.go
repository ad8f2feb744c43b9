package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// guard refuses a request that may not see the model. An open route needs no token.
func (s *Server) guard(r *http.Request, open bool) error {
	if s.config.CheckHost && !s.knownHost(r.Host) {
		return refuse(http.StatusForbidden,
			"the Host %q is not this machine; use localhost, or start the server with --allow-host", r.Host)
	}
	if s.origins.Check(r) != nil {
		return refuse(http.StatusForbidden, "a page of another site may not ask for predictions")
	}
	if !open && s.config.Token != "" && !s.hasToken(r) {
		return refuse(http.StatusUnauthorized,
			"the token is missing or wrong; send the header Authorization: Bearer TOKEN")
	}
	return nil
}

// knownHost keeps out a web page whose own name has been made to resolve to loopback.
func (s *Server) knownHost(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	if address, err := netip.ParseAddr(host); err == nil && address.IsLoopback() {
		return true
	}
	isHost := func(name string) bool { return strings.EqualFold(name, host) }
	return isHost("localhost") || slices.ContainsFunc(s.config.Hosts, isHost)
}

// hasToken compares digests, so that its time tells nothing of the token, not even its length.
func (s *Server) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(s.config.Token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}
