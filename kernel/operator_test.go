package kernel_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/kernel/kerneltest"
)

func operator(t testing.TB, order int, box [][2]float64, lengths ...float64) kernel.Kernel {
	t.Helper()
	k, err := kernel.Operator(order, box, axesOf(len(lengths)))
	if err != nil {
		t.Fatal(err)
	}
	return k.WithParameters(slices.Concat([]float64{1}, lengths))
}

func cube(dim int, low, high float64) [][2]float64 {
	return slices.Repeat([][2]float64{{low, high}}, dim)
}

// mixtureLengths are those of the paper's example, of order 15.
func mixtureLengths() []float64 {
	return slices.Concat(
		slices.Repeat([]float64{math.Pow(0.1, 1.0/15)}, 5),
		slices.Repeat([]float64{math.Pow(0.2, 1.0/15)}, 15),
	)
}

func unitPoints(n, dim int) kernel.Points {
	rng := rand.New(rand.NewPCG(3, 3))
	points := kernel.Points{Data: make([]float64, n*dim), Len: n, Dim: dim, Stride: n}
	for i := range points.Data {
		points.Data[i] = rng.Float64()
	}
	return points
}

func gram(k kernel.Kernel, a, b kernel.Points) kernel.Matrix {
	dst := kernel.Matrix{Data: make([]float64, a.Len*b.Len), Rows: a.Len, Cols: b.Len, Stride: b.Len}
	k.Block(dst, a, b)
	return dst
}

// greenAtZero reads G(0) off the spectrum, which is 1/G(0) at frequency zero.
func greenAtZero(k kernel.Kernel) float64 {
	density, _ := k.(kernel.Convolution).SpectralDensity(make([]float64, len(k.Parameters())-1))
	return 1 / density
}

func TestOperatorKeepsTheContract(t *testing.T) {
	for _, c := range []struct {
		order   int
		lengths []float64
	}{
		{1, []float64{0.3}}, {2, []float64{0.3}}, {3, []float64{0.3}}, {2, []float64{0.2, 0.5, 2}},
		{5, []float64{0.2, 0.5, 2}}, {15, []float64{0.1, 0.4}}, {8, mixtureLengths()[:9]},
	} {
		dim := len(c.lengths)
		t.Run(fmt.Sprintf("order %d with %d inputs", c.order, dim), func(t *testing.T) {
			t.Parallel()
			kerneltest.Run(t, operator(t, c.order, nil, c.lengths...), dim)
			if dim <= 3 {
				kerneltest.Run(t, operator(t, c.order, cube(dim, -0.1, 1.2), c.lengths...), dim)
			}
		})
	}
	t.Run("with a column that it does not read", func(t *testing.T) {
		kerneltest.Run(t, operator(t, 4, nil, 0.5, 0.6), 3)
	})
}

// residues is a derivative of G(x)/G(0) in one dimension, for x >= 0, summed
// over the poles of 1/(1 + w^2s). With a period, it includes all the images.
func residues(order, derivative int, x, period float64) float64 {
	var sum, atZero complex128
	for k := range order {
		rate := 1i * cmplx.Rect(1, math.Pi*float64(2*k+1)/float64(2*order))
		wave := func(x float64) complex128 { return cmplx.Exp(rate * complex(x, 0)) }
		term := wave(x)
		if period > 0 {
			term = (term + complex(math.Pow(-1, float64(derivative)), 0)*wave(period-x)) / (1 - wave(period))
		}
		sum, atZero = sum+cmplx.Pow(rate, complex(float64(derivative+1), 0))*term, atZero+rate
	}
	return real(sum / atZero)
}

func TestOperatorMatchesClosedFormsInOneDimension(t *testing.T) {
	points := unitPoints(20, 1)
	copy(points.Data, []float64{0, 1, 0.5, 0.5 + 1e-9, 0.5 + 1e-4})
	for _, order := range []int{1, 2, 3, 6, 15, 50} {
		for _, length := range []float64{1e-3, 0.02, 0.3, 1e3} {
			free, boxed := operator(t, order, nil, length), operator(t, order, cube(1, 0, 1), length)
			for n := range min(2*order-1, 5) {
				a, b := points, points
				a.Derivative, b.Derivative = make([]int, n-n/2), make([]int, n/2)
				inFree, inBox, unit := gram(free, a, b), gram(boxed, a, b), math.Pow(length, float64(n))
				for at := range inFree.Data {
					x, y := points.Data[at/points.Len], points.Data[at%points.Len]
					gap := math.Abs(x-y) / length
					sign := math.Pow(-1, float64(n/2)) * math.Pow(math.Copysign(1, x-y), float64(n))
					off := math.Abs(unit*inFree.Data[at] - sign*residues(order, n, gap, 0))
					want := sign*residues(order, n, gap, 2/length) - residues(order, n, (x+y)/length, 2/length)
					if off = max(off, math.Abs(unit*inBox.Data[at]-want)); !(off < 1e-10) {
						t.Fatalf("order %d, length %g, derivative %d, at %g and %g: off by %g",
							order, length, n, x, y, off)
					}
				}
			}
		}
	}
}

