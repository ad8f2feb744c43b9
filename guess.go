package kernfit

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/kernel"
)

// guesser suggests where to start learning, from the scale of the data, so that units make no difference.
type guesser struct {
	sample *problem.Problem // of rows, or of whatever there is
	rest   []float64        // what the trend leaves of its values
	spread float64          // their mean square
	// relative says that the scale is free, so that variances are measured against 1.
	relative bool
	tied     bool // the lengths have the default's prior
}

func newGuesser(p *problem.Problem, relative bool) *guesser {
	index := p.Rows()
	if len(index) < 3 {
		index = problem.Span(0, p.Len())
	}
	index = problem.Spaced(index, 1000)
	if low, high := fences(slices.Sorted(slices.Values(problem.Pick(p.Values, index))), 10); len(p.Rows()) >= 3 {
		index = slices.DeleteFunc(index, func(i int) bool { return p.Values[i] < low || p.Values[i] > high })
	}
	g := &guesser{sample: p.Subset(index), relative: relative}
	_, g.rest = solve.NewTrend(g.sample.Trend).Fit(g.sample.Values)
	size := meanSquare(g.sample.Values)
	// A target that never varies has only the scale of its rounding.
	if g.spread = max(meanSquare(g.rest), 1e-24*size); len(p.Rows()) < 3 {
		g.spread = size
	}
	g.spread = cmp.Or(g.spread, 1e-24)
	return g
}

func meanSquare(x []float64) float64 { return simd.Dot(x, x) / float64(max(len(x), 1)) }

// length starts at sd sqrt(inputs), where two typical points are about one length
// apart. Each further kernel starts shorter, so that a sum's parts take on different jobs.
func (g *guesser) length(k *Kernel, d dimension, inputs, earlier int) learn.Free {
	start := d.Scale * math.Sqrt(float64(inputs))
	switch k.Family {
	case "periodic":
		return learn.Free{Start: 1, Min: 0.03, Max: 100}
	case "linear", "polynomial":
		return around(start, 1e4)()
	case "operator":
		return learn.Free{Role: learn.Length, Start: start, Min: d.Scale / 100, Max: start * 300}
	case "spherical":
		start *= 2
	}
	free := learn.Free{Role: learn.Length, Start: start / math.Pow(6, float64(earlier)), Min: start / 1e7, Max: start * 1e4}
	if g.tied {
		free.Tie = 1 + earlier
	}
	return free
}

// variance starts where a kernel of unit variance would match the data's spread.
func (g *guesser) variance(unit kernel.Kernel) learn.Free {
	start := g.signal() / g.size(unit)
	return learn.Free{Role: learn.Variance, Start: start, Min: start * 1e-10, Max: start * 1e7}
}

func (g *guesser) signal() float64 {
	if g.relative {
		return 1
	}
	return g.spread
}

// size is a kernel's typical largest entry in a row. That is its diagonal, unless it is a spline.
func (g *guesser) size(k kernel.Kernel) float64 {
	few := g.sample.Set.Slice(0, min(g.sample.Len(), 16))
	block, sizes := dense.New(few.Len, few.Len), make([]float64, few.Len)
	functional.Covariance{Kernel: k, A: few, B: few}.Fill(block, 0, 0)
	for i := range sizes {
		sizes[i] = cmp.Or(block.At(i, i), slices.Max(block.Row(i)), -slices.Min(block.Row(i)))
	}
	slices.Sort(sizes)
	return cmp.Or(sizes[len(sizes)/2], sizes[len(sizes)-1], 1)
}

// noise starts at a tenth of some variance.
func noise(variance float64) func() learn.Free {
	return func() learn.Free {
		return learn.Free{Role: learn.Noise, Start: variance / 10, Min: variance * 1e-14, Max: variance * 100}
	}
}

// period starts at the highest peak of the periodogram, within the bounds that the spec gives.
func (g *guesser) period(k *Kernel, d dimension) learn.Free {
	x, span := g.sample.Set.Locations().Column(d.axes[0].Column), cmp.Or(d.Max-d.Min, d.Scale)
	bounds := cmp.Or(k.Period.By[d.Name], k.Period.All, guide{k.Period.By["start"], k.Period.By["min"], k.Period.By["max"]}.number())
	distinct := float64(len(slices.Compact(slices.Sorted(slices.Values(x)))))
	longest := cmp.Or(bounds.Max, max(span/1.5, bounds.Min))
	shortest := cmp.Or(bounds.Min, min(2.2*span/distinct, longest/2))
	best := cmp.Or(bounds.Start, learn.StrongestPeriod(x, g.rest, shortest, longest))
	// The evidence turns over once the last cycle has slipped by a radian.
	radians := 2 * math.Pi * span / best
	return learn.Free{Start: best, Min: best / 1e3, Max: best * 1e3, Stiffness: 10 * radians * radians}
}

// levelOf returns the variance that a level of noise is measured against.
func (g *guesser) levelOf(p *problem.Problem, level int) float64 {
	var slopes []float64
	for i, class := range p.Noise.Class {
		if level >= problem.SlopeLevel && int(class) == level {
			slopes = append(slopes, p.Values[i])
		}
	}
	return cmp.Or(meanSquare(slopes), g.spread) * g.signal() / g.spread
}
