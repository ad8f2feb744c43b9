package kernfit_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

func numbers(name string, values ...float64) kernfit.Column {
	return kernfit.Column{Name: name, Numbers: values}
}

func tableOf(columns ...kernfit.Column) *kernfit.Table { return &kernfit.Table{Columns: columns} }

func TestCategoriesBlanksAndLabels(t *testing.T) {
	x, y := measure(seeded(1), 90, 1, 0.01, wave)
	metal := kernfit.Column{Name: "Metal"}
	id := kernfit.Column{Name: "sample"}
	sparse := numbers("rare", slices.Repeat([]float64{math.NaN()}, 90)...)
	for i := range y {
		y[i] += []float64{0, 2, -1}[i%3]
		metal.Labels = append(metal.Labels, []string{"Steel", "tin", "zinc", "STEEL ", "tin.", "ｚｉｎｃ"}[i%6])
		id.Labels = append(id.Labels, fmt.Sprint("S-", i))
	}
	y[16], metal.Labels[36], sparse.Numbers[0], sparse.Numbers[1] = math.NaN(), "", 1, 2
	m := reloaded(must(kernfit.Fit(background, with(kernfit.Matrix(x, y), metal, id, sparse), kernfit.Spec{})))
	mentions(t, notes(m), "row 17", "left out sample", "rare, which is blank in 88")

	p := must(m.Predict(background, tableOf(numbers("X1", 0.3, 0.3, 0.3, math.NaN(), 9), kernfit.Column{
		Name: "metal", Labels: []string{"steel", "TIN", "gold", "tin", "tin"},
	})))
	near(t, "the levels", p.Mean[:2], []float64{math.Sin(1.8), math.Sin(1.8) + 2}, 0.02)
	if p.Warnings != (kernfit.Warnings{Incomplete: 1, Unseen: 1, Outside: 1}) || len(m.Inputs()[0].Levels) != 4 ||
		math.Abs(p.Mean[3]-2) > 0.5 || math.Abs(p.SD[3]-math.Sqrt(0.5)) > 0.2 || p.SD[2] < 10*p.SD[0] {
		t.Errorf("got %+v", p)
	}
	_, err := m.Predict(background, tableOf(numbers("x2", 0.3), kernfit.Column{Name: "metal", Labels: []string{"tin"}}))
	refused(t, err, `no column "x1"`, `"x2"`)
	updated := must(m.Update(background,
		tableOf(numbers("x1", 0.3), numbers("y", 5), kernfit.Column{Name: "metal", Labels: []string{"gold"}})))
	near(t, "a new level", must(updated.Predict(background,
		tableOf(numbers("x1", 0.3), kernfit.Column{Name: "metal", Labels: []string{"Gold"}}))).Mean, []float64{5}, 0.05)
}

func TestTheDefaultFindsCyclesInDates(t *testing.T) {
	long(t)
	for name, c := range map[string]struct{ step, period float64 }{
		"week": {1, 7}, "year": {9, 365.25}, "none": {3, 0},
	} {
		rng, start := seeded(2), time.Date(2021, 3, 1, 0, 0, 0, 0, time.FixedZone("east", 5*3600))
		dates, y := kernfit.Column{Name: "day"}, make([]float64, 200)
		for i := range y {
			day := c.step * float64(i)
			dates.Times = append(dates.Times, start.Add(time.Duration(day*24)*time.Hour))
			y[i] = float64(i)/100 + 0.05*rng.NormFloat64()
			if c.period > 0 {
				y[i] += math.Exp(math.Sin(2 * math.Pi * day / c.period))
			}
		}
		m := reloaded(must(kernfit.Fit(background,
			tableOf(kernfit.Column{Name: "day", Times: dates.Times[:160]}, numbers("y", y[:160]...)), kernfit.Spec{})))
		cycles := slices.DeleteFunc(m.Spec().Kernel.Parts,
			func(k kernfit.Kernel) bool { return k.Family != "periodic" })
		off := rmse(must(m.Predict(background, tableOf(dates))).Mean[160:], y[160:])
		if off > 0.1 || (c.period == 0) != (len(cycles) == 0) {
			t.Errorf("%s: the forecast is off by %g, with %d cycles", name, off, len(cycles))
		}
		days := must(kernfit.Fit(background, tableOf(dates, numbers("y", y...)),
			specOf("kernel: {gaussian: {length: 36h}}\nfacts: [{at: {day: 2030-01-01}, value: 7}]")))
		nearly(t, "36 hours", days.Spec().Kernel.Length.All.Value, 1.5, 0)
		nearly(t, "a fact at a date", must(reloaded(days).Mean([]float64{
			must(days.Inputs()[0].Coordinate("2030-01-01")),
		})), 7, 1e-9)
	}
}

