package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/view"
)

const (
	mostShares  = 12
	mostEffects = 24
	mostLevels  = 60
	// leastShare is what an input must carry to be drawn, where there are more than mostShares.
	leastShare = 0.005
)

// share is a bar of the chart of importance. Its Width is a percentage of the longest.
type share struct {
	Name, Percent string
	Width         float64
}

// notable lists up to so many inputs that are worth drawing.
func (s *study) notable(most int) []*view.Input {
	n := slices.IndexFunc(s.Inputs, func(in *view.Input) bool { return in.Share < leastShare })
	if n <= 0 || len(s.Inputs) <= mostShares {
		n = len(s.Inputs)
	}
	return first(s.Inputs, min(n, most))
}

func (s *study) shares() (bars []share) {
	if len(s.Inputs) < 2 || s.Inputs[0].Share == 0 || s.Trust() != view.Usable {
		return nil
	}
	if len(s.Inputs) == 2 && s.coordinates() != nil {
		return nil
	}
	notable, rest := s.notable(mostShares), 0.0
	for _, in := range s.Inputs[len(notable):] {
		rest += in.Share
	}
	bar := func(name string, part float64) share {
		return share{name, percent(part), 100 * part / max(s.Inputs[0].Share, rest)}
	}
	bars = each(notable, func(in *view.Input) share { return bar(inputName(in), in.Share) })
	if others := len(s.Inputs) - len(notable); others > 0 {
		bars = append(bars, bar(count(others, "other input"), rest))
	}
	return bars
}

// heldAt lists the typical settings.
func (s *study) heldAt() string {
	if len(s.Inputs) < 2 {
		return ""
	}
	named := each(first(s.Inputs, mostShares), func(in *view.Input) string {
		setting := cell(in, in.Typical)
		if in.Unit != "" && in.Notation() == "" {
			setting += "\u00a0" + clip(mostNameLetters, in.Unit)
		}
		return inputName(in) + "\u00a0=\u00a0" + setting
	})
	if len(named) < len(s.Inputs) {
		named = append(named, fmt.Sprintf("and %d more", len(s.Inputs)-len(named)))
	}
	return strings.Join(named, ", ")
}

// effects show what each input does while the others are held at their typical settings.
type effects struct {
	HeldAt  string
	HasRugs bool
	Charts  []*chart
	Levels  []levelTable
}

// sweep is over an input's range, with the band of the function itself, for a small chart.
func sweep(in *view.Input) view.Sweep {
	options := []kernfit.Option{kernfit.WithoutNoise()}
	return view.Sweep{Input: in, Low: in.Min, High: in.Max, Least: 80, Most: 320, Options: options}
}

// effects gives all its charts one axis of the target, so that their sizes compare.
func (s *study) effects(ctx context.Context) (*effects, error) {
	type part struct {
		in    *view.Input
		curve *view.Curve
	}
	var parts []part
	var ends [][]float64
	place := s.coordinates()
	for _, in := range s.notable(mostEffects) {
		if place != nil && place.has(in) { // the map shows these, and where they are unknown
			continue
		}
		curves, err := s.curvesOf(ctx, in)
		if err != nil {
			return nil, err
		}
		for _, curve := range curves {
			parts, ends = append(parts, part{in, curve}), append(ends, curve.Lower, curve.Upper)
		}
	}
	if len(parts) == 0 {
		return nil, nil
	}
	e, target := &effects{HeldAt: s.heldAt()}, s.targetAxis(s.title(), ends...)
	for _, p := range parts {
		if p.in.Kind == kernfit.Categorical {
			e.Levels = append(e.Levels, s.levelTable(p.in, p.curve, target))
		} else {
			e.HasRugs = e.HasRugs || len(view.Known(p.in.Values)) > 0
			e.Charts = append(e.Charts, s.effectChart(p.in, p.curve, target))
		}
	}
	return e, nil
}

// curvesOf returns an input's curve and its cycles, or the prediction at each of its most common levels.
func (s *study) curvesOf(ctx context.Context, in *view.Input) ([]*view.Curve, error) {
	if in.Ranges() {
		return s.Curves(ctx, sweep(in))
	}
	if len(in.Common) == 0 {
		return nil, nil
	}
	curve, err := s.CurveAt(ctx, sweep(in), first(in.Common, mostLevels))
	return []*view.Curve{curve}, err
}

