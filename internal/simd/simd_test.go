package simd

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func random(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = 0.5 + rng.Float64()
	}
	return x
}

// agree runs call on every path and on its plain twin, with the same output
// buffer. The buffer is longer than any call needs, so a stray write shows.
func agree(t *testing.T, name string, size int, call func(p path, out []float64) float64) {
	t.Helper()
	for _, p := range paths {
		got := random(rand.New(rand.NewPCG(1, 1)), size+40)
		want := slices.Clone(got)
		got = append(got, call(p, got))
		want = append(want, call(reference(p.tileRows), want))
		for i := range got {
			if !(math.Abs(got[i]-want[i]) <= 1e-13*(1+math.Abs(want[i]))) {
				t.Fatalf("%s on %s, size %d: element %d is %v, want %v", name, p.name, size, i, got[i], want[i])
			}
		}
	}
}

func TestVectorKernelsMatchPlainGoAtEveryLength(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	axes := []Axis{{0, 2, math.Inf(1)}, {2, 0.5, 0.1}}
	ramps := []Ramp{{0.7, 5, 1, 2, 3}, {0.9, 2, -1, 0.5, 4}}
	for n := range 100 {
		x, y, points := random(rng, n), random(rng, n), random(rng, 3*n+12)
		for name, call := range map[string]func(p path, out []float64){
			"exp":          func(p path, out []float64) { p.exp(out, x, -3) },
			"log":          func(p path, out []float64) { p.log(out, x) },
			"sqrt":         func(p path, out []float64) { p.sqrt(out, x, 3) },
			"reciprocal":   func(p path, out []float64) { p.reciprocal(out, x) },
			"sqrt below 0": func(p path, out []float64) { p.sqrt(out, x, -3) },
			"affine":       func(p path, out []float64) { p.affine(out, x, -1, 3) },
			"mulQuadratic": func(p path, out []float64) { p.mulQuadratic(out, x, y, 1, 2, 3) },
			"decay":        func(p path, out []float64) { p.decay(out, x, -0.7, 5, 1, 2, 3) },
			"ramps":        func(p path, out []float64) { p.ramps(out, x, 2, ramps) },
			"axpy":         func(p path, out []float64) { p.axpy(out, 3, x) },
			"distances":    func(p path, out []float64) { p.distances(out, axes, points[1:], 5, points, n+1) },
		} {
			agree(t, name, n, func(p path, out []float64) float64 { call(p, out[:n]); return 0 })
		}
		agree(t, "dot", n, func(p path, _ []float64) float64 { return p.dot(x, y) })
		agree(t, "dotAxpy", n, func(p path, out []float64) float64 { return p.dotAxpy(x, y, out[:n], 3) })
		agree(t, "narrow and dotAxpy32", n, func(p path, out []float64) float64 {
			row := make([]float32, n/Singles*Singles)
			p.narrow(row, x)
			return p.dotAxpy32(row, y, out[:n], 3)
		})
		agree(t, "weightedSquares", n, func(p path, _ []float64) float64 { return p.weightedSquares(x, y, 1, 0.1) })
	}
}

func TestTileKernelsMatchPlainGo(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	a, b := random(rng, 1000), random(rng, 3000)
	for count := 1; count <= 3; count++ {
		for depth := 1; depth <= 21; depth++ {
			for _, keep := range []bool{false, true} {
				agree(t, "tiles", 900, func(p path, c []float64) float64 {
					p.tiles(count, depth, -0.5, keep, a, 23, 1, b, 25, 700, c, 83, 27, 5000)
					return 0
				})
				agree(t, "transposed tiles", 900, func(p path, c []float64) float64 {
					p.tiles(count, depth, 2, keep, a, 1, 24, b, 24, 600, c, 24, 200, 0)
					return 0
				})
			}
		}
		agree(t, "substitute", 900, func(p path, x []float64) float64 { p.substitute(count, a, 11, x, 200); return 0 })
		agree(t, "transpose", 900, func(p path, dst []float64) float64 { p.transpose(count, dst, 7, a, 19); return 0 })
	}
}

