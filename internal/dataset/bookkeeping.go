package dataset

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/names"
)

// Some columns are about the table and not about the runs in it. They are known by their headings.

var (
	// identifiers head a counter whatever its step.
	identifiers = strings.Fields(`run runs std id runorder stdorder standardorder row rownames obs observation
		unnamed0 serial sn sno srno slno lfdnr`)
	// ordinals head a counter only if it leaves few gaps, since they can also name a quantity.
	ordinals = strings.Fields(`no nr num number index idx order sample specimen trial test experiment exp expt case
		record item entry point versuch essai ensayo n°`)
	// numberWords may end the heading of either, as in "Run no."
	numberWords = strings.Fields("no nr num number nummer order index")
)

// isCounter reports whether an input numbers the rows: its heading says so, and its whole numbers hardly repeat.
func isCounter(in *frame.Input, values []float64) bool {
	sure, possible := headsCounter(in.Name)
	if in.Kind != frame.Numeric || !possible || in.Unit != "" {
		return false
	}
	numbers := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(numbers) < 3 || slices.ContainsFunc(numbers, func(v float64) bool { return v != math.Trunc(v) }) {
		return false
	}
	slices.Sort(numbers)
	rows, span := len(numbers), numbers[len(numbers)-1]-numbers[0]
	return 10*len(slices.Compact(numbers)) >= 9*rows && (sure || span < 2*float64(rows))
}

func headsCounter(heading string) (sure, possible bool) {
	words := strings.FieldsFunc(names.Fold(heading), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '°'
	})
	if len(words) == 0 {
		return heading == "#", heading == "#"
	}
	if words[len(words)-1] == "id" || len(heading) > 2 && strings.HasSuffix(heading, "Id") || endsInCapitalID(heading) {
		return true, true
	}
	whole := strings.Join(words, "")
	for _, ending := range append([]string{""}, numberWords...) {
		stem, found := strings.CutSuffix(whole, ending)
		if found && (slices.Contains(identifiers, stem) || slices.Contains(ordinals, stem)) {
			return ending != "" || slices.Contains(identifiers, stem), true
		}
	}
	return false, false
}

// endsInCapitalID takes SampleID, but not ACID.
func endsInCapitalID(heading string) bool {
	stem, found := strings.CutSuffix(heading, "ID")
	return found && stem != "" && unicode.IsLower(rune(stem[len(stem)-1]))
}

// resultEndings follow a target's name in the headings of a prediction.
var resultEndings = strings.Fields("_mean _sd _lower _upper _median _above _below")

// leaveOutResults marks as unused the columns that predict or suggest wrote about some targets.
func leaveOutResults(s *Schema, named map[string]bool, targets []string) (notes []string) {
	headings := map[string]bool{}
	for _, in := range s.Inputs {
		headings[names.Fold(in.Name)] = true
	}
	var found []string
	for _, column := range s.Used() {
		in := &s.Inputs[column]
		if !named[in.Name] && isResult(names.Fold(in.Name), headings, targets) {
			in.Unused, in.Levels, found = true, nil, append(found, in.Name)
		}
	}
	if found == nil {
		return nil
	}
	return []string{"left out " + strings.Join(found, ", ") + ", as results of an earlier prediction"}
}

// isResult goes by the mean, which every prediction has. A lone y_sd or y_lower is the user's own.
func isResult(heading string, headings map[string]bool, targets []string) bool {
	for strings.HasSuffix(heading, "_input") {
		heading = strings.TrimSuffix(heading, "_input")
	}
	return slices.ContainsFunc(targets, func(target string) bool {
		target = names.Fold(target)
		if heading == "chance" {
			return headings[target+"_mean"] && headings[target+"_upper"]
		}
		return slices.ContainsFunc(resultEndings, func(ending string) bool {
			stem, found := strings.CutSuffix(heading, ending)
			return found && headings[stem+"_mean"] && (stem == target || strings.HasPrefix(stem, "d"+target+"_d"))
		})
	})
}
