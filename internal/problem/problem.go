package problem

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/kernel"
)

// Problem is observations y = L f + noise under a prior. Its matrix is G + S,
// with G_jk = L_j L_k K. A Problem is not changed once it is made.
type Problem struct {
	Kernel kernel.Kernel
	// Conditional says that the kernel is positive definite only beside the trend.
	Conditional bool
	Axes        []MetricAxis

	Quantities
	Values []float64 // y - L f0
	Noise  Noise
	// Source says where each observation comes from. Those of one kind lie
	// together, and rows are in an order that looks random.
	Source []Source
}

// Kind is what an observation is.
type Kind uint8

// The kinds of observation.
const (
	Row   Kind = iota // the target of a row of data
	Slope             // a slope that was measured with a row
	Fact              // a fact or other observation of the spec
)

// Source is where an observation comes from. Its batch, if it has one, is in the Noise.
type Source struct {
	// Index counts the rows from 0, or for a Fact, the facts.
	Index int32
	Kind  Kind
}

// MetricAxis says how to measure nearness along one column: in the shortest of some
// of the kernel's parameters, or if it has none there, in a fixed length.
type MetricAxis struct {
	Axis       kernel.Axis
	Parameters []int
	Length     float64
}

// Metric returns the axes of distance, in learned lengths.
func (p *Problem) Metric() []simd.Axis {
	axes, parameters := make([]simd.Axis, len(p.Axes)), p.Kernel.Parameters()
	for i, r := range p.Axes {
		if len(r.Parameters) > 0 {
			r.Length = slices.Min(Pick(parameters, r.Parameters))
		}
		axes[i] = simd.Axis{Column: r.Axis.Column, Weight: 1 / (r.Length * r.Length), Cap: math.MaxFloat64}
		if r.Axis.Categorical {
			axes[i].Cap = 1
		}
	}
	return axes
}

// Parameters lists the kernel's parameters, then the levels of noise.
func (p *Problem) Parameters() []float64 { return slices.Concat(p.Kernel.Parameters(), p.Noise.Levels) }

// With returns the same observations under other parameters.
func (p *Problem) With(parameters []float64) *Problem {
	next, split := *p, len(parameters)-len(p.Noise.Levels)
	next.Kernel, next.Noise.Levels = p.Kernel.WithParameters(parameters[:split]), slices.Clone(parameters[split:])
	return &next
}

// Observing returns the problem with another's observations, under its own kernel and levels of noise.
func (p *Problem) Observing(other *Problem) *Problem {
	next := *other
	next.Kernel, next.Conditional = p.Kernel, p.Conditional
	next.Axes, next.Noise.Levels = p.Axes, p.Noise.Levels
	return &next
}

// WithLevel returns the problem with one level of noise changed.
func (p *Problem) WithLevel(level int, variance float64) *Problem {
	next := *p
	next.Noise.Levels = slices.Clone(p.Noise.Levels)
	next.Noise.Levels[level] = variance
	return &next
}

// WithNoiseTimes returns the problem with all of S multiplied by w.
func (p *Problem) WithNoiseTimes(w float64) *Problem {
	next := *p
	next.Noise.Levels = slices.Clone(p.Noise.Levels)
	simd.Scale(next.Noise.Levels, w)
	return &next
}

// Subset copies the listed observations.
func (p *Problem) Subset(index []int) *Problem {
	next := *p
	next.Quantities, next.Noise = p.Quantities.Subset(index), p.Noise.subset(index)
	next.Values, next.Source = Pick(p.Values, index), Pick(p.Source, index)
	return &next
}

// Slice returns the observations in [from, to), sharing memory.
func (p *Problem) Slice(from, to int) *Problem {
	next := *p
	next.Quantities, next.Noise = p.Quantities.Slice(from, to), p.Noise.slice(from, to)
	next.Values, next.Source = p.Values[from:to], p.Source[from:to]
	return &next
}

// Concat adds the observations of another problem.
func (p *Problem) Concat(more *Problem) *Problem {
	next := *p
	next.Quantities, next.Noise = p.Quantities.Concat(more.Quantities), p.Noise.concat(&more.Noise)
	next.Values, next.Source = slices.Concat(p.Values, more.Values), slices.Concat(p.Source, more.Source)
	return &next
}

// Rows lists the observations that are values of data rows.
func (p *Problem) Rows() (index []int) {
	for i, source := range p.Source {
		if source.Kind == Row {
			index = append(index, i)
		}
	}
	return index
}

