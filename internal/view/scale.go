package view

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/warp"
)

// Scale places values along an axis: evenly, or by log(value + Shift).
type Scale struct {
	Log   bool    `json:"log"`
	Shift float64 `json:"shift"`
	// Wraps is set for an angle. Its axis may go on past 360, and is labelled from 0 again.
	Wraps bool `json:"wraps"`
}

// To returns a value's place. On a logarithmic scale, all that has no logarithm lies at minus infinity.
func (s Scale) To(value float64) float64 {
	if !s.Log {
		return value
	}
	return math.Log(max(value+s.Shift, 0))
}

// From returns the value at a place.
func (s Scale) From(place float64) float64 {
	if !s.Log {
		return place
	}
	return math.Exp(place) - s.Shift
}

// Span returns n values, evenly spaced on the scale, that include both ends exactly.
func (s Scale) Span(n int, low, high float64) []float64 {
	values := floats.Span(make([]float64, n), s.To(low), s.To(high))
	for i, place := range values {
		values[i] = s.From(place)
	}
	values[0], values[n-1] = low, high
	return values
}

// leastRatio is that between the ends of a logarithmic scale, below which it looks much like an even one.
const leastRatio = 10

// scaleThrough returns the scale on which a value lies midway between two others. The shift c solves
// (middle + c)^2 = (low + c)(high + c). Where that scale bends little or the other way, the even one is easier to read.
func scaleThrough(low, middle, high float64) Scale {
	if !(low < middle && high-middle > math.Sqrt(leastRatio)*(middle-low)) {
		return Scale{}
	}
	shift := (middle*middle - low*high) / (low + high - 2*middle)
	if math.Abs(shift) < 1e-6*low {
		shift = 0
	}
	return Scale{Log: true, Shift: shift}
}

// inputScale returns the scale that is nearest to the one on which a learned spec reads an input.
func inputScale(learned kernfit.Spec, in kernfit.Input) Scale {
	if in.Kind != kernfit.Numeric || in.Min < 0 {
		return Scale{}
	}
	scale := scaleThrough(in.Min, midpoint(learned, in), in.Max)
	scale.Shift = max(scale.Shift, 0) // no reader expects an origin above 0
	if in.Max+scale.Shift < leastRatio*(in.Min+scale.Shift) {
		return Scale{}
	}
	return scale
}

// midpoint returns the value that a learned spec puts midway between the ends of an input: by its warp, or
// else by the knots of an additive kernel, which are evenly spaced on that kernel's scale.
func midpoint(learned kernfit.Spec, in kernfit.Input) float64 {
	given, _ := learned.WarpOf(in.Name)
	if family, known := warp.Find(given.Family); known {
		numbers := make([]float64, len(family.Numbers))
		for k, name := range family.Numbers {
			numbers[k] = given.Numbers[name].Value
		}
		if w, err := family.New(numbers); err == nil {
			return warp.Inverse(w, (warp.Forward(w, in.Min)+warp.Forward(w, in.Max))/2)
		}
	}
	for _, k := range learned.Kernel.Leaves() {
		if knots := k.Knots[in.Name]; len(knots) > 2 {
			return knots[len(knots)/2]
		}
	}
	return (in.Min + in.Max) / 2
}

// measure takes the target's range from the rows, and its scale from the model's warp.
func (v *View) measure(targets []float64) {
	if v.Measured = targets; v.Scale.Wraps && len(Known(targets)) > 0 {
		v.Measured = unroll(targets)
	}
	known := Known(v.Measured)
	if len(known) == 0 || v.Indirect {
		return
	}
	v.Low, v.High = slices.Min(known), slices.Max(known)
	if v.IsChance() {
		v.Low, v.High, v.spread = 0, 1, chanceSpread
		return
	}
	if !v.Scale.Wraps {
		v.Scale = v.warpScale(known)
	}
	for i, y := range known {
		known[i] = v.Scale.To(y)
	}
	if len(known) > 1 {
		v.spread = stat.StdDev(known, nil)
	}
}

// chanceSpread makes a chance count as a guess once its interval spans about four fifths of all chances.
const chanceSpread = 0.25

// warpScale returns the scale that is nearest to the model's warp over some values.
func (v *View) warpScale(values []float64) Scale {
	// A count of 0, or a value at a bound, may lie infinitely far on the fitted scale.
	isFar := func(y float64) bool { return y == 0 || !(math.Abs(v.Model.Warp(y)) < math.MaxFloat64) }
	inner := slices.DeleteFunc(slices.Clone(values), isFar)
	if len(inner) == 0 {
		return Scale{}
	}
	low, high := slices.Min(inner), slices.Max(inner)
	scale := scaleThrough(low, v.Model.Unwarp((v.Model.Warp(low)+v.Model.Warp(high))/2), high)
	if scale.Log && v.Low < low {
		scale.Shift = max(scale.Shift, low-2*v.Low) // the least value then lies one halving below the next
	}
	return scale
}

// Supported returns the range of the target that a picture may show: that of the rows, and a margin.
// A prediction beyond it is cut off, and does not flatten the rest.
func (v *View) Supported() (low, high float64) {
	if v.IsChance() {
		return 0, 1
	}
	if v.Low == v.High {
		return math.Inf(-1), math.Inf(1)
	}
	low, high = v.Scale.To(v.Low), v.Scale.To(v.High)
	margin := (high - low) / 4
	return v.Scale.From(low - margin), v.Scale.From(high + margin)
}

// Doubt compares the width of a 95% interval for the function with that of the rows' own spread, on the target's scale.
// Near 1 and above, the model knows no more there than that the value is somewhere among those measured.
func (v *View) Doubt(lower, upper float64) float64 { return v.DoubtBeside(v.spread, lower, upper) }

// DoubtBeside is [View.Doubt] for some other spread.
func (v *View) DoubtBeside(spread, lower, upper float64) float64 {
	const sdsAcross = 3.92
	if spread == 0 {
		return 0
	}
	width := v.Scale.To(upper) - v.Scale.To(lower)
	if math.IsNaN(width) {
		return math.Inf(1)
	}
	return width / sdsAcross / spread
}

// Guesswork is the [View.Doubt] from which a prediction counts as unknown.
const Guesswork = 0.8