func TestChebyshevSeriesMatchTheirCosines(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	for n := range 100 {
		x, at, c, parity := random(rng, n), random(rng, n), random(rng, 1+n%7), n%2
		Affine(at, at, -1, 1)
		for _, p := range paths {
			got := make([]float64, n+1)
			p.mulChebyshev(got[:n], x, at, 2.5, c, parity == 1)
			for i := range n {
				want := 0.0
				for k := range c {
					want += x[i] * c[k] * math.Cos(float64(2*k+parity)*math.Acos(max(-1, min(2.5*at[i], 1))))
				}
				if !(math.Abs(got[i]-want) < 1e-12) || got[n] != 0 {
					t.Fatalf("%s, size %d: element %d is %v, want %v", p.name, n, i, got[i], want)
				}
			}
		}
	}
}

// exactExp sums the Taylor series of exp(x/1024) in 160 bits and squares it ten times.
func exactExp(x float64) *big.Float {
	number := func(v float64) *big.Float { return new(big.Float).SetPrec(160).SetFloat64(v) }
	sum, term := number(1), number(1)
	for k := 1; k < 32; k++ {
		sum.Add(sum, term.Quo(term.Mul(term, number(x/1024)), number(float64(k))))
	}
	for range 10 {
		sum.Mul(sum, sum)
	}
	return sum
}

func ulp(x float64) float64 { return math.Nextafter(math.Abs(x), math.Inf(1)) - math.Abs(x) }

// excess returns exp(exponent)/value - 1.
func excess(exponent, value float64) float64 {
	e := exactExp(exponent)
	ratio, _ := e.Sub(e.Quo(e, big.NewFloat(value)), big.NewFloat(1)).Float64()
	return ratio
}

func TestExpAndLogKeepTheirErrorBounds(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	x := make([]float64, 3000)
	for i := range x {
		x[i] = (2*rng.Float64() - 1) * []float64{1e-3, 1, 30, 708}[i%4]
	}
	for _, p := range paths {
		exps, logs := make([]float64, len(x)), make([]float64, len(x))
		p.exp(exps, x, 1)
		p.log(logs, exps)
		for i := range x {
			if off := math.Abs(excess(x[i], exps[i])) * (exps[i] / ulp(exps[i])); !(off <= 2) {
				t.Errorf("%s: exp(%v) is off by %.2f ulp", p.name, x[i], off)
			}
			if off := math.Abs(excess(logs[i], exps[i])) / ulp(logs[i]); !(off <= 2) {
				t.Errorf("%s: log(%v) is off by %.2f ulp", p.name, exps[i], off)
			}
		}
	}
}

func TestExpAndLogAtTheEnds(t *testing.T) {
	for _, p := range paths {
		got := make([]float64, 5)
		p.exp(got, []float64{math.Inf(-1), -1e300, 0, 800, math.NaN()}, 1)
		if !slices.Equal(got[:4], []float64{0, 0, 1, math.Inf(1)}) || !math.IsNaN(got[4]) {
			t.Errorf("%s: exp gives %v", p.name, got)
		}
		p.log(got[:2], []float64{0, 1})
		if got[0] > -708 || got[0] < -710 || got[1] != 0 {
			t.Errorf("%s: log gives %v", p.name, got[:2])
		}
	}
}

func TestLanesPastTheEndStayOutOfSums(t *testing.T) {
	for _, p := range paths {
		if got := p.weightedSquares([]float64{1}, []float64{1e160}, 1e160, math.Inf(1)); got != 0 {
			t.Errorf("%s: %v", p.name, got)
		}
	}
}

func BenchmarkTiles(b *testing.B) {
	const depth, count = 192, 4
	rng := rand.New(rand.NewPCG(5, 5))
	left, right := random(rng, TileRows*depth), random(rng, count*depth*TileCols)
	c := random(rng, count*TileRows*TileCols)
	for b.Loop() {
		Tiles(count, depth, 1, false, left, depth, 1, right, TileCols, depth*TileCols,
			c, TileCols, TileRows*TileCols, 0)
	}
	b.ReportMetric(2*float64(b.N*depth*len(c))/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

func BenchmarkExp(b *testing.B) {
	x := random(rand.New(rand.NewPCG(6, 6)), 1000)
	dst := make([]float64, len(x))
	for b.Loop() {
		Exp(dst, x, -1)
	}
}
