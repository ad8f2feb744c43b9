package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/source"
	"github.com/kernfit/kernfit/internal/table"
)

// specFlags are the keys of a spec that are flags too. A flag overrides the file.
type specFlags struct {
	path, target, kernel, noise, gamma, solver string
	inputs, ignore                             []string
	centers                                    int
}

func (a *app) fitCommand() *cobra.Command {
	var (
		given  specFlags
		output string
	)
	command := &cobra.Command{
		Use:   "fit DATA --target COL [--spec FILE] [-o MODEL]",
		Short: "Fit a model to a table, and print a short verdict",
		Long: `Fit a model to a table, and print a short verdict.

DATA is CSV or TSV (also gzipped, or - for standard input), xlsx or Parquet. It can
be left out if the spec has facts. With no spec, all is learned from the data.`,
		Example: `  kernfit fit concrete.csv --target strength -o concrete.kf
  kernfit fit runs.xlsx --sheet "Trial 4" --target yield --ignore operator --noise 0.5`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := command.Flags()
	flags.StringVar(&given.target, "target", "", "column to predict")
	flags.StringVar(&given.path, "spec", "", "YAML file of what is known")
	flags.StringVarP(&output, "output", "o", "", "file to save the model in")
	flags.StringSliceVar(&given.inputs, "inputs", nil, "columns to predict from (default: all others)")
	flags.StringSliceVar(&given.ignore, "ignore", nil, "columns to leave out")
	flags.StringVar(&given.kernel, "kernel", "", `a family such as matern, or YAML such as "matern: {nu: 2.5}"`)
	flags.StringVar(&given.noise, "noise", "", "sd of a measurement, in the target's units")
	flags.StringVar(&given.gamma, "gamma", "", "regularization in place of noise: a number, loo, gcv or evidence")
	flags.Var(&choice{&given.solver, []string{"auto", "cholesky", "pinv", "cg", "sparse", "neighbors"}}, "solver", "how to solve (default auto)")
	flags.IntVar(&given.centers, "centers", 0, "kernel units of a sparse network")
	reading, asJSON := tableFlags(command), jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		spec, covariancePath, err := given.spec()
		switch {
		case err != nil:
			return err
		case len(args) == 0 && len(spec.Facts) == 0:
			return usagef("DATA is missing: kernfit %s", command.Use)
		case len(args) > 0 && spec.Target == "":
			return usagef("say which column to predict, with --target COL")
		}
		if err := spec.Validate(); err != nil && given.path == "" {
			return usageError{err}
		} else if err != nil {
			return naming(given.path, err)
		}
		if err := checkModelOutput(output, append(args, given.path, covariancePath)...); err != nil {
			return err
		}
		var model *kernfit.Model
		if len(args) == 0 {
			model, err = kernfit.Fit(ctx, nil, spec, a.options()...)
		} else {
			err = withTable(args[0], reading, func(data *source.Source) (err error) {
				model, err = kernfit.Fit(ctx, data, spec, a.options()...)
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

// spec reads the spec file, with the covariance that it names, and applies the flags.
func (f *specFlags) spec() (spec kernfit.Spec, covariancePath string, err error) {
	if f.path != "" {
		file, err := os.Open(f.path)
		if err != nil {
			return spec, "", err
		}
		defer file.Close()
		if spec, err = kernfit.ReadSpec(file); err != nil {
			return spec, "", fmt.Errorf("%s: %w", f.path, err)
		}
	}
	if err := f.override(&spec); err != nil || spec.Noise.CovarianceFile == "" {
		return spec, "", err
	}
	if covariancePath = spec.Noise.CovarianceFile; !filepath.IsAbs(covariancePath) {
		covariancePath = filepath.Join(filepath.Dir(f.path), covariancePath)
	}
	rows, err := table.ReadMatrix(covariancePath)
	if err != nil {
		return spec, "", err
	}
	spec.Noise.Covariance = mat.NewDense(len(rows), len(rows), slices.Concat(rows...))
	return spec, covariancePath, nil
}

func (f *specFlags) override(spec *kernfit.Spec) error {
	parse := func(key, value string) (kernfit.Spec, error) {
		part, err := kernfit.ReadSpec(strings.NewReader(key + ":\n  " + strings.ReplaceAll(value, "\n", "\n  ")))
		if err != nil {
			_, cause, _ := strings.Cut(err.Error(), ": ")
			return part, usagef("--%s %s: %s", key, value, cause)
		}
		return part, nil
	}
	if f.noise != "" && f.gamma != "" {
		return usagef("--gamma stands in place of --noise; give only one")
	}
	if f.noise != "" || f.gamma != "" {
		spec.Gamma, spec.Noise = nil, kernfit.Noise{Group: spec.Noise.Group, Distribution: spec.Noise.Distribution}
	}
	if f.noise != "" {
		part, err := parse("noise", f.noise)
		if err != nil {
			return err
		}
		part.Noise.Group, part.Noise.Distribution = cmp.Or(part.Noise.Group, spec.Noise.Group), cmp.Or(part.Noise.Distribution, spec.Noise.Distribution)
		spec.Noise = part.Noise
	}
	if f.gamma != "" {
		part, err := parse("gamma", f.gamma)
		if spec.Gamma = part.Gamma; err != nil {
			return err
		}
	}
	if f.kernel != "" {
		part, err := parse("kernel", f.kernel)
		if spec.Kernel = part.Kernel; err != nil {
			return err
		}
	}
	if f.target != "" {
		spec.Target = f.target
	}
	if f.inputs != nil {
		spec.Inputs = f.inputs
	}
	spec.Ignore = append(spec.Ignore, f.ignore...)
	if f.solver != "" && f.solver != spec.Solver {
		spec.Solver, spec.Centers, spec.Neighbors = f.solver, 0, 0
	}
	if f.centers != 0 {
		spec.Centers = f.centers
	}
	return nil
}

// cheapRows is the size up to which diagnostics take no time worth saving.
const cheapRows = 1000

// finish saves a new model and gives its verdict. Diagnostics that would cost as
// much as the fit are left to inspect.
func (a *app) finish(ctx context.Context, model *kernfit.Model, output string, asJSON bool) (err error) {
	var summary *kernfit.Summary
	if model.Diagnosed() || model.Rows() <= cheapRows || output == "" {
		if summary, err = model.Summary(ctx, a.options()...); err != nil {
			return err
		}
	}
	if err := a.saveModel(ctx, output, model); err != nil || output == "-" {
		return err
	}
	if summary == nil {
		brief := map[string]any{"target": model.Target(), "rows": model.Rows(), "solver": model.Solver(), "notes": append([]string{}, model.Notes()...), "spec": model.Spec()}
		return a.summarize(asJSON, brief, func(p *page) {
			p.line("%s, from %d rows, by solver %s", model.Target(), model.Rows(), model.Solver())
			p.line("Saved %s. For its errors, run: kernfit inspect %[1]s", output)
		})
	}
	return a.summarize(asJSON, summary, func(p *page) {
		verdict(p, summary)
		if output == "" {
			p.line("\nNothing was saved; add -o model.kf to keep the model.")
		} else {
			p.line("\nSaved %s.", output)
		}
	})
}
