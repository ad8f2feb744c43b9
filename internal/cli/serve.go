package cli

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/server"
)

const tokenVariable = "KERNFIT_TOKEN"

// serveFlags holds the flags of serve.
type serveFlags struct {
	server.Config
	listen, tokenFile string
	noToken           bool
}

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve MODEL",
		Short: "Answer predictions over HTTP, with a page to explore the model",
		Long: `Answer predictions over HTTP, with a page to explore the model.

POST /predict takes JSON or CSV, and /openapi.json describes the rest. Off
loopback, clients need the bearer token in ` + tokenVariable + ` or --token-file.
SIGHUP reads MODEL again. SIGTERM finishes the requests in hand, and stops.`,
		Example: `  kernfit serve model.kf
  curl localhost:8080/predict -d '{"rows": [{"cement": 300, "water": 180}]}'
  kernfit serve model.kf --listen :8080 --token-file token.txt`,
		Args: arguments("MODEL"),
	}
	var s serveFlags
	flags := command.Flags()
	flags.StringVar(&s.listen, "listen", "127.0.0.1:8080", "address to listen on; port 0 picks a free one")
	flags.StringVar(&s.tokenFile, "token-file", "", "file that holds the bearer token (default: $"+tokenVariable+")")
	flags.BoolVar(&s.noToken, "no-token", false, "ask for no token, even off loopback")
	flags.StringSliceVar(&s.Hosts, "allow-host", nil, "host names to accept beside localhost, such as a proxy's")
	flags.DurationVar(&s.Timeout, "timeout", 30*time.Second,
		"limit on each of reading a request, working on it and answering")
	flags.IntVar(&s.Requests, "max-requests", 1024, "requests for predictions in hand at once; more get 503")
	command.MarkFlagsMutuallyExclusive("token-file", "no-token")
	command.RunE = func(command *cobra.Command, args []string) error { return a.serve(command.Context(), args[0], &s) }
	return command
}

// settle checks the flags and finds the token, before any socket is opened.
func (s *serveFlags) settle() (*net.TCPAddr, error) {
	if s.Timeout <= 0 || s.Timeout > 24*time.Hour || s.Requests <= 0 {
		return nil, usagef("--timeout and --max-requests must be positive, and --timeout at most 24h")
	}
	address, err := net.ResolveTCPAddr("tcp", s.listen)
	if err != nil {
		return nil, usagef("--listen takes HOST:PORT, such as 127.0.0.1:8080: %v", err)
	}
	if s.CheckHost = address.IP.IsLoopback() || len(s.Hosts) > 0; s.noToken {
		return address, nil
	}
	s.Token = strings.TrimSpace(os.Getenv(tokenVariable))
	if s.tokenFile != "" {
		text, err := os.ReadFile(s.tokenFile)
		if err != nil {
			return nil, fmt.Errorf("--token-file: %w", err)
		}
		if s.Token = strings.TrimSpace(string(text)); s.Token == "" {
			return nil, fmt.Errorf("--token-file %s is empty; put a long random token in it", s.tokenFile)
		}
	}
	if strings.ContainsFunc(s.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, usagef("the token must be one word of ASCII, to fit in a header")
	}
	if s.Token == "" && !address.IP.IsLoopback() {
		return nil, usagef("--listen %s is open to other machines; put a token in %s or --token-file, "+
			"or say --no-token", s.listen, tokenVariable)
	}
	return address, nil
}

func (a *app) serve(ctx context.Context, path string, s *serveFlags) error {
	address, err := s.settle()
	if err != nil {
		return err
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP) // for good, so that none can end the process while it drains
	model, err := a.loadModel(path)
	if err != nil {
		return err
	}
	s.Log = log.New(a.stderr, "kernfit: ", 0)
	web, err := server.New(ctx, model, s.Config)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	a.drains.Store(true)
	a.warn("serving %s at http://%s", path, listener.Addr())
	go a.reloadOn(ctx, hangups, web, path)
	return web.Serve(ctx, listener)
}

// reloadOn reads the model again at each signal, one reload at a time.
func (a *app) reloadOn(ctx context.Context, signals <-chan os.Signal, web *server.Server, path string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		if err := web.Reload(ctx, func() (*kernfit.Model, error) { return a.loadModel(path) }); err != nil {
			a.warn("kept the old model: %v", err)
		} else {
			a.warn("reloaded %s", path)
		}
		debug.FreeOSMemory() // one of the two models is garbage now
	}
}
