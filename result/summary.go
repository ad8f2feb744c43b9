package result

import "github.com/kernfit/kernfit/spec"

// Summary says how good a model is. A figure that the model does not have is nil.
type Summary struct {
	Target string `json:"target"`
	Rows   int    `json:"rows"`
	// Inputs counts those in use.
	Inputs int    `json:"input_count"`
	Solver string `json:"solver"`
	// Exact is false for a model whose mean is an approximation.
	Exact bool `json:"exact"`

	// Unit labels the target's numbers, such as "°C", or is empty.
	Unit string `json:"unit,omitempty"`

	// ExpectedRMSE is the headline: the error to expect, in the target's units, on
	// new rows that share no setting, group or cluster with the old.
	ExpectedRMSE *float64 `json:"expected_rmse"`
	// ExpectedFor names that kind of row in plain words that can follow "for", such as "a new subject".
	ExpectedFor string `json:"expected_for"`
	// Forecast is the error past the last row, for a series in time.
	Forecast *Forecast `json:"forecast"`
	// Unreliable says that the model does not clearly beat guessing the mean, or
	// has too few rows to tell. The first caution then says which.
	Unreliable bool `json:"unreliable"`

	// LooRMSE is the error, in the target's units, of predicting each row from the others.
	LooRMSE *float64 `json:"loo_rmse"`
	// RelearnedRMSE is that error when the kernel is learned without the row too. Small models have it.
	RelearnedRMSE *float64 `json:"relearned_rmse"`
	// LinearRMSE is the leave-one-out error of a plain linear fit.
	LinearRMSE *float64 `json:"linear_rmse"`
	TargetSD   float64  `json:"target_sd"`
	// Coverage is the share of the rows behind ExpectedRMSE that lie in their 95% interval,
	// each under a calibration that it had no part in. ByRegion splits it.
	Coverage *float64         `json:"coverage"`
	ByRegion []RegionCoverage `json:"coverage_by_region"`
	// Counts and PassFail judge those rows, for such targets.
	Counts   *Counts   `json:"counts,omitempty"`
	PassFail *PassFail `json:"pass_fail,omitempty"`
	// NoiseSD is that of a typical new measurement. It is relative under transform log, and for a count.
	NoiseSD float64 `json:"noise_sd"`
	// Importance is empty where the model is Unreliable.
	Importance []Importance `json:"importance"`
	// Parameters holds the unknowns of the mean, and the coefficients of a trend that the spec asks for.
	Parameters map[string]Coefficient `json:"parameters"`
	// Unused lists the columns that were left out by themselves. The notes say why.
	Unused []string `json:"unused"`

	// Gamma is the rows' mean noise variance over their number, as in c = (K + gamma m I)^-1 v.
	Gamma       float64 `json:"gamma"`
	LogEvidence float64 `json:"log_evidence"`
	// Norm is sqrt(c' K c), and EmpiricalError the mean squared error on the rows.
	Norm           *float64 `json:"rkhs_norm"`
	EmpiricalError float64  `json:"empirical_error"`

	// Estimates lists, by their JSON names, the figures that come from a sample or an approximation.
	Estimates []string `json:"estimates"`
	// Cautions are reasons to distrust the model. Each is a finding, and after the first "; " any advice.
	Cautions []string `json:"cautions"`
	Notes    []string `json:"notes"`
	// Choices tell what the default decided by itself, a sentence each. All stand in Spec too.
	Choices []string  `json:"choices"`
	Spec    spec.Spec `json:"spec"`
}

// Importance is an input's share in how much the prediction changes when each input in turn is shuffled.
type Importance struct {
	Input string  `json:"input"`
	Share float64 `json:"share"`
}

// Forecast is the error over the steps that follow the last row, from forecasts made at earlier times.
type Forecast struct {
	// Input names the time, and Steps counts the rows' usual gap in it.
	Input string  `json:"input"`
	Steps int     `json:"steps"`
	RMSE  float64 `json:"rmse"`
	// Coverage is the share of those forecasts whose 95% interval held.
	Coverage float64 `json:"coverage"`
}

// RegionCoverage is the coverage among some of the held-out rows.
type RegionCoverage struct {
	// Region says in words which, such as "heat is high".
	Region   string  `json:"region"`
	Rows     int     `json:"rows"`
	Coverage float64 `json:"coverage"`
}
