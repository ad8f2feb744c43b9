package kernfit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/posterior"
)

var solvers = []string{posterior.Auto, posterior.Cholesky, posterior.Pseudoinverse, posterior.Iterative, posterior.SparseNetwork, posterior.NearestRows}

// word returns "none", "constant" or "linear", or "" for a list of formulas.
func (t Trend) word() string {
	if len(t) == 0 {
		return "constant"
	}
	if len(t) == 1 && slices.Contains([]string{"none", "constant", "linear"}, t[0]) {
		return t[0]
	}
	return ""
}

func (k *Kernel) combines() bool { return k.Family == "sum" || k.Family == "product" }

// leaves lists the kernels that k adds and multiplies.
func (k *Kernel) leaves() (leaves []*Kernel) {
	if k == nil {
		return nil
	}
	if !k.combines() {
		return []*Kernel{k}
	}
	for i := range k.Parts {
		leaves = append(leaves, k.Parts[i].leaves()...)
	}
	return leaves
}

func (k *Kernel) isSpline() bool { return k.Family == "thin_plate" || k.Family == "cubic" }

func (s *Spec) logged() bool  { return s.Transform == "log" }
func (s *Spec) student() bool { return s.Noise.Distribution == "student" }

func (s *Spec) calibration() Calibration { return *cmp.Or(s.Calibration, &Calibration{1, 1}) }

// noiseIsLearned reports whether the rows' noise is left to the data.
func (s *Spec) noiseIsLearned() bool { return s.rowsShareNoise() && !s.Noise.SD.Fixed }

// solver returns the one that the spec asks for, by name or by its setting.
func (s *Spec) solver() string {
	switch {
	case s.Solver != "" && s.Solver != posterior.Auto:
		return s.Solver
	case s.Centers > 0:
		return posterior.SparseNetwork
	case s.Neighbors > 0:
		return posterior.NearestRows
	}
	return posterior.Auto
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// oneOf checks a key that takes one of a few words, or nothing.
func oneOf(key, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%s: there is no %q; %s", key, value, names.Hint(value, choices))
}

// refuse returns an error if a condition holds.
func refuse(condition bool, format string, args ...any) error {
	if condition {
		return fmt.Errorf(format, args...)
	}
	return nil
}

// check holds a number to be positive, or also zero.
func (n Number) check(key string, zeroAllowed bool) error {
	for _, v := range []float64{n.Value, n.Start, n.Min, n.Max} {
		if !(v >= 0 && v <= 1e150) || v != 0 && v < 1e-150 {
			return fmt.Errorf("%s is %g, and must be a positive number between 1e-150 and 1e150", key, v)
		}
	}
	return cmp.Or(
		refuse(n.Fixed && n.Value == 0 && !zeroAllowed, "%s must be above 0", key),
		refuse(!n.Fixed && n.Value != 0, "%s has a Value but is not Fixed; use kernfit.Fixed, or set Start", key),
		refuse(n.Max > 0 && max(n.Min, n.Start) > n.Max || n.Start > 0 && n.Start < n.Min, "%s needs min <= start <= max", key),
	)
}

// Validate refuses all that can be seen to be wrong without the data. [Fit] calls it first.
func (s Spec) Validate() error {
	noise, solver, c, given := s.Noise, s.solver(), s.calibration(), 0
	for _, is := range []bool{!noise.SD.IsZero(), noise.SDColumn != "", noise.Covariance != nil, s.Gamma != nil} {
		if is {
			given++
		}
	}
	approximate := solver == posterior.SparseNetwork || solver == posterior.NearestRows
	errs := []error{
		oneOf("transform", s.Transform, "none", "log"),
		oneOf("solver", s.Solver, solvers...),
		oneOf("noise distribution", noise.Distribution, "gaussian", "student"),
		noise.SD.check("noise sd", true),
		refuse(given > 1, "gamma, noise sd, sd_column and covariance each set the noise of the rows; give only one"),
		refuse(noise.CovarianceFile != "" && noise.Covariance == nil, "the library reads no files: set Noise.Covariance to the matrix in %s", noise.CovarianceFile),
		refuse(s.student() && (noise.Covariance != nil || s.Gamma != nil || noise.SD.Fixed && noise.SD.Value == 0), "student noise needs an sd above 0 for each row, so cannot go with gamma, a covariance or exact data"),
		refuse(s.Centers < 0 || s.Centers > 0 && solver != posterior.SparseNetwork, "centers must be positive, and is for solver: sparse"),
		refuse(s.Neighbors < 0 || s.Neighbors > 2000 || s.Neighbors > 0 && solver != posterior.NearestRows, "neighbors must be from 1 to 2000, and is for solver: neighbors"),
		refuse(!(min(c.Function, c.Noise) > 1e-50 && max(c.Function, c.Noise) < 1e50), "calibration is a positive number, or one for each of function and noise"),
		refuse(s.Tails != nil && !(s.Tails.DOF > 0 && finite(s.Tails.DOF)), "tails needs a dof above 0, such as tails: {dof: 4}"),
		refuse(s.Tails != nil && s.Gamma != nil, "tails needs the noise in the target's units; give noise in place of gamma"),
		refuse(s.Tails != nil && approximate, "tails needs an exact solver, not %s", solver),
		refuse(s.Shape != nil && (approximate || solver == posterior.Iterative), "shape needs a direct solver, not %s", solver),
	}
	if g := s.Gamma; g != nil {
		errs = append(errs,
			oneOf("gamma", g.By, posterior.ByLeaveOneOut, posterior.ByGCV, posterior.ByEvidence),
			refuse(!(g.Value >= 0 && finite(g.Value)), "gamma is %g; write 0 for exact data, a positive number to smooth, or loo to have it chosen", g.Value),
			refuse(noise.Group != nil, "a noise group needs the noise in the target's units; give noise sd in place of gamma"),
			refuse(g.By != "" && g.By != posterior.ByEvidence && (approximate || solver == posterior.Iterative), "gamma: %s needs a direct solver; with solver %s use gamma: evidence", g.By, solver))
	}
	if g := noise.Group; g != nil {
		errs = append(errs, g.SD.check("noise group sd", true), refuse(g.By == "", "a noise group needs the column of its batches, such as group: {by: batch}"))
	}
	for _, input := range sortedKeys(s.Gradients) {
		g := s.Gradients[input]
		errs = append(errs, g.SD.check("the sd of the gradient by "+input, true), refuse(g.Column == "", "the gradient by %s needs a column", input))
	}
	if s.Kernel != nil {
		errs = append(errs, s.Kernel.check(0))
	}
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	if slices.ContainsFunc(s.Kernel.leaves(), (*Kernel).isSpline) {
		if s.Trend.word() != "linear" && s.Trend.word() != "" {
			return errors.New("a spline is not positive definite without its trend; write trend: linear")
		}
		return refuse(s.Density != nil, "density would undo the trend that a spline needs; use a matern kernel")
	}
	return nil
}

func (k *Kernel) check(depth int) error {
	if !k.combines() {
		return k.checkFamily()
	}
	errs := []error{
		refuse(len(k.Parts) == 0, "a %s needs a list of kernels", k.Family),
		refuse(depth > maxSpecNesting, "kernels may nest at most %d deep", maxSpecNesting),
	}
	for i := 0; i < len(k.Parts) && cmp.Or(errs...) == nil; i++ {
		errs = append(errs, k.Parts[i].check(depth+1))
	}
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	return refuse(k.Family == "product" && slices.ContainsFunc(k.leaves(), (*Kernel).isSpline), "a product with a spline is no covariance; use a sum, or a matern kernel")
}
