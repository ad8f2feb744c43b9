package cli

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit"
)

// writeAverage writes one row: each target's mean over the region, or over the scatter of the inputs.
func (a *app) writeAverage(ctx context.Context, p *predictor, where *points) error {
	variation, err := where.variation(p.model)
	if err != nil {
		return err
	}
	var (
		names   []string
		columns [][]float64
		beyond  float64
	)
	for _, one := range p.model.Each() {
		outcome, err := p.average(ctx, one, variation)
		if err != nil {
			return err
		}
		layout := p.asked.TargetLayout(p.model, one, false)
		names, columns = append(names, layout.Names()...), append(columns, layout.Columns(&outcome.Prediction)...)
		if len(variation.Vary) > 0 && !p.asked.MeanOnly {
			names, columns = append(names, one.Target()+"_spread"), append(columns, []float64{outcome.Spread})
		}
		beyond = max(beyond, outcome.Beyond)
	}
	if beyond >= 0.01 {
		a.warn("%.0f%% of the time, the inputs lie far outside the range of the training data", 100*beyond)
	}
	label := &kernfit.Table{Columns: []kernfit.Column{{Name: "quantity", Labels: []string{"average"}}}}
	return a.writeTable(ctx, where.output, label, names, columns)
}

// average samples the inputs only where it must. A plain mean over a box has a quadrature that is more exact, which
// needs a model that is a network.
func (p *predictor) average(ctx context.Context, one *kernfit.Model, v kernfit.Variation) (*kernfit.Outcome, error) {
	options := append(p.asked.Library(), p.options...)
	if len(v.Vary) > 0 || p.asked.AsksChances() || one.Network() == nil {
		chances, err := p.asked.Chances(p.model, one)
		if err != nil {
			return nil, err
		}
		return one.Propagate(ctx, v, slices.Concat(options, chances)...)
	}
	quantity, err := one.Average(v.Region)
	if err != nil {
		return nil, err
	}
	estimate, err := one.Estimate(ctx, []kernfit.Quantity{quantity}, options...)
	if err != nil {
		return nil, err
	}
	return &kernfit.Outcome{Prediction: *estimate}, nil
}
