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
	"github.com/kernfit/kernfit/internal/source"
	"github.com/kernfit/kernfit/internal/table"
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

func (shell) Run(ctx context.Context, arguments []string, candidates *source.Source) (string, []string, error) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1)) // a command's limit ends with it
	var output strings.Builder
	var said notes
	a := &app{stdout: &output, stderr: &said}
	defer a.bar.clear()
	root := a.root()
	root.SetArgs(arguments)
	root.SetOut(&output)
	err := root.ExecuteContext(context.WithValue(ctx, candidatesKey{}, candidates))
	if candidates != nil {
		said = append(candidates.Notes(), said...)
	}
	return output.String(), said, err
}

// candidatesKey holds, in a command's context, candidates that came through the pipe.
type candidatesKey struct{}

// withCandidates is [withTable], but for candidates that are in memory already.
func withCandidates(ctx context.Context, path string, o *table.Options, use func(*source.Source) error) error {
	if given, _ := ctx.Value(candidatesKey{}).(*source.Source); given != nil {
		return use(given)
	}
	return withTable(path, o, use)
}

func (shell) Spec(text, folder string, targets []string) (kernfit.Spec, error) {
	spec, err := kernfit.ReadSpec(strings.NewReader(text))
	if err != nil {
		return spec, err
	}
	spec = (&specFlags{targets: targets}).withTargets(spec, targets)
	_, err = readCovariances(&spec, folder)
	return spec, err
}

func (shell) Verdict(ctx context.Context, model *kernfit.Model, options ...kernfit.Option) (string, error) {
	var verdicts []string
	for _, one := range model.Each() {
		summary, err := one.Summary(ctx, options...)
		if err != nil {
			return "", err
		}
		var output strings.Builder
		if err := (&app{stdout: &output}).summarize(false, nil, func(p *page) { verdict(p, summary) }); err != nil {
			return "", err
		}
		verdicts = append(verdicts, output.String())
	}
	return strings.Join(verdicts, "\n"), nil
}

func (shell) Warnings(w kernfit.Warnings) []string {
	var said notes
	(&app{stderr: &said}).warnOf(w, fromOthers)
	return said
}
