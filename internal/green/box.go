package green

import (
	"math"

	"github.com/kernfit/kernfit/internal/simd"
)

// On a box of width L, an axis's factor is P(x - x') - P(x + x'), where x is
// measured from a face and P repeats psi every 2 L. Each of the two gaps y has
// three rows for each axis. The direct gap's come first.
const (
	boxGap    = iota // y/l, with y in [-L, L]
	boxCosine        // cos(pi y/2L)
	boxSine          // sin(pi y/L)
	boxSide
	boxRows = 2 * boxSide
)

func (p *pairs) boxRow(axis, side, row int) []float64 {
	return p.gap((side*boxSide+row)*len(p.columns) + axis)
}

// width is L/l.
func (p *pairs) width(axis int) float64 { return (p.box[axis][1] - p.box[axis][0]) / p.Lengths[axis] }

// firstBoxNode skips the nodes at which the lowest mode has vanished.
func (p *pairs) firstBoxNode() int {
	highest := 1.0
	for axis := range p.box {
		highest = max(highest, math.Pi/p.width(axis))
	}
	return int(min(p.psi.power*math.Log(highest)/step, math.MaxInt32))
}

// loadBox fills an axis's rows from column e on, given the direct gaps.
func (p *pairs) loadBox(axis, e int, x float64, others []float64) {
	low, high, turn := p.box[axis][0], p.box[axis][1], math.Pi/2/p.width(axis)
	for k, other := range others {
		mirrored := (x - low) + (other - low)
		if mirrored > high-low {
			mirrored = (x - high) + (other - high)
		}
		p.boxRow(axis, 1, boxGap)[e+k] = mirrored / p.Lengths[axis]
		for side := range 2 {
			sin, cos := math.Sincos(turn * p.boxRow(axis, side, boxGap)[e+k])
			p.boxRow(axis, side, boxCosine)[e+k], p.boxRow(axis, side, boxSine)[e+k] = cos, 2*sin*cos
		}
	}
}

// reflect sets the direct and mirrored rows to a variant of P. That is its
// Fourier series, until the box is so wide that only the nearest image matters.
// Neither is truncated, as factors above 1 would magnify the error.
func (p *pairs) reflect(axis int, v variant, rate float64) {
	width, ones := rate*p.width(axis), p.row(rowOnes)
	if width > p.psi.reach {
		for side := range 2 {
			fit := p.psi.fit(v, p.psi.logReach)
			fit.multiply(p.row(rowDirect+side), ones, p.boxRow(axis, side, boxGap), rate, 0, p.series)
		}
		return
	}
	series := p.psi.fourier(p.series, v, width)
	series[0] = 0 // The constant term cancels between the direct and the mirrored gap.
	if v.odd() {
		// sin(m a) = sin(a) (2 cos((m - 1) a) + 2 cos((m - 3) a) + ...), with 1 for 2 cos(0).
		series = series[1:]
		for m := len(series) - 3; m >= 0; m-- {
			series[m] += series[m+2]
		}
		simd.Scale(series[1:], 2)
	}
	for side := range 2 {
		x := ones
		if v.odd() {
			x = p.boxRow(axis, side, boxSine)
		}
		simd.MulChebyshev(p.row(rowDirect+side), x, p.boxRow(axis, side, boxCosine), 1, series, false)
	}
}
