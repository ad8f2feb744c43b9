// Package model holds a fitted model of one target, and its one predictor: moments
// on the fitted scale, which the likelihood turns into a distribution in the target's units.
package model

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/lazy"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// Parts is all that a model is made of.
type Parts struct {
	// Setup has a spec that leaves nothing to learn.
	*compile.Setup
	Posterior posterior.Posterior
	// Rows are those that the posterior's observations have as their sources.
	Rows dataset.Rows
	// Unmeasured holds the runs that are pending or failed.
	Unmeasured dataset.Rows
	// Strays holds some of the rows that were left out for a target that the others contradict.
	Strays dataset.Rows
	Record Record
	// Checked holds the diagnostics, if they came with the fit.
	Checked *posterior.Diagnostics
	// Memory limits the model's own later work.
	Memory int64
}

// Record is what a model knows of its fit, beside the spec and the arrays.
type Record struct {
	// Rows counts all that were fitted, of which the model may keep a sample.
	Rows int
	// Scale multiplies every variance: from the fit under gamma, 1/w under tails, and otherwise 1.
	Scale float64
	// Relearned is 0, but in a format 1 file the leave-one-out error where learning did not see the row either.
	Relearned float64
	// Notes tell what was left out, and Choices what the default decided.
	Notes, Choices []string
	// Given is the spec before any learning, so that an update can learn again. It is nil if nothing was learned.
	Given *spec.Spec
	// Pieces identifies the pieces of data in a part. It is nil for a model that is no part.
	Pieces []string
	// Sources lists the tables that the rows came from.
	Sources []Source
}

// Source is a table that was fitted. Its rows have an order below End, and at least that of the source before.
type Source struct {
	Name string
	End  int
}

// Model is immutable and safe for concurrent use.
type Model struct {
	Parts
	// Predictive is the setup's likelihood, under the distribution that predictions have.
	Predictive likelihood.Likelihood

	// functionFactor and noiseFactor turn the posterior's variances into those that the model claims.
	functionFactor, noiseFactor float64
	// rowNoise is the variance of a typical row's own error, as the posterior has it.
	rowNoise float64
	// boxed says that a kernel holds only within a box, and wraps that the target is an angle.
	boxed, wraps bool
	// validated holds the diagnostics again, once they have their validation.
	diagnostics, validated lazy.Value[posterior.Diagnostics]
	draws                  lazy.Value[[]posterior.Posterior]
}

// New puts a model together.
func New(parts Parts) (*Model, error) {
	network := parts.Posterior.Network()
	if !stats.Finite(parts.Record.Scale) || network != nil && stats.FirstNotFinite(network.Weights) >= 0 {
		return nil, fault.Data("the fit is not finite; check the numbers that were given against the scale of the data")
	}
	m := &Model{Parts: parts, Predictive: parts.Likelihood, boxed: len(parts.Boxes()) > 0}
	m.wraps = parts.Spec.IsAngle(parts.Target())
	scale, c := parts.Record.Scale, parts.Spec.Calibration.Factors()
	if parts.Spec.Tails != nil {
		t := likelihood.StudentT(m.Freedom())
		m.Predictive, scale = parts.LikelihoodUnder(likelihood.Interpolated(t)), scale*t.Variance()
	} else if c.Tail != 0 {
		m.Predictive = parts.LikelihoodUnder(likelihood.Stretched(c.Tail))
	}
	m.functionFactor, m.noiseFactor = scale*c.Function*c.Function, scale*c.Noise*c.Noise
	m.rowNoise = m.typicalNoise()
	m.diagnostics.Set(parts.Checked)
	return m, nil
}

// Freedom is the degrees of freedom of the posterior under tails, and otherwise infinite.
func (m *Model) Freedom() float64 {
	if m.Spec.Tails == nil {
		return math.Inf(1)
	}
	return m.Spec.Tails.DOF + float64(m.Posterior.Data().Len())
}

// Diagnose returns the posterior's diagnostics. The first call can cost as much as the fit.
func (m *Model) Diagnose(ctx context.Context) (*posterior.Diagnostics, error) {
	return m.diagnostics.Get(func() (*posterior.Diagnostics, error) { return m.Posterior.Diagnose(ctx) })
}

// Diagnostics returns them if they are known, and otherwise nil.
func (m *Model) Diagnostics() *posterior.Diagnostics {
	return cmp.Or(m.validated.Peek(), m.diagnostics.Peek())
}

// PassFail reports whether the target is 0 or 1, and its mean a chance.
func (m *Model) PassFail() bool { return m.Spec.Noise.Distribution == "bernoulli" }

// Counts reports whether the target is a count.
func (m *Model) Counts() bool { return m.Spec.Noise.Distribution == "poisson" }

// Kept lists the rows that the posterior has, in its order.
func (m *Model) Kept() []int {
	p := m.Posterior.Data()
	return p.RowsOf(p.Rows())
}

// sourceOf returns the name of the table that a row came from.
func (m *Model) sourceOf(order int) string {
	if at := slices.IndexFunc(m.Record.Sources, func(s Source) bool { return order < s.End }); at >= 0 {
		return m.Record.Sources[at].Name
	}
	return ""
}

// Table returns some of the model's rows: the inputs in use, then the target.
func (m *Model) Table(index []int) *frame.Table {
	rows := m.Rows.Subset(index)
	t, target := m.Schema.Table(rows.Inputs.Column), m.Schema.Target()
	t.Columns = append(t.Columns, frame.Column{
		Name: target.Name, Unit: target.Unit, Numbers: rows.Targets(), Marks: rows.Marks(),
	})
	t.Lines, t.Sources = make([]int, len(index)), make([]string, len(index))
	for i := range index {
		t.Lines[i], t.Sources[i] = rows.Line(i), m.sourceOf(rows.Order(i))
	}
	return t
}
