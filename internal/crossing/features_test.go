package crossing

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

// feature is a change to the plain spec. A pair is applied in the order of the table.
type feature struct {
	// names holds the feature's name, then after each | another word by which a refusal may name it.
	names string
	apply func(s *kernfit.Spec)
}

var features = []feature{
	{"plain", func(*kernfit.Spec) {}},

	{"category|kind", func(s *kernfit.Spec) { s.Inputs = append(s.Inputs, "kind") }},
	{"date|day", func(s *kernfit.Spec) { s.Inputs = append(s.Inputs, "day") }},
	{"sphere", func(s *kernfit.Spec) {
		s.Inputs, s.Sphere = append(s.Inputs, "lat", "lon"), &kernfit.Sphere{Latitude: "lat", Longitude: "lon"}
	}},

	{"angles|angle|wind", func(s *kernfit.Spec) { s.Inputs, s.Angles = append(s.Inputs, "wind"), []string{"wind"} }},
	{"blanks|blank", func(s *kernfit.Spec) { s.Inputs = append(s.Inputs, "gaps") }},
	{"rotation", func(s *kernfit.Spec) {
		s.Rotation = &kernfit.Rotation{Inputs: []string{"x", "z"}, Degrees: []float64{30}}
	}},
	{"input warp|warp", func(s *kernfit.Spec) {
		s.Warps = map[string]kernfit.Warp{"z": {Family: "power", Numbers: map[string]kernfit.Number{
			"exponent": kernfit.Fixed(0.5), "shift": kernfit.Fixed(1),
		}}}
	}},

	{"learned", func(s *kernfit.Spec) { s.Kernel.Variance = kernfit.Number{} }},
	{"default kernel|kernel", func(s *kernfit.Spec) { s.Kernel = nil }},
	{"spline|cubic", func(s *kernfit.Spec) { s.Kernel, s.Trend = fixedKernel("cubic"), kernfit.Trend{"linear"} }},
	{"product", func(s *kernfit.Spec) {
		s.Kernel = &kernfit.Kernel{Family: "product", Parts: []kernfit.Kernel{*matern(), *fixedKernel("gaussian")}}
	}},
	{"trend", func(s *kernfit.Spec) { s.Trend = kernfit.Trend{"linear"} }},
	{"mean", func(s *kernfit.Spec) { s.Mean = "0.3 + x^2/2" }},
	{"parameters|parameter", func(s *kernfit.Spec) {
		s.Mean, s.Parameters = "0.3 * exp(rate * x)", map[string]kernfit.Parameter{"rate": {Max: new(1.0)}}
	}},
	{"log|transform|warp", func(s *kernfit.Spec) { s.Transform = "log" }},
	{"bounds|bound", func(s *kernfit.Spec) {
		s.Target, s.Bounds = "capped", &kernfit.Bounds{Max: new(ceiling), Censor: true}
	}},
	{"density", func(s *kernfit.Spec) { s.Density = &kernfit.Density{} }},
	{"tails", func(s *kernfit.Spec) { s.Tails = &kernfit.Tails{DOF: 4} }},
	{"shape", func(s *kernfit.Spec) { s.Shape = &kernfit.Shape{Increasing: []string{"x"}} }},

	{"limits|limit|bound", func(s *kernfit.Spec) { s.Target = "limited" }},
	{"poisson|counts", func(s *kernfit.Spec) { s.Target, s.Noise.Distribution = "count", "poisson" }},
	{"bernoulli|pass", func(s *kernfit.Spec) { s.Target, s.Noise.Distribution = "passed", "bernoulli" }},
	{"student", func(s *kernfit.Spec) { s.Noise.Distribution = "student" }},
	{"varies", func(s *kernfit.Spec) {
		s.Noise.Varies = []kernfit.NoiseFactor{
			{With: "z", At: []float64{0, 1}, Factors: []float64{0.5, 2}, Weighs: true},
		}
	}},
	{"group", func(s *kernfit.Spec) { s.Noise.Group = &kernfit.Group{By: "batch", SD: kernfit.Fixed(0.05)} }},
	{"sd_column|noise", func(s *kernfit.Spec) { s.Noise.SD, s.Noise.SDColumn = kernfit.Number{}, "sd" }},
	{"covariance", func(s *kernfit.Spec) { s.Noise.SD, s.Noise.Covariance = kernfit.Number{}, correlated() }},
	{"gamma", func(s *kernfit.Spec) { s.Noise.SD, s.Gamma = kernfit.Number{}, &kernfit.Gamma{Value: 1e-3} }},
	{"gamma by loo|gamma", func(s *kernfit.Spec) { s.Noise.SD, s.Gamma = kernfit.Number{}, &kernfit.Gamma{By: "loo"} }},

	{"measures|mean", func(s *kernfit.Spec) {
		s.Inputs = append(s.Inputs, "depth")
		if s.Kernel != nil && s.Kernel.Family == "matern" {
			s.Kernel.Family, s.Kernel.Nu = "gaussian", 0 // A smooth kernel needs few nodes.
		}
		s.Measures = &kernfit.Measures{Over: map[string][2]any{"depth": {"start", "start + 0.01"}}}
	}},
	{"gradients|slopes|slope", func(s *kernfit.Spec) {
		s.Gradients = map[string]kernfit.Gradient{"x": {Column: "slope", SD: kernfit.Fixed(0.2)}}
	}},
	{"facts|fact", func(s *kernfit.Spec) {
		s.Facts = []kernfit.Fact{{Quantity: kernfit.Quantity{At: setting(s.Inputs, 0)}, Value: 3, SD: 0.1}}
	}},
}

