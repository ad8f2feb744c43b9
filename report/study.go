package report

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/view"
)

// level is the probability of every interval on the page.
const level = 0.95

// study is what all parts of the page on one target draw on.
type study struct {
	*view.View
	options []kernfit.Option
	// These are short enough to show.
	target, unit string

	// The rows behind the headline error, their targets, and the prediction of each with its group held out.
	rows    *kernfit.Table
	checked []float64
	held    *kernfit.Prediction
	// pairs are the strong interactions.
	pairs []kernfit.Interaction
}

func newStudy(ctx context.Context, model *kernfit.Model, options []kernfit.Option) (*study, error) {
	s := &study{options: options, target: clip(mostNameLetters, model.Target())}
	s.unit = clip(mostNameLetters, model.TargetField().Unit)
	summary, err := model.Summary(ctx, options...)
	if err != nil {
		return nil, err
	}
	if s.rows, s.held, err = model.HeldApart(ctx, s.with(kernfit.Level(level))...); err != nil {
		return nil, err
	}
	s.View = view.New(model, summary, model.Table(), options...)
	s.checked = each(s.written().Numbers, s.Among)
	s.Turn(s.held, s.checkedAt)
	for i, word := range s.Outcomes {
		s.Outcomes[i] = clip(mostNameLetters, word)
	}
	return s, nil
}

// written is the target's column among the rows that were checked.
func (s *study) written() kernfit.Column { return s.rows.Columns[len(s.rows.Columns)-1] }

func (s *study) checkedAt(row int) float64 { return s.checked[row] }

// with returns the caller's options, then some more.
func (s *study) with(more ...kernfit.Option) []kernfit.Option { return slices.Concat(s.options, more) }

// varies reports whether there are held-out rows, and anything in them to explain.
func (s *study) varies() bool { return s.Trust() != view.Unchecked && s.Trust() != view.Constant }

// hasFewRows reports whether the rows are too few for their errors to be summed up.
func (s *study) hasFewRows() bool { return s.Summary.Rows < 10 }

// hasPatterns reports whether what the model says of its inputs is worth drawing.
func (s *study) hasPatterns() bool { return s.Trust() == view.Usable || s.Trust() == view.Unchecked }

// title labels the target's axes.
func (s *study) title() string {
	if s.IsChance() {
		return "chance of “" + s.Outcomes[1] + "”"
	}
	return withUnit(s.target, s.unit)
}

// isWarped reports whether the model was fitted on another scale than the target's own.
func (s *study) isWarped() bool {
	return s.IsChance() || s.Summary.Counts != nil || !slices.Contains([]string{"", "none"}, s.Summary.Spec.Transform)
}

// fittedTitle labels the target on the scale that the model was fitted on.
func (s *study) fittedTitle() string {
	switch {
	case !s.isWarped():
		return s.title()
	case s.Summary.Spec.Transform == "log":
		return "log " + s.target
	}
	return s.target + ", on the fitted scale"
}

// amount writes an error or a difference in the target, with its unit.
func (s *study) amount(v float64) string {
	return strings.TrimSuffix(figure(v)+"\u00a0"+s.unit, "\u00a0")
}

// withUnit adds a unit to a heading that does not have it already.
func withUnit(name, unit string) string {
	if unit == "" || strings.Contains(name, "("+unit+")") || strings.Contains(name, "["+unit+"]") {
		return name
	}
	return fmt.Sprintf("%s (%s)", name, clip(mostNameLetters, unit))
}

// ranging lists the inputs that span a range, the most important first.
func (s *study) ranging() []*view.Input {
	return slices.DeleteFunc(slices.Clone(s.Inputs), func(in *view.Input) bool { return !in.Ranges() })
}

// targetAxis holds values of the target, as far as the data support them.
func (s *study) targetAxis(title string, series ...[]float64) axis {
	if s.IsChance() {
		return shareAxis(title)
	}
	low, high := extent(series...)
	least, most := s.Supported()
	if high > least && low < most {
		low, high = max(low, least), min(high, most)
	}
	return paddedAxis(title, s.Scale, low, high)
}

func inputName(in *view.Input) string { return clip(mostNameLetters, in.Name) }

// cell writes a coordinate as the user would.
func cell(in *view.Input, coordinate float64) string {
	switch {
	case math.IsNaN(coordinate):
		return "blank"
	case in.Kind == kernfit.Categorical:
		return clip(mostNameLetters, in.Levels[int(coordinate)])
	case in.Kind == kernfit.Temporal:
		return timeCell(in, coordinate)
	case in.Notation() == view.Elapsed:
		return clockTime(coordinate * second)
	case in.Axis.Log:
		return datum(coordinate, 10*coordinate)
	}
	return unmarked(datum(coordinate, in.Max-in.Min), in.Min, in.Max)
}

// inputTitle is an input's name, with its unit or its time zone if the data gave one.
func inputTitle(in *view.Input) string {
	if in.Notation() == view.Elapsed {
		return withUnit(inputName(in), "h:mm")
	}
	if in.Kind != kernfit.Temporal || in.Offset() == 0 || in.Notation() == view.Date {
		return withUnit(inputName(in), in.Unit)
	}
	return fmt.Sprintf("%s, UTC%s", inputName(in), in.Time(in.Min).Format("-07:00"))
}

// inputAxis spans some of an input's coordinates.
func inputAxis(in *view.Input, low, high float64) axis {
	if in.Kind == kernfit.Temporal {
		return timeAxis(inputTitle(in), low, high, in.Offset(), in.Notation())
	}
	if in.Notation() == view.Elapsed {
		a := calendar{low: low * second, high: high * second}.clockAxis().titled(inputTitle(in))
		a.low, a.high = low, high
		return a
	}
	if in.Axis.Log {
		return scaledAxis(inputTitle(in), in.Axis, low, high)
	}
	return steppedAxis(inputTitle(in), low, high, in.Step)
}
