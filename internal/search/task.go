package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/problem"
)

// Model is the posterior of a function.
type Model interface {
	// Predict returns means and, if asked, variances. Where there is no prediction, the mean is NaN and the variance 0.
	Predict(points [][]float64, withVariance bool) (means, variances []float64, err error)
	// Covariance returns the joint covariance at points that have a mean.
	Covariance(points [][]float64) (dense.Matrix, error)
}

// Task is a search for the greatest or least of a function, or for one of its values.
type Task struct {
	Model Model
	Space Space
	// Sign is 1 to maximize, -1 to minimize, and 0 to hit Value.
	Sign, Value float64
	// Measured holds the values of the model's rows, and Row returns a new copy of one's point.
	Measured []float64
	Row      func(i int) []float64
	// Spread is the sd of the measured values, and Noise the variance of a measurement's error.
	Spread, Noise float64
	// Cost is the number of multiplications that a prediction takes.
	Cost float64
	Seed uint64
}

// tolerance is the miss, as a share of the spread, that counts as a hit.
const tolerance = 1e-4

// merit says how good a value is.
func (t *Task) merit(value float64) float64 {
	if t.Sign == 0 {
		return -math.Abs(value - t.Value)
	}
	return t.Sign * value
}

// cautious returns the merit less a charge for doubt. In units of the spread, that
// is sd^2 + 25 max(sd - usual, 0)^2. So it hardly moves a well-sampled optimum, and
// outgrows any linear trend once a point is less sure than the rows themselves are.
func (t *Task) cautious(starts [][]float64) (objective, error) {
	usual, err := t.usualSD(starts)
	return t.scoring(true, func(mean, variance float64) float64 {
		excess := max(math.Sqrt(variance)-usual, 0)
		return t.merit(mean) - (variance+25*excess*excess)/t.Spread
	}), err
}

// usualSD is the sd that nine rows in ten are within. It is at least a tenth of the
// spread, and that of the surest start, since the space may lie far from all rows.
func (t *Task) usualSD(starts [][]float64) (float64, error) {
	if len(starts) == 0 {
		return t.Spread, nil
	}
	var rows [][]float64
	for _, i := range problem.Spaced(problem.Span(0, len(t.Measured)), 256) {
		rows = append(rows, t.Row(i))
	}
	_, variances, err := t.Model.Predict(slices.Concat(rows, starts), true)
	if err != nil {
		return 0, err
	}
	slices.Sort(variances[:len(rows)])
	return max(math.Sqrt(max(variances[len(rows)*9/10], slices.Min(variances[len(rows):]))), t.Spread/10), nil
}

// scoring makes an objective of a formula in the mean and variance.
func (t *Task) scoring(withVariance bool, score func(mean, variance float64) float64) objective {
	return func(points [][]float64) ([]float64, error) {
		means, variances, err := t.Model.Predict(points, withVariance)
		if !withVariance {
			variances = make([]float64, len(means))
		}
		for i, mean := range means {
			means[i] = score(mean, variances[i])
		}
		return means, err
	}
}

// begin returns an optimizer, and some rows moved into the space: the best ones in order, then a sample of the rest.
func (t *Task) begin() (o optimizer, starts [][]float64) {
	const affordable = 4e6
	o = optimizer{t.Space, rand.New(rand.NewPCG(t.Seed, 3)), min(affordable/t.Cost, 1)}
	order := problem.Span(0, len(t.Measured))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(t.merit(t.Measured[j]), t.merit(t.Measured[i])) })
	count := min(o.scaled(512, 64), len(order))
	for _, i := range slices.Concat(order[:count], problem.Spaced(order[count:], count)) {
		starts = append(starts, o.project(t.Row(i)))
	}
	return o, starts
}

// Result is the point that serves a task best among those that the data support.
type Result struct {
	X []float64
	// Missed says that no point has the task's value.
	Missed bool
	// Forgone says that the mean is much better at some point that the data support less.
	Forgone bool
}

// Best carries out the task.
func (t *Task) Best() (Result, error) {
	o, starts := t.begin()
	if t.Sign == 0 {
		if x, err := t.hit(o, starts); x != nil || err != nil {
			return Result{X: x}, err
		}
		if len(t.Measured) > 0 {
			// Against a vast miss, the differences between points would be lost to rounding.
			nearer := *t
			nearer.Value = Axis{Low: t.Measured[0] - 1e5*t.Spread, High: t.Measured[0] + 1e5*t.Spread}.clamp(t.Value)
			t = &nearer
			o, starts = t.begin()
		}
	}
	cautious, err := t.cautious(starts)
	if err != nil {
		return Result{}, err
	}
	best, err := o.maximize(cautious, starts)
	if err != nil {
		return Result{}, err
	}
	bold := t.scoring(false, func(mean, _ float64) float64 { return t.merit(mean) })
	merits, err := bold([][]float64{best.x})
	if err != nil {
		return Result{}, err
	}
	boldest, err := o.refine(bold, best.x)
	return Result{best.x, t.Sign == 0, boldest.score-merits[0] > t.Spread/10}, err
}

// hit returns the surest point whose mean is the value, or nil if it finds none. It
// starts from the least expected squared miss, and weighs the variance ever less.
func (t *Task) hit(o optimizer, starts [][]float64) ([]float64, error) {
	squaredMiss := func(weight float64) objective {
		return t.scoring(weight > 0, func(mean, variance float64) float64 { return -(mean-t.Value)*(mean-t.Value) - weight*variance })
	}
	// The surest points may lie under a peak that falls short, while a higher one is elsewhere.
	for _, weights := range [][]float64{{1, 0.02, 0}, {0, 0.02, 0}, {0}} {
		best, err := o.maximize(squaredMiss(weights[0]), starts)
		for _, weight := range weights[1:] {
			if err == nil {
				best, err = o.refine(squaredMiss(weight), best.x)
			}
		}
		if err != nil || math.Sqrt(-best.score) <= tolerance*t.Spread {
			return best.x, err
		}
	}
	return nil, nil
}
