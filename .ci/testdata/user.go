// This program uses the library from outside its module, as the first release's documents describe it. It uses every
// name that they give, so it must keep compiling and running. It also loads the model file that its argument names.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log"
	"math"
	"os"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/report"
)

var ctx = context.Background()

func main() {
	log.SetFlags(log.Lshortfile)
	sine := fitASine()
	predict(sine)
	judge(sine)
	studyTheInverseProblem()
	nameColumns()
	addRows()
	decide()
	stateFacts()
	writeEveryKey()
	bringOwnCode()
	saved := must(kernfit.Load(must(os.Open(os.Args[1])), kernfit.Memory(1e9)))
	fmt.Printf("Used every documented name, and loaded a model of %s from %d rows.\n", saved.Target(), saved.Rows())
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// expect ends the program at its caller's line unless every condition holds.
func expect(conditions ...bool) {
	for i, holds := range conditions {
		if !holds {
			must(0, log.Output(2, fmt.Sprintf("condition %d does not hold", i+1)))
			os.Exit(1)
		}
	}
}

func near(got, want float64) bool { return math.Abs(got-want) < 0.05 }

func at(x ...float64) *kernfit.Table { return kernfit.Matrix(mat.NewDense(len(x), 1, x), nil) }

// sines returns 40 measurements of sin(x1), from an offset up to 4.
func sines(offset float64) *kernfit.Table {
	x, y := make([]float64, 40), make([]float64, 40)
	for i := range x {
		x[i] = offset + float64(i)/10
		y[i] = math.Sin(x[i]) + 0.01*math.Cos(float64(i*i))
	}
	return kernfit.Matrix(mat.NewDense(len(x), 1, x), y)
}

func fixedSpec() kernfit.Spec {
	one := kernfit.Fixed(1)
	return kernfit.Spec{
		Kernel: &kernfit.Kernel{Family: "matern", Nu: 2.5, Variance: one, Length: kernfit.PerInput{All: one}},
		Noise:  kernfit.Noise{SD: kernfit.Fixed(0.01)},
	}
}

func fitASine() *kernfit.Model {
	options := []kernfit.Option{kernfit.Memory(1e9), kernfit.Seed(1), kernfit.Progress(func(string, float64) {})}
	var file bytes.Buffer
	must(0, must(kernfit.Fit(ctx, sines(0), kernfit.Spec{}, options...)).Save(&file))
	return must(kernfit.Load(&file))
}

func predict(m *kernfit.Model) {
	want := math.Sin(1.25)
	expect(near(must(m.Mean([]float64{1.25})), want))
	p := must(m.Predict(ctx, at(1.25, math.NaN(), 50), kernfit.Level(0.9), kernfit.WithoutNoise()))
	expect(near(p.Mean[0], want), p.SD[0] > 0, p.Lower[0] < p.Upper[0], p.SD[1] > p.SD[0])
	var total kernfit.Warnings
	total.Add(p.Warnings)
	expect(total.Incomplete == 1, total.Outside == 1, p.Unseen == 0)
	expect(must(m.Predict(ctx, at(1), kernfit.MeanOnly())).SD == nil)
	expect(near(must(m.Slope(ctx, at(1), "x1")).Mean[0], math.Cos(1)))

	region := kernfit.Region{Over: map[string][2]any{"x1": {0.0, math.Pi}}}
	expect(near(must(m.Estimate(ctx, []kernfit.Quantity{must(m.Average(region))})).Mean[0], 2/math.Pi))
	draws := must(m.Sample(ctx, must(m.Grid(region, 3)), 2, kernfit.Seed(2)))
	expect(len(draws) == 2, near(draws[1][1], 1))
}

func judge(m *kernfit.Model) {
	var s *kernfit.Summary = must(m.Summary(ctx))
	expect(s.Target == "y", s.Rows == 40, s.Solver == m.Solver(), s.Exact, m.Diagnosed(), s.Spec.Kernel != nil)
	expect(*s.LooRMSE < *s.LinearRMSE, *s.RelearnedRMSE < s.TargetSD, *s.Coverage > 0.8, s.NoiseSD < 0.1)
	expect(s.Gamma > 0, s.LogEvidence > 0, *s.Norm > 0, s.EmpiricalError < 0.01, len(s.Unused)+len(s.Estimates) == 0)
	var first kernfit.Importance = s.Importance[0]
	expect(first.Input == "x1", near(first.Share, 1), len(s.Notes) == len(m.Notes()), len(s.Cautions) < 3)

	rows, p, err := m.HeldOut(ctx)
	expect(err == nil, rows.Len() == len(p.Mean))
	var score *kernfit.Score = must(m.Score(ctx, sines(0.05), kernfit.Level(0.9)))
	expect(score.Rows == 40, score.MAE <= score.RMSE, *score.R2 > 0.99, score.NLPD < 0, score.Coverage > 0.5)
	expect(score.Incomplete == 0)

	var page strings.Builder
	must(0, report.Write(ctx, &page, m, kernfit.Seed(1)))
	expect(strings.Contains(page.String(), "<svg"))
}

func studyTheInverseProblem() {
	m := must(kernfit.Fit(ctx, sines(0), fixedSpec()))
	var s *kernfit.Spectrum = must(m.Spectrum(ctx, kernfit.MostRows(30)))
	expect(len(s.Eigenvalues) == 30, s.Rank == 30, s.Sampled == 30, *s.RegularizedCondition < *s.Condition)
	path := must(m.Path(ctx, []float64{1e-6, 1e-2})).Path
	var low, high kernfit.PathPoint = path[0], path[1]
	expect(low.Gamma < high.Gamma, low.EmpiricalError < high.EmpiricalError, low.Norm > high.Norm)
	expect(low.LooRMSE > 0, low.GCV > 0, low.Freedom > high.Freedom, low.Condition > high.Condition)

	var network *kernfit.Network = m.Network()
	expect(len(network.Units) == 40, len(network.Weights) == 40, len(network.Trend) == 1)
	expect(must(m.LogDensityRatio(ctx, network, network)) == 0)
	expect(must(m.SpectralDensity([]float64{0})) > must(m.SpectralDensity([]float64{3})))
}

func nameColumns() {
	load, metal, day := kernfit.Column{Name: "load"}, kernfit.Column{Name: "metal"}, kernfit.Column{Name: "day"}
	sag, start := kernfit.Column{Name: "sag", Format: ""}, time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range 20 {
		load.Numbers = append(load.Numbers, float64(i%5))
		metal.Labels = append(metal.Labels, []string{"steel", "tin"}[i%2])
		day.Times = append(day.Times, start.AddDate(0, 0, i))
		sag.Numbers = append(sag.Numbers, float64(i%5+i%2)+0.01*math.Cos(float64(i*i)))
	}
	table := &kernfit.Table{Columns: []kernfit.Column{load, metal, day, sag}, Name: "beams.csv", Lines: nil}
	m := must(kernfit.Fit(ctx, table, kernfit.Spec{Target: "sag"}))
	for c, kind := range []kernfit.Kind{kernfit.Numeric, kernfit.Categorical, kernfit.Temporal} {
		var field kernfit.Field = m.Fields()[c]
		expect(field.Name == table.Headings()[c], field.Kind == kind, field.Format == "")
	}
	var number, category kernfit.Input = m.Inputs()[0], m.Inputs()[1]
	expect(number.Field.Name == "load", number.Min == 0, number.Max == 4, near(number.Center, 2), number.Scale > 1)
	tin := must(category.Coordinate("tin"))
	expect(!category.Unused, category.Levels[int(tin)] == "tin", category.Column([]float64{tin}).Labels[0] == "tin")
	expect(must(m.Grid(kernfit.Region{At: map[string]any{"day": start, "load": 2}}, 5)).Len() == 2)
}

// pieces is Data of a program's own.
type pieces []*kernfit.Table

func (p pieces) Headings() []string { return p[0].Headings() }

func (p pieces) Batches(ctx context.Context, wanted []kernfit.Field) iter.Seq2[*kernfit.Table, error] {
	return func(yield func(*kernfit.Table, error) bool) {
		for _, piece := range p {
			for batch, err := range piece.Batches(ctx, wanted) {
				if !yield(batch, err) {
					return
				}
			}
		}
	}
}

func addRows() {
	spec := fixedSpec()
	spec.Solver, spec.Centers = "sparse", 20
	var data kernfit.Data = pieces{sines(0), sines(0.01)}
	m := must(kernfit.Fit(ctx, data, spec))
	expect(must(m.Update(ctx, sines(0.02))).Rows() == 120)

	a, b := must(m.Shard(ctx, sines(0.03))), must(m.Shard(ctx, sines(0.04)))
	expect(near(must(must(kernfit.Merge(ctx, []*kernfit.Model{a, b})).Mean([]float64{1})), math.Sin(1)))
	var repeated *kernfit.PartError
	_, err := kernfit.Merge(ctx, []*kernfit.Model{a, a})
	expect(errors.As(err, &repeated))
	expect(repeated.Index == 1, strings.Contains(repeated.Error(), repeated.Cause))
}

func decide() {
	m := must(kernfit.Fit(ctx, sines(0), fixedSpec()))
	region := kernfit.Region{Over: map[string][2]any{"x1": {0, 2}}}
	for aim, want := range map[kernfit.Aim]float64{kernfit.Maximize: 1, kernfit.Minimize: 0} {
		var s *kernfit.Suggestion = must(m.Suggest(ctx, kernfit.Goal{Aim: aim, Region: region}))
		expect(near(s.Mean[0], want), s.Settings.Len() == len(s.Prediction.SD))
	}
	s := must(m.Suggest(ctx, kernfit.Goal{Aim: kernfit.Hit, Value: 5}))
	expect(s.Missed, len(s.Notes) > 0)
	expect(must(m.Suggest(ctx, kernfit.Goal{Aim: kernfit.Maximize, Explore: 2})).Settings.Len() == 2)

	x := mat.NewDense(4, 2, []float64{0, 0, 0, 1, 1, 0, 1, 1})
	blend := must(kernfit.Fit(ctx, kernfit.Matrix(x, []float64{0, 1, 2, 3}), fixedSpec()))
	shares := []kernfit.Sum{{Inputs: []string{"x1", "x2"}, Total: 1}}
	best := must(blend.Suggest(ctx, kernfit.Goal{Aim: kernfit.Maximize, Sums: shares})).Settings.Columns
	expect(near(best[0].Numbers[0]+best[1].Numbers[0], 1))
}

func stateFacts() {
	spec := fixedSpec()
	spec.Noise = kernfit.Noise{}
	spec.Facts = []kernfit.Fact{
		{Quantity: kernfit.Quantity{At: map[string]any{"x": 0}, Derivative: []string{"x"}}, Value: 1},
		{Quantity: kernfit.Quantity{Over: map[string][2]any{"x": {0, 1}}, Weight: "2*x"}, Value: 0.5, SD: 0.1},
	}
	spec.Observations = []kernfit.Observation{
		{Terms: []kernfit.Term{{Weight: 2, At: []float64{1}, Derivative: nil}}, Value: 3, SD: 0.001},
	}
	expect(near(must(must(kernfit.Fit(ctx, nil, spec)).Mean([]float64{1})), 1.5))
}

// writeEveryKey sets every field of a spec, in as many specs as it takes for each to be valid.
func writeEveryKey() {
	one, bound := kernfit.Fixed(1), 5.0
	guided := kernfit.PerInput{By: map[string]kernfit.Number{"a": {Start: 7, Min: 5, Max: 10}}}
	expect(one.Value == 1, one.Fixed, !one.IsZero(), !guided.IsZero())
	for _, spec := range []kernfit.Spec{
		{Target: "y", Inputs: []string{"a", "b"}, Categorical: []string{"b"}, Transform: "log", Mean: "1 + a"},
		{Ignore: []string{"c"}, Sphere: &kernfit.Sphere{Latitude: "a", Longitude: "b"}, Trend: kernfit.Trend{"none"}},
		{Density: &kernfit.Density{Width: kernfit.PerInput{All: one}}, Tails: &kernfit.Tails{DOF: 4}},
		{Shape: &kernfit.Shape{Increasing: []string{"a"}, Decreasing: []string{"b"}, Min: new(float64), Max: &bound}},
		{Noise: kernfit.Noise{SDColumn: "sd", Group: &kernfit.Group{By: "batch", SD: one}}},
		{Noise: kernfit.Noise{CovarianceFile: "errors.csv", Covariance: mat.NewDiagDense(1, []float64{1})}},
		{Noise: kernfit.Noise{Distribution: "student"}, Calibration: &kernfit.Calibration{Function: 1.1, Noise: 1}},
		{Gamma: &kernfit.Gamma{Value: 0.1}, Solver: "neighbors", Neighbors: 30},
		{Gamma: &kernfit.Gamma{By: "loo"}, Gradients: map[string]kernfit.Gradient{"a": {Column: "slope", SD: one}}},
		{Kernel: &kernfit.Kernel{Family: "sum", Parts: []kernfit.Kernel{
			{Family: "gaussian", Inputs: []string{"a"}, Rho: one},
			{Family: "periodic", Period: guided},
			{Family: "rational_quadratic", Alpha: one, Parameters: nil},
			{Family: "polynomial", Degree: 2, Offset: one, Center: kernfit.PerInput{All: one}},
			{Family: "operator", Order: 2, Weights: guided, Box: map[string][2]float64{"a": {0, 1}}},
		}}},
	} {
		must(0, spec.Validate())
		var decoded kernfit.Spec
		must(0, json.Unmarshal(must(json.Marshal(spec)), &decoded))
		read := must(kernfit.ReadSpec(strings.NewReader(spec.String())))
		expect(decoded.String() == spec.String(), read.String() == spec.String())
	}
}

// exponential is the profile exp(-s).
type exponential struct{}

func (exponential) Smoothness() int { return 2 }

func (exponential) Derivatives(dst kernel.Matrix, s []float64) {
	for k := range dst.Rows {
		for j, v := range s {
			dst.Row(k)[j] = math.Pow(-1, float64(k)) * math.Exp(-v)
		}
	}
}

// wrapped implements kernel.Kernel with the first release's methods and no others.
type wrapped struct{ k kernel.Kernel }

func (w wrapped) Block(dst kernel.Matrix, a, b kernel.Points) { w.k.Block(dst, a, b) }
func (w wrapped) Parameters() []float64                       { return w.k.Parameters() }
func (w wrapped) WithParameters(v []float64) kernel.Kernel    { return wrapped{w.k.WithParameters(v)} }
func (w wrapped) Differentiable(columns []int) bool           { return w.k.Differentiable(columns) }

func (w wrapped) Pullback(gradient []float64, weights kernel.Matrix, a, b kernel.Points) {
	w.k.Pullback(gradient, weights, a, b)
}

func bringOwnCode() {
	var profile kernel.Profile = exponential{}
	build := func(axes []kernel.Axis) kernel.Kernel { return wrapped{kernel.Radial(profile, axes)} }
	must(0, kernfit.RegisterKernel("own", build))
	must(0, kernfit.RegisterFunction("plant", func(args ...float64) float64 { return args[0] / 2 }))
	m := must(kernfit.Fit(ctx, sines(0), kernfit.Spec{Kernel: &kernfit.Kernel{Family: "own"}, Mean: "plant(x1)"}))
	expect(near(must(m.Mean([]float64{1})), math.Sin(1)), m.Spec().Kernel.Variance.Fixed)

	axes, origin := []kernel.Axis{{Column: 0, Categorical: false}}, []float64{0}
	points := kernel.Points{Data: []float64{0, 2}, Len: 2, Dim: 1, Stride: 2, Derivative: nil}
	expect(points.At(1, 0) == points.Column(0)[1])
	k := kernel.Sum(
		kernel.Product(kernel.Gaussian(axes), kernel.Matern(1, axes), kernel.RationalQuadratic(axes)),
		kernel.Periodic(axes), kernel.Spherical(axes), must(kernel.Operator(2, nil, axes)),
		kernel.Linear(origin, axes), kernel.Polynomial(2, origin, axes), kernel.ThinPlate(axes), kernel.Cubic(axes),
	)
	variance := kernel.Matrix{Data: []float64{0}, Rows: 1, Cols: 1, Stride: 1}
	k.Block(variance, points.Slice(0, 1), points.Slice(0, 1))
	density, ok := kernel.Gaussian(axes).(kernel.Convolution).SpectralDensity(origin)
	expect(near(variance.Row(0)[0], 5), ok, near(density, math.Sqrt(2*math.Pi)))
}
