package view

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit"
)

const (
	// pointsPerCycle are the fewest that show a cycle's shape.
	pointsPerCycle = 12
	// fewestCycles must fit in a curve for one of them to be worth a chart of its own.
	fewestCycles = 6
)

// Sweep asks for the prediction as one input goes from Low to High, with the others held.
type Sweep struct {
	Input     *Input
	Held      Setting
	Low, High float64
	// Least and Most bound the points of a curve. Most is what the picture has room for.
	Least, Most int
	// Options say which interval the band is.
	Options []kernfit.Option
}

// Curve is a prediction along an input.
type Curve struct {
	At, Mean, Lower, Upper []float64
	// Averaged is set where the prediction swings faster than the picture can show. Mean is then its moving average,
	// and the band runs from the interval of each trough to that of each peak.
	Averaged bool
	// Stepped is set if At has every value that the input takes, and so nothing lies between the points.
	Stepped bool
	// Period is the length of the one cycle that the curve shows, or 0.
	Period float64
}

// Curve follows a sweep with as many points as its shape needs. If they would be too many, it gives the trend.
// Sampling a fast swing too thinly would draw a slow one that is not there.
func (v *View) Curve(ctx context.Context, s Sweep) (*Curve, error) {
	points := s.Least
	if len(s.Input.Periods) > 0 {
		points = max(points, int(min(pointsPerCycle*s.cycles(s.Input.Periods[0]), float64(s.Most+1))))
	}
	steps := s.steps(s.Most)
	for ; points <= s.Most && (steps == nil || points < len(steps)); points *= 2 {
		at := s.Input.Axis.Span(points, s.Low, s.High)
		smooth, err := v.smoothAt(ctx, s, at)
		if err != nil {
			return nil, err
		}
		if smooth {
			return v.CurveAt(ctx, s, at)
		}
	}
	if steps != nil && s.longestHidden() == 0 {
		curve, err := v.CurveAt(ctx, s, steps)
		if err != nil {
			return nil, err
		}
		curve.Stepped = true
		return curve, nil
	}
	return v.trend(ctx, s)
}

// Curves returns the sweep's curve, and then one period of each cycle that it holds many of. That period is the one
// in which the held setting lies.
func (v *View) Curves(ctx context.Context, s Sweep) ([]*Curve, error) {
	whole, err := v.Curve(ctx, s)
	if err != nil {
		return nil, err
	}
	curves := []*Curve{whole}
	for _, period := range s.Input.Periods {
		if s.cycles(period) < fewestCycles || period < 2*s.Input.Step {
			continue
		}
		one := s
		one.Low = s.Input.cycleStart(s.Held.Of(s.Input), period)
		one.High = one.Low + period - s.Input.Step/2 // the next step starts another
		curve, err := v.Curve(ctx, one)
		if err != nil {
			return nil, err
		}
		curve.Period = period
		curves = append(curves, curve)
	}
	return curves, nil
}

// cycleStart returns the start of the period that holds a coordinate. For times, that is by the calendar: a day
// starts at midnight, a week on Monday, and a year with January.
func (in *Input) cycleStart(coordinate, period float64) float64 {
	const firstMonday = 4
	origin := -in.Offset()
	if math.Round(period) == 7 && in.Kind == kernfit.Temporal {
		origin += firstMonday
	}
	if whole := math.Round(period); math.Abs(period-whole) < period/500 && in.Kind == kernfit.Numeric {
		period = whole // a learned period is never quite that of the calendar
	}
	return origin + period*math.Floor((coordinate-origin)/period+1e-9)
}

func (s Sweep) cycles(period float64) float64 { return (s.High - s.Low) / period }

// longestHidden returns the longest period that the picture has no room to show, or 0.
func (s Sweep) longestHidden() (longest float64) {
	for _, period := range s.Input.Periods {
		if pointsPerCycle*s.cycles(period) > float64(s.Most) {
			longest = period
		}
	}
	return longest
}

// steps lists the values that the input takes in the sweep, or returns nil if they are too many.
func (s Sweep) steps(most int) (all []float64) {
	const slack = 1e-6
	in := s.Input
	if in.Step == 0 {
		return nil
	}
	first, last := math.Ceil((s.Low-in.Min)/in.Step-slack), math.Floor((s.High-in.Min)/in.Step+slack)
	if last <= first || last-first >= float64(most) {
		return nil
	}
	for k := range int(last-first) + 1 {
		all = append(all, in.Min+(first+float64(k))*in.Step)
	}
	return all
}

func (v *View) meansAt(ctx context.Context, s Sweep, at []float64) ([]float64, error) {
	p, err := v.Predict(ctx, s.Held, Varied{s.Input: at}, kernfit.MeanOnly())
	if err != nil {
		return nil, err
	}
	return p.Mean, nil
}

// smoothAt reports whether straight lines through the predictions at some points pass close to those between them.
// The probes lie at uneven shares of each gap, so that no cycle can keep step with them.
func (v *View) smoothAt(ctx context.Context, s Sweep, at []float64) (bool, error) {
	share := func(gap int) float64 { return 0.2 + 0.6*math.Mod(float64(gap)*math.Phi, 1) }
	points := slices.Clone(at)
	for gap := range len(at) - 1 {
		points = append(points, at[gap]+share(gap)*(at[gap+1]-at[gap]))
	}
	means, err := v.meansAt(ctx, s, points)
	if err != nil {
		return false, err
	}
	least, _ := v.Supported()
	for i, mean := range means {
		means[i] = v.Scale.To(max(mean, least))
	}
	squares := 0.0
	for gap, probed := range means[len(at):] {
		miss := v.Scale.difference(probed, means[gap]) - share(gap)*v.Scale.difference(means[gap+1], means[gap])
		squares += miss * miss
	}
	height := v.Scale.To(v.High) - v.Scale.To(v.Low)
	visible := max(stat.StdDev(means, nil)/20, height/500, 1e-12*math.Abs(means[0]))
	return math.Sqrt(squares/float64(len(at)-1)) <= visible, nil
}

// CurveAt predicts at given coordinates of the sweep's input, such as its levels.
func (v *View) CurveAt(ctx context.Context, s Sweep, at []float64) (*Curve, error) {
	p, err := v.Predict(ctx, s.Held, Varied{s.Input: at}, s.Options...)
	if err != nil {
		return nil, err
	}
	return &Curve{At: at, Mean: p.Mean, Lower: p.Lower, Upper: p.Upper}, nil
}
