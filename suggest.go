package kernfit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/search"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// Aim is what a [Goal] wants of the target.
type Aim int

// The aims.
const (
	Maximize Aim = iota + 1
	Minimize
	Hit // the goal's Value
)

// Goal tells [Model.Suggest] what to look for, and where.
type Goal struct {
	Aim   Aim
	Value float64
	Region
	// Sums may lie one inside another, but not overlap in part.
	Sums []Sum
	// Explore, if above 0, asks for so many experiments to make next, in place of the best settings known.
	Explore int
}

// Sum makes some inputs add up to a total, as the shares of a mixture do.
type Sum struct {
	Inputs []string
	Total  float64
}

// Suggestion is a table of settings, with the prediction at each row.
type Suggestion struct {
	Settings *Table
	Prediction
	// Missed says that no settings in the region hit the goal's value.
	Missed bool
	// Notes tell what calls for care, a sentence each.
	Notes []string
}

// mostExperiments is the limit on one batch.
const mostExperiments = 100

// Suggest returns the settings that best meet a goal. It charges each for the
// variance of its prediction, so it prefers those that the data support. To
// explore, it seeks the greatest expected improvement. The same [Seed] gives the same answer.
func (m *Model) Suggest(ctx context.Context, goal Goal, options ...Option) (suggestion *Suggestion, err error) {
	defer recovered(&err)
	ctx, s, err := settle(ctx, m.memory, options)
	if err = cmp.Or(err, m.checkGoal(goal)); err != nil {
		return nil, err
	}
	space, err := m.searchSpace(goal)
	if err != nil {
		return nil, err
	}
	var (
		best   search.Result
		points [][]float64
	)
	task := m.searchTask(progress.Mute(ctx), goal, space, s.seed)
	if goal.Explore > 0 {
		points, err = task.Explore(goal.Explore, progress.Stage(ctx, "choosing experiments"))
	} else if best, err = task.Best(); err == nil {
		points = append(points, best.X)
	}
	if errors.Is(err, search.ErrNowhere) {
		return nil, fmt.Errorf("%w; choose a region in which the spec's mean and trend are finite", err)
	} else if err != nil {
		return nil, err
	}
	suggestion = &Suggestion{Settings: m.tabulate(pointsAt(points).Column), Missed: best.Missed}
	suggestion.Settings.Name = "the suggested settings"
	prediction, err := m.Predict(ctx, suggestion.Settings, options...)
	if err != nil {
		return nil, err
	}
	suggestion.Prediction = *prediction
	if len(points) < goal.Explore {
		suggestion.note("the region has room for only %d of the %d distinct experiments", len(points), goal.Explore)
	} else if goal.Explore == 0 {
		err = m.qualify(suggestion, goal, task, best)
	}
	return suggestion, err
}

func (s *Suggestion) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (m *Model) checkGoal(goal Goal) error {
	return cmp.Or(
		refuse(goal.Aim < Maximize || goal.Aim > Hit, "the goal needs an aim: Maximize, Minimize or Hit"),
		refuse(goal.Aim == Hit && !(math.Abs(goal.Value) <= maxSize), "the value to hit is %g, and must be a finite number within 1e100", goal.Value),
		refuse(goal.Aim == Hit && goal.Value <= 0 && m.setup.spec.logged(), "under transform: log every prediction is above 0, so none can hit %g", goal.Value),
		refuse(goal.Explore < 0 || goal.Explore > mostExperiments, "a batch has from 1 to %d experiments, and not %d", mostExperiments, goal.Explore),
	)
}

// searchSpace is the goal's region, within any operator's box, cut by its sums.
func (m *Model) searchSpace(goal Goal) (space search.Space, err error) {
	low, high, err := m.bounds(goal.Region)
	if err != nil {
		return space, err
	}
	for c, in := range m.setup.schema.Inputs {
		axis := search.Axis{Low: low[c], High: high[c], Categorical: in.Kind == Categorical}
		if in.Unused {
			axis = search.Axis{}
		} else if in.Kind == Temporal {
			axis.Step = m.timeStep(c)
		}
		space.Axes = append(space.Axes, axis)
	}
	for _, leaf := range m.setup.spec.Kernel.leaves() {
		for _, name := range sortedKeys(leaf.Box) {
			if c, box := names.Index(name, m.setup.schema.inputNames()), leaf.Box[name]; c >= 0 && !m.setup.schema.Inputs[c].Unused {
				axis := &space.Axes[c]
				if axis.Low, axis.High = max(axis.Low, box[0]), min(axis.High, box[1]); axis.Low > axis.High {
					return space, fmt.Errorf("the settings of %s lie outside the kernel's box [%g, %g]", name, box[0], box[1])
				}
			}
		}
	}
	return space, m.addSums(&space, goal.Sums)
}

