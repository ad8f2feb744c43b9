package compile

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/warp"
)

// Statements are functionals with their values. Each has the variance Factors[i] times that of a level of noise.
type Statements struct {
	Set             functional.Set
	Values, Factors []float64
}

// Place makes the error about one of some functionals.
type Place func(i int, cause string) error

// state makes a problem, as yet with no kernel, of statements of one kind and level of noise.
func (u *Setup) state(s Statements, kind problem.Kind, level int, place Place) (*problem.Problem, error) {
	q := u.Prior.Quantities(s.Set)
	if i, cause := u.Undefined(s.Set, q); i >= 0 {
		return nil, place(i, cause)
	}
	p := &problem.Problem{Quantities: q, Values: s.Values, Source: make([]problem.Source, q.Len())}
	if q.Offset != nil {
		p.Values = slices.Clone(s.Values)
		simd.Axpy(p.Values, -1, q.Offset)
	}
	for i := range p.Source {
		p.Source[i] = problem.Source{Index: int32(i), Kind: kind}
	}
	p.Noise = problem.Noise{Factor: s.Factors, Class: slices.Repeat([]int32{int32(level)}, q.Len())}
	return p, nil
}

// Undefined returns the first functional at which the prior has no meaning, with the cause, or -1.
// q is the prior's view of them.
func (u *Setup) Undefined(set functional.Set, q problem.Quantities) (int, string) {
	for _, box := range u.Boxes() {
		for _, part := range set.Parts {
			x := part.Points.Column(box.Column)
			if t := slices.IndexFunc(x, func(v float64) bool { return v < box.Low || v > box.High }); t >= 0 {
				owner, _ := part.Term(t)
				name := u.Schema.Inputs[box.Column].Name
				return owner, fmt.Sprintf("%s = %g is outside the kernel's box [%g, %g]", name, x[t], box.Low, box.High)
			}
		}
	}
	switch i, inMean := q.NotFinite(); {
	case i < 0:
		return -1, ""
	case !inMean:
		return i, "a term of the trend is not finite there"
	case u.Scale().Warp != warp.None:
		return i, fmt.Sprintf("mean %q is not a finite number there that the target's transform can take", u.Spec.Mean)
	default:
		return i, fmt.Sprintf("mean %q is not finite there", u.Spec.Mean)
	}
}

// Box is the range of one input outside which some kernel is not defined.
type Box struct {
	Column    int
	Low, High float64
}

// Boxes lists those of the spec's kernels.
func (u *Setup) Boxes() (boxes []Box) {
	for _, leaf := range u.Spec.Kernel.Leaves() {
		for _, name := range sortedKeys(leaf.Box) {
			if c := names.Index(name, u.Schema.InputNames()); c >= 0 && !u.Schema.Inputs[c].Unused {
				boxes = append(boxes, Box{c, leaf.Box[name][0], leaf.Box[name][1]})
			}
		}
	}
	return boxes
}

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

// AtRow returns the place of each of some rows.
func (u *Setup) AtRow(r dataset.Rows) Place {
	return func(i int, cause string) error {
		return &fault.CellError{Unit: u.Schema.LineUnit, Line: r.Line(i), Cause: cause}
	}
}

// Observe returns the values of some rows on the fitted scale, then their slopes. It leaves out the rows' sites.
func (u *Setup) Observe(r dataset.Rows) (*problem.Problem, error) {
	atRow := u.AtRow(r)
	r.Inputs = u.Fill(r.Inputs)
	measured, err := u.Measured(r, u.Reference.Means.Rows, atRow)
	if err != nil {
		return nil, err
	}
	rows, level := Statements{measured, make([]float64, r.Len()), u.Weights(r.Inputs)}, problem.RowLevel
	if u.Likelihood.Values(rows.Values, r.Targets()); !u.Spec.Noise.Uniform() {
		level = problem.Given
	}
	if sds, ok := r.Columns[dataset.SD]; ok {
		simd.Mul(rows.Factors, sds, sds)
	}
	p, err := u.state(rows, problem.Row, level, atRow)
	if err != nil {
		return nil, err
	}
	u.shareErrors(&p.Noise, r)
	for k, input := range sortedKeys(u.Spec.Gradients) {
		slopes, err := u.slopes(r, input, problem.SlopeLevel+k, atRow)
		if err != nil {
			return nil, err
		}
		p = p.Concat(slopes)
	}
	return p, nil
}

