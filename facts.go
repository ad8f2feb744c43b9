package kernfit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
)

// statements are functionals with their values and sds.
type statements struct {
	set         functional.Set
	values, sds []float64
}

// quadrature says how finely to take averages.
type quadrature struct {
	tolerance float64
	nodes     int
}

var (
	roughly = quadrature{1e-4, 300} // enough to learn from
	finely  = quadrature{1e-9, 4096}
)

// region places a quantity among the inputs.
func (u *setup) region(q Quantity) (r functional.Region, err error) {
	r.Point = make([]float64, len(u.schema.Inputs))
	given := make([]bool, len(r.Point))
	coordinate := func(name, key string, setting any) (int, float64) {
		c, notFound := u.schema.input(name, key)
		if err = cmp.Or(err, notFound); err != nil || u.schema.Inputs[c].Unused {
			return -1, 0
		}
		var v float64
		v, err = u.schema.Inputs[c].Coordinate(setting)
		return c, v
	}
	for _, name := range sortedKeys(q.At) {
		if c, v := coordinate(name, "at", q.At[name]); c >= 0 {
			r.Point[c], given[c] = v, true
		}
	}
	for _, name := range sortedKeys(q.Over) {
		_, low := coordinate(name, "over", q.Over[name][0])
		if c, high := coordinate(name, "over", q.Over[name][1]); c >= 0 {
			err = cmp.Or(err, refuse(given[c], "%s is in both at and over", name),
				refuse(u.schema.Inputs[c].Kind == Categorical || low >= high, "over needs a range of numbers for %s, from low to high", name))
			r.Columns, r.Low, r.High, given[c] = append(r.Columns, c), append(r.Low, low), append(r.High, high), true
		}
	}
	for c, in := range u.schema.Inputs {
		err = cmp.Or(err, refuse(!given[c] && !in.Unused, "at and over together must name every input, and %s is missing", in.Name))
	}
	if err == nil {
		r.Derivative, err = u.derivative(q.Derivative, "derivative")
	}
	if err == nil && q.Weight != "" {
		r.Weight, err = u.compile("weight", q.Weight)
	}
	return r, err
}

// functionals returns some quantities, and the largest relative doubt in any of their
// averages. Those follow the lengths of k, or with no k are as coarse as can be.
func (u *setup) functionals(quantities []Quantity, noun string, k kernel.Kernel, how quadrature) (set functional.Set, doubt float64, err error) {
	probe := func(rule functional.Set) float64 {
		if k == nil {
			return 1
		}
		return functional.Variances(k, u.prior.Quantities(rule).Set)[0]
	}
	var all functional.Builder
	for i, q := range quantities {
		r, err := u.region(q)
		if err != nil {
			return set, 0, fmt.Errorf("%s %d: %w", noun, i+1, err)
		}
		rule, disagreement := r.Average(probe, how.tolerance, how.nodes)
		for part, t := rule.Parts[0], 0; t < part.Points.Len; t++ {
			if !finite(part.Weight[t]) {
				return set, 0, fmt.Errorf("%s %d: the weight %q is not finite everywhere", noun, i+1, q.Weight)
			}
			all.Add(part.Weight[t], functional.Point(part.Points, t), r.Derivative)
		}
		all.End()
		doubt = max(doubt, disagreement)
	}
	return all.Set(), doubt, nil
}

