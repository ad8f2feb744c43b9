package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/view"
)

const mostWorstRows = 10

// worstRows is the table of the rows that the others predict worst.
type worstRows struct {
	Inputs []string
	Rows   []worstRow
	// Among is the size of the sample that was searched, if not all rows were.
	Among string
	// IsChance is set where a prediction is a chance, and so has no interval for a row to lie in.
	IsChance bool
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
	rows, inputs := indices(len(s.checked)), first(s.Inputs, 3)
	if s.Indirect {
		inputs = nil
	}
	misses := each(each(rows, s.miss), math.Abs)
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(misses[b], misses[a]) })
	worst := &worstRows{Inputs: each(inputs, inputTitle), IsChance: s.IsChance()}
	if len(rows) < s.Summary.Rows {
		worst.Among = count(len(rows), "row")
	}
	write := s.writer(s.held.Lower, s.held.Upper)
	for _, row := range first(rows, min(mostWorstRows, len(rows)/3)) {
		lower, upper := s.held.Lower[row], s.held.Upper[row]
		worst.Rows = append(worst.Rows, worstRow{
			File:      s.source(row),
			Line:      s.rows.Line(row),
			Measured:  s.measuredCell(row),
			Predicted: write(s.held.Mean[row]),
			Interval:  write(lower) + " to " + write(upper),
			Outside:   !s.IsChance() && !s.inside(s.held, row),
			Inputs:    each(inputs, func(in *view.Input) string { return s.inputCell(in, row) }),
		})
	}
	return worst
}

// source names a row's file, if there are several.
func (s *study) source(row int) string {
	if len(s.Model.Sources()) < 2 || s.rows.Sources == nil {
		return ""
	}
	return clip(mostNameLetters, s.rows.Sources[row])
}

// inputCell writes an input of a row that was checked.
func (s *study) inputCell(in *view.Input, row int) string {
	column := s.rows.Columns[slices.Index(s.rows.Headings(), in.Name)]
	if column.Labels != nil {
		return clip(mostNameLetters, column.Labels[row])
	}
	return cell(in, view.Coordinates(column)[row])
}

// measuredCell writes a row's target as the data did.
func (s *study) measuredCell(row int) string {
	if s.IsChance() {
		return s.Outcomes[int(s.checked[row])]
	}
	text := datum(s.written().Numbers[row], min(s.Summary.TargetSD, 10*(s.held.Upper[row]-s.held.Lower[row])))
	return map[frame.Mark]string{frame.Below: "<", frame.Above: ">"}[s.mark(row)] + text
}
