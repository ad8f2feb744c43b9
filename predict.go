package kernfit

import "context"

// Predict returns the prediction at each row of a table. By default its sd and
// interval are those of a new measurement.
func (m *Model) Predict(ctx context.Context, t *Table, options ...Option) (*Prediction, error) {
	ctx, one, s, err := m.begin(ctx, options, append([]string{"OverCell"}, chancing...)...)
	if err != nil {
		return nil, err
	}
	return one.Answer(ctx, t, s.Request, s.Question)
}

// HasMedian reports whether a [Prediction] has a Median, as it does wherever that can differ from the mean.
func (m *Model) HasMedian() bool { return m.first().HasMedian() }

// Mean returns the mean at one point, which has a coordinate for each of [Model.Inputs].
// It allocates nothing, unless the model has a warped or bounded target, slopes or means
// among its data, related targets, a Go function in a formula, or the neighbors solver.
func (m *Model) Mean(point []float64) (float64, error) {
	one, err := m.only()
	if err != nil {
		return 0, err
	}
	return one.Mean(point)
}

// Slope returns the derivative of the mean by one input, at each row of a table. On a date it is per day.
func (m *Model) Slope(ctx context.Context, t *Table, input string, options ...Option) (*Prediction, error) {
	ctx, one, s, err := m.begin(ctx, options, predicting...)
	if err != nil {
		return nil, err
	}
	return one.Slope(ctx, t, input, s.Request)
}

// Estimate returns values, derivatives and averages of the function itself, with
// their error bars. An average is refined until its variance settles to 1e-9, or
// it has 4,096 nodes.
func (m *Model) Estimate(ctx context.Context, quantities []Quantity, options ...Option) (*Prediction, error) {
	ctx, one, s, err := m.begin(ctx, options, predicting...)
	if err != nil {
		return nil, err
	}
	return one.Estimate(ctx, quantities, s.Request)
}

// Sample draws whole functions from the posterior, and returns each one's values
// at the rows of a table. They have no measurement noise, and obey any shape and bounds.
// Time and memory are linear in the rows. The same [Seed] gives the same draws.
func (m *Model) Sample(ctx context.Context, t *Table, draws int, options ...Option) ([][]float64, error) {
	ctx, one, s, err := m.begin(ctx, options)
	if err != nil {
		return nil, err
	}
	return one.Sample(ctx, t, draws, s.effort())
}

// Grid returns a table to predict at: every combination of so many evenly spaced
// settings of each input that ranges, and of every level of each category that is
// not held. The last input changes fastest. At 0 steps, it has about 10,000 rows.
func (m *Model) Grid(r Region, steps int) (*Table, error) { return m.schema().Grid(r, steps) }

// Average returns the quantity that is the function's mean over a region, for [Model.Estimate].
func (m *Model) Average(r Region) (Quantity, error) { return m.first().Schema.Average(r) }
