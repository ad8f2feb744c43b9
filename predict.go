package kernfit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/kernel"
)

// Prediction has an element for each row or quantity. A row that lacks an input
// keeps its place, with NaN. Under a log transform, Mean is the median.
type Prediction struct {
	Mean []float64
	// These are nil under [MeanOnly].
	SD, Lower, Upper []float64
	Warnings
}

// Warnings count the rows of a prediction that call for care.
type Warnings struct {
	Incomplete int // lack an input
	Unseen     int // have a level of a category that no training row has
	Outside    int // lie beyond an input's training range, by over a quarter of it
}

// Mean returns the mean at one point, which has a coordinate for each of
// [Model.Inputs]. It allocates nothing, unless the model has slopes among its data,
// a Go function in a formula, or the neighbors solver.
func (m *Model) Mean(point []float64) (mean float64, err error) {
	defer recovered(&err)
	u, dim := m.setup, len(m.setup.schema.Inputs)
	if len(point) != dim {
		return 0, fmt.Errorf("the point has %d coordinates, and the model has %d inputs", len(point), dim)
	}
	buffer := scratch.Get(2*dim + 4)
	defer buffer.Release()
	x, value, room := kernel.Points{Data: buffer.Data[:dim], Len: 1, Dim: dim, Stride: 1}, buffer.Data[dim:dim+1], buffer.Data[dim+1:]
	for c, v := range point {
		if x.Data[c] = v; !(math.Abs(v) <= maxSize) && !u.schema.Inputs[c].Unused {
			return 0, fmt.Errorf("%s is %g, and must be a finite number", u.schema.Inputs[c].Name, v)
		}
	}
	network := m.posterior.Network()
	if network == nil || u.boxed {
		means, _, err := m.moments(context.Background(), functional.At(x), false, func(_ int, cause string) error { return errors.New(cause) })
		if err != nil {
			return 0, err
		}
		return m.toTarget(means[0]), nil
	}
	lifted, weight := u.prior.Lift(room, x)
	mean = weight * network.At(lifted)
	for t, term := range u.prior.Trend {
		term.Evaluate(value, x)
		mean += network.Coefficients[t] * value[0]
	}
	if u.prior.Mean != nil {
		u.prior.Mean.Evaluate(value, x)
		mean += value[0]
	}
	if mean = m.toTarget(mean); !finite(mean) {
		return 0, errors.New("the prediction, or a formula in it, is not finite at this point")
	}
	return mean, nil
}

// toTarget undoes the transform, and keeps to any bounds on the target.
func (m *Model) toTarget(v float64) float64 {
	if m.setup.spec.logged() {
		v = math.Exp(v)
	}
	return m.setup.spec.Shape.clamp(v)
}

// moments returns the means of some functionals on the fitted scale, and their variances in the posterior's units.
func (m *Model) moments(ctx context.Context, set functional.Set, withVariance bool, place func(int, string) error) (means, variances []float64, err error) {
	const chunk = 6144
	report := progress.Large(ctx, "predicting", set.Len/4)
	for from := 0; from < set.Len; from += chunk {
		q, err := m.setup.quantities(set.Slice(from, min(from+chunk, set.Len)), func(i int, cause string) error { return place(from+i, cause) })
		if err == nil {
			err = checkSmooth(m.posterior.Data().Kernel, q.Set)
		}
		if err != nil {
			return nil, nil, err
		}
		mean, variance, err := m.posterior.Predict(ctx, q, withVariance)
		if err != nil {
			return nil, nil, err
		}
		for i := range mean {
			if q.Offset != nil {
				mean[i] += q.Offset[i]
			}
			if !finite(mean[i]) || withVariance && !finite(variance[i]) {
				return nil, nil, place(from+i, "the prediction overflows there")
			}
		}
		means, variances = append(means, mean...), append(variances, variance...)
		report(float64(len(means)) / float64(set.Len))
	}
	return means, variances, nil
}

// noiseAt returns the variance of a new measurement at each point, from the table's own sds where it has them.
func (m *Model) noiseAt(l *located) ([]float64, error) {
	noise, t := slices.Repeat([]float64{m.newNoise()}, len(l.index)), l.table
	if m.setup.spec.Noise.SDColumn == "" {
		return noise, nil
	}
	at := names.Index(m.setup.schema.Columns[1].Name, t.Headings())
	if at < 0 {
		return noise, nil
	}
	sds, err := encode(t, &t.Columns[at], Numeric, nil)
	for k := 0; err == nil && k < len(noise); k++ {
		if sd := sds[l.index[k]]; sd < 0 {
			err = t.errorAt(l.index[k], t.Columns[at].Name, "%g is negative, so cannot be an sd", sd)
		} else if !math.IsNaN(sd) {
			noise[k] = m.measured(sd * sd * m.posterior.Data().Noise.Levels[problem.Given])
		}
	}
	return noise, err
}

