// Package levels gives each label of a category its code.
package levels

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
)

// Unseen is the code of a level that no training row has.
const Unseen = -1

// Dictionary holds the levels of one category. One that does not grow is safe for concurrent use.
type Dictionary struct {
	Levels []string
	codes  map[string]float64 // by folded label
	cache  map[string]float64 // by label as it is written
	grows  bool
}

// New returns a dictionary that adds new labels to its levels, or one that marks them Unseen.
func New(levels []string, grows bool) *Dictionary {
	d := &Dictionary{slices.Clone(levels), map[string]float64{}, map[string]float64{}, grows}
	for code, level := range levels {
		d.codes[fold(level)] = float64(code)
	}
	return d
}

// fold also drops a full stop that was typed after a label.
func fold(label string) string {
	folded := names.Fold(label)
	return cmp.Or(strings.TrimSuffix(folded, "."), folded)
}

// Code returns NaN for a blank. Past the limit on levels, it returns Unseen.
func (d *Dictionary) Code(label string) float64 {
	if code, ok := d.cache[label]; ok {
		return code
	}
	folded := fold(label)
	code, ok := d.codes[folded]
	switch {
	case folded == "":
		return math.NaN()
	case !ok && !d.grows:
		return d.sameNumber(folded)
	case !ok && len(d.Levels) == plan.MostLevels:
		return Unseen
	case !ok:
		code = float64(len(d.Levels))
		d.Levels, d.codes[folded] = append(d.Levels, strings.Clone(strings.TrimSpace(label))), code
	}
	if d.grows && len(d.cache) < 4*plan.MostLevels {
		d.cache[strings.Clone(label)] = code
	}
	return code
}

// sameNumber finds the level 2 for the label 2.0, and the other way round.
func (d *Dictionary) sameNumber(label string) float64 {
	if number, err := strconv.ParseFloat(label, 64); err == nil {
		for _, spelling := range []string{Label(number), Label(number) + ".0"} {
			if code, ok := d.codes[spelling]; ok {
				return code
			}
		}
	}
	return Unseen
}

// Label writes a number that stands for a level.
func Label(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }
