package cli

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit"
)

// coefficients prints the formula's parameters and the trend's coefficients, each with its sd.
func coefficients(p *page, all map[string]kernfit.Coefficient) {
	label := "parameters (± sd)"
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if c := all[name]; c.SD == nil {
			p.line("  %s\t%s = %s, with no sd", label, name, figure(c.Value))
		} else {
			p.line("  %s\t%s = %s ± %.3g", label, name, asPreciseAs(c.Value, *c.SD), *c.SD)
		}
		label = ""
	}
}

// asPreciseAs writes a value down to the third digit of its sd.
func asPreciseAs(value, sd float64) string {
	digits := 3 + math.Floor(math.Log10(math.Abs(value)+1e-300)) - math.Floor(math.Log10(sd+1e-300))
	return strconv.FormatFloat(value, 'g', int(min(max(digits, 1), 12)), 64)
}