func TestSphereMeasuresChordsInKilometers(t *testing.T) {
	m := must(kernfit.Fit(background, nil, specOf(`
sphere: {latitude: lat, longitude: lon}
kernel: {matern: {nu: 0.5, length: {position: 200}, variance: 1}}
trend: none
facts: [{at: {lat: 0, lon: 179.5}, value: 1}]`)))
	nearly(t, "the correlation across the date line", must(m.Mean([]float64{0, -179.5})),
		math.Exp(-2*6371.0088*math.Sin(math.Pi/360)/200), 1e-9)
	_, err := m.Predict(background, tableOf(numbers("lat", 120), numbers("lon", 3)))
	refused(t, err, "row 1", "latitude")
}

func TestLogTransformIsTheFitOfTheLogarithm(t *testing.T) {
	x, logs := measure(seeded(3), 30, 1, 0.1, wave)
	y := make([]float64, 30)
	for i := range y {
		y[i] = math.Exp(logs[i])
	}
	want := predict(fit(x, logs, fixed+"mean: x1"), x)
	got := predict(fit(x, y, fixed+"mean: exp(x1)\ntransform: log"), x)
	variance := want.SD[0] * want.SD[0]
	mean := math.Exp(want.Mean[0] + variance/2)
	near(t, "the median, bound, mean and sd", []float64{got.Median[0], got.Lower[0], got.Mean[0], got.SD[0]},
		[]float64{math.Exp(want.Mean[0]), math.Exp(want.Lower[0]), mean, mean * math.Sqrt(math.Expm1(variance))}, 1e-10)
}

func TestBadTablesAreRefusedWithThePlace(t *testing.T) {
	y, many := numbers("y", 1, 2, 3), kernfit.Column{Name: "code"}
	for i := range 700_000 {
		many.Labels = append(many.Labels, fmt.Sprint(i/3))
	}
	wide := mat.NewDense(2, 5000, nil)
	for words, table := range map[[2]string]*kernfit.Table{
		{"row 2", "finite"}:    tableOf(numbers("x", 1, math.Inf(1), 3), y),
		{`"x"`, "2 cells"}:     tableOf(numbers("x", 1, 2), y),
		{"two columns", `"y"`}: tableOf(y, y),
		{"row 3", "third word"}: tableOf(numbers("x", 1, 2, 3),
			kernfit.Column{Name: "y", Labels: []string{"a", "b", "c"}}),
		{"no input", "varies"}:   tableOf(numbers("x", 1, 1, 1), y),
		{"10000 levels", "code"}: tableOf(many, numbers("y", floats.Span(make([]float64, 700_000), 0, 1)...)),
		{"5001 columns", "5000"}: kernfit.Matrix(wide, []float64{1, 2}),
		{"no columns", ""}:       nil,
	} {
		_, err := kernfit.Fit(background, table, kernfit.Spec{})
		refused(t, err, words[:]...)
	}
	m := must(kernfit.Fit(background, tableOf(numbers("x", 1, 2, 3), y), kernfit.Spec{}))
	_, err := m.Mean([]float64{math.NaN()})
	refused(t, err, "finite")
	_, err = m.Predict(background, kernfit.Matrix(mat.NewDense(1, 2, nil), nil))
	refused(t, err, "2 columns")
}

func TestGridAndAverage(t *testing.T) {
	x, y := measure(seeded(4), 40, 2, 0.1, wave)
	m := fit(x, y, fixed)
	region := kernfit.Region{At: map[string]any{"x1": 0.5}, Over: map[string][2]any{"x2": {0.0005, 0.9995}}}
	grid := must(m.Grid(region, 1000))
	region.Over["x2"] = [2]any{0, 1}
	average := must(m.Estimate(background, []kernfit.Quantity{must(m.Average(region))}))
	nearly(t, "the average", average.Mean[0], floats.Sum(must(m.Predict(background, grid)).Mean)/1000, 1e-6)
	_, err := m.Grid(kernfit.Region{}, 5000)
	refused(t, err, "limit")
}
