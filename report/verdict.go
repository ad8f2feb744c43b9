package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
)

// verdict is the top of the page. Its Tone is "good", "fair" or "poor".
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
	method := "an exact fit"
	if !s.Exact {
		method = "an approximate fit"
	}
	if s.Rows == 0 {
		return fmt.Sprintf("From facts alone, with %s", count(len(s.inputs), "input"))
	}
	return fmt.Sprintf("From %s and %s, by %s", count(s.Rows, "row"), count(len(s.inputs), "input"), method)
}

// varies reports whether there are held-out rows, and anything in them to explain.
func (s *study) varies() bool { return s.LooRMSE != nil && s.TargetSD > 0 }

// constant reports whether the target is the same in every row.
func (s *study) constant() bool { return s.LooRMSE != nil && s.TargetSD == 0 }

func (s *study) verdict() verdict {
	v := verdict{Tone: "fair", Cautions: s.Cautions}
	switch {
	case s.LooRMSE == nil:
		v.Headline, v.Cautions = "No measurement checks this model.", nil
		v.Sentences = []string{"Its predictions and their intervals are only as good as the facts and the kernel that it was given."}
		return v
	case s.constant():
		v.Headline = fmt.Sprintf("%s is %s in every row, so there is nothing to learn.", s.target, datum(s.measured[0], 0))
		return v
	}
	// A kernel that was learned from few rows flatters them, so the larger error is the one to expect.
	miss := max(*s.LooRMSE, *cmp.Or(s.RelearnedRMSE, s.LooRMSE))
	explained := max(0, 1-(miss/s.TargetSD)*(miss/s.TargetSD))
	var how string
	switch {
	case explained >= 0.9:
		v.Tone, how = "good", "well"
	case explained >= 0.6:
		v.Tone, how = "good", "fairly well"
	case explained >= 0.2:
		how = "only roughly"
	default:
		v.Tone, how = "poor", "poorly"
	}
	if v.Tone == "good" && len(s.Cautions) > 0 {
		v.Tone = "fair"
	}
	v.Headline = fmt.Sprintf("The model predicts %s %s, with a typical error of %s.", s.target, how, figure(miss))
	beside := fmt.Sprintf("Guessing the mean would miss by %s", figure(s.TargetSD))
	if s.LinearRMSE != nil {
		beside += ", and a linear fit by " + figure(*s.LinearRMSE)
	}
	v.Sentences = []string{beside + ".", s.onIntervals()}
	if v.Tone != "poor" {
		v.Sentences = append(v.Sentences, s.onInputs()...)
	}
	noise := figure(s.NoiseSD)
	if s.logged() {
		noise = figure(100*s.NoiseSD) + "%"
	}
	v.Tiles = []tile{
		{"Typical error", figure(miss), "rms, on held-out rows" + s.estimated("loo_rmse")},
		{"Variation explained", percent(explained), "in those rows"},
		{"95% intervals hold", percent(*s.Coverage), "of those rows" + s.estimated("coverage")},
		{"Noise", noise, "sd of one measurement"},
	}
	return v
}

func (s *study) onIntervals() string {
	switch slack := max(0.02, chance(level, len(s.measured))); {
	case *s.Coverage < level-slack:
		return "Its 95% intervals are too narrow."
	case *s.Coverage > level+slack:
		return "Its 95% intervals are wider than they need be."
	}
	return "Its 95% intervals hold about as often as they claim."
}

// onInputs names the few inputs that carry most of the change, if there are such.
func (s *study) onInputs() []string {
	var names []string
	total := 0.0
	for _, in := range first(s.inputs, min(4, len(s.inputs)-1)) {
		if names, total = append(names, in.name()), total+in.share; total >= 0.75 {
			return []string{fmt.Sprintf("It depends most on %s.", english.WordSeries(names, "and"))}
		}
	}
	return nil
}

func (s *study) estimated(key string) string {
	if slices.Contains(s.Estimates, key) {
		return " (estimated)"
	}
	return ""
}

// figures are the numbers that an expert asks for.
func (s *study) figures() []tile {
	tiles := []tile{{Label: "Solver", Value: s.Solver}, {Label: "Gamma", Value: figure(s.Gamma)}}
	if s.varies() {
		tiles = append(tiles, tile{"Log evidence", number(s.LogEvidence, 10), s.estimated("log_evidence")})
	}
	if s.Norm != nil {
		tiles = append(tiles, tile{Label: "RKHS norm", Value: figure(*s.Norm)})
	}
	return tiles
}