// facts returns the spec's facts and then its Observations, or nil if it has none.
func (u *setup) facts(k kernel.Kernel, how quadrature) (p *problem.Problem, doubt float64, err error) {
	facts := u.spec.Facts
	if len(facts)+u.bulk.set.Len == 0 {
		return nil, 0, nil
	}
	quantities, values, variances := make([]Quantity, len(facts)), make([]float64, len(facts)), make([]float64, len(facts))
	for i, fact := range facts {
		if !finite(fact.Value) || !(fact.SD >= 0 && finite(fact.SD)) {
			return nil, 0, fmt.Errorf("fact %d: it needs a finite value, and an sd that is not negative", i+1)
		}
		if u.spec.logged() {
			if fact, err = fact.logged(); err != nil {
				return nil, 0, fmt.Errorf("fact %d: %w", i+1, err)
			}
		}
		quantities[i], values[i], variances[i] = fact.Quantity, fact.Value, fact.SD*fact.SD
	}
	set, doubt, err := u.functionals(quantities, "fact", k, how)
	if err != nil {
		return nil, 0, err
	}
	for _, sd := range u.bulk.sds {
		variances = append(variances, sd*sd)
	}
	p, err = u.observations(functional.Concat(set, u.bulk.set), slices.Concat(values, u.bulk.values), variances, problem.Given,
		func(i int) int { return problem.FirstFact - i },
		func(i int, cause string) error { return fmt.Errorf("%s: %s", u.nameFact(i), cause) })
	return p, doubt, err
}

func (u *setup) nameFact(i int) string {
	if i < len(u.spec.Facts) {
		return fmt.Sprint("fact ", i+1)
	}
	return fmt.Sprint("observation ", i+1-len(u.spec.Facts))
}

// logged restates a fact for the logarithm of the target, where that is linear.
func (f Fact) logged() (Fact, error) {
	switch pointwise := len(f.Over) == 0 && f.Weight == ""; {
	case pointwise && len(f.Derivative) == 0 && f.Value > 0:
		f.Value, f.SD = math.Log(f.Value), f.SD/f.Value
	case !pointwise || len(f.Derivative) != 1 || f.Value != 0 || f.SD != 0:
		return f, errors.New("under transform: log a fact can only be a value above 0, or an exact slope of 0")
	}
	return f, nil
}

// stateAll turns the spec's Observations into functionals.
func (u *setup) stateAll() error {
	var all functional.Builder
	for i, o := range u.spec.Observations {
		role := fmt.Sprint("observation ", i+1)
		errs := []error{
			refuse(len(o.Terms) == 0 || !finite(o.Value) || !(o.SD >= 0 && finite(o.SD)), "%s needs terms, a finite value, and an sd that is not negative", role),
			refuse(u.spec.logged(), "%s is linear in the target, so cannot go with transform: log", role),
		}
		for _, t := range o.Terms {
			if len(t.At) != len(u.schema.Inputs) || !finite(t.Weight) || slices.ContainsFunc(t.At, func(v float64) bool { return !(math.Abs(v) <= maxSize) }) {
				return fmt.Errorf("%s: each term needs a finite weight and a point of %d finite numbers", role, len(u.schema.Inputs))
			}
			if len(t.Derivative) > 0 {
				errs = append(errs, u.checkDerivative(t.Derivative, role))
			}
			all.Add(t.Weight, t.At, t.Derivative)
		}
		if err := cmp.Or(errs...); err != nil {
			return err
		}
		all.End()
		u.bulk.values, u.bulk.sds = append(u.bulk.values, o.Value), append(u.bulk.sds, o.SD)
	}
	u.bulk.set, u.spec.Observations = all.Set(), nil
	return nil
}

// coordinatesInFacts lists the values that facts give an input, and reports whether any differentiates by it.
func (s *Spec) coordinatesInFacts(in Input, column int) (values []float64, differentiated bool) {
	is := func(name string) bool { return sameName(name, in.Name) }
	add := func(name string, settings ...any) {
		for k := 0; is(name) && k < len(settings); k++ {
			if v, err := in.Coordinate(settings[k]); err == nil {
				values = append(values, v)
			}
		}
	}
	for _, fact := range s.Facts {
		for name, setting := range fact.At {
			add(name, setting)
		}
		for name, ends := range fact.Over {
			add(name, ends[:]...)
		}
		differentiated = differentiated || slices.ContainsFunc(fact.Derivative, is)
	}
	for _, o := range s.Observations {
		for _, t := range o.Terms {
			if column < len(t.At) && finite(t.At[column]) {
				values = append(values, t.At[column])
			}
			differentiated = differentiated || slices.Contains(t.Derivative, column)
		}
	}
	return values, differentiated || slices.ContainsFunc(sortedKeys(s.Gradients), is)
}
