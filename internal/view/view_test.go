package view

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/frame"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// viewOf fits y = f(x) under a spec.
func viewOf(t *testing.T, specText string, x []float64, f func(float64) float64) *View {
	t.Helper()
	spec, err := kernfit.ReadSpec(strings.NewReader(specText))
	must(t, err)
	y := make([]float64, len(x))
	for i := range x {
		y[i] = f(x[i])
	}
	rows := &kernfit.Table{Columns: []kernfit.Column{{Name: "x", Numbers: x}, {Name: "y", Numbers: y}}}
	model, err := kernfit.Fit(t.Context(), rows, spec)
	must(t, err)
	summary, err := model.Summary(t.Context())
	must(t, err)
	return New(model, summary, rows)
}

func wholeRange(v *View) Sweep {
	in := v.Inputs[0]
	return Sweep{Input: in, Low: in.Min, High: in.Max, Least: 60, Most: 240}
}

// A cycle that is too fast to draw must vanish from the line and stay in the band, wherever in the model it comes from.
func TestFastCyclesAreAveragedOut(t *testing.T) {
	const smooth, noise = "{gaussian: {length: 1e5, variance: 1e6}}", "\nnoise: {sd: 0.1}"
	const weekly = "kernel: {sum: [{periodic: {period: 7, length: 2, variance: 100}}, " + smooth + "]}" + noise
	const byFormula = "mean: 10 * sin(6.283185307179586 * x / 7)\nkernel: " + smooth + noise
	for _, c := range []struct {
		spec       string
		span, step float64
	}{
		{weekly, 5500, 1}, {weekly, 700, 1}, {weekly, 5500, 1e-3}, {weekly, 7 * 5999, 1}, {byFormula, 5500, 1},
	} {
		random, x := rand.New(rand.NewPCG(1, 2)), []float64{0, c.span}
		for range 150 {
			x = append(x, c.step*math.Round(random.Float64()*c.span/c.step))
		}
		trend := func(x float64) float64 { return 20 * x / c.span }
		v := viewOf(t, c.spec, x, func(x float64) float64 { return trend(x) + 10*math.Sin(2*math.Pi*x/7) })
		curves, err := v.Curves(t.Context(), wholeRange(v))
		must(t, err)
		curve, cycles := curves[0], curves[1:]
		for i, at := range curve.At {
			if want := trend(at); math.Abs(curve.Mean[i]-want) > 0.3 ||
				math.Abs(curve.Lower[i]-want+10) > 1 || math.Abs(curve.Upper[i]-want-10) > 1 {
				t.Fatalf("%v: at %g, %g in %g to %g; want %g ± 10", c, at, curve.Mean[i], curve.Lower[i],
					curve.Upper[i], want)
			}
		}
		if c.spec == weekly && (len(cycles) != 1 || slices.Max(cycles[0].Mean)-slices.Min(cycles[0].Mean) < 19) {
			t.Errorf("%v: want one week that swings by 20, got %v", c, cycles)
		}
	}
}

func TestACurveGetsThePointsThatItNeeds(t *testing.T) {
	for waves, points := range map[float64]int{1: 60, 20: 240} {
		f := func(x float64) float64 { return math.Sin(2 * math.Pi * waves * x) }
		const spec = "kernel: {gaussian: {length: 0.015, variance: 1}}\nnoise: {sd: 0.001}"
		v := viewOf(t, spec, Scale{}.Span(200, 0, 1), f)
		curve, err := v.Curve(t.Context(), wholeRange(v))
		if must(t, err); curve.Averaged || len(curve.At) != points {
			t.Errorf("%g waves get %d points, want %d", waves, len(curve.At), points)
		}
	}
}

func TestScaleThrough(t *testing.T) {
	for _, c := range []struct {
		low, middle, high float64
		want              Scale
	}{
		{0.01, 1, 100, Scale{Log: true}}, {0, 9, 99, Scale{Log: true, Shift: 1}},
		{1, 2, 4, Scale{}}, {0, 90, 100, Scale{}},
	} {
		if got := scaleThrough(c.low, c.middle, c.high); got != c.want {
			t.Errorf("%v: got %v", c, got)
		}
	}
}

func TestAnInputsAxisFollowsTheModel(t *testing.T) {
	const smooth = "\nkernel: {gaussian: {length: 300, variance: 1}}"
	even, decades := Scale{}.Span(30, 1, 1000), Scale{Log: true}.Span(30, 1, 1000)
	for _, c := range []struct {
		spec string
		x    []float64
		want Scale
	}{
		{"warps: {x: log}" + smooth, even, Scale{Log: true}},
		{"warps: {x: {power: {exponent: 0, shift: 10}}}" + smooth, even, Scale{Log: true, Shift: 9}},
		{"warps: {x: log}" + smooth, Scale{}.Span(30, 200, 900), Scale{}},
		{"warps: {x: none}" + smooth, decades, Scale{}},
		{smooth, decades, Scale{}},
		{"kernel: {additive: {knots: {x: [1, 10, 31.6227766, 100, 1000]}}}", decades, Scale{Log: true}},
	} {
		got := viewOf(t, c.spec+"\nnoise: 0.1", c.x, math.Log).Inputs[0].Axis
		if got.Log != c.want.Log || math.Abs(got.Shift-c.want.Shift) > 1e-6 {
			t.Errorf("%s: got %+v, want %+v", c.spec, got, c.want)
		}
	}
}

func TestTimesKeepTheirStepAndNotation(t *testing.T) {
	day := time.Date(2025, 3, 4, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		start    time.Time
		step     time.Duration
		notation Notation
	}{{day, 7 * 24 * time.Hour, Date}, {day, 12 * time.Hour, Moment}, {time.Unix(3600, 0), 15 * time.Minute, Clock}} {
		var column kernfit.Column
		for _, steps := range []int{0, 3, 10, 80} {
			column.Times = append(column.Times, c.start.Add(time.Duration(steps)*c.step))
		}
		days := func(row int) float64 { return float64(column.Times[row].Unix()) / frame.SecondsPerDay }
		in := newInput(kernfit.Input{Field: kernfit.Field{Kind: kernfit.Temporal}, Min: days(0), Max: days(3)}, column)
		if in.Step != c.step.Seconds()/frame.SecondsPerDay || in.Notation() != c.notation {
			t.Errorf("%v: got a step of %g days, as a %s", c, in.Step, in.Notation())
		}
	}
}

func TestAnglesAreCutInTheirWidestGap(t *testing.T) {
	if got := unroll([]float64{350, 10, -30, 40}); !slices.Equal(got, []float64{350, 370, 330, 400}) {
		t.Errorf("got %v", got)
	}
}

func TestACountOfZeroLiesNextToOne(t *testing.T) {
	const spec = "noise: {distribution: poisson}\nkernel: {gaussian: {length: 9, variance: 9}}"
	v := viewOf(t, spec, Scale{}.Span(40, -2, 5), func(x float64) float64 { return math.Floor(math.Exp(x)) })
	if !v.Scale.Log || math.Abs(v.Scale.Shift-1) > 0.1 {
		t.Errorf("the scale is %+v", v.Scale)
	}
}
