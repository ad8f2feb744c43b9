// Package result holds what a model answers. Package kernfit has an alias for each type.
package result

// Prediction has an element for each row or quantity. A row that lacks an input is predicted from its others.
type Prediction struct {
	Mean []float64
	// These are nil under the option MeanOnly.
	SD, Lower, Upper []float64
	// Median is also nil for a model whose median is its mean.
	Median []float64
	// Above and Below are the chances that the options ChanceAbove and ChanceBelow ask for, and otherwise nil.
	Above, Below []float64
	Warnings
}

// Warnings count the rows of a prediction that call for care.
type Warnings struct {
	Incomplete int // lack an input
	Unseen     int // have a level of a category that no training row has
	Outside    int // lie beyond an input's training range, by over a quarter of it
}

// Add counts more warnings.
func (w *Warnings) Add(more Warnings) {
	*w = Warnings{w.Incomplete + more.Incomplete, w.Unseen + more.Unseen, w.Outside + more.Outside}
}
