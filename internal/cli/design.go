package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
)

func (a *app) designCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "design --over NAME=LOW:HIGH... -n RUNS",
		Short: "Plan a first set of runs, before there is any model",
		Long: `Plan a first set of runs, before there is any model.

The runs spread evenly over the allowed settings, with levels balanced, in random
order. Make them in that order, fill in the results, and fit the table.

` + allowedHelp,
		Example: `  kernfit design --over temp=20:80 --over solvent=A,B -n 12 --target yield -o runs.xlsx
  kernfit design --over sand=0:100:5 --over clay=0:60:5 --over silt=0:100:5 --sum sand,clay,silt=100 -n 15
  kernfit design --from stock.csv --over weight --over polarity -n 8`,
		Args: arguments(),
	}
	allowed, flags := addAllowedFlags(command), command.Flags()
	runs := flags.IntP("runs", "n", 0, "number of `RUNS`")
	targets := flags.StringArray("target", nil, "add an empty column for each of some results, as `NAME,NAME`")
	output := flags.StringP("output", "o", "", tableOutputHelp)
	command.RunE = func(command *cobra.Command, _ []string) error {
		plan, err := allowed.plan()
		if err != nil {
			return err
		}
		if len(allowed.over) == 0 && allowed.from == "" {
			return usagef("name the inputs with --over NAME=LOW:HIGH, or a table of candidates with --from")
		}
		if plan.Runs = *runs; plan.Runs < 1 {
			return usagef("give the number of runs with -n; about 3 to 5 for each input is a good start")
		}
		if err := checkOutput(*output, allowed.from); err != nil {
			return err
		}
		for _, flag := range *targets {
			plan.Targets = append(plan.Targets, list(flag)...)
		}
		plan.From, err = allowed.candidates(command.Context(), namedFields(plan, len(allowed.over) > 0))
		if err != nil && len(allowed.over) == 0 && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w; if --over NAME names the inputs, other columns pass through", err)
		} else if err != nil {
			return err
		}
		design, err := kernfit.Design(command.Context(), plan, a.options()...)
		if err != nil {
			return err
		}
		a.tell(design)
		return a.writeTable(command.Context(), *output, design.Settings, nil, nil)
	}
	return command
}

const tableOutputHelp = "file to write, in the format of its ending (default: CSV on standard output)"

// namedFields lists the inputs of a plan, if it chooses them. Their kinds are left to the candidates.
func namedFields(plan kernfit.Plan, chosen bool) (fields []kernfit.Field) {
	if !chosen {
		return nil
	}
	inputs := plan.Inputs
	for _, sum := range plan.Sums {
		inputs = slices.Concat(inputs, sum.Inputs)
	}
	for _, name := range inputs {
		fields = append(fields, kernfit.Field{Name: name})
	}
	return fields
}
