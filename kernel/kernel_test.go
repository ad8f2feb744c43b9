package kernel_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/kernel/kerneltest"
)

func axesOf(n int) []kernel.Axis {
	axes := make([]kernel.Axis, n)
	for i := range axes {
		axes[i].Column = i
	}
	return axes
}

// varied gives each parameter its own value: 0.7, 0.8, ...
func varied(k kernel.Kernel) kernel.Kernel {
	values := k.Parameters()
	for i := range values {
		values[i] = 0.7 + 0.1*float64(i)
	}
	return k.WithParameters(values)
}

func families(axes []kernel.Axis) map[string]kernel.Kernel {
	center := []float64{0.1, 0.2, 0.3}[:len(axes)]
	return map[string]kernel.Kernel{
		"gaussian": kernel.Gaussian(axes), "rational": kernel.RationalQuadratic(axes),
		"matern 1/2": kernel.Matern(0, axes), "matern 3/2": kernel.Matern(1, axes),
		"matern 5/2": kernel.Matern(2, axes), "matern 7/2": kernel.Matern(3, axes),
		"matern 11/2": kernel.Matern(5, axes),
		"spherical":   kernel.Spherical(axes), "thin plate": kernel.ThinPlate(axes), "cubic": kernel.Cubic(axes),
		"periodic": kernel.Periodic(axes), "linear": kernel.Linear(center, axes),
		"polynomial": kernel.Polynomial(3, center, axes),
	}
}

func between(k kernel.Kernel, a, b []float64) float64 {
	out := kernel.Matrix{Data: make([]float64, 1), Rows: 1, Cols: 1, Stride: 1}
	point := func(x []float64) kernel.Points { return kernel.Points{Data: x, Len: 1, Dim: len(x), Stride: 1} }
	k.Block(out, point(a), point(b))
	return out.Data[0]
}

func TestEveryKernelKeepsTheContract(t *testing.T) {
	all := families(axesOf(3))
	all["sum"] = kernel.Sum(all["gaussian"], all["linear"], kernel.Matern(2, axesOf(1)))
	all["product"] = kernel.Product(all["matern 5/2"], kernel.Periodic(axesOf(3)[2:]), all["linear"])
	for name, k := range all {
		t.Run(name, func(t *testing.T) { kerneltest.Run(t, varied(k), 3) })
	}
	mixed := []kernel.Axis{{Column: 0}, {Column: 1, Categorical: true}, {Column: 2}}
	for _, name := range []string{"matern 3/2", "polynomial"} {
		t.Run(name+" with a category", func(t *testing.T) { kerneltest.Run(t, varied(families(mixed)[name]), 3, 1) })
	}
}

func TestValuesMatchTheirFormulas(t *testing.T) {
	a, b := []float64{0.3, 0.9}, []float64{0.6, 0.5}
	r := math.Hypot(0.3/0.8, 0.4/0.9)
	t3, t5, p := math.Sqrt(3)*r, math.Sqrt(5)*r, 0.2*0.5/0.64+0.7*0.3/0.81
	t7 := math.Sqrt(7) * r
	all := families(axesOf(2))
	for name, want := range map[string]float64{
		"gaussian": math.Exp(-r * r / 2), "rational": 1 / (1 + r*r/2),
		"matern 1/2": math.Exp(-r),
		"matern 3/2": (1 + t3) * math.Exp(-t3),
		"matern 5/2": (1 + t5 + t5*t5/3) * math.Exp(-t5),
		"matern 7/2": (1 + t7 + 2*t7*t7/5 + t7*t7*t7/15) * math.Exp(-t7),
		"spherical":  1 - 1.5*r + 0.5*r*r*r, "thin plate": r * r * math.Log(r), "cubic": r * r * r,
		"periodic": math.Exp(-2 * (math.Pow(math.Sin(math.Pi*0.3)/0.8, 2) +
			math.Pow(math.Sin(math.Pi*0.4/1.1)/0.9, 2))),
		"linear": p, "polynomial": (1 + p) * (1 + p) * (1 + p),
	} {
		if got := between(varied(all[name]), a, b); math.Abs(got-0.7*want) > 1e-14 {
			t.Errorf("%s: %v, want %v", name, got, 0.7*want)
		}
	}
}

