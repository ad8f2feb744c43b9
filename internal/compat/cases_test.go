package compat

import (
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

// A tolerance is relative to the larger of a figure and 1.
const (
	fixed     = 1e-9 // nothing is learned
	iterative = 1e-6 // a loop stops at a small residual
	searched  = 2e-3 // a search stops where little is left to gain
)

// Most cases are made of these lines. The target is y unless a case says otherwise.
const (
	line   = "inputs: [x1]\n"
	plane  = "inputs: [x1, x2]\n"
	mixed  = "inputs: [x1, x2, kind]\n"
	globe  = "inputs: [lat, lon]\nsphere: {latitude: lat, longitude: lon}\n"
	matern = "kernel: {matern: {nu: 2.5, length: 0.6, variance: 1.5}}\n"
	rough  = "kernel: {matern: {nu: 1.5, length: 0.4, variance: 1}}\n"
	noise  = "noise: 0.1\n"
	usual  = plane + matern + noise
	learns = "calibration: 1\n"
	slopes = "gradients: {x1: {column: slope, sd: 0.2}}\n"
	facts  = `facts:
  - {at: {x1: 0, x2: 0}, value: 4}
  - {at: {x1: 1, x2: 0.5}, derivative: [x1], value: -2, sd: 0.1}
  - {at: {x2: 0.5}, over: {x1: [0, 1]}, weight: "1 + x1", value: 5.5, sd: 0.05}
`
)

type testCase struct {
	name      string
	tolerance float64
	yaml      string
	fit       func(kernfit.Spec) *kernfit.Model // nil fits the usual rows at once
}

func kernelOf(yaml string) string { return "kernel: {" + yaml + "}\n" }

var cases = []testCase{
	{"gaussian", fixed, plane + noise + kernelOf("gaussian: {length: {x1: 0.3, x2: 0.5}, variance: 2}"), nil},
	{"gaussian rho", fixed, plane + noise + kernelOf("gaussian: {rho: 3, variance: 1}"), nil},
	{"matern 0.5", fixed, plane + noise + kernelOf("matern: {nu: 0.5, length: 2, variance: 1}"), nil},
	{"matern 1.5", fixed, plane + noise + rough, nil},
	{"matern 2.5", fixed, usual, nil},
	{"rational", fixed, plane + noise + kernelOf("rational_quadratic: {alpha: 0.7, length: 0.5, variance: 1}"), nil},
	{"periodic", fixed, line + noise + kernelOf("periodic: {period: 1.5, length: 1.2, variance: 1}"), nil},
	{"spherical", fixed, plane + noise + kernelOf("spherical: {length: 0.9, variance: 1}"), nil},
	{"linear", fixed, plane + noise + kernelOf("linear: {length: 2, variance: 1, center: 0.3}"), nil},
	{"polynomial", fixed, plane + noise + kernelOf("polynomial: {degree: 3, offset: 1, length: 1, variance: 1}"), nil},
	{"thin plate", fixed, plane + noise + "trend: linear\n" + kernelOf("thin_plate: {length: 1, variance: 2}"), nil},
	{"cubic", fixed, line + noise + "trend: linear\n" + kernelOf("cubic: {length: 1, variance: 2}"), nil},
	{"operator", iterative, plane + noise + kernelOf("operator: {order: 3, weights: 0.02, variance: 1}"), nil},
	{"operator box", iterative, line + noise +
		kernelOf("operator: {order: 2, weights: 0.05, variance: 1, box: {x1: [-1, 2]}}"), nil},
	{"sum", fixed, plane + noise + kernelOf(`sum: [{gaussian: {inputs: [x1], length: 0.3, variance: 1}},
  {matern: {inputs: [x2], nu: 1.5, length: 0.7, variance: 0.5}}]`), nil},
	{"product with a date", fixed, "inputs: [x1, day]\n" + noise + kernelOf(`product: [
  {gaussian: {length: {x1: 0.4, day: 1y}, variance: 1}},
  {periodic: {inputs: [day], period: 1w, length: 3, variance: 1}}]`), nil},
	{"category", fixed, mixed + matern + noise, nil},
	{"exact data", fixed, plane + "noise: 0\n" + kernelOf("matern: {nu: 0.5, length: 0.5, variance: 1}"), nil},

	{"no trend", fixed, usual + "trend: none", nil},
	{"linear trend", fixed, mixed + matern + noise + "trend: linear", nil},
	{"formula trend", fixed, usual + `trend: ["1", "x1^2", "sin(3*x2)"]`, nil},
	{"mean", fixed, usual + "trend: none\nmean: 3 + exp(-x1) * x2", nil},
	{"log", fixed, plane + matern + "noise: 0.03\ntransform: log", nil},
	{"log with a mean", fixed, plane + matern + "noise: 0.03\ntransform: log\nmean: 3 + x1\n" +
		"facts: [{at: {x1: 0, x2: 0}, value: 4}]", nil},
	{"tails", fixed, usual + "tails: {dof: 4}", nil},
	{"density", fixed, usual + "density: {width: 0.3}", nil},
	{"sphere", fixed, globe + noise + kernelOf("matern: {nu: 1.5, length: 3000, variance: 1}"), nil},
	{"sphere and density", fixed, globe + noise + "density: {}\n" +
		kernelOf("matern: {nu: 1.5, length: 3000, variance: 1}"), nil},
	{"shape decreasing", searched, usual + "shape: {decreasing: [x2]}", nil},
	{"shape bounded", searched, usual + "shape: {min: 2.5, max: 4.5}", nil},
	{"calibration", fixed, usual + "calibration: {function: 1.3, noise: 0.8}", nil},

	{"student", searched, "target: wild\n" + plane + matern + "noise: {sd: 0.1, distribution: student}", nil},
	{"sd column", fixed, plane + matern + "noise: {sd_column: sd}", nil},
	{"covariance", fixed, plane + matern, withCovariance},
	{"group", fixed, plane + matern + "noise: {sd: 0.1, group: {by: batch, sd: 0.2}}", nil},
	{"gamma", fixed, plane + matern + "gamma: 0.001", nil},
	{"gamma by loo", searched, plane + matern + learns + "gamma: loo", nil},
	{"gamma by gcv", searched, plane + matern + learns + "gamma: gcv", nil},
	{"gamma by evidence", searched, plane + matern + learns + "gamma: evidence", nil},

	{"gradients", fixed, usual + slopes, nil},
	{"facts", fixed, usual + facts, nil},
	{"facts alone", fixed, matern + facts, withoutRows},
	{"observations", fixed, usual, withObservations},
	{"group and gradients", fixed, plane + matern + slopes + "noise: {sd: 0.1, group: {by: batch, sd: 0.2}}", nil},

	{"cholesky", fixed, usual + "solver: cholesky\ntrend: linear", nil},
	{"pinv", fixed, usual + "solver: pinv", nil},
	{"pinv singular", iterative, plane + "solver: pinv\ngamma: 0\n" +
		kernelOf("polynomial: {degree: 2, offset: 1, length: 1}"), nil},
	{"cg", iterative, usual + "solver: cg", nil},
	{"cg with facts", iterative, usual + slopes + facts + "solver: cg", nil},
	{"sparse", fixed, plane + rough + noise + "centers: 15", nil},
	{"sparse log", fixed, plane + rough + "noise: 0.03\ncenters: 15\ntransform: log", nil},
	{"neighbors", fixed, plane + rough + noise + "neighbors: 8", nil},
	{"update", fixed, usual, updated},
	{"update sparse", fixed, plane + rough + noise + "centers: 15", updated},
	{"update neighbors", fixed, plane + rough + noise + "neighbors: 8", updated},
	{"shard and merge", fixed, plane + rough + noise + "centers: 15", merged},

	{"learned gaussian", searched, plane + learns + "kernel: gaussian", nil},
	{"learned matern", searched, mixed + learns + "kernel: matern", nil},
	{"learned noise", searched, plane + learns + matern, nil},
	{"learned spline", searched, plane + learns + "kernel: thin_plate\ntrend: linear", nil},
	{"learned log", searched, plane + learns + "kernel: gaussian\ntransform: log", nil},
	{"learned student", searched, "target: wild\n" + plane + learns +
		"kernel: gaussian\nnoise: {distribution: student}", nil},
	{"learned group", searched, plane + learns + "kernel: gaussian\nnoise: {group: {by: batch}}", nil},
	{"learned gradients", searched, plane + learns + "kernel: gaussian\ngradients: {x1: {column: slope}}", nil},
}

const rowCount = 48

// rows returns a table that has a column for every role.
func rows(seed uint64, n int) *kernfit.Table {
	rng := rand.New(rand.NewPCG(seed, 12))
	numbers := map[string][]float64{}
	kind, batch, day := kernfit.Column{Name: "kind"}, kernfit.Column{Name: "batch"}, kernfit.Column{Name: "day"}
	for i := range n {
		x1, x2 := rng.Float64(), rng.Float64()
		y := 3 + math.Sin(4*x1) + x1*x2 + math.Cos(3*x2) + 0.1*float64(i%2) + 0.05*float64(i%5) + 0.1*rng.NormFloat64()
		wild, slope := y, math.NaN()
		if i%16 == 7 {
			wild += 2
		}
		if i%4 == 0 {
			slope = 4*math.Cos(4*x1) + x2 + 0.2*rng.NormFloat64()
		}
		for name, value := range map[string]float64{
			"x1": x1, "x2": x2, "lat": 10 + 50*x1, "lon": 90 * x2, "sd": 0.05 + 0.1*rng.Float64(),
			"slope": slope, "wild": wild, "y": y,
		} {
			numbers[name] = append(numbers[name], value)
		}
		kind.Labels = append(kind.Labels, []string{"old", "new"}[i%2])
		batch.Labels = append(batch.Labels, string(rune('a'+i%5)))
		day.Times = append(day.Times, time.Date(2020, 1, 1+rng.IntN(200), 0, 0, 0, 0, time.UTC))
	}
	table := &kernfit.Table{Columns: []kernfit.Column{kind, batch, day}}
	for _, name := range []string{"x1", "x2", "lat", "lon", "sd", "slope", "wild", "y"} {
		table.Columns = append(table.Columns, kernfit.Column{Name: name, Numbers: numbers[name]})
	}
	return table
}

func plain(spec kernfit.Spec) *kernfit.Model {
	return must(kernfit.Fit(background, rows(1, rowCount), spec))
}

func withoutRows(spec kernfit.Spec) *kernfit.Model { return must(kernfit.Fit(background, nil, spec)) }

func withCovariance(spec kernfit.Spec) *kernfit.Model {
	covariance := mat.NewDense(rowCount, rowCount, nil)
	covariance.Apply(func(i, j int, _ float64) float64 {
		return 0.01 * math.Pow(0.5, math.Abs(float64(i-j)))
	}, covariance)
	spec.Noise.Covariance = covariance
	return plain(spec)
}

func withObservations(spec kernfit.Spec) *kernfit.Model {
	a, b := []float64{0.2, 0.3}, []float64{0.7, 0.9}
	spec.Observations = []kernfit.Observation{
		{Terms: []kernfit.Term{{Weight: 1, At: a}, {Weight: -1, At: b}}, Value: 1.3},
		{Terms: []kernfit.Term{{Weight: 16, At: a}, {Weight: 1, At: a, Derivative: []int{0, 0}}}, Value: 60, SD: 1},
	}
	return plain(spec)
}

func updated(spec kernfit.Spec) *kernfit.Model {
	return must(plain(spec).Update(background, rows(2, 20)))
}

func merged(spec kernfit.Spec) *kernfit.Model {
	m := plain(spec)
	parts := []*kernfit.Model{must(m.Shard(background, rows(2, 30))), must(m.Shard(background, rows(3, 40)))}
	return must(kernfit.Merge(background, parts))
}
