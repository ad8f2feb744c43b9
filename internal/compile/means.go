package compile

import (
	"cmp"
	"fmt"
	"math"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/warp"
)

// Means says how the means among the observations are taken.
type Means struct {
	// Facts is zero where each fact has a rule that adapts to it.
	Rows, Facts functional.Rule
	// FactError is the variance that quadrature adds to a fact over many inputs.
	FactError float64
}

// WithMeans returns the setup under other rules.
func (u *Setup) WithMeans(means Means) *Setup {
	next := *u
	next.Reference.Means = means
	return &next
}

// Lift returns what some functionals ask of the kernel, and their values under the prior model if there is one.
func (u *Setup) Lift(set functional.Set) (functional.Set, []float64) {
	q := u.Prior.Quantities(set)
	return q.Set, q.Offset
}

func (u *Setup) checkMeasures() error {
	m := u.Schema.Measures
	if m == nil {
		return nil
	}
	if u.Scale().Warp != warp.None {
		return fault.Conflict("measures", u.transformName(), "a mean is linear in the target, so fit it as it is")
	}
	settings := u.Schema.Settings()
	for _, c := range m.Reads() {
		if settings[c].Kind == frame.Categorical {
			return fault.Spec("measures: %s is a category, so has no number to compute with", settings[c].Name)
		}
	}
	return nil
}

// RowRegions returns those that some rows are means over.
func (u *Setup) RowRegions(r dataset.Rows, place Place) (*functional.Regions, error) {
	regions := u.Schema.Measures.Regions(r)
	for i, region := range regions {
		for d, c := range region.Columns {
			in, low, high := u.Schema.Inputs[c], region.Low[d], region.High[d]
			if !(math.Abs(low)+math.Abs(high) <= plan.LargestNumber) {
				return nil, place(i, "a bound of "+in.Name+" is not finite there")
			}
			if low > high && !region.Line {
				return nil, place(i, fmt.Sprintf("the bounds of %s run from %v down to %v; give the low one first",
					in.Name, in.Setting(low), in.Setting(high)))
			}
		}
	}
	return functional.NewRegions(regions), nil
}

// Measured returns what each of some rows measures.
func (u *Setup) Measured(r dataset.Rows, rule functional.Rule, place Place) (functional.Set, error) {
	const plainSide = 12
	if u.Schema.Measures == nil || r.Len() == 0 {
		return functional.At(r.Inputs), nil
	}
	regions, err := u.RowRegions(r, place)
	if err != nil {
		return functional.Set{}, err
	}
	rule.Side = cmp.Or(rule.Side, plainSide)
	set, bad := regions.Means(rule)
	if bad >= 0 {
		weight := u.Spec.Measures.Weight
		return set, place(bad, fmt.Sprintf("the weight %q is not finite everywhere in this row's range", weight))
	}
	return set, nil
}

// FactRegions returns those of the spec's facts.
func (u *Setup) FactRegions() (*functional.Regions, error) {
	regions := make([]functional.Region, len(u.Spec.Facts))
	for i, fact := range u.Spec.Facts {
		var err error
		if regions[i], err = u.Region(fact.Quantity); err != nil {
			return nil, within(fmt.Sprint("fact ", i+1), err)
		}
	}
	return functional.NewRegions(regions), nil
}

func (u *Setup) factsByRule() (functional.Set, error) {
	regions, err := u.FactRegions()
	if err != nil {
		return functional.Set{}, err
	}
	set, bad := regions.Means(u.Reference.Means.Facts)
	if bad >= 0 {
		return set, fault.Spec("fact %d: the weight %q is not finite everywhere", bad+1, u.Spec.Facts[bad].Weight)
	}
	return set, nil
}
