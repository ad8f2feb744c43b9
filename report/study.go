package report

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit"
)

// level is the probability of every interval on the page.
const level = 0.95

// study is what all parts of the page draw on.
type study struct {
	*kernfit.Summary
	model   *kernfit.Model
	options []kernfit.Option
	target  string   // short enough to show
	inputs  []*input // those in use, the most important first

	// The held-out rows, and the prediction of each from the others.
	lines    []int
	measured []float64
	held     *kernfit.Prediction
}

// input is an input with what the held-out rows say of it.
type input struct {
	kernfit.Input
	index   int // in a point
	share   float64
	values  []float64 // coordinates of the rows
	common  []float64 // of a category: its levels, the most common first
	typical float64   // the median, or the most common level
}

func newStudy(ctx context.Context, model *kernfit.Model, options []kernfit.Option) (*study, error) {
	s := &study{model: model, options: options, target: clip(mostNameLetters, model.Target())}
	var err error
	if s.Summary, err = model.Summary(ctx, s.with()...); err != nil {
		return nil, err
	}
	rows, held, err := model.HeldOut(ctx, s.with()...)
	if err != nil {
		return nil, err
	}
	if len(held.Upper) < len(held.Mean) {
		return nil, errors.New("a report needs intervals; leave out the option MeanOnly")
	}
	s.lines, s.measured, s.held = rows.Lines, rows.Columns[len(rows.Columns)-1].Numbers, held
	shares := map[string]float64{}
	for _, in := range s.Importance {
		shares[in.Input] = in.Share
	}
	for index, in := range model.Inputs() {
		if in.Unused {
			continue
		}
		used := &input{Input: in, index: index, share: shares[in.Name]}
		if err := used.read(rows.Columns[len(s.inputs)]); err != nil {
			return nil, err
		}
		s.inputs = append(s.inputs, used)
	}
	slices.SortStableFunc(s.inputs, func(a, b *input) int { return cmp.Compare(b.share, a.share) })
	return s, nil
}

// with returns the caller's options, then some more.
func (s *study) with(more ...kernfit.Option) []kernfit.Option {
	return slices.Concat(s.options, []kernfit.Option{kernfit.Level(level)}, more)
}

func (s *study) logged() bool { return s.Spec.Transform == "log" }

// fitted puts a value of the target on the scale that the model was fitted on.
func (s *study) fitted(v float64) float64 {
	if s.logged() {
		return math.Log(v)
	}
	return v
}

func (s *study) fittedName() string {
	if s.logged() {
		return "log " + s.target
	}
	return s.target
}

// ranging lists the inputs that span a range, the most important first.
func (s *study) ranging() []*input {
	return slices.DeleteFunc(slices.Clone(s.inputs), func(in *input) bool { return !in.ranges() })
}

// settings gives coordinates to some inputs, equally many to each.
type settings map[*input][]float64

// table returns rows with some settings, and with every other input at its typical one.
func (s *study) table(given settings) *kernfit.Table {
	t, rows := &kernfit.Table{Name: "the picture's points"}, 0
	for _, values := range given {
		rows = len(values)
	}
	for _, in := range s.inputs {
		values, ok := given[in]
		if !ok {
			values = slices.Repeat([]float64{in.typical}, rows)
		}
		t.Columns = append(t.Columns, in.Column(values))
	}
	return t
}

func (s *study) predict(ctx context.Context, given settings, options ...kernfit.Option) (*kernfit.Prediction, error) {
	return s.model.Predict(ctx, s.table(given), s.with(options...)...)
}

func (in *input) read(column kernfit.Column) error {
	if in.Kind == kernfit.Categorical {
		in.readLevels(column.Labels)
		return nil
	}
	in.values, in.typical = column.Numbers, (in.Min+in.Max)/2
	for _, t := range column.Times {
		day, err := in.Coordinate(t)
		if err != nil {
			return err
		}
		in.values = append(in.values, day)
	}
	if len(in.values) > 0 {
		in.typical = slices.Sorted(slices.Values(in.values))[len(in.values)/2]
	}
	return nil
}

func (in *input) readLevels(labels []string) {
	codes, counts := map[string]float64{}, map[float64]int{}
	for code, label := range in.Levels {
		codes[label], in.common = float64(code), append(in.common, float64(code))
	}
	for _, label := range labels {
		in.values = append(in.values, codes[label])
		counts[codes[label]]++
	}
	slices.SortStableFunc(in.common, func(a, b float64) int { return counts[b] - counts[a] })
	if len(in.common) > 0 {
		in.typical = in.common[0]
	}
}

func (in *input) ranges() bool { return in.Kind != kernfit.Categorical && in.Min < in.Max }

func (in *input) name() string { return clip(mostNameLetters, in.Name) }

// cell writes a coordinate as the user would.
func (in *input) cell(v float64) string {
	switch in.Kind {
	case kernfit.Categorical:
		return clip(mostNameLetters, in.Levels[int(v)])
	case kernfit.Temporal:
		if in.Max-in.Min > 60 || v == math.Floor(v) {
			return moment(v).Format("2006-01-02")
		}
		return moment(v).Format("2006-01-02 15:04")
	}
	return datum(v, in.Max-in.Min)
}

// axis spans the input's range.
func (in *input) axis() axis {
	if in.Kind == kernfit.Temporal {
		return timeAxis(in.name(), in.Min, in.Max)
	}
	return linearAxis(in.name(), in.Min, in.Max)
}
