package model

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/result"
)

// priorAt returns the prior's view of the values at the rows of a table.
func (m *Model) priorAt(t *frame.Table) (problem.Quantities, error) {
	located, err := m.Encoder.Locate(t)
	if err != nil {
		return problem.Quantities{}, err
	}
	set := functional.At(located.Points)
	q := m.Prior.Quantities(set)
	if i, cause := m.Undefined(set, q); i >= 0 {
		return q, located.ErrorAt(i, cause)
	}
	return q, nil
}

// Trend returns the prior model plus the fitted trend at each row of a table, on the fitted scale.
func (m *Model) Trend(t *frame.Table) ([]float64, error) {
	q, err := m.priorAt(t)
	if err != nil {
		return nil, err
	}
	values := make([]float64, q.Len())
	copy(values, q.Offset)
	q.Trend.AddRows(values, 1, m.Posterior.Coefficients())
	return values, nil
}

// Semivariance returns, for each row, half the prior variance of the kernel's part of f(a) - f(b).
func (m *Model) Semivariance(a, b *frame.Table) ([]float64, error) {
	first, err := m.priorAt(a)
	if err != nil {
		return nil, err
	}
	second, err := m.priorAt(b)
	if err != nil {
		return nil, err
	}
	if a.Len() != b.Len() {
		return nil, fault.Argument("a semivariance needs two tables of the same length")
	}
	differences := functional.Set{Len: first.Len()}
	for k, set := range []functional.Set{first.Set, second.Set} {
		for _, part := range set.Parts {
			signs := slices.Repeat([]float64{float64(1 - 2*k)}, part.Points.Len)
			differences.Parts = append(differences.Parts, part.Scaled(signs))
		}
	}
	halves := functional.Variances(m.Posterior.Data().Kernel, differences)
	simd.Scale(halves, m.functionFactor/2)
	return halves, nil
}

// Network returns the units and their weights, with those of rows in the order of the data, or nil.
func (m *Model) Network() *result.Network {
	network := m.Posterior.Network()
	if network == nil {
		return nil
	}
	order := problem.Span(0, network.Units.Len)
	if m.Posterior.Solver() != plan.Sparse {
		copy(order, m.Rows.InOrder())
	}
	return &result.Network{
		Units:   problem.Pick(compile.Terms(network.Units), order),
		Weights: problem.Pick(network.Weights, order),
		Trend:   slices.Clone(network.Coefficients),
	}
}

// LogDensityRatio returns how much more plausible the prior finds one network than another.
func (m *Model) LogDensityRatio(ctx context.Context, a, b *result.Network) (float64, error) {
	first, err := m.squaredNorm(ctx, a)
	if err != nil {
		return 0, err
	}
	second, err := m.squaredNorm(ctx, b)
	if err != nil {
		return 0, err
	}
	if tails := m.Spec.Tails; tails != nil {
		return m.Freedom() / 2 * math.Log((tails.DOF+second)/(tails.DOF+first)), nil
	}
	return (second - first) / 2, nil
}

func (m *Model) squaredNorm(ctx context.Context, n *result.Network) (float64, error) {
	if n == nil || len(n.Units) != len(n.Weights) {
		return 0, fault.Argument("a network needs one weight for each unit")
	}
	var units functional.Builder
	dim := m.Prior.Inputs.Dim()
	for k, terms := range n.Units {
		for _, t := range terms {
			outside := slices.ContainsFunc(t.Derivative, func(c int) bool { return c < 0 || c >= dim })
			if len(t.At) != dim || len(t.Derivative) > 2 || outside {
				return 0, fault.Argument("unit %d needs points of %d coordinates, and at most two derivatives by them",
					k, dim)
			}
			units.Add(t.Weight, t.At, t.Derivative)
		}
		units.End()
	}
	network := posterior.Network{Kernel: m.Posterior.Data().Kernel, Units: units.Set()}
	network.Solution = solve.Solution{Weights: n.Weights}
	if err := problem.CheckSmooth(network.Kernel, network.Units); err != nil {
		return 0, err
	}
	values, err := network.Mean(ctx, problem.Quantities{Set: network.Units})
	if err != nil {
		return 0, err
	}
	square := simd.Dot(values, n.Weights)
	if !stats.Finite(square) {
		return 0, fault.Argument("the network's norm is not finite")
	}
	return square, nil
}

// SpectralDensity returns the Fourier transform of the kernel, at an angular frequency for each input.
func (m *Model) SpectralDensity(frequency []float64) (float64, error) {
	if inputs := len(m.Schema.Inputs); len(frequency) != inputs || stats.FirstNotFinite(frequency) >= 0 {
		return 0, fault.Argument("a frequency needs a finite number for each of the %d inputs", inputs)
	}
	c, isConvolution := m.Posterior.Data().Kernel.(kernel.Convolution)
	alongInputs := m.Spec.Sphere == nil && m.Spec.Rotation == nil && m.Spec.Angles == nil
	if isConvolution && alongInputs {
		// A warp has slope 1 at its center, so there an input's frequency is that of its warped column.
		read := make([]float64, max(m.Prior.Inputs.Dim(), len(frequency)))
		for _, d := range m.Dimensions {
			if d.Column >= 0 && d.Column < len(frequency) {
				read[d.Axes[0].Column] = frequency[d.Column]
			}
		}
		if density, ok := c.SpectralDensity(read); ok {
			return density, nil
		}
	}
	return 0, fault.Conflict("a spectral density", "a kernel that is not a convolution",
		"this one is linear, periodic, a product, rotated, on a box, on angles or on the sphere")
}
