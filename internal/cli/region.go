package cli

import (
	"context"
	"iter"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/source"
	"github.com/kernfit/kernfit/internal/table"
)

// region holds the flags that name a part of the inputs' space, and a grid on it.
type region struct {
	at, over []string
	grid     int
	command  *cobra.Command
}

// settingFlags adds --at and --over.
func settingFlags(command *cobra.Command) *region {
	r := &region{command: command}
	command.Flags().StringArrayVar(&r.at, "at", nil, "hold an input at a setting, as `NAME=VALUE`; can be repeated")
	command.Flags().StringArrayVar(&r.over, "over", nil, "range of an input, as `NAME=LOW:HIGH`, or LOW..HIGH for times (default: that of the data); can be repeated")
	return r
}

// regionFlags adds --grid as well.
func regionFlags(command *cobra.Command) *region {
	r := settingFlags(command)
	command.Flags().IntVar(&r.grid, "grid", 0, "in place of DATA, use a grid of `N` points on each input (default: about 10,000 in all)")
	command.Flags().Lookup("grid").NoOptDefVal = "0"
	return r
}

func (r *region) gridded() bool { return r.command.Flags().Changed("grid") }

// check returns the arguments MODEL and perhaps DATA, once any N that follows --grid is taken out.
func (r *region) check(args []string, withoutData bool) ([]string, error) {
	for i := len(args) - 1; r.gridded() && len(args) == 2 && i >= 0; i-- {
		if n, err := strconv.Atoi(args[i]); err == nil {
			r.grid, args = n, []string{args[1-i]}
		}
	}
	switch withoutData = withoutData || r.gridded(); {
	case withoutData && len(args) == 2:
		return nil, usagef("%s is one argument too many: these points are made, not read", args[1])
	case !withoutData && len(args) == 1:
		return nil, usagef("DATA is missing; name a table of points, or use --grid")
	case !withoutData && len(r.at)+len(r.over) > 0:
		return nil, usagef("--at and --over place a grid, and do not apply to the rows of DATA")
	}
	return args, nil
}

// settings reads the flags as the library takes them.
func (r *region) settings() (kernfit.Region, error) {
	region := kernfit.Region{At: map[string]any{}, Over: map[string][2]any{}}
	for _, flag := range r.at {
		name, value, ok := strings.Cut(flag, "=")
		if !ok {
			return region, usagef("--at %s: write NAME=VALUE", flag)
		}
		region.At[name] = value
	}
	for _, flag := range r.over {
		name, ends, _ := strings.Cut(flag, "=")
		low, high, ok := strings.Cut(ends, "..")
		if !ok {
			low, high, ok = strings.Cut(ends, ":")
		}
		if !ok {
			return region, usagef("--over %s: write NAME=LOW:HIGH", flag)
		}
		region.Over[name] = [2]any{low, high}
	}
	return region, nil
}

// quantity is the mean over the region. An input that is not named takes the range of the data.
func (r *region) quantity(model *kernfit.Model) (kernfit.Quantity, error) {
	region, err := r.settings()
	if err != nil {
		return kernfit.Quantity{}, err
	}
	return model.Average(region)
}

// withRows hands use the rows of a file, if one is named, and otherwise those of the grid.
func (r *region) withRows(ctx context.Context, model *kernfit.Model, files []string, reading *table.Options, use func([]string, iter.Seq2[source.Rows, error]) error) error {
	if len(files) > 0 {
		return withTable(files[0], reading, func(data *source.Source) error {
			// An empty table shows a missing column before any output is written.
			empty := &kernfit.Table{Name: data.Name()}
			for _, heading := range data.Headings() {
				empty.Columns = append(empty.Columns, kernfit.Column{Name: heading})
			}
			for _, one := range model.Each() {
				if _, err := one.Predict(ctx, empty); err != nil {
					return err
				}
			}
			return use(data.Headings(), data.Rows(ctx, model.Fields()))
		})
	}
	region, err := r.settings()
	if err != nil {
		return err
	}
	grid, err := model.Grid(region, r.grid)
	if err != nil {
		return err
	}
	return use(grid.Headings(), func(yield func(source.Rows, error) bool) { yield(source.Made(grid), nil) })
}
