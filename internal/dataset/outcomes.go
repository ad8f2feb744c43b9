package dataset

import (
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/spec"
)

// outcomes encodes a target of two words as 0 and 1, which are their places in its Levels.
func (e *Encoder) outcomes(t *frame.Table, target encoding, column *frame.Column) ([]float64, error) {
	values := make([]float64, t.Len())
	for i, label := range column.Labels {
		word := names.Fold(label)
		code := slices.IndexFunc(target.Levels, func(level string) bool { return names.Fold(level) == word })
		switch {
		case word == "":
			values[i] = math.NaN()
			continue
		case code >= 0:
		case e.learnsOutcomes && len(target.Levels) < 2:
			code = len(target.Levels)
			target.Levels = append(slices.Clip(target.Levels), strings.Clone(strings.TrimSpace(label)))
		case len(target.Levels) == 0 && (word == "false" || word == "true"):
			code = slices.Index([]string{"false", "true"}, word)
		case len(target.Levels) == 0:
			return nil, t.ErrorAt(i, column.Name, "%q is a word, where a number is needed", label)
		default:
			return nil, t.ErrorAt(i, column.Name, "%q is a third word; a target holds numbers, or two words such as %s",
				label, strings.Join(target.Levels, " and "))
		}
		values[i] = float64(code)
	}
	return values, nil
}

// affirmations are the words that stand for 1, and denials those that stand for 0.
var (
	affirmations = strings.Fields("true t yes y pass passed ok good success succeeded positive present on go")
	denials      = strings.Fields("false f no n fail failed failure nok ng bad negative absent none off")
)

// orderOutcomes puts second the word that affirms, or else the later one in the alphabet, unless the spec orders them.
func (c cells) orderOutcomes(schema *Schema, s spec.Spec) error {
	target := schema.Target()
	if len(target.Levels) == 1 {
		return fault.Data("%s is %q in every row, so there is nothing to learn", target.Name, target.Levels[0])
	}
	if len(target.Levels) == 0 || len(s.Outcomes) > 0 {
		return nil
	}
	rank := func(level string) string {
		word := names.Fold(level)
		if slices.Contains(denials, word) {
			return "0" + word
		} else if slices.Contains(affirmations, word) {
			return "2" + word
		}
		return "1" + word
	}
	if rank(target.Levels[0]) > rank(target.Levels[1]) {
		slices.Reverse(target.Levels)
		for i, v := range c.others[Target] {
			c.others[Target][i] = 1 - v
		}
	}
	return nil
}

// measured reports whether the schema is that of a fit, whose inputs have their scales.
func (s *Schema) measured() bool {
	return slices.ContainsFunc(s.Inputs, func(in frame.Input) bool { return in.Scale > 0 })
}
