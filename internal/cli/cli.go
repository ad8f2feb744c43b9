// Package cli is the kernfit command: a thin shell over the library, with a file for each subcommand.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
)

// The exit statuses.
const (
	failure     = 1
	wrongUsage  = 2
	interrupted = 130
)

// app is one run of the command.
type app struct {
	stdout, stderr io.Writer
	threads        int
	memory         size
	seed           uint64
	bar            progressBar
	ballast        []byte      // never touched, it keeps a small heap from being collected every millisecond
	started        bool        // the arguments have been accepted
	drains         atomic.Bool // the command ends by itself after a signal, however long that takes
}

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the command line and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	a := &app{stdout: os.Stdout, stderr: os.Stderr}
	defer context.AfterFunc(ctx, func() {
		// Work that cannot be interrupted, such as a read from a terminal, gets only
		// so long. Files are replaced whole, so none is left half written.
		if stop(); !a.drains.Load() {
			time.Sleep(800 * time.Millisecond)
			os.Exit(interrupted)
		}
	})()
	command, err := a.root().ExecuteContextC(ctx)
	a.bar.clear()
	switch {
	case err == nil, closedPipe(err):
		return 0
	case ctx.Err() != nil:
		a.warn("interrupted")
		return interrupted
	case !a.started || errors.As(err, &usageError{}):
		a.warn("%v\nSee %s --help.", err, command.CommandPath())
		return wrongUsage
	}
	if _, short := errors.AsType[*kernfit.MemoryError](err); short {
		err = fmt.Errorf("%w with --memory", err)
	}
	a.warn("%v", err)
	return failure
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "kernfit",
		Short: "Learn a function from measurements, and say how far to trust it",
		Example: `  kernfit fit runs.csv --target strength -o model.kf
  kernfit predict model.kf new.csv`,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups()); err != nil {
				return err
			}
			return a.start()
		},
	}
	flags := root.PersistentFlags()
	flags.IntVar(&a.threads, "threads", 0, "threads to use (default: all cores)")
	flags.Var(&a.memory, "memory",
		"memory to use, such as 4GB (default: three quarters of what the process may use)")
	flags.Uint64Var(&a.seed, "seed", 0, "seed of all that is random")
	cobra.EnableCommandSorting = false
	root.AddCommand(
		a.designCommand(),
		a.fitCommand(), a.predictCommand(), a.scoreCommand(), a.inspectCommand(), a.reportCommand(), a.suggestCommand(),
		a.sampleCommand(), a.updateCommand(), a.serveCommand(), a.shardCommand(), a.mergeCommand(), a.versionCommand(),
		a.pipeCommand(),
	)
	return root
}

func (a *app) start() error {
	if a.threads < 0 {
		return errors.New("--threads cannot be negative")
	}
	if a.threads > 0 {
		runtime.GOMAXPROCS(min(a.threads, 1024))
	}
	if a.memory == 0 {
		a.memory = availableMemory() / 4 * 3
	}
	a.ballast = make([]byte, min(32<<20, a.memory/16))
	debug.SetGCPercent(40) // the heap is mostly numbers, which cost nothing to scan
	debug.SetMemoryLimit(max(int64(a.memory)/10*9, 64<<20))
	a.bar.attach(os.Stderr)
	a.started = true
	return nil
}

// options returns the global flags as the library takes them, then any others.
func (a *app) options(more ...kernfit.Option) []kernfit.Option {
	global := []kernfit.Option{kernfit.Memory(int64(a.memory)), kernfit.Seed(a.seed), kernfit.Progress(a.bar.show)}
	return append(global, more...)
}

// warn writes a line to standard error.
func (a *app) warn(format string, args ...any) {
	a.bar.clear()
	line := printable(fmt.Sprintf(format, args...))
	_, _ = fmt.Fprintln(a.stderr, "kernfit:", line) // there is nowhere left to complain
}

// arguments accepts exactly the named arguments.
func arguments(names ...string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < len(names) {
			return fmt.Errorf("%s is missing: kernfit %s", names[len(args)], command.Use)
		} else if len(args) > len(names) {
			return fmt.Errorf("%q is one argument too many: kernfit %s", args[len(names)], command.Use)
		}
		return nil
	}
}
