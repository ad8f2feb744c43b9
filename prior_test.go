package kernfit_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit"
)

func line(values ...float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }

// On a grid, the prior is exp(-f'Bf/2) for a finite-difference B. Its maximum, the
// regularized solution and the posterior mean are then three linear solves.
func TestMAPSplineAndPosteriorMeanAgreeWithAGrid(t *testing.T) {
	const weight, noise = 0.3, 0.05
	at, y := []float64{0.2, 0.5, 0.7}, []float64{1, -0.5, 0.4}
	// The variance G(0) = 1/(2a) makes the kernel the Green's function itself.
	kernel := fmt.Sprintf("kernel: {operator: {order: 1, weights: %g, variance: %.17g, box: {x1: [0, 1]}}}\n"+
		"trend: none\n", weight, 1/(2*weight))
	noisy, exact := fit(line(at...), y, kernel+"noise: {sd: 0.05}"), fit(line(at...), y, kernel+"noise: {sd: 0}")
	regularized := fit(line(at...), y, fmt.Sprintf("%sgamma: %.17g", kernel, noise*noise/3))
	for _, cells := range []int{50, 200} {
		h, n := 1/float64(cells), cells-1
		b, pick := mat.NewDense(n, n, nil), mat.NewDense(3, n, nil)
		b.Apply(func(i, j int, _ float64) float64 {
			return map[int]float64{0: h + 2*weight*weight/h, 1: -weight * weight / h}[(i-j)*(i-j)]
		}, b)
		for k, x := range at {
			pick.Set(k, int(math.Round(x/h))-1, 1)
		}
		maximum := func(variance float64) []float64 {
			var normal mat.Dense
			var f, right mat.VecDense
			normal.Mul(pick.T(), pick)
			normal.Scale(1/variance, &normal)
			normal.Add(&normal, b)
			right.MulVec(pick.T(), mat.NewVecDense(3, y))
			right.ScaleVec(1/variance, &right)
			must(0, f.SolveVec(&normal, &right))
			return f.RawVector().Data
		}
		var covariance, cross, own mat.Dense
		must(0, covariance.Inverse(b))
		cross.Mul(pick, &covariance)
		own.Mul(&cross, pick.T())
		bayes, _ := krige(shifted(&own, noise*noise), nil, &cross, nil, y, 0)
		grid := line(floats.Span(make([]float64, n), h, 1-h)...)
		near(t, "the grid's posterior mean", bayes, maximum(noise*noise), 1e-9)
		near(t, "the MAP estimate", predict(noisy, grid).Mean, bayes, h*h)
		near(t, "the regularized solution", predict(regularized, grid).Mean, predict(noisy, grid).Mean, 1e-10)
		near(t, "the minimum-norm spline", predict(exact, grid).Mean, maximum(1e-10), h*h)
	}
}

func TestExactFactsHoldInTheFittedFunction(t *testing.T) {
	long(t)
	const facts = `
facts:
  - {at: {x1: 0}, value: 0.05}
  - {at: {x1: 1}, derivative: [x1], value: 5}
  - {at: {x1: 0.25}, derivative: [x1, x1], value: -30}
  - {over: {x1: [0, 1]}, value: 0.01}
  - {over: {x1: [0.2, 0.9]}, weight: "cos(4*pi*x1)", value: -0.1}
`
	x, y := measure(seeded(1), 12, 1, 0.1, wave)
	for _, yaml := range []string{
		"", fixed + "density: {}\ntails: {dof: 4}",
		"kernel: {sum: [gaussian, {product: [linear, gaussian]}]}\nmean: sin(5*x1)\ntrend: ['1', 'x1^2']",
		"kernel: {operator: {order: 6}}\nnoise: {distribution: student}",
	} {
		m := reloaded(fit(x, y, yaml+facts))
		f := func(x float64) float64 { return must(m.Mean([]float64{x})) }
		slope := func(x float64) float64 {
			return must(m.Slope(background, kernfit.Matrix(line(x), nil), "x1")).Mean[0]
		}
		product := func(x float64) float64 { return f(x) * math.Cos(4*math.Pi*x) }
		weighted := quad.Fixed(product, 0.2, 0.9, 200, nil, 0) / 0.7
		near(t, yaml+": the facts", []float64{
			f(0), slope(1) / 5, quad.Fixed(f, 0, 1, 200, nil, 0), weighted,
		}, []float64{0.05, 1, 0.01, -0.1}, 1e-8)
		nearly(t, yaml+": the slope", (f(1+1e-4)-f(1-1e-4))/2e-4, 5, 1e-5)
		nearly(t, yaml+": the curvature", (slope(0.25+1e-4)-slope(0.25-1e-4))/2e-4, -30, 1e-4)
		average := must(m.Estimate(background, []kernfit.Quantity{
			must(m.Average(kernfit.Region{Over: map[string][2]any{"x1": {0, 1}}})),
		}))
		near(t, yaml+": the average and its sd", []float64{average.Mean[0], average.SD[0]}, []float64{0.01, 0}, 1e-5)
	}
}