func TestOperatorIsTheTransformOfItsSpectrumInTwoDimensions(t *testing.T) {
	k := operator(t, 8, nil, 0.7, 1.1)
	for _, x := range [][]float64{{0, 0}, {0.3, -0.2}, {2, 0}, {3, 4}} {
		want := quad.Fixed(func(u float64) float64 {
			return quad.Fixed(func(v float64) float64 {
				density, _ := k.(kernel.Convolution).SpectralDensity([]float64{u, v})
				return density * math.Cos(u*x[0]) * math.Cos(v*x[1])
			}, 0, 7, 250, nil, 0)
		}, 0, 11, 250, nil, 0) / (math.Pi * math.Pi)
		if got := between(k, x, []float64{0, 0}); !(math.Abs(got-want) < 1e-11) {
			t.Errorf("at %v: %v, want %v", x, got, want)
		}
	}
}

func TestOperatorHasTheKnownValuesAtTheCenter(t *testing.T) {
	atCenter := func(order int, lengths ...float64) (free, boxed float64) {
		center := make([]float64, len(lengths))
		free = greenAtZero(operator(t, order, nil, lengths...))
		return free, free * between(operator(t, order, cube(len(lengths), -1, 1), lengths...), center, center)
	}
	if free, boxed := atCenter(2, math.Sqrt(0.1)); !(math.Abs(free-1.118) < 5e-4 && math.Abs(boxed-1.149) < 5e-4) {
		t.Errorf("order 2: G(0) is %v, and %v on the box", free, boxed)
	}
	free, boxed := atCenter(15, mixtureLengths()...)
	if !(math.Abs(free-2.28012748583e-9) < 1e-20 && math.Abs(boxed-2.0e-6) < 5e-8) {
		t.Errorf("order 15: G(0) is %v, and %v on the box", free, boxed)
	}
}

func TestOperatorOnASmallBoxKeepsItsRelativeAccuracy(t *testing.T) {
	x, y := []float64{0.3, 0.8}, []float64{0.4, 0.5}
	for _, lengths := range [][]float64{{0.2, 0.3}, {1e3, 500}, {1e3, 100}} {
		want := 0.0
		for m := math.Pi; m < 300; m += math.Pi {
			for n := math.Pi; n < 300; n += math.Pi {
				modes := 4 * math.Sin(m*x[0]) * math.Sin(m*y[0]) * math.Sin(n*x[1]) * math.Sin(n*y[1])
				want += modes / (1 + math.Pow(m*lengths[0], 16) + math.Pow(n*lengths[1], 16))
			}
		}
		got := between(operator(t, 8, cube(2, 0, 1), lengths...), x, y) * greenAtZero(operator(t, 8, nil, lengths...))
		if !(math.Abs(got/want-1) < 1e-9) {
			t.Errorf("lengths %v: %v, want %v", lengths, got, want)
		}
	}
}

func TestOperatorOnAWideBoxIsThatOfFreeSpace(t *testing.T) {
	points := unitPoints(6, 20)
	free := gram(operator(t, 15, nil, mixtureLengths()...), points, points)
	for _, face := range []float64{280, 1e6} {
		for at, got := range gram(operator(t, 15, cube(20, -face, face), mixtureLengths()...), points, points).Data {
			if !(math.Abs(got-free.Data[at]) < 1e-10) {
				t.Fatalf("faces at %g: %v, want %v", face, got, free.Data[at])
			}
		}
	}
}

