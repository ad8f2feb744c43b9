package kernfit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit"
)

// world draws one row: its inputs x1, x2 and so on, its target y, and the true mean of that target.
type world func(rng *rand.Rand) (x []float64, y, mean float64)

// survey is some rows of a world.
type survey struct {
	*kernfit.Table
	y, means []float64
}

func (w world) survey(seed uint64, n int) (s survey) {
	rng := seeded(seed)
	s.Table = &kernfit.Table{}
	for range n {
		x, y, mean := w(rng)
		for c, v := range x {
			if c == len(s.Columns) {
				s.Columns = append(s.Columns, kernfit.Column{Name: fmt.Sprint("x", c+1)})
			}
			s.Columns[c].Numbers = append(s.Columns[c].Numbers, v)
		}
		s.y, s.means = append(s.y, y), append(s.means, mean)
	}
	s.Columns = append(s.Columns, kernfit.Column{Name: "y", Numbers: s.y})
	return s
}

func (s survey) fit(yaml string) *kernfit.Model {
	return must(kernfit.Fit(background, s.Table, specOf(yaml)))
}

func (s survey) predict(m *kernfit.Model) *kernfit.Prediction {
	return must(m.Predict(background, s.Table))
}

// coverage is the share of some rows that lie in their intervals.
func (s survey) coverage(p *kernfit.Prediction, counts func(i int) bool) float64 {
	inside, count := 0.0, 0.0
	for i, y := range s.y {
		if !counts(i) {
			continue
		}
		if count++; y >= p.Lower[i] && y <= p.Upper[i] {
			inside++
		}
	}
	return inside / count
}

func everyRow(int) bool { return true }

func between(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if !(got >= low && got <= high) {
		t.Errorf("%s is %.4g, want %g to %g", what, got, low, high)
	}
}

func choices(m *kernfit.Model) string {
	return strings.Join(must(m.Summary(background)).Choices, "\n")
}

// choice is something that the default decides: the words that tell it, those
// that the learned spec then has, and the YAML that turns it off, if any does.
type choice struct{ told, learned, off string }

// judge fits the default to some rows, under what is given, and checks its error on others
// and all that holds of any choice. It returns the model, and its predictions of those others.
func (c choice) judge(
	t *testing.T, rows, unseen survey, given string, rms float64,
) (*kernfit.Model, *kernfit.Prediction) {
	t.Helper()
	m := rows.fit(given)
	p, text := unseen.predict(m), m.Spec().String()
	between(t, "the error", rmse(p.Mean, unseen.means), 0, rms)
	mentions(t, choices(m), c.told)
	mentions(t, text, c.learned)
	copies := map[string]*kernfit.Model{"the saved model": reloaded(m), "the learned spec": rows.fit(text)}
	for what, again := range copies {
		q := unseen.predict(again)
		near(t, what, slices.Concat(q.Mean, q.SD), slices.Concat(p.Mean, p.SD), 1e-4*floats.Max(p.SD))
	}
	if c.off == "" {
		return m, p
	}
	if told := choices(rows.fit(given + "\n" + c.off)); strings.Contains(told, c.told) {
		t.Errorf("under %s, the default still says %q", c.off, told)
	}
	return m, p
}

// ownCore marks a test that fits the default several times, and can do so beside others.
func ownCore(t *testing.T) {
	t.Helper()
	long(t)
	t.Parallel()
}

func TestDefaultUsesRowsWithBlanksUnderAnyKernel(t *testing.T) {
	ownCore(t)
	w := world(func(rng *rand.Rand) ([]float64, float64, float64) {
		a, b := rng.NormFloat64(), rng.NormFloat64()
		x, y := []float64{a, 0.8*a + 0.6*b}, 1.8*a+0.6*b+0.1*rng.NormFloat64()
		if rng.Float64() < 0.25 {
			return []float64{a, math.NaN()}, y, 1.8 * a
		}
		return x, y, x[0] + x[1]
	})
	rows, unseen := w.survey(1, 80), w.survey(2, 300)
	blank := func(i int) bool { return math.IsNaN(unseen.Columns[1].Numbers[i]) }
	for _, given := range []string{"", "kernel: gaussian"} {
		m, p := choice{told: "blanks in", learned: "blanks:"}.judge(t, rows, unseen, given, 0.25)
		between(t, "the number of rows", float64(m.Rows()), 80, 80)
		between(t, "the coverage of rows with a blank", unseen.coverage(p, blank), 0.85, 1)
		sds := map[bool][]float64{}
		for i, sd := range p.SD {
			sds[blank(i)] = append(sds[blank(i)], sd)
		}
		between(t, "the sd with a blank", stat.Mean(sds[true], nil), 0.4, 0.9)
		between(t, "the sd with none", stat.Mean(sds[false], nil), 0.07, 0.2)
	}
}