func TestAveragesFollowAShortLength(t *testing.T) {
	const length = 0.02
	spec := specOf("kernel: {gaussian: {length: 0.02, variance: 1}}\ntrend: none\nfacts: [{at: {x: 9}, value: 0}]")
	m := must(kernfit.Fit(background, nil, spec))
	got := must(m.Estimate(background, []kernfit.Quantity{{Over: map[string][2]any{"x": {0, 1}}}})).SD[0]
	nearly(t, "the prior sd of an average", got, math.Sqrt(length*math.Sqrt(2*math.Pi)-2*length*length), 1e-8)
}

func TestADifferentialEquationFromObservationsAlone(t *testing.T) {
	spec := specOf("kernel: {gaussian: {length: 1, variance: 1}}\ntrend: none")
	for _, x := range floats.Span(make([]float64, 25), 0, 3) { // f'' + 4f = 0
		spec.Observations = append(spec.Observations, kernfit.Observation{
			Terms: []kernfit.Term{
				{Weight: 1, At: []float64{x}, Derivative: []int{0, 0}}, {Weight: 4, At: []float64{x}},
			},
		})
	}
	spec.Facts = specOf("facts: [{at: {t: 0}, value: 0}, {at: {t: 0}, derivative: [t], value: 2}]").Facts
	m := reloaded(must(kernfit.Fit(background, nil, spec)))
	near(t, "the solution", predict(m, line(1, 2.5)).Mean, []float64{math.Sin(2), math.Sin(5)}, 1e-4)
	mentions(t, fmt.Sprint(must(m.Summary(background)).Cautions), "no row")
}

func TestSlopesAreLearnedFromAndPredicted(t *testing.T) {
	rng := seeded(2)
	x, y := measure(rng, 14, 2, 0.01, wave)
	z, want := measure(rng, 200, 2, 0, wave)
	slopes := []kernfit.Column{{Name: "s1"}, {Name: "s2"}}
	for i := range y {
		a, b := x.At(i, 0), x.At(i, 1)
		slopes[0].Numbers = append(slopes[0].Numbers, 4*math.Cos(4*a)+b+0.05*rng.NormFloat64())
		slopes[1].Numbers = append(slopes[1].Numbers, a-3*math.Sin(3*b)+0.05*rng.NormFloat64())
	}
	slopes[1].Numbers[3] = math.NaN()
	m := reloaded(must(kernfit.Fit(background, with(kernfit.Matrix(x, y), slopes...),
		specOf("gradients: {x1: {column: s1}, x2: {column: s2, sd: 0.05}}"))))
	with, without := rmse(predict(m, z).Mean, want), rmse(predict(fit(x, y, ""), z).Mean, want)
	if with > 0.7*without || m.Rows() != 14 {
		t.Errorf("the error is %g with slopes and %g without", with, without)
	}
	// A slope's sd is that of a small difference between joint draws.
	draws := must(m.Sample(background, kernfit.Matrix(mat.NewDense(2, 2, []float64{0.99, 1, 1.01, 1}), nil), 4000))
	slope, squares := must(m.Slope(background, kernfit.Matrix(mat.NewDense(1, 2, []float64{1, 1}), nil), "x1")), 0.0
	for _, f := range draws {
		miss := (f[1]-f[0])/0.02 - slope.Mean[0]
		squares += miss * miss / 4000
	}
	nearly(t, "the slope's sd", slope.SD[0], math.Sqrt(squares), 0.05)
}