// Predict returns the prediction at each row of a table. By default its sd and
// interval are those of a new measurement.
func (m *Model) Predict(ctx context.Context, t *Table, options ...Option) (p *Prediction, err error) {
	defer recovered(&err)
	ctx, s, err := settle(ctx, m.memory, options)
	if err != nil {
		return nil, err
	}
	l, means, variances, err := m.predict(ctx, t, s)
	if err != nil {
		return nil, err
	}
	return l.spread(m.values(means, variances, s))
}

// predict returns the moments at a table's complete rows, on the fitted scale.
func (m *Model) predict(ctx context.Context, t *Table, s settings) (l *located, means, variances []float64, err error) {
	if l, err = m.locate(t); err != nil {
		return nil, nil, nil, err
	}
	if means, variances, err = m.moments(ctx, functional.At(l.points), !s.meanOnly, l.place); err != nil || s.meanOnly || s.withoutNoise {
		return l, means, variances, err
	}
	noise, err := m.noiseAt(l)
	for i := range noise {
		variances[i] += noise[i]
	}
	return l, means, variances, err
}

// freedom is the degrees of freedom of the predictive distribution under tails.
func (m *Model) freedom() float64 { return m.setup.spec.Tails.DOF + float64(m.posterior.Data().Len()) }

// quantile is the half-width, in sds, of an interval.
func (m *Model) quantile(level float64) float64 {
	if m.setup.spec.Tails != nil {
		return distuv.StudentsT{Sigma: 1, Nu: m.freedom()}.Quantile((1 + level) / 2)
	}
	return distuv.UnitNormal.Quantile((1 + level) / 2)
}

// intervals turns moments into a prediction on the fitted scale.
func (m *Model) intervals(means, variances []float64, s settings) *Prediction {
	p := &Prediction{Mean: means}
	if s.meanOnly {
		return p
	}
	p.SD, p.Lower, p.Upper = make([]float64, len(means)), make([]float64, len(means)), make([]float64, len(means))
	z, factor := m.quantile(s.level), m.varianceFactor()
	for i, mean := range means {
		p.SD[i] = math.Sqrt(factor * variances[i])
		p.Lower[i], p.Upper[i] = mean-z*p.SD[i], mean+z*p.SD[i]
	}
	return p
}

// values turns the moments of values into a prediction in the target's units, within any bounds on it.
func (m *Model) values(means, variances []float64, s settings) *Prediction {
	p := m.intervals(slices.Clone(means), variances, s)
	for _, column := range [][]float64{p.Mean, p.Lower, p.Upper} {
		for i, v := range column {
			column[i] = m.toTarget(v)
		}
	}
	for i := 0; m.setup.spec.logged() && i < len(p.SD); i++ {
		variance := p.SD[i] * p.SD[i]
		p.SD[i] = p.Mean[i] * math.Sqrt(math.Exp(variance)*math.Expm1(variance))
	}
	return p
}

// Slope returns the function's derivative by one input at each row of a table. On
// a date it is per day. Under a log transform it is the slope of the median.
func (m *Model) Slope(ctx context.Context, t *Table, input string, options ...Option) (p *Prediction, err error) {
	defer recovered(&err)
	ctx, s, err := settle(ctx, m.memory, options)
	derivative, notFound := m.setup.derivative([]string{input}, "the slope")
	if err = cmp.Or(err, notFound); err != nil {
		return nil, err
	}
	l, err := m.locate(t)
	if err != nil {
		return nil, err
	}
	points := l.points
	points.Derivative = derivative
	means, variances, err := m.moments(ctx, functional.At(points), !s.meanOnly, l.place)
	if err != nil {
		return nil, err
	}
	if m.setup.spec.logged() {
		logs, _, err := m.moments(ctx, functional.At(l.points), false, l.place)
		if err != nil {
			return nil, err
		}
		for i, log := range logs {
			if means[i] *= math.Exp(log); !s.meanOnly {
				variances[i] *= math.Exp(2 * log)
			}
		}
	}
	return l.spread(m.intervals(means, variances, s))
}

// Estimate returns values, derivatives and averages of the function itself, with
// their error bars. An average is refined until its variance settles to 1e-9, or
// it has 4,096 nodes.
func (m *Model) Estimate(ctx context.Context, quantities []Quantity, options ...Option) (p *Prediction, err error) {
	defer recovered(&err)
	ctx, s, err := settle(ctx, m.memory, options)
	if err = cmp.Or(err, refuse(m.setup.spec.logged(), "under transform: log an average is not linear in the fit; use Predict or Slope, or average the draws of Sample")); err != nil {
		return nil, err
	}
	set, _, err := m.setup.functionals(quantities, "quantity", m.posterior.Data().Kernel, finely)
	if err != nil {
		return nil, err
	}
	means, variances, err := m.moments(ctx, set, !s.meanOnly, func(i int, cause string) error { return fmt.Errorf("quantity %d: %s", i+1, cause) })
	if err != nil {
		return nil, err
	}
	return m.intervals(means, variances, s), nil
}
