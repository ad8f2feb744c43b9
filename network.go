package kernfit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/kernel"
)

// Network is a function as a sum of kernel units: f = f0 + trend + sum_k Weights[k] L_k K.
type Network struct {
	// Units holds the terms of each L_k. That of a row is one term, at its point.
	// Under density a term's weight is 1 + delta, and under sphere its point ends
	// with three coordinates in km.
	Units   [][]Term
	Weights []float64
	// Trend holds the coefficients of the trend's terms. Those of a linear trend are
	// 1, then (x - Center)/Scale for each input that is a number or a date.
	Trend []float64
}

// Network returns the model's units and output weights, with those of rows in the
// order of the data. A neighbors model is no network, and returns nil.
func (m *Model) Network() *Network {
	network := m.posterior.Network()
	if network == nil {
		return nil
	}
	units, order := make([][]Term, network.Units.Len), problem.Span(0, network.Units.Len)
	for _, part := range network.Units.Parts {
		for t := range part.Points.Len {
			owner, weight := part.Term(t)
			units[owner] = append(units[owner], Term{weight, functional.Point(part.Points, t), slices.Clone(part.Points.Derivative)})
		}
	}
	if m.Solver() != posterior.SparseNetwork {
		copy(order, m.rows.inOrder())
	}
	return &Network{problem.Pick(units, order), problem.Pick(network.Weights, order), slices.Clone(network.Coefficients)}
}

// LogDensityRatio returns how much more plausible the model's prior finds one
// network than another: (|b|^2 - |a|^2)/2, or its counterpart under tails. The
// trend's prior is flat, so plays no part.
func (m *Model) LogDensityRatio(ctx context.Context, a, b *Network) (ratio float64, err error) {
	defer recovered(&err)
	first, errA := m.squaredNorm(ctx, a)
	second, errB := m.squaredNorm(ctx, b)
	if tails := m.setup.spec.Tails; tails != nil {
		return m.freedom() / 2 * math.Log((tails.DOF+second)/(tails.DOF+first)), cmp.Or(errA, errB)
	}
	return (second - first) / 2, cmp.Or(errA, errB)
}

func (m *Model) squaredNorm(ctx context.Context, n *Network) (float64, error) {
	if n == nil || len(n.Units) != len(n.Weights) {
		return 0, errors.New("a network needs one weight for each unit")
	}
	p, dim := m.posterior.Data(), m.setup.liftedDim()
	var units functional.Builder
	for k, terms := range n.Units {
		for _, t := range terms {
			if len(t.At) != dim || len(t.Derivative) > 2 || slices.ContainsFunc(t.Derivative, func(c int) bool { return c < 0 || c >= dim }) {
				return 0, fmt.Errorf("unit %d needs points of %d coordinates, and at most two derivatives by them", k, dim)
			}
			units.Add(t.Weight, t.At, t.Derivative)
		}
		units.End()
	}
	network := posterior.Network{Kernel: p.Kernel, Units: units.Set(), Solution: solve.Solution{Weights: n.Weights}}
	if err := checkSmooth(p.Kernel, network.Units); err != nil {
		return 0, err
	}
	values, err := network.Mean(ctx, problem.Quantities{Set: network.Units})
	square := simd.Dot(values, n.Weights)
	return square, cmp.Or(err, refuse(!finite(square), "the network's norm is not finite"))
}

// SpectralDensity returns the Fourier transform S of the model's kernel at an
// angular frequency for each input. The squared norm of f is (2 pi)^-D times the
// integral of |f(w)|^2 / S(w), so it penalizes the frequencies where S is small.
// Of a sum it adds the parts that are convolutions. It is infinite at 0 for a spline.
func (m *Model) SpectralDensity(frequency []float64) (float64, error) {
	if len(frequency) != m.rows.inputs || slices.ContainsFunc(frequency, func(w float64) bool { return !finite(w) }) {
		return 0, fmt.Errorf("a frequency needs a finite number for each of the %d inputs", m.rows.inputs)
	}
	if c, ok := m.posterior.Data().Kernel.(kernel.Convolution); ok && m.setup.prior.Sphere == nil {
		if density, ok := c.SpectralDensity(frequency); ok {
			return density, nil
		}
	}
	return 0, errors.New("the kernel is not a convolution with a density: it is linear, periodic, a product, on a box or on the sphere")
}
