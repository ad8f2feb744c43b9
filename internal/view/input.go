package view

import (
	"math"
	"slices"
	"time"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/frame"
)

// Unseen is the coordinate of a level that no row has.
const Unseen = -1

// Input is an input with what the rows say of it.
type Input struct {
	kernfit.Input
	Index int     // in a point
	Share float64 // of the importance
	// Values are the rows' coordinates, with NaN for a blank.
	Values []float64
	// Common lists a category's levels, the most common first.
	Common []float64
	// Typical is the median, or the most common level.
	Typical float64
	// Step is the unit by which all rows differ from Min, such as a whole number or an hour. It is 0 if there is none.
	Step float64
	// Periods are those of the kernel's cycles along this input, the shortest first.
	Periods []float64
	// Axis is logarithmic if the model reads the input on such a scale.
	Axis Scale
}

func newInput(described kernfit.Input, column kernfit.Column) *Input {
	in := &Input{Input: described, Values: Coordinates(column), Typical: (described.Min + described.Max) / 2}
	if in.Kind == kernfit.Categorical {
		in.readLevels(column.Labels)
		return in
	}
	sorted := slices.Sorted(slices.Values(Known(in.Values)))
	if len(sorted) == 0 {
		return in
	}
	in.Typical = sorted[len(sorted)/2]
	if in.Kind == kernfit.Temporal {
		in.Step = commonInterval(sorted, in.Min)
		return in
	}
	// Levels that are coded as -1, 0 and 1 stand for a quantity that has values between them.
	coded := in.Min == -in.Max && in.Max <= 2
	if !coded && !slices.ContainsFunc(sorted, func(v float64) bool { return v != math.Round(v) }) {
		in.Step = 1
	}
	return in
}

// Coordinates returns those of a column of numbers or times, with NaN for a blank.
func Coordinates(column kernfit.Column) []float64 {
	coordinates := column.Numbers
	for _, t := range column.Times {
		day := frame.Days(t)
		if t.IsZero() {
			day = math.NaN()
		}
		coordinates = append(coordinates, day)
	}
	return coordinates
}

// commonInterval returns the greatest number of whole seconds, in days, by which times lie apart.
func commonInterval(days []float64, origin float64) float64 {
	var divisor int64
	for _, day := range days {
		seconds := (day - origin) * frame.SecondsPerDay
		if math.Abs(seconds-math.Round(seconds)) > 5e-4 {
			return 0
		}
		for rest := int64(math.Round(seconds)); rest != 0; {
			divisor, rest = rest, divisor%rest
		}
	}
	return float64(divisor) / frame.SecondsPerDay
}

func (in *Input) readLevels(labels []string) {
	codes, counts := map[string]float64{}, map[float64]int{}
	for code, label := range in.Levels {
		codes[label] = float64(code)
		in.Common = append(in.Common, float64(code))
	}
	for _, label := range labels {
		code, known := codes[label]
		if !known {
			in.Values = append(in.Values, math.NaN())
			continue
		}
		in.Values = append(in.Values, code)
		counts[code]++
	}
	slices.SortStableFunc(in.Common, func(a, b float64) int { return counts[b] - counts[a] })
	if len(in.Common) > 0 {
		in.Typical = in.Common[0]
	}
}

// cells turns coordinates into a column. [Unseen] becomes a label that is none of the levels.
func (in *Input) cells(coordinates []float64) kernfit.Column {
	column := in.Column(coordinates)
	if in.Kind != kernfit.Categorical || !slices.Contains(coordinates, Unseen) {
		return column
	}
	label := "(unseen)"
	for slices.Contains(in.Levels, label) {
		label += "'"
	}
	for i, code := range coordinates {
		if code == Unseen {
			column.Labels[i] = label
		}
	}
	return column
}

// Ranges reports whether the input is a number or a time that spans a range.
func (in *Input) Ranges() bool { return in.Kind != kernfit.Categorical && in.Min < in.Max }

// Time returns the moment that a coordinate stands for, in the zone of the data.
func (in *Input) Time(coordinate float64) time.Time { return in.Column([]float64{coordinate}).Times[0] }

// Offset is the distance of the data's time zone east of UTC, in days.
func (in *Input) Offset() float64 { return float64(in.Zone) / frame.SecondsPerDay }

// Level returns the coordinate of a label, which may be [Unseen].
func (in *Input) Level(label string) float64 { return float64(slices.Index(in.Levels, label)) }

// Adopt translates a coordinate of the input of the same name in another view, whose levels may have other codes.
func (in *Input) Adopt(from *Input, coordinate float64) float64 {
	if in.Kind != kernfit.Categorical || math.IsNaN(coordinate) {
		return coordinate
	}
	return in.Level(from.Levels[int(coordinate)])
}

// Notation is how a time is written.
type Notation string

// The notations of a time.
const (
	Date    Notation = "date"    // whole days
	Moment  Notation = "moment"  // a date with its time of day
	Clock   Notation = "clock"   // a time of day
	Elapsed Notation = "elapsed" // a number of seconds, written as hours and minutes
)

// Notation tells how an input's cells were written, if they are times.
func (in *Input) Notation() Notation {
	whole := func(days float64) bool { return math.Abs(days-math.Round(days)) < 0.1/frame.SecondsPerDay }
	switch from := in.Min + in.Offset(); {
	case in.Kind == kernfit.Numeric && in.Format == "duration" && in.Min >= 0 && in.Step > 0:
		return Elapsed
	case in.Kind != kernfit.Temporal:
		return ""
	case whole(from) && whole(in.Max-in.Min) && whole(in.Step) && (in.Step > 0 || len(Known(in.Values)) < 2):
		return Date
	case from >= 0 && in.Max+in.Offset() <= 1: // a reader puts a time that has no date on 1 January 1970
		return Clock
	}
	return Moment
}

// periods lists the cycles that a kernel has along an input.
func periods(k *kernfit.Kernel, input string) (found []float64) {
	for _, leaf := range k.Leaves() {
		period, named := leaf.Period.By[input]
		if !named && (len(leaf.Inputs) == 0 || slices.Contains(leaf.Inputs, input)) {
			period = leaf.Period.All
		}
		if period.Value > 0 {
			found = append(found, period.Value)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
