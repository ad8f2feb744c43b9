package result

// Score says how well a model predicts rows with a known target.
type Score struct {
	Rows int     `json:"rows"`
	RMSE float64 `json:"rmse"`
	MAE  float64 `json:"mae"`
	// R2 is the share of the target's variance that is explained. It is nil if the target does not vary.
	R2 *float64 `json:"r2"`
	// NLPD is the mean negative log predictive density, in the target's units.
	NLPD float64 `json:"nlpd"`
	// Coverage is the share of the rows that lie in their interval.
	Coverage float64 `json:"coverage"`
	// Warnings count as incomplete the rows with no target, too.
	Warnings `json:"-"`
}
