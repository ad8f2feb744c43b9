package cli

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/serving"
)

// interval holds the flags that say what sds and intervals describe.
type interval struct {
	level probability
	of    string
}

// probability is a flag between 0 and 1.
type probability float64

func (p *probability) Set(text string) error {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || !(v > 0 && v < 1) {
		return errors.New("write a number between 0 and 1, such as 0.9")
	}
	*p = probability(v)
	return nil
}

func (p *probability) String() string { return strconv.FormatFloat(float64(*p), 'g', -1, 64) }
func (*probability) Type() string     { return "float" }

func intervalFlags(command *cobra.Command) *interval {
	i := &interval{0.95, "measurement"}
	command.Flags().Var(&i.level, "level", "probability that an interval holds")
	command.Flags().Var(&choice{&i.of, []string{"measurement", "function"}}, "interval",
		"what the sd and interval describe; function leaves out the noise")
	return i
}

func (i *interval) options() []kernfit.Option {
	if i.of == "function" {
		return []kernfit.Option{kernfit.Level(float64(i.level)), kernfit.WithoutNoise()}
	}
	return []kernfit.Option{kernfit.Level(float64(i.level))}
}

// predictor works out the columns that follow a table's own.
type predictor struct {
	model    *kernfit.Model
	asked    serving.Options
	options  []kernfit.Option // the others that every call takes
	gradient bool
	warnings kernfit.Warnings
}

func (a *app) predictCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "predict MODEL DATA [-o FILE]",
		Short: "Predict at each row of a table, with error bars",
		Long: `Predict at each row of a table, with error bars.

The output has DATA's columns, then COL_mean, COL_sd, COL_lower and COL_upper,
and COL_median where that differs from the mean.
With --grid, --ahead, --cell or --average there is no DATA.`,
		Example: `  kernfit predict model.kf new.csv -o predictions.xlsx
  kernfit predict model.kf new.csv --below 30
  kernfit predict model.kf --grid 50 --at age=28 --over water=150:200
  kernfit predict model.kf --ahead 12
  kernfit predict model.kf --cell 40 --crs EPSG:28992 -o map.tif
  kernfit predict model.kf --average --vary 'water=normal(180,5)' --at age=28 --below 30`,
		Args: cobra.RangeArgs(1, 2),
	}
	var p predictor
	flags := command.Flags()
	flags.BoolVar(&p.asked.MeanOnly, "mean-only", false, "skip the error bars, which cost far more than the means")
	flags.BoolVar(&p.gradient, "gradient", false, "add the slope by each input, as dCOL_dINPUT_mean and so on")
	flags.StringArrayVar((*[]string)(&p.asked.Above), "above", nil,
		"add COL_above, the chance of more than `VALUE`; among several targets, write COL=VALUE")
	flags.StringArrayVar((*[]string)(&p.asked.Below), "below", nil, "add COL_below, the chance of less than `VALUE`")
	average := flags.Bool("average", false, "give the function's mean over the ranges, in place of predicting at rows")
	cellMean := flags.Bool("cell-mean", false, "with --cell, give the function's mean over each cell")
	where, interval := pointFlags(command), intervalFlags(command)
	where.varyFlag(command)
	command.MarkFlagsMutuallyExclusive(append([]string{"average"}, makers...)...)
	command.MarkFlagsMutuallyExclusive("average", "gradient")
	command.MarkFlagsMutuallyExclusive("cell-mean", "gradient")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		ctx := command.Context()
		if len(where.vary) > 0 && !*average {
			return usagef("--vary applies to --average")
		}
		if *cellMean && !where.given("cell") {
			return usagef("--cell-mean needs the size of the cells; add --cell SIZE")
		}
		if args, err = where.check(args, *average); err != nil {
			return err
		}
		if p.model, err = a.loadModel(args[0]); err != nil {
			return err
		}
		if err := p.checkThresholds(); err != nil {
			return err
		}
		if p.options = a.options(interval.options()...); *average {
			return a.writeAverage(ctx, &p, where)
		}
		where.reading.Once, p.asked.WithoutInterval = true, where.isMap() && !where.given("level")
		return where.with(ctx, p.model, args[1:], func(rows asked) error {
			if *cellMean {
				p.options = append(p.options, kernfit.OverCell(rows.cells.Sizes()))
			}
			err := a.answer(ctx, where, rows, p.names(), func(t *kernfit.Table) ([][]float64, error) {
				return p.columns(ctx, t)
			})
			// A forecast is outside the data by its nature.
			if !where.given("ahead") || len(where.at) > 0 {
				a.warnOf(p.warnings, fromOthers)
			}
			return err
		})
	}
	return command
}

// checkThresholds refuses a wrong one before any output is written.
func (p *predictor) checkThresholds() error {
	for _, one := range p.model.Each() {
		if _, err := p.asked.Chances(p.model, one); err != nil {
			return usageError{err}
		}
	}
	return nil
}

// slopes yields each target's model with each input to differentiate it by.
func (p *predictor) slopes(yield func(*kernfit.Model, string) bool) {
	for _, one := range p.model.Each() {
		for _, in := range one.Inputs() {
			if p.gradient && !in.Unused && in.Kind != kernfit.Categorical && !yield(one, in.Name) {
				return
			}
		}
	}
}

func (p *predictor) slopeLayout(one *kernfit.Model, input string) serving.Layout {
	return p.asked.Layout("d"+one.Target()+"_d"+input, false)
}

func (p *predictor) names() []string {
	names := p.asked.Names(p.model)
	for one, input := range p.slopes {
		names = append(names, p.slopeLayout(one, input).Names()...)
	}
	return names
}

func (p *predictor) columns(ctx context.Context, t *kernfit.Table) ([][]float64, error) {
	answer, err := p.asked.Predict(ctx, p.model, t, p.options...)
	if err != nil {
		return nil, err
	}
	p.warnings.Add(answer.Warnings)
	columns := answer.Columns
	for one, input := range p.slopes {
		slope, err := one.Slope(ctx, t, input, append(p.asked.Library(), p.options...)...)
		if err != nil {
			return nil, err
		}
		columns = append(columns, p.slopeLayout(one, input).Columns(slope)...)
	}
	return columns, nil
}
