package model

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
)

// sharpen corrects the estimates of averages over many inputs. A variance costs the square of the nodes, which are
// therefore too few for the mean. So that is taken again on far more, and its own error is added to the sd.
func (m *Model) sharpen(
	ctx context.Context, p *result.Prediction, quantities []spec.Quantity, r Request, place compile.Place,
) error {
	for i, q := range quantities {
		if len(q.Over) < plan.ManyInputs {
			continue
		}
		region, err := m.Region(q)
		if err != nil {
			return err
		}
		mean, missed, err := m.latticeMean(ctx, region, r, func(_ int, cause string) error { return place(i, cause) })
		if err != nil {
			return err
		}
		shift := mean - p.Mean[i]
		if math.Abs(shift) <= 3*missed && !region.OnLattice() { // the product rule is at least as good
			missed, shift = min(missed, math.Abs(shift)), 0
		}
		if p.Mean[i] += shift; p.SD == nil {
			continue
		}
		wider := math.Hypot(p.SD[i], missed)
		reach := (p.Upper[i] - p.Lower[i]) / 2 * wider / max(p.SD[i], 1e-300)
		p.SD[i], p.Lower[i], p.Upper[i] = wider, p.Mean[i]-reach, p.Mean[i]+reach
	}
	return nil
}

// latticeMean returns the mean over a region, and its standard error. Unless that is below a millionth of the scatter
// of the rows, it takes the finest lattice that it can afford.
func (m *Model) latticeMean(
	ctx context.Context, region functional.Region, r Request, place compile.Place,
) (mean, missed float64, err error) {
	const replicates = 8
	_, spread := stats.MeanSD(m.Rows.Targets())
	r.MeanOnly = true
	for _, nodes := range plan.Lattices(m.Posterior.Data().Len(), len(m.Schema.Inputs), !m.Scale().Linear()) {
		var means []float64
		for _, replicate := range region.Replicates(replicates, nodes) {
			p, err := m.Functionals(ctx, replicate, nil, r, place)
			if err != nil {
				return 0, 0, err
			}
			means = append(means, p.Mean[0])
		}
		mean, missed = stat.MeanStdDev(means, nil)
		if missed /= math.Sqrt(replicates); missed <= 1e-6*spread {
			break
		}
	}
	return mean, missed, nil
}

// AreMeans reports whether some data have rows like the model's own, and those are means and not values at points.
func (m *Model) AreMeans(data frame.Data) bool {
	return m.Spec.Measures != nil && names.Index(m.Spec.Measures.Inputs()[0], data.Headings()) < 0
}

// PredictMeans hands visit what is known of a new measurement of each row of such data, with the rows' targets and
// marks, a batch at a time.
func (m *Model) PredictMeans(
	ctx context.Context, data frame.Data, r Request, visit func(latents []likelihood.Latent, targets, marks []float64),
) error {
	_, err := m.Encoder.Stream(ctx, data, func(rows dataset.Rows) error {
		latents, err := m.RowLatents(ctx, rows, r)
		if err == nil {
			visit(latents, rows.Targets(), rows.Columns[dataset.Marks])
		}
		return err
	})
	return err
}

// RowLatents returns what is known of a new measurement of each of some rows like the model's own, be they values or
// means. A value at which the prior has no meaning is NaN.
func (m *Model) RowLatents(ctx context.Context, rows dataset.Rows, r Request) ([]likelihood.Latent, error) {
	if m.Spec.Measures == nil {
		return m.Latents(ctx, rows.Inputs, rows.Columns[dataset.SD], r, nil)
	}
	place := m.AtRow(rows)
	regions, err := m.RowRegions(rows, place)
	if err != nil {
		return nil, err
	}
	rule, _, err := regions.Choose(ctx, functional.Demand{
		Kernel: m.Posterior.Data().Kernel, Lift: m.Lift,
		Block: 1, MostWork: 1e5, Fine: 1e-12, Enough: m.Noise() / 100,
	})
	if err != nil {
		return nil, err
	}
	set, err := m.Measured(rows, rule, place)
	if err != nil {
		return nil, err
	}
	means, variances, err := m.Moments(ctx, set, true, place)
	if err != nil {
		return nil, err
	}
	latents := m.latents(m.Fill(rows.Inputs), means, variances, nil, r)
	for i := 0; i < len(latents) && !r.WithoutNoise; i++ {
		if latents[i].Noise = m.Noise(); rows.Columns[dataset.SD] != nil {
			latents[i].Noise = m.noiseFor(rows.Columns[dataset.SD][i])
		}
	}
	return latents, nil
}
