// Package posterior is what the observations say of f: its mean, and how sure
// that is. There is one Posterior for each family of solver, and [Solve] runs the plan.
// All of them leave the prior model f0 out.
package posterior

import (
	"context"

	"github.com/kernfit/kernfit/internal/archive"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/kernel"
)

// Posterior is safe for concurrent use.
type Posterior interface {
	// Solver names the solver that found it.
	Solver() string
	// Data returns the observations that it keeps: all, or for a sparse network a sample.
	Data() *problem.Problem
	// Network returns the mean as a sum of units, or nil if it is none.
	Network() *Network
	// Coefficients returns those of the trend's terms.
	Coefficients() []float64
	// Predict returns means and, if asked, variances.
	Predict(ctx context.Context, q problem.Quantities, withVariance bool) (means, variances []float64, err error)
	// Covariance returns the joint covariance of some quantities.
	Covariance(ctx context.Context, q problem.Quantities) (dense.Matrix, error)
	// Scale is the factor on G + S that the values call for: v' A v / (m - rank H).
	Scale() float64
	// Diagnose checks the fit against its own rows. It can cost as much as the fit.
	Diagnose(ctx context.Context) (*Diagnostics, error)
	// Save writes what [Load] needs, beside the problem, to rebuild it.
	Save(s *archive.Store)
}

// Diagnostics say how well a posterior predicts rows that it has not seen.
type Diagnostics struct {
	// Held has each row predicted from all the others.
	Held
	// Validation is nil until a model has added it.
	Validation *Validation
	solve.Fit
	Norm      float64 // in the kernel's own space; 0 if there is no network
	Empirical float64 // the mean squared error on the rows themselves
	Estimated bool    // from a sample of the rows, or by an approximation
}

// priorCovariance returns the joint prior covariance of some quantities.
func priorCovariance(ctx context.Context, k kernel.Kernel, q problem.Quantities) (dense.Matrix, error) {
	n := q.Len()
	covariance, self := dense.New(n, n), functional.Covariance{Kernel: k, A: q.Set, B: q.Set}
	err := parallel.Ranges(ctx, n, dense.Strip, func(from, to int) {
		self.Fill(covariance.View(from, 0, to-from, n), from, 0)
	})
	return covariance, err
}
