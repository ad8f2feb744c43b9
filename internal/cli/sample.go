package cli

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/source"
	"github.com/kernfit/kernfit/internal/table"
)

// mostSampledRows bounds what is read before the library judges the memory.
const mostSampledRows = 200_000

func (a *app) sampleCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sample MODEL DATA [-n DRAWS] [-o FILE]",
		Short: "Draw whole functions from the posterior",
		Long: `Draw whole functions from the posterior.

The output has DATA's columns, then COL_1, COL_2 and so on. Each is one function
at all the rows, without measurement noise. The same --seed gives the same draws.`,
		Args: cobra.RangeArgs(1, 2),
	}
	output := command.Flags().StringP("output", "o", "", "file to write, in the format of its ending (default: CSV on standard output)")
	draws := command.Flags().IntP("draws", "n", 10, "number of functions")
	where, reading := regionFlags(command), tableFlags(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		ctx := command.Context()
		if args, err = where.check(args, false); err != nil {
			return err
		}
		if err := checkOutput(*output, args...); err != nil {
			return err
		}
		model, err := a.loadModel(args[0])
		if err != nil {
			return err
		}
		return where.withRows(ctx, model, args[1:], reading, func(headings []string, batches iter.Seq2[source.Rows, error]) error {
			read, whole, err := collect(batches)
			if err != nil {
				return err
			}
			var (
				names     []string
				functions [][]float64
			)
			for k, one := range model.Each() {
				some, err := one.Sample(ctx, whole, *draws, a.options(kernfit.Seed(a.seed+uint64(k)<<32))...)
				if err != nil {
					return err
				}
				for d := range some {
					names = append(names, fmt.Sprint(one.Target(), "_", d+1))
				}
				functions = append(functions, some...)
			}
			return a.write(ctx, *output, func(out io.Writer) error {
				return writeDraws(out, *output, headings, names, read, functions)
			})
		})
	}
	return command
}

// collect reads all batches, and joins them into one table.
func collect(batches iter.Seq2[source.Rows, error]) (read []source.Rows, whole *kernfit.Table, err error) {
	for rows, err := range batches {
		if err != nil {
			return nil, nil, err
		}
		if read = append(read, rows); whole == nil {
			whole = &kernfit.Table{Name: rows.Table.Name, Columns: make([]kernfit.Column, len(rows.Table.Columns))}
		}
		whole.Lines = append(whole.Lines, rows.Table.Lines...)
		for i, c := range rows.Table.Columns {
			all := whole.Columns[i]
			whole.Columns[i] = kernfit.Column{Name: c.Name, Numbers: append(all.Numbers, c.Numbers...), Labels: append(all.Labels, c.Labels...), Times: append(all.Times, c.Times...)}
		}
		if whole.Len() > mostSampledRows {
			return nil, nil, fmt.Errorf("joint draws take memory as the square of the rows, and there are over %d; use fewer", mostSampledRows)
		}
	}
	if whole == nil {
		return nil, nil, errors.New("the table has no rows")
	}
	return read, whole, nil
}

func writeDraws(out io.Writer, name string, headings, names []string, read []source.Rows, functions [][]float64) error {
	w, err := table.NewWriter(out, name, headings, names)
	if err != nil {
		return err
	}
	for _, rows := range read {
		columns := make([][]float64, len(functions))
		for d, values := range functions {
			columns[d], functions[d] = values[:rows.Table.Len()], values[rows.Table.Len():]
		}
		if err := w.Write(rows.Batch, columns); err != nil {
			return err
		}
	}
	return w.Close()
}