// shareErrors adds the rows' batches and covariance to their noise.
func (u *Setup) shareErrors(n *problem.Noise, r dataset.Rows) {
	if codes, ok := r.Columns[dataset.Group]; ok {
		n.Group = make([]int32, r.Len())
		for i, code := range codes {
			n.Group[i] = int32(code) + 1
		}
	}
	c, order := u.Spec.Noise.Covariance, r.Columns[dataset.Order]
	if c == nil {
		return
	}
	n.Covariance, n.Row = dense.New(r.Len(), r.Len()), make([]int32, r.Len())
	for i := range order {
		row := n.Covariance.Row(i)
		for j := range order {
			row[j] = c.At(int(order[i]), int(order[j]))
		}
		n.Row[i], n.Factor[i], row[i] = int32(i+1), row[i], 0
	}
}

// slopes returns those that were measured by one input. A warp multiplies each by its own slope at the row's target.
func (u *Setup) slopes(
	r dataset.Rows, input string, level int, atRow Place,
) (*problem.Problem, error) {
	derivative, err := u.Derivative([]string{input}, "gradients")
	if err != nil {
		return nil, err
	}
	cells := r.Columns[dataset.Slope(input)]
	measured := slices.DeleteFunc(problem.Span(0, r.Len()), func(i int) bool { return math.IsNaN(cells[i]) })
	points := functional.Gather(r.Inputs, measured)
	points.Derivative = derivative
	slopes := Statements{Set: functional.At(points)}
	for _, i := range measured {
		gain, _ := u.Scale().Warp.Derivatives(r.Targets()[i])
		slopes.Values, slopes.Factors = append(slopes.Values, gain*cells[i]), append(slopes.Factors, gain*gain)
	}
	p, err := u.state(slopes, problem.Slope, level, func(k int, cause string) error {
		return atRow(measured[k], "the slope by "+input+": "+cause)
	})
	if err != nil {
		return nil, err
	}
	for k, row := range measured {
		p.Source[k].Index = int32(row)
	}
	return p, nil
}

// WithSites returns observations whose rows stand as their sites say. With no sites, it is p itself.
func WithSites(p *problem.Problem, sites []likelihood.Site) *problem.Problem {
	if sites == nil {
		return p
	}
	next := *p
	next.Values, next.Noise.Factor = slices.Clone(p.Values), slices.Clone(p.Noise.Factor)
	next.Noise.Extra = make([]float64, p.Len())
	for _, i := range p.Rows() {
		site := sites[p.Source[i].Index]
		next.Values[i] += site.Shift
		next.Noise.Factor[i] *= site.Factor
		next.Noise.Extra[i] = site.Extra + site.Blanks
	}
	return &next
}

// Derivative finds the inputs to differentiate by. key says, for an error, what named them.
func (u *Setup) Derivative(inputs []string, key string) (columns []int, err error) {
	for _, name := range inputs {
		c, err := u.Schema.Input(name, key)
		if err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	return columns, u.checkDerivative(columns, key)
}

func (u *Setup) checkDerivative(columns []int, key string) error {
	if len(columns) > 2 {
		return fault.Spec("%s: derivatives go up to the second", key)
	}
	for _, c := range columns {
		if c < 0 || c >= len(u.Schema.Inputs) {
			return fault.Spec("%s: there is no input %d; they count from 0", key, c)
		}
		if in := u.Schema.Inputs[c]; in.Kind == frame.Categorical || in.Unused {
			return fault.Spec("%s: %s is a category or is not in use, so nothing has a slope by it", key, in.Name)
		}
	}
	return nil
}
