package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/source"
)

func (a *app) updateCommand() *cobra.Command {
	return a.feeding(&cobra.Command{
		Use:   "update MODEL DATA -o MODEL",
		Short: "Add rows to a model",
		Long: `Add rows to a model.

The new rows are checked against its predictions. Where those hold, nothing is learned again.
Otherwise it leaves out a stray, learns again, or refuses, and says which.`,
	}, true, (*kernfit.Model).Update)
}

func (a *app) shardCommand() *cobra.Command {
	return a.feeding(&cobra.Command{
		Use:   "shard MODEL DATA -o PART",
		Short: "Sum one piece of data over a sparse model's units",
		Long: `Sum one piece of data over a sparse model's units.

MODEL is fitted on a sample, with --solver sparse. Its own rows are not in the part.
Run this once for each piece, on any machines, and add the parts up with merge.`,
	}, false, (*kernfit.Model).Shard)
}

type feeder func(*kernfit.Model, context.Context, kernfit.Data, ...kernfit.Option) (*kernfit.Model, error)

// feeding adds the flags and the action of a command that takes a model and a table, and makes a model.
func (a *app) feeding(command *cobra.Command, inPlace bool, feed feeder) *cobra.Command {
	command.Args = arguments("MODEL", "DATA")
	output, reading, asJSON := modelOutputFlag(command), tableFlags(command), jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		protected := args
		if inPlace {
			protected = args[1:]
		}
		if err := checkModelOutput(*output, protected...); err != nil {
			return err
		}
		model, err := a.loadModel(args[0])
		if err != nil {
			return err
		}
		reading.Expect = columnsOf(model)
		err = withTable(args[1], reading, func(data *source.Source) (err error) {
			model, err = feed(model, command.Context(), data, a.options()...)
			return naming(data.Name(), err)
		})
		if err != nil {
			return err
		}
		return a.saveAndCount(command.Context(), *output, model, *asJSON)
	}
	return command
}

func (a *app) mergeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "merge PART... -o MODEL",
		Short: "Add up parts from shard, into a part that is also a model",
		Args:  cobra.MinimumNArgs(1),
	}
	output, asJSON := modelOutputFlag(command), jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := checkModelOutput(*output); err != nil {
			return err
		}
		// A few parts at a time keep the memory flat, however many there are.
		const together = 8
		var parts []*kernfit.Model
		for i, path := range args {
			part, err := a.loadModel(path)
			if err != nil {
				return err
			}
			if parts = append(parts, part); len(parts) < together && i < len(args)-1 {
				continue
			}
			merged, err := kernfit.Merge(command.Context(), parts, a.options()...)
			if refused, ok := errors.AsType[*kernfit.PartError](err); ok {
				return fmt.Errorf("%s %s", args[i+1-len(parts)+refused.Index], refused.Cause)
			} else if err != nil {
				return err
			}
			parts = []*kernfit.Model{merged}
		}
		return a.saveAndCount(command.Context(), *output, parts[0], *asJSON)
	}
	return command
}

func modelOutputFlag(command *cobra.Command) *string {
	output := command.Flags().StringP("output", "o", "", "file to save the model in")
	cobra.CheckErr(command.MarkFlagRequired("output"))
	return output
}

func (a *app) saveAndCount(ctx context.Context, output string, model *kernfit.Model, asJSON bool) error {
	if output == "" {
		return usagef("-o needs the name of a file")
	}
	if err := a.saveModel(ctx, output, model); err != nil || output == "-" {
		return err
	}
	return a.summarize(asJSON, map[string]any{"rows": model.Rows(), "solver": model.Solver()}, func(p *page) {
		p.line("Saved %s, with %s.", output, count(model.Rows(), "row", "rows"))
	})
}
