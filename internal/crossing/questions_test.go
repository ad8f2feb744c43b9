package crossing

import (
	"slices"

	"github.com/kernfit/kernfit"
)

func inputNames(m *kernfit.Model) (names []string) {
	for _, in := range m.Inputs() {
		names = append(names, in.Name)
	}
	return names
}

// along lets some inputs range, and holds every other.
func along(m *kernfit.Model, inputs ...string) kernfit.Region {
	r := kernfit.Region{At: setting(inputNames(m), 1), Over: map[string][2]any{}}
	for _, name := range inputs {
		delete(r.At, name)
		r.Over[name] = [2]any{0.3, 0.5}
	}
	return r
}

// meanOnly leaves out the rows' sds, which a bare point does not have.
func meanOnly(m *kernfit.Model) ([]float64, error) {
	bare := slices.DeleteFunc(slices.Clone(points.Columns), func(c kernfit.Column) bool { return c.Name == "sd" })
	return numbersOf(m.Predict(ctx, &kernfit.Table{Columns: bare}, kernfit.MeanOnly()))
}

func meanAtAPoint(m *kernfit.Model) (means []float64, err error) {
	for i := range points.Len() {
		var point []float64
		for _, in := range m.Inputs() {
			point = append(point, must(in.Coordinate(setting(inputNames(m), i)[in.Name])))
		}
		mean, err := m.Mean(point)
		if err != nil {
			return nil, err
		}
		means = append(means, mean)
	}
	return means, nil
}

func slope(m *kernfit.Model) ([]float64, error) {
	p, err := m.Slope(ctx, points, "x")
	if err != nil {
		return nil, err
	}
	return p.Mean, nil
}

// differences returns central differences of the mean along x.
func differences(m *kernfit.Model) ([]float64, error) {
	const step = 1e-4
	slopes := make([]float64, points.Len())
	for _, by := range []float64{-step, step} {
		moved := joined(&kernfit.Table{}, points)
		moved.Columns[0].Numbers = []float64{points.Columns[0].Numbers[0] + by, points.Columns[0].Numbers[1] + by}
		p, err := m.Predict(ctx, moved, kernfit.MeanOnly())
		if err != nil {
			return nil, err
		}
		for i, value := range p.Mean {
			slopes[i] += value / (2 * by)
		}
	}
	return slopes, nil
}

func average(m *kernfit.Model) ([]float64, error) {
	quantity, err := m.Average(along(m, "x"))
	if err != nil {
		return nil, err
	}
	return numbersOf(m.Estimate(ctx, []kernfit.Quantity{quantity}))
}

func overCell(m *kernfit.Model) ([]float64, error) {
	return numbersOf(m.Predict(ctx, points, kernfit.OverCell(map[string]float64{"x": 0.05})))
}

func ahead(m *kernfit.Model) ([]float64, error) {
	steps, err := m.Ahead(2, along(m, "x").At)
	if err != nil {
		return nil, err
	}
	return each(predictAt(steps))(m)
}

// drawsBelowQuartiles returns the shares of the draws at a point that lie below its predicted quartiles.
func drawsBelowQuartiles(m *kernfit.Model) ([]float64, error) {
	draws, err := m.Sample(ctx, points, 1000)
	if err != nil {
		return nil, err
	}
	p, shares := must(m.Predict(ctx, points, kernfit.WithoutNoise(), kernfit.Level(0.5))), []float64{0.25, 0.75}
	for k, quartile := range []float64{p.Lower[1], p.Upper[1]} {
		var below, atMost float64
		for _, draw := range draws {
			if draw[1] < quartile {
				below++
			}
			if draw[1] <= quartile {
				atMost++
			}
		}
		// Draws that pile up on a bound may count on either side of it.
		shares[k] = min(max(shares[k], below/float64(len(draws))), atMost/float64(len(draws)))
	}
	return shares, nil
}

func quartiles(*kernfit.Model) ([]float64, error) { return []float64{0.25, 0.75}, nil }

// Under one seed every solver integrates on the same points, so a few are enough.
var fewPoints = kernfit.MostPoints(16)

func propagate(m *kernfit.Model) ([]float64, error) {
	scatter := kernfit.Variation{Region: along(m, "x")}
	outcome, err := m.Propagate(ctx, scatter, kernfit.ChanceAbove(3.5), fewPoints)
	if err != nil {
		return nil, err
	}
	return append(must(numbersOf(&outcome.Prediction, nil)), outcome.Spread), nil
}

func sobol(m *kernfit.Model) (shares []float64, err error) {
	s, err := m.Sobol(ctx, kernfit.Variation{Region: along(m, "x", "z")}, fewPoints)
	if err != nil {
		return nil, err
	}
	for _, index := range s.Indices {
		shares = append(shares, index.First, index.Total)
	}
	return shares, nil
}

// designed predicts at a first design over the model's inputs.
func designed(m *kernfit.Model) ([]float64, error) {
	runs, err := kernfit.Design(ctx, kernfit.Plan{Runs: 2, Region: along(m, "x")})
	if err != nil {
		return nil, err
	}
	return each(predictAt(runs.Settings))(m)
}

func suggestions(m *kernfit.Model, goal kernfit.Goal) ([]float64, error) {
	goal.Aims, goal.Region = []kernfit.Objective{{Target: m.Target(), Aim: kernfit.Maximize}}, along(m, "x")
	s, err := m.Suggest(ctx, goal)
	if err != nil {
		return nil, err
	}
	return slices.Concat(s.Mean, s.SD, s.Chance), nil
}

func suggest(m *kernfit.Model) ([]float64, error) { return suggestions(m, kernfit.Goal{}) }

// explore picks a batch among a few settings, under a limit on the last target.
func explore(m *kernfit.Model) ([]float64, error) {
	limit := kernfit.Limit{Target: m.Targets()[len(m.Targets())-1], Relation: kernfit.AtLeast, Value: 0.2}
	steps := kernfit.Choices{Steps: map[string]float64{"x": 0.05}}
	return suggestions(m, kernfit.Goal{Explore: 2, Limits: []kernfit.Limit{limit}, Choices: steps})
}