// timeStep is a day for an input whose rows are all whole dates, and otherwise a second.
func (m *Model) timeStep(c int) float64 {
	if m.rows.Len > 0 && !slices.ContainsFunc(m.rows.Column(c), func(day float64) bool { return day != math.Floor(day) }) {
		return 1
	}
	return 1.0 / secondsPerDay
}

// addSums makes sums disjoint, by taking each out of any that contains it, and checks that they can be met.
func (m *Model) addSums(space *search.Space, sums []Sum) error {
	for _, given := range slices.SortedStableFunc(slices.Values(sums), func(a, b Sum) int { return len(a.Inputs) - len(b.Inputs) }) {
		title := "the sum of " + strings.Join(given.Inputs, ", ")
		members, err := m.sumMembers(given, title)
		if err != nil {
			return err
		}
		taken := 0.0
		for _, inner := range space.Sums {
			rest := slices.DeleteFunc(slices.Clone(members), func(c int) bool { return slices.Contains(inner.Members, c) })
			if shared := len(members) - len(rest); shared == len(inner.Members) {
				members, taken = rest, taken+inner.Total
			} else if shared > 0 {
				return fmt.Errorf("%s overlaps another sum in part; two sums must be apart, or one inside the other", title)
			}
		}
		least, most := space.Reach(members)
		least, most = least+taken, most+taken
		if rounding := 1e-14 * math.Abs(given.Total); given.Total < least-rounding || given.Total > most+rounding {
			return fmt.Errorf("%s cannot be %g: within the ranges it runs from %.10g to %.10g; change the total, or widen a range", title, given.Total, least, most)
		}
		if len(members) > 0 {
			space.Sums = append(space.Sums, search.Sum{Members: members, Total: given.Total - taken})
		}
	}
	return nil
}

func (m *Model) sumMembers(sum Sum, title string) (members []int, err error) {
	for _, name := range sum.Inputs {
		c, err := m.setup.schema.input(name, "sum")
		if err != nil {
			return nil, err
		}
		in := m.setup.schema.Inputs[c]
		if err := cmp.Or(
			refuse(in.Unused, "%s: the model does not use %s; leave it out, and take its amount off the total", title, name),
			refuse(in.Kind != Numeric, "%s: %s is not a number, so cannot be added", title, name),
			refuse(slices.Contains(members, c), "%s names %s twice", title, name),
		); err != nil {
			return nil, err
		}
		members = append(members, c)
	}
	return members, cmp.Or(refuse(len(members) == 0, "a sum needs some inputs"), refuse(!finite(sum.Total), "%s needs a finite total, and not %g", title, sum.Total))
}

// searchTask states a goal on the fitted scale.
func (m *Model) searchTask(ctx context.Context, goal Goal, space search.Space, seed uint64) *search.Task {
	f, points := fittedFunction{ctx, m, m.varianceFactor()}, m.rows.points()
	if goal.Explore > 0 {
		// One surprise among few rows can widen every interval tenfold, which would send each experiment to a corner.
		f.factor = min(f.factor, m.record.Scale)
	}
	task := &search.Task{
		Model: f, Space: space, Seed: seed, Cost: m.predictionCost(),
		Sign: map[Aim]float64{Maximize: 1, Minimize: -1}[goal.Aim], Value: f.fromTarget(goal.Value),
		Row:   func(i int) []float64 { return functional.Point(points, i) },
		Noise: f.factor * m.newNoise(),
	}
	for i := range m.rows.Len {
		task.Measured = append(task.Measured, f.fromTarget(m.rows.other(0)[i]))
	}
	// A model of facts alone has no rows to take a spread from.
	task.Spread = 1
	for _, values := range [][]float64{m.posterior.Data().Values, task.Measured} {
		if len(values) > 1 && slices.Min(values) < slices.Max(values) {
			task.Spread = stat.StdDev(values, nil)
		}
	}
	return task
}

