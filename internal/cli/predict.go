package cli

import (
	"context"
	"errors"
	"io"
	"iter"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	answers "github.com/kernfit/kernfit/internal/serving"
	"github.com/kernfit/kernfit/internal/source"
	"github.com/kernfit/kernfit/internal/table"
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
	command.Flags().Var(&choice{&i.of, []string{"measurement", "function"}}, "interval", "what the sd and interval describe; function leaves out the noise")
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
	asked    answers.Options
	options  []kernfit.Option // the others that every call takes
	gradient bool
	warnings kernfit.Warnings
}

func (a *app) predictCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "predict MODEL DATA [-o FILE]",
		Short: "Predict at each row of a table, with error bars",
		Long: `Predict at each row of a table, with error bars.

The output has DATA's columns, then COL_mean, COL_sd, COL_lower and COL_upper.
With --grid or --average there is no DATA.`,
		Example: `  kernfit predict model.kf new.csv -o predictions.xlsx
  kernfit predict model.kf --grid 50 --at age=28 --over water=150:200
  kernfit predict model.kf --average --over x=0:1`,
		Args: cobra.RangeArgs(1, 2),
	}
	var (
		p      predictor
		output string
	)
	flags := command.Flags()
	flags.StringVarP(&output, "output", "o", "", "file to write, in the format of its ending (default: CSV on standard output)")
	flags.BoolVar(&p.asked.MeanOnly, "mean-only", false, "skip the error bars, which cost far more than the means")
	flags.BoolVar(&p.gradient, "gradient", false, "add the slope by each input, as dCOL_dINPUT_mean and so on")
	average := flags.Bool("average", false, "give the function's mean over the ranges, in place of predicting at rows")
	where, interval, reading := regionFlags(command), intervalFlags(command), tableFlags(command)
	command.MarkFlagsMutuallyExclusive("average", "grid")
	command.MarkFlagsMutuallyExclusive("average", "gradient")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		ctx := command.Context()
		if args, err = where.check(args, *average); err != nil {
			return err
		}
		if err := checkOutput(output, args...); err != nil {
			return err
		}
		if p.model, err = a.loadModel(args[0]); err != nil {
			return err
		}
		p.options = a.options(interval.options()...)
		if *average {
			return a.writeAverage(ctx, output, &p, where)
		}
		reading.Once = true
		return where.withRows(ctx, p.model, args[1:], reading, func(headings []string, batches iter.Seq2[source.Rows, error]) error {
			err := a.write(ctx, output, func(out io.Writer) error { return p.stream(ctx, out, output, headings, batches) })
			a.warnOf(p.warnings, "no prediction")
			return err
		})
	}
	return command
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

func (p *predictor) names() []string {
	names := p.asked.Names(p.model)
	for one, input := range p.slopes {
		names = append(names, source.ResultNames("d"+one.Target()+"_d"+input, p.asked.MeanOnly)...)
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
		columns = append(columns, source.Results(slope, p.asked.MeanOnly)...)
	}
	return columns, nil
}

// stream predicts a batch at a time, so that memory does not grow with the rows.
func (p *predictor) stream(ctx context.Context, out io.Writer, name string, headings []string, batches iter.Seq2[source.Rows, error]) error {
	w, err := table.NewWriter(out, name, headings, p.names())
	if err != nil {
		return err
	}
	for rows, err := range batches {
		if err != nil {
			return err
		}
		columns, err := p.columns(ctx, rows.Table)
		if err != nil {
			return err
		}
		if err := w.Write(rows.Batch, columns); err != nil {
			return err
		}
	}
	return w.Close()
}

func (a *app) writeAverage(ctx context.Context, output string, p *predictor, where *region) error {
	var (
		names   []string
		columns [][]float64
	)
	for _, one := range p.model.Each() {
		quantity, err := where.quantity(one)
		if err != nil {
			return err
		}
		estimate, err := one.Estimate(ctx, []kernfit.Quantity{quantity}, append(p.asked.Library(), p.options...)...)
		if err != nil {
			return err
		}
		names = append(names, source.ResultNames(one.Target(), p.asked.MeanOnly)...)
		columns = append(columns, source.Results(estimate, p.asked.MeanOnly)...)
	}
	label := &kernfit.Table{Columns: []kernfit.Column{{Name: "quantity", Labels: []string{"average"}}}}
	return a.writeTable(ctx, output, label, names, columns)
}
