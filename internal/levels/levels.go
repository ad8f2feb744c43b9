// Package levels gives each label of a category its code.
package levels

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
)

// Unseen is the code of a level that no training row has.
const Unseen = -1

// Dictionary holds the levels of one category. One that does not grow is safe for concurrent use.
//
// A label matches a level in another letter case, unless that would match several.
type Dictionary struct {
	Levels  []string
	codes   map[string]float64 // by key
	cache   map[string]float64 // by label as it is written
	aliases map[string]float64 // of the levels that it began with; Unseen where two share one
	byCase  bool
	grows   bool
}

// New returns a dictionary that adds new labels to its levels, or one that marks them Unseen.
func New(levels []string, grows bool) *Dictionary {
	d := &Dictionary{Levels: slices.Clone(levels), cache: map[string]float64{}, grows: grows}
	if d.index(); len(d.codes) < len(levels) {
		d.byCase = true
		d.index()
	}
	d.aliases = make(map[string]float64, len(levels))
	for code, level := range levels {
		key := alias(level)
		_, taken := d.aliases[key]
		if d.aliases[key] = float64(code); taken {
			d.aliases[key] = Unseen
		}
	}
	return d
}

// NewSpellings returns an empty dictionary that gives each letter case a level, for [Merge] to judge.
func NewSpellings() *Dictionary {
	d := New(nil, true)
	d.byCase = true
	return d
}

func (d *Dictionary) index() {
	d.codes = make(map[string]float64, len(d.Levels))
	for code, level := range d.Levels {
		d.codes[d.key(level)] = float64(code)
	}
}

func (d *Dictionary) key(label string) string {
	if d.byCase {
		return names.NormalLabel(label)
	}
	return names.FoldLabel(label)
}

// Code returns NaN for a blank. Past the limit on levels, it returns Unseen.
func (d *Dictionary) Code(label string) float64 {
	if code, ok := d.cache[label]; ok {
		return code
	}
	key := d.key(label)
	if key == "" {
		return math.NaN()
	}
	code, ok := d.codes[key]
	if !ok && len(d.aliases) > 0 {
		code, ok = d.respelled(key)
	}
	switch {
	case ok:
	case !d.grows || len(d.Levels) == plan.MostLevels:
		return Unseen
	default:
		code = float64(len(d.Levels))
		d.Levels, d.codes[key] = append(d.Levels, strings.Clone(strings.TrimSpace(label))), code
	}
	if d.grows && len(d.cache) < 4*plan.MostLevels {
		d.cache[strings.Clone(label)] = code
	}
	return code
}

// respelled finds the one level that a label could be another spelling of.
func (d *Dictionary) respelled(key string) (code float64, ok bool) {
	code, ok = d.aliases[alias(key)]
	return code, ok && code != Unseen
}

// alias is the same for spellings that formats confuse: 2 and 2.0, 313 and 00313, 1 and true.
func alias(label string) string {
	label = names.FoldLabel(label)
	if truth, ok := cell.ReadBoolean([]byte(label)); ok {
		return Label(truth)
	}
	const exactDigits = 15
	if number, ok := cell.PlainNumber([]byte(label)); ok && len(label) <= exactDigits && !strings.Contains(label, "e") {
		return Label(number)
	}
	return label
}

// Label writes a number that stands for a level.
func Label(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }
