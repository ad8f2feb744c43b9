package compile

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/internal/warp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// Quadrature says how finely to take averages.
type Quadrature struct {
	Tolerance float64
	Nodes     int
}

// Roughly is enough to learn from, and Finely is for the fit and its predictions.
var (
	Roughly = Quadrature{1e-4, 300}
	Finely  = Quadrature{1e-9, 4096}
)

// Region places a quantity among the inputs.
func (u *Setup) Region(q spec.Quantity) (r functional.Region, err error) {
	box, err := u.Schema.Box(spec.Region{At: q.At, Over: q.Over})
	if err != nil {
		return r, err
	}
	r.Point = make([]float64, len(u.Schema.Inputs))
	for _, c := range u.Schema.Used() {
		switch {
		case !box.Named[c]:
			return r, fault.Spec("at and over together must name every input, and %s is missing",
				u.Schema.Inputs[c].Name)
		case box.Low[c] == box.High[c]:
			r.Point[c] = box.Low[c]
		default:
			r.Columns, r.Low, r.High = append(r.Columns, c), append(r.Low, box.Low[c]), append(r.High, box.High[c])
		}
	}
	if r.Derivative, err = u.Derivative(q.Derivative, "derivative"); err != nil || q.Weight == "" {
		return r, err
	}
	r.Weight, err = u.formula("weight", q.Weight)
	return r, err
}

// Functionals returns some quantities, and the largest relative quadrature error of
// their averages. Those follow the lengths of k, or with no k are as coarse as can be.
func (u *Setup) Functionals(
	quantities []spec.Quantity, noun string, k kernel.Kernel, how Quadrature,
) (set functional.Set, worst float64, err error) {
	probe := func(rule functional.Set) float64 {
		if k == nil {
			return 1
		}
		return functional.Variances(k, u.Prior.Quantities(rule).Set)[0]
	}
	var all functional.Builder
	for i, q := range quantities {
		r, err := u.Region(q)
		if err != nil {
			return set, 0, within(fmt.Sprint(noun, " ", i+1), err)
		}
		rule, disagreement := r.Average(probe, how.Tolerance, how.Nodes)
		part := rule.Parts[0]
		if stats.FirstNotFinite(part.Weight) >= 0 {
			return set, 0, fault.Spec("%s %d: the weight %q is not finite everywhere", noun, i+1, q.Weight)
		}
		all.AddPart(part)
		all.End()
		worst = max(worst, disagreement)
	}
	return all.Set(), worst, nil
}

// WithFacts returns p with the spec's facts and then its Observations, and the largest relative quadrature error.
func (u *Setup) WithFacts(p *problem.Problem, how Quadrature) (all *problem.Problem, worst float64, err error) {
	facts, stated := u.Spec.Facts, Statements{}
	if len(facts)+u.Known.Set.Len == 0 {
		return p, 0, nil
	}
	quantities := make([]spec.Quantity, len(facts))
	for i, fact := range facts {
		if fact, err = u.warpFact(fact); err != nil {
			return nil, 0, within(fmt.Sprint("fact ", i+1), err)
		}
		variance := fact.SD * fact.SD
		if quantities[i] = fact.Quantity; len(fact.Over) >= plan.ManyInputs {
			variance += u.Reference.Means.FactError
		}
		stated.Values, stated.Factors = append(stated.Values, fact.Value), append(stated.Factors, variance)
	}
	if u.Reference.Means.Facts.Side > 0 {
		stated.Set, err = u.factsByRule()
	} else {
		stated.Set, worst, err = u.Functionals(quantities, "fact", p.Kernel, how)
	}
	if err != nil {
		return nil, 0, err
	}
	stated.Set = functional.Concat(stated.Set, u.Known.Set)
	stated.Values, stated.Factors = append(stated.Values, u.Known.Values...), append(stated.Factors, u.Known.Factors...)
	known, err := u.state(stated, problem.Fact, problem.Given, func(i int, cause string) error {
		return fault.Spec("%s: %s", u.NameFacts([]int{i}), cause)
	})
	if err != nil {
		return nil, 0, err
	}
	for i, fact := range facts {
		if fact.Noisy {
			known.Noise.Factor[i], known.Noise.Class[i] = 1, problem.RowLevel
		}
	}
	if all = p.Concat(known); p.Kernel != nil {
		err = problem.CheckSmooth(p.Kernel, known.Set)
	}
	return all, worst, err
}

