package result

// Score says how well a model predicts rows with a known target.
type Score struct {
	Target string  `json:"target"`
	Rows   int     `json:"rows"`
	RMSE   float64 `json:"rmse"`
	MAE    float64 `json:"mae"`
	// R2 is the share of the target's variance that is explained. It is nil if the target does not vary.
	R2 *float64 `json:"r2"`
	// NLPD is the mean negative log predictive density, in the target's units.
	NLPD float64 `json:"nlpd"`
	// Coverage is the share of the rows that lie in their interval.
	Coverage float64 `json:"coverage"`
	// Bounds counts the rows whose target is a bound, such as "<0.5". Such a row has an error only where
	// the mean is on its wrong side, its chance stands for its density, and any overlap covers it.
	Bounds int `json:"bounds,omitempty"`
	// Counts and PassFail are nil for other kinds of target.
	Counts   *Counts   `json:"counts,omitempty"`
	PassFail *PassFail `json:"pass_fail,omitempty"`
	// Warnings count as incomplete only the rows with no target, which are not scored.
	Warnings `json:"-"`
}

// Counts holds the mean Poisson deviance of the predictions, and that of guessing the mean count.
type Counts struct {
	Deviance     float64 `json:"deviance"`
	NullDeviance float64 `json:"null_deviance"`
}

// PassFail judges predicted chances.
type PassFail struct {
	// LogLoss is minus the mean log chance of what happened, and NullLogLoss that of guessing the base rate.
	LogLoss     float64 `json:"log_loss"`
	NullLogLoss float64 `json:"null_log_loss"`
	// Brier is the mean squared error of the chances.
	Brier float64 `json:"brier"`
	// Accuracy is the share of rows whose outcome had the greater chance, and BaseRate the share that are 1.
	Accuracy float64 `json:"accuracy"`
	BaseRate float64 `json:"base_rate"`
}
