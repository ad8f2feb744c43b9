package server

import (
	"slices"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/frame"
)

// quickTarget gives the mean of one row by Model.Mean, which is far cheaper than a prediction of a table.
type quickTarget struct {
	model  *kernfit.Model
	inputs []kernfit.Input
	fields []int            // the position of each input among a request's columns
	levels []map[string]int // the code of a level, by input
}

func newQuickTarget(one *kernfit.Model, fields map[string]int) quickTarget {
	target := quickTarget{model: one, inputs: one.Inputs()}
	for _, in := range target.inputs {
		codes := map[string]int{}
		for code, level := range in.Levels {
			codes[level] = code
		}
		target.fields, target.levels = append(target.fields, fields[in.Name]), append(target.levels, codes)
	}
	return target
}

// coordinate returns that of input i in a table's one row, and whether it is within the training data.
func (target *quickTarget) coordinate(t *kernfit.Table, i int) (value float64, usual bool) {
	in := &target.inputs[i]
	if in.Unused {
		return in.Center, true
	}
	switch column := &t.Columns[target.fields[i]]; in.Kind {
	case kernfit.Categorical:
		code, known := target.levels[i][column.Labels[0]]
		return float64(code), known && column.Labels[0] != ""
	case kernfit.Temporal:
		value = frame.Days(column.Times[0])
	default:
		value = column.Numbers[0]
	}
	return value, value >= in.Min && value <= in.Max
}

// quickMeans returns each target's mean at the request's one row, as columns in the request's own memory.
// It declines a row that could earn a warning or an error, and leaves that to a prediction.
func (q *request) quickMeans() (columns [][]float64, ok bool) {
	targets := q.model.quick
	q.means, q.columns = slices.Grow(q.means[:0], len(targets)), q.columns[:0]
	for k := range targets {
		q.point = q.point[:0]
		for i := range targets[k].inputs {
			value, usual := targets[k].coordinate(&q.json.table, i)
			if !usual {
				return nil, false
			}
			q.point = append(q.point, value)
		}
		mean, err := targets[k].model.Mean(q.point)
		if err != nil {
			return nil, false
		}
		q.means = append(q.means, mean)
		q.columns = append(q.columns, q.means[k:])
	}
	return q.columns, true
}
