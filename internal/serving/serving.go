// Package serving answers a request for predictions, whether it came by HTTP or through a pipe:
// named options and a table go in, and named columns come out.
package serving

import (
	"context"

	"github.com/kernfit/kernfit"
)

// Answer is the columns that follow a table's own, in the order of [Options.Names].
type Answer struct {
	Columns  [][]float64
	Warnings kernfit.Warnings
}

// result is one column that a target has in an answer.
type result struct {
	suffix string
	values func(*kernfit.Prediction) []float64
}

var (
	mean   = result{"_mean", func(p *kernfit.Prediction) []float64 { return p.Mean }}
	sd     = result{"_sd", func(p *kernfit.Prediction) []float64 { return p.SD }}
	lower  = result{"_lower", func(p *kernfit.Prediction) []float64 { return p.Lower }}
	upper  = result{"_upper", func(p *kernfit.Prediction) []float64 { return p.Upper }}
	median = result{"_median", func(p *kernfit.Prediction) []float64 { return p.Median }}
)

// results lists the columns of a model of one target.
func (o *Options) results(one *kernfit.Model) []result {
	if o.MeanOnly {
		return []result{mean}
	}
	list := []result{mean, sd, lower, upper}
	if one.HasMedian() {
		list = append(list, median)
	}
	return list
}

// Names returns the headings of a model's answer, a target at a time.
func (o *Options) Names(model *kernfit.Model) (headings []string) {
	for _, one := range model.Each() {
		for _, r := range o.results(one) {
			headings = append(headings, one.Target()+r.suffix)
		}
	}
	return headings
}

// Predict answers at each row of a table. Each count of warnings is the greatest that any target has.
func (o *Options) Predict(
	ctx context.Context, model *kernfit.Model, t *kernfit.Table, more ...kernfit.Option,
) (a Answer, err error) {
	for _, one := range model.Each() {
		p, err := one.Predict(ctx, t, append(o.Library(), more...)...)
		if err != nil {
			return a, err
		}
		for _, r := range o.results(one) {
			a.Columns = append(a.Columns, r.values(p))
		}
		a.Warnings.Incomplete = max(a.Warnings.Incomplete, p.Incomplete)
		a.Warnings.Unseen = max(a.Warnings.Unseen, p.Unseen)
		a.Warnings.Outside = max(a.Warnings.Outside, p.Outside)
	}
	return a, nil
}
