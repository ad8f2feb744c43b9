package kernfit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/lazy"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
)

// Model is a fitted function with its uncertainty. It is immutable and safe for concurrent use.
type Model struct {
	setup     *setup
	record    record
	posterior posterior.Posterior
	// rows are those that the posterior's observations have as their sources.
	rows rows
	// factors holds, under Student noise, the factor on each row's variance.
	factors []float64
	memory  int64

	diagnostics lazy.Value[posterior.Diagnostics]
}

// record is what a model knows of its fit, beside the spec and the arrays.
type record struct {
	Rows int `json:"rows"`
	// Scale multiplies every variance: from the fit under gamma, 1/w under tails, and otherwise 1.
	Scale float64 `json:"scale"`
	// Relearned is the leave-one-out error where learning did not see the row either, or 0.
	Relearned float64  `json:"relearned,omitempty"`
	Notes     []string `json:"notes,omitempty"`
	// Parts identifies the pieces of data in a part from Shard or Merge.
	Parts []string `json:"parts,omitzero"`
}

// Spec returns the spec with every number that was learned written in. Fitting it
// to the same rows, less any that were left out as stray, gives the same model.
func (m *Model) Spec() Spec {
	// A trip through YAML shares nothing with the model.
	spec, err := ReadSpec(strings.NewReader(m.setup.spec.String()))
	if err != nil {
		return m.setup.spec
	}
	if c := m.setup.spec.Noise.Covariance; c != nil {
		spec.Noise.Covariance = mat.DenseCopyOf(c)
	}
	return spec
}

// Target returns the name of the column that the model predicts.
func (m *Model) Target() string { return m.setup.schema.target() }

// Inputs returns the coordinates of a point, in order.
func (m *Model) Inputs() []Input {
	inputs := slices.Clone(m.setup.schema.Inputs)
	for i := range inputs {
		inputs[i].Levels = slices.Clone(inputs[i].Levels)
	}
	return inputs
}

// Fields lists the columns that a prediction reads: the inputs in use, and the
// rows' sds if the spec has them. A reader of files takes their kinds from here.
func (m *Model) Fields() []Field {
	s := m.setup.schema
	if m.setup.spec.Noise.SDColumn != "" {
		return append(s.fields(len(s.Inputs)), s.Columns[1].Field)
	}
	return s.fields(len(s.Inputs))
}

// Rows returns the number of rows that the model was fitted to.
func (m *Model) Rows() int { return m.record.Rows }

// Solver names the solver that was used.
func (m *Model) Solver() string { return m.posterior.Solver() }

// Notes tell what fitting left out or decided by itself, a sentence each.
func (m *Model) Notes() []string { return slices.Clone(m.record.Notes) }

// Diagnosed reports whether the model holds its held-out results already. If not,
// the first call of [Model.Summary] or [Model.HeldOut] can cost as much as the fit.
func (m *Model) Diagnosed() bool { return m.diagnostics.Peek() != nil }

func (m *Model) diagnose(ctx context.Context) (*posterior.Diagnostics, error) {
	return m.diagnostics.Get(func() (*posterior.Diagnostics, error) { return m.posterior.Diagnose(ctx) })
}

func (m *Model) note(format string, args ...any) {
	m.record.Notes = append(m.record.Notes, fmt.Sprintf(format, args...))
}

// varianceFactor turns the posterior's variances into those that the model claims.
func (m *Model) varianceFactor() float64 {
	calibration := m.setup.spec.calibration().Function
	return m.record.Scale * calibration * calibration
}

// assemble makes the problem of some rows, out of count, under a spec that leaves
// nothing to learn. It also returns the doubt in the averages among its facts.
func (u *setup) assemble(r rows, factors []float64, count int, withFacts bool) (p *problem.Problem, doubt float64, err error) {
	if p, err = u.observe(r); err != nil {
		return nil, 0, err
	}
	simd.Mul(p.Noise.Factor[:len(factors)], p.Noise.Factor, factors)
	b, err := u.bind(p, u.spec.Kernel, count, nil)
	if err != nil {
		return nil, 0, err
	}
	if p = b.Problem; withFacts {
		p, doubt, err = u.addFacts(p, finely)
	}
	if err != nil {
		return nil, 0, err
	}
	return p, doubt, checkSmooth(p.Kernel, p.Set)
}

func (u *setup) addFacts(p *problem.Problem, how quadrature) (*problem.Problem, float64, error) {
	facts, doubt, err := u.facts(p.Kernel, how)
	if facts == nil {
		return p, 0, err
	}
	return p.Concat(facts), doubt, err
}

// settle gives a model its posterior.
func (m *Model) settle(post posterior.Posterior) error {
	if m.posterior = post; m.setup.spec.Gamma != nil {
		m.record.Scale = post.Scale()
	}
	m.record.Scale = cmp.Or(m.record.Scale, 1e-300)
	network := post.Network()
	return refuse(!finite(m.record.Scale) || network != nil && math.IsNaN(0*simd.Dot(network.Weights, network.Weights)),
		"the fit is not finite; check the spec's numbers against the scale of the data")
}
