// Package kernfit learns a function from measurements and from what is already
// known of it, and says how far to trust the result.
//
// [Fit] takes a table and a [Spec] and returns a [Model]. The zero Spec needs no
// knowledge of kernels: it learns all that it needs from the data.
//
//	model, err := kernfit.Fit(ctx, kernfit.Matrix(x, y), kernfit.Spec{})
//	prediction, err := model.Predict(ctx, kernfit.Matrix(points, nil))
//
// Every model is one estimator, a network of kernel units:
//
//	f(x) = f0(x) + trend(x) + sum_k c_k (L_k K)(x),    c = (G + S)^+ (y - L f0 - L trend)
//
// The prior is a model f0, a trend and a kernel K. The observations are linear
// functionals L_k with values y, and their errors have the covariance S. Kernel
// ridge regression, kriging, splines and Gaussian processes are settings of it.
//
// A Model is immutable and safe for concurrent use. Work is spread over
// GOMAXPROCS threads, and its results do not depend on their number.
package kernfit
