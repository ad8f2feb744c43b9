package result

import (
	"fmt"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/prose"
)

// Runs is a table of runs to make.
type Runs struct {
	Settings *frame.Table
	// Rows holds the row of the candidates that each run is, if there were candidates.
	Rows []int
	// Assumptions tell how the allowed settings were narrowed without being asked.
	Assumptions []Assumption
	// Notes tell what else calls for care, a sentence each.
	Notes []string
}

// Suggestion is a table of settings, with what is predicted at each row.
type Suggestion struct {
	Runs
	// Prediction is that of the Target: the first aim's, or with no aim the first limit's.
	Target string
	Prediction
	// Predictions has one for each of the model's Targets.
	Targets     []string
	Predictions []Prediction
	// Chance holds each row's chance of meeting all the limits. It is nil if there are none.
	Chance []float64
	// Missed says that no allowed settings hit the goal's value, or that none meet its limits.
	// Unmet names those limits.
	Missed bool
	Unmet  []string
	// Settled says that more experiments are unlikely to do better.
	Settled bool
}

// Habit is a pattern that a search keeps to by default.
type Habit string

// The habits.
const (
	WholeNumbers Habit = "whole"
	LogScale     Habit = "log"
	Shares       Habit = "shares"
)

// Assumption is a habit of some inputs.
type Assumption struct {
	Habit  Habit    `json:"habit"`
	Inputs []string `json:"inputs"`
	Total  float64  `json:"total,omitempty"` // of shares
}

// String tells what was assumed, and why.
func (a Assumption) String() string {
	inputs := prose.List(a.Inputs, prose.MostListed)
	switch a.Habit {
	case WholeNumbers:
		return fmt.Sprintf("kept %s to whole numbers, as in every row", inputs)
	case LogScale:
		return fmt.Sprintf("put %s on a log scale, for spanning decades", inputs)
	}
	return fmt.Sprintf("kept the sum of %s at %g, as in every row", inputs, a.Total)
}
