package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/view"
)

const mostWorstRows = 10

// worstRows is the table of the rows that the others predict worst.
type worstRows struct {
	Inputs []string
	Rows   []worstRow
	// Among is the size of the sample that was searched, if not all rows were.
	Among string
}

type worstRow struct {
	File                          string // if the rows come from several
	Line                          int
	Measured, Predicted, Interval string
	Outside                       bool
	Inputs                        []string
}

func (s *study) worstRows() *worstRows {
	if s.Trust() != view.Usable {
		return nil
	}
	rows, misses, inputs := indices(len(s.Measured)), each(s.residuals(), math.Abs), first(s.Inputs, 3)
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(misses[b], misses[a]) })
	worst := &worstRows{Inputs: each(inputs, inputTitle)}
	if len(rows) < s.Summary.Rows {
		worst.Among = count(len(rows), "row")
	}
	write := s.writer(s.held.Lower, s.held.Upper)
	for _, row := range first(rows, min(mostWorstRows, len(rows)/3)) {
		lower, upper := s.held.Lower[row], s.held.Upper[row]
		worst.Rows = append(worst.Rows, worstRow{
			Line:      s.rows.Lines[row],
			Measured:  datum(s.Measured[row], min(s.Summary.TargetSD, 10*(upper-lower))),
			Predicted: write(s.held.Mean[row]),
			Interval:  write(lower) + " to " + write(upper),
			Outside:   !s.inside(s.held, row),
			Inputs:    each(inputs, func(in *view.Input) string { return cell(in, in.Values[row]) }),
		})
	}
	return worst
}
