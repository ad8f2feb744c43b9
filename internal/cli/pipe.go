package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/pipe"
)

func (a *app) pipeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "pipe",
		Short:  "Answer the Python package, on standard input and output",
		Hidden: true,
		Args:   arguments(),
		RunE: func(command *cobra.Command, _ []string) error {
			signal.Ignore(syscall.SIGPIPE) // so that a call clears up, though its parent has gone
			return pipe.Serve(command.Context(), os.Stdin, a.stdout, shell{}, int64(a.memory))
		},
	}
}

// shell implements [pipe.Shell]. Each method is a run of the command whose output is kept.
type shell struct{}

// notes collects the messages of [app.warn], which writes one at a time.
type notes []string

func (n *notes) Write(message []byte) (int, error) {
	*n = append(*n, strings.TrimSpace(strings.TrimPrefix(string(message), "kernfit:")))
	return len(message), nil
}

func (shell) Run(ctx context.Context, arguments []string) (string, []string, error) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1)) // a command's limit ends with it
	var output strings.Builder
	var said notes
	a := &app{stdout: &output, stderr: &said}
	defer a.bar.clear()
	root := a.root()
	root.SetArgs(arguments)
	root.SetOut(&output)
	err := root.ExecuteContext(ctx)
	return output.String(), said, err
}

func (shell) Verdict(ctx context.Context, model *kernfit.Model, options ...kernfit.Option) (string, error) {
	summary, err := model.Summary(ctx, options...)
	if err != nil {
		return "", err
	}
	var output strings.Builder
	err = (&app{stdout: &output}).summarize(false, nil, func(p *page) { verdict(p, summary) })
	return output.String(), err
}

func (shell) Warnings(w kernfit.Warnings) []string {
	var said notes
	(&app{stderr: &said}).warnOf(w, "no prediction")
	return said
}
