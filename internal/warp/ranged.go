package warp

import (
	"math"

	"github.com/kernfit/kernfit/internal/scratch"
)

// Ranged is a warp that is curved only over a range, and goes on along its tangents.
// So its inverse grows no faster beyond the data than at their edge.
type Ranged struct {
	curve Warp
	// Ends holds those of the range, values the curve there, and slopes its slope.
	Ends, values, slopes [2]float64
}

func newRanged(curve Warp, low, high float64) *Ranged {
	r := &Ranged{curve: curve, Ends: [2]float64{low, high}}
	curve.Forward(r.values[:], r.Ends[:])
	for k, end := range r.Ends {
		r.slopes[k], _ = curve.Derivatives(end)
	}
	return r
}

// extend applies f to the numbers between two ends, where it has some values and slopes,
// and its tangents to the others.
func extend(dst, x []float64, f func(dst, x []float64), ends, values, slopes [2]float64) {
	buffer := scratch.Get(len(x))
	defer buffer.Release()
	within := buffer.Data[:len(x)]
	for i, v := range x {
		if within[i] = v; v < ends[0] || v > ends[1] {
			within[i] = ends[0]
		}
	}
	f(within, within)
	for i, v := range x {
		switch {
		case v <= ends[0]:
			dst[i] = values[0] + slopes[0]*(v-ends[0])
		case v >= ends[1]:
			dst[i] = values[1] + slopes[1]*(v-ends[1])
		case math.IsNaN(v):
			dst[i] = v
		default:
			dst[i] = within[i]
		}
	}
}

// Forward implements Warp.
func (r *Ranged) Forward(dst, y []float64) {
	extend(dst, y, r.curve.Forward, r.Ends, r.values, r.slopes)
}

// Inverse implements Warp.
func (r *Ranged) Inverse(dst, z []float64) {
	extend(dst, z, r.curve.Inverse, r.values, r.Ends, [2]float64{1 / r.slopes[0], 1 / r.slopes[1]})
}

// Derivatives implements Warp.
func (r *Ranged) Derivatives(y float64) (first, second float64) {
	if y < r.Ends[0] {
		return r.slopes[0], 0
	}
	if y > r.Ends[1] {
		return r.slopes[1], 0
	}
	return r.curve.Derivatives(y)
}

// Doubt is how far, on the warped scale, the curve would have parted from its tangent at a
// value above the range. That is second order in the excess, and at most the excess itself.
func (r *Ranged) Doubt(z float64) float64 {
	excess := z - r.values[1]
	if !(excess > 0) {
		return 0
	}
	first, second := r.curve.Derivatives(r.Ends[1])
	return excess * min(math.Abs(second)/(first*first)*excess/2, 1)
}

// ForInput returns a warp that is no steeper beyond its range than it is across it. A
// steep tangent is safe for a target, but would throw an input just past the data far away.
func ForInput(w Warp) Warp {
	r, ok := w.(*Ranged)
	if !ok {
		return w
	}
	gentle, secant := *r, (r.values[1]-r.values[0])/(r.Ends[1]-r.Ends[0])
	gentle.slopes = [2]float64{min(r.slopes[0], secant), min(r.slopes[1], secant)}
	return &gentle
}
