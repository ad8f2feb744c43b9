package crossing

import (
	"math"
	"slices"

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
	{"categorical|category", func(s *kernfit.Spec) {
		s.Inputs, s.Categorical = append(s.Inputs, "die"), []string{"die"}
	}},
	{"sphere|position", func(s *kernfit.Spec) {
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
	{"additive", func(s *kernfit.Spec) {
		s.Kernel = &kernfit.Kernel{Family: "sum", Parts: []kernfit.Kernel{*matern(), *fixedKernel("additive")}}
	}},
	{"no kernel|none", func(s *kernfit.Spec) {
		s.Kernel, s.Trend = &kernfit.Kernel{Family: "none"}, kernfit.Trend{"linear"}
	}},
	{"draws", func(s *kernfit.Spec) {
		if s.Kernel != nil && !s.Kernel.IsNone() { // The default kernel takes its own.
			s.Draws = kernfit.Draws{"kernel 1 variance": {0.7, 1.5}}
		}
	}},
	{"calibration", func(s *kernfit.Spec) {
		s.Calibration = &kernfit.Calibration{Function: 1.2, Noise: 0.9, Tail: 0.2}
	}},
	{"trend", func(s *kernfit.Spec) { s.Trend = kernfit.Trend{"linear"} }},
	{"mean", func(s *kernfit.Spec) { s.Mean = "0.3 + x^2/2" }},
	{"parameters|parameter", func(s *kernfit.Spec) {
		s.Mean = "0.3 * exp(rate * x)"
		s.Parameters = map[string]kernfit.Parameter{"rate": {Start: new(0.5), Max: new(1.0)}}
	}},
	{"log|transform|warp", func(s *kernfit.Spec) { s.Transform = "log" }},
	{"power|transform|warp", func(s *kernfit.Spec) { s.Transform = "power" }},
	{"bounds|bound", func(s *kernfit.Spec) {
		s.Target, s.Bounds = "capped", &kernfit.Bounds{Max: new(ceiling), Censor: true}
	}},
	{"density", func(s *kernfit.Spec) { s.Density = &kernfit.Density{} }},
	{"tails", func(s *kernfit.Spec) { s.Tails = &kernfit.Tails{DOF: 4} }},
	{"shape", func(s *kernfit.Spec) { s.Shape = &kernfit.Shape{Increasing: []string{"x"}} }},

	{"limits|limit|bound", func(s *kernfit.Spec) { s.Target = "limited" }},
	{"student", func(s *kernfit.Spec) { s.Noise.Distribution = "student" }},
	{"poisson|count", func(s *kernfit.Spec) { s.Target, s.Noise.Distribution = "count", "poisson" }},
	{"bernoulli|pass", func(s *kernfit.Spec) { s.Target, s.Noise.Distribution = "passed", "bernoulli" }},
	{"angle target|angle|bearing", func(s *kernfit.Spec) {
		s.Target, s.Angles = "bearing", append(s.Angles, "bearing")
	}},
	{"strays|77", func(s *kernfit.Spec) { s.Target, s.Strays = variant(s, slipped), []float64{slip} }},
	{"unmeasured", func(s *kernfit.Spec) { s.Target = variant(s, patchy) }},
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

	{"targets", func(s *kernfit.Spec) {
		second := s.Clone()
		second.Target = variant(&second, again)
		addTarget(s, second)
	}},
	{"related", func(s *kernfit.Spec) {
		followed := plainSpec()
		followed.Target, s.Related = "cheap", kernfit.Related{"cheap": "measured"}
		addTarget(s, followed)
	}},
}

// variant returns the name of a variant of the target's column, which is an angle if the target is.
func variant(s *kernfit.Spec, ending string) string {
	if at := slices.Index(s.Angles, s.Target); at >= 0 {
		s.Angles[at] += ending
	}
	return s.Target + ending
}

// specFor returns the plain spec with some features.
func specFor(features ...feature) kernfit.Spec {
	s := plainSpec()
	for _, f := range features {
		f.apply(&s)
	}
	return s
}

// addTarget gives a spec a further target, which has a spec of its own.
func addTarget(s *kernfit.Spec, own kernfit.Spec) {
	if s.Targets == nil {
		s.Target, s.Targets, s.Each = "", []string{s.Target}, map[string]kernfit.Spec{}
	}
	s.Targets, s.Each[own.Target] = append(s.Targets, own.Target), own
}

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
