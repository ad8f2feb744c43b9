// Package source hands the tables that package table reads to the library, and its results back.
package source

import (
	"context"
	"io"
	"iter"
	"slices"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/table"
)

// Source is an open table, as kernfit.Data.
type Source struct {
	*table.File
	wanted map[string]kernfit.Field // by heading
}

// Open opens a file in any format. The path "-" is standard input.
func Open(path string, o table.Options) (s *Source, err error) {
	s = &Source{}
	o.Hint = s.hint
	s.File, err = table.Open(path, o)
	return s, err
}

// Read opens delimited text that arrives as a stream.
func Read(name string, r io.Reader, o table.Options) (s *Source, err error) {
	s = &Source{}
	o.Hint = s.hint
	s.File, err = table.Read(name, r, o)
	return s, err
}

// FromColumns opens columns that are in memory, as [table.FromColumns] does.
func FromColumns(name string, columns []table.Column) (s *Source, err error) {
	s = &Source{}
	s.File, err = table.FromColumns(name, columns, table.Options{Hint: s.hint})
	return s, err
}

var kinds = map[kernfit.Kind]table.Kind{
	kernfit.Numeric: table.Number, kernfit.Categorical: table.Text, kernfit.Temporal: table.Time,
}

// hint has the wanted columns read as their kind, and the others passed over.
func (s *Source) hint(heading string) table.Hint {
	field, ok := s.wanted[heading]
	if !ok {
		return table.Hint{Kind: table.Skip}
	}
	return table.Hint{Kind: kinds[field.Kind], Format: field.Format, Unit: field.Unit, Target: field.Target}
}

func (s *Source) want(fields []kernfit.Field) {
	headings, asked := s.Headings(), make([]string, len(fields))
	for i, field := range fields {
		asked[i] = field.Name
	}
	s.wanted = make(map[string]kernfit.Field, len(fields))
	for i, at := range slices.Backward(names.Match(asked, headings)) {
		if at >= 0 {
			s.wanted[headings[at]] = fields[i]
		}
	}
}

// Rows is a batch, both as it was read and as the library takes it.
type Rows struct {
	Batch *table.Batch
	Table *kernfit.Table
}

// Rows yields the batches, with the wanted columns parsed.
func (s *Source) Rows(ctx context.Context, wanted []kernfit.Field) iter.Seq2[Rows, error] {
	return func(yield func(Rows, error) bool) {
		s.want(wanted)
		for batch, err := range s.File.Batches(ctx) {
			if err != nil {
				yield(Rows{}, err)
				return
			}
			t := &kernfit.Table{Name: s.Name(), Lines: batch.Lines}
			for _, c := range batch.Columns {
				t.Columns = append(t.Columns, kernfit.Column{
					Name: c.Name, Format: c.Format, Unit: c.Unit,
					Numbers: c.Numbers, Marks: c.Marks, Labels: c.Labels, Times: c.Times,
				})
			}
			if !yield(Rows{batch, t}, nil) {
				return
			}
		}
	}
}

// Batches implements kernfit.Data.
func (s *Source) Batches(ctx context.Context, wanted []kernfit.Field) iter.Seq2[*kernfit.Table, error] {
	return func(yield func(*kernfit.Table, error) bool) {
		for rows, err := range s.Rows(ctx, wanted) {
			if !yield(rows.Table, err) {
				return
			}
		}
	}
}

// Made returns rows that the program made, such as a grid.
func Made(t *kernfit.Table) Rows {
	columns := make([]table.Column, len(t.Columns))
	for i, c := range t.Columns {
		columns[i] = table.Column{
			Name: c.Name, Kind: kinds[c.Kind()], Format: c.Format, Unit: c.Unit,
			Numbers: c.Numbers, Labels: c.Labels, Times: c.Times,
		}
	}
	return Rows{table.NewBatch(columns), t}
}
