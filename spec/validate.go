package spec

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/family"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/internal/warp"
)

// Validate refuses all that can be seen to be wrong without the data. A fit calls it first.
func (s Spec) Validate() error {
	if err := s.checkTargets(); err != nil {
		return err
	}
	for _, one := range s.Split() {
		for _, check := range []func() error{
			one.checkWarps, one.checkKernel, one.checkPrior, one.checkNoise, one.checkGamma, one.checkObservations,
			one.checkSolver, one.checkParameters, one.checkMeasures, one.checkRelated, one.checkBounds,
			one.checkRotation, one.checkVariations, one.checkDraws,
		} {
			if err := check(); err != nil {
				return err
			}
		}
	}
	return nil
}

// oneOf checks a key that takes one of a few words, or nothing.
func oneOf(key, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return fault.Spec("%s: there is no %q; %s", key, value, names.Hint(value, choices))
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// check holds a number to be positive, or also zero.
func (n Number) check(key string, zeroAllowed bool) error {
	for _, v := range []float64{n.Value, n.Start, n.Min, n.Max} {
		if !(v >= 0 && v <= 1e150) || v != 0 && v < 1e-150 {
			return fault.Spec("%s is %g, and must be a positive number between 1e-150 and 1e150", key, v)
		}
	}
	switch {
	case n.Fixed && n.Value == 0 && !zeroAllowed:
		return fault.Spec("%s must be above 0", key)
	case !n.Fixed && n.Value != 0:
		return fault.Spec("%s has a value but is not fixed; fix it, or give it as the start", key)
	case n.Max > 0 && max(n.Min, n.Start) > n.Max, n.Start > 0 && n.Start < n.Min:
		return fault.Spec("%s needs min <= start <= max", key)
	}
	return nil
}

func (p PerInput) check(key string) error {
	if p.Shared && (p.All.Fixed || len(p.By) > 0) {
		return fault.Spec("%s is shared and learned, so takes no other numbers", key)
	}
	for _, name := range sortedKeys(p.By) {
		if err := p.By[name].check(key+" of "+name, false); err != nil {
			return err
		}
	}
	if err := p.Among(nil).All.check(key, false); err != nil {
		return err
	}
	return p.All.check(key, false)
}

func (s Spec) checkTargets() error {
	if s.Target != "" && len(s.Targets) > 0 {
		return fault.Spec("give one target or a list of them, not both")
	}
	for i, target := range s.Targets {
		if target == "" || names.Index(target, s.Targets[:i]) >= 0 {
			return fault.Spec("target lists %q twice, or has an empty name", target)
		}
	}
	for _, target := range sortedKeys(s.Each) {
		if !slices.Contains(s.Targets, target) {
			return fault.Spec("each: %q is not one of several targets; %s", target, names.Hint(target, s.Targets))
		}
	}
	return nil
}

func (s Spec) checkWarps() error {
	if err := oneOf("transform", s.Transform, append(warp.Names(), AutoTransform)...); err != nil {
		return err
	}
	for _, column := range sortedKeys(s.Warps) {
		w := s.Warps[column]
		f, ok := warp.Find(w.Family)
		if !ok {
			return fault.Spec("the warp of %s: there is no %q; %s",
				column, w.Family, names.Hint(w.Family, warp.Names()))
		}
		for _, key := range sortedKeys(w.Numbers) {
			if err := oneOf("the warp of "+column, key, f.Numbers...); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s Spec) checkKernel() error {
	if s.Kernel == nil || s.Kernel.IsNone() {
		return nil
	}
	if err := s.Kernel.check(0); err != nil || !s.Kernel.HasSpline() {
		return err
	}
	if word := s.Trend.Word(); word != "linear" && word != "" {
		return fault.Conflict("a spline", "trend: "+word, "it is not positive definite without trend: linear")
	}
	if s.Density != nil {
		return fault.Conflict("a spline", "density", "that would undo the trend that it needs, so use a matern kernel")
	}
	if slices.ContainsFunc(s.Angles, func(name string) bool { return names.Index(name, []string{s.Target}) < 0 }) {
		return fault.Conflict("a spline", "angles", "its trend cannot wrap around, so use a matern kernel")
	}
	return nil
}

func (s Spec) checkPrior() error {
	c := s.Calibration.Factors()
	switch {
	case !(min(c.Function, c.Noise) > 1e-50 && max(c.Function, c.Noise) < 1e50):
		return fault.Spec("calibration is a positive number, or one for each of function and noise")
	case !(c.Tail >= -0.8 && c.Tail <= 20):
		return fault.Spec("calibration's tail is from -0.8 to 20, and 0 for normal errors")
	case c.Optimism != 0 && !(c.Optimism >= 1 && c.Optimism < 1e50):
		return fault.Spec("calibration's optimism is a factor of at least 1")
	case stats.FirstNotFinite(s.Strays) >= 0:
		return fault.Spec("strays lists values of the target, which are finite numbers")
	case s.Tails != nil && !(s.Tails.DOF > 0 && stats.Finite(s.Tails.DOF)):
		return fault.Spec("tails needs a dof above 0, such as tails: {dof: 4}")
	case s.Density != nil:
		return s.Density.Width.check("density width")
	}
	return nil
}

func (s Spec) checkNoise() error {
	n, given := s.Noise, 0
	for _, is := range []bool{!n.SD.IsZero(), n.SDColumn != "", n.Covariance != nil, s.Gamma != nil} {
		if is {
			given++
		}
	}
	if err := oneOf("noise distribution", n.Distribution, likelihood.Names()...); err != nil {
		return err
	}
	family, _ := likelihood.Find(n.Distribution)
	gaussian := n.Distribution == "" || n.Distribution == "gaussian"
	switch {
	case given > 1:
		return fault.Spec("gamma, noise sd, sd_column and covariance each set the noise of the rows; give only one")
	case n.CovarianceFile != "" && n.Covariance == nil:
		return fault.Spec("the noise covariance in %s was not given as a matrix, and the library reads no files",
			n.CovarianceFile)
	case !gaussian && (n.Covariance != nil || s.Gamma != nil || n.SD.Fixed && n.SD.Value == 0):
		return fault.Conflict(n.Distribution+" noise", "gamma, a covariance or exact data",
			"it needs an sd above 0 for each row")
	case family.NoiseSD > 0 && (n.SDColumn != "" || len(s.Gradients) > 0):
		return fault.Conflict(n.Distribution+" noise", "an sd_column or gradients",
			"a pass or a fail has no sd and no slope")
	case n.Group != nil && n.Group.By == "":
		return fault.Spec("a noise group needs the column of its batches, such as group: {by: batch}")
	case n.Group != nil:
		if err := n.Group.SD.check("noise group sd", true); err != nil {
			return err
		}
	}
	return n.SD.check("noise sd", true)
}

func (s Spec) checkGamma() error {
	const remedy = "give the noise in the target's units, in place of gamma"
	switch g := s.Gamma; {
	case g == nil:
		return nil
	case !(g.Value >= 0 && stats.Finite(g.Value)):
		return fault.Spec("gamma is %g; write 0 for exact data, a positive number to smooth, or loo to have it chosen",
			g.Value)
	case s.Tails != nil:
		return fault.Conflict("gamma", "tails", remedy)
	case s.Noise.Group != nil:
		return fault.Conflict("gamma", "a noise group", remedy)
	}
	return oneOf("gamma", s.Gamma.By, ByLeaveOneOut, ByGCV, ByEvidence)
}

func (s Spec) checkObservations() error {
	for _, input := range sortedKeys(s.Gradients) {
		g := s.Gradients[input]
		if g.Column == "" {
			return fault.Spec("the gradient by %s needs a column", input)
		}
		if err := g.SD.check("the sd of the gradient by "+input, true); err != nil {
			return err
		}
	}
	for i, f := range s.Facts {
		if !stats.Finite(f.Value) || !(f.SD >= 0 && stats.Finite(f.SD)) {
			return fault.Spec("fact %d: it needs a finite value, and an sd that is not negative", i+1)
		}
		if f.Noisy && (f.SD > 0 || !s.Noise.Uniform() || s.Gamma != nil) {
			return fault.Conflict("a noisy fact", "its own sd, sd_column, a covariance or gamma", "give it an sd")
		}
	}
	for i, o := range s.Observations {
		if len(o.Terms) == 0 || !stats.Finite(o.Value) || !(o.SD >= 0 && stats.Finite(o.SD)) {
			return fault.Spec("observation %d needs terms, a finite value, and an sd that is not negative", i+1)
		}
	}
	return nil
}

func (s Spec) checkSolver() error {
	if err := oneOf("solver", s.Solver, plan.Solvers...); err != nil {
		return err
	}
	switch solver := s.SolverName(); {
	case s.Centers < 0 || s.Centers > 0 && solver != plan.Sparse:
		return fault.Spec("centers must be positive, and is for solver: sparse")
	case s.Neighbors < 0 || s.Neighbors > plan.MostNeighbors || s.Neighbors > 0 && solver != plan.Neighbors:
		return fault.Spec("neighbors must be from 1 to %d, and is for solver: neighbors", plan.MostNeighbors)
	}
	return plan.Check(s.SolverName(), s.Features())
}

// keys lists those of the kernel's own that are given.
func (k *Kernel) keys() (keys []string) {
	for field, value := range reflect.ValueOf(*k).Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "-" && !value.IsZero() {
			keys = append(keys, key)
		}
	}
	return keys
}

func (k *Kernel) check(depth int) error {
	switch keys := k.keys(); {
	case !k.Combines():
		return k.checkLeaf()
	case len(k.Parts) == 0:
		return fault.Spec("a %s needs a list of kernels", k.Family)
	case len(keys) > 0:
		return fault.Spec("a %s has no %s; give that to its parts", k.Family, keys[0])
	case depth > mostNesting:
		return fault.Spec("kernels may nest at most %d deep", mostNesting)
	}
	for i := range k.Parts {
		if err := k.Parts[i].check(depth + 1); err != nil {
			return err
		}
	}
	if k.Family == "product" && k.HasSpline() {
		return fault.Conflict("a product", "a spline", "that is no covariance, so use a sum or a matern kernel")
	}
	return nil
}

func (k *Kernel) lacks(line int, f family.Family, key string) error {
	return fault.SpecAt(line, "the %s kernel has no %s; %s", k.Family, key, names.Hint(key, f.Keys()))
}

// checkLeaf refuses a key that the kernel's family does not have, or lacks.
func (k *Kernel) checkLeaf() error {
	f, err := family.Find(k.Family)
	if err != nil {
		return fault.Spec("%v", err)
	}
	for _, key := range k.keys() {
		if !f.Takes(key) {
			return k.lacks(0, f, key)
		}
	}
	switch {
	case len(k.Parts) > 0:
		return k.lacks(0, f, "parts")
	case !slices.Contains([]float64{0, 0.5, 1.5, 2.5}, k.Nu):
		return fault.Spec("matern nu is %g; write 0.5, 1.5 or 2.5, or use gaussian for a smoother function", k.Nu)
	case f.Takes("degree") && (k.Degree < 1 || k.Degree > 30):
		return fault.Spec("the polynomial kernel needs a degree from 1 to 30")
	case f.Takes("order") && k.Order < 1:
		return fault.Spec("the operator kernel needs an order, above half its number of inputs")
	case !k.Rho.IsZero() && !k.Length.IsZero():
		return fault.Spec("rho stands in place of length; give only one")
	}
	title := "the " + k.Family + " kernel: "
	errs := []error{
		k.Variance.check(title+"variance", false), k.Rho.check(title+"rho", false), k.Alpha.check(title+"alpha", false),
		k.Offset.check(title+"offset", true), k.Length.check(title + "the length"),
		k.Weights.check(title + "the weight"), k.Period.check(title + "the period"), k.checkParts(),
	}
	for _, n := range k.Parameters {
		errs = append(errs, n.check(title+"a parameter", false))
	}
	return cmp.Or(errs...)
}
