package space

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Axis is the values that one coordinate can take. It is held if Low equals High.
type Axis struct {
	Low, High float64
	// Step, unless 0, allows only Low plus its multiples. High is one of those.
	Step float64
	// Levels, unless nil, lists the only values, in order from Low to High.
	Levels []float64
	// Categorical says that the order of the Levels means nothing.
	Categorical bool
	// Log says that distances are ratios of the values plus Shift, which are then above 0.
	Log   bool
	Shift float64
}

// Stepped returns the axis that runs from low in steps, as far as it can without passing high.
func Stepped(low, high, step float64) Axis {
	axis := Axis{Low: low, Step: step}
	axis.High = min(axis.level(math.Floor((high-low)/step+1e-9)), high)
	return axis
}

// Listed returns the axis that takes only some values, of which there is at least one.
func Listed(values []float64, categorical bool) Axis {
	levels := slices.Compact(slices.Sorted(slices.Values(values)))
	return Axis{Low: levels[0], High: levels[len(levels)-1], Levels: levels, Categorical: categorical}
}

// Held reports whether the axis has a single value.
func (a Axis) Held() bool { return a.Low == a.High }

// Discrete reports whether the axis has steps or levels.
func (a Axis) Discrete() bool { return a.Step > 0 || a.Levels != nil }

// Count is the number of values, which may be infinite.
func (a Axis) Count() float64 {
	switch {
	case a.Held():
		return 1
	case a.Levels != nil:
		return float64(len(a.Levels))
	case a.Step > 0:
		return math.Round(a.width()/a.Step) + 1
	}
	return math.Inf(1)
}

func (a Axis) width() float64          { return a.High - a.Low }
func (a Axis) clamp(v float64) float64 { return min(max(v, a.Low), a.High) }

// room is the distance to the nearer end.
func (a Axis) room(v float64) float64 { return min(v-a.Low, a.High-v) }

func (a Axis) logRatio() float64 { return math.Log((a.High + a.Shift) / (a.Low + a.Shift)) }

// unit maps the range onto [0, 1], on the axis's own scale.
func (a Axis) unit(v float64) float64 {
	if a.Log {
		return math.Log(max((v+a.Shift)/(a.Low+a.Shift), math.SmallestNonzeroFloat64)) / a.logRatio()
	}
	return (v - a.Low) / a.width()
}

// at is the inverse of unit. It gives the ends exactly, and never passes them.
func (a Axis) at(u float64) float64 {
	switch {
	case u >= 1:
		return a.High
	case a.Log:
		return a.clamp(a.Low + (a.Low+a.Shift)*math.Expm1(u*a.logRatio()))
	}
	return a.clamp(a.Low + u*a.width())
}

// Stretch is the change in the coordinate, near a value, for each share of the range.
func (a Axis) Stretch(v float64) float64 {
	if a.Log {
		return (v + a.Shift) * a.logRatio()
	}
	return a.width()
}

// apart is the distance between two values, as a share of the range. Two levels of a category are 1 apart, and so
// are any two values of an axis that is held.
func (a Axis) apart(v, w float64) float64 {
	switch {
	case v == w:
		return 0
	case a.Categorical || a.Held() || math.IsNaN(v-w):
		return 1
	}
	return math.Abs(a.unit(v) - a.unit(w))
}

// level returns value number i of a discrete axis. Three steps of 0.1 give 0.3, with no trace of binary rounding.
func (a Axis) level(i float64) float64 {
	if a.Levels != nil {
		return a.Levels[int(i)]
	}
	v := a.Low + i*a.Step
	if i == 0 {
		return v
	}
	return roundTo(v, 1e-14*max(math.Abs(v), math.Abs(a.Low)))
}

// roundTo rounds to the least power of ten that is no finer than a resolution.
func roundTo(v, resolution float64) float64 {
	digits := int(math.Floor(-math.Log10(resolution)))
	if digits < 0 {
		return math.Round(v/math.Pow10(-digits)) * math.Pow10(-digits)
	}
	if digits > 300 {
		return v
	}
	return math.Round(v*math.Pow10(digits))/math.Pow10(digits) + 0 // adding 0 turns -0 into 0
}

// index returns the number of the value that is nearest, on a discrete axis.
func (a Axis) index(v float64) float64 {
	if a.Levels == nil {
		return math.Round((a.clamp(v) - a.Low) / a.Step)
	}
	i, _ := slices.BinarySearch(a.Levels, v)
	if i == len(a.Levels) || i > 0 && v-a.Levels[i-1] < a.Levels[i]-v {
		i--
	}
	return float64(i)
}

// snap returns the nearest value that the coordinate can take.
func (a Axis) snap(v float64) float64 {
	if a.Discrete() {
		v = a.level(a.index(v))
	}
	return a.clamp(v)
}

// quantile returns the value that a share u of the values lie below. Each step or level has the same weight, except
// that steps on a log scale thin out as their ratios shrink.
func (a Axis) quantile(u float64) float64 {
	if !a.Discrete() || a.Log && a.Levels == nil {
		return a.snap(a.at(u))
	}
	return a.clamp(a.level(min(math.Floor(u*a.Count()), a.Count()-1)))
}

// others returns values to try in place of v: the two beside it, or up to so many levels of a category.
func (a Axis) others(v float64, mostLevels int, rng *rand.Rand) (values []float64) {
	if a.Categorical {
		first := rng.IntN(len(a.Levels))
		for i := range min(mostLevels, len(a.Levels)) {
			values = append(values, a.Levels[(first+i)%len(a.Levels)])
		}
		return slices.DeleteFunc(values, func(level float64) bool { return level == v })
	}
	for _, i := range []float64{a.index(v) - 1, a.index(v) + 1} {
		if i >= 0 && i < a.Count() {
			values = append(values, a.clamp(a.level(i)))
		}
	}
	return values
}
