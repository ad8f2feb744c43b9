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

// Spectrum shows how ill-posed the fit is as an inverse problem.
type Spectrum struct {
	// Eigenvalues are those of the kernel matrix K, the largest first. For a
	// spline, K is restricted to the weights that its trend allows.
	Eigenvalues []float64 `json:"eigenvalues"`
	// Rank counts the eigenvalues above m eps times the largest.
	Rank int `json:"rank"`
	// Condition is the most by which a relative error in the data can grow in the
	// weights, with no regularization. It is nil for a singular matrix.
	Condition *float64 `json:"condition"`
	// RegularizedCondition is the condition of K + gamma m I.
	RegularizedCondition *float64 `json:"condition_regularized"`
	// Sampled is the number of rows used, if not all were, and otherwise 0.
	Sampled int `json:"sampled_rows,omitempty"`
	// Path is the fit from too little gamma to too much. Only [Model.Path] sets it.
	Path []PathPoint `json:"path,omitempty"`
}

// PathPoint is the fit at one gamma, with the kernel as it is. Errors are on the fitted scale.
type PathPoint struct {
	Gamma          float64 `json:"gamma"`
	EmpiricalError float64 `json:"empirical_error"`
	Norm           float64 `json:"rkhs_norm"`
	LooRMSE        float64 `json:"loo_rmse"`
	GCV            float64 `json:"gcv"`
	Freedom        float64 `json:"degrees_of_freedom"`
	Condition      float64 `json:"condition"`
}

// MostRows makes [Model.Spectrum] and [Model.Path] use a sample of so many rows
// where the model has more. The default is 6,000.
func MostRows(rows int) Option { return func(s *settings) { s.mostRows = max(rows, 2) } }

// Spectrum returns the eigenvalues and condition numbers of the kernel matrix.
func (m *Model) Spectrum(ctx context.Context, options ...Option) (*Spectrum, error) {
	return m.spectrum(ctx, options, false, nil)
}

// Path returns the spectrum with the fit at each of some gammas, all from one
// reduction of the matrix. With no gammas it spans their useful range.
func (m *Model) Path(ctx context.Context, gammas []float64, options ...Option) (*Spectrum, error) {
	return m.spectrum(ctx, options, true, gammas)
}

func (m *Model) spectrum(ctx context.Context, options []Option, withPath bool, gammas []float64) (out *Spectrum, err error) {
	defer recovered(&err)
	ctx, s, err := settle(ctx, m.memory, options)
	if err != nil {
		return nil, err
	}
	p := m.posterior.Data()
	p = p.Subset(p.Sample(cmp.Or(s.mostRows, 6000)))
	count := float64(len(p.Rows()))
	if withPath && count < 3 {
		return nil, errors.New("the path over gamma needs at least 3 rows")
	}
	if withPath { // gamma gives every row the same noise
		p = p.WithEqualRows()
	}
	path, err := posterior.NewPath(ctx, p, s.memory)
	if err != nil {
		return nil, err
	}
	out = &Spectrum{}
	if out.Eigenvalues, err = path.Eigenvalues(ctx); err != nil {
		return nil, err
	}
	if int(count) < m.Rows() {
		out.Sampled = int(count)
	}
	if p.Conditional {
		out.Eigenvalues = out.Eigenvalues[:max(1, p.Len()-solve.NewTrend(p.Trend).Rank())]
	}
	largest, smallest := out.Eigenvalues[0], max(out.Eigenvalues[len(out.Eigenvalues)-1], 0)
	cutoff := float64(p.Len()) * solve.Eps * largest
	for i, value := range out.Eigenvalues {
		if out.Eigenvalues[i] = max(value, 0); value > cutoff {
			out.Rank++
		}
	}
	condition := func(shift float64) *float64 {
		if smallest+shift <= cutoff {
			return nil
		}
		return new((largest + shift) / (smallest + shift))
	}
	out.Condition, out.RegularizedCondition = condition(0), condition(m.rowVariance()*count/float64(max(m.Rows(), 1)))
	if withPath && gammas == nil {
		const points = 30
		low, high := max(10*cutoff, smallest/100)/count, 10*largest/count
		for i := range points {
			gammas = append(gammas, low*math.Pow(high/low, float64(i)/(points-1)))
		}
	}
	for _, gamma := range gammas {
		if !finite(gamma) || gamma <= 0 || condition(gamma*count) == nil {
			return nil, fmt.Errorf("the path needs each gamma above rounding error, which is %.1e here, and %g is not", cutoff/count, gamma)
		}
		at, err := path.At(ctx, gamma*count, 1)
		if err != nil {
			return nil, err
		}
		out.Path = append(out.Path, PathPoint{gamma, at.Empirical, at.Norm, math.Sqrt(at.LeaveOneOut), at.GCV, at.Freedom, *condition(gamma * count)})
	}
	return out, nil
}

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
