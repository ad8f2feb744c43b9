package model

import (
	"math"

	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
)

// ownNoise returns the variance of the error of observation i, a row, before any site changed it.
func (m *Model) ownNoise(i int) float64 {
	p := m.Posterior.Data()
	variance := p.Noise.Factor[i] * p.Noise.Levels[p.Noise.Class[i]]
	if factors := m.Rows.Columns[dataset.SiteFactor]; factors != nil {
		return variance / factors[p.Source[i].Index]
	}
	return variance
}

// typicalNoise is the one variance of the rows, or else their mean.
func (m *Model) typicalNoise() (mean float64) {
	p := m.Posterior.Data()
	if draws := m.Spec.Draws[compile.NoiseName]; draws != nil {
		return stats.MeanSquare(draws)
	}
	if m.Spec.Noise.Uniform() {
		return p.Noise.Levels[problem.RowLevel]
	}
	rows := p.Rows()
	for _, i := range rows {
		mean += m.ownNoise(i) / float64(len(rows))
	}
	return mean
}

// Gamma returns the rows' noise variance over their number.
func (m *Model) Gamma() float64 { return m.rowNoise / float64(max(m.Record.Rows, 1)) }

// claimedNoise is the variance that the model claims for a measurement with some variance of its own.
func (m *Model) claimedNoise(own float64) float64 {
	batch := m.Posterior.Data().Noise.Levels[problem.GroupLevel]
	return m.noiseFactor * (own*m.Likelihood.NoiseVariance() + batch)
}

// Noise returns the variance of a typical new measurement's error, on the fitted scale.
func (m *Model) Noise() float64 { return m.claimedNoise(m.rowNoise) }

// noiseFor returns that of a measurement whose sd is known, or of a typical one if that is NaN.
func (m *Model) noiseFor(sd float64) float64 {
	if math.IsNaN(sd) {
		return m.Noise()
	}
	return m.claimedNoise(sd * sd * m.Posterior.Data().Noise.Levels[problem.Given])
}
