package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// gradeChances fills in the verdict on a target that is one of two outcomes.
func (s *study) gradeChances(v *verdict) {
	right, share := s.Summary.PassFail.Accuracy, s.Summary.PassFail.BaseRate
	commoner := s.Outcomes[int(math.Round(share))]
	how := "only roughly"
	if s.Explained() >= 0.6 {
		how = "well"
	} else if s.Explained() >= 0.3 {
		how = "fairly well"
	}
	if s.Explained() >= 0.3 && len(v.Cautions) == 0 {
		v.Tone = "good"
	}
	v.Headline = fmt.Sprintf("The model predicts %s %s: it calls %s of new rows right.", s.target, how, percent(right))
	v.Sentences = append([]string{
		fmt.Sprintf("Always saying “%s” would call %s right.", commoner, percent(max(share, 1-share))),
		fmt.Sprintf("Each prediction is the chance of “%s”.", s.Outcomes[1]),
	}, s.onInputs()...)
	v.Tiles = []tile{
		{"Called right", percent(right), "for " + s.Summary.ExpectedFor},
		{"Variation explained", percent(s.Explained()), "of the differences between rows"},
		{"Rows with “" + s.Outcomes[1] + "”", percent(share), "in the data"},
	}
}

// reliability groups the rows by their predicted chance, and compares that with how often the outcome came.
func (s *study) reliability() *chart {
	rows := indices(len(s.checked))
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(s.held.Mean[a], s.held.Mean[b]) })
	groups := min(max(len(rows)/15, 2), 10)
	var predicted, seen []float64
	for g := range groups {
		group := rows[g*len(rows)/groups : (g+1)*len(rows)/groups]
		predicted = append(predicted, stat.Mean(pick(s.held.Mean, group), nil))
		seen = append(seen, stat.Mean(pick(s.checked, group), nil))
	}
	c := &chart{
		Title:   "Do the chances hold?",
		Caption: "Each dot is about " + count(len(rows)/groups, "row") + ". The closer to the diagonal, the better.",
		X:       shareAxis("predicted " + s.title()),
		Y:       shareAxis("rows with “" + s.Outcomes[1] + "”"),
	}
	c.withinChance(len(rows) / groups)
	c.line("", "this model", predicted, seen)
	c.dots("solid", "", predicted, seen)
	return c
}

// separation shows the chances that were given to the rows of each outcome.
func (s *study) separation() *chart {
	c := &chart{
		Title:   "Predicted chance, by outcome",
		Caption: "The further apart the two clouds, the better." + s.shown(s.checked),
		X:       shareAxis("predicted " + s.title()),
		Y:       axis{low: -0.5, high: 1.5},
	}
	for outcome, word := range s.Outcomes {
		c.Y.mark(float64(outcome), clip(12, word))
	}
	heights := each(indices(len(s.checked)), func(row int) float64 {
		return s.checked[row] + 0.6*(math.Mod(float64(row)*math.Phi, 1)-0.5) // spread, so that all show
	})
	c.dots("", "", s.held.Mean, heights)
	return c
}
