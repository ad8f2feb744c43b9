package result

import "github.com/kernfit/kernfit/frame"

// Suggestion is a table of settings, with the prediction at each row.
type Suggestion struct {
	Settings *frame.Table
	Prediction
	// Missed says that no settings in the region hit the goal's value.
	Missed bool
	// Notes tell what calls for care, a sentence each.
	Notes []string
}