// byBruteForce is the kernel of order 15 by two plain trapezoid rules, in log t and in w.
func byBruteForce(gaps []float64) (sum float64) {
	const order, dw = 15, 0.005
	exponent, density := 1-float64(len(gaps))/(2*order), []float64{0.5}
	for w := dw; w < 1.15; w += dw {
		density = append(density, math.Exp(-math.Pow(w, 2*order)))
	}
	for logT := 4.0; logT > -30/exponent; logT -= 0.35 {
		product := 0.35 * math.Exp(exponent*logT-math.Exp(logT)) / math.Gamma(exponent)
		for _, gap := range gaps {
			u, psi := gap*math.Exp(-logT/(2*order)), 0.0
			if math.Abs(u) < 600 {
				for i := range density {
					psi += density[i] * math.Cos(u*dw*float64(i))
				}
			}
			product *= psi * dw / math.Gamma(1+1.0/(2*order))
		}
		sum += product
	}
	return sum
}

// mixtureCases are the paper's lengths, and others that learning may try.
func mixtureCases() map[string][]float64 {
	all := func(length float64) []float64 { return slices.Repeat([]float64{length}, 20) }
	return map[string][]float64{
		"paper":     mixtureLengths(),
		"learned":   slices.Concat(all(0.17)[:5], all(90)[5:]),
		"one short": slices.Concat(all(0.01)[:1], all(90)[1:]),
		"0.001":     all(1e-3), "0.01": all(0.01), "0.1": all(0.1), "0.3": all(0.3), "1000": all(1e3),
	}
}

func TestOperatorOfTwentyInputsMatchesBruteForce(t *testing.T) {
	points := unitPoints(30, 20)
	for name, lengths := range mixtureCases() {
		got := gram(operator(t, 15, nil, lengths...), points, points)
		for i := 0; i < points.Len; i += 5 {
			gaps := make([]float64, len(lengths))
			for c := range gaps {
				gaps[c] = (points.At(i, c) - points.At(10, c)) / lengths[c]
			}
			if want := byBruteForce(gaps); !(math.Abs(got.Row(i)[10]-want) < 1e-10) {
				t.Errorf("%s, row %d: %v, want %v", name, i, got.Row(i)[10], want)
			}
		}
	}
}

func TestOperatorSmoothnessFollowsItsOrder(t *testing.T) {
	for order, want := range map[int]int{2: 0, 3: 1, 4: 2} {
		for n := range 3 {
			if got := operator(t, order, nil, 1, 1, 1).Differentiable(make([]int, n)); got != (n <= want) {
				t.Errorf("order %d, %d derivatives: %v", order, n, got)
			}
		}
	}
}

func TestOperatorRefusals(t *testing.T) {
	for _, c := range []struct {
		order int
		box   [][2]float64
		axes  []kernel.Axis
		want  string
	}{
		{10, nil, axesOf(20), "order: 11 or more"},
		{-1, nil, axesOf(1), "order: 1 or more"},
		{51, nil, axesOf(1), "order: 50 or less"},
		{50, nil, axesOf(100), "at most 99 inputs"},
		{1, nil, nil, "no inputs"},
		{1, nil, []kernel.Axis{{Categorical: true}}, "category"},
		{2, cube(1, 0, 1), axesOf(2), "for each input"},
		{1, cube(1, 1, 1), axesOf(1), "empty"},
		{1, cube(1, 0, math.NaN()), axesOf(1), "empty"},
		{1, cube(1, 0, math.Inf(1)), axesOf(1), "infinite"},
	} {
		if _, err := kernel.Operator(c.order, c.box, c.axes); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

// BenchmarkOperator reports the cost of an entry of order 15 with 20 inputs, in
// entries of a Gaussian kernel on the same points.
func BenchmarkOperator(b *testing.B) {
	const rows, cols, dim = 96, 192, 20
	points := unitPoints(cols, dim)
	some, gaussian := points.Slice(0, rows), kernel.Gaussian(axesOf(dim))
	dst, gradient := gram(gaussian, some, points), make([]float64, 1+dim)
	const repeats = 500
	start := time.Now()
	for range repeats {
		gaussian.Block(dst, some, points)
	}
	unit := time.Since(start).Seconds() / repeats
	run := func(name string, work func()) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			work() // builds the tables
			for b.Loop() {
				work()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows*cols), "ns/entry")
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/unit, "gaussians/entry")
		})
	}
	kernels := map[string]kernel.Kernel{"box": operator(b, 15, cube(dim, -0.5, 1.5), mixtureLengths()...)}
	for name, lengths := range mixtureCases() {
		kernels[name] = operator(b, 15, nil, lengths...)
	}
	for name, k := range kernels {
		run(name+"/block", func() { k.Block(dst, some, points) })
		run(name+"/pullback", func() { k.Pullback(gradient, dst, some, points) })
	}
}
