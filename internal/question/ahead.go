package question

import (
	"math"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// Ahead returns the rows that continue a series by so many of its own steps, for each level of the categories.
func Ahead(schema *dataset.Schema, targets []*model.Model, steps int, at map[string]any) (*frame.Table, error) {
	if steps < 1 || steps > plan.MostStepsAhead {
		return nil, fault.Argument("a forecast goes from 1 to %d steps ahead, and not %d", plan.MostStepsAhead, steps)
	}
	box, err := schema.Box(spec.Region{At: at})
	if err != nil {
		return nil, err
	}
	c, err := seriesInput(schema, box)
	if err != nil {
		return nil, err
	}
	in := schema.Inputs[c]
	s := newSeries(targets, in)
	if len(s.seen) < 2 {
		return nil, fault.Data("%s has no step, since the rows have fewer than two values of it", in.Name)
	}
	var next []float64
	if in.Kind == frame.Temporal {
		if next, err = s.nextTimes(in, steps); err != nil {
			return nil, err
		}
	} else {
		step := s.step(s.seen)
		for k := range steps {
			next = append(next, tidy(in.Max+float64(k+1)*step, step))
		}
	}
	return schema.Product(box, []dataset.Axis{{Column: c, Settings: next}})
}

// seriesInput returns the one input that ranges.
func seriesInput(s *dataset.Schema, box dataset.Box) (int, error) {
	ranging := s.Ranging(box)
	if len(ranging) == 0 {
		return 0, fault.Argument("a forecast needs a date or a number to step along, and none is free")
	}
	if len(ranging) == 1 {
		return ranging[0], nil
	}
	const remedy = "or predict at a table of the settings to come"
	date := slices.IndexFunc(ranging, func(c int) bool { return s.Inputs[c].Kind == frame.Temporal })
	names := problem.Pick(s.InputNames(), ranging)
	if date < 0 {
		return 0, fault.Argument("a forecast steps along one input; hold all but one of %s at a setting, %s",
			prose.List(names, prose.MostListed), remedy)
	}
	along := names[date]
	return 0, fault.Argument("a forecast steps along %s alone; hold %s at a setting, %s",
		along, prose.List(slices.Delete(names, date, date+1), prose.MostListed), remedy)
}

// series is the distinct values of an input, in order.
type series struct {
	seen []float64
	// sampled says that most rows are missing from it.
	sampled bool
}

func newSeries(targets []*model.Model, in frame.Input) series {
	s := series{seen: []float64{in.Max}}
	for _, m := range targets {
		if c := slices.Index(m.Schema.InputNames(), in.Name); c >= 0 && !m.Schema.Inputs[c].Unused {
			s.seen, s.sampled = append(s.seen, m.Rows.Inputs.Column(c)...), s.sampled || 2*m.Rows.Len() < m.Record.Rows
		}
	}
	s.seen = slices.Compact(stats.Sorted(slices.DeleteFunc(s.seen, math.IsNaN)))
	return s
}

// step returns the commonest gap between some values, or the median gap if none is common. Gaps within a fiftieth of
// each other count as one, since a twelfth of a year is written with few digits.
func (s series) step(values []float64) float64 {
	gaps := make([]float64, len(values)-1)
	for i := range gaps {
		gaps[i] = values[i+1] - values[i]
	}
	slices.Sort(gaps)
	if divisor := commonDivisor(gaps); s.sampled && divisor > 0 {
		return divisor
	}
	var common []float64
	for from, to := 0, 0; from < len(gaps); from++ {
		for to < len(gaps) && gaps[to] <= 1.02*gaps[from] {
			to++
		}
		if to-from > len(common) {
			common = gaps[from:to]
		}
	}
	if len(common) < max(2, len(gaps)/4) {
		return gaps[(len(gaps)-1)/2]
	}
	if middle := stats.Median(common); middle == common[len(common)/4] && middle == common[len(common)*3/4] {
		return middle
	}
	mean, _ := stats.MeanSD(common)
	return mean
}

// commonDivisor returns the greatest whole part of the least gap that divides all the sorted gaps, or 0.
func commonDivisor(gaps []float64) float64 {
	for parts := 1.0; parts <= 1000; parts++ {
		divisor := gaps[0] / parts
		misses := func(gap float64) bool { return math.Abs(math.Remainder(gap, divisor)) > 1e-3*divisor }
		if !slices.ContainsFunc(gaps, misses) {
			return divisor
		}
	}
	return 0
}

// tidy rounds a value to a millionth of a step, so that 1.1 + 0.1 is written as 1.2.
func tidy(value, step float64) float64 {
	digits := math.Ceil(math.Log10(max(math.Abs(value)/step, 1))) + 7
	if math.Abs(value) < 1e-7*step {
		return 0
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', int(digits), 64), 64) // It reads what it wrote.
	return rounded
}
