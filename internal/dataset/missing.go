package dataset

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/names"
)

// missingOf returns the codes that a spec lists for a column, and whether it lists the column.
func missingOf(missing map[string][]float64, column string, columns []string) ([]float64, bool) {
	if codes, ok := missing[column]; ok || len(missing) == 0 {
		return codes, ok
	}
	listed := sortedKeys(missing)
	if at := names.Among(column, columns, listed); at >= 0 {
		return missing[listed[at]], true
	}
	return nil, false
}

// blanked returns values with NaN in place of the codes. It copies them only if it must.
func blanked(values, codes []float64) []float64 {
	isCode := func(v float64) bool { return slices.ContainsFunc(codes, func(c float64) bool { return isAlike(v, c) }) }
	if len(codes) == 0 || !slices.ContainsFunc(values, isCode) {
		return values
	}
	values = slices.Clone(values)
	for i, v := range values {
		if isCode(v) {
			values[i] = math.NaN()
		}
	}
	return values
}

// isAlike lets a code have been stored in single precision.
func isAlike(v, code float64) bool { return v == code || v == float64(float32(code)) }

// findCodes blanks the codes for "missing" in the inputs and the target, where the spec does not list the
// column. It returns the spec's lists with those that it found.
func (c cells) findCodes(
	s *Schema, given map[string][]float64, headings []string,
) (all map[string][]float64, notes []string, err error) {
	for _, name := range sortedKeys(given) {
		if names.Index(name, headings) < 0 {
			return nil, nil, fault.Column(name, "missing: there is no column %q; %s", name, names.Hint(name, headings))
		}
	}
	all = given
	search := func(in *frame.Input, values []float64) []float64 {
		if _, listed := missingOf(given, in.Name, headings); listed || in.Kind != frame.Numeric {
			return values
		}
		codes := codesIn(values)
		if codes == nil {
			return values
		}
		all = maps.Collect(maps.All(all))
		all[in.Name], notes = codes, append(notes, describeCodes(in.Name, codes))
		return blanked(values, codes)
	}
	for _, column := range s.Used() {
		c.inputs[column] = search(&s.Inputs[column], c.inputs[column])
	}
	c.others[Target] = search(&s.Target().Input, c.others[Target])
	return all, notes, nil
}

func describeCodes(column string, codes []float64) string {
	spelled := make([]string, len(codes))
	for i, code := range codes {
		spelled[i] = strconv.FormatFloat(code, 'f', -1, 64)
	}
	return fmt.Sprintf("took %s in %s for a blank, as it lies far from all other values; to keep it, list %s under "+
		"missing with no codes", strings.Join(spelled, " and "), column, column)
}

// usualCodes are the numbers that loggers and surveys write for no value.
var usualCodes = func() []float64 {
	codes := []float64{-999.25, -32768, -32767, 32767, 65535, -888, -8888, -9998, -998}
	for nines := 99.0; nines < 1e9; nines = 10*nines + 9 {
		codes = append(codes, nines, -nines)
	}
	for _, code := range []float64{99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99} {
		codes = append(codes, code, -code)
	}
	return codes
}()

// codesIn returns the usual codes that a column has far from all its other values.
func codesIn(values []float64) (codes []float64) {
	const leastCode, leastOthers = 99, 5
	counts := map[float64]int{}
	others, low, high := 0, math.Inf(1), math.Inf(-1)
	for _, v := range values {
		at := -1
		if math.Abs(v) >= leastCode && mayBeCode(v) {
			at = slices.IndexFunc(usualCodes, func(code float64) bool { return isAlike(v, code) })
		}
		if at >= 0 {
			counts[usualCodes[at]]++
		} else if !math.IsNaN(v) {
			others, low, high = others+1, min(low, v), max(high, v)
		}
	}
	if others < leastOthers {
		return nil
	}
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		if isFar(code, counts[code], low, high) {
			codes = append(codes, code)
		}
	}
	return codes
}

// mayBeCode is a quick test that every usual code passes.
func mayBeCode(v float64) bool {
	last := int64(math.Abs(v)) % 100
	return last >= 98 || last == 88 || last == 67 || last == 68 || last == 35
}

// isFar is stricter with a positive code, as the top of a skewed column may be 999 by chance.
// A negative code is also far from values that are never negative, unless it is near zero beside them.
func isFar(code float64, count int, low, high float64) bool {
	size := max(high, -low)
	switch {
	case code < 0:
		return low-code > 3*(high-low) && -code > 2*max(-low, 0) || low >= 0 && -code > high/20
	case count > 1:
		return code > 5*size
	}
	return code > 10*size
}
