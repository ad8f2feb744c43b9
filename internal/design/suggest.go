// Package design proposes settings: the best that a model knows, or the next to try.
package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/internal/search"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
)

// mostExperiments is the limit on one batch.
const mostExperiments = 100

// advisor answers goals for one model.
type advisor struct{ *model.Model }

// Suggest returns the settings that best meet a goal.
func Suggest(
	ctx context.Context, fitted *model.Model, goal spec.Goal, r model.Request, seed uint64,
) (suggestion *result.Suggestion, err error) {
	m := advisor{fitted}
	if err := m.checkGoal(goal); err != nil {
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
	task := m.searchTask(progress.Mute(ctx), goal, space, seed)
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
	suggestion = &result.Suggestion{Settings: m.Schema.Table(pointsAt(points).Column), Missed: best.Missed}
	suggestion.Settings.Name = "the suggested settings"
	prediction, err := m.Predict(ctx, suggestion.Settings, r)
	if err != nil {
		return nil, err
	}
	suggestion.Prediction = *prediction
	if len(points) < goal.Explore {
		note(suggestion, "the region has room for only %d of the %d distinct experiments", len(points), goal.Explore)
	} else if goal.Explore == 0 {
		err = m.qualify(suggestion, goal, task, best)
	}
	return suggestion, err
}

func note(s *result.Suggestion, format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (m advisor) checkGoal(goal spec.Goal) error {
	return cmp.Or(
		refuse(goal.Aim < spec.Maximize || goal.Aim > spec.Hit, "the goal needs an aim: to maximize, to minimize or to hit a value"),
		refuse(goal.Aim == spec.Hit && !(math.Abs(goal.Value) <= plan.LargestNumber), "the value to hit is %g, and must be a finite number within 1e100", goal.Value),
		refuse(goal.Aim == spec.Hit && !stats.Finite(m.FromTarget(goal.Value)), "under transform: log every prediction is above 0, so none can hit %g", goal.Value),
		refuse(goal.Explore < 0 || goal.Explore > mostExperiments, "a batch has from 1 to %d experiments, and not %d", mostExperiments, goal.Explore),
	)
}

// searchSpace is the goal's region, within any operator's box, cut by its sums.
func (m advisor) searchSpace(goal spec.Goal) (space search.Space, err error) {
	box, err := m.Schema.Box(goal.Region)
	if err != nil {
		return space, err
	}
	for c, in := range m.Schema.Inputs {
		axis := search.Axis{Low: box.Low[c], High: box.High[c], Categorical: in.Kind == frame.Categorical}
		if in.Unused {
			axis = search.Axis{}
		} else if in.Kind == frame.Temporal {
			axis.Step = m.timeStep(c)
		}
		space.Axes = append(space.Axes, axis)
	}
	for _, box := range m.Boxes() {
		axis := &space.Axes[box.Column]
		if axis.Low, axis.High = max(axis.Low, box.Low), min(axis.High, box.High); axis.Low > axis.High {
			return space, fault.Argument("the settings of %s lie outside the kernel's box [%g, %g]",
				m.Schema.Inputs[box.Column].Name, box.Low, box.High)
		}
	}
	return space, m.addSums(&space, goal.Sums)
}

// timeStep is a day for an input whose rows are all whole dates, and otherwise a second.
func (m advisor) timeStep(c int) float64 {
	if m.Rows.Len() > 0 && !slices.ContainsFunc(m.Rows.Inputs.Column(c), func(day float64) bool { return day != math.Floor(day) }) {
		return 1
	}
	return 1.0 / frame.SecondsPerDay
}

// addSums makes sums disjoint, by taking each out of any that contains it, and checks that they can be met.
func (m advisor) addSums(space *search.Space, sums []spec.Sum) error {
	for _, given := range slices.SortedStableFunc(slices.Values(sums), func(a, b spec.Sum) int { return len(a.Inputs) - len(b.Inputs) }) {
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

func (m advisor) sumMembers(sum spec.Sum, title string) (members []int, err error) {
	for _, name := range sum.Inputs {
		c, err := m.Schema.Input(name, "sum")
		if err != nil {
			return nil, err
		}
		in := m.Schema.Inputs[c]
		if err := cmp.Or(
			refuse(in.Unused, "%s: the model does not use %s; leave it out, and take its amount off the total", title, name),
			refuse(in.Kind != frame.Numeric, "%s: %s is not a number, so cannot be added", title, name),
			refuse(slices.Contains(members, c), "%s names %s twice", title, name),
		); err != nil {
			return nil, err
		}
		members = append(members, c)
	}
	return members, cmp.Or(refuse(len(members) == 0, "a sum needs some inputs"), refuse(!stats.Finite(sum.Total), "%s needs a finite total, and not %g", title, sum.Total))
}

// searchTask states a goal on the fitted scale.
func (m advisor) searchTask(ctx context.Context, goal spec.Goal, space search.Space, seed uint64) *search.Task {
	f, points := fittedFunction{ctx, m.Model, 1}, m.Rows.Inputs
	if goal.Explore > 0 {
		// One surprise among few rows can widen every interval tenfold, which would send each experiment to a corner.
		f.factor = 1 / math.Pow(max(m.Spec.Calibration.Factors().Function, 1), 2)
	}
	task := &search.Task{
		Model: f, Space: space, Seed: seed, Cost: m.predictionCost(),
		Sign: map[spec.Aim]float64{spec.Maximize: 1, spec.Minimize: -1}[goal.Aim], Value: f.FromTarget(goal.Value),
		Row:   func(i int) []float64 { return functional.Point(points, i) },
		Noise: f.factor * m.Noise(),
	}
	for i := range m.Rows.Len() {
		task.Measured = append(task.Measured, f.FromTarget(m.Rows.Targets()[i]))
	}
	// A model of facts alone has no rows to take a spread from.
	task.Spread = 1
	for _, values := range [][]float64{m.Posterior.Data().Values, task.Measured} {
		if len(values) > 1 && slices.Min(values) < slices.Max(values) {
			task.Spread = stat.StdDev(values, nil)
		}
	}
	return task
}

// predictionCost is roughly the number of multiplications behind one mean and variance.
func (m advisor) predictionCost() float64 {
	units, perInput := 3000.0, 1.0 // about as costly as a prediction from neighbors
	if network := m.Posterior.Network(); network != nil {
		units = float64(network.Units.Len)
	}
	if len(m.Boxes()) > 0 {
		perInput = 1e5 // each value of the kernel sums a series at each node of an integral
	}
	return units * (units + perInput*float64(len(m.Dimensions)))
}

// qualify notes what a user should know before acting on the best settings.
func (m advisor) qualify(s *result.Suggestion, goal spec.Goal, task *search.Task, best search.Result) error {
	if s.Missed {
		note(s, "no settings within the ranges give %s = %g; the nearest that the data support give %.6g", m.Target(), goal.Value, s.Mean[0])
	}
	if best.Forgone {
		note(s, "the model predicts better at settings that the data support less; explore to test those")
	}
	if ends := m.atEnds(task.Space, best.X); len(ends) > 0 && (goal.Aim != spec.Hit || s.Missed) {
		note(s, "a wider range might do better, since these are at an end of theirs: %s", strings.Join(ends, ", "))
	}
	means, variances, err := task.Model.Predict([][]float64{best.X}, true)
	switch {
	case err != nil || m.Rows.Len() == 0:
	case math.Sqrt(variances[0]) > task.Spread/2:
		note(s, "the data say little about these settings; measure them before you rely on them")
	case max(slices.Min(task.Measured)-means[0], means[0]-slices.Max(task.Measured)) > task.Spread/4:
		note(s, "the prediction lies beyond the measured values, %.6g to %.6g; measure it before you rely on it", slices.Min(m.Rows.Targets()), slices.Max(m.Rows.Targets()))
	}
	return err
}

// atEnds names the inputs that range, and are at an end of their range.
func (m advisor) atEnds(space search.Space, x []float64) (ends []string) {
	for c, axis := range space.Axes {
		switch name := m.Schema.Inputs[c].Name; {
		case axis.Categorical || axis.Low == axis.High:
		case x[c] == axis.Low:
			ends = append(ends, name+" (lowest)")
		case x[c] == axis.High:
			ends = append(ends, name+" (highest)")
		}
	}
	if len(ends) > prose.MostListed {
		return append(ends[:prose.MostListed], fmt.Sprint("and ", len(ends)-prose.MostListed, " more"))
	}
	return ends
}

// fittedFunction is a model's function on the fitted scale, as a [search.Model].
type fittedFunction struct {
	ctx context.Context
	*model.Model
	factor float64 // on the model's variances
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

func (f fittedFunction) Predict(points [][]float64, withVariance bool) (means, variances []float64, err error) {
	means, variances, err = f.Moments(f.ctx, functional.At(pointsAt(points)), withVariance, nil)
	simd.Scale(variances, f.factor)
	for i, mean := range means {
		if f.Spec.Shape != nil {
			means[i] = f.FromTarget(f.ToTarget(mean))
		}
	}
	return means, variances, err
}

func (f fittedFunction) Covariance(points [][]float64) (dense.Matrix, error) {
	covariance, err := f.Model.Covariance(f.ctx, functional.At(pointsAt(points)))
	simd.Scale(covariance.Data, f.factor)
	return covariance, err
}

func refuse(condition bool, format string, args ...any) error {
	if condition {
		return fault.Argument(format, args...)
	}
	return nil
}