func TestLargeBlocksFarFromTheOriginMatchSingleEntries(t *testing.T) {
	const n, dim = 70, 9
	rng := rand.New(rand.NewPCG(1, 1))
	for _, spread := range []float64{1, 1e4} {
		points := kernel.Points{Data: make([]float64, n*dim), Len: n, Dim: dim, Stride: n}
		for i := range points.Data {
			points.Data[i] = 1.7e9 + spread*float64(rng.IntN(2)*min(i%n, 1)) + 0.1*rng.Float64()
		}
		point := func(i int) (x []float64) {
			for c := range dim {
				x = append(x, points.At(i, c))
			}
			return x
		}
		for smoothness := range 3 {
			k := varied(kernel.Matern(smoothness, axesOf(dim)))
			got := kernel.Matrix{Data: make([]float64, n*n), Rows: n, Cols: n, Stride: n}
			k.Block(got, points, points)
			for at, v := range got.Data {
				if want := between(k, point(at/n), point(at%n)); !(math.Abs(v-want) < 1e-14) {
					t.Fatalf("spread %g, smoothness %d: %v, want %v", spread, smoothness, v, want)
				}
			}
		}
	}
}

func TestSpectralDensityIsTheFourierTransform(t *testing.T) {
	const w = 1.3
	for dim := 1; dim <= 3; dim++ {
		all := families(axesOf(dim))
		values := all["rational"].Parameters()
		values[dim+1] = 6
		all["rational"] = all["rational"].WithParameters(values)
		for _, name := range []string{
			"gaussian", "rational", "matern 1/2", "matern 3/2", "matern 5/2", "matern 11/2", "spherical",
		} {
			shell := func(r float64) float64 {
				weight := []float64{
					2 * math.Cos(w*r), 2 * math.Pi * r * math.J0(w*r), 4 * math.Pi * r * math.Sin(w*r) / w,
				}[dim-1]
				return weight * between(all[name], []float64{r, 0, 0}, []float64{0, 0, 0})
			}
			want := quad.Fixed(shell, 0, 1, 30, nil, 0) + quad.Fixed(shell, 1, 40, 300, nil, 0)
			got, ok := all[name].(kernel.Convolution).SpectralDensity([]float64{w, 0, 0})
			if !ok || math.Abs(got/want-1) > 1e-7 {
				t.Errorf("%s in %d dimensions: %v, want %v", name, dim, got, want)
			}
		}
	}
	// The Green's functions of the squared Laplacian: |x|^3/12 and r^2 log r/(8 pi).
	cubic, _ := kernel.Cubic(axesOf(1)).(kernel.Convolution).SpectralDensity([]float64{w})
	plate, _ := kernel.ThinPlate(axesOf(2)).(kernel.Convolution).SpectralDensity([]float64{0, w})
	if math.Abs(cubic*w*w*w*w-12) > 1e-12 || math.Abs(plate*w*w*w*w-8*math.Pi) > 1e-12 {
		t.Errorf("the splines' densities are %v and %v", cubic, plate)
	}
}

func TestTheSphericalDensityMatchesItsClosedFormAtEveryFrequency(t *testing.T) {
	k := kernel.Spherical(axesOf(1)).(kernel.Convolution)
	for w := 0.5; w < 120; w++ {
		want := 3/(w*w) - 6*math.Sin(w)/(w*w*w) + 6*(1-math.Cos(w))/(w*w*w*w)
		if got, _ := k.SpectralDensity([]float64{w}); !(math.Abs(got/want-1) < 1e-9) {
			t.Errorf("at %g: %v, want %v", w, got, want)
		}
	}
}