// predictionCost is roughly the number of multiplications behind one mean and variance.
func (m *Model) predictionCost() float64 {
	units, perInput := 3000.0, 1.0 // about as costly as a prediction from neighbors
	if network := m.posterior.Network(); network != nil {
		units = float64(network.Units.Len)
	}
	if m.setup.boxed {
		perInput = 1e5 // each value of the kernel sums a series at each node of an integral
	}
	return units * (units + perInput*float64(len(m.setup.dims)))
}

// qualify notes what a user should know before acting on the best settings.
func (m *Model) qualify(s *Suggestion, goal Goal, task *search.Task, best search.Result) error {
	if s.Missed {
		s.note("no settings within the ranges give %s = %g; the nearest that the data support give %.6g", m.Target(), goal.Value, s.Mean[0])
	}
	if best.Forgone {
		s.note("the model predicts better at settings that the data support less; explore to test those")
	}
	if ends := m.atEnds(task.Space, best.X); len(ends) > 0 && (goal.Aim != Hit || s.Missed) {
		s.note("a wider range might do better, since these are at an end of theirs: %s", strings.Join(ends, ", "))
	}
	means, variances, err := task.Model.Predict([][]float64{best.X}, true)
	switch {
	case err != nil || m.rows.Len == 0:
	case math.Sqrt(variances[0]) > task.Spread/2:
		s.note("the data say little about these settings; measure them before you rely on them")
	case max(slices.Min(task.Measured)-means[0], means[0]-slices.Max(task.Measured)) > task.Spread/4:
		s.note("the prediction lies beyond the measured values, %.6g to %.6g; measure it before you rely on it", slices.Min(m.rows.other(0)), slices.Max(m.rows.other(0)))
	}
	return err
}

// atEnds names the inputs that range, and are at an end of their range.
func (m *Model) atEnds(space search.Space, x []float64) (ends []string) {
	for c, axis := range space.Axes {
		switch name := m.setup.schema.Inputs[c].Name; {
		case axis.Categorical || axis.Low == axis.High:
		case x[c] == axis.Low:
			ends = append(ends, name+" (lowest)")
		case x[c] == axis.High:
			ends = append(ends, name+" (highest)")
		}
	}
	if len(ends) > mostListed {
		return append(ends[:mostListed], fmt.Sprint("and ", len(ends)-mostListed, " more"))
	}
	return ends
}

// fittedFunction is a model's function on the fitted scale, as a [search.Model].
type fittedFunction struct {
	ctx context.Context
	*Model
	factor float64 // on the posterior's variances
}

func pointsAt(list [][]float64) kernel.Points {
	points := functional.NewPoints(len(list), len(list[0]))
	for c := range points.Dim {
		for i, x := range list {
			points.Column(c)[i] = x[c]
		}
	}
	return points
}

func (f fittedFunction) fromTarget(v float64) float64 {
	if f.setup.spec.logged() {
		return math.Log(v)
	}
	return v
}

func (f fittedFunction) Predict(points [][]float64, withVariance bool) (means, variances []float64, err error) {
	q, defined := f.setup.prior.Quantities(functional.At(pointsAt(points))), problem.Span(0, len(points))
	if i, _ := q.NotFinite(); i >= 0 {
		defined = slices.DeleteFunc(defined, func(i int) bool { bad, _ := q.Slice(i, i+1).NotFinite(); return bad >= 0 })
		q = q.Subset(defined)
	}
	means, variances = slices.Repeat([]float64{math.NaN()}, len(points)), make([]float64, len(points))
	if len(defined) == 0 {
		return means, variances, f.ctx.Err()
	}
	mean, variance, err := f.posterior.Predict(f.ctx, q, withVariance)
	if err != nil {
		return nil, nil, err
	}
	for k, i := range defined {
		if means[i] = mean[k]; q.Offset != nil {
			means[i] += q.Offset[k]
		}
		if f.setup.spec.Shape != nil { // the trip keeps it within any bounds
			means[i] = f.fromTarget(f.toTarget(means[i]))
		}
		if withVariance {
			variances[i] = f.factor * max(variance[k], 0)
		}
	}
	return means, variances, nil
}

func (f fittedFunction) Covariance(points [][]float64) (dense.Matrix, error) {
	covariance, err := f.posterior.Covariance(f.ctx, f.setup.prior.Quantities(functional.At(pointsAt(points))))
	simd.Scale(covariance.Data, f.factor)
	return covariance, err
}
