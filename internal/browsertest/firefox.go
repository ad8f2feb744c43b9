//go:build browser

package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// harness shows the page in a frame of each width, and sends back what the probe returns.
const harness = `<!doctype html><body><script type="module">
const probe = %s, faults = [];
try {
	for (const width of [360, 1280]) {
		const frame = Object.assign(document.createElement("iframe"), {width, height: 700, src: "/"});
		await new Promise(loaded => document.body.append(Object.assign(frame, {onload: loaded})));
		faults.push(...(await probe(frame.contentWindow)).map(fault => "at " + width + " pixels: " + fault));
		frame.remove();
	}
} catch (error) {
	faults.push(String(error));
}
await fetch("/harness/faults", {method: "POST", body: JSON.stringify(faults)});
</script>`

// preferences make the test's own server the proxy, so that the browser's calls home end there.
const preferences = `user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", %[1]q);
user_pref("network.proxy.http_port", %[2]s);
user_pref("network.proxy.ssl", %[1]q);
user_pref("network.proxy.ssl_port", %[2]s);
user_pref("network.proxy.allow_bypass", false);
user_pref("network.proxy.failover_direct", false);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.dns.disablePrefetch", true);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
`

// InFirefox opens a site's root in the firefox-esr on PATH, at phone and desktop width, and returns the faults that a
// probe finds. The probe is a JavaScript function from the page's window to a list of strings, and may be async.
func InFirefox(t testing.TB, site http.Handler, probe string) []string {
	t.Helper()
	found := make(chan []string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Host != "":
			http.Error(w, "this is no proxy", http.StatusForbidden)
		case r.URL.Path == "/harness":
			_, _ = fmt.Fprintf(w, harness, probe)
		case r.URL.Path == "/harness/faults":
			var faults []string
			if err := json.NewDecoder(r.Body).Decode(&faults); err != nil {
				faults = append(faults, err.Error())
			}
			found <- faults
		default:
			framed(site, w, r)
		}
	}))
	defer server.Close()

	address, _ := url.Parse(server.URL)
	profile := t.TempDir()
	settings := fmt.Appendf(nil, preferences, address.Hostname(), address.Port())
	if err := os.WriteFile(filepath.Join(profile, "user.js"), settings, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(t.Context(), patience)
	defer stop()
	browser := exec.CommandContext(ctx, "firefox-esr", "--headless", "--no-remote", "--profile", profile,
		server.URL+"/harness")
	browser.Env = append(os.Environ(), "HOME="+profile)
	// With a pipe for its output, Wait also waits for the browser's own processes, which write in the profile.
	browser.Stderr = io.Discard
	if err := browser.Start(); err != nil {
		t.Fatalf("browser tests need Firefox: %v", err)
	}
	faults := []string{"Firefox did not answer"}
	select {
	case faults = <-found:
	case <-ctx.Done():
	}
	stop()
	_ = browser.Wait() // it was killed
	return faults
}

// framed answers for a site without its header against frames.
func framed(site http.Handler, w http.ResponseWriter, r *http.Request) {
	answer := httptest.NewRecorder()
	site.ServeHTTP(answer, r)
	maps.Copy(w.Header(), answer.Header())
	w.Header().Del("Content-Security-Policy")
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}
