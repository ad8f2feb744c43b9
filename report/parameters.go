package report

import (
	"maps"
	"slices"
)

const mostParameters = 60

// parameters are the unknown numbers of the formula, and the coefficients of the trend.
type parameters struct {
	Formula string
	Rows    []parameter
}

type parameter struct{ Name, Value, SD string }

func (s *study) parameters() *parameters {
	if len(s.Summary.Parameters) == 0 {
		return nil
	}
	table := &parameters{Formula: s.Summary.Spec.Mean}
	for _, name := range first(slices.Sorted(maps.Keys(s.Summary.Parameters)), mostParameters) {
		c := s.Summary.Parameters[name]
		row := parameter{Name: clip(mostNameLetters, name), Value: figure(c.Value), SD: "not known"}
		if c.SD != nil {
			row.Value, row.SD = number(c.Value, *c.SD), "± "+figure(*c.SD)
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
