package defaults

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/cycle"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// calendar holds the day, the week and the year, in days.
var calendar = []float64{1, 7, 365.25}

// cycles lists those that each date could show: of the calendar, and one of any
// period that its periodogram makes evident. A lone number may be a time as well.
func (p *Proposal) cycles() (kernels []spec.Kernel) {
	const leastRows, mostDates = 24, 3
	times := p.ofKind(frame.Temporal)
	if len(p.schema.Used()) == 1 && len(times) == 0 {
		times = p.ofKind(frame.Numeric)
	}
	for _, c := range times[:min(len(times), mostDates)] {
		in, x, residuals := p.schema.Inputs[c], []float64{}, []float64{}
		for i, residual := range p.detrended(c) {
			if t := p.rows.Inputs.At(i, c); !math.IsNaN(t) {
				x, residuals = append(x, t), append(residuals, residual)
			}
		}
		periodic := func(period spec.Number) {
			k := spec.Kernel{Family: "periodic", Inputs: []string{in.Name}, Period: spec.PerInput{All: period}}
			kernels = append(kernels, k)
		}
		known := slices.DeleteFunc(slices.Clone(calendar), func(period float64) bool {
			return in.Kind != frame.Temporal || !shows(x, period)
		})
		for _, period := range known {
			periodic(spec.Fixed(period))
		}
		if len(x) < leastRows || !compile.PointsOnly(p.Spec) {
			continue
		}
		span := slices.Max(x) - slices.Min(x)
		isNew := func(period float64) bool {
			return !slices.ContainsFunc(known, func(other float64) bool { return isHarmonic(period, other, span) })
		}
		if period := cycle.Evident(cycle.NewBand(x), residuals, isNew); period > 0 {
			periodic(spec.Number{Start: period})
			if in.Kind == frame.Numeric { // a warp would bend the cycle
				p.withdrawWarp(in.Name)
			}
		}
	}
	return kernels
}

func (p *Proposal) withdrawWarp(name string) {
	if at := slices.Index(p.optional, name); at >= 0 {
		p.optional = slices.Delete(p.optional, at, at+1)
		delete(p.Warps, name)
	}
}

// shows reports whether some times span nearly two periods, and fall at several phases of one.
func shows(times []float64, period float64) bool {
	if len(times) == 0 {
		return false
	}
	low, phases := slices.Min(times), map[int]bool{}
	for _, t := range times {
		phases[int(7*(t-low)/period+0.5)%7] = true
	}
	return slices.Max(times)-low >= 1.8*period && len(phases) >= 4
}

// isHarmonic reports whether, over a span, a period cannot be told from one of the first harmonics of another.
func isHarmonic(period, of, span float64) bool {
	multiple := math.Round(of / period)
	return multiple >= 1 && multiple <= 6 && math.Abs(1/period-multiple/of)*span < 1
}

// detrended returns the first rows' targets, less a cubic in one input and a line in each other number.
// They are taken as ranks among themselves, so that neither skew nor a stray value hides a cycle.
func (p *Proposal) detrended(column int) []float64 {
	n := min(p.rows.Len(), 1000)
	sorted, ranks := stats.Sorted(p.rows.Targets()[:n]), make([]float64, n)
	for i, y := range p.rows.Targets()[:n] {
		rank, _ := slices.BinarySearch(sorted, y)
		ranks[i] = float64(rank)
	}
	terms, others := slices.Repeat([]float64{1}, n), p.ofKind(frame.Numeric)
	add := func(c int, power float64) {
		for _, x := range p.rows.Inputs.Column(c)[:n] {
			in := p.schema.Inputs[c]
			if math.IsNaN(x) {
				x = in.Center
			}
			terms = append(terms, math.Pow((x-in.Center)/in.Scale, power))
		}
	}
	for power := range 3 {
		add(column, float64(power+1))
	}
	for _, c := range others {
		if c != column && 8*len(others) < n {
			add(c, 1)
		}
	}
	basis := dense.Matrix{Data: terms, Rows: len(terms) / max(n, 1), Cols: n, Stride: n}
	_, residuals := solve.NewTrend(basis).Fit(ranks)
	return residuals
}
