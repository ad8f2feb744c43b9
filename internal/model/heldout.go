package model

import (
	"context"

	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/problem"
)

// HeldOut is some of a model's rows, each with its prediction from other rows.
type HeldOut struct {
	Rows    []int
	Latents []likelihood.Latent
	// Residuals holds what each row's pseudo-observation exceeds that prediction by, on the fitted scale.
	Residuals []float64
}

// Subset copies the results at some positions.
func (h HeldOut) Subset(index []int) HeldOut {
	return HeldOut{problem.Pick(h.Rows, index), problem.Pick(h.Latents, index), problem.Pick(h.Residuals, index)}
}

// HeldOut returns the leave-one-out results. A large model has a sample of them.
func (m *Model) HeldOut(ctx context.Context) (HeldOut, error) {
	g, err := m.Diagnose(ctx)
	if err != nil {
		return HeldOut{}, err
	}
	return m.Held(m.Posterior.Data().RowsOf(g.Index), g.Residuals, g.Variances), nil
}

// Held restates the residuals of some rows, and their variances as the posterior has
// them, as the model's predictions of new measurements. Under Student noise, those
// are not yet known to be outliers or not.
func (m *Model) Held(rows []int, residuals, variances []float64) HeldOut {
	p, observation := m.Posterior.Data(), make([]int, m.Rows.Len())
	for _, i := range p.Rows() {
		observation[p.Source[i].Index] = i
	}
	held, values := HeldOut{Rows: rows, Residuals: residuals}, p.Observed()
	for k, i := range problem.Pick(observation, rows) {
		held.Latents = append(held.Latents, likelihood.Latent{
			Mean:     values[i] - residuals[k],
			Variance: m.functionFactor * max(variances[k]-p.Noise.Own(i), 0),
			Noise:    m.noiseFactor * m.ownNoise(i) * m.Likelihood.NoiseVariance(),
		})
	}
	if blanks := m.Rows.Columns[dataset.SiteBlanks]; blanks != nil {
		for k, row := range rows {
			held.Latents[k].Variance += m.functionFactor * blanks[row]
		}
	}
	if len(m.Spec.Noise.Varies) > 0 {
		m.Vary(held.Latents, m.Fill(functional.Gather(m.Rows.Inputs, rows)))
	}
	return held
}

// Errors returns what each held-out row exceeds its predicted mean by, in the target's units.
func (m *Model) Errors(held HeldOut) []float64 {
	errors := m.Describe(held.Latents, Request{MeanOnly: true}).Mean
	for k, row := range held.Rows {
		y := m.Likelihood.Nearest(m.Rows.Targets()[row], errors[k])
		errors[k] = Miss(y, errors[k], m.Rows.Mark(row))
	}
	return errors
}