const averagedCaption = "It swings too fast to draw, so the line is its moving average, and the band holds the swings."

func (s *study) effectChart(in *view.Input, curve *view.Curve, target axis) *chart {
	c := &chart{Title: inputName(in), X: inputAxis(in, in.Min, in.Max), Y: target}
	if curve.Period > 0 {
		low, high := extent(curve.At)
		name := "one cycle of " + datum(curve.Period, 100*curve.Period)
		if c.X = inputAxis(in, low, high); in.Kind == kernfit.Temporal {
			c.X, name = cycleAxis(in, low, high, curve.Period)
		}
		c.Title += ": " + name
	}
	if curve.Averaged {
		c.Caption = averagedCaption
	}
	c.band("", "", curve.At, curve.Lower, curve.Upper)
	s.meanLine(c, "", "", curve)
	if curve.Stepped && len(curve.At) <= 31 {
		c.dots("solid", "", curve.At, curve.Mean)
	}
	if curve.Period == 0 {
		c.rug(in.Values)
	}
	return c
}

// meanLine draws a curve of the function itself, dotted wherever it is no more than a guess.
func (s *study) meanLine(c *chart, class, label string, curve *view.Curve) {
	isGuess := func(i int) bool { return !curve.Averaged && s.Doubt(curve.Lower[i], curve.Upper[i]) > view.Guesswork }
	var sure, guessed strings.Builder
	for i := 1; i < len(curve.At); i++ {
		path := &sure
		if isGuess(i) {
			path = &guessed
		}
		if i == 1 || isGuess(i) != isGuess(i-1) {
			path.WriteString("M" + c.point(curve.At[i-1], curve.Mean[i-1]))
		}
		path.WriteString("L" + c.point(curve.At[i], curve.Mean[i]))
	}
	if sure.Len() > 0 {
		c.add("line "+class, label, sure.String())
	}
	if guessed.Len() > 0 {
		c.add("line guess", "a guess: no rows near", guessed.String())
	}
}

// levelTable has a row for each of a category's levels, the highest prediction first.
type levelTable struct {
	Title, Caption string
	Rows           []levelRow
}

// levelRow has a bar from Lower to Upper with a mark at Mean, as percentages of the effects' axis.
type levelRow struct {
	Name, Value, Interval string
	Count                 int
	Lower, Mean, Upper    float64
}

func (s *study) levelTable(in *view.Input, curve *view.Curve, target axis) levelTable {
	table := levelTable{Title: inputName(in)}
	if len(curve.At) < len(in.Levels) {
		table.Caption = fmt.Sprintf("The %d most common of %s.", len(curve.At), count(len(in.Levels), "level"))
	}
	counts := map[float64]int{}
	for _, code := range in.Values {
		counts[code]++
	}
	order := indices(len(curve.At))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(curve.Mean[b], curve.Mean[a]) })
	at := func(v float64) float64 { return 100 * min(max(target.place(v), 0), 1) }
	write := s.writer(curve.Lower, curve.Upper)
	for _, i := range order {
		table.Rows = append(table.Rows, levelRow{
			Name: cell(in, curve.At[i]), Count: counts[curve.At[i]],
			Value: write(curve.Mean[i]), Interval: write(curve.Lower[i]) + " to " + write(curve.Upper[i]),
			Lower: at(curve.Lower[i]), Mean: at(curve.Mean[i]), Upper: at(curve.Upper[i]),
		})
	}
	return table
}

// writer writes a column of predictions alike, as finely as their median interval warrants.
// On a logarithmic scale, each keeps three digits of its own.
func (s *study) writer(lower, upper []float64) func(float64) string {
	if s.IsChance() {
		return percent
	}
	widths := each(indices(len(lower)), func(i int) float64 { return upper[i] - lower[i] })
	width := max(quantile(widths, 0.5), (s.High-s.Low)/1e6)
	return func(v float64) string {
		switch {
		case s.Summary.Counts != nil && v == math.Round(v):
			return rounded(v, 0)
		case s.Scale.Log:
			return number(v, max(v, s.Scale.Shift))
		case s.Scale.Wraps:
			return number(view.Degrees(v), 3*width)
		}
		return number(v, 3*width)
	}
}
