// Package serving answers a request for predictions, whether it came from the command, by HTTP or through a pipe:
// named options and a table go in, and named columns come out.
package serving

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit"
)

// Answer is the columns that follow a table's own, in the order of [Options.Names].
type Answer struct {
	Columns  [][]float64
	Warnings kernfit.Warnings
}

// result is one column that a prediction has in an answer.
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
	above  = result{"_above", func(p *kernfit.Prediction) []float64 { return p.Above }}
	below  = result{"_below", func(p *kernfit.Prediction) []float64 { return p.Below }}
)

// Layout is the columns of one prediction.
type Layout struct {
	stem    string
	results []result
}

// Layout returns the mean and error bars of something. A median is among them where it has one.
func (o *Options) Layout(stem string, hasMedian bool) Layout {
	switch {
	case o.MeanOnly:
		return Layout{stem, []result{mean}}
	case o.WithoutInterval:
		return Layout{stem, []result{mean, sd}}
	case hasMedian:
		return Layout{stem, []result{mean, sd, lower, upper, median}}
	}
	return Layout{stem, []result{mean, sd, lower, upper}}
}

// TargetLayout returns the Layout of one of a model's targets, followed by its chances.
func (o *Options) TargetLayout(model, one *kernfit.Model, hasMedian bool) Layout {
	l := o.Layout(one.Target(), hasMedian)
	if _, ok := o.Above.of(model, one.Target()); ok {
		l.results = append(l.results, above)
	}
	if _, ok := o.Below.of(model, one.Target()); ok {
		l.results = append(l.results, below)
	}
	return l
}

// Names returns the headings.
func (l Layout) Names() (headings []string) {
	for _, r := range l.results {
		headings = append(headings, l.stem+r.suffix)
	}
	return headings
}

// Columns returns what stands under them.
func (l Layout) Columns(p *kernfit.Prediction) (columns [][]float64) {
	for _, r := range l.results {
		columns = append(columns, r.values(p))
	}
	return columns
}

// Names returns the headings of a model's answer, a target at a time.
func (o *Options) Names(model *kernfit.Model) (headings []string) {
	for _, one := range model.Each() {
		headings = append(headings, o.TargetLayout(model, one, one.HasMedian()).Names()...)
	}
	return headings
}

// Predict answers at each row of a table. Each count of warnings is the greatest that any target has.
func (o *Options) Predict(
	ctx context.Context, model *kernfit.Model, t *kernfit.Table, more ...kernfit.Option,
) (a Answer, err error) {
	for _, one := range model.Each() {
		chances, err := o.Chances(model, one)
		if err != nil {
			return a, err
		}
		p, err := one.Predict(ctx, t, slices.Concat(o.Library(), chances, more)...)
		if err != nil {
			return a, err
		}
		a.Columns = append(a.Columns, o.TargetLayout(model, one, one.HasMedian()).Columns(p)...)
		a.Warnings.Incomplete = max(a.Warnings.Incomplete, p.Incomplete)
		a.Warnings.Unseen = max(a.Warnings.Unseen, p.Unseen)
		a.Warnings.Outside = max(a.Warnings.Outside, p.Outside)
	}
	return a, nil
}
