package result

import "github.com/kernfit/kernfit/spec"

// Spectrum shows how ill-posed the fit is as an inverse problem.
type Spectrum struct {
	// Eigenvalues are those of the kernel matrix K, the largest first. For a
	// spline, K is restricted to the weights that its trend allows.
	Eigenvalues []float64 `json:"eigenvalues"`
	// Rank counts the eigenvalues above m eps times the largest.
	Rank int `json:"rank"`
	// Condition is the most by which a relative error in the data can grow in the
	// weights, with no regularization. It is nil for a singular matrix.
	Condition *float64 `json:"condition"`
	// RegularizedCondition is the condition of K + gamma m I.
	RegularizedCondition *float64 `json:"condition_regularized"`
	// Sampled is the number of rows used, if not all were, and otherwise 0.
	Sampled int `json:"sampled_rows,omitempty"`
	// Path is the fit from too little gamma to too much. Only Model.Path sets it.
	Path []PathPoint `json:"path,omitempty"`
}

// PathPoint is the fit at one gamma, with the kernel as it is. Errors are on the fitted scale.
type PathPoint struct {
	Gamma          float64 `json:"gamma"`
	EmpiricalError float64 `json:"empirical_error"`
	Norm           float64 `json:"rkhs_norm"`
	LooRMSE        float64 `json:"loo_rmse"`
	GCV            float64 `json:"gcv"`
	Freedom        float64 `json:"degrees_of_freedom"`
	Condition      float64 `json:"condition"`
}

// Network is a function as a sum of kernel units: f = f0 + trend + sum_k Weights[k] L_k K.
type Network struct {
	// Units holds the terms of each L_k. That of a row is one term, at its point.
	// Under density a term's weight is 1 + delta, and under sphere its point ends
	// with three coordinates in km.
	Units   [][]spec.Term
	Weights []float64
	// Trend holds the coefficients of the trend's terms. Those of a linear trend are
	// 1, then (x - Center)/Scale for each input that is a number or a date.
	Trend []float64
}