func TestSlopesOnTheSphereAndUnderALog(t *testing.T) {
	x, y := measure(seeded(3), 60, 2, 0.01, func(x []float64) float64 { defer floats.Scale(40, x); return 3 + wave(x) })
	m := fit(x, y,
		"sphere: {latitude: x1, longitude: x2}\ntransform: log\nkernel: gaussian\ndensity: {}\nmean: 1 + x1/50")
	for c, name := range []string{"x1", "x2"} {
		above, below := []float64{20, 20}, []float64{20, 20}
		above[c], below[c] = 20.01, 19.99
		slope := must(m.Slope(background, kernfit.Matrix(mat.NewDense(1, 2, []float64{20, 20}), nil), name))
		nearly(t, "the slope by "+name, slope.Mean[0], (must(m.Mean(above))-must(m.Mean(below)))/0.02, 1e-4)
	}
}

func TestEveryKindOfNoiseIsItsCovariance(t *testing.T) {
	const n, prior = 30, "kernel: {gaussian: {length: 0.4, variance: 1}}\ntrend: none\n"
	rng := seeded(4)
	x, y := measure(rng, n, 2, 0.1, wave)
	sds, lots, s := kernfit.Column{Name: "sd"}, kernfit.Column{Name: "lot"}, mat.NewDense(n, n, nil)
	for i := range n {
		sds.Numbers = append(sds.Numbers, 0.05+0.1*rng.Float64())
		lots.Labels = append(lots.Labels, fmt.Sprint("lot ", i%4))
		for j := i % 4; j < n; j += 4 {
			s.Set(i, j, 0.09)
		}
		s.Set(i, i, 0.09+sds.Numbers[i]*sds.Numbers[i])
	}
	k, full := gram(x, x, gaussian(0.4)), specOf(prior)
	var total mat.Dense
	total.Add(k, s)
	means, want := krige(&total, nil, k, nil, y, 1)
	full.Noise.Covariance = s
	for name, m := range map[string]*kernfit.Model{
		"batches": must(kernfit.Fit(background, with(kernfit.Matrix(x, y), sds, lots),
			specOf(prior+"noise: {sd_column: sd, group: {by: lot, sd: 0.3}}"))),
		"matrix": must(kernfit.Fit(background, kernfit.Matrix(x, y), full)),
	} {
		m = reloaded(m)
		near(t, name+": the mean", predict(m, x).Mean, means, 1e-10)
		near(t, name+": the sd", predict(m, x).SD, want, 1e-10)
		nearly(t, name+": a new measurement's sd", must(m.Predict(background, kernfit.Matrix(x, nil))).SD[0],
			math.Sqrt(want[0]*want[0]+mat.Trace(s)/n), 1e-10)
	}
	full.Noise.Covariance = shifted(s, -0.05)
	_, err := kernfit.Fit(background, kernfit.Matrix(x, y), full)
	refused(t, err, "positive semidefinite")
	_, err = kernfit.Fit(background, part(x, y, 0, 20), full)
	refused(t, err, "30 x 30", "20 rows")
}

func TestBatchNoiseIsLearned(t *testing.T) {
	long(t)
	rng := seeded(5)
	x, y := measure(rng, 320, 2, 0.05, wave)
	lots, shift := kernfit.Column{Name: "lot"}, 0.0
	for i := range y {
		if i%4 == 0 {
			shift = 0.3 * rng.NormFloat64()
		}
		y[i], lots.Numbers = y[i]+shift, append(lots.Numbers, float64(i/4))
	}
	noise := must(kernfit.Fit(background, with(kernfit.Matrix(x, y), lots),
		specOf("noise: {group: {by: lot}}"))).Spec().Noise
	nearly(t, "the rows' sd", noise.SD.Value, 0.05, 0.15)
	nearly(t, "the batches' sd", noise.Group.SD.Value, 0.3, 0.2)
}