func BenchmarkBlocks(b *testing.B) {
	const rows, cols, dim = 96, 192, 3
	points := kernel.Points{Data: make([]float64, cols*dim), Len: cols, Dim: dim, Stride: cols}
	for i := range points.Data {
		points.Data[i] = math.Mod(float64(i)*math.Phi, 1)
	}
	dst := kernel.Matrix{Data: make([]float64, rows*cols), Rows: rows, Cols: cols, Stride: cols}
	for name, k := range families(axesOf(dim)) {
		gradient := make([]float64, len(k.Parameters()))
		for step, work := range map[string]func(){
			"block":    func() { k.Block(dst, points.Slice(0, rows), points) },
			"pullback": func() { k.Pullback(gradient, dst, points.Slice(0, rows), points) },
		} {
			b.Run(name+"/"+step, func(b *testing.B) {
				for b.Loop() {
					work()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows*cols), "ns/entry")
			})
		}
	}
}

func TestGradientOnManyAxesMatchesFiniteDifferences(t *testing.T) {
	const dim, count = 14, 50
	rng, axes := rand.New(rand.NewPCG(9, 9)), axesOf(dim)
	points := kernel.Points{Data: make([]float64, dim*count), Len: count, Dim: dim, Stride: count}
	weights := kernel.Matrix{Data: make([]float64, count*count), Rows: count, Cols: count, Stride: count}
	for _, numbers := range [][]float64{points.Data, weights.Data} {
		for i := range numbers {
			numbers[i] = rng.Float64()
		}
	}
	k, got := kernel.Matern(2, axes), make([]float64, 1+dim)
	k.Pullback(got, weights, points, points)
	want := fd.Gradient(nil, func(logs []float64) float64 {
		block, values := weights, make([]float64, len(logs))
		for i, v := range logs {
			values[i] = math.Exp(v)
		}
		block.Data = make([]float64, count*count)
		k.WithParameters(values).Block(block, points, points)
		return floats.Dot(block.Data, weights.Data)
	}, make([]float64, 1+dim), &fd.Settings{Formula: fd.Central})
	if !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("the gradient is %v, want %v", got, want)
	}
}

func TestACollapsedSumEqualsThatOfItsBlock(t *testing.T) {
	const count = 500
	rng, axes := rand.New(rand.NewPCG(3, 3)), []kernel.Axis{{Column: 0}, {Column: 1, Categorical: true}}
	units, weights := kernel.Points{Data: make([]float64, 2*count), Len: count, Dim: 2, Stride: count}, []float64{}
	for i := range count {
		units.Column(0)[i], units.Column(1)[i] = rng.Float64(), float64(rng.IntN(4))
		weights = append(weights, rng.NormFloat64())
	}
	additive := kernel.Additive([][]float64{{0, 0.2, 0.7, 1}, nil}, axes).WithParameters([]float64{2, 0.5, 3})
	rest, sums := kernel.Sum(kernel.Gaussian(axes), additive).(interface {
		Collapse(kernel.Points, []float64) (kernel.Kernel, []func([]float64, kernel.Points))
	}).Collapse(units, weights)
	if len(sums) != 1 || len(rest.Parameters()) != 3 {
		t.Fatalf("%d sums, and a rest with the parameters %v", len(sums), rest.Parameters())
	}
	for _, derivative := range [][]int{nil, {0}} {
		at := kernel.Points{Data: []float64{-1, 0.3, 0.9, 2, 0, 7}, Len: 3, Dim: 2, Stride: 3, Derivative: derivative}
		block := kernel.Matrix{Data: make([]float64, 3*count), Rows: 3, Cols: count, Stride: count}
		got := []float64{1, 1, 1}
		additive.Block(block, at, units)
		sums[0](got, at)
		for i := range got {
			if want := 1 + floats.Dot(block.Row(i), weights); !(math.Abs(got[i]-want) < 1e-9) {
				t.Errorf("derivative %v at point %d is %v, want %v", derivative, i, got[i], want)
			}
		}
	}
}
