//go:build unix

package server_test

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/cli"
)

const asCommand = "KERNFIT_TEST_AS_COMMAND"

// TestMain lets the test binary stand in for the command, so that it can be sent signals.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

func command(t *testing.T, token string, args ...string) *exec.Cmd {
	c := exec.CommandContext(t.Context(), os.Args[0], args...)
	c.Env = append(os.Environ(), asCommand+"=1", "KERNFIT_TOKEN="+token)
	return c
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func saveModel(t *testing.T, path, target string) {
	t.Helper()
	data := &kernfit.Table{Columns: []kernfit.Column{
		{Name: "x", Numbers: []float64{1, 2, 3, 4, 5}}, {Name: target, Numbers: []float64{2, 5, 4, 7, 9}},
	}}
	m, err := kernfit.Fit(t.Context(), data, kernfit.Spec{})
	check(t, err)
	var file bytes.Buffer
	check(t, m.Save(&file))
	check(t, os.WriteFile(path, file.Bytes(), 0o600))
}

func TestCommandFollowsSignals(t *testing.T) {
	const rows = "id,x\na,2.5\nb,\n"
	path := filepath.Join(t.TempDir(), "model.kf")
	saveModel(t, path, "first")
	serve := command(t, "sesame", "serve", path, "--listen", "127.0.0.1:0")
	stderr, err := serve.StderrPipe()
	check(t, err)
	check(t, serve.Start())
	log := bufio.NewScanner(stderr)
	expect := func(text string) (rest string) {
		t.Helper()
		log.Scan()
		_, rest, found := strings.Cut(log.Text(), text)
		if !found {
			t.Fatalf("the log says %q, want %q", log.Text(), text)
		}
		return rest
	}
	url := "http://" + expect(" at http://") + "/predict"
	served := func(token string) string {
		r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(rows))
		check(t, err)
		r.Header = http.Header{"Content-Type": {"text/csv"}, "Authorization": {"Bearer " + token}}
		response, err := http.DefaultClient.Do(r)
		check(t, err)
		text, err := io.ReadAll(response.Body)
		check(t, err)
		check(t, response.Body.Close())
		return string(text)
	}
	predicted := func() string {
		predict := command(t, "", "predict", path, "-")
		predict.Stdin = strings.NewReader(rows)
		text, err := predict.Output()
		check(t, err)
		return string(text)
	}
	if got := served("wrong"); !strings.Contains(got, "token") {
		t.Errorf("a wrong token got %s", got)
	}
	want := predicted()
	check(t, os.WriteFile(path, []byte("damaged"), 0o600))
	check(t, serve.Process.Signal(syscall.SIGHUP))
	if expect("kept the old model"); served("sesame") != want {
		t.Errorf("after a bad file: got %s, want %s", served("sesame"), want)
	}
	saveModel(t, path, "second")
	check(t, serve.Process.Signal(syscall.SIGHUP))
	if expect("reloaded"); served("sesame") != predicted() {
		t.Errorf("after a new file: got %s, want %s", served("sesame"), predicted())
	}
	check(t, serve.Process.Signal(syscall.SIGTERM))
	check(t, serve.Wait())
}

// The model file does not exist, so no case gets as far as opening a socket.
func TestCommandNeedsATokenOffLoopback(t *testing.T) {
	for _, c := range []struct{ token, flags, want string }{
		{"", "--listen :8080", "KERNFIT_TOKEN"},
		{"", "--listen :8080 --token-file " + os.DevNull, "is empty"},
		{"two words", "", "one word"},
		{"", "--listen :8080 --no-token", "absent.kf"},
		{"sesame", "--listen :8080", "absent.kf"},
	} {
		text, err := command(t, c.token, strings.Fields("serve absent.kf "+c.flags)...).CombinedOutput()
		if err == nil || !strings.Contains(string(text), c.want) {
			t.Errorf("%s: got %s, want %s", c.flags, text, c.want)
		}
	}
}