func TestDefaultReadsADoseOverDecades(t *testing.T) {
	ownCore(t)
	w := world(func(rng *rand.Rand) ([]float64, float64, float64) {
		decades := 6 * rng.Float64()
		f := math.Sin(1.5 * decades)
		return []float64{math.Pow(10, decades-3)}, f + 0.1*rng.NormFloat64(), f
	})
	c := choice{"x1 is read on a scale like the logarithm", "exponent:", "warps: {x1: none}"}
	c.judge(t, w.survey(1, 60), w.survey(2, 200), "", 0.15)
}

func TestDefaultGivesTheTrueMeanOfASkewedTarget(t *testing.T) {
	ownCore(t)
	w := world(func(rng *rand.Rand) ([]float64, float64, float64) {
		x := rng.Float64()
		return []float64{x}, math.Exp(3*x + 0.5*rng.NormFloat64()), math.Exp(3*x + 0.125)
	})
	unseen := w.survey(2, 400)
	m, p := choice{"y is fitted on", "transform: power", "transform: none"}.judge(t, w.survey(1, 100), unseen, "", 2)
	between(t, "the mean over the median", floats.Sum(p.Mean)/floats.Sum(p.Median), 1.04, 1.25)
	for _, high := range []bool{false, true} {
		half := func(i int) bool { return unseen.means[i] > 5 == high }
		between(t, "the coverage of a half", unseen.coverage(p, half), 0.88, 1)
	}
	far := &kernfit.Table{Columns: []kernfit.Column{{Name: "x1", Numbers: []float64{3}}}}
	between(t, "the mean far from the data", must(m.Predict(background, far)).Mean[0], 0, 1000)
}

// clipped is 3x - 1.5 with noise of sd 0.3, held from 0 to a ceiling.
func clipped(ceiling float64) world {
	excess := func(over float64) float64 { // the mean of what lies above a level
		return over*distuv.UnitNormal.CDF(over/0.3) + 0.3*distuv.UnitNormal.Prob(over/0.3)
	}
	return func(rng *rand.Rand) ([]float64, float64, float64) {
		x := rng.Float64()
		f := 3*x - 1.5
		return []float64{x}, min(max(f+0.3*rng.NormFloat64(), 0), ceiling), excess(f) - excess(f-ceiling)
	}
}

func TestDefaultKeepsMeansIntervalsAndDrawsInBounds(t *testing.T) {
	ownCore(t)
	unseen := clipped(1).survey(2, 200)
	c := choice{"y stays from 0 to 1, and often lies on a bound", "censor: true", "bounds: {}"}
	m, p := c.judge(t, clipped(1).survey(1, 80), unseen, "", 0.08)
	between(t, "the coverage", unseen.coverage(p, everyRow), 0.9, 1)
	all := slices.Concat(append(must(m.Sample(background, unseen.Table, 5)), p.Mean, p.Lower, p.Upper)...)
	near(t, "the range of all answers", []float64{floats.Min(all), floats.Max(all)}, []float64{0, 1}, 0)
}

func TestDefaultDoesNotTakeNoiseForSignalAmongManyZeros(t *testing.T) {
	ownCore(t)
	unseen := clipped(1e3).survey(9, 300)
	for seed := range uint64(3) {
		p := unseen.predict(clipped(1e3).survey(seed, 150).fit(""))
		between(t, "the error", rmse(p.Mean, unseen.means), 0, 0.1)
		between(t, "the coverage", unseen.coverage(p, everyRow), 0.92, 1)
	}
}

