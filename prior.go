package kernfit

import "context"

// Warp takes a value of the target to the fitted scale, on which the prior holds.
func (m *Model) Warp(y float64) float64 { return m.first().FromTarget(y) }

// Unwarp takes a value on the fitted scale to the target's units, within any bounds on it.
func (m *Model) Unwarp(z float64) float64 { return m.first().ToTarget(z) }

// Trend returns the prior model plus the fitted trend at each row of a table, on the fitted scale.
func (m *Model) Trend(ctx context.Context, t *Table) ([]float64, error) {
	_, one, _, err := m.begin(ctx, nil)
	if err != nil {
		return nil, err
	}
	return one.Trend(t)
}

// Semivariance returns, for each row of two tables, half the variance that the
// kernel gives f(a) - f(b) on the fitted scale, before any data and with no noise.
func (m *Model) Semivariance(a, b *Table) ([]float64, error) {
	one, err := m.only()
	if err != nil {
		return nil, err
	}
	return one.Semivariance(a, b)
}

// Network returns the model's units and output weights, with those of rows in the
// order of the data. A neighbors model is no network, and returns nil.
func (m *Model) Network() *Network { return m.first().Network() }

// LogDensityRatio returns how much more plausible the model's prior finds one
// network than another: (|b|^2 - |a|^2)/2, or its counterpart under tails. The
// trend's prior is flat, so plays no part.
func (m *Model) LogDensityRatio(ctx context.Context, a, b *Network) (float64, error) {
	one, err := m.only()
	if err != nil {
		return 0, err
	}
	return one.LogDensityRatio(ctx, a, b)
}

// SpectralDensity returns the Fourier transform S of the model's kernel at an
// angular frequency for each input. The squared norm of f is (2 pi)^-D times the
// integral of |f(w)|^2 / S(w), so it penalizes the frequencies where S is small.
// Of a sum it adds the parts that are convolutions. It is infinite at 0 for a spline.
func (m *Model) SpectralDensity(frequency []float64) (float64, error) {
	one, err := m.only()
	if err != nil {
		return 0, err
	}
	return one.SpectralDensity(frequency)
}
