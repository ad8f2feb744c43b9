package cli

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/report"
)

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "report MODEL",
		Short:   "Show the fit in pictures, as one HTML file",
		Example: "  kernfit report model.kf -o report.html",
		Args:    arguments("MODEL"),
	}
	output := command.Flags().StringP("output", "o", "", "HTML file to write, or - for standard output")
	command.RunE = func(command *cobra.Command, args []string) error {
		if *output == "" {
			return usagef("name the page to write, as in -o report.html")
		}
		// Any other ending is a slip, which could cost a table or a model.
		if !slices.Contains([]string{"", ".html", ".htm"}, strings.ToLower(filepath.Ext(*output))) {
			return usagef("-o %s is not named as a web page, and this writes one; end its name with .html", *output)
		}
		if err := checkOutput(*output, args[0]); err != nil {
			return err
		}
		model, err := a.loadModel(args[0])
		if err != nil {
			return err
		}
		ctx := command.Context()
		return a.write(ctx, *output, func(w io.Writer) error { return report.Write(ctx, w, model, a.options()...) })
	}
	return command
}