func TestDefaultFindsCounts(t *testing.T) {
	ownCore(t)
	w := world(func(rng *rand.Rand) ([]float64, float64, float64) {
		x := rng.Float64()
		rate := math.Exp(0.5 + 1.5*math.Sin(5*x))
		return []float64{x}, distuv.Poisson{Lambda: rate, Src: rng}.Rand(), rate
	})
	unseen := w.survey(2, 200)
	c := choice{
		told: "y is taken for a count", off: "noise: {distribution: gaussian}", learned: "distribution: poisson",
	}
	_, p := c.judge(t, w.survey(1, 100), unseen, "", 0.9)
	between(t, "the coverage", unseen.coverage(p, everyRow), 0.93, 1)
	noCount := func(y float64) bool { return y < 0 || y != math.Floor(y) }
	if slices.ContainsFunc(slices.Concat(p.Lower, p.Upper), noCount) {
		t.Error("an interval ends at no count")
	}
}

func TestDefaultGivesTheChanceOfAPass(t *testing.T) {
	ownCore(t)
	w := world(func(rng *rand.Rand) ([]float64, float64, float64) {
		x := rng.Float64()
		chance := distuv.UnitNormal.CDF(5*x - 2.5)
		return []float64{x}, math.Floor(chance + rng.Float64()), chance
	})
	rows, unseen := w.survey(1, 100), w.survey(2, 100)
	c := choice{"the chance that y is 1", "distribution: bernoulli", "noise: {distribution: gaussian}"}
	_, ofNumbers := c.judge(t, rows, unseen, "", 0.12)
	rows.Columns[1].Numbers = nil
	for _, y := range rows.y {
		rows.Columns[1].Labels = append(rows.Columns[1].Labels, []string{"fail", "pass"}[int(y)])
	}
	_, ofWords := choice{told: "the chance that y is pass", learned: "[fail, pass]"}.judge(t, rows, unseen, "", 0.12)
	near(t, "the chance of a word", ofWords.Mean, ofNumbers.Mean, 0.01)
	between(t, "the least bound", floats.Min(ofWords.Lower), 0, 0.1)
	between(t, "the greatest bound", floats.Max(ofWords.Upper), 0.9, 1)
}

func TestDefaultTakesALimitOfDetectionForABound(t *testing.T) {
	ownCore(t)
	w := world(func(rng *rand.Rand) ([]float64, float64, float64) {
		x := rng.Float64()
		return []float64{x}, 10 + 2*x + 0.2*rng.NormFloat64(), 10 + 2*x
	})
	rows := w.survey(1, 80)
	rows.Columns[1].Marks = make([]kernfit.Mark, len(rows.y))
	for i, y := range rows.y {
		if y < 10.7 {
			rows.y[i], rows.Columns[1].Marks[i] = 10.7, kernfit.Below
		}
	}
	// Taking the limit for the value would give an error of 0.24.
	choice{}.judge(t, rows, w.survey(2, 200), "", 0.15)
}

func TestDefaultFollowsUnevenNoise(t *testing.T) {
	ownCore(t)
	w := world(func(rng *rand.Rand) ([]float64, float64, float64) {
		x := rng.Float64()
		return []float64{x}, math.Sin(12*x) + 0.05*math.Pow(10, x)*rng.NormFloat64(), math.Sin(12 * x)
	})
	unseen := w.survey(2, 500)
	c := choice{"the noise varies with x1", "with: x1", "noise: {varies: []}"}
	_, p := c.judge(t, w.survey(1, 120), unseen, "", 0.16)
	x := unseen.Columns[0].Numbers
	between(t, "the coverage where it is noisy", unseen.coverage(p, func(i int) bool { return x[i] > 0.7 }), 0.86, 1)
	between(t, "the greatest sd over the least", p.SD[floats.MaxIdx(x)]/p.SD[floats.MinIdx(x)], 3, 20)
}

func TestIntervalsHoldWhereManyRowsShareOnePrediction(t *testing.T) {
	ownCore(t)
	for _, c := range []struct {
		rows int
		gap  float64
	}{{100, 0}, {450, 2}} {
		switched := world(func(rng *rand.Rand) ([]float64, float64, float64) {
			on := float64(rng.IntN(2))
			return []float64{on}, c.gap*on + rng.NormFloat64(), c.gap * on
		})
		for seed := range uint64(3) {
			fresh, m := switched.survey(99, 1000), switched.survey(seed, c.rows).fit("")
			between(t, "the coverage", fresh.coverage(fresh.predict(m), everyRow), 0.9, 0.99)
		}
	}
}

