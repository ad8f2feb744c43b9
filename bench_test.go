package kernfit_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
)

// BenchmarkMean predicts one point from 1,000 rows of 8 inputs.
func BenchmarkMean(b *testing.B) {
	x, y := measure(seeded(1), 1000, 8, 0.1, wave)
	m, point := fit(x, y, fixed), x.RawRowView(0)
	b.ReportAllocs()
	for b.Loop() {
		must(m.Mean(point))
	}
}

// BenchmarkDefaultMean is BenchmarkMean under the default. On a warped scale, a mean needs its variance.
func BenchmarkDefaultMean(b *testing.B) {
	x, y := measure(seeded(1), 1000, 8, 0.1, func(x []float64) float64 { return 9 + wave(x) + math.Abs(x[7]-0.5) })
	for _, transform := range []string{"none", "log"} {
		m, point := fit(x, y, "transform: "+transform), x.RawRowView(0)
		b.Run(transform, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(m.Mean(point))
			}
		})
	}
}

func BenchmarkUpdate(b *testing.B) {
	x, y := measure(seeded(1), 4001, 8, 0.1, wave)
	m := must(kernfit.Fit(background, part(x, y, 0, 4000), specOf(fixed)))
	b.Run("one row", func(b *testing.B) {
		for b.Loop() {
			must(m.Update(background, part(x, y, 4000, 4001)))
		}
	})
	b.Run("refit", func(b *testing.B) {
		for b.Loop() {
			fit(x, y, fixed)
		}
	})
}

// BenchmarkObservations fits matrices of 4,500 rows: of values, of values with batch noise,
// and of 500 points with all 8 slopes.
func BenchmarkObservations(b *testing.B) {
	x, y := measure(seeded(1), 4500, 8, 0.1, wave)
	lots, slopes, gradients := kernfit.Column{Name: "lot"}, []kernfit.Column{}, "gradients:\n"
	for i := range y {
		lots.Numbers = append(lots.Numbers, float64(i/10))
	}
	for c := 1; c <= 8; c++ {
		slopes = append(slopes, numbers(fmt.Sprint("s", c), y[500*c:500*c+500]...))
		gradients += fmt.Sprintf("  x%d: {column: s%[1]d, sd: 0.1}\n", c)
	}
	for _, c := range []struct {
		name, yaml string
		data       *kernfit.Table
	}{
		{"plain", fixed, kernfit.Matrix(x, y)},
		{
			"batches", strings.Replace(fixed, "sd: 0.1", "sd: 0.1, group: {by: lot, sd: 0.1}", 1),
			with(kernfit.Matrix(x, y), lots),
		},
		{"slopes", fixed + gradients, with(part(x, y, 0, 500), slopes...)},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				must(kernfit.Fit(background, c.data, specOf(c.yaml)))
			}
		})
	}
}
