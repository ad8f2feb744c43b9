package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/source"
)

func (a *app) sampleCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sample MODEL DATA [-n DRAWS] [-o FILE]",
		Short: "Draw whole functions from the posterior",
		Long: `Draw whole functions from the posterior.

The output has DATA's columns, then COL_1, COL_2 and so on. Each is one function
at all the rows, without measurement noise. The same --seed gives the same draws.
With --grid, --ahead or --cell there is no DATA.`,
		Args: cobra.RangeArgs(1, 2),
	}
	draws, where := command.Flags().IntP("draws", "n", 10, "number of functions"), pointFlags(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		ctx := command.Context()
		if args, err = where.check(args, false); err != nil {
			return err
		}
		model, err := a.loadModel(args[0])
		if err != nil {
			return err
		}
		return where.with(ctx, model, args[1:], func(rows asked) error {
			s := sampler{app: a, draws: *draws}
			if err := s.collect(&rows); err != nil {
				return err
			}
			for _, one := range model.Each() {
				if err := s.draw(ctx, one); err != nil {
					return err
				}
			}
			return a.answer(ctx, where, rows, s.names, s.next)
		})
	}
	return command
}

// sampler holds all the rows, since they are drawn at together.
type sampler struct {
	*app
	draws int
	whole *kernfit.Table
	// held counts the bytes of the rows, and of the draws so far.
	held      int64
	names     []string
	functions [][]float64
}

// collect reads the batches into one table, and leaves them to be read again.
func (s *sampler) collect(rows *asked) error {
	const bytesPerCell = 40 // its text, its value and a copy of that
	var read []source.Rows
	for batch, err := range rows.batches {
		if err != nil {
			return err
		}
		read, s.held = append(read, batch), s.held+bytesPerCell*int64(batch.Table.Len()*len(rows.headings))
		if s.join(batch.Table); s.held >= int64(s.memory) {
			return &kernfit.MemoryError{
				Work:   fmt.Sprintf("holding the first %d rows", s.whole.Len()),
				Needed: s.held, Limit: int64(s.memory), Remedy: "use fewer",
			}
		}
	}
	if s.whole == nil {
		return errors.New("the table has no rows")
	}
	rows.batches = func(yield func(source.Rows, error) bool) {
		for _, batch := range read {
			if !yield(batch, nil) {
				return
			}
		}
	}
	return nil
}

func (s *sampler) join(t *kernfit.Table) {
	if s.whole == nil {
		s.whole = &kernfit.Table{Name: t.Name, Columns: make([]kernfit.Column, len(t.Columns))}
	}
	s.whole.Lines = append(s.whole.Lines, t.Lines...)
	for i, c := range t.Columns {
		all := s.whole.Columns[i]
		s.whole.Columns[i] = kernfit.Column{
			Name: c.Name, Unit: c.Unit,
			Numbers: append(all.Numbers, c.Numbers...),
			Labels:  append(all.Labels, c.Labels...),
			Times:   append(all.Times, c.Times...),
		}
	}
}

func (s *sampler) draw(ctx context.Context, one *kernfit.Model) error {
	functions, err := one.Sample(ctx, s.whole, s.draws, s.options(kernfit.Memory(max(int64(s.memory)-s.held, 1)))...)
	if short, ok := errors.AsType[*kernfit.MemoryError](err); ok {
		short.Needed, short.Limit = short.Needed+s.held, int64(s.memory)
	}
	for d, values := range functions {
		s.names, s.functions = append(s.names, fmt.Sprint(one.Target(), "_", d+1)), append(s.functions, values)
		s.held += 8 * int64(len(values))
	}
	return err
}

// next returns the draws at the rows of the next batch.
func (s *sampler) next(t *kernfit.Table) ([][]float64, error) {
	columns := make([][]float64, len(s.functions))
	for d, values := range s.functions {
		columns[d], s.functions[d] = values[:t.Len()], values[t.Len():]
	}
	return columns, nil
}
