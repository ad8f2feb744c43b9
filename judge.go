package kernfit

import (
	"context"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/result"
)

// The parts of a [Summary] and a [Score]. Package result describes each.
type (
	Forecast       = result.Forecast
	RegionCoverage = result.RegionCoverage
	Counts         = result.Counts
	PassFail       = result.PassFail
)

// Summary judges the model on its own rows.
func (m *Model) Summary(ctx context.Context, options ...Option) (*Summary, error) {
	ctx, one, _, err := m.begin(ctx, options)
	if err != nil {
		return nil, err
	}
	return diagnose.Summary(ctx, one)
}

// HeldOut returns training rows, as a table of the inputs and the target, and the
// prediction of each from the other rows. A large model has a sample of them.
func (m *Model) HeldOut(ctx context.Context, options ...Option) (*Table, *Prediction, error) {
	ctx, one, s, err := m.begin(ctx, options, predicting...)
	if err != nil {
		return nil, nil, err
	}
	return diagnose.HeldOut(ctx, one, s.Request)
}

// HeldApart is like [Model.HeldOut], but predicts each row without its whole
// setting, group or neighborhood. These are the rows behind the summary's ExpectedRMSE.
func (m *Model) HeldApart(ctx context.Context, options ...Option) (*Table, *Prediction, error) {
	ctx, one, s, err := m.begin(ctx, options, predicting...)
	if err != nil {
		return nil, nil, err
	}
	return diagnose.HeldApart(ctx, one, s.Request)
}

// Score predicts the rows of some data and compares with their targets.
func (m *Model) Score(ctx context.Context, data Data, options ...Option) (*Score, error) {
	ctx, one, s, err := m.begin(ctx, options, "Level", "WithoutNoise")
	if err != nil {
		return nil, err
	}
	if data == nil {
		return nil, fault.Argument("there is no table")
	}
	return diagnose.Score(ctx, one, data, s.Request)
}

// Spectrum returns the eigenvalues and condition numbers of the kernel matrix.
func (m *Model) Spectrum(ctx context.Context, options ...Option) (*Spectrum, error) {
	ctx, one, s, err := m.begin(ctx, options, "MostRows")
	if err != nil {
		return nil, err
	}
	return diagnose.Spectrum(ctx, one, s.mostRows, s.Memory)
}

// Path returns the spectrum with the fit at each of some gammas, all from one
// reduction of the matrix. With no gammas it spans their useful range.
func (m *Model) Path(ctx context.Context, gammas []float64, options ...Option) (*Spectrum, error) {
	ctx, one, s, err := m.begin(ctx, options, "MostRows")
	if err != nil {
		return nil, err
	}
	return diagnose.Path(ctx, one, gammas, s.mostRows, s.Memory)
}
