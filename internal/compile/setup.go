// Package compile turns a spec and some rows into a problem. It binds names to
// columns, builds the kernel, and names the parameters that are left to learn.
package compile

import (
	"cmp"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/formula"
	"github.com/kernfit/kernfit/internal/impute"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// Setup is a spec bound to the columns of some data: all of the prior but its
// kernel, and the likelihood. It is immutable, and safe for concurrent use.
type Setup struct {
	Spec      spec.Spec
	Schema    *dataset.Schema
	Reference Reference
	// Encoder reads tables under the schema.
	Encoder *dataset.Encoder

	Prior problem.Prior
	// Dimensions lists what a kernel can read, in order of column.
	Dimensions []Dimension
	Likelihood likelihood.Likelihood
	// Known holds the spec's Observations.
	Known Statements
	// Related lists the targets that this one follows.
	Related []*Related

	target warped
	// maps describes those of the inputs that have numbers.
	maps []numberedMap
	// flagged lists the inputs that have a column to say where they are blank. Those columns follow the inputs.
	flagged    []int
	imputer    func() *impute.Imputer
	variations []variation
}

// Reference is the rows from which the setup takes what the spec leaves to the data, such as a density.
type Reference struct {
	Inputs kernel.Points
	// Targets may be nil, if the spec leaves nothing of the target's warp open.
	Targets []float64
	// Count is the number of rows that they stand for.
	Count int
	// Means says how finely the rows' and the facts' means are taken.
	Means Means
	// Related holds, by target, the models that the spec may follow.
	Related map[string]Fitted
}

// New binds a spec, which it neither changes nor copies.
func New(s spec.Spec, schema *dataset.Schema, reference Reference) (*Setup, error) {
	u := &Setup{Spec: s, Schema: schema, Reference: reference, Encoder: dataset.NewEncoder(schema, s, false)}
	for _, bind := range []func() error{
		u.bindDimensions, u.bindTargetWarp, u.bindLikelihood, u.bindMean, u.bindTrend, u.bindDensity,
		u.bindObservations, u.bindRelated, u.bindUnknowns, u.bindVariations, u.checkMeasures,
	} {
		if err := bind(); err != nil {
			return nil, err
		}
	}
	return u, nil
}

// With returns the setup of another spec, on the same data.
func (u *Setup) With(s spec.Spec) (*Setup, error) { return New(s, u.Schema, u.Reference) }

// Target returns the name of the column to predict.
func (u *Setup) Target() string { return u.Schema.Target().Name }

// Scale returns the relation of the latent function to the target's units.
func (u *Setup) Scale() likelihood.Continuous { return u.Likelihood.Function() }

func (u *Setup) bindLikelihood() error {
	family := u.family()
	scale := likelihood.Plain
	scale.Warp = u.target.Warp
	if b := u.Spec.Bounds; b != nil {
		scale.Min, scale.Max = *cmp.Or(b.Min, &scale.Min), *cmp.Or(b.Max, &scale.Max)
	}
	gaussian := cmp.Or(u.Spec.Noise.Distribution, "gaussian") == "gaussian"
	if u.Spec.IsAngle(u.Target()) && (!scale.Linear() || !gaussian) {
		return fault.Conflict("a target that is an angle", "a transform, bounds, or student or other such noise",
			"those do not wrap at 360, so leave them out")
	}
	u.Likelihood = family.New(scale)
	return nil
}

// LikelihoodUnder returns the likelihood whose latent variable has another standard distribution.
func (u *Setup) LikelihoodUnder(standard likelihood.Standard) likelihood.Likelihood {
	family := u.family()
	scale := u.Scale()
	scale.Standard = standard
	return family.New(scale)
}

// family returns the spec's kind of likelihood.
func (u *Setup) family() likelihood.Family {
	family, _ := likelihood.Find(u.Spec.Noise.Distribution)
	if u.Spec.IsAngle(u.Target()) {
		return likelihood.Wrapped
	}
	return family
}

// Marks returns what each row's target stands for, or nil if all are exact. One on a bound that censors lies beyond it.
func (u *Setup) Marks(rows dataset.Rows) []frame.Mark {
	marks, scale := rows.Marks(), u.Scale()
	if u.Spec.Bounds == nil || !u.Spec.Bounds.Censor {
		return marks
	}
	marks = append(marks, make([]frame.Mark, rows.Len()-len(marks))...)
	for i, y := range rows.Targets() {
		switch y {
		case scale.Min:
			marks[i] = frame.Below
		case scale.Max:
			marks[i] = frame.Above
		}
	}
	return marks
}

// formula compiles one over the inputs that are numbers or dates.
func (u *Setup) formula(key, text string, parameters ...formula.Parameter) (*formula.Formula, error) {
	f, err := formula.Compile(text, u.Schema.InputNames(), parameters...)
	if err != nil {
		return nil, fault.Spec("%s %v", key, err)
	}
	for _, c := range f.Columns {
		if in := u.Schema.Inputs[c]; in.Kind == frame.Categorical || in.Unused {
			return nil, fault.Spec("%s %q: %s is a category or is not in use, so has no number to compute with",
				key, text, in.Name)
		}
	}
	return f, nil
}

func (u *Setup) bindMean() error {
	if u.Spec.Mean == "" {
		return nil
	}
	f, err := u.formula("mean", u.Spec.Mean, u.parameters(u.Estimates())...)
	if err != nil {
		return err
	}
	u.Prior.Mean = warpFunction(f, u.Scale().Warp)
	return nil
}

func (u *Setup) bindTrend() error {
	switch u.Spec.Trend.Word() {
	case "constant":
		u.Prior.Trend = append(u.Prior.Trend, problem.Constant{})
	case "linear":
		u.Prior.Trend = append(u.Prior.Trend, problem.Constant{})
		for _, c := range u.Schema.Used() {
			if in := u.Schema.Inputs[c]; in.Kind != frame.Categorical {
				u.Prior.Trend = append(u.Prior.Trend, problem.Linear{Column: c, Center: in.Center, Scale: in.Scale})
			}
		}
	case "":
		for _, text := range u.Spec.Trend {
			f, err := u.formula("trend", text)
			if err != nil {
				return err
			}
			u.Prior.Trend = append(u.Prior.Trend, f)
		}
	}
	return nil
}