// Sample lists about count observations, of each kind in proportion, but with
// all the facts if they are few.
func (p *Problem) Sample(count int) []int { return p.WithFacts(Spaced(Span(0, p.Len()), count)) }

// WithFacts adds the facts, if they are few, to a list of observations, and sorts it.
func (p *Problem) WithFacts(index []int) []int {
	const few = 48
	var facts []int
	for i, source := range p.Source {
		if source.Kind == Fact {
			facts = append(facts, i)
		}
	}
	if len(facts) <= few {
		index = slices.Concat(index, facts)
	}
	slices.Sort(index)
	return slices.Compact(index)
}

// Noisy reports whether every observation has noise of its own.
func (p *Problem) Noisy() bool {
	for i := range p.Len() {
		if p.Noise.Own(i) == 0 {
			return false
		}
	}
	return true
}

// System is the problem as the solvers take it.
func (p *Problem) System() solve.System {
	return solve.System{
		Matrix: p, Values: p.Values, Trend: solve.NewTrend(p.Trend),
		Conditional: p.Conditional, Mixed: !p.OnlyRows(), Noisy: p.Noisy(),
	}
}

// Coupled reports whether a pullback costs about as much for a block as for the whole matrix.
func (p *Problem) Coupled() bool { return p.Set.Mixtures != nil }

// OnlyRows reports whether every observation is the target of a row.
func (p *Problem) OnlyRows() bool {
	return !slices.ContainsFunc(p.Source, func(s Source) bool { return s.Kind != Row })
}

// RowsOf returns the row of each listed observation.
func (p *Problem) RowsOf(index []int) []int {
	rows := make([]int, len(index))
	for k, i := range index {
		rows[k] = int(p.Source[i].Index)
	}
	return rows
}

// Observed returns the values with the prior model put back.
func (p *Problem) Observed() []float64 {
	values := slices.Clone(p.Values)
	simd.Axpy(values[:len(p.Offset)], 1, p.Offset)
	return values
}

// NoisyRows reports whether every row has noise of its own.
func (p *Problem) NoisyRows() bool {
	return !slices.ContainsFunc(p.Rows(), func(i int) bool { return p.Noise.Own(i) == 0 })
}

// Cross returns the prior covariance of some quantities with the observations.
func (p *Problem) Cross(q Quantities) functional.Covariance {
	return functional.Covariance{Kernel: p.Kernel, A: q.Set, B: p.Set}
}

// Fill describes G + S.
func (p *Problem) Fill(dst dense.Matrix, i, j int) {
	p.Cross(p.Quantities).Fill(dst, i, j)
	addShared(dst, &p.Noise, i, &p.Noise, j)
	for k := max(i, j); k < min(i+dst.Rows, j+dst.Cols); k++ {
		dst.Row(k - i)[k-j] += p.Noise.Own(k)
	}
}

// Signal describes some rows and columns of G + S, less the observations' own
// variances. Nil means all.
func (p *Problem) Signal(rows, cols []int) dense.Filler {
	a, b := p, p
	if rows != nil {
		a = p.Subset(rows)
	}
	if cols != nil {
		b = p.Subset(cols)
	}
	return func(dst dense.Matrix, i, j int) {
		b.Cross(a.Quantities).Fill(dst, i, j)
		addShared(dst, &a.Noise, i, &b.Noise, j)
	}
}

// Diagonals returns the diagonal of Signal, and the own variances that complete it.
func (p *Problem) Diagonals() (signal, own []float64) {
	signal, own = functional.Variances(p.Kernel, p.Set), make([]float64, p.Len())
	for i := range own {
		own[i] = p.Noise.Own(i)
		signal[i] += p.Noise.Variance(i) - own[i]
	}
	return signal, own
}

// Pullback adds to gradient the derivative, by each log parameter, of the
// weighted sum of the block of G + S that starts at row i and column j.
func (p *Problem) Pullback(gradient []float64, weights dense.Matrix, i, j int) {
	split := len(gradient) - len(p.Noise.Levels)
	p.Cross(p.Quantities).Pullback(gradient[:split], weights, i, j)
	p.Noise.pullback(gradient[split:], weights, i, j)
}

// WithEqualRows returns the problem in which the rows' errors are independent, all at RowLevel.
func (p *Problem) WithEqualRows() *Problem {
	next := *p
	next.Noise = Noise{Levels: p.Noise.Levels, Factor: slices.Clone(p.Noise.Factor)}
	next.Noise.Class = slices.Clone(p.Noise.Class)
	for _, i := range p.Rows() {
		next.Noise.Factor[i], next.Noise.Class[i] = 1, RowLevel
	}
	return &next
}