func TestStudentNoiseShrugsOffOutliers(t *testing.T) {
	long(t)
	clean, robust := 0.0, 0.0
	for seed, size := range []float64{3, 30, 1e5} {
		rng := seeded(uint64(seed))
		x, y := measure(rng, 200, 2, 0.1, wave)
		z, want := measure(rng, 500, 2, 0, wave)
		clean += rmse(predict(fit(x, y, ""), z).Mean, want)
		for i := range 10 {
			y[20*i] += size * (1 + rng.Float64())
		}
		m := fit(x, y, "noise: {distribution: student}")
		robust += rmse(predict(reloaded(m), z).Mean, want)
		mentions(t, notes(m), "10 outliers", "rows 1, 21, 41")
		z, want = measure(rng, 1000, 2, 0.1, wave)
		nearly(t, "the coverage", must(m.Score(background, kernfit.Matrix(z, want))).Coverage, 0.95, 0.04)
	}
	if robust > 1.2*clean {
		t.Errorf("the error is %g with outliers and %g without", robust/3, clean/3)
	}
}

func TestTailsFindTheGlobalMaximum(t *testing.T) {
	const n, dof = 20, 3.0
	x, base := measure(seeded(6), n, 2, 0.1, wave)
	k := gram(x, x, gaussian(0.4))
	for _, size := range []float64{0.1, 1, 30} {
		y := floats.ScaleTo(slices.Clone(base), size, base)
		least, best := math.Inf(1), 0.0
		for logW := -12.0; logW < 3; logW += 0.002 {
			var c mat.VecDense
			must(0, c.SolveVec(shifted(k, 0.01*math.Exp(logW)), mat.NewVecDense(n, y)))
			cost := 0.01*math.Exp(2*logW)*mat.Dot(&c, &c) + (dof+n)*math.Log1p(mat.Inner(&c, k, &c)/dof)
			if cost < least {
				least, best = cost, math.Exp(logW)
			}
		}
		means, sds := krige(shifted(k, 0.01*best), nil, k, nil, y, 1)
		p := predict(reloaded(fit(x, y, fixed+"trend: none\ntails: {dof: 3}")), x)
		near(t, "the mean", p.Mean, means, 2e-4)
		nearly(t, "the half-width", p.Upper[0]-p.Mean[0],
			distuv.StudentsT{Sigma: sds[0] / math.Sqrt(best), Nu: dof + n}.Quantile(0.975), 1e-3)
	}
}

func TestDensityScalesTheKernel(t *testing.T) {
	x, y := measure(seeded(7), 25, 2, 0.1, wave)
	k, bumps, factors := gram(x, x, gaussian(0.4)), gram(x, x, gaussian(0.3/math.Sqrt2)), make([]float64, 25)
	for i := range factors {
		factors[i] = 1 + math.Sqrt(floats.Sum(bumps.RawRowView(i)))
	}
	k.Apply(func(i, j int, v float64) float64 { return factors[i] * v * factors[j] }, k)
	means, sds := krige(shifted(k, 0.01), nil, k, nil, y, k.At(0, 0))
	p := predict(reloaded(fit(x, y, fixed+"trend: none\ndensity: {width: 0.3}")), x)
	near(t, "the mean", p.Mean, means, 1e-10)
	nearly(t, "the sd", p.SD[0], sds[0], 1e-8)
}

var errRegistering = kernfit.RegisterFunction("plant", func(args ...float64) float64 { return wave(args) })

func TestAGoFunctionCanBeThePriorModel(t *testing.T) {
	must(0, errRegistering)
	x, y := measure(seeded(8), 20, 2, 0.1, wave)
	own := reloaded(fit(x, y, fixed+"mean: plant(x1, x2)"))
	written := fit(x, y, fixed+"mean: sin(4*x1) + x1*x2 + cos(3*x2)")
	near(t, "the mean", predict(own, x).Mean, predict(written, x).Mean, 1e-12)
	slope := func(m *kernfit.Model) []float64 { return must(m.Slope(background, kernfit.Matrix(x, nil), "x1")).Mean }
	near(t, "the slope", slope(own), slope(written), 1e-7)
	refused(t, kernfit.RegisterFunction("exp", func(...float64) float64 { return 0 }), "taken")
}
