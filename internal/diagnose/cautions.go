package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/holdout"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/result"
)

const (
	// fewestJudged is the fewest independent rows whose errors say anything, and
	// fewestSteady the fewest whose mean square is seldom off by a factor of four.
	fewestJudged, fewestSteady = 10, 20
	// fewestEffective is the same for rows that count by their share in the error.
	fewestEffective = 3.5
	// unsteady is the optimism from which the relearned error, too, is often too small.
	unsteady = 1.4
	// negligible is the error, as a share of the target's sd, below which its size does not matter.
	negligible = 1e-3
)

func (v *verdict) add(format string, args ...any) {
	v.Cautions = append(v.Cautions, fmt.Sprintf(format, args...))
}

// judge decides whether the model is of any use.
func (v *verdict) judge() {
	before := len(v.Cautions)
	switch {
	case v.LooRMSE == nil:
		v.add("no row could be held out, so nothing checks the model")
		return
	case v.TargetSD == 0:
		v.add("%s never varies, so the model is a constant", v.Target)
	case v.Rows < fewestJudged || v.Rows < 2*min(fewestJudged, len(v.model.Dimensions)):
		v.add("do not rely on this model: %s for %s are too few to judge it by; add rows",
			prose.Plural(v.Rows, "row"), prose.Plural(len(v.model.Dimensions), "input"))
	case holdout.BeatsMean(*v.ExpectedRMSE, v.TargetSD, max(v.apart.Groups, len(v.errors)/4)):
	case v.beatsMeanNearby():
		v.add("the model knows the rows it has, but for %s it does no better than the plain mean of %s; "+
			"add rows that differ in that way", v.ExpectedFor, v.Target)
		return
	default:
		v.add("do not rely on this model: it predicts %s no better than the plain mean does; "+
			"the inputs may not matter, or it may take more rows to show it", v.Target)
	}
	v.Unreliable = len(v.Cautions) > before
}

// beatsMeanNearby reports whether rows are predicted well while their like stay in. Exact copies prove nothing.
func (v *verdict) beatsMeanNearby() bool {
	if v.apart.Kind == holdout.Rows || v.apart.Kind == holdout.KnownSettings {
		return false
	}
	copies, _ := v.model.Rows.Copies()
	index := slices.DeleteFunc(problem.Span(0, len(v.singly.Rows)), func(k int) bool {
		return copies[v.singly.Rows[k]]
	})
	errors := v.model.Errors(v.singly.Subset(index))
	return len(index) > 0 && holdout.BeatsMean(stats.RMS(errors), v.TargetSD, len(index)/2)
}

// caution adds the other reasons to distrust the model.
func (v *verdict) caution(ctx context.Context) error {
	if v.LooRMSE == nil || v.TargetSD == 0 {
		return nil
	}
	if err := v.cautionShape(ctx); err != nil {
		return err
	}
	if v.model.Spec.Measures == nil {
		v.cautionLeaks()
	}
	if strays := v.model.Strays; strays.Len() > 0 {
		v.add("left out %s, where %s is far from all that the other rows predict; correct it, or repeat the run",
			strays.Lines(v.model.Schema.LineUnit, problem.Span(0, strays.Len())), v.Target)
	}
	if !v.Unreliable {
		v.cautionErrors()
		v.cautionIntervals()
	}
	return nil
}

func (v *verdict) cautionErrors() {
	weak := 0.9
	if v.PassFail != nil { // even true chances leave most of an outcome's variance
		weak = 0.97
	}
	if len(v.Cautions) == 0 && *v.ExpectedRMSE > weak*v.TargetSD {
		v.add("the inputs explain little of %s: its plain mean predicts nearly as well", v.Target)
	}
	if v.LinearRMSE != nil && *cmp.Or(v.RelearnedRMSE, v.LooRMSE) > 1.15**v.LinearRMSE+1e-4*v.TargetSD {
		v.add("a plain linear fit predicts better; a spec with trend: linear builds on it")
	}
	inputs, worst := len(v.model.Dimensions), floats.Norm(v.errors, math.Inf(1))
	switch groups := v.apart.Groups; {
	case v.Rows < 3*inputs && v.Rows < 100 || v.Rows < fewestSteady:
		v.add("%s for %s is few, so these figures are rough",
			prose.Plural(v.Rows, "row"), prose.Plural(inputs, "input"))
	case groups < fewestSteady:
		v.add("the error for %s rests on only %d cases, so it is rough", v.ExpectedFor, groups)
	case effectiveRows(v.errors) < fewestEffective && *v.ExpectedRMSE > negligible*v.TargetSD:
		index := slices.DeleteFunc(problem.Span(0, len(v.errors)), func(k int) bool {
			return math.Abs(v.errors[k]) < worst/2
		})
		v.add("most of the error comes from %s, so the figure is rough; check the data there, or add rows nearby",
			v.model.Rows.Lines(v.model.Schema.LineUnit, problem.Pick(v.apart.Rows, index)))
	case v.model.Optimism() > unsteady && *v.ExpectedRMSE > negligible*v.TargetSD:
		v.add("what was learned changes much when a few rows are left out, so these figures are rough; add rows")
	}
}

// effectiveRows is (sum e^2)^2 / sum e^4: the number of equal errors that would give as steady a mean square.
func effectiveRows(errors []float64) float64 {
	return math.Pow(floats.Norm(errors, 2)/floats.Norm(errors, 4), 4)
}

func (v *verdict) cautionIntervals() {
	c, advice := v.model.Spec.Calibration.Factors(), ""
	if v.PassFail != nil {
		return
	}
	given := v.model.Record.Given
	fixedNoise := given != nil && !given.Noise.Learned()
	if fixedNoise || v.model.Spec.Calibration == nil {
		advice = "; a noise or variance that was given may be wrong, and can be learned"
	}
	short := func(coverage, goal float64, rows int) bool { return coverage < goal-0.5/math.Sqrt(float64(rows)) }
	switch {
	case short(*v.Coverage, 0.9, len(v.errors)):
		v.add("the 95%% intervals hold for only %.0f%% of the rows%s", 100**v.Coverage, advice)
		return
	case *v.Coverage == 1 && len(v.errors) >= 200 && c.Optimism == 0 && v.NoiseSD > 0:
		v.add("the 95%% intervals hold for every row, so are wider than they need be%s", advice)
	case fixedNoise && c.Function > 2 && v.NoiseSD > 0:
		v.add("held-out errors were larger than the noise accounts for, so the error bars were widened %.1f times%s",
			c.Function, advice)
	}
	regions := slices.DeleteFunc(slices.Clone(v.ByRegion), func(r result.RegionCoverage) bool {
		return !short(r.Coverage, 0.85, r.Rows)
	})
	if len(regions) > 0 {
		r := slices.MinFunc(regions, func(a, b result.RegionCoverage) int {
			return cmp.Compare(a.Coverage, b.Coverage)
		})
		v.add("where %s, the 95%% intervals hold for only %.0f%% of the rows", r.Region, 100*r.Coverage)
	}
	if f := v.Forecast; f != nil && f.Coverage < 0.75 {
		v.add("past the last %s, the 95%% intervals held for only %.0f%% of trial forecasts; go by the forecast error",
			f.Input, 100*f.Coverage)
	}
}
