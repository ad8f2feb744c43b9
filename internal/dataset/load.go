package dataset

import (
	"context"
	"fmt"
	"strings"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/spec"
)

// Training is data that has been read for a fit.
type Training struct {
	Schema *Schema
	// Rows holds the usable rows, or a sample of them if they are Streamed.
	Rows Rows
	// Unmeasured holds runs that are pending or failed.
	Unmeasured Rows
	// Streamed is about the number of usable rows, if they are too many to hold, and otherwise 0.
	Streamed int
	// Seen counts all rows, usable or not.
	Seen int
	// Missing is the spec's, with the codes that were found.
	Missing map[string][]float64
	// Name is the table's.
	Name string
	// Notes says which columns were left out, and Gaps which rows.
	Notes []string
	Gaps  Gaps
}

// Load settles the schema of some data, and reads their rows. The data may be nil if the spec has facts.
func Load(ctx context.Context, data frame.Data, s spec.Spec, memory int64, seed uint64) (*Training, error) {
	hasFacts := len(s.Facts)+len(s.Observations) > 0
	if hasFacts && (data == nil || len(data.Headings()) == 0) {
		empty := &frame.Table{}
		for _, name := range headingsFromFacts(s) {
			empty.Columns = append(empty.Columns, frame.Column{Name: name})
		}
		data = empty
	}
	if data == nil {
		return nil, fault.Data("there are no data, and the spec has no facts")
	}
	roles, err := cast(s, data.Headings(), matrixWidth(data))
	if err != nil {
		return nil, err
	}
	schema, streams := &roles.Schema, plan.Streams(s.SolverName(), s.Features())
	limit := plan.HeldRows(schema.width(), memory, streams)
	encoder := NewEncoder(schema, s, true)
	read, err := encoder.load(ctx, data, limit, seed)
	if err != nil {
		return nil, err
	}
	if read.seen > limit && (!streams || limit < 100) {
		const remedy = "use solver: sparse with independent Gaussian noise, which streams"
		return nil, schema.tooMany(read.seen, memory, remedy)
	}
	t := &Training{Schema: schema, Seen: read.seen, Name: read.name}
	if t.Missing, t.Notes, err = read.findCodes(schema, s.Missing, data.Headings()); err != nil {
		return nil, err
	}
	t.Notes = append(t.Notes, read.screen(schema, roles.named, s.Ignore)...)
	encoder.levelBlanks(read.cells)
	if err := read.checkLevels(schema); err != nil {
		return nil, err
	}
	if err := read.orderOutcomes(schema, s); err != nil {
		return nil, err
	}
	index := t.Gaps.usable(schema, read.cells)
	if read.seen > limit {
		t.Streamed = int(int64(read.seen) * int64(len(index)) / int64(limit))
		index = problem.Spaced(index, plan.StreamSample)
	}
	if len(index) < 2 && !hasFacts {
		return nil, dataError(t.Gaps.Notes(schema.LineUnit),
			"cannot learn from %s; at least 2 with a target are needed", prose.Plural(len(index), "row"))
	}
	read.dropEmptyLevels(schema, index)
	read.span(schema, index)
	t.Rows = read.gather(schema, read.shuffled(schema, index, seed))
	if t.Notes = append(t.Notes, measure(schema, s, t.Rows)...); len(schema.Used()) == 0 {
		return nil, dataError(t.Notes, "no input varies, so there is nothing to predict %s from", schema.Target().Name)
	}
	t.Unmeasured = read.gather(schema, problem.Spaced(read.unmeasured(schema), plan.MostUnmeasuredRows))
	return t, nil
}

// LoadMore reads further rows, in their own order, under a copy of a fitted schema that takes in their levels
// and ranges. The model holds so many rows already.
func LoadMore(
	ctx context.Context, data frame.Data, fitted *Schema, s spec.Spec, held int, memory int64,
) (*Training, error) {
	schema := fitted.Clone()
	limit := max(plan.HeldRows(schema.width(), memory, false)-held, 0)
	encoder := NewEncoder(schema, s, true)
	read, err := encoder.load(ctx, data, limit, 0)
	if err != nil {
		return nil, err
	}
	if read.seen > limit {
		return nil, schema.tooMany(held+read.seen, memory, "fit all the data again")
	}
	encoder.levelBlanks(read.cells)
	if err := read.checkLevels(schema); err != nil {
		return nil, err
	}
	t := &Training{Schema: schema, Seen: read.seen, Name: read.name}
	t.Rows = read.gather(schema, t.Gaps.usable(schema, read.cells))
	t.Unmeasured = read.gather(schema, problem.Spaced(read.unmeasured(schema), plan.MostUnmeasuredRows))
	if t.Rows.Len() == 0 {
		return nil, dataError(t.Gaps.Notes(schema.LineUnit), "there is no row with a target to add")
	}
	schema.Widen(t.Rows)
	return t, nil
}

func matrixWidth(data frame.Data) int {
	if t, ok := data.(*frame.Table); ok && t != nil {
		return t.MatrixWidth()
	}
	return 0
}

// width counts the numbers that a row takes: its cells, its line and its order.
func (s *Schema) width() int { return len(s.Inputs) + len(s.Columns) + 2 }

func (s *Schema) tooMany(rows int, memory int64, remedy string) error {
	work := fmt.Sprintf("holding %d rows", rows)
	return &fault.MemoryError{Work: work, Needed: plan.RowBytes(rows, s.width()), Limit: memory, Remedy: remedy}
}

// dataError adds the first of some notes, which may explain it, on a line of its own.
func dataError(notes []string, format string, args ...any) error {
	lines := append([]string{fmt.Sprintf(format, args...)}, notes[:min(len(notes), 1)]...)
	return fault.Data("%s", strings.Join(lines, "\n"))
}
