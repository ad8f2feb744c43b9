package simulate

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/simd"
)

// lattice is a field on a square of side points whose correlation depends on the steps between two.
type lattice struct {
	side        int
	correlation func(across, up float64) float64
	entries     atomic.Int64
}

func (l *lattice) field() *Field {
	places, table := functional.NewPoints(l.side*l.side, 2), make([]float64, l.side*l.side)
	for i := range places.Len {
		places.Column(0)[i], places.Column(1)[i] = float64(i%l.side), float64(i/l.side)
		table[i] = l.correlation(places.At(i, 0), places.At(i, 1))
	}
	x, y := places.Column(0), places.Column(1)
	covariance := func(_ context.Context, index []int) (dense.Matrix, float64, error) {
		c := dense.New(len(index), len(index))
		l.entries.Add(int64(len(c.Data)))
		for a, i := range index {
			for b, j := range index {
				c.Row(a)[b] = table[int(math.Abs(x[i]-x[j]))+l.side*int(math.Abs(y[i]-y[j]))]
			}
		}
		return c, 1e-14, nil
	}
	metric := []simd.Axis{{Column: 0, Weight: 1, Cap: math.MaxFloat64}, {Column: 1, Weight: 1, Cap: math.MaxFloat64}}
	return &Field{Places: places, Metric: metric, Covariance: covariance}
}

// draw allows the least memory, under which the first block is small.
func (l *lattice) draw(t *testing.T, draws int) dense.Matrix {
	t.Helper()
	f := l.field()
	values, err := f.Draw(t.Context(), draws, f.Bytes(draws), rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func exponential(x, y float64) float64 { return math.Exp(-math.Hypot(x, y) / 8) }

func periodic(length float64) func(x, y float64) float64 {
	return func(x, y float64) float64 {
		return math.Exp(-2 * (math.Pow(math.Sin(x/3.1), 2) + math.Pow(math.Sin(y/3.1), 2)) / (length * length))
	}
}

func TestDrawsHaveTheFieldsVariogram(t *testing.T) {
	for name, correlation := range map[string]func(x, y float64) float64{
		"rough":    exponential,
		"smooth":   func(x, y float64) float64 { return math.Exp(-(x*x + y*y) / 18) },
		"periodic": periodic(0.6),
		"additive": func(x, y float64) float64 { return (math.Exp(-x/3) + math.Exp(-y/3)) / 2 },
	} {
		l := &lattice{side: 70, correlation: correlation}
		values := l.draw(t, 100)
		for _, lag := range []int{0, 1, 4, 30} {
			got, want, count := 0.0, 1-correlation(float64(lag), 0), 0.0
			if lag == 0 { // The variance itself.
				want = 1
			}
			for d := range values.Rows {
				for line := range slices.Chunk(values.Row(d), l.side) {
					for i, v := range line[lag:] {
						if lag > 0 {
							v = (v - line[i]) / math.Sqrt2
						}
						got, count = got+v*v, count+1
					}
				}
			}
			if ratio := got / count / want; !(math.Abs(ratio-1) < 0.12) && want > 0.02 {
				t.Errorf("%s, at lag %d: got %.3g times %.3g", name, lag, ratio, want)
			}
		}
	}
}

func TestWorkIsLinearInThePoints(t *testing.T) {
	for _, side := range []int{40, 90} {
		l := &lattice{side: side, correlation: exponential}
		l.draw(t, 1)
		if each := l.entries.Load() / int64(side*side); each > 2000 {
			t.Errorf("%d points take %d covariances each", side*side, each)
		}
	}
}

func TestDrawsDoNotDependOnThreads(t *testing.T) {
	draw := func(threads int) []float64 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		f := (&lattice{side: 50, correlation: exponential}).field()
		values, err := f.Draw(t.Context(), 2, 9e7, rand.New(rand.NewPCG(1, 2)))
		if err != nil {
			t.Fatal(err)
		}
		return values.Row(1)
	}
	if !slices.Equal(draw(1), draw(3)) {
		t.Error("the draws differ")
	}
}
