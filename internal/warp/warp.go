// Package warp holds increasing maps from a column's own units to the scale on
// which the prior holds. Each has a file, and registers itself.
package warp

import (
	"maps"
	"slices"
)

// Warp is an increasing function. A destination may be the same slice as its source.
type Warp interface {
	Forward(dst, y []float64)
	Inverse(dst, z []float64)
	// Derivatives returns the first and second derivative of Forward. The log of the first is the log Jacobian.
	Derivatives(y float64) (first, second float64)
}

// Family is a kind of warp that a spec can name.
type Family struct {
	// Numbers names those that a warp of the family has.
	Numbers []string
	// Guess, which a family with numbers has, says what each should be for a sorted sample of a column.
	Guess func(sorted []float64) []Guess
	// New returns the warp with some numbers, or says why there is none.
	New func(numbers []float64) (Warp, error)
	// Refuses, if not nil, says why a value cannot be warped, or returns "".
	Refuses func(y float64) string
}

// Guess is where to start learning a number, between Min and Max. Where SD is 0 it is kept as it is.
type Guess struct {
	Value, Min, Max float64
	// SD is that of a normal prior about Value.
	SD float64
	// Positive says that the search and the prior are on the logarithm.
	Positive bool
}

var families = map[string]Family{}

// Register adds a family. It is for init functions.
func Register(name string, f Family) { families[name] = f }

// Find returns a family by its name.
func Find(name string) (Family, bool) {
	f, ok := families[name]
	return f, ok
}

// Names lists the families.
func Names() []string { return slices.Sorted(maps.Keys(families)) }

// Forward warps one number.
func Forward(w Warp, y float64) float64 {
	if w == None {
		return y
	}
	x := []float64{y}
	w.Forward(x, x)
	return x[0]
}

// Inverse undoes Forward.
func Inverse(w Warp, z float64) float64 {
	if w == None {
		return z
	}
	x := []float64{z}
	w.Inverse(x, x)
	return x[0]
}
