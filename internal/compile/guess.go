package compile

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/cycle"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// Guesser suggests where to start learning, from the scale of the data, so that units make no difference.
type Guesser struct {
	sample    *problem.Problem // of rows, or of whatever there is
	residuals []float64        // what the trend leaves of its values
	scatter   float64          // their mean square
	// relative says that the scale is free, so that variances are measured against 1.
	relative bool
	// Priors says that the hyperparameters have the default's priors.
	Priors bool
}

// Guesser returns one for some observations.
func (u *Setup) Guesser(p *problem.Problem) *Guesser {
	index, hasRows := p.Rows(), true
	if len(index) < 3 {
		index, hasRows = problem.Span(0, p.Len()), false
	}
	index = problem.Spaced(index, 1000)
	if low, high := stats.Fences(stats.Sorted(problem.Pick(p.Values, index)), 10); hasRows {
		index = slices.DeleteFunc(index, func(i int) bool { return p.Values[i] < low || p.Values[i] > high })
	}
	g := &Guesser{sample: p.Subset(index), relative: u.Spec.Gamma != nil}
	_, g.residuals = solve.NewTrend(g.sample.Trend).Fit(g.sample.Values)
	size := stats.MeanSquare(g.sample.Values)
	// A target that never varies has only the scale of its rounding.
	if g.scatter = max(stats.MeanSquare(g.residuals), 1e-24*size); !hasRows {
		g.scatter = size
	}
	g.scatter = cmp.Or(g.scatter, 1e-24)
	return g
}

// around suggests a search from start, to so many times less or more.
func around(start, times float64) learn.Parameter {
	return learn.Parameter{Start: start, Min: start / times, Max: start * times}
}

// length starts at sd sqrt(inputs), where two typical points are about one length
// apart. Each further kernel starts shorter, so that a sum's parts take on different jobs.
func (g *Guesser) length(k *spec.Kernel, d Dimension, inputs, earlier int) learn.Parameter {
	start := d.Scale * math.Sqrt(float64(inputs))
	switch k.Family {
	case "periodic":
		return learn.Parameter{Start: 1, Min: 0.03, Max: 100}
	case "linear", "polynomial":
		return g.weight(k, start)
	case "additive":
		free := g.weight(k, 1)
		if inputs > 3 { // It levels off beyond the data, so a few of many inputs may safely dominate.
			free.Prior.Freedom = 4
		}
		return free
	case "operator":
		return learn.Parameter{Role: learn.Length, Start: start, Min: d.Scale / 100, Max: start * 300}
	case "spherical":
		start *= 2
	}
	free := learn.Parameter{Role: learn.Length, Start: start / math.Pow(6, float64(earlier))}
	free.Min, free.Max = start/1e7, start*1e4
	if g.Priors {
		free.Prior = learn.Prior{SD: 0.85, Group: fmt.Sprint("lengths ", earlier), GroupSD: 2}
	}
	return free
}

// weight is for a length that only says how much an input counts in a sum. The kernel's variance sets their level.
func (g *Guesser) weight(k *spec.Kernel, start float64) learn.Parameter {
	free := around(start, 1e4)
	if g.Priors {
		free.Prior = learn.Prior{SD: 0.75, Group: k.Family, GroupSD: 0.3}
	}
	return free
}

// variance starts where a kernel of unit variance would match the data's scatter.
func (g *Guesser) variance(unit kernel.Kernel) learn.Parameter {
	start := g.signal() / g.size(unit)
	return learn.Parameter{Role: learn.Variance, Start: start, Min: start * 1e-10, Max: start * 1e7}
}

func (g *Guesser) signal() float64 {
	if g.relative {
		return 1
	}
	return g.scatter
}

// size is a kernel's typical largest entry in a row. That is its diagonal, unless it is a spline.
func (g *Guesser) size(k kernel.Kernel) float64 {
	few := g.sample.Set.Slice(0, min(g.sample.Len(), 16))
	block, sizes := dense.New(few.Len, few.Len), make([]float64, few.Len)
	functional.Covariance{Kernel: k, A: few, B: few}.Fill(block, 0, 0)
	for i := range sizes {
		sizes[i] = cmp.Or(block.At(i, i), slices.Max(block.Row(i)), -slices.Min(block.Row(i)))
	}
	return cmp.Or(stats.Median(sizes), slices.Max(sizes), 1)
}

// noiseAbout starts at a tenth of some variance.
func noiseAbout(variance float64) learn.Parameter {
	return learn.Parameter{Role: learn.Noise, Start: variance / 10, Min: variance * 1e-14, Max: variance * 100}
}

// noise measures a level of noise against the scatter of the rows, or the size of the slopes that have it.
func (g *Guesser) noise(p *problem.Problem, level int) learn.Parameter {
	var slopes []float64
	for i, class := range p.Noise.Class {
		if level >= problem.SlopeLevel && int(class) == level {
			slopes = append(slopes, p.Values[i])
		}
	}
	return noiseAbout(cmp.Or(stats.MeanSquare(slopes), g.scatter) * g.signal() / g.scatter)
}

// period starts at the highest peak of the periodogram, within the bounds that the spec gives.
// Cycles in several inputs may show only in their product, so each is tried together with the others.
func (g *Guesser) period(k *spec.Kernel, d Dimension, all []Dimension) learn.Parameter {
	const mostPartners = 4
	band := func(d Dimension) (cycle.Band, spec.Number) {
		given := cmp.Or(k.Period.By[d.Name], k.Period.Among(Names(all)).All)
		b := cycle.NewBand(g.sample.Set.Locations().Column(d.Axes[0].Column))
		b.Longest = cmp.Or(given.Max, max(cmp.Or(d.Max-d.Min, d.Scale)/1.5, given.Min))
		b.Shortest = cmp.Or(given.Min, min(b.Shortest, b.Longest/2))
		return b, given
	}
	own, given := band(d)
	best := given.Start
	if best == 0 {
		var partners []cycle.Band
		for _, other := range all {
			if b, _ := band(other); other.Name != d.Name && len(partners) < mostPartners {
				partners = append(partners, b)
			}
		}
		best = cycle.Strongest(own, g.residuals, partners)
	}
	// The evidence turns over once the last cycle has slipped by a radian.
	radians := 2 * math.Pi * cmp.Or(d.Max-d.Min, d.Scale) / best
	return learn.Parameter{Start: best, Min: best / 1e3, Max: best * 1e3, Stiffness: 10 * radians * radians}
}
