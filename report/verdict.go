package report

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/view"
)

// verdict is the top of the page, in words for a reader with no statistics. Its Tone is "good", "fair" or "poor".
type verdict struct {
	Tone, Headline string
	Sentences      []string
	Tiles          []tile
	Cautions       []string
}

// tile is a figure with its name.
type tile struct{ Label, Value, Remark string }

// basis says what the model was made from.
func (s *study) basis() string {
	if s.Summary.Rows == 0 {
		return fmt.Sprintf("From facts alone, with %s", count(len(s.Inputs), "input"))
	}
	return "From " + count(s.Summary.Rows, "row") + " and " + count(len(s.Inputs), "input") + sources(s.Model)
}

// sources names the files of the data, as the end of a sentence.
func sources(model *kernfit.Model) string {
	names := slices.DeleteFunc(model.Sources(), func(name string) bool { return name == "" })
	if len(names) == 0 {
		return ""
	}
	if len(names) > 6 {
		names = append(names[:5], count(len(names)-5, "more file"))
	}
	return ", in " + clip(6*mostNameLetters, english.WordSeries(names, "and"))
}

func (s *study) verdict() verdict {
	v := verdict{Tone: "fair", Cautions: findings(s.Summary.Cautions)}
	switch s.Trust() {
	case view.Unchecked:
		v.Headline, v.Cautions = "No measurement checks this model.", nil
		v.Sentences = []string{"Its predictions are only as good as the facts and assumptions that it was given."}
	case view.Constant:
		v.Headline = fmt.Sprintf("%s is %s in every row, so there is nothing to learn.", s.target, s.measuredCell(0))
	case view.Unreliable:
		v.Tone, v.Headline, v.Cautions = "poor", s.Distrust(), v.Cautions[1:]
		v.Sentences = []string{"Any pattern in it may be chance, so this report does not say what the inputs do."}
		if !s.hasFewRows() && !s.IsChance() {
			v.Sentences = append(v.Sentences, fmt.Sprintf(
				"Its typical error is %s, and always guessing the average would miss by %s.",
				s.amount(s.Error()), s.amount(s.Summary.TargetSD)))
		}
	case view.Usable:
		if s.IsChance() {
			s.gradeChances(&v)
		} else {
			s.grade(&v)
		}
	}
	return v
}

// grade fills in the verdict on a model that has found something. Only one with nothing against it is green.
func (s *study) grade(v *verdict) {
	how := "only roughly"
	if s.Explained() >= 0.9 {
		how = "well"
	} else if s.Explained() >= 0.6 {
		how = "fairly well"
	}
	ranges, tooNarrow := s.onIntervals()
	if s.Explained() >= 0.6 && len(v.Cautions) == 0 && !tooNarrow {
		v.Tone = "good"
	}
	v.Headline = fmt.Sprintf("The model predicts %s %s, with a typical error of %s.", s.target, how,
		s.amount(s.Error()))
	beside := "Always guessing the average would miss by " + s.amount(s.Summary.TargetSD)
	// The linear fit is judged a row at a time, so it cannot be compared with an error on whole groups.
	if s.Error() > 1.1**s.Summary.LooRMSE && s.Summary.ExpectedFor != "a new row" {
		beside = fmt.Sprintf("That is for %s; for a row like those that it has, the error is %s. %s",
			s.Summary.ExpectedFor, s.amount(*s.Summary.LooRMSE), beside)
	} else if s.Summary.LinearRMSE != nil && !s.Indirect {
		beside += ", and a straight-line fit by " + s.amount(*s.Summary.LinearRMSE)
	}
	if s.Indirect {
		beside += ". These errors are those of a new row, which is a mean, and not those of the recovered function"
	}
	v.Sentences = slices.Concat([]string{beside + "."}, s.onForecasts(), []string{ranges}, s.onInputs())
	v.Tiles = []tile{
		{"Typical error", s.amount(s.Error()), "for " + s.Summary.ExpectedFor + s.estimated("expected_rmse")},
		{"Variation explained", percent(s.Explained()), "of the differences between rows"},
		{"95% intervals hold", percent(*s.Summary.Coverage), "of the measurements" + s.estimated("coverage")},
	}
	if noise := s.noise(); noise != "" {
		v.Tiles = append(v.Tiles, tile{"Noise", noise, "by which a repeated measurement typically strays"})
	}
}

// noise is the sd of a measurement, where one figure in the target's units or in percent says it.
func (s *study) noise() string {
	switch {
	case s.Summary.Counts != nil || len(s.Summary.Spec.Noise.Varies) > 0:
		return ""
	case s.Summary.Spec.Transform == "log":
		return figure(100*s.Summary.NoiseSD) + "%"
	case s.isWarped():
		return ""
	}
	return s.amount(s.Summary.NoiseSD)
}

func (s *study) onIntervals() (sentence string, tooNarrow bool) {
	const lead = "Each prediction has an interval that should hold 95 of 100 measurements"
	switch slack := max(0.02, chance(level, len(s.checked))); {
	case *s.Summary.Coverage < level-slack:
		return lead + ", but these intervals are too narrow.", true
	case *s.Summary.Coverage > level+slack:
		return lead + ", and these are wider than they need be.", false
	}
	return lead + ", and about that many do.", false
}

func (s *study) onForecasts() []string {
	f := s.Summary.Forecast
	if f == nil {
		return nil
	}
	return []string{fmt.Sprintf("Over the %s after the last row, expect an error of %s.",
		count(f.Steps, "step"), s.amount(f.RMSE))}
}

// onInputs names the few inputs that carry most of the change, if there are such.
func (s *study) onInputs() []string {
	if s.shares() == nil {
		return nil
	}
	var names []string
	total := 0.0
	for _, in := range first(s.Inputs, min(4, len(s.Inputs)-1)) {
		if names, total = append(names, inputName(in)), total+in.Share; total >= 0.75 {
			return []string{fmt.Sprintf("The prediction depends most on %s.", english.WordSeries(names, "and"))}
		}
	}
	return nil
}

func (s *study) estimated(key string) string {
	if slices.Contains(s.Summary.Estimates, key) {
		return " (estimated)"
	}
	return ""
}

func findings(remarks []string) []string { return view.Findings(first(remarks, mostNotes)) }

// advice lists, in full, the cautions and notes that end in advice.
func (s *study) advice() []string {
	all := slices.Concat(first(s.Summary.Cautions, mostNotes), first(s.Summary.Choices, mostNotes),
		first(s.Summary.Notes, mostNotes))
	return slices.DeleteFunc(all, func(remark string) bool {
		_, advice := view.Finding(remark)
		return advice == ""
	})
}

// figures are the numbers that an expert asks for.
func (s *study) figures() []tile {
	method := "exact"
	if !s.Summary.Exact {
		method = "approximate"
	}
	tiles := []tile{{"Solver", s.Summary.Solver, method}, {Label: "Gamma", Value: figure(s.Summary.Gamma)}}
	if s.varies() {
		tiles = append(tiles, tile{"Log evidence", number(s.Summary.LogEvidence, 10), s.estimated("log_evidence")})
	}
	if s.Summary.Norm != nil {
		tiles = append(tiles, tile{Label: "RKHS norm", Value: figure(*s.Summary.Norm)})
	}
	return tiles
}
