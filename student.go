package kernfit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
)

// outlierFactor is the Student factor from which a row is listed: about 5 sd out.
const outlierFactor = 6

// marginalFactors are the Student factors before there is any fit: by distance from the median.
func marginalFactors(values []float64) []float64 {
	median := func(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }
	factors := slices.Clone(values)
	floats.AddConst(-median(values), factors)
	floats.Mul(factors, factors)
	typical := max(2*median(factors), 1e-300)
	for i, square := range factors {
		factors[i] = learn.StudentFactor(square / typical)
	}
	return factors
}

// reweight is reweighted least squares for Student noise, in turn with learning.
// Once the outliers are known, the search starts afresh without their pull.
func (l *learner) reweight(ctx context.Context) error {
	if l.rows.Len == 0 {
		return nil
	}
	if l.factors == nil {
		l.factors = marginalFactors(l.observed.Values[:l.rows.Len])
	}
	if err := l.settleFactors(ctx); err != nil {
		return err
	}
	if l.best != nil {
		if err := l.search(ctx); err != nil {
			return err
		}
		if err := l.settleFactors(ctx); err != nil {
			return err
		}
	}
	if outliers := l.outliers(); len(outliers) > 0 {
		l.note("student noise gave little weight to %s: %s", plural(len(outliers), "outlier"), l.rows.lines(l.setup.schema.Unit, outliers))
	}
	return nil
}

func (m *Model) outliers() []int {
	return slices.DeleteFunc(problem.Span(0, len(m.factors)), func(i int) bool { return m.factors[i] < outlierFactor })
}

func (l *learner) settleFactors(ctx context.Context) error {
	rounds, tolerance := 300, 1e-10
	if l.best != nil {
		rounds, tolerance = 30, 0.02
	}
	if l.rows.Len > 3000 {
		rounds, tolerance = 6, 0.05
	}
	report := progress.Stage(ctx, "reweighting")
	for round, change := 0, math.Inf(1); round < rounds && change > tolerance; round++ {
		b, p := l.current()
		p = l.withNugget(b, l.weighted(p))
		squares, err := posterior.SquaredErrors(progress.Mute(ctx), p, l.options)
		if err != nil {
			return err
		}
		change = 0
		for _, i := range p.Rows() {
			old := &l.factors[p.Source[i]]
			factor := learn.StudentFactor(squares[i] * *old / max(p.Noise.Own(i), 1e-300))
			change, *old = max(change, math.Abs(math.Log(factor / *old))), factor
		}
		if l.best != nil {
			if l.best, err = l.best.Again(ctx, l.weighted(l.best.Problem())); err != nil {
				return err
			}
		}
		report(1 - 1/float64(round+2))
	}
	return nil
}
