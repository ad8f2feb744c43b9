package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/source"
)

func (a *app) fitCommand() *cobra.Command {
	var (
		given  specFlags
		output string
	)
	command := &cobra.Command{
		Use:   "fit DATA --target COL [--spec FILE] [-o MODEL]",
		Short: "Fit a model to a table, and print a short verdict",
		Long: `Fit a model to a table, and print a short verdict.

DATA is CSV or TSV (also zipped, or - for standard input), xlsx, or a Parquet file or
folder. It can be left out if the spec has facts. With no spec, all is learned from the data.`,
		Example: `  kernfit fit concrete.csv --target strength -o concrete.kf
  kernfit fit runs.xlsx --sheet "Trial 4" --target yield --ignore operator --noise 0.5`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := command.Flags()
	flags.StringArrayVar(&given.targets, "target", nil, "column to predict; several as a,b")
	flags.StringVar(&given.path, "spec", "", "YAML file of what is known")
	flags.StringVarP(&output, "output", "o", "", "file to save the model in")
	flags.StringSliceVar(&given.inputs, "inputs", nil, "columns to predict from (default: all others)")
	flags.StringSliceVar(&given.ignore, "ignore", nil, "columns to leave out")
	flags.StringVar(&given.kernel, "kernel", "", `a family such as matern, or YAML such as "matern: {nu: 2.5}"`)
	flags.StringVar(&given.noise, "noise", "", "sd of a measurement, in the target's units")
	flags.StringVar(&given.gamma, "gamma", "", "regularization in place of noise: a number, loo, gcv or evidence")
	flags.Var(&choice{&given.solver, plan.Solvers}, "solver", "how to solve (default auto)")
	flags.IntVar(&given.centers, "centers", 0, "kernel units of a sparse network")
	reading, asJSON := tableFlags(command), jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		spec, covariancePaths, err := given.spec()
		switch {
		case err != nil:
			return err
		case len(args) == 0 && len(spec.Facts) == 0:
			return usagef("DATA is missing: kernfit %s", command.Use)
		case len(args) > 0 && spec.Target == "" && len(spec.Targets)+len(given.targets) == 0:
			return usagef("say which column to predict, with --target COL")
		}
		if err := everySpec(&spec, validateAlone); err != nil && given.path == "" {
			return usageError{err}
		} else if err != nil {
			return naming(given.path, err)
		}
		if err := checkModelOutput(output, slices.Concat(args, covariancePaths, []string{given.path})...); err != nil {
			return err
		}
		var model *kernfit.Model
		if len(args) == 0 {
			model, err = kernfit.Fit(ctx, nil, given.withTargets(spec, nil), a.options()...)
		} else {
			reading.Expect = slices.Concat(given.targets, given.withTargets(spec, nil).Targets, []string{spec.Target})
			err = withTable(args[0], reading, func(data *source.Source) (err error) {
				model, err = kernfit.Fit(ctx, data, given.withTargets(spec, data.Headings()), a.options()...)
				if wrong, ok := errors.AsType[*kernfit.SpecError](err); ok && wrong.Line > 0 {
					return naming(given.path, err) // the line is the spec's
				}
				return naming(data.Name(), err)
			})
		}
		if err != nil {
			return err
		}
		return a.finish(ctx, model, output, *asJSON)
	}
	return command
}

// naming puts a file's name before an error that lacks it.
func naming(file string, err error) error {
	if err == nil || strings.Contains(err.Error(), file) {
		return err
	}
	return fmt.Errorf("%s: %w", file, err)
}

// cheapRows is the size up to which diagnostics take no time worth saving.
const cheapRows = 1000

// finish saves a new model and gives its verdict. Diagnostics that would cost as
// much as the fit are left to inspect.
func (a *app) finish(ctx context.Context, model *kernfit.Model, output string, asJSON bool) error {
	var (
		figures  []any
		verdicts []func(*page)
	)
	for _, one := range model.Each() {
		if !one.Diagnosed() && one.Rows() > cheapRows && output != "" {
			figures = append(figures, map[string]any{
				"target": one.Target(), "rows": one.Rows(), "solver": one.Solver(),
				"notes": append([]string{}, one.Notes()...), "spec": one.Spec(),
			})
			verdicts = append(verdicts, func(p *page) {
				p.line("%s, from %d rows, by solver %s", one.Target(), one.Rows(), one.Solver())
				p.line("For its errors, run: kernfit inspect %s", output)
			})
			continue
		}
		summary, err := one.Summary(ctx, a.options()...)
		if err != nil {
			return err
		}
		figures, verdicts = append(figures, summary), append(verdicts, func(p *page) { verdict(p, summary) })
	}
	if err := a.saveModel(ctx, output, model); err != nil || output == "-" {
		return err
	}
	return a.summarize(asJSON, byTarget(figures), func(p *page) {
		for _, write := range verdicts {
			write(p)
			p.line("")
		}
		if output == "" {
			p.line("Nothing was saved; add -o model.kf to keep the model.")
		} else {
			p.line("Saved %s.", output)
		}
	})
}

// byTarget returns the JSON of some figures for each target: those of the only one, or a list under "targets".
func byTarget[T any](figures []T) any {
	if len(figures) == 1 {
		return figures[0]
	}
	return map[string]any{"targets": figures}
}