// slowFeatures take a tenth of a second to fit, so only the flag -all pairs them with others.
var slowFeatures = []string{"shape", "measures|mean"}

// plainSpec has nothing to learn, and leaves the sds as the solver gives them.
func plainSpec() kernfit.Spec {
	return kernfit.Spec{
		Target: "y", Inputs: []string{"x", "z"}, Kernel: matern(),
		Noise: kernfit.Noise{SD: kernfit.Fixed(0.1)}, Calibration: &kernfit.Calibration{Function: 1, Noise: 1},
	}
}

func fixedKernel(family string) *kernfit.Kernel {
	return &kernfit.Kernel{
		Family: family, Variance: kernfit.Fixed(1), Length: kernfit.PerInput{All: kernfit.Fixed(0.8)},
	}
}

func matern() *kernfit.Kernel {
	k := fixedKernel("matern")
	k.Nu = 2.5
	return k
}

func correlated() mat.Matrix {
	covariance := mat.NewDense(rowCount, rowCount, nil)
	covariance.Apply(func(i, j int, _ float64) float64 {
		return 0.01 * math.Pow(0.5, math.Abs(float64(i-j)))
	}, covariance)
	return covariance
}

const (
	rowCount = 14
	floor    = 3.2 // the limit of detection
	ceiling  = 4.0
)

// The repeats are further measurements at the settings of the rows, so that a unit for each row spans them too.
var (
	rows    = measure(1, 1, rowCount)
	repeats = measure(1, 2, rowCount)
	unseen  = measure(3, 3, 2)
	// The points also have the input over which a row of measures ranges.
	points = &kernfit.Table{
		Columns: append(unseen.Columns, kernfit.Column{Name: "depth", Numbers: []float64{0.3, 0.6}}),
	}
)

// measure returns a table that has a column for every role. One seed draws its settings, and one its errors.
func measure(settingSeed, errorSeed uint64, n int) *kernfit.Table {
	settings, errors := rand.New(rand.NewPCG(settingSeed, 1)), rand.New(rand.NewPCG(errorSeed, 2))
	table := &kernfit.Table{}
	for i := range n {
		x, z, other := (float64(i)+settings.Float64())/float64(n), settings.Float64(), settings.Float64()
		y, slope := 2+2*x+0.4*math.Sin(4*x)+z*z+0.1*errors.NormFloat64(), math.NaN()
		if i%5 == 0 {
			slope = 2 + 1.6*math.Cos(4*x) + 0.2*errors.NormFloat64()
		}
		gaps, mark := other, kernfit.Exact
		if i%4 == 2 {
			gaps = math.NaN()
		}
		if y < floor {
			mark = kernfit.Below
		}
		table = joined(table, &kernfit.Table{Columns: []kernfit.Column{
			number("x", x), number("z", z), number("lat", other/100), number("lon", settings.Float64()/100),
			{Name: "kind", Labels: []string{string(rune('a' + i%2))}},
			{Name: "batch", Labels: []string{string(rune('p' + i%3))}},
			{Name: "day", Times: []time.Time{time.Unix(1.7e9+int64(86400*other), 0).UTC()}},
			number("sd", 0.05+0.1*errors.Float64()), number("slope", slope), number("y", y),
			number("wind", math.Mod(359.5+other, 360)), number("gaps", gaps), number("start", other),
			number("count", math.Round(y-1)), number("passed", math.Round(errors.Float64()*0.8+x/4)),
			number("capped", min(y, ceiling)),
			{Name: "limited", Numbers: []float64{min(max(y, floor), ceiling)}, Marks: []kernfit.Mark{mark}},
		}})
	}
	return table
}

func number(name string, v float64) kernfit.Column {
	return kernfit.Column{Name: name, Numbers: []float64{v}}
}

// joined returns the rows of a, which may be empty, then those of b.
func joined(a, b *kernfit.Table) *kernfit.Table {
	both := &kernfit.Table{Columns: slices.Clone(b.Columns)}
	for c, first := range a.Columns {
		to := &both.Columns[c]
		to.Numbers = slices.Concat(first.Numbers, to.Numbers)
		to.Marks = slices.Concat(first.Marks, to.Marks)
		to.Labels = slices.Concat(first.Labels, to.Labels)
		to.Times = slices.Concat(first.Times, to.Times)
	}
	return both
}

// setting returns the named cells of one of the points.
func setting(names []string, point int) map[string]any {
	cells := map[string]any{}
	for _, c := range points.Columns {
		switch {
		case !slices.Contains(names, c.Name):
		case c.Labels != nil:
			cells[c.Name] = c.Labels[point]
		case c.Times != nil:
			cells[c.Name] = c.Times[point]
		default:
			cells[c.Name] = c.Numbers[point]
		}
	}
	return cells
}