func TestDefaultFindsDiagonalBands(t *testing.T) {
	ownCore(t)
	sin, cos := math.Sincos(30 * math.Pi / 180)
	w := world(func(rng *rand.Rand) ([]float64, float64, float64) {
		x := []float64{rng.Float64(), rng.Float64()}
		f := math.Sin(14 * (cos*x[1] - sin*x[0]))
		return x, f + 0.1*rng.NormFloat64(), f
	})
	m, _ := choice{"bands run at", "degrees:", "rotation: {}"}.judge(t, w.survey(1, 70), w.survey(2, 200), "", 0.15)
	var degrees float64
	_, told, _ := strings.Cut(choices(m), "bands run at")
	must(fmt.Sscan(told, &degrees))
	between(t, "the angle", degrees, 24, 36)
}

// daily returns so many rows of f(day, x2), of which x1 is the date.
func daily(seed uint64, first, n int, f func(day, other float64) float64) survey {
	day, dates := first, []time.Time{}
	s := world(func(rng *rand.Rand) ([]float64, float64, float64) {
		day++
		dates = append(dates, time.Date(2021, 1, day, 0, 0, 0, 0, time.UTC))
		other := rng.Float64()
		return []float64{0, other}, f(float64(day), other) + 0.2*rng.NormFloat64(), f(float64(day), other)
	}).survey(seed, n)
	s.Columns[0] = kernfit.Column{Name: "x1", Times: dates}
	return s
}

func TestDefaultCarriesACycleOnBesideAnotherInput(t *testing.T) {
	ownCore(t)
	f := func(day, other float64) float64 { return math.Sin(2*math.Pi*day/11.3) + 2*other }
	c := choice{"a cycle repeats every 11.", "periodic", "kernel: matern"}
	c.judge(t, daily(1, 0, 90, f), daily(2, 90, 30, f), "", 0.25)
}

func TestDefaultTakesNoJumpForACycle(t *testing.T) {
	ownCore(t)
	f := func(day, other float64) float64 { return 3*math.Floor(day/55) + other }
	for seed := range uint64(2) {
		if m := daily(seed, 0, 90, f).fit(""); strings.Contains(m.Spec().String(), "periodic") {
			t.Errorf("a jump passes for a cycle: %s", choices(m))
		}
	}
}

func TestDefaultForecastsARandomWalkWithNoPullToItsMean(t *testing.T) {
	ownCore(t)
	const walks, rows, ahead = 12, 150, 30
	inYears := func(s survey) survey {
		years := kernfit.Column{Name: "year"}
		for _, day := range s.Columns[0].Times {
			years.Numbers = append(years.Numbers, 1800+float64(day.YearDay()))
		}
		return survey{Table: with(s.Table, years)}
	}
	for _, inputs := range []string{"x1", "x1, x2", "year"} {
		sds := make([]float64, walks)
		for seed := range sds {
			rng, level := seeded(uint64(100+seed)), 100.0
			s := daily(uint64(seed), 0, rows, func(_, other float64) float64 { return 3 * other })
			for i := range s.y {
				level += 5 * rng.NormFloat64()
				s.y[i] += level
			}
			later := inYears(daily(0, rows+ahead-1, 1, math.Max))
			sds[seed] = later.predict(inYears(s).fit("{target: y, inputs: [" + inputs + "]}")).SD[0]
		}
		between(t, inputs+": the sd over that of the walk", stat.Mean(sds, nil)/5/math.Sqrt(ahead), 0.9, 1.15)
	}
}

func TestDefaultDoesNotTakeNoiseForRoughness(t *testing.T) {
	ownCore(t)
	noisy := world(func(rng *rand.Rand) ([]float64, float64, float64) {
		x := []float64{rng.Float64(), rng.Float64(), rng.Float64()}
		mean := 3*math.Sin(4*x[0]) + 8*x[1]*x[2]
		return x, mean + 0.2*rng.NormFloat64(), mean
	})
	for seed := range uint64(16) {
		between(t, "the noise", must(noisy.survey(seed, 48).fit("").Summary(background)).NoiseSD, 0.06, 0.35)
	}
}

func TestAWarpIsNamedByHowFarItBends(t *testing.T) {
	ownCore(t)
	far := world(func(rng *rand.Rand) ([]float64, float64, float64) {
		x := 1 + 2*rng.Float64()
		mean := math.Sin(25 * math.Log(x))
		return []float64{x}, mean + 0.05*rng.NormFloat64(), mean
	})
	mentions(t, choices(far.survey(1, 150).fit("")), "x1 is read on a scale like the square root")
}