// NameFacts names some of the facts and Observations, which are counted together.
func (u *Setup) NameFacts(index []int) string {
	var (
		numbers = map[string][]int{}
		phrases []string
	)
	for _, i := range index {
		if facts := len(u.Spec.Facts); i < facts {
			numbers["fact"] = append(numbers["fact"], i+1)
		} else {
			numbers["observation"] = append(numbers["observation"], i+1-facts)
		}
	}
	for _, noun := range sortedKeys(numbers) {
		phrases = append(phrases, prose.Numbered(noun, numbers[noun], len(numbers[noun])))
	}
	return prose.List(phrases, 2)
}

// warpFact restates a fact on the fitted scale, where it is linear there.
func (u *Setup) warpFact(f spec.Fact) (spec.Fact, error) {
	w, pointwise := u.Scale().Warp, len(f.Over) == 0 && f.Weight == ""
	switch value := warp.Forward(w, f.Value); {
	case w == warp.None, pointwise && len(f.Derivative) == 1 && f.Value == 0 && f.SD == 0 && !f.Noisy:
		return f, nil
	case pointwise && len(f.Derivative) == 0 && stats.Finite(value):
		gain, _ := w.Derivatives(f.Value)
		f.Value, f.SD = value, gain*f.SD
		return f, nil
	}
	return f, fault.Conflict("this fact", u.transformName(),
		"under that, a fact can only be a value that it can take, or an exact slope of 0")
}

func (u *Setup) transformName() string {
	if u.target.Warp == warp.None {
		return u.Spec.Noise.Distribution + " noise"
	}
	return "transform: " + u.target.name
}

// bindObservations turns the spec's Observations into functionals.
func (u *Setup) bindObservations() error {
	if len(u.Spec.Observations) > 0 && u.Scale().Warp != warp.None {
		return fault.Conflict("observations", u.transformName(), "they are linear in the target, so fit it as it is")
	}
	var all functional.Builder
	for i, o := range u.Spec.Observations {
		for _, t := range o.Terms {
			tooLarge := slices.ContainsFunc(t.At, func(v float64) bool { return !(math.Abs(v) <= plan.LargestNumber) })
			if len(t.At) != len(u.Schema.Inputs) || !stats.Finite(t.Weight) || tooLarge {
				return fault.Spec("observation %d: each term needs a finite weight and a point of %d finite numbers",
					i+1, len(u.Schema.Inputs))
			}
			if len(t.Derivative) > 0 {
				if err := u.checkDerivative(t.Derivative, fmt.Sprint("observation ", i+1)); err != nil {
					return err
				}
			}
			all.Add(t.Weight, t.At, t.Derivative)
		}
		all.End()
		u.Known.Values, u.Known.Factors = append(u.Known.Values, o.Value), append(u.Known.Factors, o.SD*o.SD)
	}
	u.Known.Set = all.Set()
	return nil
}

// Terms lists those of each functional.
func Terms(set functional.Set) [][]spec.Term {
	terms := make([][]spec.Term, set.Len)
	for _, part := range set.Expanded().Parts {
		for t := range part.Points.Len {
			owner, weight := part.Term(t)
			at, derivative := functional.Point(part.Points, t), slices.Clone(part.Points.Derivative)
			terms[owner] = append(terms[owner], spec.Term{Weight: weight, At: at, Derivative: derivative})
		}
	}
	return terms
}
